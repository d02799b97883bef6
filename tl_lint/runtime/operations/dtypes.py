"""Element types as NumPy holds them, and the device's conversions between them."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import DTypeLike

from tl_lint.runtime.steps import Array

_FOREIGN: dict[str, DTypeLike] = {
    "bfloat16": ml_dtypes.bfloat16,
    "e4m3_float8": ml_dtypes.float8_e4m3fn,
    "e5m2_float8": ml_dtypes.float8_e5m2,
    "int4": ml_dtypes.int4,  # one to a byte
}
_NEAREST = ("CAST_NONE", "CAST_RINT")
_HALVES = np.arange(2**16, dtype=np.uint16).view(np.float16).astype(np.float32)  # a look-up beats NumPy's conversion


@cache
def numpy_dtype(name: str) -> np.dtype[Any]:
    return np.dtype(_FOREIGN.get(name, name))


@cache
def holds_floats(dtype: np.dtype[Any]) -> bool:
    return "float" in dtype.name


@cache
def working_dtype(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """What to compute in. float32 is wide enough that rounding its +, -, *, / and sqrt again loses nothing."""
    if holds_floats(dtype):
        return dtype if dtype.itemsize >= 4 else np.dtype(np.float32)
    return np.dtype(np.int8) if dtype == ml_dtypes.int4 else dtype


def widen(values: Array) -> Array:
    """In the working dtype: the array itself, or an exact copy."""
    if values.dtype == np.float16:
        return _HALVES.take(values.view(np.uint16), mode="wrap")
    return values.astype(working_dtype(values.dtype), copy=False)


def store(out: Array, values: Array) -> None:
    """As a C++ assignment converts: floats round to nearest, and integers wrap."""
    out[...] = values


def saturated(values: Array, dtype: np.dtype[Any]) -> Array:
    """Floats, clipped to the finite range of a float dtype that they are about to be converted to."""
    if not holds_floats(values.dtype) or not holds_floats(dtype):
        return values
    most = float(ml_dtypes.finfo(dtype).max)  # type: ignore[no-untyped-call]
    return widen(values).clip(-most, most) if most < float(np.finfo(working_dtype(values.dtype)).max) else values


def cast(values: Array, dtype: np.dtype[Any]) -> Array:
    """As C++ converts on the Ascend 950, where a float8 saturates."""
    return widen(saturated(values, dtype) if dtype.itemsize == 1 else values).astype(dtype)


def bits_of(values: Array) -> Array:
    return values.view(f"u{values.itemsize}")


def convert(out: Array, source: Array, mode: str = "CAST_NONE", *, saturates: bool = True) -> None:
    """As the device's conversion instruction. A float that overflows becomes infinite; an integer saturates."""
    if out.dtype == source.dtype and (mode == "CAST_NONE" or not holds_floats(out.dtype)):
        out[...] = source
    elif out.dtype == source.dtype:
        store(out, _TO_WHOLE[mode](widen(source)))
    elif not holds_floats(out.dtype):
        _to_integers(out, widen(source), mode, saturates)
    elif mode in _NEAREST:
        store(out, widen(source))
    else:
        _round_directed(out, widen(source), mode)


def _half_away(values: Array) -> Array:
    fraction, whole = np.modf(values)
    return np.asarray(whole + np.trunc(fraction * 2))


def _to_odd(values: Array) -> Array:
    below, above = np.floor(values), np.ceil(values)
    return np.where(np.modf(below / 2)[0] == 0, above, below)


_TO_WHOLE: dict[str, Callable[[Array], Array]] = {
    **dict.fromkeys(_NEAREST, np.rint),
    "CAST_FLOOR": np.floor,
    "CAST_CEIL": np.ceil,
    "CAST_TRUNC": np.trunc,
    "CAST_ROUND": _half_away,
    "CAST_ODD": _to_odd,
}


def _to_integers(out: Array, values: Array, mode: str, saturates: bool) -> None:
    if out.dtype == np.bool_:
        out[...] = values != 0
        return
    limits = ml_dtypes.iinfo(out.dtype if saturates else np.int32)  # type: ignore[no-untyped-call]
    if holds_floats(values.dtype):
        whole = _TO_WHOLE[mode](values).astype(np.float64)
        whole[np.isnan(whole)] = 0
        # The greatest 64-bit integer is no float64, so it is put in afterwards.
        values = whole.clip(limits.min, np.nextafter(limits.max + 1.0, 0)).astype(working_dtype(limits.dtype))
        values[whole >= limits.max] = limits.max
    elif saturates and values.dtype != np.bool_:
        own = np.iinfo(values.dtype)
        values = values.clip(max(limits.min, own.min), min(limits.max, own.max))
    out[...] = values


def _round_directed(out: Array, values: Array, mode: str) -> None:
    """Picks between the two neighbours of each value, whose bit patterns are one apart."""
    exact, nearest = values.astype(np.float64), values.astype(out.dtype)
    size = np.abs(exact)
    went_up = np.abs(nearest.astype(np.float64)) > size
    inner = bits_of(nearest) - went_up
    inner_size = np.abs(inner.view(out.dtype).astype(np.float64))
    inexact = inner_size < size
    if mode == "CAST_ODD":
        outwards = inner % 2 == 0
    elif mode == "CAST_ROUND":
        outer_size = np.abs((inner + inexact).view(out.dtype).astype(np.float64))
        outwards = went_up | (size * 2 == inner_size + outer_size)
    else:
        outwards = exact * {"CAST_FLOOR": -1, "CAST_CEIL": 1}[mode] > 0 if mode != "CAST_TRUNC" else False
    bits_of(out)[...] = inner + (inexact & outwards)
