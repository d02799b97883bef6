"""Buffers, parts of them, and scalar arithmetic on their elements."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from enum import Enum
from typing import TYPE_CHECKING, NamedTuple, cast

from tl_lint.base.source import Site
from tl_lint.ir.symbolic import Expr, Index, Kind, product, variable
from tl_lint.python.values import Unknown, Value
from tl_lint.targets.hardware import Memory

if TYPE_CHECKING:
    from tl_lint.ir.kernel import Call, Context
    from tl_lint.python.machine import Machine


class Buffer(Value):
    """A tensor parameter, an allocation, or a view of either. None is unknown."""

    __slots__ = (
        "_corner",
        "address",
        "allocation",
        "context",
        "dtype",
        "memory",
        "name",
        "position",
        "shape",
        "site",
        "static_shape",
        "storage",
    )

    def __init__(
        self, name: str, shape: tuple[Index, ...] | None, dtype: str | None, memory: Memory | None, site: Site
    ) -> None:
        self.name, self.shape, self.dtype, self.memory, self.site = name, shape, dtype, memory, site
        is_static = shape is not None and Expr not in map(type, shape)
        self.static_shape = cast("tuple[int, ...]", shape) if is_static else None
        self._corner = (0,) * len(shape or ())
        self.position: int | None = None  # among the prim_func's parameters
        self.allocation: Call | None = None  # its arguments are `shape` and `dtype`
        self.context: Context | None = None  # around the allocation
        self.address: Index | None = None  # from `T.annotate_address`
        self.storage = self  # another's after `T.view`, `T.reshape` or `T.reinterpretcast`

    def __repr__(self) -> str:
        return self.name

    @property
    def base(self) -> Buffer | None:
        """What it is a view of."""
        return None if self.storage is self else self.storage

    def whole(self, site: Site) -> Region:
        return Region(self, self._corner, self.shape, Form.WHOLE, site)

    def attribute(self, machine: Machine, name: str) -> object:
        known = {"shape": self.shape, "dtype": self.dtype, "name": self.name}.get(name)
        return machine.libraries.attribute(self, name) if known is None else known

    def item(self, machine: Machine, key: object) -> object:
        builder = machine.parser
        if not builder:
            return Unknown()
        starts: list[Index] = []
        extents: list[Index] = []
        form = Form.ELEMENT
        for part in key if isinstance(key, (tuple, list)) else (key,):
            if type(part) is slice:
                form, start, stop = Form.SLICE, part.start, part.stop
                start = 0 if start is None else builder.index_of(start)
                extents.append((self._extent(len(starts)) if stop is None else builder.index_of(stop)) - start)
                starts.append(start)
            else:
                starts.append(part if type(part) is Expr or type(part) is int else builder.index_of(part))
                extents.append(1)
        return Region(self, tuple(starts), tuple(extents), form, machine.site)

    def _extent(self, axis: int) -> Index:
        return self.shape[axis] if self.shape and axis < len(self.shape) else variable("?", Kind.ARGUMENT)

    def truth(self) -> bool:
        return True


class ScalarParameter(NamedTuple):
    name: str
    dtype: str | None
    value: Expr
    site: Site
    position: int


class Form(Enum):
    WHOLE = "whole"  # `buffer`
    SLICE = "slice"  # `buffer[i, a:b]`
    CORNER = "corner"  # `buffer[i, j]` in `T.copy`: a tile as large as the other side
    ELEMENT = "element"  # `buffer[i, j]` anywhere else


class Scalar(Value):
    """A value that the kernel computes from memory, or in floating point."""

    __slots__ = ()

    def binary(self, machine: Machine, op: str, other: object, reflected: bool) -> object:
        if other is None or isinstance(other, str):
            return NotImplemented
        return Calculation(op, (other, self) if reflected else (self, other))

    def unary(self, machine: Machine, op: str) -> object:
        return Calculation(op, (self,))

    def attribute(self, machine: Machine, name: str) -> object:
        return machine.libraries.attribute(self, name)


class Region(Scalar):
    """`starts` and `extents` have one entry for each index written, which may be fewer than the buffer's rank."""

    __slots__ = ("buffer", "extents", "form", "site", "starts")

    def __init__(
        self, buffer: Buffer, starts: tuple[Index, ...], extents: tuple[Index, ...] | None, form: Form, site: Site
    ) -> None:
        self.buffer, self.starts, self.extents, self.form, self.site = buffer, starts, extents, form, site

    def __repr__(self) -> str:
        return f"{self.buffer.name}<{self.form.value} at {list(self.starts)} of {self.extents}>"

    @property
    def size(self) -> Index | None:
        """In elements."""
        return None if self.extents is None else product(self.extents)

    def attribute(self, machine: Machine, name: str) -> object:
        return self.buffer if name == "buffer" else super().attribute(machine, name)


class Calculation(Scalar):
    """An expression tree as written. `op` is an operator's spelling ("neg" for minus) or a `T.` function's name.

    Its leaves are elements, indexes, Python numbers and unknowns. A cast is `Calculation("cast", (value, dtype))`.
    """

    __slots__ = ("op", "operands")

    def __init__(self, op: str, operands: Sequence[object]) -> None:
        self.op, self.operands = op, tuple(operands)

    def __repr__(self) -> str:
        return f"{self.op}{self.operands}"


def regions_in(value: object, limit: int = 500) -> Iterator[Region]:
    """The regions that a value reads, left to right."""
    pending = [value]
    while pending and (limit := limit - 1):
        value = pending.pop()
        if isinstance(value, Region):
            yield value
        elif isinstance(value, Calculation):
            pending += reversed(value.operands)
        elif isinstance(value, (tuple, list)):
            pending += reversed(value)


def is_element(value: object) -> bool:
    return isinstance(value, Region) and value.form is Form.ELEMENT
