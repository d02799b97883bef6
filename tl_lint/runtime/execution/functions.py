"""The scalar functions that generated code calls, on numbers and on whole arrays of lanes.

An integer is a Python int, or an array of int64. A float is a NumPy scalar or array of its own dtype.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from tl_lint.runtime.operations.dtypes import cast, numpy_dtype, store, widen
from tl_lint.targets.dtypes import BITS, is_float, value_range
from tl_lint.targets.swizzle import swizzle

Function = Callable[..., Any]
_RENAMED = {
    "asin": "arcsin", "acos": "arccos", "atan": "arctan", "asinh": "arcsinh", "acosh": "arccosh", "atanh": "arctanh",
    "atan2": "arctan2", "pow": "power", "nearbyint": "rint", "min": "minimum", "max": "maximum",
}  # fmt: skip
_erf = np.vectorize(math.erf, otypes=[float])
_COMPOSED: dict[str, Function] = {
    "rsqrt": lambda x: np.reciprocal(np.sqrt(x)),
    "sigmoid": lambda x: np.reciprocal(np.exp(-x) + 1),
    "exp10": lambda x: np.power(10, x),
    "erf": lambda x: _erf(x).astype(x.dtype)[()],
    "round": lambda x: np.trunc(x) + np.trunc(np.modf(x)[0] * 2),
    "//": lambda x, y: np.floor(x / y),
    "%": np.mod,
    "truncmod": np.fmod,
    "truncdiv": np.divide,
    "ceildiv": lambda x, y: np.ceil(x / y),
}


def float_function(op: str) -> Function:
    return _COMPOSED.get(op) or getattr(np, _RENAMED.get(op, op))


FOLDS: dict[str, np.ufunc] = {"+": np.add, "add": np.add, "max": np.maximum, "min": np.minimum}


def quotient(dividend: int, divisor: int) -> int:
    """As C's `/`. The code that divides by zero may be on a path that is not taken."""
    if not divisor:
        return 0
    return dividend // divisor if (dividend < 0) == (divisor < 0) else -(-dividend // divisor)


def remainder(dividend: int, divisor: int) -> int:
    return dividend - quotient(dividend, divisor) * divisor


ON_INTEGERS: dict[str, Function] = {
    "truncdiv": quotient,
    "truncmod": remainder,
    "floordiv": lambda x, y: x // y if y else 0,
    "mod": lambda x, y: x % y if y else x,
    "<<": lambda x, y: x << (y & 63),
    ">>": lambda x, y: x >> (y & 63),
    "min": min,
    "max": max,
    "abs": abs,
    "swizzle": swizzle,
}
ON_INTEGER_LANES: dict[str, Function] = {
    **ON_INTEGERS,
    "truncdiv": lambda x, y: (x - np.fmod(x, y)) // y,
    "truncmod": np.fmod,
    "floordiv": np.floor_divide,
    "mod": np.mod,
    "min": np.minimum,
    "max": np.maximum,
    "swizzle": np.vectorize(swizzle),
}


def _wrapping(dtype: str) -> Function:
    least, span = int(value_range(dtype)[0]), (1 << BITS[dtype]) - 1
    return lambda value: ((value - least) & span) + least


def converter(source: str, target: str, on_lanes: bool, is_950: bool) -> Function:
    """As C converts."""
    if target == "bool":
        return lambda value: value != 0
    dtype = numpy_dtype(target)
    if not is_float(target):
        if on_lanes:
            return lambda values: np.asarray(values).astype(np.int64).astype(dtype).astype(np.int64)
        wrap = _wrapping(target)
        return (lambda value: wrap(int(value)) if math.isfinite(value) else 0) if is_float(source) else wrap
    if is_950 and BITS[target] == 8:
        return lambda values: cast(np.asarray(values, np.float32), dtype)[()]
    if not on_lanes:
        return dtype.type if BITS[target] >= 32 else lambda value: dtype.type(float(value))

    def convert(values: Any) -> Any:
        wide = widen(np.asarray(values))
        if wide.dtype == dtype:
            return wide
        store(result := np.empty(wide.shape, dtype), wide)
        return result

    return convert


def reinterpreter(source: str, target: str, on_lanes: bool) -> Function:
    def reinterpret(value: Any) -> Any:
        result = np.asarray(value).astype(numpy_dtype(source)).view(numpy_dtype(target))
        return result[()] if is_float(target) else result.astype(np.int64) if on_lanes else int(result)

    return reinterpret
