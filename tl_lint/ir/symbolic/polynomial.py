"""Polynomials with integer coefficients over atoms: variables, and the operations that do not distribute."""

from __future__ import annotations

from collections.abc import Callable
from enum import Enum
from itertools import count
from math import inf
from operator import attrgetter
from typing import TypeAlias, final

Monomial: TypeAlias = "tuple[Atom, ...]"
Naming: TypeAlias = "Callable[[Var], str]"
Interval: TypeAlias = tuple[float, float]  # inclusive; integers, or infinite

MAX_NODES = 600  # past this an expression is replaced by a variable about which nothing is known
MAX_COEFFICIENT = 1 << 128

_INFIX = {"floordiv": "//", "mod": "%", **{op: op for op in ("and", "or", "&", "|", "^", "<<", ">>")}}
_AGAINST_ZERO = {"ge": ">=", "eq": "=="}
_serials = count(1)
_AFTER_VARIABLES = 1 << 59  # in the order of factors
_NO_VARIABLES: frozenset[Var] = frozenset()
_LOWEST = -MAX_COEFFICIENT
_by_order = attrgetter("order")


class Kind(Enum):
    LOOP = "loop"
    BLOCK = "block"  # the first name of `T.Kernel`
    VECTOR_ID = "vector id"  # the second
    THREAD = "thread"  # inside a `T.SimtVF`
    SIZE = "size"  # `T.symbolic`: bound at launch
    SCALAR = "scalar"  # a run-time scalar parameter
    DATA = "data"  # read from memory, or beyond the model: may differ each time it is computed
    ARGUMENT = "argument"  # fixed before compilation, but not visible to the evaluator


class Atom:
    """`op(*args)`. The ops are floordiv, mod, truncdiv, truncmod, min, max, select, and, or, not, the bitwise
    operators, ge (`arg >= 0`), eq (`arg == 0`) and an integer dtype's name (a cast that wraps).

    Any other op is a function that the model does not interpret.
    """

    __slots__ = ("args", "high", "low", "nodes", "op", "order", "variables")

    def __init__(self, op: str, args: tuple[Index, ...], interval: Interval) -> None:
        self.op = op
        self.args = args
        self.low, self.high = interval
        self.order = hash((op, args)) % _AFTER_VARIABLES + _AFTER_VARIABLES
        self.nodes: int = 1
        self.variables: frozenset[Var] = _NO_VARIABLES
        for arg in args:
            if type(arg) is Expr:
                self.nodes += arg.nodes
                self.variables = self.variables | arg.variables if self.variables else arg.variables

    def __hash__(self) -> int:
        return self.order

    def __eq__(self, other: object) -> bool:
        return self is other or (type(self) is type(other) is Atom and (self.op, self.args) == (other.op, other.args))


class Var(Atom):
    """Equal only to itself. `origin` is what introduced it: a loop, or the scalar that it stands for."""

    __slots__ = ("dtype", "kind", "name", "origin")
    __hash__, __eq__ = object.__hash__, object.__eq__

    def __init__(
        self,
        name: str,
        kind: Kind,
        interval: Interval = (-inf, inf),
        origin: object = None,
        dtype: str | None = "int32",
    ) -> None:
        self.op, self.args, self.nodes = "var", (), 1
        self.low, self.high = interval
        self.order = next(_serials)
        self.variables = frozenset((self,))
        self.name, self.kind, self.origin, self.dtype = name, kind, origin, dtype

    def __repr__(self) -> str:
        return self.name


