"""Why tilings leave holes: found by trying the small changes that would close them."""

from collections.abc import Iterator, Sequence
from itertools import product
from math import inf, prod
from typing import NamedTuple, TypeAlias

from tl_lint.ir.symbolic import Expr, Kind, Var, variables_of
from tl_lint.targets.hardware import Memory

from .cells import Holes, holes_in
from .motion import Digit
from .tensors import Coverage
from .tilings import Tiling


class MissingTerm(NamedTuple):
    """On one axis, the index lacks the sum of each digit times its stride."""

    tiling: Tiling
    axis: int
    parts: tuple[tuple[Digit, int], ...]

    @property
    def digit(self) -> Digit:
        return self.parts[0][0]

    @property
    def stride(self) -> int:
        return self.parts[0][1]


class TooFewValues(NamedTuple):
    tiling: Tiling
    counter: Var
    needed: range

    @property
    def is_held_back(self) -> bool:
        """Whether the counter has the values, and a guard keeps the access from them."""
        return self.counter.low <= self.needed.start and not self.is_beyond_loop

    @property
    def is_beyond_loop(self) -> bool:
        """Whether the loop or the grid itself ends too soon."""
        stop = self.tiling.ranges[self.counter].stop
        return self.needed.stop > stop and not stop <= self.counter.high < inf


class Misplaced(NamedTuple):
    """There are tiles enough, but they overlap or lie outside."""

    tiling: Tiling


class WrongCounter(NamedTuple):
    """On one axis, the index has `used` where `meant` would take it from end to end."""

    tiling: Tiling
    axis: int
    used: Digit
    meant: Digit


class StillIndex(NamedTuple):
    """It stays at 0 on `axis`, while `other` goes through its `other_axis`, which has the same size and tile."""

    tiling: Tiling
    axis: int
    other: Tiling
    other_axis: int


Repair: TypeAlias = MissingTerm | TooFewValues | Misplaced | WrongCounter | StillIndex


def missing_term(
    coverage: Coverage, tilings: Sequence[Tiling], holes: Holes, wanted: Sequence[Tiling] = ()
) -> MissingTerm | None:
    """Of several that would do, one that moves another tile just as far comes first, and then the innermost."""
    terms: dict[object, MissingTerm] = {}
    for tiling in tilings:
        for term in (*_single_terms(coverage, tiling, [*tilings, *wanted], holes), *_sums(coverage, tiling, holes)):
            terms.setdefault(term[1:], term)

    def rank(term: MissingTerm) -> tuple[bool, int]:
        return term.stride not in coverage.strides.get(term.digit, ()), -term.digit.counter.order

    for term in sorted(terms.values(), key=rank):
        if not holes_in([_with_term(each, term) for each in tilings], wanted):
            return term
    return None


def _with_term(tiling: Tiling, term: MissingTerm) -> Tiling:
    if not all(tiling.is_idle(digit) for digit, _ in term.parts):
        return tiling
    axes = range(len(tiling.shape))
    return tiling.with_steps(
        {
            _from_zero(tiling, digit): tuple(stride * (axis == term.axis) for axis in axes)
            for digit, stride in term.parts
        }
    )


def _from_zero(tiling: Tiling, digit: Digit) -> Digit:
    """A loop that starts late leaves its first tiles to a statement above it, and its term skips them."""
    values = tiling.ranges[digit.counter]
    return digit._replace(radix=values.stop) if values.start > 0 and digit.radix == len(values) else digit


def _single_terms(
    coverage: Coverage, tiling: Tiling, siblings: Sequence[Tiling], holes: Holes
) -> Iterator[MissingTerm]:
    """Those that another access to the buffer has, and those that are just long enough for the first hole."""
    for digit in _idle_digits(coverage, tiling):
        for axis, run in enumerate(holes.runs if digit.radix > 1 else ()):
            strides = [each.steps[digit][axis] for each in siblings if digit in each.steps]
            low, high = tiling.pattern.reach(axis)
            # Where a statement above the loop takes the first tile, the run is longer than this access's own.
            lengths = (run, high - low) if digit.counter.kind is Kind.LOOP else (run,)
            for stride, count in product(lengths, (digit.radix, _from_zero(tiling, digit).radix)):
                spare = stride * (count - 1) - len(holes.first[axis])
                if spare == 0 or (0 < spare < stride and _may_be_ragged(coverage, digit, stride)):
                    strides.append(stride)
            moves = coverage.strides.get(digit, ())  # a window is wider than the step by which its result moves
            strides += [stride for stride in moves if stride * (digit.radix - 1) == len(holes.first[axis])]
            yield from (MissingTerm(tiling, axis, ((digit, stride),)) for stride in strides if stride)


