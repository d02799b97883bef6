"""`tilelang.jit` and `tilelang.autotune`: functions that return a prim_func, and compile it."""

import ast
import re
from collections.abc import Hashable
from typing import Protocol

from tl_lint.python import limits
from tl_lint.python.calls import bind_arguments
from tl_lint.python.containers import few_elements
from tl_lint.python.expressions import SPREAD, SPREAD_KEYWORD
from tl_lint.python.machine import Machine
from tl_lint.python.objects import Function
from tl_lint.python.scope import MISSING
from tl_lint.python.trace import Activation, Dropped
from tl_lint.python.values import Arguments, Keywords, Native, Table, Unknown, Value, identities_of
from tl_lint.readers.tilelang.dialect import dialect_of
from tl_lint.readers.tilelang.options import Options
from tl_lint.readers.tilelang.specialisation import CompiledKernel, PrimFunc
from tl_lint.targets.toolchain import Dialect

_DEVICE_CODE = r"(?m)Kernel\(|^\s+\w+ *: *[\w.]*Tensor\b"


class Compiler(Protocol):
    def note_defined(self, prim_func: PrimFunc) -> PrimFunc: ...

    def compile(self, built: object, options: Options, factory: Activation | None = None) -> object: ...


def eager_dialect(machine: Machine, function: object, options: Options) -> Dialect | None:
    """That of a `jit` function that is itself a kernel, which only mainline allows. None for a factory."""
    if not isinstance(function, Function):
        return None
    text = "\n".join(function.source.lines[function.node.lineno : function.node.end_lineno])
    if "prim_func" in text or not re.search(_DEVICE_CODE, text) or not isinstance(function.node, ast.FunctionDef):
        return None
    dialect = dialect_of(machine, function, function.scope, options)
    return dialect if dialect is Dialect.MAINLINE_950 or (dialect is Dialect.GPU and ".Kernel(" in text) else None


def is_eager(machine: Machine, function: Function, options: Options) -> bool:
    return eager_dialect(machine, function, options) is Dialect.MAINLINE_950


class Jit(Value):
    __slots__ = ("_eager", "compiled", "compiler", "factory", "options")

    def __init__(self, factory: object, options: Options, compiler: Compiler) -> None:
        self.factory, self.options, self.compiler = factory, options, compiler
        self.compiled: dict[Hashable, object] = {}
        self._eager: object = MISSING  # its `eager_dialect`

    def _eager_function(self, machine: Machine) -> Function | None:
        if self._eager is MISSING:
            self._eager = eager_dialect(machine, self.factory, self.options)
        return self.factory if self._eager is Dialect.MAINLINE_950 and isinstance(self.factory, Function) else None

    def call(self, machine: Machine, args: Arguments, keywords: Keywords) -> object:
        if function := self._eager_function(machine):
            from tl_lint.readers.tilelang.mainline import eager_calls

            eager = eager_calls.prim_func_of(machine, function, self.compiler.note_defined, args, keywords)
            return eager_calls.launch(machine, eager, self.compiler.compile(eager, self.options), args, keywords)
        if self._eager is Dialect.GPU:  # its body is no host code
            return machine.call_unknown(self, args, keywords)
        if isinstance(self.factory, Function):
            values = bind_arguments(machine, self.factory, args, keywords).values()
            key: Hashable = (machine.activation.generic, bool(machine.expecting_failure), identities_of(values))
        else:
            key = machine.now()
        if key not in self.compiled:
            calls = machine.activation.children
            earlier = len(calls)
            built = machine.call(self.factory, args, keywords)
            factory = calls[earlier] if len(calls) > earlier else None
            self.compiled[key] = self.compiler.compile(built, self.options, factory)
        return self.compiled[key]

    def _only_compile(self, machine: Machine, args: Arguments, keywords: Keywords) -> object:
        if function := self._eager_function(machine):
            from tl_lint.readers.tilelang.mainline import eager_calls

            eager = eager_calls.prim_func_of(machine, function, self.compiler.note_defined, args, keywords)
            return self.compiler.compile(eager, self.options)
        return self.call(machine, args, keywords)

    def attribute(self, machine: Machine, name: str) -> object:
        if name in ("compile", "get_tir", "get_kernel_source"):  # mainline's ways to build without a launch
            return Native(
                self._only_compile if name == "compile" else lambda *given: self._only_compile(*given) and Unknown()
            )
        return self.factory if name == "__wrapped__" else Unknown()

    def truth(self) -> bool:
        return True


def _spread_over(rows: list[Table]) -> list[Table]:
    """A sample of a search space, with its two ends: the tuner itself skips the candidates that fail."""
    last = limits.TUNED_CANDIDATES - 1
    return rows if len(rows) <= last else [rows[at * (len(rows) - 1) // last] for at in range(last + 1)]


class Autotuned(Value):
    """Each candidate's values arrive as keywords. A call that supplies them all skips the search."""

    __slots__ = ("configs", "factory")

    def __init__(self, factory: object, configs: object) -> None:
        self.factory, self.configs = factory, configs

    def call(self, machine: Machine, args: Arguments, keywords: Keywords) -> object:
        configs = self.configs
        if isinstance(configs, Function):
            configs = machine.call(configs, [tuple(args), tuple(keywords.items())], {})  # as the tuner passes them
        rows = [row for row in few_elements(machine, configs) or () if isinstance(row, Table)]
        function = self.factory.factory if isinstance(self.factory, Jit) else self.factory
        names = [each.arg for each in function.parameters] if isinstance(function, Function) else []
        given = {*names[: len(args)], *keywords}
        if rows and given.issuperset(rows[0]):
            return machine.call(self.factory, args, keywords)
        if len(rows) > limits.TUNED_CANDIDATES:
            machine.cut_off(Dropped.CASE, limits.TUNED_CANDIDATES)
        candidates = [{str(name): value for name, value in row.items()} for row in _spread_over(rows)]
        node = machine.node
        kernels = []
        # Unseen candidates fill the parameters that have no value; if there are none, they may replace any default.
        has_gaps = isinstance(function, Function) and not given.union(function.defaults).issuperset(names)
        for candidate in candidates or [{} if has_gaps else {SPREAD_KEYWORD: SPREAD}]:
            machine.node = node
            kernel = machine.perhaps(machine.call, self.factory, args, candidate | keywords)
            if isinstance(kernel, CompiledKernel):
                kernel.specialisation.tuned = True
            if kernel is not MISSING:
                kernels.append(kernel)
        return kernels[0] if kernels else Unknown()

    def truth(self) -> bool:
        return True
