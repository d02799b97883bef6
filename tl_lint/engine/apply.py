"""Turns one rule's reports on one document into findings."""

from __future__ import annotations

from typing import Any

from tl_lint.findings import Finding, Related
from tl_lint.rule import Report, Rule
from tl_lint.source import Span
from tl_lint.workspace import Document


def apply_rule(rule: Rule[Any], document: Document) -> list[Finding]:
    heaviest: dict[Span, Report] = {}
    for subject in document.model(rule.subjects):
        for report in rule.check(subject):
            if report.place.source.path != document.path:
                continue
            span = report.place.span
            if span not in heaviest or report.weight > heaviest[span].weight:
                heaviest[span] = report
    if not heaviest:
        return []
    return [
        Finding(
            code=rule.code,
            name=rule.name,
            severity=report.severity or rule.severity,
            path=document.path,
            span=span,
            message=report.message,
            fix=report.fix,
            related=tuple(Related(place.source.path, place.span, note) for place, note in report.related),
        )
        for span, report in sorted(heaviest.items())
    ]
