"""Where a region lies in its buffer, which is row-major."""

from __future__ import annotations

from collections.abc import Sequence
from math import gcd, prod

from tl_lint.analysis.certainty import is_compiled
from tl_lint.ir.buffers import Form, Region
from tl_lint.ir.kernel import Kernel, Op
from tl_lint.ir.symbolic import Expr, Index, Kind, bounds
from tl_lint.targets.dtypes import BITS
from tl_lint.targets.hardware import BLOCK_BYTES, Memory
from tl_lint.targets.operations import OpKind


def item_bytes(region: Region) -> int | None:
    """None for a dtype that is unknown, or smaller than a byte."""
    return (BITS[region.buffer.dtype] // 8 or None) if region.buffer.dtype else None


def has_full_rank(region: Region) -> bool:
    return region.buffer.shape is not None and len(region.starts) == len(region.buffer.shape) > 0


def dense_steps(shape: Sequence[int]) -> tuple[int, ...]:
    return tuple(prod(shape[axis + 1 :]) for axis in range(len(shape)))


def flat_offset(region: Region) -> Index | None:
    """Of its first element, in elements."""
    if not has_full_rank(region):
        return None
    offset: Index = 0
    for start, extent in zip(region.starts, region.buffer.shape or (), strict=True):
        offset = offset * extent + start
    return offset


def is_block_aligned(region: Region, item: int) -> bool:
    """A quick test that every term of its offset is a whole number of blocks."""
    stride, shape = item, region.buffer.shape or ()
    for axis in range(-1, -1 - min(len(region.starts), len(shape)), -1):
        start, size = region.starts[axis], shape[axis]
        if (gcd(*start.terms.values()) if isinstance(start, Expr) else start) * stride % BLOCK_BYTES:
            return False
        stride *= size if isinstance(size, int) else 1
        if stride % BLOCK_BYTES == 0:
            break
    return True


def is_several(extent: Index) -> bool:
    """Whether it is above 1, or is worked out at run time and can be, like the rows of a tail."""
    return extent > 1 if isinstance(extent, int) else bounds(extent)[1] > 1 and is_run_time_extent(extent)


def is_gapped(region: Region) -> bool:
    """Whether it certainly has several rows, with other elements between them."""
    if region.form is Form.WHOLE or region.extents is None or not has_full_rank(region):
        return False
    has_rows = False
    for axis, size in enumerate(region.buffer.shape or ()):
        extent = region.extents[axis]
        if has_rows and bounds(size - extent)[0] > 0:
            return True
        has_rows = has_rows or (extent != 1 and is_several(extent))
    return False


def are_apart(first: Region, second: Region) -> bool:
    """Whether no counter values make them share an element. Views of one storage never count as apart."""
    if first.buffer is not second.buffer:
        return first.buffer.storage is not second.buffer.storage
    if first.extents is None or second.extents is None or len(first.starts) != len(second.starts):
        return False
    return any(
        bounds(start + extent)[1] <= bounds(other_start)[0] or bounds(other_start + other_extent)[1] <= bounds(start)[0]
        for start, extent, other_start, other_extent in zip(
            first.starts, first.extents, second.starts, second.extents, strict=True
        )
    )


def certainly_overlap(first: Region, second: Region) -> bool:
    """Whether they share an element whenever the counters are the same for both."""
    if first.buffer.storage is not second.buffer.storage or Form.WHOLE in (first.form, second.form):
        return first.buffer.storage is second.buffer.storage
    if first.buffer is not second.buffer or first.extents is None or second.extents is None:
        return False
    return len(first.starts) == len(second.starts) and all(
        start == other or (bounds(start + extent - other)[0] > 0 and bounds(other + other_extent - start)[0] > 0)
        for start, extent, other, other_extent in zip(
            first.starts, first.extents, second.starts, second.extents, strict=True
        )
    )


def ub_slices(kernel: Kernel) -> list[tuple[Op, str, Region]]:
    """Each operand of a copy or a Vector operation that is a part of a UB buffer, with its parameter."""
    ub, parts, kinds = Memory.UB, (Form.SLICE, Form.CORNER), (OpKind.COPY, OpKind.TILE, OpKind.REDUCE)
    ops = dict.fromkeys([op for op, region in kernel.analysis(indexed_regions) if region.buffer.memory is ub])
    return [
        (op, name, value)
        for op in ops
        if op.kind in kinds and is_compiled(kernel, op.context)
        for name, value in op.arguments.items()
        if isinstance(value, Region) and value.form in parts and value.buffer.memory is ub
    ]


def indexed_regions(kernel: Kernel) -> list[tuple[Op, Region]]:
    """What each operation reads or writes through an index, rather than as a whole buffer."""
    whole = Form.WHOLE
    return [(op, region) for op in kernel.ops for region in op.reads + op.writes if region.form is not whole]


def shape_text(extents: tuple[Index, ...] | None) -> str:
    return " x ".join(map(str, extents or ("?",)))


def is_run_time_extent(extent: Index) -> bool:
    """Whether the compiler certainly cannot fold it to a constant."""
    if type(extent) is not Expr or bounds(extent)[0] == bounds(extent)[1]:
        return False
    return all(
        isinstance(var.origin, Region)
        if var.kind is Kind.DATA
        else var.kind is not Kind.ARGUMENT and var.low < var.high
        for var in extent.variables
    )
