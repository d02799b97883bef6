import sys

import pytest

from tests.project import HEADER

FLAKE8 = [sys.executable, "-m", "flake8", "--select", "TL"]
TEXT = HEADER + "x = '中文'  # tl-lint: ignore[TL1001]\n"


def test_stdin_is_checked_in_place_of_the_saved_file(project):
    project.write("ops/a.py", HEADER)
    named = project.spawn("--stdin-display-name", "ops/a.py", "-", command=FLAKE8, stdin=TEXT.encode())
    assert named.status == 1
    assert named.output.startswith("ops/a.py:2:29: TL004 ")
    assert project.spawn("-", command=FLAKE8, stdin=TEXT.encode()).output.startswith("stdin:2:29: TL004 ")


def test_each_file_gets_its_own_configuration_and_baseline(project):
    for folder in ("accepted", "broken", "excluded", "plain"):
        project.write(f"{folder}/a.py", TEXT)
    project.run("baseline", "write", "accepted")
    project.write("tl-lint.toml", "exclude = ['excluded']\n")
    project.write("broken/tl-lint.toml", "selct = []\n")
    broken, plain = project.spawn(command=FLAKE8).output.splitlines()
    assert broken.startswith("./broken/a.py:1:1: TL000 ")
    assert "unknown key `selct`" in broken
    assert plain.startswith("./plain/a.py:2:29: TL004 ")


@pytest.mark.parametrize(
    ("comment", "is_skipped"),
    [("# flake8: noqa", True), ("  # flake8: NOQA: E501", True), ("x = 1  # flake8: noqa: E501", False), ("", False)],
)
def test_check_reports_a_file_that_flake8_skips_and_says_so(project, comment, is_skipped):
    project.write("a.py", f"{comment}\n{HEADER}x = 1  # tl-lint: ignore[TL1001]\n")
    result = project.run("check")
    assert ("TL004" in result.output, "flake8 skips a.py" in result.errors) == (True, is_skipped)
