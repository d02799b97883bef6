"""How often a statement runs in one launch: a sum over blocks, cores and loops of the conditions that hold."""

from __future__ import annotations

from collections.abc import Iterable
from math import inf, prod
from typing import NamedTuple

from tl_lint.ir.symbolic import (
    Atom,
    Expr,
    Index,
    Kind,
    Var,
    bounds,
    ceildiv,
    floordiv,
    maximum,
    minimum,
    render,
    variable,
    variables_of,
)
from tl_lint.ir.symbolic.summation import Ranges, enumerate_sum
from tl_lint.ir.workload import Context, Grid, Repeat
from tl_lint.targets.hardware import Core

_POSITION_KINDS = (Kind.LOOP, Kind.BLOCK, Kind.VECTOR_ID)
_BEYOND_COUNTING = 1 << 100


class Count(NamedTuple):
    """A number, or a formula in sizes that are known only later."""

    most: Index
    exact: bool = True  # otherwise `most` is an upper bound

    @classmethod
    def unknown(cls) -> Count:
        return cls(variable("?", Kind.DATA), exact=False)

    @property
    def value(self) -> int | None:
        return self.most if self.exact and isinstance(self.most, int) else None

    @property
    def formula(self) -> str | None:
        """For a count that depends on nothing but named sizes."""
        if isinstance(self.most, Expr) and not self.most.involves(Kind.DATA, *_POSITION_KINDS):
            return render(self.most)
        return None

    def __str__(self) -> str:
        amount = f"{self.most:,}" if isinstance(self.most, int) else self.formula
        return "unknown" if amount is None else amount if self.exact else f"up to {amount}"


def total(counts: Iterable[Count]) -> Count:
    most: Index = 0
    exact = True
    for count in counts:
        most, exact = most + count.most, exact and count.exact
    return Count(most, exact)


def executions(grid: Grid, context: Context, weight: Index = 1) -> Count:
    """The sum of `weight` over every execution in the launch."""
    return total(_on_cores(grid, context, core, weight) for core in Core if core in context.cores)


def executions_at_most(grid: Grid, context: Context) -> float:
    """A quick bound that ignores conditions."""
    cores = sum(grid.vector_cores if core is Core.VECTOR else 1 for core in context.cores)
    return _bounded_product([cores, grid.blocks, *(loop.trips for loop in context.loops)])


def executions_on_one_core(context: Context) -> float:
    """The same bound, for one block's share on one core."""
    return _bounded_product([loop.trips for loop in context.loops])


def _bounded_product(factors: list[Index]) -> float:
    highs = [max(bounds(factor)[1], 0) for factor in factors]
    return 0 if 0 in highs else inf if inf in highs else min(prod(highs), _BEYOND_COUNTING)


def is_doubtful(grid: Grid, context: Context) -> bool:
    """Whether a condition that cannot be counted may well be false nearly always. A check of bounds is not."""
    counted = {grid.block_id, grid.vector_id, *(loop.var for loop in context.loops)}
    conditions = _conjuncts(frame for frame in context.frames if not isinstance(frame, Repeat))
    return any(not variables_of(condition) <= counted and not _checks_bounds(condition) for condition in conditions)


def _checks_bounds(condition: Index) -> bool:
    atom = condition.atom if isinstance(condition, Expr) else None
    if atom is None or atom.op != "ge" or not isinstance(margin := atom.args[0], Expr):
        return atom is not None and atom.op == "not"
    slopes = [
        coefficient
        for monomial, coefficient in margin.terms.items()
        if any(var.kind in _POSITION_KINDS for factor in monomial for var in factor.variables)
    ]
    return max(slopes) < 0 if slopes else all(var.kind is Kind.DATA for var in margin.variables)


def _conjuncts(conditions: Iterable[Index]) -> list[Index]:
    parts: list[Index] = []
    for condition in conditions:
        atom = condition.atom if isinstance(condition, Expr) else None
        parts += atom.args if atom and atom.op == "and" else [condition]
    return parts


