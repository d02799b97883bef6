"""A file cut into its top-level statements, each with its comments."""

import ast
import re
from collections.abc import Iterable, Iterator

from tl_lint.base.source import Site, SourceFile
from tl_lint.python.syntax.blocks import IMPORTS
from tl_lint.python.syntax.slicing import Code
from tl_lint.readers.operator_folders.outline import first_line, is_main_guard

_FIRST_LINES = re.compile(r"#!|#.*?coding[:=]")
_FILE_DIRECTIVE = re.compile(r"#\s*(?:ruff|flake8):\s*noqa")


class Piece(Code):
    """`text` is the statement with the comments above it and after it."""

    def __init__(self, source: SourceFile, node: ast.stmt, text: str) -> None:
        super().__init__([node])
        self.source, self.node, self.text = source, node, text

    @classmethod
    def lifted(cls, source: SourceFile, node: ast.stmt) -> "Piece":
        """A statement of a block, as if it stood at the top level."""
        return cls(source, node, f"{ast.unparse(node)}\n")

    @property
    def site(self) -> Site:
        return Site(self.source, self.node)

    @property
    def is_import(self) -> bool:
        return isinstance(self.node, IMPORTS)

    @property
    def is_main_guard(self) -> bool:
        return is_main_guard(self.node)


def pieces_of(source: SourceFile) -> list[Piece]:
    lines, body = source.lines, source.tree.body
    pieces, done = [], _preamble_length(source)
    for at, node in enumerate(body):
        first, last = first_line(source, node), node.end_lineno or node.lineno
        comments = "\n".join(line.strip() for line in lines[done : first - 1] if not _FILE_DIRECTIVE.match(line))
        if done >= first or (at + 1 < len(body) and body[at + 1].lineno == last):  # statements joined by `;`
            code = Site(source, node).text
        else:
            while last < len(lines) and lines[last][:1].isspace() and lines[last].lstrip().startswith("#"):
                last += 1
            code = "\n".join(lines[first - 1 : last])
        pieces.append(Piece(source, node, f"{comments}\n{code}".lstrip("\n") + "\n"))
        done = last
    return pieces


def as_imported(pieces: Iterable[Piece]) -> Iterator[Piece]:
    """On import, the `else` of a `__main__` block is part of the top level."""
    for piece in pieces:
        yield piece
        if is_main_guard(piece.node):
            yield from as_imported(Piece.lifted(piece.source, node) for node in piece.node.orelse)


def preamble_of(source: SourceFile) -> str:
    """The comments that open a file, such as its licence, without a shebang or a coding line."""
    lines = source.lines[: _preamble_length(source)]
    kept = (line for at, line in enumerate(lines) if not (at < 2 and _FIRST_LINES.match(line.lstrip())))
    return "\n".join(line for line in kept if not _FILE_DIRECTIVE.match(line)).strip()


def _preamble_length(source: SourceFile) -> int:
    return first_line(source, source.tree.body[0]) - 1 if source.tree.body else 0
