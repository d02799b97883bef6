"""Links change neither what a file's imports mean, nor where a command writes."""

import os

import pytest

from tests.project import HEADER

TEXT = HEADER + "old\n"
NAME = "tl-lint-baseline.json"
EMPTY = '{"version": 1, "findings": []}'


@pytest.fixture
def linked(project):
    project.write("outside/op.py", TEXT)
    project.write("inside/own.py", TEXT)
    os.symlink("../outside/op.py", "inside/op.py")
    return project


@pytest.mark.parametrize("flag", ["--fix", "--diff"])
def test_a_fix_does_not_leave_the_named_folder(linked, flag):
    result = linked.run("check", flag, "inside")
    assert (result.status, linked.read("outside/op.py")) == (1, TEXT)
    assert f"inside/op.py links to {linked.root / 'outside/op.py'}" in result.errors
    assert "b/inside/op.py" not in result.output
    assert ("new" in linked.read("inside/own.py")) == (flag == "--fix")


@pytest.mark.parametrize("paths", [["inside/op.py"], ["inside", "inside/op.py"], ["inside", "outside"], ["."]])
def test_what_was_named_is_fixed(linked, paths):
    result = linked.run("check", "--fix", *paths)
    assert (result.status, linked.read("outside/op.py")) == (0, HEADER + "new\n")
    assert os.path.islink("inside/op.py")


def test_a_named_link_to_a_folder_is_fixed(linked):
    os.symlink("outside", "alias")
    assert (linked.run("check", "--fix", "alias").status, linked.read("outside/op.py")) == (0, HEADER + "new\n")


def test_a_file_is_known_by_its_own_name_whichever_folder_comes_first(linked):
    assert linked.paths("inside", "outside") == ["inside/own.py", "outside/op.py"]


@pytest.mark.parametrize("configured", ["../outside/known.json", "door/known.json", "dangling.json"])
def test_a_configuration_cannot_create_a_baseline_outside_its_project(linked, monkeypatch, configured):
    linked.write("inside/tl-lint.toml", f"baseline = '{configured}'\n")
    os.symlink("../outside", "inside/door")
    os.symlink("../outside/known.json", "inside/dangling.json")
    monkeypatch.chdir("inside")
    result = linked.run("baseline", "write")
    assert (result.status, os.listdir("../outside")) == (2, ["op.py"])
    assert "outside the project" in result.errors

    assert linked.run("baseline", "write", "--baseline", configured).status == 0
    linked.write("inside/more.py", TEXT)
    assert linked.run("baseline", "write").status == 0
    assert "more.py" in linked.read("outside/known.json")


def test_a_configuration_creates_its_baseline_anywhere_in_its_project(linked, monkeypatch):
    linked.write("tl-lint.toml", "baseline = 'outside/known.json'\n")
    monkeypatch.chdir("inside")
    assert linked.run("baseline", "write").status == 0
    assert "own.py" in linked.read("outside/known.json")


@pytest.mark.parametrize("action", ["write", "prune"])
@pytest.mark.parametrize("existing", [None, EMPTY])
def test_a_link_under_the_default_name_is_not_written_through(linked, monkeypatch, action, existing):
    target = linked.write("outside/known.json", existing) if existing else linked.root / "outside/known.json"
    os.symlink(target, f"inside/{NAME}")
    monkeypatch.chdir("inside")
    result = linked.run("baseline", action)
    assert (result.status, target.read_text() if target.exists() else None) == (2, existing)
    assert f"is a link to {target}" in result.errors
