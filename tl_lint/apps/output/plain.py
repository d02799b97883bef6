"""The formats that need no library: concise lines, JSON and GitHub annotations."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tl_lint.apps.output.text import display_path, repository_root
from tl_lint.base.findings import Finding, Fix, Severity
from tl_lint.base.wording import printable

_GITHUB_COMMANDS = {Severity.ERROR: "error", Severity.WARNING: "warning", Severity.ADVICE: "notice"}


def concise_line(finding: Finding) -> str:
    line, column, *_ = finding.span
    place = f"{display_path(finding.path)}:{line}:{column}"
    return printable(f"{place}: {finding.code} {finding.severity.value}: {finding.message}")


def concise(findings: Sequence[Finding]) -> str:
    return "".join(f"{concise_line(finding)}\n" for finding in findings)


def finding_as_json(finding: Finding) -> dict[str, Any]:
    return {
        "code": finding.code,
        "name": finding.name,
        "severity": finding.severity.value,
        "path": display_path(finding.path),
        **finding.span._asdict(),
        "message": finding.message,
        "fix": finding.fix and _fix_as_json(finding.fix),
        "related": [
            {"path": display_path(note.path), **note.span._asdict(), "message": note.message}
            for note in finding.related
        ],
    }


def _fix_as_json(fix: Fix) -> dict[str, Any]:
    edits = [{**edit.span._asdict(), "text": edit.text} for edit in fix.edits]
    return {"title": fix.title, "safety": fix.safety.value, "edits": edits}


def json_array(findings: Sequence[Finding]) -> str:
    return json.dumps([finding_as_json(finding) for finding in findings], indent=2) + "\n"


def github(findings: Sequence[Finding]) -> str:
    root = repository_root()
    return "".join(_annotation(finding, root) for finding in findings)


def _annotation(finding: Finding, root: Path) -> str:
    span = finding.span
    properties = {"file": display_path(finding.path, root), "line": span.line, "endLine": span.end_line}
    if span.line == span.end_line:  # GitHub refuses columns on an annotation of several lines
        properties |= {"col": span.column, "endColumn": span.end_column}
    properties["title"] = f"{finding.code} {finding.name}"
    listed = ",".join(
        f"{key}={_escaped(str(value)).replace(':', '%3A').replace(',', '%2C')}" for key, value in properties.items()
    )
    # The log shows the message alone, so it repeats the place.
    message = f"{properties['file']}:{span.line}:{span.column}: {finding.code} {finding.message}"
    return f"::{_GITHUB_COMMANDS[finding.severity]} {listed}::{_escaped(message)}\n"


def _escaped(text: str) -> str:
    return printable(text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A"))
