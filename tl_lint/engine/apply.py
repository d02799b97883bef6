"""Turns one rule's reports on one document into findings."""

from typing import Any

from tl_lint.base.findings import Finding, Related, Report, Severity
from tl_lint.base.provenance import Regenerated
from tl_lint.base.source import Span
from tl_lint.base.workspace import Document
from tl_lint.rules import Rule


def apply_rule(rule: Rule[Any], document: Document) -> list[Finding]:
    document.regenerate = _regenerate
    heaviest: dict[Span, Report] = {}
    for report in rule.reports(document):
        if report.place.source.path != document.path and (report.severity or rule.severity) is Severity.ERROR:
            report = _at_cause(report)
        if report.place.source.path == document.path:
            span = report.place.span
            if span not in heaviest or report.weight > heaviest[span].weight:
                heaviest[span] = report
    return [_finding(rule, document, *entry) for entry in sorted(heaviest.items())]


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
