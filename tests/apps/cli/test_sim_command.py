"""`tl-lint sim` as users run it."""

import ast
import os
import shutil
import subprocess
import sys

import pytest

from tests.fixers.sim.scripts import PLAIN, SCALE, SHIFT
from tests.harness import SAMPLES
from tests.rules.ascend950.programs import AXPY

SCRIPT = SCALE + PLAIN


def test_it_writes_beside_the_script_once(project):
    project.write("ops/op.py", SCRIPT)
    first = project.run("sim", "ops/op.py")
    written = project.read("ops/op_sim.py")
    assert (first.status, first.output.splitlines()[0]) == (0, "Wrote ops/op_sim.py")
    assert project.run("sim", "ops/op.py").output.startswith("ops/op_sim.py is up to date")
    assert (project.read("ops/op.py"), project.read("ops/op_sim.py")) == (SCRIPT, written)


@pytest.mark.parametrize("text", [SCRIPT, SHIFT], ids=["plain", "in place"])
def test_the_output_passes_ruff_and_tl_lint(project, text):
    project.write("op.py", text)
    project.run("sim", "op.py")
    for arguments in (["check"], ["format", "--check"]):
        done = project.spawn(*arguments, "--no-cache", "op_sim.py", command=[sys.executable, "-m", "ruff"])
        assert done.status == 0, done.output
    assert project.findings("op_sim.py", "--extend-select", "TL7") == []


@pytest.mark.parametrize(
    "saved",
    [
        SCRIPT.replace("\n", "\r\n").encode(),
        SCRIPT.encode("utf-8-sig"),
        SCRIPT.replace("    ", "\t").encode(),
        SCRIPT.replace("    ", " ").encode(),
        f"# -*- coding: gbk -*-\n{SCRIPT}".encode("gbk"),
        SCRIPT.rstrip().encode(),
    ],
    ids=["CRLF", "BOM", "tabs", "one space", "GBK", "no final newline"],
)
def test_how_a_file_is_saved_makes_no_difference(project, saved):
    project.write("clean/op.py", SCRIPT)
    project.write("saved/op.py", saved)
    assert project.run("sim", "clean/op.py", "saved/op.py").status == 0
    assert project.read("saved/op_sim.py") == project.read("clean/op_sim.py")


def test_aliases(project):
    text = SCRIPT.replace("import tilelang\n", "import tilelang as tl\n").replace("tilelang.jit", "tl.jit")
    text = text.replace("tilelang.Pass", "tl.Pass").replace("as T\n", "as dsl\n").replace("T.", "dsl.")
    project.write("op.py", text.replace("import torch", "import torch as th").replace("torch.", "th."))
    assert "reference: NumPy" in project.run("sim", "op.py").output
    assert "dsl.Tensor((8, 64)" in project.read("op_sim.py")
    assert "synchronize()" not in project.read("op_sim.py")


def test_a_path_stays_text(project):
    name = 'a\'"""\nraise SystemExit\n# coding: ascii 核'
    project.write("op.py", SCRIPT)
    project.write(f"{name}.py", SCRIPT)
    assert project.run("sim", "op.py", f"{name}.py").status == 0
    assert ast.dump(ast.parse((project.root / f"{name}_sim.py").read_bytes())) == ast.dump(
        ast.parse(project.read("op_sim.py"))
    )


def test_other_files_are_overwritten_only_by_force(project):
    project.write("op.py", SCRIPT)
    project.write("op_sim.py", "# mine\n")
    refused = project.run("sim", "op.py")
    assert (refused.status, project.read("op_sim.py")) == (1, "# mine\n")
    assert "--force" in refused.errors
    assert project.run("sim", "op.py", "--force", "--output", "op.py").status == 1
    assert project.run("sim", "op.py", "--force").status == 0
    assert "already a simulator script" in project.run("sim", "op_sim.py").errors
    assert project.read("op.py") == SCRIPT


def test_diff_writes_nothing(project):
    project.write("op.py", SCRIPT)
    assert "+    M = 4\n" in project.run("sim", "op.py", "--diff", "--set", "M=4").output
    assert os.listdir(project.root) == ["op.py"]


def test_one_bad_script_does_not_stop_the_others(project):
    project.write("uncalled.py", SCALE)
    project.write("op.py", SCRIPT)
    result = project.run("sim", "uncalled.py", "op.py")
    assert result.status == 1
    assert "uncalled.py:15: refused:" in result.errors
    assert sorted(os.listdir(project.root)) == ["op.py", "op_sim.py", "uncalled.py"]


@pytest.mark.parametrize(
    "arguments",
    [["missing.py"], ["broken.py"], ["op.py", "--set", "M"], ["op.py", "op.py", "--output", "x.py"]],
)
def test_bad_usage(project, arguments):
    project.write("op.py", SCRIPT)
    project.write("broken.py", f"{SCRIPT}def (")
    result = project.run("sim", *arguments)
    assert result.status == 2
    assert "Traceback" not in result.errors
    assert sorted(os.listdir(project.root)) == ["broken.py", "op.py"]


@pytest.mark.parametrize(
    ("home", "message"), [("nowhere", "CANN was not found"), (".", "libruntime_camodel.so is in none of")]
)
def test_the_script_says_what_is_missing(project, home, message):
    project.write("op.py", SCRIPT)
    project.run("sim", "op.py")
    environment = {**os.environ, "ASCEND_HOME_PATH": str(project.root / home)}
    done = subprocess.run([sys.executable, "op_sim.py"], env=environment, capture_output=True, text=True)
    assert done.returncode == 1
    assert message in done.stderr
    assert "Traceback" not in done.stderr


