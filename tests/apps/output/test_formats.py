import json
import os
from urllib.parse import unquote

import pytest

from tests.project import HEADER
from tests.toy_rules import matching, toy_rule
from tl_lint.base.findings import Report
from tl_lint.base.source import Location

HOSTILE = "[i] [/bold] :smile: %0A \"q' \x1b[31m \u202e\n::error::x"
HOSTILE_NAME = "[i] %0A,a:b \"q' \x1b\n.py"


def sarif_run(project, *arguments):
    return json.loads(project.run("check", "--output-format", "sarif", *arguments).output)["runs"][0]


def test_json(project):
    project.write("ops/a.py", HEADER + "x = '中文😀', old\n")
    span = {"line": 2, "column": 12, "end_line": 2, "end_column": 15}
    assert project.findings() == [
        {
            "code": "TL101",
            "name": "old-word",
            "severity": "warning",
            "path": "ops/a.py",
            **span,
            "message": "found old",
            "fix": {"title": "Replace it", "safety": "safe", "edits": [{**span, "text": "new"}]},
            "related": [],
        }
    ]


def test_frames_line_up_under_tabs_and_wide_characters(project):
    project.write("a.py", HEADER + "if x:\n\tx = '中文', risky\n")
    assert project.run("check", "--output-format", "full").output == (
        "error[TL102]: found risky\n"
        " --> a.py:3:12\n"
        "2 | if x:\n"
        "3 |     x = '中文', risky\n"
        "  |                 ^^^^^\n"
        "  = fix: Replace it (--fix --unsafe-fixes)\n\n"
    )


def test_frames_cut_a_long_line_around_the_finding(project):
    project.write("a.py", HEADER + "1, " * 5000 + "old" + ", 1" * 5000)
    *_, code, marks, _, _ = project.run("check", "--output-format", "full").output.splitlines()
    assert len(code) < 200
    assert code.index("old") == marks.index("^^^")


def test_colour_follows_the_environment(project, monkeypatch):
    project.write("a.py", HEADER + "old\n")
    monkeypatch.setenv("FORCE_COLOR", "1")
    assert "\x1b[" in project.run("check", "--output-format", "full").output
    monkeypatch.setenv("NO_COLOR", "1")
    assert "\x1b" not in project.run("check", "--output-format", "full").output


def test_github(project, monkeypatch):
    project.write(".git/HEAD", "")
    project.write("x/a.py", HEADER + "style\n")
    monkeypatch.chdir("x")
    assert project.run("check", "--output-format", "github", "--select", "ALL").output == (
        "::notice file=x/a.py,line=2,endLine=2,col=1,endColumn=6,title=TL103 style-word"
        "::x/a.py:2:1: TL103 found style\n"
    )


def test_statistics(project):
    project.write("a.py", HEADER + "style\nold\nold\n")
    result = project.run("check", "--statistics", "--select", "ALL")
    assert result[:2] == (1, b"2  TL101  warning  old-word (2 fixable)\n1  TL103  advice   style-word\n")
    assert project.findings("--statistics") == [
        {"code": "TL101", "name": "old-word", "severity": "warning", "count": 2, "fixable": 2}
    ]


def test_sarif_is_relative_to_the_repository_and_carries_fixes(project, monkeypatch):
    project.write(".git/HEAD", "")
    project.write("ops/算子 a.py", HEADER + "x = '😀', old\n")
    monkeypatch.chdir("ops")
    run = sarif_run(project)
    (result,) = run["results"]
    region = {"startLine": 2, "startColumn": 10, "endLine": 2, "endColumn": 13}
    artifact = {"uri": "ops/%E7%AE%97%E5%AD%90%20a.py", "uriBaseId": "%SRCROOT%"}
    assert run["columnKind"] == "unicodeCodePoints"
    assert run["tool"]["driver"]["rules"][result["ruleIndex"]]["id"] == result["ruleId"] == "TL101"
    assert result["locations"] == [{"physicalLocation": {"artifactLocation": artifact, "region": region}}]
    assert result["fixes"][0]["artifactChanges"] == [
        {"artifactLocation": artifact, "replacements": [{"deletedRegion": region, "insertedContent": {"text": "new"}}]}
    ]


def test_sarif_fingerprints_are_distinct_and_survive_moves(project):
    def fingerprints():
        return [json.dumps(result["partialFingerprints"]) for result in sarif_run(project)["results"]]

    project.write("a.py", HEADER + "old\nold\n")
    project.write("b.py", HEADER + "old\n")
    before = fingerprints()
    project.write("a.py", HEADER + "\nif x:\n    old\n\n    old\n")
    assert fingerprints() == before
    assert len(set(before)) == 3


def test_sarif_tells_of_faults(project, catalogue):
    catalogue.append(toy_rule("TL301", "faulty", lambda document: [1 // 0]))
    project.write("a.py", HEADER)
    (invocation,) = sarif_run(project)["invocations"]
    assert not invocation["executionSuccessful"]
    assert "TL301" in invocation["toolExecutionNotifications"][0]["message"]["text"]


def test_sarif_messages_hold_no_links_or_placeholders(project, catalogue):
    catalogue.append(toy_rule("TL301", "quote", matching(r"^k.*")))
    project.write("a.py", HEADER + "k[0](1)\nk = {0}\nk[i] = {'a': 1}\n")
    assert [result["message"]["text"] for result in sarif_run(project)["results"]] == [
        r"found k\[0\](1)",
        "found k = {{0}}",
        "found k[i] = {'a': 1}",
    ]


class TestUsersTextStaysText:
    @pytest.fixture(autouse=True)
    def hostile_file(self, project, catalogue):
        def quote(document):
            place = Location(document.source, document.source.line_span(2))
            return [Report(place, HOSTILE, related=((place, HOSTILE),))]

        catalogue.append(toy_rule("TL301", "quote", quote))
        project.write(HOSTILE_NAME, HEADER + "x = 1  # [red]x[/] \x1b[2J\n")

    def test_concise(self, project):
        assert project.run("check").output == (
            r"""[i] %0A,a:b "q' \x1b\n.py:2:1: TL301 warning: [i] [/bold] :smile: %0A "q' \x1b[31m \u202e\n::error::x"""
            "\n"
        )

    def test_full(self, project):
        output = project.run("check", "--output-format", "full").output
        assert output.count(r"""[i] [/bold] :smile: %0A "q' \x1b[31m \u202e\n::error::x""") == 2
        assert output.count(r"# [red]x[/] \x1b[2J") == 2
        assert "\x1b" not in output

    def test_github(self, project):
        (line,) = project.run("check", "--output-format", "github").output.splitlines()
        assert line.startswith(r"""::warning file=[i] %250A%2Ca%3Ab "q' \x1b%0A.py,line=2,""")
        assert line.endswith(r"""%250A "q' \x1b[31m \u202e%0A::error::x""")

    def test_json_and_sarif(self, project):
        (finding,), (result,) = project.findings(), sarif_run(project)["results"]
        assert finding["message"] == result["message"]["text"] == HOSTILE
        uri = result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"]
        assert finding["path"] == unquote(uri) == HOSTILE_NAME


@pytest.mark.parametrize("name", ["full", "concise", "json", "sarif", "github"])
def test_a_file_name_that_is_not_utf8(project, name):
    project.write(os.fsdecode(b"\xd6\xd0.py"), HEADER + "old\n")
    result = project.run("check", "--output-format", name)
    assert result.status == 1
    assert "TL101" in result.output
    assert project.run("baseline", "write").status == project.run("check").status == 0
