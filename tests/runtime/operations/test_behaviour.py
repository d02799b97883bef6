"""What the oracle cannot show: where `ascendc` differs from `pto`, and the operations that only it has."""

from math import inf

import numpy as np
import pytest

from tests.runtime.operations.bench import perform
from tl_lint.targets.toolchain import BackEnd


def ramp(*shape, dtype="float32"):
    return np.arange(np.prod(shape)).reshape(shape).astype(dtype)


def blank(*shape, dtype="float32"):
    return np.full(shape, -1).astype(dtype)


@pytest.mark.parametrize(
    ("statement", "expected"),
    [
        ('T.tile.cast(d, a, "CAST_NONE", 3)', [0, 1, 2]),
        ("T.tile.clamp(d, a, 1.0, 2.0, 4)", [1, 1, 2, 2]),
        ("T.tile.clamp_min(d, a, 1.0, 3)", [1, 1, 2]),
        ("T.tile.mul(a, a, 0.5); T.tile.round(d, a, 6)", [0, 0, 1, 2, 2, 2]),
        ("T.tile.sub_experiment(d, a, d, 2)", [1, 2]),
        ("T.tile.abs_experiment(d, d, 2)", [1, 1]),
        ("T.tile.mins_experiment(d, a, 1, 3)", [0, 1, 1]),
        ("T.tile.arith_progression(d, 5, -2, 3)", [5, 3, 1]),
        ("T.tile.reduce_sum_experiment(d, a, 5)", [10]),
        ("T.tile.reduce_sum_mask_experiment(d, a, 2, 3, 1)", [0 + 1 + 8 + 9 + 16 + 17]),
        ("T.tile.sum_experiment(d, a, [2, 8, 3])", [3, 27]),
        ("T.tile.wholereducesum(d, a, 4, 2, 2, 1, 1)", [6, -1, 38]),
        ('T.tile.wholereducemin(d, a, 4, 2, 1, 1, 2, "ORDER_ONLY_VALUE")', [0, 16]),
        ("T.tile.block_reduce_sum(d, a, 1, 10, 1, 1, 8)", [28, 17]),
        ("T.tile.block_reduce_max(d, a, 2, 8, 1, 1, 8)", [7, *[-1] * 7, 71]),
        ("T.tile.block_reduce_min(d, a, 1, 16, 1, 1, 8)", [0, 8]),
        ("T.tile.fill_experiment(d, 7.0, [0b101], 2, 1, 1)", [7, -1, 7, *[-1] * 5, 7, -1, 7]),
        ("T.tile.brcb(d, a, 1, 1, 8)", np.repeat(range(8), 8).tolist()),
        ("T.reduce_sum(a, d, -1, False)", [127 * 64 - 1]),
    ],
)
def test_ascendc_writes_these_elements_and_no_more(statement, expected):
    result = perform(statement, d=blank(128), a=ramp(128)).d.tolist()
    assert result == expected + [-1] * (128 - len(expected))


@pytest.mark.parametrize("name", ["sin", "cos"])
def test_trigonometry(name):
    assert perform(f"T.tile.{name}(d, a)", d=blank(8), a=ramp(8)).d == pytest.approx(getattr(np, name)(range(8)))


def test_pto_rounds_halves_away_from_zero():
    assert perform("T.tile.round(a, a, 1)", BackEnd.PTO, a=np.float32([0.5, 2.5, -0.5])).a.tolist() == [1, 3, -1]


def test_a_scalar_is_rounded_to_the_tile_s_dtype_and_a_divisor_is_inverted_first():
    tile = np.float16([5])
    assert perform("T.tile.div(a, a, 3.0)", a=tile).a == tile * np.float16(1 / 3) != np.float16(5 / 3)
    assert perform("T.tile.div(a, a, 1e9)", a=np.float16([60000])).a == 0


def test_only_ascendc_raises_a_negative_base():
    operands = {"d": blank(1), "a": np.float32([-2]), "b": np.float32([2])}
    assert perform("T.tile.pow(d, a, b)", **operands).d == 4
    assert np.isnan(perform("T.tile.pow(d, a, b)", BackEnd.PTO, **operands).d)


def test_a_slice_of_an_operation_with_no_count_runs_to_the_end_of_its_buffer():
    tile = ramp(3, 16, dtype="int16")
    result = perform("T.tile.bitwise_xor(d[1], a[1], a[1])", d=blank(3, 16, dtype="int16"), a=tile)
    assert result.d[:, 0].tolist() == [-1, 0, 0]


@pytest.mark.parametrize("back_end", BackEnd)
def test_sigmoid_works_in_place(back_end):
    assert perform("T.tile.sigmoid(a, a)", back_end, a=np.float32([0, -200, 200])).a.tolist() == [0.5, 0, 1]


def test_two_tiles_are_compared_and_a_scalar_is_selected():
    statements = 'T.tile.compare(m, a, b, "GT"); T.tile.select(a, m, a, 0.5, "VSEL_TENSOR_SCALAR_MODE")'
    result = perform(statements, m=np.uint8([0]), a=ramp(8), b=7 - ramp(8))
    assert (result.m.tolist(), result.a.tolist()) == ([0xF0], [0.5] * 4 + [4, 5, 6, 7])


def test_the_mask_register_serves_every_repeat():
    mask = np.uint8([1] + [0] * 7 + [255] * 8)
    result = perform('T.tile.select(d, m, a, d, "VSEL_CMPMASK_SPR")', d=blank(128), m=mask, a=ramp(128))
    assert np.flatnonzero(result.d >= 0).tolist() == [0, 64]


