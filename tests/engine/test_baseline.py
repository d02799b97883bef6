import json
import os
import shutil

import pytest

from tests.project import HEADER

NAME = "tl-lint-baseline.json"


@pytest.fixture
def adopted(project):
    project.write("ops/a.py", HEADER + "x = '中文', old\nrisky\n")
    project.write("ops/b.py", HEADER + "old\nold\n")
    assert project.run("baseline", "write").status == 0
    return project


def entries(project):
    return [(entry["path"], entry["code"], entry["count"]) for entry in json.loads(project.read(NAME))["findings"]]


def test_one_step_adopts_a_repository(adopted):
    result = adopted.run("check")
    assert (result.status, result.output) == (0, "")
    assert "The baseline holds 4 findings" in result.errors
    assert len(adopted.codes("--no-baseline")) == 4
    assert json.loads(adopted.read(NAME))["findings"][0] == {
        "path": "ops/a.py",
        "code": "TL101",
        "text": "x = '中文', old",
        "count": 1,
    }


def test_lines_may_move_and_only_new_findings_fail(adopted):
    adopted.write("ops/a.py", HEADER + "\r\nrisky\r\nif x:\r\n\tx = '中文',  old\r\ny = old\r\n")
    adopted.write("ops/b.py", HEADER + "old\nold\nold\n")
    assert [(each["path"], each["line"]) for each in adopted.findings()] == [("ops/a.py", 6), ("ops/b.py", 4)]


def test_it_holds_from_any_folder_and_in_any_checkout(adopted, monkeypatch):
    monkeypatch.chdir(shutil.copytree(adopted.root, adopted.root.with_name("clone")) / "ops")
    assert adopted.codes() == []


def test_prune_drops_what_was_mended_and_adds_nothing(adopted):
    adopted.write("ops/b.py", HEADER + "old\nrisky\n")
    os.remove("ops/a.py")
    assert "0 added, 3 removed" in adopted.run("baseline", "prune").errors
    assert entries(adopted) == [("ops/b.py", "TL101", 1)]


@pytest.mark.parametrize("action", ["write", "prune"])
def test_entries_that_were_not_checked_stay(adopted, action):
    before = entries(adopted)
    adopted.run("baseline", action, "ops/a.py", "--select", "TL101")
    assert entries(adopted) == before


@pytest.mark.parametrize("action", ["write", "prune"])
@pytest.mark.parametrize(
    ("line", "code", "narrower"),
    [("mild\n", "TL201", []), ("x = 1  # tl-lint: ignore[TL101]\n", "TL003", ["--ignore", "TL101"])],
)
def test_a_finding_that_the_selection_hides_does_not_pass_for_mended(project, action, line, code, narrower):
    project.write("a.py", HEADER + line)
    project.run("baseline", "write", "--extend-select", "advice")
    project.run("baseline", action, *narrower)
    assert entries(project) == [("a.py", code, 1)]
    project.write("a.py", HEADER)
    project.run("baseline", action, *narrower)
    assert entries(project) == []


def test_a_baseline_that_check_will_not_find_is_pointed_out(project, monkeypatch):
    project.write("ops/a.py", HEADER + "old\n")
    monkeypatch.chdir(project.write("elsewhere/keep", "").parent)
    assert "ops/a.py without --baseline" in project.run("baseline", "write", "../ops").errors
    assert "warning" not in project.run("baseline", "write", "../ops", "--baseline", NAME).errors
    monkeypatch.chdir(project.root)
    assert "warning" not in project.run("baseline", "write").errors


def test_a_syntax_error_does_not_pass_for_a_cure(adopted):
    before = entries(adopted)
    adopted.write("ops/a.py", HEADER + "def f(:\n")
    adopted.run("baseline", "prune")
    assert entries(adopted) == before


