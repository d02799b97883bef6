"""`make_kernel()`, and how the kernel is compiled."""

import ast
import sys

import pytest

from tl_lint.fixers import Refusal

from .scripts import GEMM, HEAD, PLAIN, SCALE, SHIFT, case_of, convert, function, scaled

BODY = """\
    @T.prim_func
    def main(X: T.Tensor((2, N), "float32"), Y: T.Tensor((2, N), "float32")):
        with T.Kernel(1, is_npu=True) as (cid, vid):
            row = T.alloc_ub((N,), "float32")
            T.copy(X[vid, 0], row)
            T.copy(row, Y[vid, 0])

    return main
"""


@pytest.fixture(scope="module")
def plain():
    return convert(SCALE + PLAIN)


def test_arguments_are_bound_at_the_top_and_shapes_written_out(plain):
    assert function(plain, "make_kernel").startswith(
        'def make_kernel():\n    """Doubles a matrix."""\n'
        "    M = 8\n    N = 64\n    dtype = 'float'\n    blocks = M // 2\n"
    )
    assert "X: T.Tensor((8, 64), 'float32')" in function(plain, "make_kernel")
    assert "tilelang.jit(" not in plain.text


def test_comments_constants_and_macros_come_along(plain):
    for part in ("# 每个向量核处理一行", "multiply(row)  # in place", "FACTOR = 2.0", "@T.macro\ndef multiply(row):"):
        assert part in plain.text


def test_pass_configs_and_outputs_are_kept(plain):
    configs = {"tl.ascend_auto_sync": True, "tl.ascend_auto_cv_combine": True}
    assert f"SimulatedKernel(make_kernel, out_idx=[-1], pass_configs={configs})" in case_of(plain)


def test_the_script_needs_only_what_tilelang_needs(plain):
    imports = [node for node in ast.walk(ast.parse(plain.text)) if isinstance(node, (ast.Import, ast.ImportFrom))]
    roots = {(getattr(node, "module", None) or node.names[0].name).partition(".")[0] for node in imports}
    assert roots - sys.stdlib_module_names == {"numpy", "tilelang", "torch"}
    assert plain.text.index("CAMODEL = load_camodel()") < plain.text.index("import tilelang")


@pytest.mark.parametrize(
    ("dtype", "accumulator", "written"),
    [("float16", "float16", "'float32'"), ("float16", "float", "accumulator"), ("int8", "int32", "accumulator")],
)
def test_only_a_16_bit_accumulator_is_widened(dtype, accumulator, written):
    text = GEMM.replace('dtype="float16", accumulator="float16"', f'dtype="{dtype}", accumulator="{accumulator}"')
    generated = convert(text)
    assert f"T.alloc_L0C((M, N), {written})" in function(generated, "make_kernel")
    assert any("L0C" in note for note in generated.notes) == (accumulator == "float16")


def test_symbolic_sizes_stay_symbolic():
    assert "X: T.Tensor((rows, 64), 'float32'), amount: T.float32" in function(convert(SHIFT), "make_kernel")


@pytest.mark.parametrize(
    "text",
    [
        f"def build(N):\n{BODY}\nkernel = tilelang.compile(build(32), out_idx=1, pass_configs=CONFIGS)",
        f"def build(N):\n{BODY}\nkernel = tilelang.jit(out_idx=1, pass_configs=CONFIGS)(build)(32)",
        "def outer(N):\n    @tilelang.jit(out_idx=1, pass_configs=CONFIGS)\n    def build():\n"
        + "".join(f"    {line}\n" for line in BODY.splitlines())
        + "    return build()\nkernel = outer(32)",
        f"@tilelang.jit(out_idx=1, pass_configs=CONFIGS)\ndef build():\n{BODY}\nfor N in (32, 64):\n    build()",
        "N = 32\n"
        + "".join(f"{line[4:]}\n" for line in BODY.splitlines()[:-1])
        + "kernel = tilelang.compile(main, out_idx=1, pass_configs=CONFIGS)",
        f"@tilelang.jit(out_idx=1, pass_configs=CONFIGS)\ndef make_kernel(N):\n{BODY}\nkernel = make_kernel(32)",
    ],
    ids=["compile", "jit as a call", "nested", "loop global", "top level", "named make_kernel"],
)
def test_other_ways_to_define_a_kernel(text):
    generated = convert(f"{HEAD}\n{text}\n")
    assert "T.Tensor((2, 32), 'float32')" in function(generated, "make_kernel")
    assert "N = 32" in generated.text
    assert "out_idx=[1], pass_configs={'tl.ascend_auto_sync': True" in case_of(generated)


def test_operations_that_pto_lacks_are_reported():
    notes = convert(SCALE.replace("T.tile.mul(row, row, FACTOR)", "T.tile.sin(row, row)") + PLAIN).notes
    assert any(note.startswith("warning:") and "`T.tile.sin` (line 11)" in note for note in notes)


@pytest.mark.parametrize(
    ("text", "line", "reason", "flag"),
    [
        ("import torch\n", 1, "no TileLang kernel", None),
        (SCALE, 15, "`M` has no value", "--set M=128 --set N=128"),
        (scaled("import os\nscale(int(os.environ['ROWS']), 64)"), 32, "value of `M`", "--set M=128"),
        (SHIFT[: SHIFT.index("def shift(")] + "shift_kernel(64)", 13, "size `rows`", "--set rows=128"),
        (
            SCALE.replace("=CONFIGS", "=load()") + PLAIN,
            14,
            "pass configs are not known",
            "--set for what they are worked out from, or write them out",
        ),
        (SCALE.replace("[-1]", "[2]") + PLAIN, 14, "out of range", None),
        (SCALE.replace("FACTOR = 2.0", "FACTOR = torch.npu.device_count()") + PLAIN, 6, "NPU", "--set FACTOR=128"),
    ],
)
def test_refusals_name_the_reason_the_line_and_the_flag(text, line, reason, flag):
    with pytest.raises(Refusal, match=reason) as refused:
        convert(text)
    assert (refused.value.line, refused.value.flag) == (line, flag)


def test_gpu_kernels_are_refused():
    text = "import tilelang\nimport tilelang.language as T\n@tilelang.jit\ndef build(N):\n" + BODY + "build(4)\n"
    with pytest.raises(Refusal, match="GPU"):
        convert(text.replace("is_npu=True", "threads=128").replace("alloc_ub", "alloc_shared"))
