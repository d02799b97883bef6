"""The hooks, the demo and the benchmark's kernel do what the docs say."""

import re
import shlex
import shutil
from pathlib import Path
from unittest.mock import ANY

import pytest

from tests.harness import SAMPLES
from tl_lint.apps.benchmark.kernels import kernel_of_length
from tl_lint.base.intake import is_checked_kind
from tl_lint.engine.config.schema import Table

ROOT = Path(__file__).parents[3]
HOOKS = (ROOT / ".pre-commit-hooks.yaml").read_text("utf-8")


@pytest.mark.parametrize(
    "name",
    [
        "a.py",
        "a.pyc",
        "x/a_wrapper.cpp",
        "a.cc",
        "a.c",
        "a.h",
        "x/CMakeLists.txt",
        "a.txt",
        "x/DESIGN.md",
        "redesign.md",
    ],
)
def test_the_hooks_pass_the_files_that_are_checked(name):
    pattern = re.search(r"files: &\w+ '(.*)'", HOOKS)[1]
    assert bool(re.search(pattern, name)) == is_checked_kind(Path(name).name)


def test_the_hooks_report_and_fix_the_demo(project):
    shutil.copytree(ROOT / "examples", "examples")
    name = "examples/scaled_projection/scaled_projection.py"
    before, found = project.read(name), project.findings()
    assert sorted(finding["code"][:3] for finding in found) == ["TL1", "TL2", "TL3"]
    check, fix = (shlex.split(entry)[1:] for entry in re.findall("entry: (.*)", HOOKS))
    assert project.run(*check, name).output == project.run("check").output
    assert project.run(*fix, "--unsafe-fixes", name).status == 1
    assert project.read(name) != before
    assert len(project.findings()) < len(found)


@pytest.mark.parametrize(("target", "start"), [("ascendc", b""), ("pto", b"\n#define PTO_PLATFORM_A5\n")])
def test_generated_source_on_stdin_needs_no_name(project, target, start):
    path = project.write("a.cpp", start + (SAMPLES / "generated" / f"gm_scalar_loop_bad.{target}.cpp").read_bytes())
    found = project.findings("-", stdin=path.read_bytes())
    assert found
    assert found == [{**finding, "path": "<stdin>", "related": ANY} for finding in project.findings(path)]


def test_the_benchmarks_kernel_is_sound(project):
    path = project.write("chain.py", kernel_of_length(100))
    assert 95 <= len(path.read_text().splitlines()) <= 100
    assert project.codes() == []


def test_every_key_and_option_is_documented(project):
    keys, options = ((ROOT / "docs" / page).read_text("utf-8") for page in ("configuration.md", "commands.md"))
    assert [field.alias for field in Table.model_fields.values() if f"`{field.alias}`" not in keys] == []
    assert [
        flag for flag in re.findall(r"\[(--[\w-]+)", project.run("check", "--help").output) if flag not in options
    ] == []