def test_a_licence_comes_along_and_a_merged_example_can_be_converted(project):
    project.write("op.py", f"# Copyright: the authors\n\n{SCRIPT}")
    for name in ("softsign.py", "test_softsign.py"):
        project.write(name, (SAMPLES / "operators" / "softsign" / name).read_bytes())
    project.run("merge", "softsign.py")
    assert project.run("sim", "op.py", "example_softsign.py").status == 0
    assert "# Copyright: the authors\n" in project.read("op_sim.py")
    assert "verify_true(ratio >= " in project.read("example_softsign_sim.py")
    assert project.read("example_softsign_sim.py").count("# Generated by") == 1


@pytest.mark.parametrize("existing", [None, "mine\n"])
def test_a_link_out_of_the_folder_is_followed_only_when_it_is_named(project, existing):
    project.write("ops/op.py", SCRIPT)
    target = project.write("target.txt", existing) if existing else project.root / "target.txt"
    os.symlink(target, "ops/op_sim.py")
    result = project.run("sim", "ops/op.py", "--force")
    assert (result.status, target.read_text() if target.exists() else None) == (1, existing)
    assert f"op_sim.py is a link to {target}" in result.errors
    assert project.run("sim", "ops/op.py", "--force", "--output", "ops/op_sim.py").status == 0
    assert "tl-lint sim" in target.read_text()


@pytest.mark.parametrize("settings", ['required-version = "==0.6.9"', '[lint]\nselect = ["E999"]', "not toml"])
def test_ruff_settings_that_cannot_be_used_give_way_to_its_defaults(project, settings):
    project.write("op.py", SCRIPT)
    project.write("ruff.toml", settings)
    result = project.run("sim", "op.py")
    assert (result.status, "Ruff's defaults" in result.output) == (0, True)
    assert "def make_kernel():" in project.read("op_sim.py")


def test_ruffs_variables_are_ignored(project, monkeypatch):
    project.write("op.py", SCRIPT)
    monkeypatch.setenv("RUFF_OUTPUT_FILE", "report.txt")
    assert project.run("sim", "op.py").status == 0
    assert sorted(os.listdir(project.root)) == ["op.py", "op_sim.py"]


@pytest.mark.parametrize("ending", ["false", "return 3", "exit 2", "set -e; false"])
def test_the_script_goes_on_after_a_set_up_that_reports_an_error(project, ending):
    project.write("op.py", SCRIPT)
    project.run("sim", "op.py")
    project.write("cann/bin/setenv.bash", f"echo noise\nexport FROM_CANN=1\n{ending}\n")
    launcher = project.read("op_sim.py").partition("def load_camodel")[0]
    project.write("launcher.py", f"{launcher}print(cann_variables('cann')['FROM_CANN'])\n")
    done = subprocess.run([sys.executable, "launcher.py"], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "1\n")


def test_a_folder_with_an_eager_kernel_is_refused_for_its_dialect(project):
    project.write("ops/axpy.py", AXPY)
    result = project.run("sim", "ops")
    assert (result.status, "is written for the mainline Ascend 950 dialect" in result.errors) == (1, True)


def test_a_folder_stands_for_its_kernel_files(project):
    project.write("ops/op.py", SCRIPT)
    project.write("ops/sizes.py", "M = 8\n")
    assert project.run("sim", "ops").status == 0
    assert project.run("sim", "ops").output.startswith("ops/op_sim.py is up to date")
    assert sorted(os.listdir(project.root / "ops")) == ["op.py", "op_sim.py", "sizes.py"]


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["--case", "absent"], "--case l0_single_tile, or any position from 1 to 9"),
        (["--output", "softsign/test_softsign.py"], "--output softsign/test_softsign_2.py"),
        (["--set", "M=0"], "--set with a larger size, as in --set M=128"),
    ],
)
def test_the_help_of_a_refusal_can_be_typed(project, arguments, expected):
    shutil.copytree(SAMPLES / "operators/softsign", project.root / "softsign")
    assert project.run("sim", "softsign", *arguments).errors.endswith(f"  help: use {expected}\n")


def test_unchecked_points_from_the_script_to_its_source(project):
    project.write("op.py", SCRIPT)
    project.run("sim", "op.py")
    (found,) = project.findings("op_sim.py", "--select", "unchecked")
    assert found["message"].endswith("This file is generated, so check op.py.")


def test_several_scripts_go_into_a_folder(project):
    project.write("ops/op.py", SCRIPT)
    project.write("ops/shift.py", SHIFT)
    refused = project.run("sim", "ops", "--output", "simulated/")
    assert (refused.status, "there is no folder simulated/" in refused.errors) == (2, True)
    (project.root / "simulated").mkdir()
    assert project.run("sim", "ops", "--output", "simulated").status == 0
    assert sorted(os.listdir(project.root / "simulated")) == ["op_sim.py", "shift_sim.py"]
    project.write("ops/op.py", SCRIPT.replace("2.0", "3.0"))
    assert [each["path"] for each in project.findings("simulated", "--select", "TL755")] == ["simulated/op_sim.py"]


def test_not_even_force_lets_two_scripts_share_an_output(project):
    project.write("a/op.py", SCRIPT)
    project.write("b/op.py", SHIFT)
    result = project.run("sim", "a", "b", "--output", ".", "--force")
    assert (result.status, "b/op.py: refused: op_sim.py has just been made from a/op.py" in result.errors) == (1, True)
    assert '# sources: ["a/op.py"]' in project.read("op_sim.py")
