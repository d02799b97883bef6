"""Works out an access's tiling from the loops and guards around it. Whatever is unknown only adds elements."""

from collections.abc import Mapping, Sequence
from math import inf
from typing import NamedTuple, cast

from tl_lint.analysis.counters import conjuncts, counters_around
from tl_lint.ir.buffers import Region
from tl_lint.ir.kernel import Kernel, Loop, Op
from tl_lint.ir.symbolic import Expr, Index, Kind, Var, bounds, floordiv, substitute, variables_of

from .motion import Motion, Point, Ranges, motion_of
from .tilings import Pattern, Tiling, pattern_of


class _Domain(NamedTuple):
    """The executions of one place in the kernel."""

    values: Mapping[Var, Index]  # of the sizes, and of the counters whose loops start where others say
    ranges: Ranges
    limits: list[Expr]  # guards that cut off the last values of several counters together
    hidden: frozenset[Var]
    masked: frozenset[Var]
    runs: bool
    is_narrowed: bool  # by a guard


class Tiler:
    """For one launch's `sizes`."""

    def __init__(self, kernel: Kernel, sizes: Mapping[Var, Index]) -> None:
        self.kernel, self.sizes = kernel, sizes
        self._domains: dict[object, _Domain] = {}
        self._geometries: dict[object, _Geometry | None] = {}
        self._rebased: dict[Var, Var] = {}

    def tiling(self, op: Op, region: Region) -> Tiling | None:
        """None if it never runs."""
        domain = self._domain(op)
        if not domain.runs:
            return None
        # Where no guard bears on the counters, they have the same values in every place.
        key = (region.buffer.shape, region.starts, region.extents, id(domain) if domain.is_narrowed else op.core)
        if key not in self._geometries:
            self._geometries[key] = _geometry(region, domain)
        geometry = self._geometries[key]
        return geometry and _tiling(op, region, domain, geometry)

    def with_range(self, tiling: Tiling, counter: Var, values: range) -> Tiling:
        """What it would be if a counter had other values."""
        if counter not in tiling.ranges:
            return tiling
        return _moved(tiling, self._domain(tiling.op)._replace(ranges={**tiling.ranges, counter: values}))

    def unguarded(self, tiling: Tiling) -> Tiling:
        """What it would be if every guard held."""
        return _moved(tiling, self._read_domain(tiling.op, ()))

    def _domain(self, op: Op) -> _Domain:
        key = (op.context.loops, op.context.guards, op.core, op.context.vector_function)
        if key not in self._domains:
            self._domains[key] = self._read_domain(op, op.context.guards)
        return self._domains[key]

    def _read_domain(self, op: Op, guards: Sequence[Expr]) -> _Domain:
        values, ranges, hidden = dict(self.sizes), Ranges(), set[Var]()
        for counter, start, extent in counters_around(self.kernel, op):
            if values:
                start, extent = substitute(start, values), substitute(extent, values)
            if type(extent) is not int:
                hidden.update(variables_of(start), variables_of(extent), [counter])
                low, high = bounds(start)[0], bounds(start + extent)[1]
                if -inf < low and high < inf:
                    ranges[counter] = range(int(low), int(high))
            elif blocks := self._blocks_sharing(counter, ranges):
                # One counter for the items, as if each had a block of its own.
                block = cast(Var, self.kernel.block_id)
                item = self._rebased.setdefault(counter, Var("item", Kind.BLOCK, (0, inf), counter.origin))
                values[counter] = floordiv(Expr.of(item), blocks)
                values[block] = Expr.of(item) - values[counter] * blocks
                del ranges[block]
                ranges[item] = range(extent * blocks)
            elif type(start) is int:
                ranges[counter] = range(start, start + extent)
            else:
                trip = self._rebased.setdefault(counter, Var(counter.name, counter.kind, (0, inf), counter.origin))
                values[counter], ranges[trip] = start + Expr.of(trip), range(extent)
        limits, masked, runs, is_narrowed = [], set[Var](), True, False
        for guard in guards:
            condition = substitute(guard, values) if values else guard
            runs = runs and bool(condition)
            for part in conjuncts(condition):
                if ranges.keys() >= part.variables and (_narrow(ranges, part) or _is_limit(part)):
                    limits += [part] if len(part.variables) > 1 and not _always_holds(part, ranges) else []
                    is_narrowed = True
                else:
                    masked.update(part.variables)
        runs = runs and all(ranges.values())
        return _Domain(values, ranges, limits, frozenset(hidden), frozenset(masked), runs, is_narrowed)

    def _blocks_sharing(self, counter: Var, ranges: Ranges) -> int:
        """How many, if it counts the waves of a `T.Persistent` loop that gives every block one item of each."""
        loop, block = counter.origin, self.kernel.block_id
        if not isinstance(loop, Loop) or not loop.wave or not block or loop.wave.first != Expr.of(block):
            return 0
        blocks = len(ranges.get(block, ()))
        is_for_all = not any(block in guard.variables for guard in loop.context.guards)
        return blocks if is_for_all and blocks == substitute(loop.wave.size, self.sizes) else 0


