"""A factory is specialised from its callers anywhere in its project, also when its file alone is named."""

import shutil

import pytest

from tests.harness import SAMPLES
from tl_lint.apps.server.session import Session
from tl_lint.engine import projects
from tl_lint.engine.config import Configurations, Overrides
from tl_lint.engine.run import Run
from tl_lint.python import limits
from tl_lint.python.trace import Dropped
from tl_lint.readers.program import program_of

SAMPLE = SAMPLES / "faults/caller_in_other_file"
KERNELS = (SAMPLE / "kernels.py").read_text()
OVERFLOW = [("TL401", 16)]
LARGE, SMALL = "exponential(256, 1024, 128)\n", "exponential(256, 1024, 16)\n"
CALLER = f"from kernels import exponential\n{LARGE}"


def check(project, path, files=()):
    for name, text in dict(files).items():
        project.write(name, text)
    found = project.findings("--select", "TL401", path)
    return [(each["code"], each["line"]) for each in found]


def cutoffs(path):
    run = Run(Configurations())
    return [each.kind for each in program_of(run.document(run.source(path))).cutoffs]


@pytest.mark.parametrize("named", [".", "kernels.py"])
def test_the_sample(project, named):
    shutil.copytree(SAMPLE, project.root, dirs_exist_ok=True)
    assert check(project, named) == OVERFLOW


@pytest.mark.parametrize(
    ("path", "files"),
    [
        ("kernels.py", {"tests/unit/test_it.py": f"from kernels import exponential\ndef test_it():\n    {LARGE}"}),
        ("src/lib/kernels.py", {"examples/demo.py": f"from lib import (\n  other,\n  kernels,\n)\nkernels.{LARGE}"}),
        ("src/lib/kernels.py", {"bench/run.py": f"import os, lib.kernels as k\ndef unused():\n    k.{LARGE}"}),
        ("lib/kernels.py", {"lib/__init__.py": "from .kernels import *", "a/b/run.py": f"import lib\nlib.{LARGE}"}),
        (
            "lib/kernels.py",
            {
                "lib/ops.py": "from .kernels import exponential as make\ndef exp(n):\n    return make(256, n, 128)",
                "tests/test_ops.py": "from lib.ops import exp\nexp(1024)",
            },
        ),
        ("kernels.py", {"run.py": f"import importlib\nimportlib.import_module('kernels').{LARGE}"}),
        (
            "ops/kernels.py",
            {
                "other/kernels.py": "",
                "tests/conftest.py": "import os, sys\nsys.path.append(os.path.dirname(__file__) + '/../ops')",
                "tests/test_it.py": CALLER,
            },
        ),
    ],
)
def test_finds_a_caller(project, path, files):
    assert check(project, path, {path: KERNELS, "pyproject.toml": "", **files}) == OVERFLOW


@pytest.mark.parametrize(
    "files",
    [
        {"run.py": f"from kernels import exponential\n{SMALL}"},
        {"old/run.py": CALLER, "old/kernels.py": "def exponential(*sizes): pass"},
        {"a/b/run.py": CALLER, "c/kernels.py": "def exponential(*sizes): pass"},
        {"build/run.py": CALLER, ".gitignore": "build/"},
        {"scratch.py": CALLER, ".gitignore": "scratch.py"},
        {"old/run.py": CALLER, "tl-lint.toml": "exclude = ['old']"},
        {"vendor/run.py": CALLER, "vendor/.git": ""},
        {"env/run.py": CALLER, "env/pyvenv.cfg": ""},
        {"run.py": f"import pytest\nfrom kernels import exponential\nwith pytest.raises(ValueError):\n    {LARGE}"},
        {"elsewhere/tl-lint.toml": "not TOML", "elsewhere/deep/notes.py": ""},
    ],
)
def test_passes_over_what_is_no_caller_in_the_project(project, files):
    assert check(project, "kernels.py", {"kernels.py": KERNELS, **files}) == []


def test_an_ignored_folder_is_a_project_of_its_own(project):
    files = {".git/HEAD": "", ".gitignore": "scratch/", "scratch/kernels.py": KERNELS, "scratch/run.py": CALLER}
    assert check(project, "scratch/kernels.py", files) == OVERFLOW


def test_a_home_folder_is_not_searched(project, monkeypatch):
    monkeypatch.setenv("HOME", str(project.root))
    assert check(project, "kernels.py", {".git/HEAD": "", "kernels.py": KERNELS, "notes/run.py": CALLER}) == []
    assert check(project, "kernels.py", {"run.py": CALLER}) == OVERFLOW


def test_the_cache_follows_callers(project):
    assert check(project, "kernels.py", {"kernels.py": KERNELS, "tests/test_it.py": "import os"}) == []
    assert check(project, "kernels.py", {"tests/test_it.py": CALLER}) == OVERFLOW
    assert check(project, "kernels.py", {"tests/test_it.py": CALLER.replace("128", "16")}) == []
    assert check(project, "kernels.py", {"new/run.py": CALLER}) == OVERFLOW
    (project.root / "new/run.py").unlink()
    assert check(project, "kernels.py") == []


def test_each_file_of_a_shared_caller_follows_what_the_caller_reads(project):
    caller = "import first, second, sizes\nfirst.exponential(256, 1024, 16)\nsecond.exponential(256, 1024, sizes.ROWS)"
    files = {"first.py": KERNELS, "second.py": KERNELS, "run.py": caller, "sizes.py": "ROWS = 16"}
    assert check(project, ".", files) == []
    project.write("sizes.py", "ROWS = 128")
    assert [(each["path"], each["line"]) for each in project.findings("--select", "TL401")] == [("second.py", 16)]


def test_the_server_follows_an_unsaved_caller(project):
    path, session = project.write("kernels.py", KERNELS), Session(Overrides(select=["TL401"]))

    def lines(**texts):
        session.texts = {path: KERNELS, **{project.root / f"{name}.py": text for name, text in texts.items()}}
        session.refresh()
        return [each.span.line for each in session.checked[path].outcome.findings]

    assert (lines(), lines(run=CALLER), lines()) == ([], [16], [])


def test_a_project_that_is_too_large_is_searched_near_the_file(project, monkeypatch):
    monkeypatch.setattr(projects, "MAX_PROJECT_FILES", 2)
    files = {"setup.py": "", "ops/kernels.py": KERNELS, "ops/run.py": CALLER}
    assert check(project, "ops/kernels.py", files) == OVERFLOW
    assert cutoffs(project.root / "ops/kernels.py") == [Dropped.CALLER]


def test_callers_that_are_left_out_are_recorded(project, monkeypatch):
    path = project.write("kernels.py", KERNELS)
    project.write("a.py", CALLER)
    assert cutoffs(path) == []
    project.write("b.py", CALLER + "(")
    assert cutoffs(path) == [Dropped.CALLER]
    project.write("b.py", CALLER)
    monkeypatch.setattr(limits, "CALLERS", 1)
    assert set(cutoffs(path)) == {Dropped.CALLER}


def test_an_import_that_stands_in_a_string_makes_no_caller(project, monkeypatch):
    monkeypatch.setattr(limits, "CALLERS", 0)
    project.write("kernels.py", KERNELS)
    project.write("manual.py", f'USAGE = """\n{CALLER}"""\n')
    assert Dropped.CALLER not in cutoffs(project.root / "kernels.py")
    project.write("use.py", CALLER)
    assert Dropped.CALLER in cutoffs(project.root / "kernels.py")
