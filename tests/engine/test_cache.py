import os

import pytest

from tests.project import HEADER
from tests.toy_rules import toy_rule
from tl_lint.base.findings import Report
from tl_lint.base.source import Location
from tl_lint.engine import cache


@pytest.fixture
def runs(project, catalogue):
    """How often a.py has really been checked, by a rule that reports all it can see around it."""
    checked = []

    def look(document):
        if document.path.name == "a.py":
            checked.append(document.path)
            other = document.neighbour(project.root / "b.py")
            seen = other and other.text, document.is_file(project.root / "c"), document.entries(project.root / "d")
            place = Location(document.source, document.source.line_span(1))
            yield Report(place, repr(seen), related=((place, "here"),))

    catalogue.append(toy_rule("TL301", "look", look))
    project.write("a.py", HEADER + "old\n")
    project.write("b.py", "N = 1\n")
    return checked


def cache_files(project):
    return [file for file in (project.root.parent / "cache").iterdir() if file.stat().st_size]


def test_a_second_run_gives_the_same_without_checking(project, runs):
    assert project.findings() == project.findings()
    assert len(runs) == 1
    assert sorted(os.listdir()) == ["a.py", "b.py"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.py", HEADER + "odd\n"),
        ("b.py", "N = 2\n"),
        ("b.py", None),
        ("c", ""),
        ("d/e", ""),
        ("tl-lint.toml", "ignore = ['TL101']"),
        ("tl-lint.toml", "platform = 'A5'"),
    ],
)
def test_whatever_a_check_saw_makes_it_stale(project, runs, name, text):
    project.findings()
    old = os.stat("a.py")
    if text is None:
        os.remove(name)
    else:
        os.utime(project.write(name, text), ns=(old.st_atime_ns, old.st_mtime_ns))
    assert project.findings() == project.findings("--no-cache")
    assert len(runs) == 3


def test_another_build_of_the_tool_makes_it_stale(project, runs, monkeypatch):
    project.findings()
    monkeypatch.setattr(cache, "_program_stamp", lambda: "another")
    monkeypatch.setattr(cache, "_options_stamp", cache._options_stamp.__wrapped__)
    project.findings()
    assert len(runs) == 2


@pytest.mark.parametrize(
    "damage", [lambda data: data[:-20], lambda data: b"\xff" * 99, lambda data: data.replace(b"found", b"FOUND")]
)
def test_damage_changes_nothing(project, runs, damage):
    expected = project.findings()
    (file,) = cache_files(project)
    file.write_bytes(damage(file.read_bytes()))
    assert project.findings() == expected
    assert len(runs) == 2


def test_a_folder_that_cannot_be_written_changes_nothing(project, runs):
    assert project.findings("--cache-dir", "b.py/cache") == project.findings("--no-cache")
    assert not (project.root.parent / "cache").exists()


def test_old_entries_are_swept_and_other_files_stay(project, runs):
    stale, foreign = (project.write(f"../cache/{name}", "x") for name in ("old.tl-lint-cache", "notes.txt"))
    for file in (stale, foreign):
        os.utime(file, (0, 0))
    project.findings()
    assert (stale.exists(), foreign.exists()) == (False, True)
