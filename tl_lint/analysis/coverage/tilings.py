"""An access over all its executions: one tile, and the steps by which the counters move it."""

from collections.abc import Iterator, Sequence
from itertools import chain, pairwise
from math import prod
from typing import NamedTuple

from tl_lint.ir.buffers import Region
from tl_lint.ir.kernel import Op
from tl_lint.ir.symbolic import Var, variables_of

from .motion import Digit, Point, Ranges


class Pattern(NamedTuple):
    """The elements of a tiling, with touching tiles joined: a box at each corner, repeated by each step."""

    corners: frozenset[Point]
    extents: Point
    steps: tuple[tuple[Point, int], ...]  # strides, and a count

    def reach(self, axis: int) -> tuple[int, int]:
        """The first index on an axis, and the end of the last box."""
        starts = [corner[axis] for corner in self.corners]
        low, high = min(starts), max(starts) + self.extents[axis]
        for strides, count in self.steps:
            move = strides[axis] * (count - 1)
            low, high = (low + move, high) if move < 0 else (low, high + move)
        return low, high

    def fills(self, shape: Point) -> bool:
        """A quick test for the usual case, in which one box does."""
        for start, extent, size in zip(min(self.corners), self.extents, shape, strict=True):
            if start > 0 or start + extent < size:
                return False
        return True


def pattern_of(corners: Sequence[Point], tile: Point, steps: dict[Digit, Point]) -> Pattern:
    extents, remaining, distinct = list(tile), [], frozenset(corners)
    for digit in sorted(steps, key=steps.__getitem__):
        strides = steps[digit]
        stride = max(strides)
        axis = strides.index(stride)
        if strides.count(0) == len(strides) - 1 and 0 < stride <= extents[axis]:
            extents[axis] += stride * (digit.radix - 1)
        elif digit.radix > 1:
            remaining.append((strides, digit.radix))
    if len(distinct) > 1:
        lines = [sorted(set(starts)) for starts in zip(*distinct, strict=True)]
        pairs = list(zip(lines, extents, strict=True))
        do_touch = all(after - before <= extent for line, extent in pairs for before, after in pairwise(line))
        if do_touch and prod(map(len, lines)) == len(distinct):
            distinct, extents = frozenset([min(distinct)]), [line[-1] - line[0] + extent for line, extent in pairs]
    return Pattern(distinct, tuple(extents), tuple(remaining))


class Tiling(NamedTuple):
    """The tile starts at each corner plus each sum of steps. It may reach outside `shape`, where it does nothing."""

    op: Op
    region: Region
    shape: Point  # 1 for an unknown size
    extents: Point
    corners: Sequence[Point]  # one for each value of the enumerated counters
    steps: dict[Digit, Point]  # those that move the tile
    ranges: Ranges  # of the counters around it
    enumerated: frozenset[Var]
    unknown_axes: frozenset[int]  # taken to be covered from end to end
    hidden: frozenset[Var]  # the variables of the indexes and bounds that were not followed
    masked: frozenset[Var]  # those of the guards that were not, and which are taken to hold
    cut: frozenset[Var]  # the counters whose last values a guard takes away, and which are taken to have them all
    pattern: Pattern

    def is_idle(self, digit: Digit) -> bool:
        """Whether the access may run for each value of the digit, and stays where it is."""
        counter = digit.counter
        if len(self.ranges.get(counter, ())) < digit.weight * digit.radix:
            return False
        return not (counter in self.enumerated or counter in self.hidden or any(map(digit.meets, self.steps)))

    def idle_digits(self) -> Iterator[Digit]:
        """The widest ones, innermost counter first."""
        for counter, values in reversed(self.ranges.items()):
            used = sorted(each[1:] for each in self.steps if each.counter is counter)
            weight = 1
            for start, count in [*used, (len(values), 1)]:
                if start > weight and self.is_idle(digit := Digit(counter, weight, start // weight)):
                    yield digit
                weight = start * count

    def with_steps(self, more: dict[Digit, Point]) -> "Tiling":
        steps = self.steps | more
        return self._replace(steps=steps, pattern=pattern_of(self.corners, self.extents, steps))

    @property
    def is_exact(self) -> bool:
        """Whether it certainly reaches every element of its pattern."""
        return not (self.unknown_axes or self.hidden or self.masked or self.cut)

    @property
    def is_exact_if_run(self) -> bool:
        """Whether what is not known decides only if it runs, and not where."""
        places = (*self.region.starts, *(self.region.extents or ()))
        doubtful = self.hidden | self.masked | self.cut
        return not self.unknown_axes and doubtful.isdisjoint(chain(*map(variables_of, places)))

    @property
    def is_diagonal(self) -> bool:
        return any(sum(map(bool, strides)) > 1 for strides in self.steps.values())

    @property
    def movers(self) -> list[Var]:
        """The counters that its place depends on, innermost first."""
        stepping = {digit.counter for digit in self.steps}
        return [counter for counter in reversed(self.ranges) if counter in stepping or counter in self.enumerated]
