"""How counters move the start of a tile.

A counter is split into the digits that `//` and `%` take from it, so the usual index is linear and costs the same at
any size. Counters that are used in another way are enumerated, up to a bound.
"""

from collections.abc import Sequence
from itertools import pairwise
from math import inf, prod
from typing import NamedTuple, cast

from tl_lint.ir.symbolic import Atom, Expr, Index, Var, floordiv, mod
from tl_lint.ir.symbolic.summation import enumerate_values

Point = tuple[int, ...]
Ranges = dict[Var, range]

MAX_ENUMERATED = 1 << 14


class Digit(NamedTuple):
    """`counter // weight % radix`, counted from the counter's first value."""

    counter: Var
    weight: int
    radix: int

    def within(self, other: "Digit") -> bool:
        top, other_top = self.weight * self.radix, other.weight * other.radix
        return self.counter is other.counter and self.weight % other.weight == 0 and other_top % top == 0

    def meets(self, other: "Digit") -> bool:
        tops = min(self.weight * self.radix, other.weight * other.radix)
        return self.counter is other.counter and max(self.weight, other.weight) < tops

    def as_index(self, values: range) -> Index:
        """For a counter that takes these values."""
        quotient = floordiv(Expr.of(self.counter), self.weight)
        return quotient if self.weight * self.radix >= len(values) else mod(quotient, self.radix)


class Motion(NamedTuple):
    corners: Sequence[Point]  # one for each value of the enumerated counters
    steps: dict[Digit, Point]
    enumerated: frozenset[Var] = frozenset()


class _Term(NamedTuple):
    """`counter % high // low * coefficient`, on one axis."""

    axis: int
    low: int
    high: float
    coefficient: int
    atom: Atom


def motion_of(starts: Sequence[Index], ranges: Ranges, limits: Sequence[Expr]) -> Motion | None:
    """Only where `limits` hold. None if too many values would have to be tried."""
    if not limits and Expr not in map(type, starts):
        return Motion([cast(Point, tuple(starts))], {})
    origin: list[Index] = [start.constant if type(start) is Expr else start for start in starts]
    uses: dict[Var, list[_Term]] = {}
    irregular = {counter for limit in limits for counter in limit.variables}
    for axis, start in enumerate(starts):
        for monomial, coefficient in start.terms.items() if type(start) is Expr else ():
            if len(monomial) == 1 and (span := _digit_span(monomial[0])):
                uses.setdefault(span[0], []).append(_Term(axis, span[1], span[2], coefficient, monomial[0]))
            elif monomial:
                origin[axis] += Expr({monomial: coefficient})
                irregular.update(*[atom.variables for atom in monomial])

    steps: dict[Digit, Point] = {}
    for counter, terms in uses.items():
        values = ranges[counter]
        weights = None if counter in irregular else _weights(counter, values, terms)
        for term in terms:
            origin[term.axis] += term.coefficient * (values.start if weights else Expr.of(term.atom))
        if not weights:
            irregular.add(counter)
        for weight, top in pairwise(weights or ()):
            strides = [0] * len(starts)
            for axis, low, high, coefficient, _ in terms:
                strides[axis] += coefficient * (weight // low) if low <= weight < high else 0
            if any(strides):
                steps[Digit(counter, weight, top // weight)] = tuple(strides)

    if not irregular:
        return Motion([tuple([each for each in origin if type(each) is int])], steps)
    enumerated: dict[Var, tuple[Index, Index]] = {
        counter: (values.start, values.stop) for counter, values in ranges.items() if counter in irregular
    }
    is_few = prod([len(ranges[each]) for each in irregular]) <= MAX_ENUMERATED
    corners = enumerate_values(enumerated, limits, origin) if is_few else None
    return None if corners is None else Motion(corners, steps, frozenset(irregular))


def _weights(counter: Var, values: range, terms: Sequence[_Term]) -> list[int] | None:
    """Of its digits, and then its count of values. None if the digits do not take their values independently."""
    if len(terms) == 1 and terms[0].atom is counter:
        return [1, len(values)]
    cuts = sorted({int(cut) for term in terms for cut in (term.low, term.high) if 1 < cut < values.stop})
    weights = [1, *cuts, len(values)]
    is_split = any(term.atom is not counter for term in terms)
    return None if is_split and (values.start or any(high % low for low, high in pairwise(weights))) else weights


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
