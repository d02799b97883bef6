"""A prim_func with the values that it closes over, before its body is traced."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable, Hashable, Sequence
from functools import cached_property
from typing import Any, cast

from tl_lint.base.source import Site
from tl_lint.ir.buffers import Buffer, ScalarParameter
from tl_lint.ir.symbolic import Expr, Index, Kind, Var, variable
from tl_lint.python.containers import few_elements
from tl_lint.python.machine import Machine
from tl_lint.python.objects import Function
from tl_lint.python.operators import index_of
from tl_lint.python.scope import Scope
from tl_lint.python.snapshots import Snapshot
from tl_lint.python.trace import Activation
from tl_lint.python.values import (
    Arguments,
    Items,
    Keywords,
    Native,
    Unknown,
    Value,
    identities_of,
    identity_of,
    is_known,
)
from tl_lint.readers.tilelang.arithmetic import dtype_of
from tl_lint.readers.tilelang.buffers import BufferValue
from tl_lint.readers.tilelang.options import Options
from tl_lint.targets.hardware import Memory

_INDEXES = frozenset({int, Expr})


def shape_of(machine: Machine, value: object) -> tuple[Index, ...] | None:
    extents: Sequence[object] | None
    if type(value) is tuple or (type(value) is Items and not value.vague):
        extents = value
    else:
        extents = [value] if isinstance(value, (int, Expr)) else few_elements(machine, value)
    if extents is None or len(extents) > 32:
        return None
    if _INDEXES.issuperset(map(type, extents)):
        return cast("tuple[Index, ...]", tuple(extents))
    convert = machine.parser.index_of if machine.parser else index_of
    return tuple([variable("?", Kind.ARGUMENT) if (index := convert(each)) is None else index for each in extents])


class TensorType(Value):
    """`T.Tensor(shape, dtype)`, or `T.StridedTensor`."""

    __slots__ = ("dtype", "shape", "strides")

    def __init__(
        self, shape: tuple[Index, ...] | None, dtype: str | None, strides: tuple[Index, ...] | None = None
    ) -> None:
        self.shape, self.dtype, self.strides = shape, dtype, strides


class Declarations:
    """Answers `T.const` and its like, which only the lines above an eager kernel may call."""

    def call(self, machine: Machine, path: str, args: Arguments, keywords: Keywords) -> object:
        raise NotImplementedError


def each_named(names: object, make: Callable[[str], object]) -> object:
    """`T.dynamic("m, n")` gives one size for each name."""
    made = [make(name) for name in (re.findall(r"[^\s,]+", names) if isinstance(names, str) else ()) or "?"]
    return made[0] if len(made) == 1 else tuple(made)


def declared_parameter(name: str, declared: object, site: Site, position: int) -> Buffer | ScalarParameter:
    if not isinstance(declared, TensorType):
        if dtype := dtype_of(declared):
            return ScalarParameter(name, dtype, Var(name, Kind.SCALAR, dtype=dtype), site, position)
        declared = TensorType(None, None)
    buffer = BufferValue(name, declared.shape, declared.dtype, Memory.GM, site)
    buffer.position, buffer.strides = position, declared.strides
    return buffer


class PrimFunc(Value):
    __slots__ = (
        "activation", "body", "closure", "expects_failure", "function", "is_compiled", "key", "outputs", "parameters",
        "snapshot",
    )  # fmt: skip

    def __init__(self, machine: Machine, function: Function, annotations: Keywords | None = None) -> None:
        """`annotations` has the values of those that Python has evaluated already."""
        node, known = machine.node, annotations or {}
        parameters: list[Buffer | ScalarParameter] = []
        constants: dict[str, object] = {}
        for each in function.parameters:
            name, annotation = each.arg, each.annotation
            declared = known[name] if name in known else annotation and machine.evaluate(annotation, function.scope)
            if annotation and (declared is None or isinstance(declared, (int, float))):
                constants[name] = declared  # mainline's way to leave a parameter out
            else:
                parameters.append(declared_parameter(name, declared, Site(function.source, each), len(parameters)))
        machine.node = node
        scope = Scope(function.scope, constants, machine.now()) if constants else function.scope
        self.define(machine, function, scope, parameters)

    def define(
        self, machine: Machine, function: Function, scope: Scope, parameters: list[Buffer | ScalarParameter]
    ) -> None:
        self.function, self.parameters = function, parameters
        self.body = [] if isinstance(function.node, ast.Lambda) else function.node.body
        self.outputs: list[int] | None = None  # the positions that it declares as such itself
        self.activation = machine.activation  # of the function that defines it
        self.closure = scope.snapshot()  # the DSL parses at once, so later assignments do not count
        self.snapshot = Snapshot(function)  # nor do they for the macros, helpers and settings that it reads
        self.is_compiled, self.expects_failure = False, machine.expects_failure
        self.key = (function.node, _signature(parameters), self.snapshot.identity, *_local_values(scope))

    def attribute(self, machine: Machine, name: str) -> object:
        return Native(lambda *_: self) if name in ("with_attr", "with_attrs") else Unknown()

    def truth(self) -> bool:
        return True


def _signature(parameters: list[Buffer | ScalarParameter]) -> Hashable:
    return tuple(
        [(each.static_shape or identity_of(each.shape), each.dtype) for each in parameters if isinstance(each, Buffer)]
    )


def _local_values(scope: Scope) -> list[Hashable]:
    values: list[Hashable] = []
    while scope.parent is not None:
        values += identities_of(scope.names.values())
        scope = scope.parent
    return values


class Specialisation:
    """A prim_func, the options that it is compiled with, and the call that made it."""

    def __init__(self, prim_func: PrimFunc, options: Options, factory: Activation) -> None:
        self.prim_func, self.options = prim_func, options
        self.factory = factory  # the call of the jit function, or else of the function that defines the prim_func
        self.generic = factory.generic  # stands for any call, rather than for one that the program makes
        self.tuned = False  # one of an autotuner's candidates
        self.expects_failure = False  # only ever built by a test of illegal input

    @property
    def key(self) -> Hashable:
        """Equal for those that make the same kernel."""
        return self.prim_func.key, self.options.identity, self.generic

    @property
    def name(self) -> str:
        return self.factory.name if self.factory.function else self.prim_func.function.name

    @property
    def arguments(self) -> dict[str, Any]:
        return self.factory.arguments

    @cached_property
    def known_arguments(self) -> dict[str, Any]:
        return {name: value for name, value in self.arguments.items() if is_known(value, 64)}

    @property
    def call_site(self) -> Site | None:
        """None when the evaluator made the call itself."""
        site = self.factory.call_site
        return site if site and isinstance(site.node, ast.Call) else None

    def positions(self, option: str) -> list[int] | None:
        """The parameters that `out_idx` or `workspace_idx` names. None if unknown or out of range."""
        if self.prim_func.outputs is not None:
            return self.prim_func.outputs if option == "out_idx" else []
        indexes, count = self.options.indexes(option), len(self.prim_func.parameters)
        is_valid = indexes is not None and all(-count <= index < count for index in indexes)
        return [index % count for index in indexes or ()] if is_valid else None


class CompiledKernel(Value):
    __slots__ = ("specialisation",)

    def __init__(self, specialisation: Specialisation) -> None:
        self.specialisation = specialisation

    def call(self, machine: Machine, args: Arguments, keywords: Keywords) -> object:
        return machine.call_unknown(self, args, keywords)  # the host's model takes it for a launch

    def attribute(self, machine: Machine, name: str) -> object:
        return self if name in ("kernel", "torch_function", "adapter") else Unknown()

    def truth(self) -> bool:
        return True
