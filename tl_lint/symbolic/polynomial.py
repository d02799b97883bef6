"""Polynomials with integer coefficients over atoms: variables, and the operations that do not distribute."""

from __future__ import annotations

from enum import Enum
from itertools import count
from math import inf
from operator import attrgetter
from typing import TypeAlias

Index: TypeAlias = "int | Expr"
Monomial: TypeAlias = "tuple[Atom, ...]"
Interval: TypeAlias = tuple[float, float]  # inclusive; integers, or infinite

MAX_NODES = 600  # past this an expression is replaced by a variable about which nothing is known
MAX_COEFFICIENT = 1 << 128

_serials = count(1)
_by_order = attrgetter("order")


class Kind(Enum):
    LOOP = "loop"
    BLOCK = "block"  # the first name of `T.Kernel`
    VECTOR_ID = "vector id"  # the second
    SIZE = "size"  # `T.symbolic`: bound at launch
    SCALAR = "scalar"  # a run-time scalar parameter
    DATA = "data"  # read from memory, or beyond the model: may differ each time it is computed
    ARGUMENT = "argument"  # fixed before compilation, but not visible to the evaluator


class Atom:
    """`op(*args)`. The ops are floordiv, mod, min, max, select, and, or, not, ge (`arg >= 0`) and eq (`arg == 0`).

    Any other op is a function that the model does not interpret.
    """

    __slots__ = ("args", "high", "low", "nodes", "op", "order", "variables")

    def __init__(self, op: str, args: tuple[Index, ...], interval: Interval) -> None:
        self.op = op
        self.args = args
        self.low, self.high = interval
        self.order = hash((sum(op.encode()), args))  # no string hashes: they differ between runs
        self.nodes: int = 1
        self.variables: frozenset[Var] = frozenset()
        for arg in args:
            if isinstance(arg, Expr):
                self.nodes += arg.nodes
                self.variables |= arg.variables

    def __hash__(self) -> int:
        return self.order

    def __eq__(self, other: object) -> bool:
        return self is other or (type(self) is type(other) is Atom and (self.op, self.args) == (other.op, other.args))


class Var(Atom):
    """Equal only to itself. `origin` is what introduced it: a loop, a parameter or the element that was read."""

    __slots__ = ("kind", "name", "origin")

    def __init__(self, name: str, kind: Kind, interval: Interval = (-inf, inf), origin: object = None) -> None:
        self.op, self.args, self.nodes = "var", (), 1
        self.low, self.high = interval
        self.order = next(_serials)
        self.variables = frozenset((self,))
        self.name, self.kind, self.origin = name, kind, origin

    def __repr__(self) -> str:
        return self.name


class Expr:
    """A sum of monomials that is not constant. The constant term's monomial is `()`."""

    __slots__ = ("_hash", "_variables", "interval", "terms")

    def __init__(self, terms: dict[Monomial, int]) -> None:
        self.terms = terms
        self.interval: Interval | None = None  # `bounds`, once it has been asked
        self._hash: int | None = None
        self._variables: frozenset[Var] | None = None

    @classmethod
    def of(cls, atom: Atom) -> Expr:
        return cls({(atom,): 1}) if atom.nodes <= MAX_NODES else variable("?", Kind.DATA)

    @property
    def constant(self) -> int:
        return self.terms.get((), 0)

    @property
    def atom(self) -> Atom | None:
        """The atom that this expression is, if it is nothing more."""
        if len(self.terms) == 1:
            ((monomial, coefficient),) = self.terms.items()
            if coefficient == 1 and len(monomial) == 1:
                return monomial[0]
        return None

    @property
    def var(self) -> Var | None:
        atom = self.atom
        return atom if isinstance(atom, Var) else None

    @property
    def variables(self) -> frozenset[Var]:
        if self._variables is None:
            sets = [atom.variables for monomial in self.terms for atom in monomial]
            self._variables = sets[0] if len(sets) == 1 else frozenset().union(*sets)
        return self._variables

    @property
    def nodes(self) -> int:
        return sum([atom.nodes for monomial in self.terms for atom in monomial])

    def involves(self, *kinds: Kind) -> bool:
        return any(var.kind in kinds for var in self.variables)

    def __hash__(self) -> int:
        if self._hash is None:
            self._hash = hash(frozenset(self.terms.items()))
        return self._hash

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Expr) and self.terms == other.terms

    def __repr__(self) -> str:
        from tl_lint.symbolic.text import render

        return render(self)

    def __add__(self, other: Index) -> Index:
        if type(other) is int and not other:
            return self
        terms = self.terms.copy()
        for monomial, coefficient in other.terms.items() if isinstance(other, Expr) else (((), other),):
            if total := terms.get(monomial, 0) + coefficient:
                terms[monomial] = total
            else:
                terms.pop(monomial, None)
        return from_terms(terms)

    __radd__ = __add__

    def __neg__(self) -> Expr:
        return Expr({monomial: -coefficient for monomial, coefficient in self.terms.items()})

    def __sub__(self, other: Index) -> Index:
        return self + -other

    def __rsub__(self, other: Index) -> Index:
        return -self + other

    def __mul__(self, other: Index) -> Index:
        if not isinstance(other, Expr):
            if other in (0, 1):
                return self if other else 0
            terms = {monomial: coefficient * other for monomial, coefficient in self.terms.items()}
        elif self.nodes * other.nodes > MAX_NODES:
            return variable("?", Kind.DATA)
        else:
            terms = {}
            for left, left_coefficient in self.terms.items():
                for right, right_coefficient in other.terms.items():
                    monomial = tuple(sorted(left + right, key=_by_order))
                    terms[monomial] = terms.get(monomial, 0) + left_coefficient * right_coefficient
            terms = {monomial: coefficient for monomial, coefficient in terms.items() if coefficient}
        if max(map(abs, terms.values())) > MAX_COEFFICIENT:
            return variable("?", Kind.DATA)
        return from_terms(terms)

    __rmul__ = __mul__


def from_terms(terms: dict[Monomial, int]) -> Index:
    """`terms` must hold no zero coefficient."""
    if len(terms) > MAX_NODES:
        return variable("?", Kind.DATA)
    return Expr(terms) if len(terms) > (() in terms) else terms.get((), 0)


def variable(name: str, kind: Kind, low: float = -inf, high: float = inf, origin: object = None) -> Expr:
    return Expr({(Var(name, kind, (low, high), origin),): 1})


def variables_of(index: Index) -> frozenset[Var]:
    return index.variables if isinstance(index, Expr) else frozenset()


def bounds(index: Index) -> Interval:
    """An interval that holds every value. Its ends need not be reached, and it knows no guards."""
    if not isinstance(index, Expr):
        return index, index
    if index.interval:
        return index.interval
    total_low: float = 0
    total_high: float = 0
    for monomial, coefficient in index.terms.items():
        low: float = coefficient
        high: float = coefficient
        for atom in monomial:
            if low > 0 and atom.low >= 0 and atom.high:
                low, high = low * atom.low, high * atom.high
            else:
                corners = [a * b if a and b else 0 for a in (low, high) for b in (atom.low, atom.high)]
                low, high = min(corners), max(corners)
            if high > MAX_COEFFICIENT or low < -MAX_COEFFICIENT:  # keep within what a float can hold
                low, high = _loosened(low, high)
        total_low += low
        total_high += high
    index.interval = total_low, total_high
    return index.interval


def _loosened(low: float, high: float) -> Interval:
    return (
        -inf if low < -MAX_COEFFICIENT else min(low, MAX_COEFFICIENT),
        inf if high > MAX_COEFFICIENT else max(high, -MAX_COEFFICIENT),
    )
