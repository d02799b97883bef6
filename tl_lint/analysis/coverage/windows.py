"""Inputs that a window slides over, as in pooling or a convolution. Its stride and dilation leave holes on purpose."""

from collections.abc import Iterator, Sequence
from math import prod

from tl_lint.ir.symbolic import Kind

from .cells import Holes
from .intent import are_guards_to_blame
from .repairs import MissingTerm, Repair, TooFewValues
from .tensors import Coverage
from .tilings import Tiling


def is_left_by_windows(coverage: Coverage, reads: Sequence[Tiling], holes: Holes, repair: Repair | None) -> bool:
    """Whether another tensor has an entry for each window that fits, on every axis that has a hole."""
    if prod(holes.lengths) != holes.wanted - holes.missed or _is_likelier(coverage, repair, holes):
        return False
    reads = [coverage.tiler.unguarded(each) for each in reads]  # so that they reach into the padding
    if are_guards_to_blame(reads, holes):
        return False
    return all(_slides_to_the_end(coverage, reads, holes, axis) for axis in holes.short_axes)


def _is_likelier(coverage: Coverage, repair: Repair | None, holes: Holes) -> bool:
    """A slip can leave what looks like a smaller window."""
    if isinstance(repair, MissingTerm):
        is_channel = any(repair.digit in each.steps for _, writes in coverage.tensors.values() for each in writes)
        return not is_channel and (repair.digit.counter.kind is Kind.LOOP or repair.digit in coverage.strides)
    if not isinstance(repair, TooFewValues) or holes.runs == holes.lengths:
        return False
    taps = len(repair.tiling.ranges[repair.counter])
    would_fit_exactly = (holes.wanted - holes.missed) * len(repair.needed) == holes.wanted * taps
    return would_fit_exactly and taps not in coverage.kernel.arguments.values()


def _slides_to_the_end(coverage: Coverage, reads: Sequence[Tiling], holes: Holes, axis: int) -> bool:
    if holes.runs[axis] < holes.lengths[axis] and any(each.extents[axis] > 1 for each in reads):
        return False  # these are gaps between tiles, not between taps
    starts, ends = zip(*[each.pattern.reach(axis) for each in reads], strict=True)
    padding, left_over = -min(starts), reads[0].shape[axis] - max(ends)
    strides = set.intersection(*[set(_strides(coverage, each, axis)) for each in reads])
    return padding >= 0 and any(-max(padding, stride - 1) <= left_over < stride for stride in strides)


def _strides(coverage: Coverage, read: Tiling, axis: int) -> Iterator[int]:
    """How far the read moves for each entry along an axis of another tensor."""
    for other in [each for each in coverage.tilings if each.region.buffer is not read.region.buffer]:
        for place in range(len(other.shape)):
            moves = [(digit, strides[place]) for digit, strides in other.steps.items() if strides[place]]
            ratios = {divmod(read.steps[digit][axis], step) if digit in read.steps else (0, 0) for digit, step in moves}
            if len(ratios) == 1:
                yield from (stride for stride, remainder in ratios if stride > 0 and not remainder)
