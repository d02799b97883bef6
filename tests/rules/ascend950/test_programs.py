"""Every default rule, on whole programs in the Ascend 950 dialect."""

import pytest

from tests.harness import SAMPLES, findings
from tl_lint.base.findings import Severity
from tl_lint.rules import all_rules
from tl_lint.targets.toolchain import Dialect

from .faults import FAULTS
from .right import RIGHT


def reported(text):
    return [each for each in findings("TL", text) if each.severity is not Severity.ADVICE]


@pytest.mark.parametrize("name", RIGHT)
def test_a_right_program_is_silent_and_fully_checked(name):
    assert reported(RIGHT[name]) == []
    assert findings("TL005", RIGHT[name]) == []


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_is_reported_on_its_line(name):
    program, expected = FAULTS[name]
    lines = [line.strip() for line in program.text.split("\n")]
    found = sorted({(each.code, each.span.line) for each in reported(program.text)})
    texts = [f"{code} {lines[line - 1]}" for code, line in found]
    assert len(texts) == len(expected), texts
    assert [text[: len(start)] for text, start in zip(texts, expected, strict=True)] == expected


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        ("no depth index", "add `k * 64` in dimension 1."),
        ("the row's counter for the column's", "Put `j` in place of `i`."),
        ("the core's number for the item's", "in dimension 0 must follow what `T.Persistent` gives"),
        ("an item that is not scaled", "start at `[core + wave * 4, 0]`"),
        ("a packed store with a full step", "Step by 64."),
        ("an eager call without its output", "declare outputs with `T.empty`."),
        ("an argument of another rank", "has 1 dimension"),
    ],
)
def test_the_advice_suits_the_fault(name, advice):
    (finding,) = reported(FAULTS[name][0].text)
    assert advice in finding.message


@pytest.mark.parametrize(
    ("name", "code", "line"),
    [
        ("accumulator_clear_wrong_loop", "TL586", 31),
        ("atomic_into_empty", "TL555", 25),
        ("manual_missing_flag", "TL613", 25),
        ("parallel_outside_vf", "TL560", 20),
        ("simd_step_skips_lanes", "TL562", 25),
        ("versions_overflow", "TL401", 21),
    ],
)
def test_a_sample_pair_is_told_apart(name, code, line):
    bad, good = (reported(SAMPLES / f"ascend950/{name}_{kind}.py") for kind in ("bad", "good"))
    assert ([(each.code, each.span.line) for each in bad], good) == ([(code, line)], [])


def test_no_message_offers_a_name_of_the_fork():
    messages = [each.message for program, _ in FAULTS.values() for each in reported(program.text)]
    assert [each for each in messages if any(name in each for name in ("T.tile.", "TL_ASCEND", "gemm_v0", "?"))] == []


def test_each_rule_that_reports_says_that_it_holds_here():
    codes = {each.split()[0] for _, expected in FAULTS.values() for each in expected}
    dialects = {rule.code: rule.holds_for.dialects for rule in all_rules()}
    assert [code for code in codes if Dialect.MAINLINE_950 not in dialects[code]] == []


def test_the_right_programs_pass_under_run(project):
    pytest.importorskip("torch")
    for at, text in enumerate(RIGHT.values()):
        project.write(f"right{at}.py", text)
    loop = f"for at in range({len(RIGHT)}):\n    runpy.run_path(f'right{{at}}.py', run_name='__main__')\n"
    project.write("every.py", f"import runpy\n{loop}")
    result = project.spawn("run", "every.py")
    assert result.status == 0, result.output + result.errors
    assert f"{len(RIGHT)} launches on the CPU, 0 errors" in result.errors
