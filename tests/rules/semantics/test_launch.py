import pytest

from tests.harness import findings
from tests.rules.dtypes.programs import FLOATS, assert_marked, fixed, only, program, reported
from tl_lint.base.findings import Severity

COPY = """
    u = T.alloc_ub((32, 128), "float32")
    T.copy(X[{}, 0], u)
    T.tile.exp(u, u)
    T.copy(u, Y[0, 0])
"""
TENSOR = 'T.Tensor((64, 128), "float32")'


@pytest.mark.parametrize(
    ("launch", "row", "code"),
    [
        ("2, is_npu=True) as cid", "cid * 32", "TL520"),
        ("2, is_npu=True) as (cid, vid, z)", "0", "TL520"),
        ("2, threads=2, is_npu=True) as (cid, vid)", "0", "TL520"),
        ("2, threads=[1], is_npu=True) as (cid,)", "0", "TL520"),
        ("2, 2, is_npu=True) as (bx, by)", "0", "TL521"),
        ("2, threads=128, is_npu=True) as cid", "0", "TL521"),
        ("2, threads=(1, 2), is_npu=True) as cid", "0", "TL521"),
        ("2) as (cid, vid)", "0", "TL521"),
        ("2, is_npu=True) as (cid, _)", "cid", None),
        ("2, is_npu=True) as ids", "ids[0] * 32", None),
        ("2, is_npu=True) as cid", "0", None),
        ("2, is_npu=True)", "0", None),
        ("2, threads=None, is_npu=True) as (cid, vid)", "cid", None),
        ("2, threads=2, is_npu=True) as (cid)", "cid * 32", None),
        ("2, threads=[2], is_npu=True) as cid", "cid", None),
        ("2, threads=unknown, is_npu=True) as (cid, vid)", "0", None),
    ],
)
def test_launch(launch, row, code):
    text = program(COPY.format(row), launch=f"T.Kernel({launch}", before="from elsewhere import unknown")
    assert reported(text) == ([(9, code)] if code else [])


def test_a_missing_is_npu_that_still_compiles_is_a_warning():
    assert only("TL521", program(COPY.format(0), launch="T.Kernel(2) as cid")).severity is Severity.WARNING


def test_unpacking_fixes():
    assert "as (cid, _):" in fixed("TL520", program(COPY.format("cid"), launch="T.Kernel(2, is_npu=True) as cid"))
    launch = "T.Kernel(2, threads=2, is_npu=True) as (cid, vid)"
    assert "as cid:" in fixed("TL520", program(COPY.format("cid"), launch=launch))
    assert only("TL520", program(COPY.format("vid"), launch=launch)).fix is None


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ("out_idx=[4]", "TL530"),
        ("out_idx=-5", "TL530"),
        ("out_idx=(2,)", "TL530"),
        ("out_idx=[1]", "TL530"),
        ("out_idx=[2], workspace_idx=[7]", "TL530"),
        ("out_idx=[0]", "TL531"),
        ("out_idx=-4", "TL531"),
        ("out_idx=[2], workspace_idx=[0]", "TL531"),
        ("out_idx=[2]", None),
        ("out_idx=-2, workspace_idx=[-1]", None),
        ("out_idx=[2, 3]", None),
        ("out_idx=[]", None),
        ("out_idx=None", None),
        ("out_idx=unknown", None),
        ("**unknown", None),
        ("", None),
    ],
)
def test_indexes(options, code):
    parameters = f"X: {TENSOR}, n: T.int32, Y: {TENSOR}, Spare: {TENSOR}"
    text = program(COPY.format("n"), parameters=parameters, options=options, before="from elsewhere import unknown")
    assert reported(text) == ([(5, code)] if code else [])


def test_indexes_at_a_compile_call():
    text = program(COPY.format(0), after="tilelang.compile(build(), [0])  #! TL531").replace("@tilelang.jit()", "")
    assert_marked(text)
    assert "compile(build(), [1])" in fixed("TL531", text)


def test_a_tensor_that_unseen_code_may_write():
    assert findings("TL531", program([COPY.format(0), "f(X)"], options="out_idx=[0]", before="from m import f")) == []


def test_index_fixes():
    assert "out_idx=[-1]" in fixed("TL531", program(COPY.format(0), options="out_idx=[-2]"))
    assert "out_idx=[-1]" in fixed("TL530", program(COPY.format(0), options="out_idx=(-1,)"))


@pytest.mark.parametrize(
    ("parameter", "line", "is_unused"),
    [
        ("scale: T.float32", "pass  # scale", True),
        (f"Bias: {TENSOR}", "pass", True),
        ('Lengths: T.Tensor((size,), "int32")', "u[0, 0] = size", False),
        ("scale: T.float32", "T.tile.mul(u, u, scale)", False),
        (f"Bias: {TENSOR}", "if False:\n    T.copy(Bias[0, 0], u)", False),
        (f"_Bias: {TENSOR}", "pass", False),
    ],
)
def test_unused_parameter(parameter, line, is_unused):
    text = program([COPY.format(0), line], parameters=f"{FLOATS}, {parameter}", before='size = T.symbolic("size")')
    assert reported(text, "TL532") == [(8, "TL532")] * is_unused
