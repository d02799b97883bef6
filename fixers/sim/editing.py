"""Rewrites parts of a file's text, and moves statements between indentation levels with their comments."""

import ast
from collections.abc import Callable, Iterable, Mapping
from itertools import accumulate

import libcst as cst

from tl_lint.base.source import Positioned, SourceFile
from tl_lint.readers.operator_folders.outline import first_line

DROPPED = "__dropped_by_tl_lint__"  # stands for a removed statement until `without_dropped`

Replacement = str | Callable[[], str]


class Rewriter:
    """Edits may nest: a replacement that is a function can ask for the edited text of its own parts."""

    def __init__(self, source: SourceFile) -> None:
        self.source = source
        self._line_starts = [0, *accumulate(len(line) + 1 for line in source.lines)]
        self._edits: dict[tuple[int, int], Replacement] = {}
        self._rendering: set[tuple[int, int]] = set()

    def extent(self, node: Positioned) -> tuple[int, int]:
        span = self.source.span_of(node)
        return (
            self._line_starts[span.line - 1] + span.column - 1,
            self._line_starts[span.end_line - 1] + span.end_column - 1,
        )

    def replace(self, node: Positioned, replacement: Replacement) -> None:
        self._edits[self.extent(node)] = replacement

    def replace_between(self, start: int, end: int, replacement: Replacement) -> None:
        self._edits[start, end] = replacement

    def insert_or_replace(self, start: int, end: int, text: str) -> None:
        """Insertions at one place add up."""
        earlier = self._edits.get((start, end), "") if start == end else ""
        self._edits[start, end] = f"{earlier}{text}"

    def replace_method(self, call: ast.Call, text: str) -> None:
        """Replaces the `.name(...)` of a method call."""
        assert isinstance(call.func, ast.Attribute)
        start = self.source.text.rindex(".", 0, self.extent(call.func)[1])
        before = self.source.text[:start].rstrip(" \t")
        self._edits[len(before) - 2 if before.endswith("\\\n") else start, self.extent(call)[1]] = text

    def drop(self, statement: ast.stmt) -> None:
        self.replace(statement, DROPPED)

    def replace_body(self, owner: ast.FunctionDef | ast.AsyncFunctionDef, code: str) -> None:
        """`code` starts at the margin."""
        margin = self.source.lines[owner.lineno - 1][: owner.col_offset]
        start, end = self._with_comments(owner.body[0])[0], self._with_comments(owner.body[-1])[1]
        self._edits[start, end] = "\n" + indented(code, margin + "    ")

    def text(self, node: Positioned) -> str:
        return self.between(*self.extent(node))

    def text_with(self, node: Positioned, parts: Mapping[ast.expr, str]) -> str:
        """The edited text, with these parts replaced just this once."""
        lasting = self._edits
        self._edits = lasting | {self.extent(part): text for part, text in parts.items()}
        try:
            return self.text(node)
        finally:
            self._edits = lasting

    def between(self, start: int, end: int) -> str:
        inside = [span for span in self._edits if start <= span[0] and span[1] <= end and span not in self._rendering]
        parts, done = [], start
        for span in sorted(inside, key=lambda span: (span[0], -span[1])):
            if span[0] >= done:
                replacement = self._edits[span]
                self._rendering.add(span)
                parts += [self.source.text[done : span[0]], replacement() if callable(replacement) else replacement]
                self._rendering.remove(span)
                done = span[1]
        return "".join([*parts, self.source.text[done:end]])

    def whole(self) -> str:
        return without_dropped(self.between(0, len(self.source.text)) + "\n")

    def statement(self, node: ast.stmt) -> str:
        """The edited statement at the margin, with the comments above and beside it. Empty if it was dropped."""
        text = self.between(*self._with_comments(node)) + "\n"
        if node.col_offset and self._starts_its_line(node):
            block = cst.parse_module(f"if True:\n{text}")
            suite = cst.ensure_type(cst.ensure_type(block.body[0], cst.If).body, cst.IndentedBlock)
            text = block.with_changes(body=suite.body, footer=[*suite.footer, *block.footer]).code
        return without_dropped(text)

    def _starts_its_line(self, node: ast.stmt) -> bool:
        return not self.source.lines[node.lineno - 1].encode()[: node.col_offset].strip()

    def _with_comments(self, node: ast.stmt) -> tuple[int, int]:
        start, end = self.extent(node)
        if self._starts_its_line(node):
            first = first_line(self.source, node)
            while first > 1 and self._is_comment_or_blank(first - 1):
                first -= 1
            start = self._line_starts[first - 1] if first > 1 else self._first_code()
        rest = self.source.text[end : self._line_starts[node.end_lineno or node.lineno] - 1]
        return start, end + len(rest) if rest.lstrip().startswith("#") else end

    def _first_code(self) -> int:
        """Comments that open a file belong to the file, not to its first statement."""
        return next(start for at, start in enumerate(self._line_starts) if not self._is_comment_or_blank(at + 1))

    def _is_comment_or_blank(self, line: int) -> bool:
        text = self.source.lines[line - 1].strip()
        return not text or (text.startswith("#") and not text.endswith(('"""', "'''", '""")', "''')")))


def indented(code: str, margin: str = "    ") -> str:
    """Unlike `textwrap.indent`, this leaves the insides of strings alone."""
    module = cst.parse_module(code if code.endswith("\n") else f"{code}\n")
    body = list(module.body)
    if body:
        body[0] = body[0].with_changes(leading_lines=[*module.header, *body[0].leading_lines])
    block = cst.If(cst.Name("True"), cst.IndentedBlock(body, indent=margin, footer=module.footer))
    return module.with_changes(header=(), footer=(), body=[block]).code.partition("\n")[2]


def block(header: str, statements: Iterable[str]) -> str:
    return f"{header}\n{indented(''.join(statements) or 'pass')}"


def standing_alone(expression: str) -> str:
    """An expression as a statement. Its line breaks may have relied on brackets around it."""
    try:
        ast.parse(expression)
    except SyntaxError:
        return f"({expression})\n"
    return f"{expression}\n"


def without_dropped(code: str) -> str:
    if DROPPED not in code:
        return code
    module = cst.parse_module(code).visit(_Remover())
    return module.code if module.body else ""


class _Remover(cst.CSTTransformer):
    def leave_Expr(self, original_node: cst.Expr, updated_node: cst.Expr) -> cst.Expr | cst.RemovalSentinel:
        is_dropped = isinstance(updated_node.value, cst.Name) and updated_node.value.value == DROPPED
        return cst.RemoveFromParent() if is_dropped else updated_node
