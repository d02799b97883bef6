"""A defect that a later compiler mends is an error only where the version is known to have it."""

import pytest

from tl_lint.rules._examples import AUTOMATIC, in_kernel

GEMM = """
    a = T.alloc_L1(({m}, 128), "float16")
    b = T.alloc_L1({b}, "float16")
    c = T.alloc_L0C(({m}, {n}), "float32")
    T.gemm_v0(a, b, c, transpose_B={transposed}, init=True)
"""
PROGRESSION = in_kernel('x = T.alloc_ub((64,), "float32")\nT.tile.arith_progression(x, 0, 1)').text
TILE = "def arith_progression(buffer, first_value, diff_value, count{}):\n    pass\n"


def gemm(m=32, n=512, transposed=False, target="ascendc"):
    body = GEMM.format(m=m, n=n, b=(n, 128) if transposed else (128, n), transposed=transposed)
    return in_kernel(body, options=f'target="{target}", pass_configs={AUTOMATIC}').text


def reported(project, code, text):
    project.write("examples/op.py", text)
    return [(each["line"], each["severity"]) for each in project.findings("--select", code, "examples/op.py")]


def configure(project, version):
    project.write("pyproject.toml", f'[tool.tl-lint]\ntilelang-version = "{version}"\n' if version else "")


@pytest.mark.parametrize(
    ("version", "on_gemm", "on_progression"),
    [
        (None, "warning", "warning"),
        ("0.1.4", "error", "error"),
        ("0.1.4+cann850", "error", "error"),
        ("0.1.4.post1312", None, "error"),
        ("0.1.4.post1585", None, None),
        ("0.1.5", None, None),
    ],
)
def test_the_setting_decides(project, version, on_gemm, on_progression):
    configure(project, version)
    assert reported(project, "TL404", gemm()) == ([(13, on_gemm)] if on_gemm else [])
    assert reported(project, "TL512", PROGRESSION) == ([(11, on_progression)] if on_progression else [])


@pytest.mark.parametrize("version", [None, "0.1.5"])
@pytest.mark.parametrize(
    "text", [gemm(target="pto"), gemm(transposed=True), gemm(m=512, n=32)], ids=["pto", "B.T", "M"]
)
def test_what_fails_on_every_version_stays_an_error(project, version, text):
    configure(project, version)
    assert reported(project, "TL404", text) == [(13, "error")]


@pytest.mark.parametrize("root", [".", "vendor"], ids=["enclosing", "tilelang-path"])
def test_a_checkout_shows_its_version_by_its_sources(project, root):
    project.write("pyproject.toml", '[tool.tl-lint]\ntilelang-path = "vendor"\n' if root == "vendor" else "")
    project.write(f"{root}/VERSION", "0.1.4\n")
    project.write(f"{root}/tilelang/language/ascend.py", "")
    project.write(f"{root}/tilelang/language/ascend_tile.py", TILE.format(""))
    assert reported(project, "TL404", gemm()) == [(13, "error")]
    project.write(f"{root}/src/tl_templates/ascend/common.h", "constexpr uint32_t nTile = 128;\n")
    assert (reported(project, "TL404", gemm()), reported(project, "TL512", PROGRESSION)) == ([], [(11, "error")])
    project.write(f"{root}/tilelang/language/ascend_tile.py", TILE.format(": PrimExpr | None = None"))
    assert reported(project, "TL512", PROGRESSION) == []


def test_a_version_that_cannot_be_read(project):
    configure(project, "latest")
    project.write("op.py", gemm())
    result = project.run("check")
    assert (result.status, "`tilelang-version` should be like" in result.errors) == (2, True)
