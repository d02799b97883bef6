import pytest

from tests.harness import findings

SCRIPT = """
import os
import tilelang
import tilelang.language as T
import outside

CONFIGS = {{"tl.ascend_auto_sync": True, "tl.ascend_auto_cv_combine": True}}

@tilelang.jit(out_idx=[1], pass_configs={configs})
def rows(width, scale=2.0):
    @T.prim_func
    def main(X: T.Tensor((2, width), "float32"), Y: T.Tensor((2, width), "float32")):
        with T.Kernel(1, is_npu=True) as (cid, vid):
            row = T.alloc_ub((width,), "float32")
            bias = T.alloc_ub((width,), "float32")
            T.copy(X[vid, 0], row)
            {statement}
            T.tile.mul(row, row, scale)
            {use}
            T.copy(row, Y[vid, 0])
    return main

{call}
"""
CONFIGS_LINE, SIZE_LINE, STATEMENT_LINE, USE_LINE, CALL_LINE = 8, 11, 16, 18, 22


def script(call="rows(64)", statement="pass", use="pass", configs="CONFIGS"):
    return SCRIPT.format(call=call, statement=statement, use=use, configs=configs)


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        (script("rows(outside.WIDTH + outside.size())"), CALL_LINE, "from outside the checked code"),
        (script(""), SIZE_LINE, "for want of `width`"),
        (script(statement="T.tile.novel_experiment(row, row)"), STATEMENT_LINE, "`tile.novel_experiment` is not"),
        (script(statement="outside.polish(row)"), STATEMENT_LINE, "`outside.polish` is not modelled"),
        (script(statement="del bias"), STATEMENT_LINE, "cannot be read"),
        (script(configs="outside.CONFIGS"), CONFIGS_LINE, "compile options"),
        (script("rows(64)(*outside.tensors())"), CALL_LINE, "arguments of this launch"),
        (script("for width in range(8, 80_000, 8): rows(width % 512 + 8 * width)"), CALL_LINE, "were not checked"),
    ],
    ids=["size", "no call", "operation", "function", "statement", "options", "launch", "limit"],
)
def test_the_line_and_the_reason(text, line, words):
    assert [each.span.line for each in findings("TL005", text) if words in each.message] == [line]


@pytest.mark.parametrize(
    "text",
    [
        script(),
        script("rows(64, outside.SCALE)"),
        script("rows(int(os.environ.get('WIDTH', 64)))"),
        script("for width in (64, 128): rows(width)"),
        script("rows(64); outside.report()"),
        script("def launch(x): return rows(64)(x)"),
        script(statement="if scale > 4: T.tile.abs(row, row)"),
        script("import torch; rows(64)(*[torch.ones(2, 64).npu()])"),
        "import tilelang\nx = 1\n",
    ],
    ids=["plain", "scale", "default", "cases", "host call", "wrapper", "branch", "known star", "no kernel"],
)
def test_what_hides_nothing(text):
    assert findings("TL005", text) == []


@pytest.mark.parametrize(
    ("statement", "lines"),
    [
        ("T.tile.novel_experiment(row, row)", [USE_LINE]),
        ("outside.polish(row, 3, mode='fast')", [USE_LINE]),
        ("outside.synchronise()", [USE_LINE]),
        ("T._src_code('row.SetValue(0, 1);')", [USE_LINE]),
        ("T.tile.novel_experiment(bias, row)", []),
        ("outside.polish({'into': [bias]})", []),
        ("outside.polish(bias[0:8])", []),
        ("T.evaluate(outside.call(bias.access_ptr('w')))", []),
        ("T._src_code('bias.SetValue(0, 1);')", []),
        ("T._src_code(outside.CODE)", []),
        ("T.tile.abs(bias if outside.FLAG else row, row)", []),
    ],
)
def test_an_unknown_call_hides_only_the_buffers_that_it_touches(statement, lines):
    text = script(statement=statement, use="T.tile.add(row, row, bias)")
    assert [each.span.line for each in findings("TL540", text)] == lines


def test_the_sizes_that_are_wanted_are_named_in_a_fixed_order():
    text = script("").replace("rows(width,", "rows(a, b, c, d, e, f,").replace("width", "a + b + c + d + e + f")
    assert "for want of `a`, `b`, `c` and `d`," in findings("TL005", text)[0].message


def test_the_summary_counts_kernels_with_a_cold_cache_and_a_warm_one(project):
    project.write("known.py", script())
    project.write("unknown.py", script("rows(outside.WIDTH)"))
    for _ in range(2):
        said = project.run("check").errors
        assert "nothing to report. 1 kernel fully checked, 1 partly: `--select unchecked` says why." in said


def test_an_import_that_does_not_parse_is_named(project):
    project.write("outside.py", "WIDTH = = 64\n")
    project.write("op.py", script("rows(outside.WIDTH)"))
    said = project.run("check", "op.py").errors
    assert "outside.py cannot be parsed" in said
    assert "0 kernels fully checked, 1 partly" in said