def test_accepted_findings_are_not_fixed(adopted):
    adopted.write("ops/b.py", HEADER + "old\nold\ny = old\n")
    assert adopted.run("check", "--fix").status == 0
    assert adopted.read("ops/b.py") == HEADER + "old\nold\ny = new\n"


def test_another_name_by_flag_or_configuration(project):
    project.write("a.py", HEADER + "old\n")
    project.write("ci/keep", "")
    project.run("baseline", "write", "--baseline", "ci/known.json")
    assert (project.codes(), project.codes("--baseline", "ci/known.json")) == (["TL101"], [])
    project.write("tl-lint.toml", "baseline = 'ci/known.json'\n")
    assert project.codes() == []


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("<<<<<<< HEAD", "line 1"),
        ("[]", "not an object"),
        ('{"version": 2, "findings": {}}', "format version 2"),
        ('{"version": 1, "findings": [{"path": "a.py"}]}', "findings.0.code"),
    ],
)
@pytest.mark.parametrize("command", [["check"], ["baseline", "write"]])
def test_an_unusable_file_is_named_and_kept(project, command, text, cause):
    project.write("known.json", text)
    result = project.run(*command, "--baseline", "known.json")
    assert (result.status, project.read("known.json")) == (2, text)
    assert "known.json is not a usable baseline" in result.errors
    assert cause in result.errors


def test_a_missing_file_is_an_error(project):
    assert "`tl-lint baseline write` creates one" in project.run("check", "--baseline", "gone.json").errors


def moved(project, old, new):
    os.renames(project.root / old, project.root / new)


@pytest.mark.parametrize("name", ["ops/renamed.py", "other/b.py", "other/deep/renamed.py"])
def test_entries_follow_a_moved_file(adopted, name):
    moved(adopted, "ops/b.py", name)
    assert adopted.codes() == adopted.codes(name) == []
    adopted.write(name, HEADER + "old\nold\nold\n")
    assert [(each["path"], each["line"]) for each in adopted.findings()] == [(name, 4)]


def test_a_copy_is_new(adopted):
    shutil.copy("ops/b.py", "ops/copy.py")
    assert adopted.paths() == ["ops/copy.py"] * 2


@pytest.mark.parametrize("copy", ["a_copy.py", "z/copy.py"])
def test_a_copy_of_a_moved_file_is_new_even_when_it_is_checked_alone(adopted, copy):
    os.utime("ops/b.py", (0, 0))
    moved(adopted, "ops/b.py", "other/renamed.py")
    adopted.write(copy, adopted.read("other/renamed.py"))
    assert adopted.paths() == adopted.paths(copy) == [copy] * 2
    assert adopted.paths("other") == []


def test_files_with_equal_findings_move_together(adopted):
    adopted.write("ops/c.py", adopted.read("ops/b.py"))
    adopted.run("baseline", "write")
    moved(adopted, "ops", "kernels")
    assert adopted.codes() == []


def test_an_older_file_with_the_line_but_not_the_finding_takes_no_entry(adopted):
    os.utime(adopted.write("twin/b.py", "old\nold\n"), (0, 0))
    moved(adopted, "ops/b.py", "ops/renamed.py")
    assert adopted.codes() == []


def test_a_new_file_that_shares_little_with_a_deleted_one_is_new(project):
    project.write("a.py", HEADER + "a = old\nb = old\nc = old\n")
    project.run("baseline", "write")
    os.remove("a.py")
    project.write("b.py", HEADER + "a = old\n")
    assert project.codes() == ["TL101"]


@pytest.mark.parametrize("arguments", [["prune"], ["write"], ["prune", "ops"], ["write", "--select", "TL102"]])
def test_the_commands_record_a_move(adopted, arguments):
    moved(adopted, "ops/b.py", "other/renamed.py")
    adopted.run("baseline", *arguments)
    assert entries(adopted) == [("ops/a.py", "TL101", 1), ("ops/a.py", "TL102", 1), ("other/renamed.py", "TL101", 2)]