def test_a_float16_sum_is_accumulated_in_float32_and_always_along_rows():
    tile = np.float16([[2048] + [1] * 15] + [[0] * 16] * 15)
    for dim in (-1, 0):
        assert perform(f"T.reduce_sum(a, d, {dim})", a=tile, d=blank(16, dtype="float16")).d[:2].tolist() == [2064, 0]


def test_real_shape_may_come_before_clear_and_rows_stay_aligned():
    assert perform("T.reduce_max(a, d, -1, [2, 3], True)", a=ramp(4, 8), d=blank(3)).d.tolist() == [2, 10, -1]


def test_an_extreme_comes_with_its_index_as_an_integer():
    result = perform(
        "T.tile.wholereducemax(d, a, 16, 2, 1, 1, 1)", d=blank(4, dtype="float16"), a=ramp(32, dtype="float16")
    )
    assert (result.d[::2].tolist(), result.d[1::2].view("uint16").tolist()) == ([15, 31], [15, 15])


def test_a_transposition_leaves_out_what_lies_past_the_last_whole_square():
    result = perform("T.tile.transpose(d, a)", d=blank(24, 16), a=ramp(16, 24)).d
    assert (result[:16] == ramp(16, 24).T[:16]).all() and (result[16:] == -1).all()


def test_a_row_operation_takes_a_window_of_columns_and_values_that_are_spread_already():
    spread = np.repeat(ramp(8, 1), 8, 1)
    result = perform("T.tile.row_expand_sub_experiment(a[:, 64:], a[:, 64:], r)", a=blank(8, 128), r=spread).a
    assert (result[:, :64] == -1).all() and (result[:, 64:] == -1 - ramp(8, 1)).all()


def test_gathers_count_bytes_from_the_base_and_a_pattern_is_left_as_offsets():
    operands = {"d": blank(2), "a": ramp(16), "o": np.uint32([8, 4])}
    assert perform("T.tile.gather(d, a, o, 32)", **operands).d.tolist() == [10, 9]
    result = perform("T.tile.gather_mask(d, a, o)", **operands)
    assert (result.d.tolist(), result.o.tolist()) == ([8, 4], [32, 16])


def test_a_bit_pattern_picks_from_each_repeat():
    statement = "T.tile.gathermask_experiment(d, a, p, True, 3, [1, 2, 1, 0], 0)"
    assert perform(statement, d=blank(5), a=ramp(16), p=np.uint32([0b1110])).d.tolist() == [1, 2, 9, 10, -1]


def test_interpolation_sums_weighted_blocks():
    offsets = np.uint32([*[0] * 8, *[32] * 8])
    operands = {"d": blank(128, dtype="float16"), "a": ramp(32, dtype="float16"), "o": offsets, "w": np.float16([2, 3])}
    result = perform("T.tile.bilinear_interpolation(d, a, o, w, 128, 2, False, 1, 128, 1)", **operands)
    assert result.d.tolist() == [2 * n + 3 * (n + 16) for n in range(16)] * 8


def test_a_sort_is_stable_and_gives_indexes_as_numbers():
    source = np.float16([1, 5, 1, *[9] * 29])
    result = perform("T.tile.sort(d, a, 3)", d=blank(64, dtype="float16"), a=source)
    assert result.d[:8].tolist() == [5, 1, 1, 0, 1, 2, -inf, 3] and (result.a == source).all()


def test_a_pair_of_float16_and_index_takes_eight_bytes():
    operands = {"d": blank(128, dtype="float16"), "a": ramp(32, dtype="float16"), "i": ramp(32, dtype="uint32") + 70000}
    result = perform("T.tile.sort32(d, a, i)", **operands).d
    assert (result[:2].tolist(), result.view("uint32")[1]) == ([31, 0], 70031)


def test_a_merge_does_not_sort_its_lists():
    result = perform("T.tile.merge_sort(d, a, b)", d=blank(8), a=np.float32([1, 0, 9, 1]), b=np.float32([5, 2, 0, 3]))
    assert result.d[::2].tolist() == [5, 1, 9, 0]


def test_a_sort_buffer_is_filled_as_far_as_the_third_argument_says():
    result = perform("T.tile.init_sort_buf(d, 128, 64)", d=ramp(128)).d
    assert (result[62], result.view("int32")[63], result[64]) == (-inf, -1, 64)


def test_a_deep_product_of_bytes_is_exact():
    left = np.full((16, 2049), 127, "int8")
    result = perform("T.gemm_v0(a, a, c, transpose_B=True)", a=left, c=blank(16, 16, dtype="int32"))
    assert (result.c == 2049 * 127 * 127 - 1).all()


@pytest.mark.parametrize(("name", "exact"), [("rsqrt", lambda x: x**-0.5), ("reciprocal", np.reciprocal)])
def test_estimates_are_wrong_by_a_few_parts_in_a_thousand_except_on_a5(name, exact):
    values = np.geomspace(1e-6, 1e6, 4096, dtype="float32")

    def worst_error(back_end):
        return np.abs(perform(f"T.tile.{name}(d, a)", back_end, d=blank(4096), a=values).d / exact(values) - 1).max()

    assert 2e-3 < worst_error(BackEnd.ASCENDC) < 3.5e-3
    assert worst_error(BackEnd.PTO_A5) < 1e-6


def test_estimates_keep_zero_and_infinity():
    values = np.array([0, inf] * 4, "float32")
    with np.errstate(all="ignore"):
        assert list(perform("T.tile.rsqrt(d, a)", BackEnd.ASCENDC, d=blank(8), a=values).d) == [inf, 0] * 4
