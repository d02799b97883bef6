import json

import pytest

from tests.harness import SAMPLES
from tl_lint.rules._examples import in_kernel

OVERFLOW = SAMPLES / "cases/ub_overflow_bad.py"
SOFTSIGN = SAMPLES / "operators/softsign/softsign.py"
KERNEL = """
import tilelang
import tilelang.language as T

{top}

@tilelang.jit(out_idx=[-1], pass_configs={{"tl.ascend_auto_sync": True, "tl.ascend_auto_cv_combine": True}})
def copy({parameters}):
    {first}

    @T.prim_func
    def main(X: T.Tensor((M, 256), dtype), Y: T.Tensor((M, 256), dtype)):
        with T.Kernel({blocks}, is_npu=True) as (cid, vid):
            tile = T.alloc_ub((rows, 256), dtype)
            T.copy(X[(cid * 2 + vid) * rows, 0], tile)
            T.copy(tile, Y[(cid * 2 + vid) * rows, 0])

    return main

{call}
"""


def kernel(parameters='M, rows, dtype="float32"', top="", first="pass", call="", blocks="T.ceildiv(M, 2 * rows)"):
    return KERNEL.format(parameters=parameters, top=top, first=first, call=call, blocks=blocks)


def sweep(project, source, *settings, more=()):
    path = project.write("kernel.py", source) if isinstance(source, str) else source
    result = project.run("audit", "--output-format", "json", path, *(f"--set={each}" for each in settings), *more)
    assert result.status == 0, result.errors
    return json.loads(result.output)


def codes(record):
    return [finding["code"] for finding in record["findings"]]


def test_each_combination_is_one_object_in_the_order_given(project):
    records = sweep(project, OVERFLOW, "tile_h=64,128", "tile_w=160,320")
    assert [(*each["set"].values(), each["usage"]["ub"], each["fits"], codes(each)) for each in records] == [
        (64, 160, 61_440, True, []),
        (64, 320, 122_880, True, []),
        (128, 160, 122_880, True, []),
        (128, 320, 245_760, False, ["TL401"]),
    ]
    assert records[0]["arguments"] == {"height": 512, "width": 1280, "tile_h": 64, "tile_w": 160}
    assert [each["cost"]["dma_transactions"] for each in records] == [512, 256, 256, 128]
    assert [each["rank"] for each in records] == [3, 1, 2, 4]


def test_a_combination_has_the_figures_of_the_edited_file(project):
    (swept,) = sweep(project, kernel(call="copy(4096, 8)"), "rows=48")
    (edited,) = sweep(project, kernel(call="copy(4096, 48)"))
    assert {key: swept[key] for key in edited} == edited


@pytest.mark.parametrize(
    "source",
    [
        kernel(call="copy(4096, rows=8)"),
        kernel('M, rows=8, /, *more, dtype="float32", **options', call="copy(4096, 8, 1, other=2)"),
        kernel('M, dtype="float32"', top="rows = 8", call="copy(4096)"),
        kernel('M, dtype="float32"', top="名字, rows = '行', 8  # 每核", call="copy(4096)"),
        kernel('M, dtype="float32"', top="rows = 4", first="rows: int = min(\n8,\n M)", call="copy(4096)"),
        kernel('M, dtype="float32"', top="rows = 8", call="copy(4096)").replace("\n", "\r\n"),
        "def outer(rows):\n"
        + "".join(f"    {line}\n" for line in kernel('M, dtype="float32"', call="copy(4096)").splitlines())
        + "outer(8)\n",
    ],
    ids=["keyword", "every kind of parameter", "constant", "unpacked", "local", "crlf", "enclosing function"],
)
def test_a_size_is_set_wherever_it_is_decided(project, source):
    records = sweep(project, source, "rows=16,256")
    assert [(each["usage"]["ub"], each["fits"]) for each in records] == [(16_384, True), (262_144, False)]
    (finding,) = records[1]["findings"]
    assert "T.alloc_ub" in source.splitlines()[finding["line"] - 1]


def test_a_constant_reaches_the_call_that_passes_it(project):
    records = sweep(project, kernel(top="ROWS = 8", call="copy(4096, ROWS * 2)"), "ROWS=4,16")
    assert [each["arguments"]["rows"] for each in records] == [8, 32]


def test_a_caller_in_another_file_sees_the_constant(project):
    project.write("model.py", "from kernel import copy\n\ncopy(4096)\n")
    records = sweep(project, kernel('M, dtype="float32"', top="rows = 8"), "rows=16,32", "dtype=float16")
    assert [(each["arguments"]["M"], each["usage"]["ub"]) for each in records] == [(4096, 8192), (4096, 16_384)]


