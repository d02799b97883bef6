"""Applies fixes to text as it was saved, so that every byte outside an edit stays."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from tl_lint.base.findings import Edit, Finding, Safety
from tl_lint.base.source import PYTHON_SUFFIXES, SourceFile, Span

LINE_END = re.compile(r"\r\n|\r|\n")


def fixable(findings: Iterable[Finding], *, unsafe: bool) -> list[Finding]:
    return [finding for finding in findings if finding.fix and (unsafe or finding.fix.safety is Safety.SAFE)]


def edits_of(findings: Iterable[Finding]) -> list[Edit]:
    """Findings with one cause carry the same fix, which counts once."""
    fixes = dict.fromkeys(finding.fix.edits for finding in findings if finding.fix)
    return [edit for edits in fixes for edit in edits]


def disjoint(findings: Iterable[Finding]) -> list[Finding]:
    """The first of any findings whose fixes overlap or touch; the others wait for the next pass."""
    chosen: list[Finding] = []
    fixes: set[tuple[Edit, ...]] = set()
    taken: dict[int, list[Span]] = {}  # by line
    for finding in findings:
        edits = finding.fix.edits if finding.fix else ()
        spans = [(line, span) for span, _ in edits for line in range(span.line, span.end_line + 1)]
        clashes = (span[:2] <= other[2:] and other[:2] <= span[2:] for n, span in spans for other in taken.get(n, ()))
        if edits in fixes or not any(clashes):
            chosen.append(finding)
            fixes.add(edits)
            for line, span in spans:
                taken.setdefault(line, []).append(span)
    return chosen


def apply_edits(text: str, edits: Sequence[Edit]) -> str:
    """`text` may have a BOM and any line ends. New lines end like the line that they are put into."""
    ends = list(LINE_END.finditer(text))
    starts = [int(text.startswith("\ufeff")), *(end.end() for end in ends)]

    def offset(line: int, column: int) -> int:
        if line > len(starts):
            return len(text)
        return min(starts[line - 1] + column - 1, ends[line - 1].start() if line <= len(ends) else len(text))

    pieces: list[str] = []
    position = 0
    for span, replacement in sorted(edits, key=lambda edit: edit.span):
        start, stop = offset(*span[:2]), offset(*span[2:])
        if not position <= start <= stop:
            raise ValueError("its edits overlap")
        line_end = ends[min(span.line, len(ends)) - 1][0] if ends else "\n"
        pieces += text[position:start], replacement.replace("\n", line_end)
        position = stop
    return "".join(pieces) + text[position:]


def checked_edit(path: Path, text: str, findings: Sequence[Finding]) -> str:
    """The text with the findings' fixes. Raises ValueError if Python would no longer parse it."""
    edited = apply_edits(text, edits_of(findings))
    if path.suffix in PYTHON_SUFFIXES:
        try:
            _ = SourceFile(path, edited).tree
        except (SyntaxError, RecursionError, MemoryError) as error:
            raise ValueError("the result would not parse") from error
    return edited