class _Geometry(NamedTuple):
    """What a tiling has apart from its place in the kernel."""

    shape: Point
    extents: Point
    motion: Motion
    unknown_axes: frozenset[int]
    hidden: frozenset[Var]
    cut: frozenset[Var]
    pattern: Pattern


def _geometry(region: Region, domain: _Domain) -> _Geometry | None:
    shape, starts, extents, unknown_axes, hidden = [], [], [], set(), set[Var]()
    for axis, place in enumerate(zip(region.buffer.shape or (), region.starts, region.extents or (), strict=True)):
        size, start, extent = [substitute(each, domain.values) for each in place] if domain.values else place
        longest: float = extent if type(extent) is int else bounds(extent)[1]
        if type(extent) is Expr:
            hidden.update(extent.variables)
        shape.append(size if type(size) is int else 1)
        is_counted = type(start) is not Expr or domain.ranges.keys() >= start.variables
        if type(size) is not int or longest == inf or not is_counted:
            unknown_axes.add(axis)
            hidden.update(variables_of(start))
            start, longest = 0, shape[axis]
        starts.append(start)
        extents.append(int(longest))

    # A limit on counters of different axes draws a triangle.
    limits = [each for each in domain.limits if any(each.variables <= variables_of(start) for start in starts)]
    motion = motion_of(starts, domain.ranges, limits)
    if motion is None and limits:
        limits = []
        motion = motion_of(starts, domain.ranges, limits)
    cut = frozenset(counter for limit in domain.limits if limit not in limits for counter in limit.variables)
    if motion is None:
        for axis, start in enumerate(starts):
            if type(start) is Expr:
                unknown_axes.add(axis)
                hidden.update(start.variables)
                starts[axis], extents[axis] = 0, shape[axis]
        motion = motion_of(starts, domain.ranges, ())
    if not motion or not motion.corners or min(extents) <= 0:
        return None
    tile = tuple(extents)
    pattern = pattern_of(motion.corners, tile, motion.steps)
    return _Geometry(tuple(shape), tile, motion, frozenset(unknown_axes), frozenset(hidden), cut, pattern)


def _tiling(op: Op, region: Region, domain: _Domain, geometry: _Geometry) -> Tiling:
    shape, tile, (corners, steps, enumerated), unknown_axes, hidden, cut, pattern = geometry
    hidden = hidden | domain.hidden if hidden else domain.hidden
    ranges, masked = domain.ranges, domain.masked
    return Tiling(
        op, region, shape, tile, corners, steps, ranges, enumerated, unknown_axes, hidden, masked, cut, pattern
    )


def _moved(tiling: Tiling, domain: _Domain) -> Tiling:
    geometry = _geometry(tiling.region, domain)
    return _tiling(tiling.op, tiling.region, domain, geometry) if geometry else tiling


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


def _always_holds(limit: Expr, ranges: Ranges) -> bool:
    """As one does whose size a launch makes a multiple of the tile."""
    is_linear = all(type(atom) is Var for monomial in (_linear_bound(limit) or limit).terms for atom in monomial)
    return is_linear and substitute(limit, {counter: ranges[counter].stop - 1 for counter in limit.variables}) is True


def _is_limit(condition: Expr) -> bool:
    """Whether it says that a sum of counters is below a constant. Any other guard may be a mask, and is passed over."""
    bound = _linear_bound(condition)
    if bound is None or (condition.atom and condition.atom.op == "eq") or len(bound.variables) == 1:
        return False
    return all(coefficient < 0 for monomial, coefficient in bound.terms.items() if monomial)
