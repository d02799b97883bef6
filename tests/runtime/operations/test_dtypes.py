from math import inf, nan

import numpy as np
import pytest

from tl_lint.runtime.operations.dtypes import convert, numpy_dtype, widen

MODES = ["CAST_RINT", "CAST_FLOOR", "CAST_CEIL", "CAST_ROUND", "CAST_TRUNC", "CAST_ODD"]


def converted(values, source, target, mode="CAST_RINT", **options):
    out = np.empty(len(values), numpy_dtype(target))
    with np.errstate(over="ignore", invalid="raise"):
        convert(out, np.array(values).astype(numpy_dtype(source)), mode, **options)
    return widen(out).tolist()


@pytest.mark.parametrize("target", ["int32", "float32"])
@pytest.mark.parametrize(
    ("mode", "expected"),
    [
        ("CAST_RINT", [0, 2, 2, -2, 2, -1, 4]),
        ("CAST_FLOOR", [0, 1, 2, -3, 1, -2, 4]),
        ("CAST_CEIL", [1, 2, 3, -2, 2, -1, 4]),
        ("CAST_ROUND", [1, 2, 3, -3, 2, -1, 4]),
        ("CAST_TRUNC", [0, 1, 2, -2, 1, -1, 4]),
        ("CAST_ODD", [1, 1, 3, -3, 1, -1, 4]),
    ],
)
def test_rounding_to_whole_numbers(mode, expected, target):
    assert converted([0.5, 1.5, 2.5, -2.5, 1.75, -1.25, 4], "float32", target, mode) == expected


@pytest.mark.parametrize(("target", "unit"), [("float16", 2**-10), ("bfloat16", 2**-7), ("e4m3_float8", 2**-3)])
@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("mode", MODES)
def test_a_narrower_float_rounds_its_last_place_as_a_whole_number_would(mode, sign, target, unit):
    places = sign * np.arange(0, 4, 0.25)
    expected = [sign + unit * whole for whole in converted(places, "float32", "int32", mode)]
    assert converted(sign + unit * places, "float32", target, mode) == expected


@pytest.mark.parametrize(
    ("mode", "expected"),
    [("CAST_NONE", [inf, -inf, inf]), ("CAST_TRUNC", [65504, -65504, inf]), ("CAST_FLOOR", [65504, -inf, inf])],
)
def test_a_float_overflows_unless_the_mode_rounds_inwards(mode, expected):
    assert converted([1e6, -1e6, inf], "float32", "float16", mode) == expected


@pytest.mark.parametrize(
    ("target", "least", "greatest"),
    [
        ("int4", -8, 7),
        ("int8", -128, 127),
        ("uint8", 0, 255),
        ("int32", -(2**31), 2**31 - 1),
        ("int64", -(2**63), 2**63 - 1),
    ],
)
def test_integers_saturate_and_nan_becomes_zero(target, least, greatest):
    assert converted([-inf, -1e30, 1e30, inf, nan, 3], "float32", target) == [least, least, greatest, greatest, 0, 3]


def test_narrower_integers_saturate_or_wrap():
    assert converted([70000, -70000], "int32", "int16") == [32767, -32768]
    assert converted([70000, -70000], "int32", "int16", saturates=False) == [4464, -4464]
    assert converted([300], "float16", "int8", saturates=False) == [44]


def test_no_mode_leaves_a_float_of_the_same_dtype_alone():
    assert converted([0.5], "float32", "float32", "CAST_NONE") == [0.5]


def test_every_float16_widens_exactly_from_a_strided_view():
    halves = np.arange(2**16, dtype="uint16").view("float16").reshape(256, 256).T
    np.testing.assert_array_equal(widen(halves), halves.astype("float32"))
