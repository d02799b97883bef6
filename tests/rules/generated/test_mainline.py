"""The source that mainline TileLang generates for the Ascend 950. The samples are the compiler's own."""

import re

import pytest

from tests.harness import SAMPLES, document_of, findings
from tests.rules.generated.mainline_kernels import KERNELS
from tl_lint import check_kernel
from tl_lint.apps.audit.data import as_data
from tl_lint.apps.audit.record import audits_of
from tl_lint.fixers import Refusal, convert_for_simulator
from tl_lint.rules import Example

FOLDER = SAMPLES / "generated/ascend950"
SOURCES = {path.name.partition(".")[0]: path.read_text() for path in FOLDER.glob("*.cpp")}
FAULTY_LINES = {"scalar_load": 7, "scalar_update": 7, "short_copies": 10, "half_accumulator": 14}


def found(text):
    return [(each.code, each.span.line) for each in findings("TL8", Example(text, "kernel.cpp"))]


def audit(name):
    (only,) = audits_of(document_of(Example(SOURCES[name], "kernel.cpp")))
    return as_data(only)


@pytest.mark.parametrize("name", SOURCES)
def test_a_source_gets_the_findings_of_its_kernel_and_no_other(name):
    expected = [(code, FAULTY_LINES[name]) for code in re.findall(r"# (TL\d+)", KERNELS.get(name, ""))]
    assert found(SOURCES[name]) == expected
    assert found(SOURCES[name].replace("\n", "\r\n")) == expected
    assert [(each.code, each.span.line) for each in check_kernel(SOURCES[name], isolated=True)] == expected


@pytest.mark.parametrize(
    ("old", "new", "codes"),
    [
        ("i < 256", "i < 129", ["TL801"]),
        ("i < 256", "i < 128", []),  # a 32nd of the threshold
        ("((int32_t)block_idx)", "0", []),  # one block has all of it
        ("X[", "((__gm__ float*)X)[", ["TL801"]),
        ("X[", "row[", []),
        ("asc_init();", '#line 12 "kernel.py"\n  asc_init();', ["TL801"]),
        ('extern "C" ', 'extern "C" __schedmode__(1) ', ["TL801"]),
    ],
)
def test_a_block_is_held_to_its_share(old, new, codes):
    assert old in SOURCES["scalar_load"]
    assert [code for code, _ in found(SOURCES["scalar_load"].replace(old, new))] == codes


@pytest.mark.parametrize("lines", [3, 6, 10, 30])
def test_a_source_that_is_cut_short_is_not_taken_for_clean(lines):
    text = "".join(SOURCES["accumulator_clear_wrong_loop_good"].splitlines(keepends=True)[:lines])
    assert [code for code, _ in found(text)] == ["TL806"]


def test_the_audit_has_the_platform_and_claims_no_size():
    mixed, vector = audit("accumulator_clear_wrong_loop_good"), audit("simd_step_skips_lanes_good")
    assert (mixed["target"], mixed["platform"]) == ("ascend", "950")
    assert [(each["name"], each["dtype"]) for each in vector["buffers"]] == [("x", "float32"), ("y", "float32")]
    assert (mixed["capacity"]["ub"], vector["capacity"]["ub"], mixed["capacity"]["l0c"]) == (221_184, 253_952, 262_144)
    assert [mixed["usage"][memory] for memory in ("ub", "l1", "l0a", "l0c")] == [None] * 4
    assert (mixed["cost"]["blocks"], mixed["cost"]["at_most"]["dma_transactions"]) == (None, "blocks * 20")


def test_threads_make_no_scalar_access():
    assert audit("threads_in_gm")["cost"]["gm_scalar_accesses"] == 0
    assert audit("scalar_load")["cost"]["at_most"]["gm_scalar_accesses"] == "blocks * 256"


def test_the_python_for_pto_is_refused_with_the_reason():
    with pytest.raises(ValueError, match='target="pto", and only C\\+\\+ is checked'):
        check_kernel((FOLDER / "manual_missing_flag_good.pto.txt").read_text())


def test_no_simulator_script_is_written():
    with pytest.raises(Refusal, match="lacks the `call` function"):
        convert_for_simulator(document_of(KERNELS["scalar_load"]))
