"""Holds every rule to the same standard, and runs its examples through the whole engine."""

import re
from collections import Counter
from pathlib import Path

import pytest

from tl_lint.apps.output.reference import FAMILIES, pages
from tl_lint.base.findings import Safety, Severity
from tl_lint.base.source import SourceFile
from tl_lint.base.workspace import Document
from tl_lint.readers.cpp.generated import lowerings
from tl_lint.rules import all_rules, rules_for
from tl_lint.rules._examples import in_kernel

REFERENCE = Path(__file__).parents[2] / "docs" / "rules"

# tests/conformance runs the examples of the rules that only `--lower` can trigger, and tests/runtime those of `run`.
WITHOUT_COMPILER = [rule for rule in all_rules() if rule.subjects is not lowerings and rule.code[:4] != "TL59"]

every_rule = pytest.mark.parametrize("rule", all_rules(), ids=lambda rule: rule.code)


def lay_out(project, example):
    for name, text in example.files.items():
        project.write(name, text)


def findings_of(project, rule, example, *arguments):
    """Runs every rule, so that a fault of any of them on this example fails the test."""
    found = project.findings("--select", "ALL", "--no-cache", *arguments)
    return [finding for finding in found if finding["code"] == rule.code and finding["path"] == example.path]


def test_codes_and_names_are_unique():
    counts = Counter(word for rule in all_rules() for word in (rule.code, rule.name))
    assert [word for word, count in counts.items() if count > 1] == []


@every_rule
def test_metadata(rule):
    assert re.fullmatch(r"TL(?!000)\d{3}", rule.code)
    assert re.fullmatch(r"(?!tl|all$|advice$)[a-z][a-z0-9]*(-[a-z0-9]+)*", rule.name), "it must not read as a selector"
    assert rule.code[:3] in {family.prefix for family in FAMILIES}
    assert rule.summary.strip()
    assert "\n" not in rule.summary
    assert not rule.summary.endswith(".")
    assert rule.reason.strip()
    assert rule.severity is not Severity.ERROR or rule.evidence.strip(), "an error needs evidence"


@pytest.mark.parametrize("rule", WITHOUT_COMPILER, ids=lambda rule: rule.code)
def test_the_bad_example_is_reported(project, rule):
    lay_out(project, rule.bad)
    found = findings_of(project, rule, rule.bad)
    assert found
    lines = rule.bad.files[rule.bad.path].split("\n")
    for finding in found:
        assert (1, 1) <= (finding["line"], finding["column"]) <= (finding["end_line"], finding["end_column"])
        assert finding["end_line"] <= len(lines)
        assert finding["message"].endswith("."), "a message is whole sentences: what is wrong, then what to do"
    offered = {Safety(finding["fix"]["safety"]) for finding in found if finding["fix"]}
    assert bool(offered) == bool(rule.fix), "the bad example must show whether the rule has a fix"
    assert rule.fix is Safety.SAFE or Safety.SAFE not in offered


@every_rule
def test_the_good_example_is_accepted(project, rule):
    lay_out(project, rule.good)
    assert findings_of(project, rule, rule.good) == []
    assert project.codes("--select", "TL001,TL002") == []


@pytest.mark.parametrize("rule", [rule for rule in all_rules() if rule.fix], ids=lambda rule: rule.code)
def test_fixes_parse_and_converge(project, rule):
    lay_out(project, rule.bad)
    selected = "ALL" if rule.code.startswith("TL0") else rule.code
    left = project.findings("--fix", "--unsafe-fixes", "--select", selected)
    assert project.read(rule.bad.path) != rule.bad.files[rule.bad.path]
    assert [finding for finding in left if finding["fix"] or finding["code"] == "TL001"] == []


@every_rule
def test_explain(project, rule):
    for word in (rule.code, rule.name):
        output = project.run("explain", word).output
        assert all(part in output for part in (rule.code, rule.name, rule.bad.shown, rule.good.shown))


def test_explain_lists_rules(project):
    assert re.findall(r"^  (TL\d+)", project.run("explain").output, re.MULTILINE) == [rule.code for rule in all_rules()]
    assert "TL1" not in project.run("explain", "TL0").output
    assert project.run("explain", "TL000").status == 2


def test_the_reference_is_fresh():
    written = {page.name: page.read_text("utf-8") for page in REFERENCE.glob("*.md")}
    stale = sorted(name for name in written.keys() | pages().keys() if written.get(name) != pages().get(name))
    assert not stale, "run `make docs`"


def test_explain_says_what_the_code_of_a_fault_means(project):
    result = project.run("explain", "tl000")
    assert (result.status, "a wrong configuration or a fault" in result.errors) == (2, True)


def test_a_run_without_advice_leaves_out_only_advice():
    document = Document(SourceFile(Path("/kernel.py"), in_kernel("pass").text))
    left_out = set(rules_for(document)) - set(rules_for(document, with_advice=False))
    assert {rule.severity for rule in left_out} == {Severity.ADVICE}
