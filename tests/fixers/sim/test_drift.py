"""A generated file whose kernel no longer agrees with its source."""

import shutil

import pytest

from tests.harness import SAMPLES, findings
from tl_lint.rules import Example

from .scripts import GEMM, PLAIN, SCALE, convert

SCRIPT = SCALE + PLAIN


@pytest.fixture(scope="module", params=[{}, {"M": 4}], ids=["as it is", "with --set"])
def generated(request):
    return convert(SCRIPT, values=request.param).text


def drift(generated, source):
    return findings("TL755", Example(generated, "op_sim.py", {"op.py": source} if source else {}))


@pytest.mark.parametrize(
    ("old", "new", "subject"),
    [
        ("multiply(row)  #", "T.tile.abs(row, row)  #", "`make_kernel`"),
        ("blocks = M // 2", "blocks = M // 4 * 2", "`make_kernel`"),
        ("Y: T.Tensor((M, N), dtype)", "Y: T.Tensor((M, 2 * N), dtype)", "`make_kernel`"),
        ("FACTOR = 2.0", "FACTOR = 3.0", "no longer agrees"),
        ("T.tile.mul", "T.tile.add", "no longer agrees"),
        ("TL_ASCEND_AUTO_SYNC: True", "TL_ASCEND_AUTO_SYNC: False", "`pass_configs`"),
    ],
)
def test_a_change_to_the_kernel(generated, old, new, subject):
    (finding,) = drift(generated, SCRIPT.replace(old, new))
    assert subject in finding.message
    assert finding.fix.safety == "safe"
    assert drift(finding.fix.edits[0].text, SCRIPT.replace(old, new)) == []


@pytest.mark.parametrize(
    "source",
    [
        SCRIPT,
        None,
        SCRIPT.replace("# in place", "# another comment").replace("Doubles", "Scales"),
        SCRIPT.replace("    ", "\t").replace('"float"', "'float'"),
        SCRIPT.replace("rtol=1e-3", "rtol=1e-2"),
        f"import os\nUNUSED = 1\n{SCRIPT}",
        f"{SCRIPT}def (",
    ],
)
def test_other_changes_are_not_drift_and_regenerate_nothing(generated, source, monkeypatch):
    monkeypatch.setattr("tl_lint.fixers.regenerate_simulator_script", None)
    assert drift(generated, source) == []
    assert drift(generated.replace("rtol=1e-3", "rtol=1"), source) == []


def test_a_widened_accumulator_is_not_drift(monkeypatch):
    monkeypatch.setattr("tl_lint.fixers.regenerate_simulator_script", None)
    assert drift(convert(GEMM).text, GEMM) == []


def test_an_edited_file_has_an_unsafe_fix(generated):
    (finding,) = drift(generated.replace("FACTOR = 2.0", "FACTOR = 5.0"), SCRIPT)
    assert (finding.fix.safety, finding.fix.edits[0].text) == ("unsafe", generated)


def test_no_fix_when_the_source_can_no_longer_be_converted(generated):
    (finding,) = drift(generated, "import tilelang\n")
    assert finding.fix is None
    assert "cannot regenerate" in finding.message


@pytest.mark.parametrize(("command", "output"), [("sim", "softsign_sim.py"), ("merge", "example_softsign.py")])
def test_fix_regenerates_through_the_cache(project, command, output):
    shutil.copytree(SAMPLES / "operators" / "softsign", project.root, dirs_exist_ok=True, copy_function=shutil.copyfile)
    project.root.chmod(0o755)
    assert project.run(command, "softsign.py").status == 0
    assert project.codes(output, "--select", "TL755") == []
    project.write("softsign.py", project.read("softsign.py").replace("denom, 1.0)", "denom, 1.5)"))
    assert project.codes(output, "--select", "TL755") == ["TL755"]
    assert project.codes(output, "--select", "TL755", "--fix") == []
    assert "denom, 1.5)" in project.read(output)
