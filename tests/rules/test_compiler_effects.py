"""Kernels that read as right, and that the compiler or the device makes wrong."""

import pytest

from tests.harness import SAMPLES, by_rule, findings
from tl_lint.rules._examples import AUTOMATIC, in_kernel

PAIRS = {
    "fill_races_load": "TL613",
    "gemm_ragged_depth": "TL309",
    "grid_too_large": "TL522",
    "half_column_sum": "TL330",
    "l0c_reload_in_parallel": "TL546",
    "l0c_to_ub_no_cv_sync": "TL606",
    "negative_out_idx_hidden_workspace": "TL533",
    "pipelined_positional_stages": "TL515",
    "rsqrt_estimate": "TL331",
    "threads_cast_full_count": "TL545",
    "threads_halve_bias": "TL544",
    "var_from_conditional": "TL514",
}
PARAMETERS = (
    'X: T.Tensor((64, 128), "float32"), B: T.Tensor((128,), "float32"), R: T.Tensor((2, 128), "float32"), '
    'n: T.int32, Y: T.Tensor((64, 128), "float32")'
)
CROSSING = AUTOMATIC.replace("}", ', "tl.ascend_auto_cross_core_sync": True}')


def kernel(body, threads=None, target="ascendc", out_idx=4, configs=AUTOMATIC, blocks=2, after=""):
    """`;` starts a line. `#!` marks the line to report."""
    lines = f'x = T.alloc_ub((32, 128), "float32");T.copy(X[cid * 32, 0], x);{body};T.copy(x, Y[cid * 32, 0])'
    return in_kernel(
        lines.replace(";", "\n"),
        parameters=PARAMETERS,
        options=f'out_idx=[{out_idx}], target="{target}", pass_configs={configs}',
        launch=f"{blocks}, threads={threads}" if threads else str(blocks),
        ids="cid" if threads else "(cid, vid)",
    ).text + after.replace(";", "\n")


def bias(use, shape="(128,)", source="B[0]", threads=2, mark=""):
    return kernel(f'b = T.alloc_ub({shape}, "float32"){mark};T.copy({source}, b);{use}', threads)


def product(use, **options):
    gemm = 'a = T.alloc_L1((32, 128), "float16");w = T.alloc_L1((128, 128), "float16");'
    gemm += 'c = T.alloc_L0C((32, 128), "float32");T.gemm_v0(a, w, c, init=True);s = T.alloc_ub((32,), "float32");'
    return kernel(gemm + use, **{"threads": 2, "configs": CROSSING, **options})


def gemm(depth, target, more="", mark=""):
    tiles = f'a = T.alloc_L1((32, {depth}), "float16");w = T.alloc_L1(({depth}, 64), "float16");'
    return kernel(
        f'{tiles}c = T.alloc_L0C((32, 64), "float32");T.gemm_v0(a, w, c, init=True{more}){mark}', target=target
    )


def typed_gemm(dtype, depth, more="", target="ascendc"):
    shape = (64, depth) if "transpose_B" in more else (depth, 64)
    tiles = f'a = T.alloc_L1((32, {depth}), "{dtype}");w = T.alloc_L1({shape}, "{dtype}");'
    return kernel(f'{tiles}c = T.alloc_L0C((32, 64), "int32");T.gemm_v0(a, w, c{more}) #!', target=target)


def row_sum(width, arguments="", dtype="float16", target="ascendc"):
    tiles = f'h = T.alloc_ub((32, {width}), "{dtype}");t = T.alloc_ub((32,), "{dtype}");'
    return kernel(f"{tiles}T.reduce_sum(h, t{arguments}) #!", target=target)


def ramp(step, target="pto"):
    return kernel(f'r = T.alloc_ub((128,), "int32");T.tile.arith_progression(r, 0, {step}, 128) #!', target=target)


def row_at(index, guard="True"):
    return kernel(f"for i in T.serial(8):; if {guard}:;  T.copy(X[{index}, :], x[i, :]) #!")


