import pytest

from tests.harness import SAMPLES, findings
from tests.rules.dtypes.programs import fixed, only, program, reported
from tl_lint.base.findings import Safety
from tl_lint.rules import Example


def gemm(inputs='"float16"', acc='"float32"', *, allocator="alloc_L0C", output='"float16"', product=None, **options):
    body = f"""
        a = T.alloc_shared((64, 64), {inputs})
        acc = T.{allocator}((64, 64), {acc})
        T.copy(A, a)
        {product or "T.gemm_v0(a, a, acc, init=True)"}
        T.copy(acc, C)
    """
    return program(body, parameters=f"A: T.Tensor((64, 64), {inputs}), C: T.Tensor((64, 64), {output})", **options)


@pytest.mark.parametrize("allocator", ["alloc_L0C", "alloc_fragment"])
@pytest.mark.parametrize("inputs", ["float16", "bfloat16", "float32", "int8"])
@pytest.mark.parametrize("acc", ["float16", "bfloat16", "float", "float32", "int32", "int8"])
def test_every_pair(allocator, inputs, acc):
    needed = "int32" if inputs == "int8" else "float32"
    found = findings("TL301", gemm(repr(inputs), repr(acc), allocator=allocator))
    is_right = acc == needed or (acc, needed) == ("float", "float32")
    assert [f"Allocate it as {needed}" in each.message for each in found] == ([] if is_right else [True])


def test_names_the_argument_and_its_call():
    text = gemm(acc="accum", signature='n, accum="float32"', after='build(1)\nbuild(2, accum="float16")')
    finding = only("TL301", text)
    assert "with accum='float16' (called at line 20)" in finding.message
    assert 20 in [each.span.line for each in finding.related]


def test_a_dtype_from_the_neighbouring_test():
    test = "from op import build\n\nfor dtype in ['float32', 'bfloat16']:\n    build(dtype)\n"
    example = Example(gemm("dtype", "dtype", signature="dtype", after=""), "op.py", {"test_op.py": test})
    assert "bfloat16" in only("TL301", example).message


@pytest.mark.parametrize(
    "text",
    [
        gemm(acc="accum", signature="accum", after=""),
        gemm(acc="accum", signature='accum="float16"', after='build("float32")'),
        gemm("dtype", '"int32"', signature="dtype", after=""),
        gemm("d", '"int32" if d == "int8" else "float"', signature="d", after='build("int8")\nbuild("float16")'),
        gemm(acc='"float16"', allocator="alloc_fragment", product="T.gemm(a, a, acc)", launch="T.Kernel(1) as bx"),
    ],
    ids=["unknown", "default not used", "unknown inputs", "chosen by inputs", "gpu"],
)
def test_silent(text):
    assert findings("TL301", text) == []


def test_unknown_inputs_still_rule_out_sixteen_bits():
    assert "only in float32, or in int32" in only("TL301", gemm("d", '"float16"', signature="d", after="")).message


@pytest.mark.parametrize("allocator", ["alloc_L0C", "alloc_fragment"])
@pytest.mark.parametrize("product", ["T.gemm(a, a, acc, initC=True)", "T.npuir_dot(a, a, C=acc)"])
def test_npuir(allocator, product):
    options = {"allocator": allocator, "product": product, "options": 'target="npuir"'}
    assert reported(gemm(acc='"float16"', **options)) == [(11, "TL301")]
    assert reported(gemm(**options)) == []


def test_mainline_950():
    def text(acc):
        product = "T.gemm(a, a, acc, transpose_B=True, clear_accum=True)"
        written = gemm(acc=acc, allocator="alloc_l0c", product=product, launch="T.Kernel(1) as bx")
        return written.replace("tilelang.language", "tilelang.ascend.language").replace("alloc_shared", "alloc_l1")

    assert reported(text('"float16"')) == [(11, "TL301")]
    assert reported(text('"float32"')) == []


def test_fix_changes_a_literal_in_its_own_quotes():
    assert "T.alloc_L0C((64, 64), 'float32')" in fixed("TL301", gemm(acc="'float16'"))
    assert only("TL301", gemm(acc="'float16'")).fix.safety is Safety.SAFE


def test_fix_changes_a_default_that_serves_only_the_accumulator():
    assert fixed("TL301", gemm(acc="acc_t", signature='acc_t="float16"')) == gemm(
        acc="acc_t", signature='acc_t="float32"'
    )


def test_fix_leaves_a_shared_name_alone():
    assert fixed("TL301", gemm("d", "d", signature='d="float16"')) == gemm("d", '"float32"', signature='d="float16"')


def test_fix_is_unsafe_when_the_output_must_change_too():
    assert only("TL301", gemm('"int8"', '"float32"')).fix.safety is Safety.UNSAFE


def test_no_fix_when_callers_need_different_accumulators():
    assert only("TL301", gemm("d", "d", signature="d", after='build("int8")\nbuild("float16")')).fix is None


FAULTS = {"gemm_accum_dtype": "TL301", "boolop_in_kwarg": "TL501", "out_idx_wrong": "TL531"}


@pytest.mark.parametrize("path", sorted((SAMPLES / "cases").glob("*.py")), ids=lambda path: path.stem)
def test_samples(path):
    code = FAULTS.get(path.stem.removesuffix("_bad"))
    lines = enumerate(path.read_text().split("\n"), 1)
    assert reported(path) == [(number, code) for number, line in lines if code and "# FAULT" in line]


@pytest.mark.parametrize("allocator", ["alloc_L0C", "alloc_fragment"])
@pytest.mark.parametrize("inputs", ["float16", "bfloat16", "int8"])
@pytest.mark.parametrize(
    ("acc", "before"),
    [
        ("ACC[d]", 'ACC = {"float16": "float", "bfloat16": "float32", "int8": "int32"}'),
        ("wide(d)", 'def wide(d):\n    return "int32" if d.startswith("int") else "float32"'),
        ("wide(d)", "from elsewhere import wide"),
    ],
    ids=["table", "helper", "unseen helper"],
)
def test_an_accumulator_chosen_for_its_inputs(allocator, inputs, acc, before):
    text = gemm("d", acc, allocator=allocator, signature="d", before=before, after=f"build({inputs!r})")
    assert findings("TL301", text) == []
