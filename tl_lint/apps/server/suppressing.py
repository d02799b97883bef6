"""Writes the comment that suppresses a finding."""

from collections.abc import Iterator

from tl_lint.base.findings import Edit, Finding
from tl_lint.base.intake import obstacles
from tl_lint.base.source import SourceFile, Span
from tl_lint.base.suppression import suppressions
from tl_lint.base.workspace import Document
from tl_lint.engine.editing import apply_edits
from tl_lint.engine.suppression import Suppressions

_COMMENTS = {".py": "# {}", ".txt": "# {}", ".md": "<!-- {} -->"}


def suppressing_edit(finding: Finding, source: SourceFile) -> Edit | None:
    """The first placement that works: a line that ends in a backslash or inside a string can hold no comment."""
    for edit in _placements(finding, source):
        edited = Document(SourceFile(source.path, apply_edits(source.text, [edit])))
        added = edit.text.count("\n")
        moved = finding._replace(span=Span(finding.span.line + added, 1, finding.span.end_line + added, 1))
        if not obstacles(edited) and Suppressions(suppressions(edited)).covering(moved):
            return edit
    return None


def _placements(finding: Finding, source: SourceFile) -> Iterator[Edit]:
    line = finding.span.line
    text = source.lines[line - 1]
    comment = _COMMENTS.get(source.path.suffix.lower(), "// {}").format(f"tl-lint: ignore[{finding.code}]")
    start = text.find("tl-lint: ignore[")
    if start >= 0 and (bracket := text.find("]", start)) >= 0:
        yield Edit(Span(line, bracket + 1, line, bracket + 1), f", {finding.code}")
    if not text.endswith("\\"):
        yield Edit(Span(line, len(text.rstrip()) + 1, line, len(text) + 1), f"  {comment}")
    yield Edit(Span(line, 1, line, 1), f"{text[: len(text) - len(text.lstrip())]}{comment}\n")