def pipeline(span, guard="True", stages=2):
    body = f"; if {guard}:;  T.gemm_v0(a, w, c, init=True);  T.copy(c, x);  T.tile.abs(x, x)"
    return product(f"for k in T.Pipelined({span}, num_stages={stages}): #!{body}")


def half_sum(arguments, target="ascendc", rows=32):
    return kernel(
        f'h = T.alloc_ub(({rows}, 32), "float16");t = T.alloc_ub((32,), "float16");{arguments}', target=target
    )


def estimated(body, tolerances="rtol=1e-5, atol=1e-5", **options):
    launch = "kernel(torch.rand(64, 128).npu(), torch.rand(128).npu(), torch.rand(2, 128).npu(), 1)"
    return kernel(
        body, after=f"import torch;torch.testing.assert_close({launch}, torch.ones(64, 128), {tolerances})", **options
    )


ONE_ROW = 'r = T.alloc_ub((1, 128), "float32");'
OTHER = 'y = T.alloc_ub((32, 128), "float32");r = T.alloc_ub((32, 1), "float32");'
BY_COLUMN = "for i, j in T.Parallel(32, 128):; x[i, j] = x[i, j] + b[{}]"
BY_ROW = "for i, j in T.Parallel(32, 128):; {}[i, j] = x[i, j] * s[i]"
VARIABLE = 'v = T.alloc_var("int32", init=0);'
SPREAD = 'w = T.alloc_ub((32, 128), "float32");T.tile.broadcast(w, b)'
NEWTON = 'e = T.alloc_ub((32, 128), "float32");T.tile.rsqrt(e, x);T.tile.mul(x, x, e);T.tile.mul(x, x, e)'

