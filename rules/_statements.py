"""Edits of whole statements."""

import ast
from collections.abc import Sequence

from tl_lint.base.source import SourceFile, Span

from ._rule import Edit


def stands_alone(source: SourceFile, statement: ast.stmt) -> bool:
    """Whether no other code shares its lines."""
    span = source.span_of(statement)
    rest = source.lines[span.end_line - 1][span.end_column - 1 :].lstrip()
    return not source.lines[span.line - 1][: span.column - 1].strip() and rest[:1] in ("", "#")


def deletion(source: SourceFile, statement: ast.stmt, block: Sequence[ast.stmt]) -> Edit | None:
    """Removes a statement, but neither the comment after it nor the last statement of its block."""
    if not stands_alone(source, statement):
        return None
    span, lines = source.span_of(statement), source.lines
    if len(block) == 1:
        return Edit(span, "pass")
    rest = lines[span.end_line - 1][span.end_column - 1 :]
    if rest.strip() or span.end_line == len(lines):
        return Edit(span._replace(end_column=span.end_column + len(rest) - len(rest.lstrip())), "")
    line = span.line
    if line > 1 and not lines[line - 2].strip() and not lines[span.end_line].strip():
        line -= 1  # it was a paragraph of its own
    return Edit(Span(line, 1, span.end_line + 1, 1), "")