def test_a_factory_that_nothing_calls_gets_its_sizes(project):
    source = kernel('M, rows, dtype="float32", wide=False', first="rows = rows * 2 if wide else rows")
    assert [each["fits"] for each in sweep(project, source)] == [None]
    assert "No call in view gives M, rows or wide a value" in project.run("audit", "kernel.py").output
    (record,) = sweep(project, source, "M=4096", "rows=16", "dtype=float16")
    assert (record["usage"]["ub"], record["fits"], record["cost"]["blocks"]) == (8192, True, 128)
    (partly,) = sweep(project, source, "rows=16")
    assert (partly["fits"], partly["cost"]["blocks"], partly["tail_share"]) == (True, None, None)


@pytest.mark.parametrize("is_called", [True, False])
def test_an_eager_kernel_of_the_950_dialect(project, is_called):
    text = (SAMPLES / "ascend950/versions_overflow_bad.py").read_text()
    source = text if is_called else text.partition("if __name__")[0]
    records = sweep(project, source, "length=131072", "chunk=8192", "depth=2,3")
    assert [(each["usage"]["ub"], each["fits"], codes(each)) for each in records] == [
        (196_608, True, []),
        (294_912, False, ["TL401"]),
    ]
    assert records[0]["buffers"][0]["shape"] == [131_072]


def test_the_most_demanding_call_gives_the_other_arguments(project):
    source = kernel(call='copy(8192, 8, "float16"), copy(1024, 8), copy(2048, 4), copy(512, 64)')
    assert [each["arguments"]["M"] for each in sweep(project, source, "rows=16,32")] == [2048, 2048]
    assert len(sweep(project, SOFTSIGN, "block_M=32,64", "block_N=128,256")) == 4


def test_a_candidate_that_the_tuner_discards_is_not_the_base(project):
    tuner = "@tilelang.autotune(configs=[{'rows': 8}, {'rows': 64}, {'rows': 512}])\n@tilelang.jit"
    records = sweep(project, kernel(call="copy(4096)").replace("@tilelang.jit", tuner), "M=1024,2048")
    assert [each["arguments"]["rows"] for each in records] == [64, 64]


def test_tails_and_the_findings_that_they_cause(project):
    source = kernel(call="copy(96, 8)")
    assert [each["tail_share"] for each in sweep(project, source, "rows=16,32")] == [0, 0.25]
    whole, short = sweep(project, kernel(call="copy(96, 8)", blocks="M // (2 * rows)"), "rows=16,32")
    assert (codes(whole), codes(short), short["fits"], short["rank"]) == ([], ["TL542"], True, 2)


def test_findings_follow_the_selection_and_comments(project):
    source = kernel(call="copy(4096, 8)").replace("(rows, 256), dtype)", "(rows, 256), dtype)  # noqa: TL401")
    (record,) = sweep(project, source, "rows=256")
    assert (record["fits"], codes(record)) == (False, [])


@pytest.mark.parametrize(
    ("source", "statement"),
    [
        (kernel(first="assert M % rows == 0", call="copy(64, 8)"), "assert M % rows == 0"),
        (kernel(first="if M % rows: raise ValueError", call="copy(64, 8)"), "raise ValueError"),
        (kernel("M, dtype='float32'", first="rows = 8; assert M % rows == 0", call="copy(64)"), "assert M % rows == 0"),
    ],
)
def test_a_value_that_the_factory_refuses_comes_last(project, source, statement):
    refused, built = sweep(project, source, "rows=24,16")
    assert (refused["fits"], refused["rank"], built["not_built"]) == (None, 2, None)
    assert refused["not_built"] == f"line 9 of kernel.py stops it: {statement}"


def test_fits_agrees_with_check_in_the_reserved_bytes(project):
    exact, over = sweep(project, kernel(call="copy(6144, 8)"), "rows=192,193")
    assert (exact["usage"]["ub"], exact["fits"], codes(exact)) == (196_608, True, [])
    assert (over["fits"], codes(over)) == (False, ["TL401"])


def test_a_tile_that_idles_cores_does_not_win_on_fewer_transfers(project):
    records = sweep(project, kernel(call="copy(1536, 8)"), "rows=8,32,128")
    assert [each["rank"] for each in records] == [3, 1, 2]
    on_a5 = sweep(project, kernel(call="copy(1536, 8)"), "rows=8,32,128", more=["--platform", "A5"])
    assert [each["rank"] for each in on_a5] == [3, 1, 2]


