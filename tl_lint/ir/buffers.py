"""Buffers, and parts of them."""

from enum import Enum
from math import prod
from typing import NamedTuple, cast

from tl_lint.base.source import Site
from tl_lint.ir.calls import Call
from tl_lint.ir.symbolic import Expr, Index, Var, product
from tl_lint.targets.hardware import Memory


class Buffer:
    """A tensor parameter, an allocation, or a view of either. None is unknown."""

    def __init__(
        self, name: str, shape: tuple[Index, ...] | None, dtype: str | None, memory: Memory | None, site: Site
    ) -> None:
        self.name, self.shape, self.dtype, self.memory, self.site = name, shape, dtype, memory, site
        is_static = shape is not None and Expr not in map(type, shape)
        self.static_shape = cast("tuple[int, ...]", shape) if is_static else None
        self.static_size = prod(self.static_shape) if self.static_shape else None  # in elements
        self.position: int | None = None  # among the kernel's parameters
        self.allocation: Call | None = None  # its arguments are `shape` and `dtype`
        self.address: Index | None = None  # from `T.annotate_address`
        self.strides: tuple[Index, ...] | None = None  # in elements; None if it is row-major, and () if unknown
        self.has_layout = False  # from the 950's `T.annotate_layout`: its elements are not in row-major order
        self.may_be_on_host = False  # from `T.annotate_host_mapped_buffers`
        self.versions: Index | None = None  # from `T.annotate_buffer_versions`; None if the scheduler chooses
        self.storage = self  # another's after `T.view`, `T.reshape` or `T.reinterpretcast`

    def __repr__(self) -> str:
        return self.name

    @property
    def base(self) -> "Buffer | None":
        """What it is a view of."""
        return None if self.storage is self else self.storage

    def whole(self, site: Site) -> "Region":
        return Region(self, (0,) * len(self.shape or ()), self.shape, Form.WHOLE, site)


class ScalarParameter(NamedTuple):
    name: str
    dtype: str
    var: Var
    site: Site
    position: int


class Form(Enum):
    WHOLE = "whole"  # `buffer`
    SLICE = "slice"  # `buffer[i, a:b]`
    CORNER = "corner"  # `buffer[i, j]` in `T.copy`: a tile as large as the other side
    ELEMENT = "element"  # `buffer[i, j]` anywhere else: in an expression, a load


class Region:
    """`starts` and `extents` have one entry for each index written, which may be fewer than the buffer's rank.

    An extent counts elements. `steps` is empty unless a slice has a step, which tilelang-ascend 0.1.4 then ignores.
    """

    def __init__(
        self,
        buffer: Buffer,
        starts: tuple[Index, ...],
        extents: tuple[Index, ...] | None,
        form: Form,
        site: Site,
        steps: tuple[Index, ...] = (),
    ) -> None:
        self.buffer, self.starts, self.extents, self.steps = buffer, starts, extents, steps
        self.form, self.site = form, site

    def __repr__(self) -> str:
        return f"{self.buffer.name}<{self.form.value} at {list(self.starts)} of {self.extents}>"

    @property
    def dtype(self) -> str | None:
        return self.buffer.dtype

    @property
    def size(self) -> Index | None:
        """In elements."""
        return None if self.extents is None else product(self.extents)
