"""Counts of findings: the closing lines of a run, and `--statistics`."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence

from tl_lint.apps.output.text import display_path
from tl_lint.base.findings import Finding, Safety, Severity
from tl_lint.base.wording import counted
from tl_lint.engine.check import Coverage


def closing_lines(
    findings: Sequence[Finding], files: Sequence[Coverage], *, fixed: Sequence[Finding], baselined: int
) -> Iterator[str]:
    if fixed:
        yield f"Fixed {counted(len(fixed), 'finding')}."
        for each in sorted(fixed, key=lambda finding: (str(finding.path), finding.span)):
            yield f"  {display_path(each.path)}:{each.span.line}: {each.code} {each.fix and each.fix.title}"
    severities = Counter(finding.severity for finding in findings)
    parts = [counted(severities[kind], kind.value) for kind in (Severity.ERROR, Severity.WARNING) if severities[kind]]
    if severities[Severity.ADVICE]:
        parts.append(counted(severities[Severity.ADVICE], "piece of advice", "pieces of advice"))
    accepted = f" The baseline holds {counted(baselined, 'finding')}." if baselined else ""
    found = ", ".join(parts) or "nothing to report"
    yield f"Checked {counted(len(files), 'file')}: {found}.{accepted}{_kernels(files)}"
    safeties = Counter(finding.fix.safety for finding in findings if finding.fix)
    offers = {Safety.SAFE: "--fix", Safety.UNSAFE: "--fix --unsafe-fixes"}
    if safeties:
        yield " ".join(f"{safeties[kind]:,} can be fixed with {offers[kind]}." for kind in offers if safeties[kind])


def _kernels(files: Sequence[Coverage]) -> str:
    full, partial = sum(each.full for each in files), sum(each.partial for each in files)
    if partial:
        return f" {counted(full, 'kernel')} fully checked, {partial:,} partly: `--select unchecked` says why."
    return f" {counted(full, 'kernel')} fully checked." if full else ""


def statistics(findings: Sequence[Finding], *, as_json: bool) -> str:
    counts = Counter((finding.code, finding.name, finding.severity.value) for finding in findings)
    fixable = Counter((finding.code, finding.severity.value) for finding in findings if finding.fix)
    rows = [
        {"code": code, "name": name, "severity": severity, "count": count, "fixable": fixable[code, severity]}
        for (code, name, severity), count in sorted(counts.items(), key=lambda item: (-item[1], item[0]))
    ]
    if as_json:
        return json.dumps(rows, indent=2) + "\n"
    width = len(str(max(counts.values(), default=0)))
    return "".join(
        f"{row['count']:>{width}}  {row['code']}  {row['severity']:<7}  {row['name']}"
        + (f" ({row['fixable']} fixable)\n" if row["fixable"] else "\n")
        for row in rows
    )
