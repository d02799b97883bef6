"""Source text, and places in it. Lines and columns count characters from 1; an end column is exclusive."""

import ast
import sys
import warnings
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from importlib.util import decode_source, source_hash
from pathlib import Path
from typing import NamedTuple, Protocol

PYTHON_SUFFIXES = (".py", ".pyi")
CMAKE_NAME = "CMakeLists.txt"

Positioned = ast.expr | ast.stmt | ast.arg | ast.keyword | ast.alias | ast.excepthandler


def digest(text: str) -> str:
    """The hash by which Python itself validates bytecode. It needs no OpenSSL, but differs between Python versions."""
    return source_hash(text.encode(errors="surrogatepass")).hex()


class Span(NamedTuple):
    line: int
    column: int
    end_line: int
    end_column: int


class SourceFile:
    """A file's text with `\\n` line ends and no BOM, however it was saved."""

    def __init__(self, path: Path, text: str) -> None:
        self.path = path
        self.text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")

    @classmethod
    def from_bytes(cls, path: Path, data: bytes) -> "SourceFile":
        """Raises SyntaxError or UnicodeDecodeError for bytes that Python itself would refuse."""
        is_python = path.suffix in PYTHON_SUFFIXES
        return cls(path, decode_source(data) if is_python else data.decode(errors="replace"))

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    @cached_property
    def digest(self) -> str:
        return digest(self.text)

    @cached_property
    def tree(self) -> ast.Module:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # invalid escapes in the checked code are not our output
            if sys.version_info < (3, 11) and len(self.text) > 100_000:
                # There a very deep tree crashes `ast.parse`; this raises RecursionError first.
                import symtable

                with suppress(SyntaxError):
                    symtable.symtable(self.text, "<source>", "exec")
            return ast.parse(self.text, str(self.path))

    def column(self, line: int, byte_offset: int) -> int:
        """The column of a UTF-8 offset, which is what `ast` and tree-sitter count."""
        text = self.lines[line - 1]
        if text.isascii():
            return byte_offset + 1
        return len(text.encode()[:byte_offset].decode(errors="ignore")) + 1

    def span_of(self, node: Positioned) -> Span:
        end_line = node.end_lineno or node.lineno
        start = self.column(node.lineno, node.col_offset)
        return Span(node.lineno, start, end_line, self.column(end_line, node.end_col_offset or 0))

    def line_span(self, line: int) -> Span:
        """One whole line, without its indentation."""
        text = self.lines[line - 1]
        return Span(line, len(text) - len(text.lstrip()) + 1, line, len(text) + 1)

    def first_line(self, span: Span) -> "Location":
        end = span.end_column if span.line == span.end_line else len(self.lines[span.line - 1].rstrip()) + 1
        return Location(self, Span(span.line, span.column, span.line, end))

    def text_of(self, span: Span) -> str:
        lines = self.lines[span.line - 1 : span.end_line]
        lines[-1] = lines[-1][: span.end_column - 1]
        lines[0] = lines[0][span.column - 1 :]
        return "\n".join(lines)


class Place(Protocol):
    """Anything that a finding can point at."""

    @property
    def source(self) -> SourceFile: ...

    @property
    def span(self) -> Span: ...


class Location(NamedTuple):
    source: SourceFile
    span: Span


class Site(NamedTuple):
    """A node of a Python file. Its span is worked out only when something is reported."""

    source: SourceFile
    node: Positioned

    @property
    def span(self) -> Span:
        return self.source.span_of(self.node)

    @property
    def line(self) -> int:
        return self.node.lineno

    @property
    def text(self) -> str:
        return self.source.text_of(self.span)

    @property
    def header(self) -> Location:
        """The first line alone, for pointing at a `def`, `for` or `with` without its body."""
        return self.source.first_line(self.span)

    def argument(self, name: str, positional: Sequence[str]) -> "Site | None":
        """Where this call writes out an argument, given the names of its positional parameters."""
        node = self.node
        if not isinstance(node, ast.Call) or any(isinstance(arg, ast.Starred) for arg in node.args):
            return None
        written = dict(zip(positional, node.args, strict=False)) | {each.arg: each.value for each in node.keywords}
        return self.at(written[name]) if name in written else None

    def at(self, node: Positioned) -> "Site":
        return Site(self.source, node)
