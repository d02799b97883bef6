"""Gives other values to the variables that a kernel reads, in a copy of its source. No line moves."""

import ast
from collections.abc import Iterator, Mapping, Sequence

from tl_lint.base.findings import Edit
from tl_lint.base.source import SourceFile, Span
from tl_lint.engine.editing import apply_edits
from tl_lint.python.syntax.blocks import statements_in
from tl_lint.python.syntax.names import bound_names

Assignment = ast.Assign | ast.AnnAssign


def assignments_seen(scopes: Sequence[ast.AST]) -> dict[str, list[Assignment]]:
    """For each name, those of the last scope that assigns it."""
    seen: dict[str, list[Assignment]] = {}
    for scope in scopes:
        own: dict[str, list[Assignment]] = {}
        body = getattr(scope, "body", None)
        for statement in statements_in(body if isinstance(body, list) else []):
            if isinstance(statement, Assignment) and statement.value:
                for name in sorted(bound_names([statement])):
                    own.setdefault(name, []).append(statement)
        seen |= own
    return seen


def with_constants(source: SourceFile, seen: Mapping[str, list[Assignment]], values: Mapping[str, object]) -> str:
    edits = [edit for name, value in values.items() for edit in _edits(source, seen[name], name, repr(value))]
    return apply_edits(source.text, edits)


def _edits(source: SourceFile, statements: list[Assignment], name: str, text: str) -> Iterator[Edit]:
    for statement in statements:
        first, *others = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
        if isinstance(first, ast.Name) and not others and statement.value:
            span = source.span_of(statement.value)
            yield Edit(span, "(" + text + "\n" * (span.end_line - span.line) + ")")
        else:
            end = source.span_of(statement)[2:]
            yield Edit(Span(*end, *end), f"; {name} = {text}")
