"""An access over all its executions: one tile, and the steps by which the counters move it.

A counter is split into the digits that `//` and `%` take from it, so the usual index is linear and costs the same at
any size. Counters that are used in another way are enumerated, up to a bound. Whatever is unknown only adds elements.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from math import inf, prod
from typing import NamedTuple

from tl_lint.analysis.counters import conjuncts, counters_around
from tl_lint.ir.buffers import Region
from tl_lint.ir.kernel import Kernel, Op
from tl_lint.ir.symbolic import Atom, Expr, Index, Var, bounds, floordiv, mod, substitute, variables_of
from tl_lint.ir.symbolic.summation import enumerate_values

Point = tuple[int, ...]
Ranges = dict[Var, range]

MAX_ENUMERATED = 1 << 14


class Digit(NamedTuple):
    """`counter // weight % radix`, counted from the counter's first value."""

    counter: Var
    weight: int
    radix: int

    def within(self, other: Digit) -> bool:
        top, other_top = self.weight * self.radix, other.weight * other.radix
        return self.counter is other.counter and self.weight % other.weight == 0 and other_top % top == 0

    def meets(self, other: Digit) -> bool:
        tops = min(self.weight * self.radix, other.weight * other.radix)
        return self.counter is other.counter and max(self.weight, other.weight) < tops

    @property
    def value(self) -> Index:
        counter = Expr.of(self.counter)
        quotient = floordiv(counter, self.weight)
        return (
            quotient if self.weight * self.radix > self.counter.high - self.counter.low else mod(quotient, self.radix)
        )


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
    hidden: frozenset[Var]  # the variables of the indexes, bounds and guards that were not followed

    def is_idle(self, digit: Digit) -> bool:
        """Whether the access runs for each value of the digit, and stays where it is."""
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

    def with_step(self, digit: Digit, strides: Point) -> Tiling:
        return self._replace(steps={**self.steps, digit: strides})

    def merged(self) -> tuple[list[int], list[tuple[Point, int]]]:
        """The extents of the box that touching tiles form, and the strides and counts of the steps that remain."""
        extents, remaining = list(self.extents), []
        for digit, strides in sorted(self.steps.items(), key=lambda step: sum(step[1])):
            stride = max(strides)
            axis = strides.index(stride)
            if strides.count(0) == len(strides) - 1 and 0 < stride <= extents[axis]:
                extents[axis] += stride * (digit.radix - 1)
            elif digit.radix > 1:
                remaining.append((strides, digit.radix))
        return extents, remaining

    def reach(self, axis: int) -> tuple[int, int]:
        """The first index on an axis, and the end of the last tile."""
        moves = [strides[axis] * (digit.radix - 1) for digit, strides in self.steps.items()]
        starts = [corner[axis] for corner in self.corners]
        low = min(starts) + sum(move for move in moves if move < 0)
        return low, max(starts) + sum(move for move in moves if move > 0) + self.extents[axis]

    @property
    def volume(self) -> int:
        """The elements of the tiles of one corner, if none overlapped and none lay outside."""
        return prod(digit.radix for digit in self.steps) * prod(map(min, self.extents, self.shape))

    @property
    def is_diagonal(self) -> bool:
        return any(sum(map(bool, strides)) > 1 for strides in self.steps.values())

    @property
    def movers(self) -> list[Var]:
        """The counters that its place depends on, innermost first."""
        stepping = {digit.counter for digit in self.steps}
        return [counter for counter in reversed(self.ranges) if counter in stepping or counter in self.enumerated]


class _Domain(NamedTuple):
    """The executions of one place in the kernel."""

    ranges: Ranges
    limits: list[Expr]  # guards that cut off the last values of several counters together
    hidden: frozenset[Var]


