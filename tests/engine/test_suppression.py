import pytest

from tests.project import HEADER
from tests.toy_rules import toy_rule
from tl_lint.base.findings import Edit, Fix, Report, Safety
from tl_lint.base.source import Location, Span


@pytest.mark.parametrize(
    "text",
    [
        "old  # noqa",
        "old  # noqa: TL101",
        "old  #NOQA:E501,TL101",
        "old  # noqa: TL1",
        "old  # type: ignore  # noqa: E501 TL101 because of reasons",
        "old  # tl-lint: ignore[TL101]",
        "old, risky  # tl-lint: ignore[old-word, TL102] 原因",
        "# tl-lint: ignore[TL101]\n\n# more words\nold",
        "old\n# tl-lint: ignore-file[TL101]\nold",
        "mild  # noqa: TL201",
        "style  # noqa: TL103",
        "x = 1  # noqa",
        "x = 1  # noqa: E501, TLX1",
        "x = 1  # tl-lint: a linter",
        "x = '# tl-lint: ignore[TL999]'",
        "x = 1  # noqa: TL101, TL003",
    ],
)
def test_silent(project, text):
    project.write("a.py", f"{HEADER}{text}\n")
    assert project.codes() == []


@pytest.mark.parametrize(
    ("text", "codes"),
    [
        ("old  # noqa: E501", "TL101"),
        ("old  # noqa: TL102", "TL101 TL003"),
        ("old, '# noqa: TL101'", "TL101"),
        ("old, '''\n# tl-lint: ignore-file[TL101]\n'''", "TL101"),
        ("x = 1  # tl-lint: ignore[TL101]\nold", "TL003 TL101"),
        ("# noqa: TL101\nold", "TL003 TL101"),
        ("# ruff: noqa\nold", "TL101"),
        ("x = 1  # NoQa: tl101", "TL003"),
        ("old  # tl-lint: ignore", "TL101 TL004"),
        ("old  # tl-lint: ignore[]", "TL101 TL004"),
        ("old  # tl-lint: ignore[TL101", "TL101 TL004"),
        ("old  # tl-lint: disable=TL101", "TL101 TL004"),
        ("old  # tl-lint: ignore[TL101, TL999]", "TL004"),
        ("x = 1  # noqa: TL999", "TL004"),
    ],
)
def test_reported(project, text, codes):
    project.write("a.py", f"{HEADER}{text}\n")
    assert project.codes() == codes.split()


@pytest.mark.parametrize(
    ("name", "text", "codes"),
    [
        ("a.cpp", "old;  // tl-lint: ignore[TL101]", ""),
        ("a.cc", "/* tl-lint: ignore[TL101] */\n// words\n#define A old", ""),
        ("a.cpp", "f(old, '\"'); // tl-lint: ignore[TL101]", ""),
        ("a.cpp", 'f(old, "// tl-lint: ignore[TL101]");', "TL101"),
        ("a.cpp", "old;  // noqa", "TL101"),
        ("CMakeLists.txt", "f(old)  # tl-lint: ignore[TL101]", ""),
        ("CMakeLists.txt", 'f(old "# tl-lint: ignore[TL101]")', "TL101"),
        ("DESIGN.md", "<!-- tl-lint: ignore[TL101] -->\n# old", ""),
        ("design.md", "old `<!-- tl-lint: ignore[TL101] -->`", "TL101"),
    ],
)
def test_other_languages(project, name, text, codes):
    project.write(name, f"\n{text}\n")
    assert project.codes() == codes.split()


def test_a_rule_that_did_not_run_leaves_its_comments_alone(project):
    project.write("a.py", HEADER + "x = 1  # noqa: TL101\n")
    assert project.codes("--select", "TL102,TL003") == []


def test_comment_on_the_last_line_of_a_wrapped_statement(project, catalogue):
    catalogue.append(toy_rule("TL301", "call", lambda it: [Report(Location(it.source, Span(2, 1, 4, 2)), "call")]))
    project.write("a.py", HEADER + "f(\n    1,\n)  # noqa: TL301\n")
    assert project.codes() == []


def test_a_fix_does_not_reach_into_a_suppressed_line(project, catalogue):
    fix = Fix("Rename", Safety.SAFE, (Edit(Span(2, 1, 2, 2), "z"),))
    catalogue.append(toy_rule("TL301", "far", lambda it: [Report(Location(it.source, Span(3, 1, 3, 2)), "far", fix)]))
    text = HEADER + "x = 1  # noqa: TL301\ny = x\n"
    project.write("a.py", text)
    assert project.codes("--fix", "--select", "TL301") == ["TL301"]
    assert project.read("a.py") == text


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("x = 1  # noqa: TL101\n", "x = 1\n"),
        ("x = 1  # noqa: TL101, E501, TL102\n", "x = 1  # noqa: E501\n"),
        ("x = 1  # why  # tl-lint: ignore[TL101, TL102]\n", "x = 1  # why\n"),
        ("# tl-lint: ignore[TL101]\nx = 1\n", "x = 1\n"),
        ("x = 1  # noqa: TL101 since it is so\n", "x = 1  # noqa: TL101 since it is so\n"),
    ],
)
def test_removing_unused_comments(project, before, after):
    project.write("a.py", HEADER + before)
    project.run("check", "--fix")
    assert project.read("a.py") == HEADER + after
