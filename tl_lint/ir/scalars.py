"""Typed scalar expressions.

Integer arithmetic on variables is an `Index`, in canonical form. Anything on elements or floats is a tree, as written.
Where an index needs such a tree, a `Kind.DATA` variable stands for it, and has it as its `origin`.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from enum import Enum
from functools import reduce
from operator import attrgetter
from typing import TypeAlias

from tl_lint.base.source import Site
from tl_lint.ir.buffers import Form, Region
from tl_lint.ir.symbolic import COMPARISONS, Expr, Kind, Var, bounds
from tl_lint.targets.dtypes import BITS, is_float

Scalar: TypeAlias = "int | float | Expr | Region | Variable | Calculation | Unknown"

FLOAT_FUNCTIONS = frozenset(
    """exp exp2 exp10 log log2 log10 log1p sqrt rsqrt sigmoid erf sin cos tan asin acos atan sinh cosh tanh asinh acosh
    atanh floor ceil trunc round nearbyint pow fmod atan2 hypot copysign""".split()  # noqa: SIM905
)
TESTS = COMPARISONS | {"and", "or", "not", "isnan", "isinf", "isfinite"}
OPERATORS = (
    FLOAT_FUNCTIONS
    | TESTS
    | {"+", "-", "*", "/", "//", "%", "truncdiv", "truncmod", "ceildiv", "neg", "abs", "min", "max", "select"}
    | {"&", "|", "^", "~", "<<", ">>", "cast", "reinterpret"}
)


class Constant(float):
    """A float with a dtype of its own. A plain Python float is a float32."""

    dtype: str | None = None


class Variable:
    """A scalar parameter or a name that is not known to be an integer, and so takes no part in index arithmetic."""

    def __init__(self, var: Var) -> None:
        self.var, self.dtype = var, var.dtype


class Calculation:
    """`op` is one of `OPERATORS`. A cast or a reinterpretation gives its one operand the `dtype`."""

    def __init__(self, op: str, operands: Sequence[Scalar], dtype: str | None) -> None:
        self.op, self.operands, self.dtype = op, tuple(operands), dtype
        self.size: int = 1 + sum(each.size for each in operands if isinstance(each, Calculation))


class Reason(Enum):
    OUTSIDE = "outside"  # a value that comes from out of sight
    CALL = "call"  # a function that is not modelled
    STATEMENT = "statement"  # one that the DSL does not have, or that raises
    LIMIT = "limit"  # a budget ran out


class Unknown:
    """What could not be read. In an index, a variable with no definition stands for it."""

    dtype = None
    is_described = False  # whether `name` says in words what it is, rather than quoting it

    def __init__(self, site: Site, reason: Reason, name: str, operands: Sequence[Scalar] = ()) -> None:
        self.site, self.reason, self.name, self.operands = site, reason, name, tuple(operands)


TREES = (Region, Variable, Calculation, Unknown)


def type_of(value: Scalar) -> str | None:
    if isinstance(value, (Constant, *TREES)):
        return value.dtype
    if not isinstance(value, Expr):
        return "bool" if isinstance(value, bool) else "float32" if isinstance(value, float) else "int32"
    if value.atom and value.atom.op in ("ge", "eq", "and", "or", "not"):
        return "bool"
    if value.atom and value.atom.op in BITS:
        return value.atom.op
    return reduce(_wider, [var.dtype or "int32" for var in value.variables], "bool")


def result_type(op: str, operands: Sequence[Scalar]) -> str | None:
    """As the compiler has it: a Python int adapts to the other operand, and a float or the wider dtype wins."""
    if op in TESTS:
        return "bool"
    operands = operands[1:] if op == "select" else operands
    typed = [each for each in operands if not isinstance(each, (int, Unknown))]
    dtypes = [type_of(each) for each in typed or operands]
    if None in dtypes:
        return None
    dtype = reduce(_wider, filter(None, dtypes), "bool")
    return "float32" if op in FLOAT_FUNCTIONS and not is_float(dtype) else dtype


def _wider(first: str, second: str) -> str:
    return max(first, second, key=lambda dtype: (is_float(dtype), dtype != "bool", BITS[dtype], dtype[0] == "u"))


def may_be_float(value: Scalar) -> bool:
    """An unknown from outside is taken for what its use suggests."""
    dtype = type_of(value)
    return is_float(dtype) if dtype else not isinstance(value, Unknown)


def truth(value: object) -> bool | None:
    """None if only the running kernel can tell."""
    if isinstance(value, Expr):
        low, high = bounds(value)
        return True if low > 0 or high < 0 else None
    return None if isinstance(value, TREES) else bool(value)


def constant_of(value: object) -> float | None:
    """The number that a value is, under any casts."""
    if isinstance(value, Calculation) and value.op in ("cast", "neg"):
        inner = constant_of(value.operands[0])
        return -inner if inner is not None and value.op == "neg" else inner
    return float(value) if isinstance(value, float) or (isinstance(value, int) and abs(value) < 1 << 64) else None


def is_element(value: object) -> bool:
    return isinstance(value, Region) and value.form is Form.ELEMENT


def variable_of(value: object) -> Var | None:
    """The variable that a value is, if it is nothing more."""
    return value.var if isinstance(value, (Expr, Variable)) else None


def definition_of(var: Var) -> Scalar | None:
    return var.origin if var.kind is Kind.DATA and isinstance(var.origin, TREES) else None


def regions_in(value: object) -> Iterator[Region]:
    """The regions that a value itself reads, left to right."""
    pending = [value]
    while pending:
        value = pending.pop()
        if isinstance(value, Region):
            yield value
        elif isinstance(value, (Calculation, Unknown)):
            pending += reversed(value.operands)
        elif isinstance(value, (tuple, list)):
            pending += reversed(value)


def sources_of(values: Iterable[object], seen: set[object] | None = None) -> Iterator[Region | Var | Unknown]:
    """All that the values are computed from, through indexes and through every name that they were bound to.

    What is in `seen` is passed over, and what is found is added to it.
    """
    pending, seen = list(values), set() if seen is None else seen
    while pending:
        value = pending.pop()
        if type(value) is int:
            continue
        if type(value) is Expr:
            if new := value.variables - seen:
                pending += sorted(new, key=attrgetter("order"), reverse=True)  # a set has no fixed order
        elif isinstance(value, (tuple, list)):
            pending += value
        elif isinstance(value, Variable):
            pending.append(value.var)
        elif isinstance(value, Calculation):
            pending += value.operands
        elif isinstance(value, (Region, Var, Unknown)) and value not in seen:
            seen.add(value)
            yield value
            if isinstance(value, Region):
                pending += (*value.starts, *(value.extents or ()), *value.steps)
            else:
                pending += (definition_of(value),) if isinstance(value, Var) else value.operands