class Tiler:
    """Works out a kernel's tilings, for one launch's `sizes`."""

    def __init__(self, kernel: Kernel, sizes: Mapping[Var, Index]) -> None:
        self.kernel, self.sizes = kernel, sizes
        self._domains: dict[object, _Domain] = {}

    def tiling(self, op: Op, region: Region) -> Tiling | None:
        """None if it never runs."""
        return self._tiling(op, region, self._domain(op))

    def with_range(self, tiling: Tiling, counter: Var, values: range) -> Tiling:
        """What it would be if a counter had other values."""
        if counter not in tiling.ranges:
            return tiling
        domain = self._domain(tiling.op)
        changed = domain._replace(ranges={**domain.ranges, counter: values})
        return self._tiling(tiling.op, tiling.region, changed) or tiling

    def _known(self, index: Index) -> Index:
        return substitute(index, self.sizes) if self.sizes else index

    def _domain(self, op: Op) -> _Domain:
        key = (op.context.loops, op.context.guards, op.core)
        if key not in self._domains:
            self._domains[key] = self._read_domain(op)
        return self._domains[key]

    def _read_domain(self, op: Op) -> _Domain:
        ranges: Ranges = {}
        hidden: set[Var] = set()
        for counter, start, extent in counters_around(self.kernel, op):
            start, extent = self._known(start), self._known(extent)
            if type(start) is int and type(extent) is int:
                ranges[counter] = range(start, start + extent)
                continue
            hidden.update(variables_of(start), variables_of(extent), [counter])
            low, high = bounds(start)[0], bounds(start + extent)[1]
            if -inf < low and high < inf:
                ranges[counter] = range(int(low), int(high))
        limits = []
        for guard in op.context.guards:
            for part in conjuncts(self._known(guard)):
                if not ranges.keys() >= part.variables or not (_narrow(ranges, part) or _is_limit(part)):
                    hidden.update(part.variables)
                elif len(part.variables) > 1:
                    limits.append(part)
        return _Domain(ranges, limits, frozenset(hidden))

    def _tiling(self, op: Op, region: Region, domain: _Domain) -> Tiling | None:
        if not all(domain.ranges.values()):
            return None
        sizes = [self._known(size) for size in region.buffer.shape or ()]
        starts, extents, unknown_axes, hidden = [], [], set(), set(domain.hidden)
        for axis, size in enumerate(sizes):
            start = self._known(region.starts[axis])
            extent = self._known(region.extents[axis]) if region.extents else 1
            if type(extent) is not int:
                hidden.update(variables_of(extent))
            longest = bounds(extent)[1]
            if type(size) is not int or longest == inf or not domain.ranges.keys() >= variables_of(start):
                unknown_axes.add(axis)
                hidden.update(variables_of(start))
            starts.append(0 if axis in unknown_axes else start)
            extents.append(0 if axis in unknown_axes else max(int(longest), 0))
        motion = _motion(starts, domain.ranges, domain.limits)
        if motion is None and domain.limits:
            hidden.update(*[each.variables for each in domain.limits])
            motion = _motion(starts, domain.ranges, [])
        if motion is None:
            unknown_axes.update(axis for axis, start in enumerate(starts) if type(start) is Expr)
            hidden.update(*map(variables_of, starts))
            motion = [tuple(0 if type(start) is Expr else start for start in starts)], {}, frozenset()
        corners, steps, enumerated = motion
        shape = tuple([size if type(size) is int else 1 for size in sizes])
        for axis in unknown_axes:
            extents[axis] = shape[axis]
        if not corners or 0 in extents:
            return None
        return Tiling(
            op,
            region,
            shape,
            tuple(extents),
            corners,
            steps,
            domain.ranges,
            enumerated,
            frozenset(unknown_axes),
            frozenset(hidden),
        )


def _linear_bound(condition: Expr) -> Expr | None:
    """The `x` of `x >= 0` or `x == 0`."""
    atom = condition.atom
    argument = atom.args[0] if atom and atom.op in ("ge", "eq") else None
    return argument if isinstance(argument, Expr) else None


