"""Signs that a kernel means to leave out a part of a buffer."""

from collections.abc import Sequence

from tl_lint.ir.buffers import Buffer
from tl_lint.ir.symbolic import Kind

from .cells import Holes, holes_in
from .repairs import MissingTerm, TooFewValues, leaves_range
from .tensors import Coverage
from .tilings import Tiling

_EDGE_SHARE = 8  # a stencil or a shift leaves less than an eighth unread
_TAIL_SHARE = 4


def is_an_edge(holes: Holes) -> bool:
    return holes.missed * _EDGE_SHARE < holes.wanted


def is_a_slice(coverage: Coverage, holes: Holes) -> bool:
    """Whether a tensor has the shape of the part in use."""
    return any(each.shape == holes.lengths for each in coverage.kernel.tensors)


def is_telling(coverage: Coverage, term: MissingTerm, holes: Holes) -> bool:
    """A tensor of which half is used, beside a counter with two values, may be a coincidence."""
    digit, axis = term.digit, term.axis
    is_periodic = holes.lengths[axis] > holes.runs[axis]
    if term.stride in coverage.strides.get(digit, ()):
        return is_periodic or term.stride > 1 or digit.radix > 2 or axis < len(holes.runs) - 1
    if is_a_slice(coverage, holes):
        return False
    if is_periodic or (digit.counter.kind is Kind.LOOP and digit not in coverage.strides):
        return True
    return digit.radix > 2 and digit.radix * term.stride == term.tiling.shape[axis]


def is_meant(
    coverage: Coverage,
    tensor: Buffer,
    tilings: Sequence[Tiling],
    holes: Holes,
    repair: TooFewValues | None,
    is_returned: bool,
) -> bool:
    if any(each.is_diagonal for each in tilings) or _is_masked(coverage, tilings, holes, repair):
        return True
    shape, short = tilings[0].shape, holes.short_axes
    if repair:
        if is_count_asked_for(coverage, repair, holes):
            return True
        is_explained = is_spent(coverage, repair)
    else:
        others = {size for each in coverage.kernel.tensors if each is not tensor for size in each.shape or ()}
        is_explained = any(holes.lengths[axis] in (1, *others) for axis in short)
    if is_returned:
        is_padded_scalar = holes.lengths[-1] == 1 < shape[-1]
        return is_explained and (holes.missed * 2 < holes.wanted or is_padded_scalar)
    is_tiled = bool(repair) or (bool(short) and all(_has_gaps_between_tiles(tilings, holes, axis) for axis in short))
    return is_explained or not is_tiled


def _is_masked(coverage: Coverage, tilings: Sequence[Tiling], holes: Holes, repair: TooFewValues | None) -> bool:
    """Whether a condition, or a bound that varies, decides what is left out. One that cuts off a tail may be a slip."""
    if not repair and any(each.hidden.intersection(each.movers) for each in tilings):
        return True
    if repair and not repair.is_held_back:
        return False
    is_tail = holes.missed * _TAIL_SHARE <= holes.wanted and any(span.start for span in holes.first)
    if is_tail or not is_guarded(tilings):
        return False
    return are_guards_to_blame([coverage.tiler.unguarded(each) for each in tilings], holes)


def are_guards_to_blame(unguarded: Sequence[Tiling], holes: Holes) -> bool:
    """A guard that only keeps an index in range is no cause of a hole."""
    without = holes_in(unguarded)
    return not without or without.missed < holes.missed


def is_guarded(tilings: Sequence[Tiling]) -> bool:
    return any(guard.variables.intersection(each.movers) for each in tilings for guard in each.op.context.guards)


def _has_gaps_between_tiles(tilings: Sequence[Tiling], holes: Holes, axis: int) -> bool:
    return holes.runs[axis] < holes.lengths[axis] and all(each.extents[axis] > 1 for each in tilings)


def is_spent(coverage: Coverage, short: TooFewValues) -> bool:
    """Whether more values would take the counter past the end of another tensor, which it covers with no guard."""
    for reads, writes in coverage.tensors.values():
        tilings = reads or writes
        moved = [each for each in tilings if short.counter in each.movers]
        is_other = moved and moved[0].region.buffer is not short.tiling.region.buffer and not (reads and writes)
        bare = [each for each in moved if short.counter not in each.masked]
        if is_other and not holes_in(tilings) and any(leaves_range(coverage, each, short) for each in bare):
            return True
    return False


def is_count_asked_for(coverage: Coverage, short: TooFewValues, holes: Holes) -> bool:
    """Whether an argument of the factory says that only this much of the buffer counts."""
    kernel = coverage.kernel
    sizes = {size for each in (*kernel.tensors, *kernel.on_chip) for size in each.shape or ()}
    sizes.update(kernel.grid, *coverage.strides.values())
    values = [each for each in kernel.arguments.values() if type(each) is int and each not in sizes]
    for axis, length in enumerate(holes.lengths):
        steps = [strides[axis] for digit, strides in short.tiling.steps.items() if digit.counter is short.counter]
        last = max([short.tiling.extents[axis], *steps])
        if length < short.tiling.shape[axis] and any(length - last < value <= length for value in values):
            return True
    return False