@pytest.mark.parametrize("value", ["large", "16.5", "-16"])
def test_a_size_that_no_call_gives_takes_whole_numbers(project, value):
    result = project.run("audit", project.write("kernel.py", kernel()), "--set", f"rows=16,{value}")
    assert (result.status, "`rows` is a size, so it takes whole numbers, not" in result.errors) == (2, True)


def test_a_dtype_may_be_spelled_as_in_a_kernel(project):
    records = sweep(project, kernel(), "rows=16", "dtype=T.float16,float32")
    assert [each["usage"]["ub"] for each in records] == [8192, 16384]


def test_a_misspelt_dtype_is_refused(project):
    result = project.run("audit", SOFTSIGN, "--set", "dtype=float32,fp16")
    assert (result.status, "`dtype` is a dtype ('float16' in the code), not 'fp16'" in result.errors) == (2, True)


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("tile_h", "NAME=V1,V2"),
        ("tile_h=", "NAME=V1,V2"),
        ("tile_h=1,,2", "NAME=V1,V2"),
        ("tile_h=__import__('os')", "NAME=V1,V2"),
        ("tile_h=64,tile_w=64", "give each name a --set of its own"),
        ("TILE_H=64", "did you mean `tile_h`?"),
        ("other=64", "the parameters are height, width, tile_h, tile_w"),
        ("tile_h=large", "`tile_h` is a number (128 in the code), not 'large'"),
        ("tile_h=" + ",".join(map(str, range(5000))), "5,000 combinations"),
    ],
    ids=lambda text: text[:20],
)
def test_a_wrong_setting_is_named(project, setting, message):
    result = project.run("audit", OVERFLOW, "--set", setting)
    assert (result.status, result.output, message in result.errors) == (2, "", True)


def test_the_table_is_ranked_and_says_by_what(project):
    output = project.run("audit", OVERFLOW, "--set", "tile_h=128,96,64").output
    assert [line.split() for line in output.splitlines()[3:7]] == [
        ["#", "tile_h", "Fits", "UB", "Tails", "DMA", "Cores", "Findings"],
        ["1", "64", "yes", "████████░░░░", "63%", "none", "256", "48", "none"],
        ["2", "96", "yes", "███████████░", "94%", "none", "160", "40", "TL542"],
        ["3", "128", "no", "████████████", "125%", "none", "128", "32", "TL401"],
    ]
    assert "Ranked by counts, not by device time" in output


@pytest.mark.parametrize("columns", [60, 80, 120])
def test_a_narrow_terminal_shortens_the_bars_and_folds_no_number(project, monkeypatch, columns):
    monkeypatch.setattr("tl_lint.apps.audit.terminal._PIPE_WIDTH", columns)
    lines = project.run("audit", OVERFLOW, "--set", "tile_h=128,8", "--layout").output.splitlines()
    assert max(len(line) for line in lines if "ub_overflow" not in line and "tile_w=" not in line) <= columns
    assert any(line.split()[:3] == ["1", "8", "yes"] and "2,048" in line for line in lines)


def layout_of(project, planning):
    body = "".join(
        f"{name} = T.alloc_ub((64, 320), 'float32')\nT.copy(X[0, 0], {name})\nT.copy({name}, Y[0, 0])\n"
        for name in "abc"
    )
    example = in_kernel(body, options=f"pass_configs={{'tl.ascend_memory_planning': {planning}}}")
    (record,) = sweep(project, example.text, more=["--layout"])
    first = next(number for number, line in enumerate(example.text.splitlines(), 1) if "T.copy" in line)
    return [(each["name"], each["offset"], each["lines"][0] - first, each["at_peak"]) for each in record["layout"]]


def test_the_planner_reuses_space_only_once_fresh_space_runs_out(project):
    assert layout_of(project, True) == [("a", 0, 0, True), ("c", 0, 6, False), ("b", 81_920, 3, False)]
    assert "* is alive at the peak of 81,920 bytes" in project.run("audit", "--layout", "kernel.py").output


def test_without_planning_buffers_lie_end_to_end(project):
    assert layout_of(project, False) == [("a", 0, 0, True), ("b", 81_920, 3, True), ("c", 163_840, 6, True)]
    output = project.run("audit", "--layout", "kernel.py").output
    assert "Take 49,408 bytes from a, b or c" in output
    assert "Memory planning is off. At most 81,920 bytes are alive at once." in output


def test_the_layout_is_the_compilers(project):
    python, generated = (
        [(each["name"], each["offset"]) for each in sweep(project, SAMPLES / name, more=["--layout"])[0]["layout"]]
        for name in ("faults/threads_cast_full_count_bad.py", "generated/threads_cast_full_count_bad.ascendc.cpp")
    )
    assert python == generated != []
