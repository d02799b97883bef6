"""A catalogue of toy rules, so that these tests are about the engine and not about any real rule."""

import re

import pytest

from tl_lint.base.findings import Edit, Fix, Report, Safety, Severity
from tl_lint.base.source import Location, Span
from tl_lint.rules import Example, Rule, all_rules, codes_of


def whole(document):
    return [document] if not document.is_python or "is_npu" in document.source.text else []


def toy_rule(code, name, check, severity=Severity.WARNING, subjects=whole):
    example = Example("")
    return Rule(
        code=code, name=name, severity=severity, summary=name, reason=name,
        bad=example, good=example, subjects=subjects, check=check,
    )  # fmt: skip


def matching(pattern, replacement=None, safety=Safety.SAFE, severity=None):
    def check(document):
        for line, text in enumerate(document.source.lines, 1):
            for match in re.finditer(pattern, text):
                span = Span(line, match.start() + 1, line, match.end() + 1)
                fix = None if replacement is None else Fix("Replace it", safety, (Edit(span, replacement),))
                yield Report(Location(document.source, span), f"found {match[0]}", fix, severity=severity)

    return check


@pytest.fixture(autouse=True)
def catalogue(monkeypatch):
    """The TL0xx rules and some toys. A test may append more before its first run."""
    rules = [rule for rule in all_rules() if rule.code.startswith("TL0")]
    rules += [
        toy_rule("TL101", "old-word", matching(r"\bold\b", "new")),
        toy_rule("TL102", "risky-word", matching(r"\brisky\b", "sound", Safety.UNSAFE), Severity.ERROR),
        toy_rule("TL103", "style-word", matching(r"\bstyle\b"), Severity.ADVICE),
        toy_rule("TL201", "mild-word", matching(r"\bmild\b", severity=Severity.ADVICE)),
    ]
    # Not `all_rules`: a module that is first imported during the test would keep the toys.
    monkeypatch.setattr("tl_lint.rules._rules_of", lambda families: tuple(rules))
    codes_of.cache_clear()
    yield rules
    codes_of.cache_clear()
