"""Sets of elements, as one bit for each cell. A cell is the largest box that no tile's edge cuts through."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from itertools import product
from math import gcd, prod
from operator import floordiv, mul

from tl_lint.analysis.regions import dense_steps

from .motion import Point
from .tilings import Pattern, Tiling

Box = tuple[range, ...]

MAX_CELLS = 1 << 22


class Holes:
    """Elements that some tilings leave out. A trial repair asks only whether there are any."""

    def __init__(self, grid: _Grid, target: int, covered: int) -> None:
        self._grid, self._target, self._covered = grid, target, covered

    @cached_property
    def first(self) -> Box:
        return self._grid.first_box(self._target & ~self._covered)

    @cached_property
    def missed(self) -> int:
        return self._grid.count(self._target & ~self._covered)

    @cached_property
    def wanted(self) -> int:
        """With those that are covered."""
        return self._grid.count(self._target)

    @cached_property
    def lengths(self) -> Point:
        """How many are covered on each axis, along the line through the first that is."""
        return self._grid.lengths(self._covered)

    @property
    def short_axes(self) -> list[int]:
        return [axis for axis, size in enumerate(self._grid.shape) if self.lengths[axis] < size]

    @cached_property
    def runs(self) -> Point:
        """How many on each axis follow the first covered element with no gap."""
        return self._grid.runs(self._covered)


def holes_in(tilings: Sequence[Tiling], wanted: Sequence[Tiling] = ()) -> Holes | None:
    """What they leave of the elements that `wanted` covers, or else of the buffer. None too for too many cells."""
    shape, patterns, needed = tilings[0].shape, {each.pattern for each in tilings}, {each.pattern for each in wanted}
    if any(each.fills(shape) for each in patterns) or (needed and needed <= patterns):
        return None
    grid = _Grid(shape, patterns | needed)
    if grid.cells > MAX_CELLS:
        return None
    inside = grid.box([range(size) for size in grid.shape])
    target = inside & grid.union(needed) if wanted else inside
    covered = grid.union(patterns) & inside
    return Holes(grid, target, covered) if target & ~covered else None


def _swept(bits: int, shift: int, count: int) -> int:
    """The union of `count` copies, each `shift` further on."""
    if shift < 0:
        bits, shift = bits >> -shift * (count - 1), -shift
    done = 1
    while done < count:
        more = min(done, count - done)
        bits |= bits << shift * more
        done += more
    return bits


class _Grid:
    """Row-major, and wide enough on each axis that a tile outside the buffer does not wrap into it."""

    def __init__(self, shape: Point, patterns: set[Pattern]) -> None:
        self.shape = shape
        self.units: list[int] = []
        self.firsts: list[int] = []
        self.counts: list[int] = []
        for axis, size in enumerate(self.shape):
            unit = gcd(
                *[corner[axis] for each in patterns for corner in each.corners],
                *[each.extents[axis] for each in patterns],
                *[strides[axis] for each in patterns for strides, _ in each.steps],
            )
            lows, highs = zip(*[each.reach(axis) for each in patterns], strict=True)
            first = min(0, *lows) // unit
            self.units.append(unit)
            self.firsts.append(first)
            self.counts.append(-(-max(size, *highs) // unit) - first)
        self.pitches = dense_steps(self.counts)
        self.cells = prod(self.counts)
        self.zero = -sum(map(mul, self.firsts, self.pitches))

    def _shift(self, offsets: Sequence[int]) -> int:
        return sum(map(mul, map(floordiv, offsets, self.units), self.pitches))

    def _grown(self, bits: int, extents: Sequence[int]) -> int:
        for extent, unit, pitch in zip(extents, self.units, self.pitches, strict=True):
            bits = _swept(bits, pitch, -(-extent // unit))
        return bits

    def box(self, box: Sequence[range]) -> int:
        return self._grown(1 << self.zero + self._shift([each.start for each in box]), [len(each) for each in box])

    def union(self, patterns: set[Pattern]) -> int:
        union = 0
        for corners, extents, steps in patterns:
            marks = bytearray(self.cells // 8 + 1)
            for corner in corners:
                place = self.zero + self._shift(corner)
                marks[place // 8] |= 1 << place % 8
            bits = self._grown(int.from_bytes(marks, "little"), extents)
            for strides, count in steps:
                bits = _swept(bits, self._shift(strides), count)
            union |= bits
        return union

    def count(self, bits: int) -> int:
        """In elements: the last cell on an axis may be cut short."""
        parts = []
        for size, unit in zip(self.shape, self.units, strict=True):
            whole = size - size % unit
            parts.append([part for part in ((range(whole), unit), (range(whole, size), size % unit)) if part[0]])
        return sum(
            (bits & self.box([span for span, _ in choice])).bit_count() * prod(width for _, width in choice)
            for choice in product(*parts)
        )

    def _first_cell(self, bits: int) -> list[range]:
        place = (bits & -bits).bit_length() - 1 if bits else self.zero
        layout = zip(self.pitches, self.counts, self.firsts, self.units, strict=True)
        starts = [(place // pitch % count + first) * unit for pitch, count, first, unit in layout]
        return [range(start, start + 1) for start in starts]

    def _run(self, bits: int, box: Sequence[range], axis: int) -> range:
        """How far the box can grow along an axis, and stay within `bits`."""
        start, size = box[axis].start, self.shape[axis]
        outside = self.box([*box[:axis], range(start, size), *box[axis + 1 :]]) & ~bits
        stop = size
        while outside:  # in row-major order the first is not always the nearest
            stop = self._first_cell(outside)[axis].start
            outside = outside & self.box([*box[:axis], range(start, stop), *box[axis + 1 :]]) if stop > start else 0
        return range(start, stop)

    def first_box(self, bits: int) -> Box:
        box = self._first_cell(bits)
        for axis in reversed(range(len(box))):
            box[axis] = self._run(bits, box, axis)
        return tuple(box)

    def lengths(self, bits: int) -> Point:
        cell, found = self._first_cell(bits), []
        for axis, (size, unit) in enumerate(zip(self.shape, self.units, strict=True)):
            line = bits & self.box([*cell[:axis], range(size), *cell[axis + 1 :]])
            is_cut = size % unit and line & self.box([*cell[:axis], range(size - 1, size), *cell[axis + 1 :]])
            found.append(line.bit_count() * unit - (-size % unit if is_cut else 0))
        return tuple(found)

    def runs(self, bits: int) -> Point:
        cell = self._first_cell(bits)
        return tuple(len(self._run(bits, cell, axis)) for axis in range(len(cell)))
