"""Whole-line edits of a script, in its own indentation."""

import ast
import re
from textwrap import dedent

from tl_lint.base.source import Span
from tl_lint.readers.operator_folders.outline import Outline, constant, first_line

from .._rule import Edit
from .._statements import stands_alone


class Editor:
    """Text is given with four-space indents. A method returns None where the file's shape rules the edit out."""

    def __init__(self, outline: Outline) -> None:
        self.outline = outline
        self.lines = outline.source.lines

    def insert_before(self, statement: ast.stmt, text: str) -> Edit | None:
        """Above the statement and the comments that introduce it."""
        if not self.stands_alone(statement):
            return None
        line = first_line(self.outline.source, statement)
        is_first = statement is self.outline.module.body[0]  # comments above it are the file's own header
        while not is_first and line > 1 and self.lines[line - 2].lstrip().startswith("#"):
            line -= 1
        return Edit(Span(line, 1, line, 1), self._indented(text, self.indentation(statement)))

    def insert_after(self, statement: ast.stmt, text: str) -> Edit | None:
        if not self.stands_alone(statement):
            return None
        line = statement.end_lineno or statement.lineno
        column = len(self.lines[line - 1]) + 1
        added = self._indented(text, self.indentation(statement)).removesuffix("\n")
        return Edit(Span(line, column, line, column), "\n" + added)

    def prepend(self, body: list[ast.stmt], text: str) -> Edit | None:
        """At the start of a block, after its docstring and imports."""
        opening = self._opening(body)
        if len(opening) == len(body):
            return self.insert_after(body[-1], text)
        return self.insert_before(body[len(opening)], text)

    def wrap(self, statement: ast.stmt, header: str) -> Edit | None:
        """Puts a one-line statement of the module under `header`."""
        span = self.outline.source.span_of(statement)
        if span.line != span.end_line or not self.stands_alone(statement):
            return None
        return Edit(span, self._indented(f"{header}\n    {self.outline.source.text_of(span)}", "").rstrip())

    def replace(self, node: ast.expr, text: str) -> Edit:
        return Edit(self.outline.source.span_of(node), text)

    def reword(self, literal: ast.Constant, pattern: re.Pattern[str], text: str) -> Edit | None:
        """Replaces words inside a string literal, keeping its quotes and prefix."""
        source = self.outline.source
        span = source.span_of(self.outline.statement_of(literal))  # parts of f-strings have no place before 3.12
        reworded, count = pattern.subn(text, source.text_of(span))
        return Edit(span, reworded) if count == 1 else None

    def module_names(self, *modules: str, before: ast.stmt | None = None) -> tuple[list[str], list[Edit | None]]:
        """What the file calls each module, and the edit that imports those it lacks."""
        body = self.outline.module.body
        known = {
            alias.name if alias.asname else alias.name.partition(".")[0]: alias.asname or alias.name.partition(".")[0]
            for statement in (body[: body.index(before)] if before else body)
            if isinstance(statement, ast.Import)
            for alias in statement.names
        }
        names = [known.get(module, module) for module in modules]
        missing = "".join(f"import {module}\n" for module in modules if module not in known)
        if not missing:
            return names, []
        taken = (module for module in modules if module not in known and self.outline.defines(module))
        if any(self.outline.imports.get(module) != module for module in taken):
            return names, [None]
        first = next(statement for statement in body if not _is_preamble(statement))
        return names, [self.insert_before(first, missing)]

    def indentation(self, statement: ast.stmt) -> str:
        return self.lines[statement.lineno - 1][: statement.col_offset]

    def stands_alone(self, statement: ast.stmt) -> bool:
        return stands_alone(self.outline.source, statement)

    def _opening(self, body: list[ast.stmt]) -> list[ast.stmt]:
        for index, statement in enumerate(body):
            if not (_is_preamble(statement) or isinstance(statement, ast.Import | ast.ImportFrom)):
                return body[:index]
        return body

    def _indented(self, text: str, indentation: str) -> str:
        blocks = (node.body for node in self.outline.module.body if isinstance(node, ast.FunctionDef | ast.If))
        unit = next((self.indentation(block[0]) for block in blocks if self.stands_alone(block[0])), "    ")
        lines = []
        for line in dedent(text).removesuffix("\n").split("\n"):
            code = line.lstrip(" ")
            lines.append(indentation + unit * ((len(line) - len(code)) // 4) + code if code else "")
        return "\n".join(lines) + "\n"


def _is_preamble(statement: ast.stmt) -> bool:
    """A docstring or a `__future__` import, which nothing may precede."""
    if isinstance(statement, ast.ImportFrom):
        return statement.module == "__future__"
    return isinstance(statement, ast.Expr) and isinstance(constant(statement.value), str)