def _may_be_ragged(coverage: Coverage, digit: Digit, stride: int) -> bool:
    """Two tiles would cover any hole that is smaller than one. That tells only if two blocks now do the same work."""
    repeats_work = digit.counter.kind is Kind.BLOCK and not any(map(digit.meets, coverage.strides))
    return digit.radix > 2 or repeats_work or stride in coverage.strides.get(digit, ())


def _sums(coverage: Coverage, tiling: Tiling, holes: Holes) -> Iterator[MissingTerm]:
    """Offsets of several terms, with which another access moves along an axis of the same size."""
    short = holes.short_axes
    for other in coverage.tilings if short and tiling.region.buffer.memory is Memory.GM else ():
        for place, size in enumerate(other.shape):
            steps = [(digit, strides[place]) for digit, strides in other.steps.items() if digit.radix > 1]
            parts = tuple((digit, stride) for digit, stride in steps if stride and tiling.is_idle(digit))
            if len(parts) > 1:
                yield from (MissingTerm(tiling, axis, parts) for axis in short if tiling.shape[axis] == size)


def still_index(coverage: Coverage, tiling: Tiling, holes: Holes) -> StillIndex | None:
    """For an index that is no sum of digits, such as one from `T.Persistent` or from a run-time size."""
    short = holes.short_axes
    if len(short) != 1 or tiling.region.starts[axis := short[0]] != 0:
        return None
    loops = tiling.op.context.loops
    for other in [each for each in coverage.tilings if each.op.context.loops == loops[: len(each.op.context.loops)]]:
        places = zip(other.shape, other.region.starts, other.region.extents or (), strict=True)
        for place, (size, start, extent) in enumerate(places):
            is_alike = (size, extent) == (tiling.shape[axis], holes.lengths[axis])
            counters = variables_of(start) & other.ranges.keys()
            is_irregular = place in other.unknown_axes or not counters.isdisjoint(other.enumerated)
            is_new = bool(counters) and start not in tiling.region.starts
            if is_alike and is_irregular and is_new and other.pattern.fills(other.shape):
                return StillIndex(tiling, axis, other, place)
    return None


def too_few_values(
    coverage: Coverage, tilings: Sequence[Tiling], holes: Holes, wanted: Sequence[Tiling] = ()
) -> TooFewValues | None:
    return next(short_counters(coverage, tilings, holes, wanted), None)