FIRING = {
    "TL309": [gemm(208, "pto", mark=" #!"), gemm(136, "ascendc", mark=" #!"), gemm(96, "pto", ", kL0Size=64", " #!")],
    "TL330": [half_sum("T.reduce_sum(h, t, dim=-2) #!")],
    "TL331": [estimated("T.tile.reciprocal(x, x) #!"), estimated("T.tile.rsqrt(x, x) #!;T.tile.mul(x, x, 2.0)", "")],
    "TL332": [typed_gemm("int8", 256), typed_gemm("float32", 256), typed_gemm("int8", 128, ", kL0Size=64")],
    "TL333": [row_sum(256), row_sum(144, ", dim=1")],
    "TL453": [kernel("T.copy(X[::2, :], x) #!"), kernel("T.copy(x[0, :64], Y[0, 1::2]) #!")],
    "TL516": [row_at("(i - cid) % 8"), row_at("(i - cid + 8) % 8"), row_at("(i - 1) // 2 + 1")],
    "TL517": [ramp(2), ramp(0), ramp(-1.0)],
    "TL547": [kernel(ONE_ROW + "T.tile.fill(r, 1.0) #!", 2), kernel("T.tile.exp(x[0, :], x[0, :]) #!", 2)],
    "TL609": [pipeline("2, 6"), pipeline("n")],
    "TL514": [
        kernel(VARIABLE + "v = 1 + T.if_then_else(n > 0, n, 0) #!"),
        kernel('v = T.alloc_var("int32", init=T.if_then_else(n > 0, n, 3)) #!'),
        kernel("x[0, 0] = T.if_then_else(x[0, 1] > 0, 1.0, 2.0) #!"),
    ],
    "TL515": [
        kernel("for k in T.serial(7, -1): #!; T.tile.abs(x, x)"),
        kernel("for k in T.Pipelined(2, 2): #!; T.tile.abs(x, x)"),
    ],
    "TL544": [
        bias("for i in T.serial(32):; T.tile.add(x[i, :], x[i, :], b)", mark=" #!"),
        bias(SPREAD, mark=" #!"),
        bias(BY_COLUMN.format("0, j"), "(1, 128)", "R[0, 0]", mark=" #!"),
        bias("T.tile.mul(x, x, b[100])", mark=" #!"),
        kernel('r = T.alloc_ub((128,), "float32") #!;T.reduce_sum(x, r, dim=0)', 2),
    ],
    "TL545": [
        kernel("T.tile.clamp(x, x, 0.0, 1.0, 32 * 128) #!", 2),
        kernel(OTHER + "T.tile.broadcast(y, r) #!", 2),
        kernel(OTHER + "T.tile.silu(y, x) #!", 2),
    ],
    "TL546": [product("T.copy(c, x);" + BY_ROW.format("x") + " #!")],
    "TL606": [product("T.copy(c, x) #!", configs=AUTOMATIC)],
}
SILENT = {
    "TL309": [gemm(112, "pto"), gemm(256, "pto"), gemm(208, "ascendc"), gemm(200, "pto", ", kL0Size=256")],
    "TL330": [
        half_sum("T.reduce_sum(h, t, dim=-1)"),
        half_sum("T.reduce_sum(h, t, dim=0)", "pto"),
        half_sum("T.reduce_max(h, t, dim=0)"),
        half_sum("T.reduce_sum(h, t, dim=0, clear=False)"),
    ],
    "TL331": [
        estimated("T.tile.rsqrt(x, x)", "rtol=1e-2, atol=1e-2"),
        estimated("T.tile.rsqrt(x, x)", "rtol=1e-5, atol=1e-2"),
        estimated("T.tile.rsqrt(x, x)", target="pto"),
        estimated(NEWTON),
        estimated('e = T.alloc_ub((32, 128), "float32");T.tile.rsqrt(e, x);T.tile.abs(e, e)'),
    ],
    "TL514": [
        kernel(VARIABLE + "v = T.Select(n > 0, n, 3)"),
        kernel(VARIABLE + "v = T.if_then_else(cid < 2, n, 3)"),
        kernel(VARIABLE + "if n > 0:; v = T.if_then_else(n > 0, n, 3)"),
        kernel("T.tile.fill(x, T.if_then_else(n > 0, 1.0, 2.0))"),
        kernel(VARIABLE + "rows = T.if_then_else(n > 0, n, 3);v = 1"),
    ],
    "TL515": [
        kernel("for k in T.Pipelined(1, 4):; T.tile.abs(x, x)"),
        kernel("for k in T.serial(0):; T.tile.abs(x, x)"),
        kernel("for k in T.serial(1, 4 // 8):; T.tile.abs(x, x)"),
        kernel("for k in T.Pipelined(2, 2, num_stages=2):; T.tile.abs(x, x)"),
        kernel("for k in T.serial(4, n):; T.tile.abs(x, x)"),
    ],
    "TL332": [
        typed_gemm("int8", 128),
        typed_gemm("float16", 256),
        typed_gemm("int8", 256, ", transpose_B=True"),
        typed_gemm("int8", 256, target="pto"),
    ],
    "TL333": [
        row_sum(128),
        row_sum(256, ", real_shape=[32, 128]"),
        row_sum(256, ", clear=False"),
        row_sum(256, dtype="float32"),
        row_sum(256, target="pto"),
    ],
    "TL453": [kernel("T.copy(X[0, 0:128:1], x[0, :])"), kernel("T.copy(X[0:1:2, :], x[0, :])"), kernel("pass")],
    "TL516": [
        row_at("(i - 1) % 8"),
        row_at("(i - 3 * cid) % 8"),
        row_at("(i + 7 * cid) % 8"),
        row_at("(i - cid) % 8", "i >= cid"),
        row_at("(i - 1) // 2", "i > 0"),
        row_at("T.max((i - 1) // 2, 0)"),
        row_at("(i - n) % 8"),
    ],
    "TL517": [ramp(1), ramp(-1), ramp("n"), ramp(2, "ascendc")],
    "TL547": [
        kernel(ONE_ROW + "T.tile.fill(r, 1.0)", 1),
        kernel("T.tile.exp(x, x)", 2),
        kernel("for i in T.serial(32):; T.tile.exp(x[i, :], x[i, :])", 2),
        kernel('r = T.alloc_ub((1, 1), "float32");T.tile.fill(r, 1.0)', 2),
    ],
    "TL609": [pipeline("0, 6"), pipeline("n", "k < n"), pipeline("2, 6", stages=1)],
    "TL522": [kernel("pass", blocks=65_535), kernel("pass", blocks="n")],
    "TL533": [kernel("pass", out_idx=-1), product("T.copy(c, x)"), product("T.copy(c, Y[0, 0])", out_idx=-1)],
    "TL544": [
        bias(BY_COLUMN.format("j"), threads=1),
        bias(BY_COLUMN.format("j"), threads=None),
        bias(BY_COLUMN.format("i"), "(32,)"),
        bias(SPREAD, "(32, 1)", "X[0, 0]"),
        bias("for i in T.serial(32):; T.tile.mul(x[i, :], x[i, :], b[i])", "(32,)"),
        kernel('r = T.alloc_ub((32,), "float32");T.reduce_sum(x, r, dim=-1)', 2),
        kernel('b = T.alloc_ub((1, 128), "float32");T.tile.fill(b, 1.0);' + BY_COLUMN.format("0, j"), 2),
    ],
    "TL545": [
        kernel("T.tile.clamp(x, x, 0.0, 1.0, 16 * 128)", 2),
        kernel("T.tile.clamp(x, x, 0.0, 1.0, 32 * 128)", 2, "pto"),
        kernel("T.tile.clamp(x, x, 0.0, 1.0, 32 * 128)", 1),
        kernel(OTHER + "T.tile.broadcast(y, r)", 2, "pto"),
        kernel(OTHER + "T.tile.exp(y, x)", 2),
        kernel(OTHER + "for i in T.serial(32):; T.tile.silu(y[i, :], x[i, :])", 2),
    ],
    "TL546": [
        product('z = T.alloc_ub((32, 128), "float32");T.copy(c, x);' + BY_ROW.format("z")),
        product("T.copy(c, x);T.tile.abs(x, x);" + BY_ROW.format("x")),
        product("T.copy(c, x);for i, j in T.Parallel(32, 128):; x[i, j] = x[i, j] * 2.0"),
    ],
    "TL606": [product("T.copy(c, x)"), product("T.copy(c, Y[0, 0])", configs=AUTOMATIC)],
}


