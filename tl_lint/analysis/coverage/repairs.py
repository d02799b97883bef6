"""Why tilings leave holes: found by trying the small changes that would close them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from math import prod
from typing import NamedTuple, TypeAlias

from tl_lint.ir.symbolic import Kind, Var

from .cells import Holes, holes_in
from .tensors import Coverage
from .tilings import Digit, Point, Tiling


class MissingTerm(NamedTuple):
    """The index lacks `digit * stride` on an axis."""

    tiling: Tiling
    digit: Digit
    axis: int
    stride: int


class TooFewValues(NamedTuple):
    tiling: Tiling
    counter: Var
    needed: range


class Misplaced(NamedTuple):
    """There are tiles enough, but they overlap or lie outside."""

    tiling: Tiling


Repair: TypeAlias = MissingTerm | TooFewValues | Misplaced


def missing_term(
    coverage: Coverage, tilings: Sequence[Tiling], holes: Holes, wanted: Sequence[Tiling] = ()
) -> MissingTerm | None:
    """Of several digits that would do, one that moves another tile just as far comes first."""
    trials: dict[tuple[Digit, Point], tuple[bool, Tiling]] = {}
    for tiling in tilings:
        for digit in _idle_digits(coverage, tiling):
            for strides, is_likely in _strides_for(coverage, digit, [*tilings, *wanted], holes):
                trials.setdefault((digit, strides), (is_likely, tiling))
    for (digit, strides), (_, tiling) in sorted(trials.items(), key=lambda trial: not trial[1][0]):
        mended = [
            each._replace(steps={**each.steps, digit: strides}) if each.is_idle(digit) else each for each in tilings
        ]
        if not holes_in(mended, wanted):
            return MissingTerm(tiling, digit, strides.index(max(strides)), max(strides))
    return None


def _strides_for(
    coverage: Coverage, digit: Digit, siblings: Sequence[Tiling], holes: Holes
) -> Iterator[tuple[Point, bool]]:
    if digit.radix == 1:
        return
    for sibling in siblings:
        if digit in sibling.steps:
            yield sibling.steps[digit], True
    for axis, stride in enumerate(holes.runs):
        is_likely = stride in coverage.strides.get(digit, ())
        spare = stride * (digit.radix - 1) - len(holes.first[axis])
        is_cut_short = is_likely or digit.radix > 2  # a hole may end with the tensor, in a ragged tile
        if stride and (spare == 0 or (0 < spare < stride and is_cut_short)):
            yield tuple(stride if each == axis else 0 for each in range(len(holes.runs))), is_likely


def too_few_values(
    coverage: Coverage, tilings: Sequence[Tiling], holes: Holes, wanted: Sequence[Tiling] = ()
) -> TooFewValues | None:
    movers = {counter: tiling for tiling in reversed(tilings) for counter in tiling.movers}
    covered = max(holes.wanted - holes.missed, 1)
    for counter, tiling in movers.items():
        values = tiling.ranges[counter]
        if counter.kind is Kind.VECTOR_ID or counter in tiling.hidden:
            continue
        in_proportion = range(values.start, values.start - len(values) * holes.wanted // -covered)
        for needed in dict.fromkeys([range(values.stop), range(values.start, values.stop + 1), in_proportion]):
            mended = [coverage.tiler.with_range(each, counter, needed) for each in tilings]
            is_followed = all(new.unknown_axes == old.unknown_axes for new, old in zip(mended, tilings, strict=True))
            if len(needed) > len(values) and is_followed and not holes_in(mended, wanted):
                return TooFewValues(tiling, counter, needed)
    return None


def misplaced(coverage: Coverage, tilings: Sequence[Tiling], counts_repeats: bool) -> Misplaced | None:
    """Only the accesses of one loop body add up: two passes may well take the same part."""
    for tiling in reversed(tilings):
        size = prod(tiling.shape)
        together = [each for each in tilings if each.op.context[:2] == tiling.op.context[:2]]
        volume = sum(each.volume * len(each.corners if counts_repeats else set(each.corners)) for each in together)
        if volume >= size:
            return Misplaced(tiling)
        # One digit may have taken another's place.
        idle = [each for each in _idle_digits(coverage, tiling) if each.counter.kind is not Kind.VECTOR_ID]
        spare = (
            idle if tiling.is_diagonal else [each for each in idle if counts_repeats and each.counter in tiling.movers]
        )
        if any(size <= volume * each.radix < 2 * size for each in spare):
            return Misplaced(tiling)
    return None


def _idle_digits(coverage: Coverage, tiling: Tiling) -> list[Digit]:
    return [*filter(tiling.is_idle, coverage.strides), *tiling.idle_digits()]
