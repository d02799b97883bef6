"""Turns one rule's reports on one document into findings."""

from collections.abc import Hashable
from typing import Any

from tl_lint.base.findings import Finding, Related, Report, Severity
from tl_lint.base.provenance import Regenerated
from tl_lint.base.source import Span
from tl_lint.base.wording import counted
from tl_lint.base.workspace import Document
from tl_lint.engine.suppression import Suppressions
from tl_lint.rules import Rule


def apply_rule(rule: Rule[Any], document: Document, comments: Suppressions | None = None) -> list[Finding]:
    document.regenerate = _regenerate
    heaviest: dict[Span, Report] = {}
    for report in rule.reports(document):
        if report.place.source.path != document.path and (report.severity or rule.severity) is Severity.ERROR:
            report = _at_cause(report)
        if report.place.source.path == document.path:
            span = report.place.span
            if span not in heaviest or report.weight > heaviest[span].weight:
                heaviest[span] = report
    by_cause: dict[Hashable, list[Finding]] = {}
    for span, report in sorted(heaviest.items()):
        found = [_finding(rule, document, span, report)]
        for finding in comments.unsuppressed(found) if comments else found:
            by_cause.setdefault((finding.severity, span if report.group is None else report.group), []).append(finding)
    return [_as_one(*findings) for findings in by_cause.values()]


def _as_one(first: Finding, *others: Finding) -> Finding:
    if not others:
        return first
    related = [Related(each.path, each.span, "the same cause") for each in others]
    message = f"{first.message} The same holds at {counted(len(others), 'more place')}."
    return first._replace(message=message, related=(*first.related, *related))


def _at_cause(report: Report) -> Report:
    if report.cause is None:
        return report
    related = ((report.place, "the fault is here"), *(each for each in report.related if each[0] is not report.cause))
    return report._replace(place=report.cause, fix=None, related=related)


def _regenerate(document: Document, command: str) -> Regenerated:
    from tl_lint import fixers

    regenerate = fixers.regenerate_simulator_script if command == "sim" else fixers.regenerate_example
    try:
        return Regenerated(regenerate(document).text)
    except fixers.Refusal as refusal:
        return Regenerated(None, refusal.reason)


def _finding(rule: Rule[Any], document: Document, span: Span, report: Report) -> Finding:
    is_advice = rule.is_advice_in and rule.is_advice_in(document)
    return Finding(
        code=rule.code,
        name=rule.name,
        severity=Severity.ADVICE if is_advice else report.severity or rule.severity,
        path=document.path,
        span=span,
        message=report.message,
        fix=report.fix,
        related=tuple(Related(place.source.path, place.span, note) for place, note in report.related),
    )
