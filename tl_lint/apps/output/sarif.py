"""SARIF 2.1.0, as code-scanning services read it."""

import json
import os
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from hashlib import sha256
from pathlib import Path
from textwrap import dedent
from typing import Any
from urllib.parse import quote

from tl_lint.apps.output.reference import rule_markdown
from tl_lint.apps.output.text import repository_root
from tl_lint.base.findings import Finding, Fix, Severity
from tl_lint.base.source import SourceFile, Span
from tl_lint.base.version import VERSION
from tl_lint.engine.baseline import line_text
from tl_lint.rules import Rule, all_rules

Json = dict[str, Any]

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_LEVELS = {Severity.ERROR: "error", Severity.WARNING: "warning", Severity.ADVICE: "note"}
_ROOT_ID = "%SRCROOT%"


def sarif(
    findings: Sequence[Finding], faults: Mapping[Path, Sequence[str]], source_of: Callable[[Path], SourceFile]
) -> str:
    root = repository_root()
    reported = {finding.code for finding in findings}
    rules = [rule for rule in all_rules() if rule.code in reported]
    indexes = {rule.code: index for index, rule in enumerate(rules)}
    results = []
    seen: Counter[tuple[str, ...]] = Counter()
    for finding in findings:
        key = (_artifact(finding.path, root)["uri"], finding.code, line_text(finding, source_of(finding.path)))
        seen[key] += 1
        fingerprints = {"tlLintSourceText/v1": f"{sha256(json.dumps(key).encode()).hexdigest()[:32]}:{seen[key]}"}
        results.append(_result(finding, indexes[finding.code], root) | {"partialFingerprints": fingerprints})
    notifications = [
        {
            "level": "error",
            "message": _message(fault),
            "locations": [{"physicalLocation": {"artifactLocation": _artifact(path, root)}}],
        }
        for path in faults
        for fault in faults[path]
    ]
    run = {
        "tool": {"driver": {"name": "tl-lint", "version": VERSION, "rules": list(map(_descriptor, rules))}},
        "invocations": [{"executionSuccessful": not notifications, "toolExecutionNotifications": notifications}],
        "columnKind": "unicodeCodePoints",
        "results": results,
    }
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"


def _descriptor(rule: Rule[Any]) -> Json:
    reason = dedent(rule.reason).strip()
    return {
        "id": rule.code,
        "name": rule.name,
        "shortDescription": {"text": rule.summary},
        "fullDescription": {"text": " ".join(reason.partition("\n\n")[0].split())},
        "help": {"text": reason, "markdown": rule_markdown(rule)},
        "defaultConfiguration": {"level": _LEVELS[rule.severity], "enabled": rule.severity is not Severity.ADVICE},
    }


def _result(finding: Finding, rule_index: int, root: Path) -> Json:
    result = {
        "ruleId": finding.code,
        "ruleIndex": rule_index,
        "level": _LEVELS[finding.severity],
        "message": _message(finding.message),
        "locations": [_location(finding.path, finding.span, root)],
    }
    if finding.related:
        result["relatedLocations"] = [
            {"id": number, "message": _message(note.message), **_location(note.path, note.span, root)}
            for number, note in enumerate(finding.related)
        ]
    if finding.fix:
        result["fixes"] = [_fix(finding.fix, _artifact(finding.path, root))]
    return result


def _fix(fix: Fix, artifact: Json) -> Json:
    replacements = [{"deletedRegion": _region(span), "insertedContent": {"text": text}} for span, text in fix.edits]
    return {
        "description": _message(fix.title),
        "artifactChanges": [{"artifactLocation": artifact, "replacements": replacements}],
        "properties": {"safety": fix.safety.value},
    }


def _message(text: str) -> Json:
    """Viewers read `[i](j)` as a link and `{0}` as a placeholder."""
    if "](" in text:
        text = re.sub(r"[\[\]\\]", r"\\\g<0>", text)
    if re.search(r"\{\d+\}|\{\{|\}\}", text):
        text = text.replace("{", "{{").replace("}", "}}")
    return {"text": text}


def _location(path: Path, span: Span, root: Path) -> Json:
    return {"physicalLocation": {"artifactLocation": _artifact(path, root), "region": _region(span)}}


def _artifact(path: Path, root: Path) -> Json:
    if not path.is_relative_to(root):
        return {"uri": path.as_uri()}
    return {"uri": quote(os.fsencode(path.relative_to(root).as_posix())), "uriBaseId": _ROOT_ID}


def _region(span: Span) -> Json:
    return dict(zip(("startLine", "startColumn", "endLine", "endColumn"), span, strict=True))