def _narrow(ranges: Ranges, condition: Expr) -> bool:
    """Applies a guard that bounds one counter."""
    bound = _linear_bound(condition)
    if bound is None or len(bound.variables) > 1 or len(bound.terms) > 1 + bool(bound.constant):
        return False
    [counter] = bound.variables
    slope, values = bound.terms.get((counter,)), ranges[counter]
    if not slope:
        return False
    low, high = -(bound.constant // slope), bound.constant // -slope
    if condition.atom and condition.atom.op == "ge":
        low, high = (low, values.stop) if slope > 0 else (values.start, high)
    ranges[counter] = range(max(values.start, low), min(values.stop, high + 1))
    return True


def _is_limit(condition: Expr) -> bool:
    """Whether it says that a sum of counters is below a constant. Any other guard may be a mask, and is passed over."""
    bound = _linear_bound(condition)
    if bound is None or (condition.atom and condition.atom.op == "eq") or len(bound.variables) == 1:
        return False
    return all(coefficient < 0 for monomial, coefficient in bound.terms.items() if monomial)


def _digit_span(atom: Atom) -> tuple[Var, int, float] | None:
    """(counter, low, high) if the atom is `counter % high // low`."""
    if isinstance(atom, Var):
        return atom, 1, inf
    if atom.op not in ("floordiv", "mod"):
        return None
    dividend, divisor = atom.args
    inner = _digit_span(dividend.atom) if type(dividend) is Expr and dividend.atom else None
    if inner is None or type(divisor) is not int or divisor <= 0:
        return None
    counter, low, high = inner
    if high != inf and high % (low * divisor):
        return None
    return (counter, low * divisor, high) if atom.op == "floordiv" else (counter, low, low * divisor)


def _motion(
    starts: Sequence[Index], ranges: Ranges, limits: Sequence[Expr]
) -> tuple[Sequence[Point], dict[Digit, Point], frozenset[Var]] | None:
    """The corners, the steps and the counters that had to be enumerated. None if they have too many values."""
    origin: list[Index] = [start.constant if type(start) is Expr else start for start in starts]
    uses: dict[Var, list[tuple[int, int, float, int, Atom]]] = {}
    irregular = {counter for limit in limits for counter in limit.variables}
    for axis, start in enumerate(starts):
        for monomial, coefficient in start.terms.items() if type(start) is Expr else ():
            if len(monomial) == 1 and (span := _digit_span(monomial[0])):
                uses.setdefault(span[0], []).append((axis, span[1], span[2], coefficient, monomial[0]))
            elif monomial:
                origin[axis] += Expr({monomial: coefficient})
                irregular.update(*[atom.variables for atom in monomial])

    steps: dict[Digit, Point] = {}
    for counter, terms in uses.items():
        values = ranges[counter]
        cuts = sorted({cut for term in terms for cut in term[1:3] if 1 < cut < values.stop})
        weights = [1, *map(int, cuts), len(values)]
        is_split = any(term[4] is not counter for term in terms)
        if counter in irregular or (is_split and (values.start or any(high % low for low, high in pairwise(weights)))):
            irregular.add(counter)
            for axis, _, _, coefficient, atom in terms:
                origin[axis] += Expr.of(atom) * coefficient
            continue
        for axis, _, _, coefficient, _ in terms:
            origin[axis] += coefficient * values.start
        for weight, top in pairwise(weights):
            strides = [0] * len(starts)
            for axis, low, high, coefficient, _ in terms:
                if low <= weight < high:
                    strides[axis] += coefficient * (weight // low)
            if any(strides):
                steps[Digit(counter, weight, top // weight)] = tuple(strides)

    if not irregular:
        return [tuple([each for each in origin if type(each) is int])], steps, frozenset()
    enumerated: dict[Var, tuple[Index, Index]] = {
        counter: (values.start, values.stop) for counter, values in ranges.items() if counter in irregular
    }
    is_few = prod([len(ranges[each]) for each in irregular]) <= MAX_ENUMERATED
    corners = enumerate_values(enumerated, limits, origin) if is_few else None
    return None if corners is None else (corners, steps, frozenset(irregular))