def _on_cores(grid: Grid, context: Context, core: Core, weight: Index) -> Count:
    ranges: Ranges = {
        grid.block_id or Var("block", Kind.BLOCK): (0, grid.blocks),
        grid.vector_id or Var("core", Kind.VECTOR_ID): (0, grid.vector_cores if core is Core.VECTOR else 1),
    }
    ranges |= {loop.var: (loop.start, loop.stop) for loop in context.loops}
    conditions = _conjuncts(frame for frame in context.frames if not isinstance(frame, Repeat))
    if any(isinstance(condition, int) and not condition for condition in conditions):
        return Count(0)
    return _Sum(ranges, [condition for condition in conditions if isinstance(condition, Expr)], weight).solve()


class _Sum:
    """Sums over one variable after another: in closed form where it can, and by trying every value where it cannot."""

    def __init__(self, ranges: Ranges, conditions: list[Expr], weight: Index) -> None:
        self.ranges = ranges
        self.factors = [weight]
        self.exact = True
        # A range that depends on an open size cannot be walked, so conditions on its variable cannot be counted.
        self.countable: set[Var] = set()
        for var, ends in ranges.items():
            if all(variables_of(end) <= self.countable for end in ends):
                self.countable.add(var)
        self.conditions = [condition for condition in conditions if condition.variables <= self.countable]
        self.exact = len(self.conditions) == len(conditions)

    def solve(self) -> Count:
        for var in reversed(list(self.ranges)):
            self._eliminate(var)
        result: Index = 1
        walked = []
        for factor in self.factors:
            if variables_of(factor).isdisjoint(self.ranges):
                result = result * self._bounded_if_data(factor)
            elif variables_of(factor) <= self.countable:
                walked.append(factor)
            else:
                result = result * self._largest(factor)
        if self.ranges:
            result = result * self._walk(walked)
        if isinstance(result, int) and abs(result) > _BEYOND_COUNTING:
            return Count.unknown()
        return Count(result, self.exact or result == 0)

    def _eliminate(self, var: Var) -> None:
        users = [*self.factors, *(end for ends in self.ranges.values() for end in ends)]
        if any(var in variables_of(user) for user in users):
            return
        start, stop = self.ranges[var]
        for condition in self.conditions:
            if var in condition.variables:
                narrowed = _narrowed(var, start, stop, condition.atom)
                if narrowed is None:
                    return
                start, stop = narrowed
        self.conditions = [condition for condition in self.conditions if var not in condition.variables]
        del self.ranges[var]
        self.factors.append(maximum(stop - start, 0) if var in self.countable else stop - start)

    def _walk(self, factors: list[Index]) -> Index:
        countable = {var: ends for var, ends in self.ranges.items() if var in self.countable}
        found: Index | None = enumerate_sum(countable, self.conditions, factors)
        if found is None:
            found = 1
            for factor in (*factors, *(stop - start for start, stop in countable.values())):
                found = found * self._largest(factor)
            self.exact = False
        for var, (start, stop) in self.ranges.items():
            if var not in countable:
                found = found * self._largest(stop - start)
        return found

    def _bounded_if_data(self, factor: Index) -> Index:
        return self._largest(factor) if isinstance(factor, Expr) and factor.involves(Kind.DATA) else factor

    def _largest(self, factor: Index) -> Index:
        if not isinstance(factor, Expr):
            return factor
        high = bounds(factor)[1]
        if factor.variables.isdisjoint(self.ranges) and (high == inf or not factor.involves(Kind.DATA)):
            return factor
        self.exact = False
        return factor if high == inf else max(int(high), 0)


def _narrowed(var: Var, start: Index, stop: Index, condition: Atom | None) -> tuple[Index, Index] | None:
    """The part of a range where `slope * var + rest >= 0`, or `== 0`. None for any other condition."""
    if condition is None or condition.op not in ("ge", "eq") or not isinstance(margin := condition.args[0], Expr):
        return None
    slope = margin.terms.get((var,), 0)
    rest = margin - Expr.of(var) * slope
    if var in variables_of(rest):
        return None
    for sign in (1, -1) if condition.op == "eq" else (1,):
        if slope * sign > 0:
            start = maximum(start, ceildiv(-rest * sign, slope * sign))
        else:
            stop = minimum(stop, floordiv(rest * sign, -slope * sign) + 1)
    return start, stop
