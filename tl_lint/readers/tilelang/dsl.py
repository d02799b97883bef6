"""`tilelang` and `T` as the evaluator sees them outside a kernel's body, and the record of what was compiled."""

import ast
import re
from collections import Counter
from collections.abc import Hashable
from functools import lru_cache

from tl_lint.ir.symbolic import Kind, variable
from tl_lint.python import limits
from tl_lint.python.machine import Library, Machine
from tl_lint.python.objects import Choice, Class, Function, Instance
from tl_lint.python.scope import Scope
from tl_lint.python.trace import Activation, Dropped
from tl_lint.python.values import Arguments, External, Keywords, Native, Unknown, Value
from tl_lint.readers.tilelang import arithmetic, intrinsics
from tl_lint.readers.tilelang.arithmetic import dtype_of
from tl_lint.readers.tilelang.builder import Builder
from tl_lint.readers.tilelang.dialect import ASCEND_950_LANGUAGE
from tl_lint.readers.tilelang.factories import Autotuned, Jit
from tl_lint.readers.tilelang.options import COMPILE_PARAMETERS, LOWER_PARAMETERS, Options
from tl_lint.readers.tilelang.specialisation import (
    CompiledKernel,
    Declarations,
    PrimFunc,
    Specialisation,
    TensorType,
    each_named,
    shape_of,
)
from tl_lint.readers.tilelang.tracer import Macro
from tl_lint.targets.dtypes import BITS
from tl_lint.targets.fork import OPERATIONS

_ROOTS = ("T", "tilelang", "tvm")
_TENSOR_TYPES = {f"T.{name}{brackets}" for name in ("Tensor", "Buffer", "StridedTensor") for brackets in ("", "[]")}
_DECLARATIONS = {*_TENSOR_TYPES, "T.prim_func", "T.macro", "T.symbolic"}
_PREAMBLE = ("T.const", "T.empty", "T.annotate_pass_configs")
_LANGUAGE = re.compile(r"tilelang(\.ascend)?\.language(?=\.|$)")
_SUBMODULE = re.compile(r"^T\.(ascend|allocate|reduce_ascend|kernel|proxy|customize)\.")
_ALIASES = {
    "T.ascend_tile": "T.tile",
    "tilelang.jit.jit": "tilelang.jit",
    "tilelang.jit.compile": "tilelang.compile",
    "tilelang.engine.lower.lower": "tilelang.lower",
    "tilelang.engine.lower": "tilelang.lower",
    "tilelang.autotuner.autotune": "tilelang.autotune",
    "tilelang.tvm": "tvm",
    "tilelang.DataType": "tvm.DataType",
    "tilelang.transform.PassContext": "tvm.transform.PassContext",
    "tvm.ir.transform.PassContext": "tvm.transform.PassContext",
    "tilelang.cdiv": "T.ceildiv",
}
_STAR_EXPORTS = r"prim_func|macro|tile|serial|grid|ceildiv|symbolic|alloc_\w+|[A-Z][a-z]+"


@lru_cache(maxsize=4096)
def canonical_path(path: str) -> str:
    path = _SUBMODULE.sub("T.", _LANGUAGE.sub("T", path))
    for alias, canonical in _ALIASES.items():
        if path.startswith(alias) and path[len(alias) : len(alias) + 1] in ("", "."):
            return canonical + path[len(alias) :]
    return path


class PassContext(Value):
    def __init__(self, config: object) -> None:
        self.config = config

    def enter(self, machine: Machine) -> object:
        Dsl.of(machine).pass_contexts.append(self.config)
        return self

    def leave(self, machine: Machine) -> None:
        Dsl.of(machine).pass_contexts.pop()


