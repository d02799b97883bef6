import subprocess
import sys
from types import SimpleNamespace

import pytest

import tl_lint
from tests.harness import SAMPLES

BAD = (SAMPLES / "generated/gm_scalar_loop_bad.ascendc.cpp").read_text()
GOOD = (SAMPLES / "generated/gm_scalar_loop_good.ascendc.cpp").read_text()

pytestmark = pytest.mark.usefixtures("project")


def codes(findings):
    return [finding.code for finding in findings]


@pytest.mark.parametrize(
    "kernel", [BAD, SimpleNamespace(get_kernel_source=lambda: BAD), SimpleNamespace(kernel_source=BAD)], ids="abc"
)
def test_text_and_both_kinds_of_kernel(kernel):
    (finding,) = tl_lint.check_kernel(kernel)
    assert isinstance(finding, tl_lint.Finding)
    assert (finding.code, finding.severity, finding.span.line) == ("TL801", tl_lint.Severity.WARNING, 36)


def test_it_agrees_with_the_command(project):
    project.write("kernel.cpp", BAD)
    (printed,), (returned,) = project.findings(), tl_lint.check_kernel(BAD)
    assert (printed["message"], printed["line"], printed["column"]) == (returned.message, *returned.span[:2])


def test_selection():
    assert tl_lint.check_kernel(BAD, ignore=["generated-gm-scalar-loop"]) == []
    assert tl_lint.check_kernel(BAD, select=["TL802"]) == []
    assert codes(tl_lint.check_kernel(BAD, select="TL801")) == ["TL801"]
    with pytest.raises(ValueError, match="unknown rule `TL8999`"):
        tl_lint.check_kernel(BAD, select=["TL8999"])


def test_the_projects_configuration_applies(project):
    project.write("tl-lint.toml", "gm-scalar-threshold = 5_000_000\n")
    assert tl_lint.check_kernel(BAD) == []
    assert codes(tl_lint.check_kernel(BAD, isolated=True)) == ["TL801"]


@pytest.mark.parametrize(
    ("argument", "error", "words"),
    [
        ("int main() {}", ValueError, "not source generated"),
        ("", ValueError, "not source generated"),
        (lambda size: None, TypeError, "call the factory first"),
        (None, TypeError, "not NoneType"),
    ],
)
def test_what_is_no_kernel_never_passes(argument, error, words):
    with pytest.raises(error, match=words):
        tl_lint.assert_kernel_clean(argument)


def test_the_assertion_quotes_the_generated_line():
    tl_lint.assert_kernel_clean(GOOD)
    with pytest.raises(AssertionError, match=r"line 36: TL801 .*2,097,152.*\n    line\.SetValue\(c, X\.GetValue"):
        tl_lint.assert_kernel_clean(BAD)


def test_python_text_is_checked_and_not_run(project):
    text = (SAMPLES / "cases/gm_scalar_loop_bad.py").read_text() + "open('ran', 'w')\n"
    assert codes(tl_lint.check_source(text)) == ["TL201"]
    assert tl_lint.check_source(text.replace("# FAULT", "# tl-lint: ignore[TL201]")) == []
    assert codes(tl_lint.check_source("import tilelang\ndef (")) == ["TL001"]
    assert list(project.root.iterdir()) == []


def test_a_fault_in_a_rule_is_raised_with_the_other_findings(monkeypatch):
    monkeypatch.setattr("tl_lint.rules.generated.dma_flood.dma_flood", None)
    with pytest.raises(tl_lint.CheckError, match="TL802") as raised:
        tl_lint.check_kernel(BAD)
    assert codes(raised.value.findings) == ["TL801"]


def test_importing_the_package_loads_no_engine():
    code = "import sys, tl_lint; print(sorted(name for name in sys.modules if name.startswith('tl_lint')))"
    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert printed == "['tl_lint', 'tl_lint.base', 'tl_lint.base.version']\n"


@pytest.mark.parametrize("nothing", ["", [], [""], ","])
def test_selecting_nothing_is_refused(nothing):
    with pytest.raises(ValueError, match="rule"):
        tl_lint.assert_kernel_clean(BAD, select=nothing)


def test_an_overrun_is_reported():
    source = (SAMPLES / "generated/threads_cast_full_count_bad.ascendc.cpp").read_text()
    assert codes(tl_lint.check_kernel(source)) == ["TL809"]
