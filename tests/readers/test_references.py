"""The host rules, the section rules and the fixers agree on what a reference and a comparison are."""

import pytest

from tests.harness import document_of, findings
from tests.rules.host.programs import codes, program
from tests.rules.sections.folders import in_example, in_operator, warnings
from tl_lint.readers.host.model import host_of
from tl_lint.readers.program import program_of
from tl_lint.readers.torch.references import names_a_reference

CASE = """
x = torch.randn(64, 256).npu()
torch.testing.assert_close(op(x), {}(x))
"""
RATIO = "((y - ref).abs() <= 2**-14 + 2**-9 * ref.abs()).float().mean()"


def references(code):
    return host_of(program_of(document_of(program(code)))).roles.references.names


@pytest.mark.parametrize(
    "name",
    ["ref", "_ref_gemm", "gemm_ref2", "GoldenModel", "naive_scan", "baseline", "forward_native", "expected_out"],
)
def test_names_of_references(name):
    assert names_a_reference(name)


@pytest.mark.parametrize(
    "name",
    ["reflect_pad", "refine", "preference", "native_sparse_attention", "test_ref", "run_ref_check", "expected_shape"],
)
def test_names_of_other_things(name):
    assert not names_a_reference(name)


def test_a_reference_is_known_by_its_use():
    code = "def op(x):\n    return build()(x)\ndef plain(x):\n    return x.exp()\n"
    assert references(code + CASE.format("plain")) == {"plain"}


def test_what_serves_both_sides_is_no_reference():
    code = """
        def make():
            return torch.randn(64, 256)
        def widen(t):
            return t.cpu().double()
        x = make()
        torch.testing.assert_close(widen(build()(x.npu())), widen(x.exp()))
        """
    assert references(code) == set()


def test_a_fallback_to_an_unnamed_reference_is_reported_at_its_call():
    code = "def plain(x):\n    return x.exp().contiguous() + 1\n"
    code += "def op(x):\n    if x.shape[0] == 1:\n        return plain(x)\n    return build()(x)\n"
    (finding,) = findings(("TL10", "TL11"), program(code + CASE.format("plain")))
    assert finding.message.startswith("`plain()` falls back to PyTorch")


def test_a_helper_that_feeds_a_launch_does_not_hide_its_wrapper():
    code = "def to_ref_layout(x):\n    return x.float()\ndef op(x):\n    return build()(to_ref_layout(x))\n"
    assert codes(program(code + "op(torch.randn(64, 256).half().npu())")) == ["TL103"]


def test_a_test_needs_no_telling_name_for_its_reference():
    example = in_example("golden_softsign", "plain", "ref", "z")
    assert warnings(example) == []


def test_a_function_that_launches_is_no_reference_in_an_operator():
    assert warnings(in_operator("", "\n\ndef golden_gate(x):\n    return softsign(64, 128, 64, 128)(x)\n")) == []


def test_an_operator_and_a_test_read_a_name_alike():
    assert warnings(in_operator("", "\n\ndef naive_softsign(x):\n    return x / (1 + x.abs())\n")) == ["TL702"]


def test_a_check_by_hand_needs_no_telling_names():
    unnamed = (f"ratio = {RATIO}", "gap = (y - ref).abs()\n        ratio = gap.max()", "ratio >= 0.99", "ratio < 0.01")
    assert warnings(in_example(*unnamed)) == []
    assert "TL713" in warnings(in_example(*unnamed, "assert ratio < 0.01", "print(ratio)"))


@pytest.mark.parametrize("call", ["torch.testing.assert_close", "tilelang.testing.torch_assert_close"])
def test_each_closeness_assertion_is_known_to_the_section_rules(call):
    assert warnings(in_example("assert ratio >= 0.99", f"{call}(y, ref)")) == ["TL742"]


def test_each_comparison_is_test_code_in_an_operator():
    assert warnings(in_operator("", "\nimport numpy\n\nnumpy.testing.assert_array_equal(1, 1)\n")) == ["TL702"]
