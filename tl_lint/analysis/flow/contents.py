"""What one lane holds, as far as padding and unwritten memory go, and what operations make of it."""

import math
import operator
from collections.abc import Callable, Collection, Sequence
from enum import Enum
from typing import NamedTuple

from tl_lint.ir.buffers import Buffer
from tl_lint.ir.kernel import Op

_DWARFS_DATA = 100  # padding this far from 0 stands for infinity


class Holds(Enum):
    UNKNOWN = "unknown"
    DATA = "data"  # of its own, so in a padded lane it may be a mask
    STATISTIC = "statistic"  # data that a whole row shares
    CONSTANT = "constant"
    PADDING = "padding"
    STALE = "stale"
    SPOILED = "spoiled"  # data that padding has changed


class Gap(NamedTuple):
    """The lanes of `buffer` that `op` gave no data. It gave data to `filled` of `room` rows, columns or elements."""

    op: Op
    buffer: Buffer
    filled: int
    room: int
    unit: str
    start: int = 0  # of a ragged tile, in its tensor
    pad: float | None = None  # None if the lanes keep what they held


class Content(NamedTuple):
    """Data has a `gap` if it is a sum that took in zeros of padding."""

    holds: Holds
    value: float | None = None  # of a constant, or of the padding
    may_be_negative: bool = False
    gap: Gap | None = None
    spoiler: Op | None = None  # what let the padding in
    how: str = ""  # the function that it folded with, or "mean"


UNKNOWN = Content(Holds.UNKNOWN)
_REAL = (Holds.DATA, Holds.STATISTIC)
_FIXED = (Holds.CONSTANT, Holds.PADDING)


def _sigmoid(x: float) -> float:
    return (1 + math.tanh(x / 2)) / 2


FUNCTIONS: dict[str, Callable[..., float]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "neg": operator.neg,
    "max": max,
    "min": min,
    "abs": abs,
    "exp": math.exp,
    "exp2": lambda x: math.pow(2, x),
    "log": lambda x: math.log(x) if x else -math.inf,
    "sqrt": math.sqrt,
    "rsqrt": lambda x: 1 / math.sqrt(x) if x else math.inf,
    "reciprocal": lambda x: 1 / x if x else math.inf,
    "sin": math.sin,
    "cos": math.cos,
    "tanh": math.tanh,
    "round": round,
    "pow": math.pow,
    "square": lambda x: x * x,
    "relu": lambda x: max(x, 0),
    "leaky_relu": lambda x, slope: x if x > 0 else x * slope,
    "sigmoid": _sigmoid,
    "silu": lambda x: x * _sigmoid(x),
    "clamp": lambda x, low, high: min(max(x, low), high),
    "clamp_max": min,
    "clamp_min": max,
}
# An odd power can be negative, but the usual one is a square.
_NEVER_NEGATIVE = frozenset({"abs", "exp", "exp2", "sqrt", "rsqrt", "square", "pow", "relu", "sigmoid"})
_ARITHMETIC = ("+", "-", "*", "/", "pow")
_NEGATIVE_ONLY_IF_ALL = frozenset({"max", "clamp_min", "clamp"})


def constant(value: float | None) -> Content:
    """A scalar. One that is not known may be a mask's."""
    return UNKNOWN if value is None or math.isnan(value) else Content(Holds.CONSTANT, value, value < 0)


def _first(operands: Collection[Content], *kinds: Holds) -> Content | None:
    for each in operands:
        if each.holds in kinds:
            return each
    return None


def _evaluated(function: str, values: Sequence[float | None]) -> float | None:
    if function == "/" and all(value == 0 for value in values):
        return math.nan
    if None in values or (math.nan in values and function not in _ARITHMETIC):  # a maximum may drop a NaN
        return None
    try:
        value = float(FUNCTIONS[function](*values))
    except (ArithmeticError, ValueError):
        return None
    return math.nan if math.isnan(value) else value  # always the one object, so that contents compare equal


