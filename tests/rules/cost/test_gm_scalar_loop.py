from textwrap import dedent, indent

import pytest

from tests.harness import SAMPLES, findings
from tl_lint.rules import Example

PROGRAM = """\
import tilelang
import tilelang.language as T


@tilelang.jit(out_idx=[-1])
def build(rows, width):
    N = T.symbolic("N")

    @T.prim_func
    def main(
        X: T.Tensor((rows, width), "float32"),
        Long: T.Tensor((N,), "float32"),
        Index: T.Tensor((rows, width), "int32"),
        Y: T.Tensor((rows, width), "float32"),
    ):
        with T.Kernel(rows // 2, is_npu=True) as (cid, vid), T.Scope("V"):
            row = cid * 2 + vid
            x = T.alloc_ub((width,), "float32")
            y = T.alloc_ub((width,), "float32")
            n = T.alloc_ub((width,), "int32")
{body}

    return main


{call}
"""
ELEMENTWISE = "for c in T.serial(width):\n    x[c] = X[row, c]"


def program(body, call="build(64, 1024)"):
    return Example(PROGRAM.format(body=indent(dedent(body).strip("\n"), " " * 12), call=call))


def test_the_sample_reports_its_accesses_at_the_fault():
    path = SAMPLES / "cases/gm_scalar_loop_bad.py"
    (finding,) = findings("TL201", path)
    assert "2,097,152 scalar accesses" in finding.message
    assert "# FAULT" in path.read_text().splitlines()[finding.span.line - 1]


@pytest.mark.parametrize("path", sorted(SAMPLES.glob("cases/*_good.py")), ids=lambda path: path.stem)
def test_no_good_sample_has_a_cost_warning(path):
    assert [finding.code for finding in findings("TL20", path)] == []


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (ELEMENTWISE, "`X` is read in GM one element at a time: 65,536 scalar"),
        ("for c in range(width):\n    Y[row, c] = x[c]", "`Y` is written in GM one element at a time: 65,536 "),
        ("for c in range(width):\n    Y[row, c] = X[row, c] * 2.0", "`X` and `Y` are read and written"),
        ("for c in range(width):\n    Y[row, c] += 1.0", ": 131,072 "),
        ("for c in range(width):\n    n[c] = Index[row, c]", ": 65,536 "),
        ("for c in range(width):\n    x[c] = X[row, Index[row, c]]", ": 131,072 "),
        ("for c in range(width):\n    value = X[row, c]\n    x[c] = value", ": 65,536 "),
        ("for c in range(width):\n    if c < 100:\n        x[c] = X[row, c]", ": 6,400 "),
        ("if vid == 0:\n    for c in range(width):\n        x[c] = X[row, c]", ": 32,768 "),
        ("for c in range(row * 16):\n    x[c] = X[row, c]", ": 32,256 "),
        ("for c in range(width):\n    x[c] = T.if_then_else(c < 512, X[row, c], 0.0)", ": 32,768 "),
        ("for a, b in T.grid(32, 32):\n    x[a * 32 + b] = X[row, b * 32 + a]", ": 65,536 "),
        ("for c in T.Parallel(width):\n    x[c] = 1.0 - X[row, c]", ": 65,536 "),
        ("for c in range(width):\n    if c < N:\n        x[c] = Long[c]", ": up to 65,536 "),
        ("for c in range(N):\n    x[0] = x[0] + Long[c]", ": N * 64 scalar accesses"),
        ("for c in range(Index[row, 0]):\n    x[c] = X[row, c]", "grows with the tensor"),
    ],
)
def test_reports(body, words):
    (finding,) = findings("TL201", program(body))
    assert words in finding.message


@pytest.mark.parametrize(
    "body",
    [
        "T.copy(X[row, 0], x)",
        "for r in range(rows):\n    T.copy(X[r, 0], x)",
        "for c in range(width):\n    y[c] = x[width - 1 - c]",
        "x[0] = X[row, 0]",
        "length = Index[row, 0]\nfor c in range(length):\n    y[c] = x[c]",
        "for c in range(4):\n    x[c] = X[row, c]",
        "for c in range(width):\n    if c == 0:\n        x[c] = X[row, c]",
        "if row == 0:\n    for c in range(width):\n        x[c] = X[0, c]",
        "for r in range(width):\n    T.copy(X[Index[row, r], 0], x)",
        "for c in T.Parallel(width):\n    x[c] = X[row, c]",
        "for c in T.Parallel(width):\n    Y[row, c] = x[c] * 2.0",
        "for c in range(width):\n    if c >= N:\n        Y[row, c] = 0.0",
        "for c in range(width):\n    if n[c] == 7:\n        Y[row, c] = 0.0",
        "for c in range(T.min(Index[row, 0], 8)):\n    x[c] = X[row, c]",
        "for c in range(width):\n    unused = X[row, c]",
        "if width < 16:\n    for c in range(8):\n        x[c] = X[row, c]",
        "for c in range(width):\n    if c >= 4:\n        T.loop_break()\n    x[c] = X[row, c]",
        "for c in range(width):\n    x[c] = X[row, c]\n    if c >= 4:\n        T.loop_break()",
        "for c in range(width):\n    x[c] = X[row, c]\n    if x[c] > 0.0:\n        T.loop_break()",
    ],
)
def test_stays_silent(body):
    assert findings("TL201", program(body)) == []


def test_an_access_before_a_break_is_counted_up_to_the_trip_that_breaks():
    body = "for c in range(width):\n    x[c] = X[row, c]\n    if c >= 99:\n        T.loop_break()"
    assert " 6,400 scalar accesses" in findings("TL201", program(body, "build(64, 1024)"))[0].message


def test_a_few_index_reads_for_each_block_are_fine_in_a_large_grid():
    body = "for k in range(4):\n    T.copy(X[Index[row, k], 0], x)"
    assert findings("TL201", program(body, "build(65536, 8)")) == []


def test_an_index_read_for_every_short_row_is_not():
    body = "for k in range(rows):\n    T.copy(X[Index[k, 0], 0], x)"
    assert "1,048,576" in findings("TL201", program(body, "build(1024, 8)"))[0].message


def test_small_test_sizes_do_not_hide_a_loop_over_the_tensor():
    (finding,) = findings("TL201", program(ELEMENTWISE, "build(4, 64)"))
    assert "256 scalar accesses" in finding.message
    assert "more as the tensor grows" in finding.message


def test_a_factory_that_nothing_calls_gets_a_formula():
    (finding,) = findings("TL201", program(ELEMENTWISE, ""))
    assert "(rows // 2) * width * 2 scalar accesses" in finding.message


def test_several_calls_give_one_finding_with_the_largest_count():
    (finding,) = findings("TL201", program(ELEMENTWISE, "build(64, 1024)\nbuild(128, 1024)\nbuild(2, 64)"))
    assert "131,072" in finding.message
    assert "rows=128" in finding.message


def test_the_threshold_is_configurable():
    few = program("for c in range(4):\n    x[c] = X[row, c]")
    assert [len(findings("TL201", few, gm_scalar_threshold=limit)) for limit in (255, 256)] == [1, 0]


@pytest.mark.parametrize(
    "body",
    [
        "for c in T.serial(width):\n    y[c] = x[n[c]]",
        "for c in T.serial(2):\n    x[c] = X[row, c]",
        "if width < 0:\n    for c in T.serial(width):\n        x[c] = X[row, c]",
    ],
    ids=["gather within UB", "two elements a row", "dead branch"],
)
def test_loops_that_stay_under_the_threshold(body):
    assert findings("TL201", program(body)) == []