def marked(text, mark):
    return [number for number, line in enumerate(text.split("\n"), 1) if mark in line]


@pytest.mark.parametrize(("name", "code"), PAIRS.items())
def test_a_pair_is_told_apart_at_its_fault(project, name, code):
    bad, good = (SAMPLES / "faults" / f"{name}_{kind}.py" for kind in ("bad", "good"))
    on_bad, on_good = (
        [(each["code"], each["line"]) for each in project.findings("--ignore", "TL202", path)] for path in (bad, good)
    )
    assert (on_bad, on_good) == ([(code, *marked(bad.read_text(), "# FAULT"))], [])


@pytest.mark.parametrize(("code", "text"), by_rule(FIRING), ids=lambda value: value[:5])
def test_reported(code, text):
    assert [each.span.line for each in findings(code, text)] == marked(text, "#!")


@pytest.mark.parametrize(("code", "text"), by_rule(SILENT), ids=lambda value: value[:5])
def test_silent(code, text):
    assert findings(code, text) == []


@pytest.mark.parametrize(("code", "mended"), [("TL309", 1387), ("TL330", 1724), ("TL332", 1401), ("TL514", 1364)])
def test_a_mended_defect_is_an_error_only_on_an_older_version(code, mended):
    def severities(version):
        return [each.severity.name for each in findings(code, FIRING[code][0], tilelang_version=version)]

    assert list(map(severities, [(0, 1, 4), None, (0, 1, 4, mended)])) == [["ERROR"], ["WARNING"], []]