class Dsl(Library):
    def __init__(self, machine: Machine) -> None:
        super().__init__(machine)
        self.prim_funcs: list[PrimFunc] = []
        self.specialisations: dict[Hashable, Specialisation] = {}
        self.pass_contexts: list[object] = []
        self._counts: Counter[ast.AST] = Counter()
        self._definers: set[ast.AST] = set()

    def resolve(self, path: str) -> object:
        if path.startswith(ASCEND_950_LANGUAGE):
            from tl_lint.readers.tilelang.mainline import names

            return names.resolve(canonical_path(path), path)
        return External(canonical_path(path)) if path.partition(".")[0] in _ROOTS else super().resolve(path)

    def undefined(self, name: str, scope: Scope) -> object:
        if "T" in scope.module.star_imports and _is_exported(name):
            return self.machine.external(f"T.{name}")
        return super().undefined(name, scope)

    def call(self, path: str, args: Arguments, keywords: Keywords) -> object:
        machine = self.machine
        if isinstance(builder := machine.parser, Builder):
            if path == "range" and machine.scope.on_device and path in builder.intrinsics:
                path = "T.range"
            if path.startswith("T.") and (path not in _DECLARATIONS or path[2:] in builder.intrinsics):
                return intrinsics.apply(builder, path[2:], args, keywords)
        if path.partition(".")[0] not in _ROOTS:
            return super().call(path, args, keywords)
        machine.log_call(path, args, keywords)
        if path in _PREAMBLE and machine.contexts and isinstance(preamble := machine.contexts[-1], Declarations):
            return preamble.call(machine, path, args, keywords)
        if path in _TENSOR_TYPES:
            return self._tensor_type(path, args, keywords)
        if path in ("T.prim_func", "T.macro"):
            return self._device_function(path, args, keywords)
        if path in ("T.symbolic", "T.dynamic", "T.dyn", "T.dyn[]", "tvm.te.var", "tvm.tir.Var"):
            name = args[0] if args else keywords.get("name")
            return each_named(name, lambda each: variable(each, Kind.SIZE, low=1, origin=machine.site))
        if path.startswith(("T.", "tvm.tir.")):
            return arithmetic.apply(machine, path.rpartition(".")[2], args, keywords)
        return self._toolchain(path, args, keywords)

    def _toolchain(self, path: str, args: Arguments, keywords: Keywords) -> object:
        machine = self.machine
        if path == "tilelang.jit":
            options = Options("jit", keywords, machine.site)
            return (
                Jit(args[0], options, self) if args else Native(lambda _, given, __: Jit(_first(given), options, self))
            )
        if path == "tilelang.autotune":
            configs = keywords.get("configs", _first(args))
            return Native(lambda _, given, __: Autotuned(_first(given), configs))
        if path in ("tilelang.compile", "tilelang.JITKernel", "tilelang.lower"):
            is_lower = path == "tilelang.lower"
            given = dict(zip(LOWER_PARAMETERS if is_lower else COMPILE_PARAMETERS, args, strict=False)) | keywords
            built = given.pop("func", None) or given.pop("func_or_mod", None)
            if is_lower and self.pass_contexts:
                given["pass_configs"] = self.pass_contexts[-1]
            kernel = self.compile(built, Options("lower" if is_lower else "compile", given, machine.site))
            return Unknown() if is_lower else kernel
        if path == "tilelang.next_power_of_2" and type(size := _first(args)) is int:
            return 1 << (size - 1).bit_length()
        if (
            path == "tilelang.profiler.do_bench"
            and isinstance(timed := _first(args), Function)
            and not timed.parameters
        ):
            machine.call(timed, [], {})
        if path == "tvm.transform.PassContext":
            return PassContext(keywords.get("config"))
        if path == "tvm.DataType" and (dtype := dtype_of(_first(args))):
            members = {"bits": 1 if dtype == "bool" else BITS[dtype], "lanes": 1}
            return Instance(Class("DataType", None, (), {}), machine.now(), members)
        return Unknown()

    def _tensor_type(self, path: str, args: Arguments, keywords: Keywords) -> TensorType:
        if path.startswith("T.StridedTensor"):
            listed = args[0] if path[-1] == "]" and isinstance(args[0], tuple) else args
            given = {"dtype": "float32"} | dict(zip(("shape", "strides", "dtype"), listed, strict=False)) | keywords
            sizes, strides = (shape_of(self.machine, given.get(name)) for name in ("shape", "strides"))
            return TensorType(sizes, dtype_of(given["dtype"]), strides or ())
        if path[-1] == "]":
            key = args[0] if isinstance(args[0], tuple) else tuple(args)
            is_pair = len(key) == 2 and (isinstance(key[0], (tuple, list)) or dtype_of(key[1]))
            if not is_pair and len(key) == 2 and isinstance(key[1], Unknown):  # a dtype, or a second size
                return TensorType(None, None)
            args = key if is_pair else (key,)
        shape = args[0] if args else keywords.get("shape")
        dtype = args[1] if len(args) > 1 else keywords.get("dtype", "float32")
        return TensorType(shape_of(self.machine, shape), dtype_of(dtype))

    def _device_function(self, path: str, args: Arguments, keywords: Keywords) -> object:
        if not args:
            return Native(lambda _, given, __: self._device_function(path, given or [None], keywords))
        if not isinstance(args[0], Function):
            return Unknown()
        if path == "T.macro":
            return Macro(args[0], keywords.get("hygienic", True) is not False)
        return self.note_defined(PrimFunc(self.machine, args[0]))

    def note_defined(self, prim_func: PrimFunc) -> PrimFunc:
        self.prim_funcs.append(prim_func)
        self._definers.update([each.node for each in prim_func.activation.functions[-2:] if each])
        return prim_func

    def compile(self, built: object, options: Options, factory: Activation | None = None) -> object:
        if isinstance(built, Choice):
            return self.machine.join_all([self.compile(option, options, factory) for option in built.options])
        if not isinstance(built, PrimFunc):
            return Unknown()
        built.is_compiled = True
        made = Specialisation(built, options, factory or built.activation)
        made.generic = made.generic or self.machine.activation.generic
        made.expects_failure = self.machine.expects_failure or (built.expects_failure and not options.how)
        if earlier := self.specialisations.get(made.key):
            earlier.expects_failure &= made.expects_failure
            return CompiledKernel(earlier)
        self._counts[built.function.node] += not made.generic
        limit = limits.SPECIALISATIONS + self.machine.declared_cases
        if made.generic or self._counts[built.function.node] <= limit:
            self.specialisations[made.key] = made
            self.machine.progress += 1
        else:
            self.machine.cut_off(Dropped.SPECIALISATION, limit, made.call_site or built.function.site)
        return CompiledKernel(made)

    def add_uncompiled(self) -> None:
        """A builder's kernel is checked even if nothing in view compiles it."""
        compiled = {each.function.node for each in self.prim_funcs if each.is_compiled and not each.activation.generic}
        for prim_func in self.prim_funcs:
            if not prim_func.is_compiled and (prim_func.function.node not in compiled or prim_func.activation.generic):
                self.machine.activation = prim_func.activation
                self.compile(prim_func, Options(None, {}, None))

    def is_device_function(self, value: object) -> bool:
        return isinstance(value, (Macro, PrimFunc))

    def defined_a_kernel(self, function: Function) -> bool:
        """Whether it has defined a prim_func, itself or through a builder that it calls."""
        return function.node in self._definers


def _is_exported(name: str) -> bool:
    """Whether `from tilelang.language import *` is where a free name most likely comes from."""
    is_builtin_too = name in ("print", "range", "min", "max", "abs", "pow", "round")
    return not is_builtin_too and (name in OPERATIONS or bool(re.fullmatch(_STAR_EXPORTS, name)))


def _first(args: Arguments) -> object:
    return args[0] if args else None