@final
class Expr:
    """A sum of monomials that is not constant. The constant term's monomial is `()`."""

    __slots__ = ("_hash", "_variables", "interval", "terms")

    def __init__(self, terms: dict[Monomial, int]) -> None:
        self.terms = terms
        self.interval: Interval | None = None  # `bounds`, once it has been asked
        self._hash: int | None = None
        self._variables: frozenset[Var] | None = None

    @staticmethod
    def of(atom: Atom) -> Expr:
        if atom.nodes > MAX_NODES:
            return variable("?", Kind.DATA)
        alone = Expr({(atom,): 1})
        alone._variables = atom.variables
        return alone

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
            self._variables = _NO_VARIABLES.union(*[atom.variables for monomial in self.terms for atom in monomial])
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
        return type(other) is Expr and self.terms == other.terms

    def __repr__(self) -> str:
        return render(self)

    def __add__(self, other: Index, sign: int = 1) -> Index:
        if type(other) is int and not other:
            return self
        terms = self.terms.copy()
        for monomial, coefficient in other.terms.items() if type(other) is Expr else [((), other)]:
            if total := terms.get(monomial, 0) + sign * coefficient:
                terms[monomial] = total
            else:
                terms.pop(monomial, None)
        return from_terms(terms)

    __radd__ = __add__

    def __neg__(self) -> Expr:
        return self._scaled(-1)

    def __sub__(self, other: Index) -> Index:
        return self.__add__(other, -1)

    def __rsub__(self, other: Index) -> Index:
        return -self + other

    def __mul__(self, other: Index) -> Index:
        if type(other) is not Expr:
            return self if other == 1 else self._scaled(other) if other else 0
        if self.nodes * other.nodes > MAX_NODES:
            return variable("?", Kind.DATA)
        terms: dict[Monomial, int] = {}
        for left, left_coefficient in self.terms.items():
            for right, right_coefficient in other.terms.items():
                monomial = tuple(sorted(left + right, key=_by_order)) if left and right else left or right
                terms[monomial] = terms.get(monomial, 0) + left_coefficient * right_coefficient
        if 0 in terms.values():
            terms = {monomial: coefficient for monomial, coefficient in terms.items() if coefficient}
        return variable("?", Kind.DATA) if max(map(abs, terms.values())) > MAX_COEFFICIENT else from_terms(terms)

    def _scaled(self, factor: int) -> Expr:
        terms = {}
        for monomial, coefficient in self.terms.items():
            terms[monomial] = coefficient = coefficient * factor
            if abs(coefficient) > MAX_COEFFICIENT:
                return variable("?", Kind.DATA)
        scaled = Expr(terms)
        scaled._variables = self._variables
        return scaled

    __rmul__ = __mul__


Index: TypeAlias = int | Expr


def from_terms(terms: dict[Monomial, int]) -> Index:
    """`terms` must hold no zero coefficient."""
    if len(terms) > MAX_NODES:
        return variable("?", Kind.DATA)
    return Expr(terms) if len(terms) > (() in terms) else terms.get((), 0)


def variable(name: str, kind: Kind, low: float = -inf, high: float = inf, origin: object = None) -> Expr:
    return Expr.of(Var(name, kind, (low, high), origin))


def variables_of(index: Index) -> frozenset[Var]:
    return index.variables if type(index) is Expr else _NO_VARIABLES


def bounds(index: Index) -> Interval:
    """An interval that holds every value. Its ends need not be reached, and it knows no guards."""
    if type(index) is not Expr:
        return index, index
    if index.interval:
        return index.interval
    total_low: float = 0
    total_high: float = 0
    for monomial, coefficient in index.terms.items():
        low: float = coefficient
        high: float = coefficient
        for atom in monomial:
            low, high = interval_product(low, high, atom.low, atom.high)
        total_low += low
        total_high += high
    index.interval = total_low, total_high
    return index.interval


def interval_product(low: float, high: float, other_low: float, other_high: float) -> Interval:
    """Zero times infinity is zero, and the ends are kept within what a float can hold."""
    if low >= 0 and other_low >= 0:  # as nearly all indexes are
        low, high = low and other_low and low * other_low, high and other_high and high * other_high
    else:
        corners = [a * b if a and b else 0 for a in (low, high) for b in (other_low, other_high)]
        low, high = min(corners), max(corners)
    if low < _LOWEST:
        low, high = -inf, high if high > _LOWEST else _LOWEST
    if high > MAX_COEFFICIENT:
        low, high = low if low < MAX_COEFFICIENT else MAX_COEFFICIENT, inf
    return low, high


def render(index: Index, name: Naming = repr) -> str:
    """As Python."""
    if not isinstance(index, Expr):
        return str(index)
    if atom := index.atom:
        return _atom(atom, name)
    terms = sorted(
        (not monomial, coefficient < 0, " * ".join(sorted(_factor(atom, name) for atom in monomial)), abs(coefficient))
        for monomial, coefficient in index.terms.items()
    )
    text = ""
    for _, negative, factors, size in terms:
        text += " - " if negative else " + "
        text += f"{factors} * {size}" if factors and size != 1 else factors or str(size)
    return text[3:] if text[1] == "+" else f"-{text[3:]}"


def _atom(atom: Atom, name: Naming) -> str:
    if isinstance(atom, Var):
        return name(atom)
    if atom.op in _INFIX:
        return f" {_INFIX[atom.op]} ".join(_operand(arg, name) for arg in atom.args)
    if atom.op in _AGAINST_ZERO:
        return f"{render(atom.args[0], name)} {_AGAINST_ZERO[atom.op]} 0"
    return f"{atom.op}({', '.join(render(arg, name) for arg in atom.args)})"


def _factor(atom: Atom, name: Naming) -> str:
    return f"({_atom(atom, name)})" if atom.op in _INFIX or atom.op in _AGAINST_ZERO else _atom(atom, name)


def _operand(index: Index, name: Naming) -> str:
    if not isinstance(index, Expr):
        return str(index)
    return _factor(index.atom, name) if index.atom else f"({render(index, name)})"