def short_counters(
    coverage: Coverage, tilings: Sequence[Tiling], holes: Holes, wanted: Sequence[Tiling]
) -> Iterator[TooFewValues]:
    """Each of those that would close the holes by itself."""
    movers = {counter: tiling for tiling in reversed(tilings) for counter in tiling.movers}
    covered = max(holes.wanted - holes.missed, 1)
    for counter, tiling in movers.items():
        values = tiling.ranges[counter]
        if counter.kind is Kind.VECTOR_ID or counter in tiling.hidden or _is_in_padded_window(tiling, counter):
            continue
        in_proportion = range(values.start, values.start - len(values) * holes.wanted // -covered)
        longer = [range(values.start, values.stop + 1), in_proportion, *_to_the_end(tiling, counter)]
        for needed in dict.fromkeys([range(values.stop), *longer]):
            if len(needed) <= len(values):
                continue
            mended = [coverage.tiler.with_range(each, counter, needed) for each in tilings]
            is_followed = all(new.unknown_axes == old.unknown_axes for new, old in zip(mended, tilings, strict=True))
            if is_followed and not holes_in(mended, wanted):
                yield TooFewValues(tiling, counter, needed)
                break


def _is_in_padded_window(tiling: Tiling, counter: Var) -> bool:
    """Whether it shares an index with another counter, under a guard. Such windows need not reach the end."""
    indexes = map(variables_of, tiling.region.starts)
    return counter in tiling.masked and any(counter in each and len(each) > 1 for each in indexes)


def _to_the_end(tiling: Tiling, counter: Var) -> Iterator[range]:
    """The values with which a loop that starts late would reach the end of each axis that it moves along."""
    values = tiling.ranges[counter]
    for axis, stride in enumerate(tiling.steps.get(Digit(counter, 1, len(values)), ()) if values.start else ()):
        if stride > 0:
            yield range(values.start, values.stop - (tiling.pattern.reach(axis)[1] - tiling.shape[axis]) // stride)


def wrong_counter(coverage: Coverage, tilings: Sequence[Tiling], wanted: Sequence[Tiling]) -> WrongCounter | None:
    for tiling in tilings:
        for used, strides in tiling.steps.items():
            for meant in _idle_digits(coverage, tiling):
                axes = [at for at, size in enumerate(tiling.shape) if strides[at] and meant.radix * strides[at] == size]
                others = tiling._replace(steps={each: step for each, step in tiling.steps.items() if each != used})
                mended = [others.with_steps({meant: strides}) if each is tiling else each for each in tilings]
                if axes and not holes_in(mended, wanted):
                    return WrongCounter(tiling, axes[0], used, meant)
    return None


def misplaced(coverage: Coverage, tilings: Sequence[Tiling], holes: Holes, is_written: bool) -> Misplaced | None:
    """Only the accesses of one loop body add up: two passes may well take the same part."""
    for tiling in reversed([each for each in tilings if Expr not in map(type, each.region.extents or ())]):
        if _skips_to_outside(tiling, holes):
            return Misplaced(tiling)
        together = [each for each in tilings if each.op.context[:2] == tiling.op.context[:2] and each.is_exact]
        share = sum(_share(each, holes, is_written) for each in together or [tiling])
        # One digit may have taken another's place.
        spare = [each for each in _idle_digits(coverage, tiling) if each.counter.kind is not Kind.VECTOR_ID]
        if not tiling.is_diagonal:
            spare = [each for each in spare if is_written and each.counter in tiling.movers]
        # Loads that overlap many times over are windows.
        if (share >= 1 and is_written) or any(1 <= share * times < 2 for times in (1, *[each.radix for each in spare])):
            return Misplaced(tiling)
    return None


def _skips_to_outside(tiling: Tiling, holes: Holes) -> bool:
    """Whether some tiles start past the end of an axis along which most of the tensor is left out."""
    places = zip(tiling.shape, tiling.extents, holes.lengths, strict=True)
    return tiling.is_exact and any(
        tiling.pattern.reach(axis)[1] - extent >= size > 2 * length
        for axis, (size, extent, length) in enumerate(places)
    )


def _share(tiling: Tiling, holes: Holes, counts_repeats: bool) -> float:
    """How much of what is wanted the tiles could cover. What a ragged last tile has over does not count."""
    tiles = len(tiling.corners if counts_repeats else set(tiling.corners)) * prod(each.radix for each in tiling.steps)
    room = 1
    for axis, size in enumerate(tiling.shape):
        end = tiling.pattern.reach(axis)[1]
        last = max([tiling.extents[axis], *[strides[axis] for strides in tiling.steps.values()]])
        room *= end if holes.lengths[axis] == size and end - last < size < end else size
    return tiles * prod(tiling.extents) * prod(tiling.shape) / (room * holes.wanted)


def _idle_digits(coverage: Coverage, tiling: Tiling) -> list[Digit]:
    """Each core has its own on-chip buffers, so only a loop can move through one: the innermost, most likely."""
    if tiling.region.buffer.memory is Memory.GM:
        return [*filter(tiling.is_idle, coverage.strides), *tiling.idle_digits()]
    return [each for each in tiling.idle_digits() if each.counter.kind is Kind.LOOP]


def leaves_range(coverage: Coverage, tiling: Tiling, short: TooFewValues) -> bool:
    """Whether the values that one access needs would take this one further outside its buffer."""
    longer = coverage.tiler.with_range(tiling, short.counter, short.needed)
    for axis, size in enumerate(tiling.shape):
        (low, high), (new_low, new_high) = tiling.pattern.reach(axis), longer.pattern.reach(axis)
        if new_low < min(low, 0) or new_high > max(high, size):
            return True
    return False
