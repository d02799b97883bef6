"""`tl-lint run` and `pytest --tl-run`."""

import json
import shutil
import sys
from pathlib import Path

import pytest

from tests.runtime.host.conftest import KERNEL

SAMPLES = Path(__file__).parents[2] / "samples"
UNSUPPORTED = KERNEL.replace("T.tile.mul(row, row, -1.0)", "T.tile.unheard_of_experiment(row)")


def test_a_script_sees_what_python_would_show_it(passes, project):
    body = "import sys, __main__\nprint(__name__, __file__, sys.argv, sys.path[0], __main__.x is x)"
    ran = passes(body, arguments=["--report", "-m", "--", "-h"])
    assert (
        ran.output
        == f"__main__ {project.root / 'script.py'} ['script.py', '--report', '-m', '--', '-h'] {project.root} True\n"
    )


def test_the_report(passes):
    ran = passes("import os; os.chdir('..')\nfor _ in range(2): negate(4, 64)(x.npu())")
    assert ran.report == {"script_exit": 0, "launches": 2, "findings": [], "unsupported": []}


@pytest.mark.parametrize(
    ("body", "status", "script_exit", "printed"),
    [
        ("raise SystemExit", 0, 0, ""),
        ("raise SystemExit(7)", 1, 7, "exited with 7"),
        ("raise SystemExit('no good')", 1, 1, "no good\n"),
        ("1 / 0", 1, 1, 'last):\n  File "'),
        ("def (", 1, 1, "SyntaxError"),
        ("raise KeyboardInterrupt", 130, 130, ""),
    ],
)
def test_exit_status(run, body, status, script_exit, printed):
    ran = run(body)
    assert (ran.status, ran.report["script_exit"]) == (status, script_exit)
    assert printed in ran.errors
    assert "tl_lint" not in ran.errors


def test_an_unsupported_kernel_gives_3_even_if_the_script_carries_on(run):
    ran = run("try:\n    negate(4, 64)(x.npu())\nexcept BaseException:\n    print('skipped')", kernel=UNSUPPORTED)
    assert (ran.status, ran.report["script_exit"]) == (3, 0)
    assert ran.lines(ran.report["unsupported"]) == ["T.tile.unheard_of_experiment(row)"]


@pytest.mark.parametrize(("broken", "status"), [("findings.apply_rule", 2), ("launcher.execute", 3)])
def test_a_bug_of_ours_never_passes(run, monkeypatch, broken, status):
    monkeypatch.setattr(f"tl_lint.runtime.host.{broken}", lambda *_: 1 / 0)
    ran = run("import contextlib\nwith contextlib.suppress(Exception): negate(4, 64)(x.npu())")
    assert (ran.status, ran.report["script_exit"]) == (status, 0)
    assert "This is a bug in tl-lint" in ran.errors


def test_a_launch_too_large_for_memory(run):
    ran = run("negate(2**40, 64)(x.npu())")
    assert ran.status == 3
    assert "`Y` needs 262,144.0 GiB" in ran.errors


def test_a_long_launch_shows_an_estimate_and_stops_at_ctrl_c(run, monkeypatch):
    def execute(kernel, arguments, sizes, unwritten, options):
        options.progress(0.25)
        raise KeyboardInterrupt

    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr("tl_lint.apps.output.progress._DELAY_SECONDS", 0)
    monkeypatch.setattr("tl_lint.runtime.host.launcher.execute", execute)
    ran = run("import sys; sys.stderr.isatty = lambda: True\nnegate(4, 64)(x.npu())\nprint('went on')")
    assert (ran.status, ran.output, ran.report["launches"]) == (130, "", 1)
    assert "Running build [#####               ] 25%, about 0:" in ran.errors


def test_a_buffer_is_shown_after_a_line(passes):
    ran = passes("negate(4, 64)(x.npu())", "--show", "row:14:1", "--show", "row:2")
    assert "row float32[64] after line 14, block 1, Vector core 0:\n[-128. -129." in ran.output
    assert ran.output.count("after line") == 2
    assert "--show printed nothing: block 0 ran no statement at line 2" in ran.errors


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "name a script"),
        (["-m"], "name a script"),
        (["absent.py"], "cannot run absent.py"),
        (["--bogus", "a.py"], "unrecognized arguments: --bogus"),
        (["--show", "row", "a.py"], "BUFFER:LINE"),
        (["--report", "a.py", "a.py"], "would overwrite a.py"),
        (["--report", "no/folder.json", "a.py"], "no/folder.json"),
    ],
)
def test_bad_usage(project, arguments, cause):
    project.write("a.py", "print('ran')")
    result = project.run("run", *arguments)
    assert (result.status, result.output, project.read("a.py")) == (2, "", "print('ran')")
    assert cause in result.errors


@pytest.mark.parametrize(("name", "remedy"), [("ml_dtypes", "tl-lint[run]"), ("torch", "install PyTorch")])
def test_a_missing_dependency(project, monkeypatch, name, remedy):
    monkeypatch.setitem(sys.modules, name, None)
    result = project.run("run", "--report", "report.json", project.write("a.py", ""))
    assert result.status == 2
    assert f"needs {name}" in result.errors
    assert remedy in result.errors
    assert json.loads(project.read("report.json"))["launches"] == 0


def test_an_operators_tests_and_its_merged_example_pass(run, project):
    shutil.copytree(SAMPLES / "operators" / "softsign", "softsign")
    assert project.run("merge", "softsign").status == 0
    for script, last_line in (("test_softsign.py", "Test Passed!"), ("example_softsign.py", "Kernel Output Match!")):
        result = project.run("run", f"softsign/{script}")
        assert (result.status, result.output.splitlines()[-1]) == (0, last_line), result.errors


PLUGIN = ["-p", "tl_lint.apps.pytest_plugin", "-p", "xdist.plugin", "-n", "2", "-W", "error", "--assert=rewrite"]
TESTS = f"""{KERNEL}
def test_right():
    assert torch.equal(negate(4, 64)(x.npu()).cpu(), -x)

def test_too_wide():
    negate(4, 65536)
"""


@pytest.mark.parametrize(
    "command", [["tl_lint", "run", "-m", "pytest"], ["pytest", "--tl-run"]], ids=["run -m pytest", "--tl-run"]
)
def test_pytest(run, project, monkeypatch, command):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    project.write("conftest.py", "import tilelang")
    project.write("test_negate.py", TESTS)
    result = project.spawn(*command, *PLUGIN, command=[sys.executable, "-m"])
    printed = result.output + result.errors
    assert result.status == 1
    assert "2 passed" in printed
    assert "test_negate.py:12:19: TL401 error" in printed
    assert "1 launch on the CPU" in printed


def test_the_plugin_does_nothing_unless_asked(project, monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    heavy = "{'numpy', 'torch', 'tilelang', 'tl_lint.runtime', 'tl_lint.engine'}"
    project.write("test_a.py", f"import sys\ndef test_a(): assert not {heavy} & set(sys.modules)")
    result = project.spawn("pytest", *PLUGIN[:2], command=[sys.executable, "-m"])
    assert (result.status, "tl-lint" in result.output) == (0, False), result.output
