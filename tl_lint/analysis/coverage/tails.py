"""Ends of tensors that a kernel never reaches, because a count of tiles was rounded down."""

from collections.abc import Iterator
from typing import NamedTuple

from tl_lint.analysis.liveness import buffer_uses
from tl_lint.ir.buffers import Buffer
from tl_lint.ir.kernel import Kernel
from tl_lint.readers.divisions import Division, inexact_divisions
from tl_lint.readers.tilelang.traced import TracedKernel

from .tensors import coverages


class Tail(NamedTuple):
    """No access goes past `reached` on this axis: no write if the kernel writes the tensor, and else no read."""

    tensor: Buffer
    axis: int
    size: int
    reached: int
    is_written: bool


def dropped_tails(kernel: TracedKernel) -> list[tuple[Division, Tail]]:
    """Each division whose remainder is just what a tensor is left short of. An output is preferred to an input."""
    tails = sorted(_tails(kernel), key=lambda tail: not tail.is_written)
    if not tails:
        return []
    counts = [each for each in (*kernel.grid, *[e for loop in kernel.loops for e in loop.extents]) if type(each) is int]
    found = []
    for division in inexact_divisions(kernel):
        tiles, remainder = divmod(division.dividend, division.divisor)
        if any(count and count % tiles == 0 if tiles else count == 0 for count in counts) or _is_persistent(kernel):
            short = [
                tail for tail in tails if tail.size - tail.reached == remainder and tail.size % division.dividend == 0
            ]
            if short and not _is_pooled(kernel, division, short[0]):
                found.append((division, short[0]))
    return found


def _is_pooled(kernel: Kernel, division: Division, tail: Tail) -> bool:
    """Whether a result has one entry for each whole tile."""
    tiles = division.dividend // division.divisor
    return not tail.is_written and any(tiles in (each.shape or ()) for each in kernel.tensors)


def _is_persistent(kernel: Kernel) -> bool:
    return any(loop.kind == "Persistent" for loop in kernel.loops)


def _tails(kernel: TracedKernel) -> Iterator[Tail]:
    uses = kernel.analysis(buffer_uses)
    for tensor, (reads, writes) in kernel.analysis(coverages)[0].tensors.items():
        written = [each for op in uses.get(tensor, ()) for each in op.writes if each.buffer.storage is tensor]
        is_written = bool(written) or tensor.position in (kernel.outputs or ())
        tilings = writes if written else reads
        if not (is_written or tensor in uses) or any(each.region.buffer is not tensor for each in tilings):
            continue
        if any(each.pattern.fills(each.shape) for each in tilings):
            continue
        for axis, size in enumerate(tensor.shape or ()):
            reached = max([each.pattern.reach(axis)[1] for each in tilings], default=0)
            if isinstance(size, int) and (reached == 0 or size > reached > size // 2):  # less than half, or all
                yield Tail(tensor, axis, size, reached, is_written)
