"""Where a region lies in its buffer, which is row-major."""

from __future__ import annotations

from collections.abc import Iterator

from tl_lint.facts.dtypes import BITS
from tl_lint.kernel.buffers import Form, Region
from tl_lint.kernel.model import Op
from tl_lint.symbolic import Index, bounds


def item_bytes(region: Region) -> int | None:
    """None for a dtype that is unknown, or smaller than a byte."""
    return (BITS[region.buffer.dtype] // 8 or None) if region.buffer.dtype else None


def has_full_rank(region: Region) -> bool:
    return region.buffer.shape is not None and len(region.starts) == len(region.buffer.shape) > 0


def flat_offset(region: Region) -> Index | None:
    """Of its first element, in elements."""
    if not has_full_rank(region):
        return None
    offset: Index = 0
    for start, extent in zip(region.starts, region.buffer.shape or (), strict=True):
        offset = offset * extent + start
    return offset


def is_gapped(region: Region) -> bool:
    """Whether it certainly has several rows, with other elements between them."""
    if region.form is Form.WHOLE or region.extents is None or not has_full_rank(region):
        return False
    has_rows = False
    for extent, size in zip(region.extents, region.buffer.shape or (), strict=True):
        if has_rows and bounds(size - extent)[0] > 0:
            return True
        has_rows = has_rows or (isinstance(extent, int) and extent > 1)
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


def covers(outer: Region, inner: Region) -> bool:
    """Whether, for the same counter values, every element of `inner` is in `outer`."""
    if outer.buffer is not inner.buffer or outer.form is Form.WHOLE:
        return outer.buffer is inner.buffer
    if outer.extents is None or inner.extents is None or len(outer.starts) != len(inner.starts):
        return False
    return all(
        bounds(inner_start - start)[0] >= 0 and bounds(start + extent - inner_start - inner_extent)[0] >= 0
        for start, extent, inner_start, inner_extent in zip(
            outer.starts, outer.extents, inner.starts, inner.extents, strict=True
        )
    )


def tile_operands(op: Op) -> Iterator[tuple[str, Region]]:
    """The buffers and slices that it is given, by parameter."""
    for name, value in op.arguments.items():
        if isinstance(value, Region) and value.form is not Form.ELEMENT:
            yield name, value


def shape_text(extents: tuple[Index, ...] | None) -> str:
    return " x ".join(map(str, extents or ("?",)))