def apply(function: str, operands: Sequence[Content], op: Op) -> Content:
    """One lane of an element-wise operation."""
    if stale := _first(operands, Holds.STALE):  # it may be NaN, which survives a product with 0
        return stale
    if function not in FUNCTIONS:
        return UNKNOWN
    if padding := _first(operands, Holds.PADDING):
        return _on_padding(function, operands, padding)
    if _first(operands, Holds.UNKNOWN):
        return UNKNOWN
    if spoiled := _first(operands, Holds.SPOILED):
        return UNKNOWN if spoiled.how == "+" and _corrects(function, operands) else spoiled
    if not _first(operands, *_REAL):
        return constant(_evaluated(function, [each.value for each in operands]))
    summed = next((each.gap for each in operands if each.gap), None)
    if summed and _divides_by(function, operands, summed.start + summed.room):
        return Content(Holds.SPOILED, 0, gap=summed, spoiler=op, how="mean")
    signs = [each.may_be_negative for each in operands]
    is_signed = function in ("-", "neg", "log") or (all(signs) if function in _NEGATIVE_ONLY_IF_ALL else any(signs))
    holds = Holds.DATA if _first(operands, Holds.DATA) else Holds.STATISTIC
    return Content(holds, None, is_signed and function not in _NEVER_NEGATIVE, summed if function == "+" else None)


def _corrects(function: str, operands: Sequence[Content]) -> bool:
    """Whether it may take the padding's share out of a sum again."""
    if function == "-":
        return operands[1].holds in (Holds.CONSTANT, Holds.STATISTIC)
    return function == "+" and any(each.holds is Holds.CONSTANT and each.may_be_negative for each in operands)


def _divides_by(function: str, operands: Sequence[Content], count: int) -> bool:
    if function == "/":
        return operands[1].value == count
    return function == "*" and any(math.isclose((each.value or 0) * count, 1, rel_tol=1e-6) for each in operands)


def _on_padding(function: str, operands: Sequence[Content], padding: Content) -> Content:
    values = [each.value if each.holds in _FIXED else None for each in operands]
    huge = [value is not None and abs(value) >= _DWARFS_DATA for value in values]
    if None not in values:
        value = _evaluated(function, values)
        return UNKNOWN if value is None else padding._replace(value=value)
    if (function == "*" and 0 in values) or (function == "/" and values[0] == 0):
        return padding._replace(value=0)
    if any(huge):
        is_kept = function in ("+", "-")
        value = _evaluated(function, [each if is_huge else 0 for each, is_huge in zip(values, huge, strict=True)])
        return padding._replace(value=value) if is_kept else UNKNOWN
    may_be_masked = _first(operands, Holds.DATA, Holds.UNKNOWN) or (len(values) > 1 and function not in _ARITHMETIC)
    return UNKNOWN if may_be_masked else padding._replace(value=None)


def fold(function: str, lanes: Collection[Content], op: Op, result: Holds = Holds.STATISTIC) -> Content:
    """The sum, maximum or minimum of lanes that hold these."""
    real = [each for each in lanes if each.holds in _REAL]
    padding = [each for each in lanes if each.holds is Holds.PADDING]
    if stale := _first(lanes, Holds.STALE):
        is_depth = real and op.spec.computes == "@" and stale.gap and stale.gap.op.spec.is_transfer
        return stale._replace(holds=Holds.SPOILED, spoiler=op, how=function) if is_depth else stale
    if spoiled := _first(lanes, Holds.SPOILED):
        return spoiled
    for each in padding if real else ():
        if _changes(function, each, real) and not (function == "max" and _first(lanes, Holds.UNKNOWN)):
            return each._replace(holds=Holds.SPOILED, spoiler=op, how=function)
    if _first(lanes, Holds.UNKNOWN):
        return UNKNOWN
    if real:
        summed = next((each.gap for each in lanes if each.gap), None) if function == "+" else None
        return Content(result, None, any(each.may_be_negative for each in real), summed)
    values = {each.value for each in lanes}
    value = values.pop() if len(values) == 1 else None
    if function == "+" and value != 0:
        value = None
    return padding[0]._replace(value=value) if padding else constant(value)


def _changes(function: str, padding: Content, real: Sequence[Content]) -> bool:
    value = padding.value
    if function == "+":
        return value != 0
    if value is None:  # an earlier tile's elements have been counted already
        return bool(padding.gap and padding.gap.pad is not None)
    if function == "max":
        return value > 0 or (value == 0 and any(each.may_be_negative for each in real))
    return value <= 0


def accumulate(function: str, total: Content, term: Content, op: Op) -> Content:
    """One step of a fold over the trips of a loop."""
    if total.holds in _REAL or total.holds is Holds.SPOILED:
        return fold(function, (total, term), op, total.holds if total.holds in _REAL else Holds.DATA)
    result = apply(function, (total, term), op)
    return UNKNOWN if result.holds is Holds.CONSTANT else result  # trips are left out, so it cannot be counted
