"""Division, comparison and the other operations that make atoms. Each folds what it can."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from math import gcd, inf

from tl_lint.ir.symbolic.polynomial import Atom, Expr, Index, Interval, Kind, Monomial, Var, bounds, from_terms
from tl_lint.targets.dtypes import BITS, is_integer, value_range

_ANYTHING: Interval = (-inf, inf)
_BOOLEAN: Interval = (0, 1)


def opaque(op: str, *args: Index, interval: Interval = _ANYTHING) -> Expr:
    return Expr.of(Atom(op, args, interval))


def product(factors: Iterable[Index]) -> Index:
    total: Index = 1
    for factor in factors:
        total = total * factor
    return total


def _split(dividend: Expr, divisor: int) -> tuple[Index, Index]:
    """(q, r) such that dividend == q * divisor + r, with every term that divides exactly in q."""
    whole: dict[Monomial, int] = {}
    rest: dict[Monomial, int] = {}
    for monomial, coefficient in dividend.terms.items():
        if coefficient % divisor:
            rest[monomial] = coefficient
        else:
            whole[monomial] = coefficient // divisor
    return (from_terms(whole), from_terms(rest)) if whole else (0, dividend)


def _exact_quotient(dividend: Index, divisor: Expr) -> Index | None:
    """Division by a single term that every term of the dividend holds."""
    if dividend == divisor:
        return 1
    if not isinstance(dividend, Expr) or len(divisor.terms) != 1:
        return 0 if dividend == 0 else None
    ((factors, scale),) = divisor.terms.items()
    terms = {}
    for monomial, coefficient in dividend.terms.items():
        remaining = list(monomial)
        for factor in factors:
            if factor not in remaining or coefficient % scale:
                return None
            remaining.remove(factor)
        terms[tuple(remaining)] = coefficient // scale
    return from_terms(terms)


def _divided_bounds(index: Index, divisor: int) -> Interval:
    low, high = bounds(index)
    return low if low == -inf else low // divisor, high if high == inf else high // divisor


def floordiv(dividend: Index, divisor: Index) -> Index:
    if type(divisor) is Expr:
        exact = _exact_quotient(dividend, divisor)
        if exact is not None:
            return exact
        low, high = bounds(dividend)
        interval = (0, high) if low >= 0 and bounds(divisor)[0] >= 0 else _ANYTHING
        return opaque("floordiv", dividend, divisor, interval=interval)
    if type(dividend) is not Expr and divisor:
        return dividend // divisor
    if type(dividend) is not Expr or divisor <= 0:
        return opaque("floordiv", dividend, divisor)
    whole, rest = _split(dividend, divisor)
    low, high = _divided_bounds(rest, divisor)
    return whole + (int(low) if low == high else opaque("floordiv", rest, divisor, interval=(low, high)))


def mod(dividend: Index, divisor: Index) -> Index:
    if type(divisor) is Expr:
        if _exact_quotient(dividend, divisor) is not None:
            return 0
        low, high = bounds(divisor)
        return opaque("mod", dividend, divisor, interval=(0, max(high - 1, 0)) if low >= 0 else _ANYTHING)
    if type(dividend) is not Expr and divisor:
        return dividend % divisor
    if type(dividend) is not Expr or divisor <= 0:
        return opaque("mod", dividend, divisor)
    _, rest = _split(dividend, divisor)
    low, high = _divided_bounds(rest, divisor)
    return rest - int(low) * divisor if low == high else opaque("mod", rest, divisor, interval=(0, divisor - 1))


def ceildiv(dividend: Index, divisor: Index) -> Index:
    return floordiv(dividend + (divisor - 1), divisor)


def truncdiv(dividend: Index, divisor: Index) -> Index:
    """Rounds towards zero, as C does."""
    if bounds(dividend)[0] >= 0 and bounds(divisor)[0] >= 0:
        return floordiv(dividend, divisor)
    if isinstance(dividend, int) and isinstance(divisor, int) and divisor:
        return abs(dividend) // abs(divisor) * (1 if (dividend < 0) == (divisor < 0) else -1)
    most = max(map(abs, bounds(dividend)))
    return opaque("truncdiv", dividend, divisor, interval=(-most, most))


def truncmod(dividend: Index, divisor: Index) -> Index:
    if bounds(dividend)[0] >= 0 and bounds(divisor)[0] >= 0:
        return mod(dividend, divisor)
    if isinstance(dividend, int) and isinstance(divisor, int) and divisor:
        return dividend - truncdiv(dividend, divisor) * divisor
    most = max(map(abs, bounds(divisor)))
    return opaque("truncmod", dividend, divisor, interval=(-most, most))


def wrap(dtype: str, index: Index) -> Index:
    """What is left of an integer in a dtype that may be too narrow for it."""
    least, most = map(int, value_range(dtype))
    if isinstance(index, int):
        return (index - least) % (most - least + 1) + least
    return opaque(dtype, index, interval=(least, most))


def _bitwise(op: str, left: Index, right: Index) -> Index:
    # On data that may be negative, the generated `/` and `%` are not a shift and a mask.
    is_signed = isinstance(left, Expr) and bounds(left)[0] < 0 and left.involves(Kind.DATA, Kind.SCALAR)
    if op in ("<<", ">>"):
        if not isinstance(right, int) or not 0 <= right < 64 or (is_signed and op == ">>"):
            return opaque(op, left, right)
        return left * (1 << right) if op == "<<" else floordiv(left, 1 << right)
    if isinstance(left, int) and isinstance(right, int):
        return left & right if op == "&" else left | right if op == "|" else left ^ right
    if op != "^" and _is_condition(left) and _is_condition(right):
        return (all_of if op == "&" else any_of)(left, right)
    if op == "&" and isinstance(right, int) and right >= 0 and not right & (right + 1):
        return opaque(op, left, right, interval=(0, right)) if is_signed else mod(left, right + 1)
    return 1 - left if op == "^" and right == 1 and _is_condition(left) else opaque(op, left, right)


def _is_condition(index: Index) -> bool:
    low, high = bounds(index)
    return low >= 0 and high <= 1


def _extreme(op: str, pick: Callable[[float, float], float], first: Index, second: Index) -> Index:
    if type(first) is int and type(second) is int:
        return first if (first <= second) == (op == "min") else second
    low, high = bounds(first - second)
    if low >= 0 or high <= 0:
        return first if (high <= 0) == (op == "min") else second
    (first_low, first_high), (second_low, second_high) = bounds(first), bounds(second)
    return opaque(op, first, second, interval=(pick(first_low, second_low), pick(first_high, second_high)))


def minimum(first: Index, second: Index) -> Index:
    return _extreme("min", min, first, second)


def maximum(first: Index, second: Index) -> Index:
    return _extreme("max", max, first, second)


def select(condition: Index, then: Index, otherwise: Index) -> Index:
    if not isinstance(condition, Expr) or then == otherwise:
        return then if isinstance(condition, Expr) or condition else otherwise
    (then_low, then_high), (other_low, other_high) = bounds(then), bounds(otherwise)
    interval = (min(then_low, other_low), max(then_high, other_high))
    return opaque("select", condition, then, otherwise, interval=interval)


def _at_least_zero(index: Index) -> Index:
    if not isinstance(index, Expr):
        return index >= 0
    low, high = bounds(index)
    return low >= 0 if low >= 0 or high < 0 else opaque("ge", index, interval=_BOOLEAN)


def _is_zero(index: Index) -> Index:
    if not isinstance(index, Expr):
        return index == 0
    low, high = bounds(index)
    if low > 0 or high < 0 or low == high:
        return low == high == 0
    varying = [([atom.order for atom in monomial], scale) for monomial, scale in index.terms.items() if monomial]
    if index.constant % gcd(*(coefficient for _, coefficient in varying)):
        return False
    return opaque("eq", index if min(varying)[1] > 0 else -index, interval=_BOOLEAN)


def compare(op: str, left: Index, right: Index) -> Index:
    """`op` is one of `<`, `<=`, `>`, `>=`, `==` and `!=`."""
    difference = right - left if op[0] == "<" else left - right
    if op == "==":
        return _is_zero(difference)
    if op == "!=":
        return negate(_is_zero(difference))
    return _at_least_zero(difference if op.endswith("=") else difference - 1)


def negate(condition: Index) -> Index:
    if not isinstance(condition, Expr):
        return not condition
    atom = condition.atom
    if atom and atom.op == "ge":
        return _at_least_zero(-atom.args[0] - 1)
    if atom and atom.op == "not":
        return atom.args[0]
    if atom and atom.op in ("and", "or"):
        return (any_of if atom.op == "and" else all_of)(*map(negate, atom.args))
    return opaque("not", condition, interval=_BOOLEAN) if atom and atom.op == "eq" else _is_zero(condition)


def _connect(op: str, neutral: bool, conditions: Iterable[Index]) -> Index:
    open_ones: dict[Index, None] = {}
    for condition in conditions:
        if isinstance(condition, Expr):
            atom = condition.atom
            open_ones.update(dict.fromkeys(atom.args if atom and atom.op == op else (condition,)))
        elif bool(condition) != neutral:
            return not neutral
    return opaque(op, *open_ones, interval=_BOOLEAN) if len(open_ones) > 1 else next(iter(open_ones), neutral)


def all_of(*conditions: Index) -> Index:
    return _connect("and", True, conditions)


def any_of(*conditions: Index) -> Index:
    return _connect("or", False, conditions)


_BUILDERS: dict[str, Callable[..., Index]] = {
    "floordiv": floordiv,
    "mod": mod,
    "min": minimum,
    "max": maximum,
    "select": select,
    "ge": _at_least_zero,
    "eq": _is_zero,
    "not": negate,
    "and": all_of,
    "or": any_of,
    "truncdiv": truncdiv,
    "truncmod": truncmod,
    **{op: partial(_bitwise, op) for op in ("&", "|", "^", "<<", ">>")},
    **{dtype: partial(wrap, dtype) for dtype in BITS if is_integer(dtype)},
}
COMPARISONS = frozenset({"<", "<=", ">", ">=", "==", "!="})
INDEX_OPERATORS: dict[str, Callable[..., Index]] = {
    **_BUILDERS,
    **{op: partial(compare, op) for op in COMPARISONS},
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": truncdiv,
    "//": floordiv,
    "%": mod,
    "ceildiv": ceildiv,
    "neg": operator.neg,
    "~": lambda index: -index - 1,
    "abs": lambda index: maximum(index, -index),
}


def operation(op: str, *operands: Index) -> Index:
    """An integer operation by its spelling. One that the model does not interpret stays as an atom."""
    return INDEX_OPERATORS[op](*operands) if op in INDEX_OPERATORS else opaque(op, *operands)


def substitute(index: Index, values: Mapping[Var, Index]) -> Index:
    """Replaces variables and folds again. With every variable given, only an uninterpreted function stays symbolic."""
    if type(index) is not Expr or index.variables.isdisjoint(values):
        return index
    total: Index = 0
    for monomial, coefficient in index.terms.items():
        term: Index = coefficient
        for atom in monomial:
            value = values.get(atom) if type(atom) is Var else _substitute_atom(atom, values)
            term = term * (Expr.of(atom) if value is None else value)
        total = total + term
    return total


def _substitute_atom(atom: Atom, values: Mapping[Var, Index]) -> Index | None:
    """None if nothing changes."""
    if atom.variables.isdisjoint(values):
        return None
    args = [substitute(arg, values) for arg in atom.args]
    build = _BUILDERS.get(atom.op)
    return build(*args) if build else opaque(atom.op, *args, interval=(atom.low, atom.high))
