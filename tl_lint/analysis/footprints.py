"""The elements that a region covers on one trip, and whether two such footprints certainly share one."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from tl_lint.ir.buffers import Buffer, Form, Region
from tl_lint.ir.kernel import Loop
from tl_lint.ir.symbolic import Expr, Index, Var, bounds, substitute
from tl_lint.targets.hardware import Memory


class Footprint(NamedTuple):
    """`ranges` holds (start, stop) for each dimension. It is None for an unknown part, and () for the whole buffer."""

    buffer: Buffer
    ranges: tuple[tuple[int, int], ...] | None

    def overlaps(self, other: Footprint) -> bool:
        if self.ranges == () or other.ranges == ():
            return True
        if self.ranges is None or other.ranges is None or self.buffer is not other.buffer:
            return False
        return all(a[0] < b[1] and b[0] < a[1] for a, b in zip(self.ranges, other.ranges, strict=True))


def footprint(region: Region, values: Mapping[Var, Index]) -> Footprint:
    buffer = region.buffer
    if region.form is Form.WHOLE:
        return Footprint(buffer, ())
    if region.extents is None or buffer.shape is None or len(region.starts) != len(buffer.shape):
        return Footprint(buffer, None)
    ranges = []
    is_whole = buffer.memory is not Memory.GM
    for axis, start in enumerate(region.starts):
        first, size = substitute(start, values), substitute(region.extents[axis], values)
        if not isinstance(size, int) or (type(first) is Expr and not _is_swept(first)):
            return Footprint(buffer, None)
        low, high = bounds(first)
        ranges.append((int(low), int(high) + size))
        is_whole = is_whole and low == 0 and 0 < high + size == buffer.shape[axis]
    return Footprint(buffer, () if is_whole else tuple(ranges))


def _is_swept(index: Expr) -> bool:
    """Whether it is one loop variable, plus a constant, whose loop covers a fixed range at once."""
    offset = index - index.constant
    var = offset.var if isinstance(offset, Expr) else None
    loop = var and var.origin
    return isinstance(loop, Loop) and all(isinstance(each, int) for each in (*loop.starts, *loop.extents))
