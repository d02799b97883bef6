import pytest

from tests.project import HEADER

EVERYTHING = HEADER + "old\nrisky\nstyle\nmild\n"


@pytest.mark.parametrize(
    ("arguments", "codes"),
    [
        ("", "TL101 TL102"),
        ("--select ALL", "TL101 TL102 TL103 TL201"),
        ("--select TL1", "TL101 TL102 TL103"),
        ("--select tl102,style-word", "TL102 TL103"),
        ("--select TL101 --select TL102", "TL101 TL102"),
        ("--extend-select TL201", "TL101 TL102 TL201"),
        ("--extend-select advice", "TL101 TL102 TL103 TL201"),
        ("--select advice", "TL103 TL201"),
        ("--select TL1 --ignore advice", "TL101 TL102"),
        ("--select TL1,TL201 --ignore advice", "TL101 TL102 TL201"),
        ("--extend-select advice --ignore TL1", "TL201"),
        ("--ignore old-word", "TL102"),
        ("--select TL101 --ignore TL1", "TL101"),
        ("--select TL101 --ignore TL101", ""),
    ],
)
def test_selectors(project, arguments, codes):
    project.write("a.py", EVERYTHING)
    assert project.codes(*arguments.split()) == codes.split()


def test_advice_alone_does_not_fail(project):
    project.write("a.py", EVERYTHING)
    result = project.run("check", "--select", "advice")
    assert (result.status, len(result.output.splitlines())) == (0, 2)
    assert project.run("check").status == 1
    assert project.run("check", "--exit-zero").status == 0


def test_only_ignore_turns_syntax_errors_off(project):
    project.write("a.py", "def f(:\n")
    assert project.codes("--select", "TL101") == ["TL001"]
    assert project.codes("--ignore", "TL001") == []


@pytest.mark.parametrize("selector", ["TL999", "E501", "TL1011", "old-wrod"])
def test_unknown_selector_is_named(project, selector):
    result = project.run("check", "--select", selector)
    assert result.status == 2
    assert f"unknown rule `{selector}`" in result.errors
    assert ("did you mean `old-word`" in result.errors) == (selector == "old-wrod")


@pytest.mark.parametrize("text", ["", " ", ","])
@pytest.mark.parametrize("command", [["check"], ["baseline", "write"], ["server"]])
def test_selecting_nothing_is_a_usage_error(project, command, text):
    result = project.run(*command, "--select", text)
    assert (result.status, "names no rule" in result.errors) == (2, True)


def test_adding_or_ignoring_nothing_changes_nothing(project):
    project.write("a.py", EVERYTHING)
    assert project.codes("--extend-select", "", "--ignore", "") == project.codes() != []
