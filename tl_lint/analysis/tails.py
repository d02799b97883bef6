"""Ends of tensors that a kernel never reaches, because a count of tiles was rounded down."""

from collections.abc import Iterator
from typing import NamedTuple

from tl_lint.analysis.liveness import buffer_uses
from tl_lint.analysis.regions import has_full_rank
from tl_lint.ir.buffers import Buffer, Region
from tl_lint.ir.kernel import Kernel
from tl_lint.ir.symbolic import bounds
from tl_lint.readers.divisions import Division, inexact_divisions
from tl_lint.readers.tilelang.traced import TracedKernel
from tl_lint.targets.operations import OpKind


class Gap(NamedTuple):
    """No access goes past `reached` on this axis: no write if the kernel writes the tensor, and else no read."""

    tensor: Buffer
    axis: int
    size: int
    reached: int
    is_written: bool


def dropped_tails(kernel: TracedKernel) -> list[tuple[Division, Gap]]:
    """Each division whose remainder is just what a tensor is left short of. An output is preferred to an input."""
    gaps = sorted(_gaps(kernel), key=lambda gap: not gap.is_written) if kernel.complete else []
    if not gaps:
        return []
    counts = [each for each in (*kernel.grid, *[e for loop in kernel.loops for e in loop.extents]) if type(each) is int]
    found = []
    for division in inexact_divisions(kernel):
        tiles, remainder = divmod(division.dividend, division.divisor)
        if any(count and count % tiles == 0 if tiles else count == 0 for count in counts) or _is_persistent(kernel):
            short = (gap for gap in gaps if gap.size - gap.reached == remainder and gap.size % division.dividend == 0)
            found += [(division, gap) for gap in short][:1]
    return found


def _is_persistent(kernel: Kernel) -> bool:
    return any(loop.kind == "Persistent" for loop in kernel.loops)


def _gaps(kernel: Kernel) -> Iterator[Gap]:
    uses = kernel.analysis(buffer_uses)
    outputs, others = kernel.outputs or (), set(kernel.ops_of(OpKind.OTHER))
    for tensor in kernel.tensors:
        users = uses.get(tensor, ())
        if not tensor.shape or int not in map(type, tensor.shape):
            continue
        written = [region for op in users for region in op.writes if region.buffer.storage is tensor]
        regions = written or [region for op in users for region in op.reads if region.buffer.storage is tensor]
        if not others.isdisjoint(users) or not (regions or tensor.position in outputs):
            continue
        for axis, size in enumerate(tensor.shape or ()):
            if isinstance(size, int):
                reached = 0 if 0 in kernel.grid else _reach(tensor, axis, size, regions)
                if reached == 0 or size > reached > size // 2:  # a remainder is less than half, or all
                    yield Gap(tensor, axis, size, reached, bool(written) or tensor.position in outputs)


def _reach(tensor: Buffer, axis: int, size: int, regions: list[Region]) -> int:
    """Never too low, so what lies past it is certainly untouched."""
    reached: float = 0
    for region in regions:
        if region.buffer is not tensor or region.extents is None or not has_full_rank(region):
            return size
        start, extent = region.starts[axis], region.extents[axis]
        end = bounds(start)[1] + extent if type(extent) is int else bounds(start + extent)[1]
        reached = end if end > reached else reached
        if reached >= size:
            return size
    return int(reached)
