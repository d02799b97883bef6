"""Opens a file for checking, and says what stands in the way when it cannot be checked."""

import ast
import re
import sys
from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from tl_lint.base.source import CMAKE_NAME, Location, SourceFile, Span
from tl_lint.base.workspace import MAX_FILE_BYTES, Document, Workspace

CPP_SUFFIXES = (".cpp", ".cc", ".c", ".cce")
MAX_DEPTH = 200  # levels of statements and expressions; each `elif`, operator and call in a chain is one

_HEAD_BYTES = 65_536
_UTF16_CHARACTERS = 8  # a mark, and then enough for a null byte to show
_WORD_BYTES = bytes(byte for byte in range(256) if byte > 127 or chr(byte).isalnum() or chr(byte) == "_")
_LEVELS = frozenset(ast.stmt.__subclasses__() + ast.expr.__subclasses__())
_TOO_DEEP = f"is nested more than {MAX_DEPTH} levels deep"
_BEYOND_THE_PARSER = "is too large or too deeply nested for Python's parser"
_PARSER_NESTING = ("too many nested", "too many levels of indentation", "too complex")
_SYNTAX_SINCE = {
    (3, 14): r"""(?<![\w"'\\%])[rR]?[tT][rR]?(["']).*\1|^\s*except\s+[\w.]+(\s*,\s*[A-Z][\w.]*)+\s*:""",
    (3, 13): r"^\s*(async\s+)?(def|class|type)\s+\w+\[[^]]*=",
    (3, 12): r"^\s*(type\s+\w+\s*(\[.*\]\s*)?=|(async\s+)?(def|class)\s+\w+\[)"
    # In a field of an f-string: a string in the same quotes, a backslash, or a line break.
    r"""|\b[rR]?[fF][rR]?(?P<q>["'])(?:(?!(?P=q)).)*\{[^}"']*((?P=q)[^{]*(?P=q).*\}|[^}]*\\.*\}|(?<=[{(\[,])$)""",
    (3, 11): r"^\s*except\s*\*|\w\[\*\w|\*\w+:\s*\*",
}
_LONGEST_LINE = 300


def is_checked_kind(name: str) -> bool:
    return name.endswith((".py", *CPP_SUFFIXES)) or name == CMAKE_NAME or name.lower() == "design.md"


class Obstacle(NamedTuple):
    place: Location
    detail: str
    is_limit: bool  # otherwise a syntax error


class RefusedSource(SourceFile):
    """Stands in for a file that is too large or cannot be decoded. Its text is a lossy copy of the file's start."""

    def __init__(self, path: Path, data: bytes, detail: str, *, is_limit: bool, line: int = 1) -> None:
        super().__init__(path, data[:_HEAD_BYTES].decode(errors="replace"))
        self.obstacle = Obstacle(_point(self, line, 1), detail, is_limit)


def open_source(path: Path, workspace: Workspace) -> SourceFile:
    """Raises OSError alone."""
    if workspace.is_oversized(path):
        if text := workspace.unsaved(path):
            return _oversized(path, text[:_HEAD_BYTES].encode(errors="replace"))
        with path.open("rb") as file:
            return _oversized(path, file.read(_HEAD_BYTES))
    try:
        return workspace.read(path)
    except (SyntaxError, ValueError, LookupError):
        return source_from_bytes(path, path.read_bytes())


def source_from_bytes(path: Path, data: bytes) -> SourceFile:
    if len(data) > MAX_FILE_BYTES:
        return _oversized(path, data)
    try:
        return SourceFile.from_bytes(path, data)
    except UnicodeDecodeError as error:
        detail = f"the file is not valid {error.encoding}; save it as UTF-8 or add a coding line"
        return RefusedSource(path, data, detail, is_limit=False, line=data.count(b"\n", 0, error.start) + 1)
    except (SyntaxError, ValueError, LookupError) as error:
        return RefusedSource(path, data, f"{error}; save the file as UTF-8", is_limit=False)


def _oversized(path: Path, head: bytes) -> RefusedSource:
    return RefusedSource(path, head, f"is larger than {MAX_FILE_BYTES:,} bytes", is_limit=True)


def obstacles(document: Document) -> Sequence[Obstacle]:
    source = document.source
    if isinstance(source, RefusedSource):
        return [source.obstacle]
    if "\0" in (source.text if document.is_python else source.text[:_UTF16_CHARACTERS]):
        line = source.text.count("\n", 0, source.text.index("\0")) + 1
        return [Obstacle(_point(source, line, 1), "the file holds a null byte; save it as UTF-8 text", False)]
    if not document.is_python:
        return ()
    try:
        deep_line = _too_deep_line(source)
    except SyntaxError as error:
        place = _point(source, error.lineno or 1, error.offset or 1)
        is_limit = any(words in error.msg for words in _PARSER_NESTING)
        return [Obstacle(place, _BEYOND_THE_PARSER if is_limit else error.msg + _newer_syntax(place), is_limit)]
    except ValueError as error:
        return [Obstacle(_point(source, 1, 1), str(error), False)]
    except (RecursionError, MemoryError):
        return [Obstacle(_point(source, 1, 1), _BEYOND_THE_PARSER, True)]
    return [Obstacle(_point(source, deep_line, 1), _TOO_DEEP, True)] if deep_line else ()


def _newer_syntax(place: Location) -> str:
    """A further sentence, when the line that the parser stopped at has a form that only a later Python reads."""
    line, running = place.source.lines[place.span.line - 1][:_LONGEST_LINE], sys.version_info[:2]
    for version, pattern in _SYNTAX_SINCE.items():
        if version > running and re.search(pattern, line):
            needed = "{}.{}".format(*version)
            return (
                f". This looks like Python {needed} syntax, and tl-lint is running on {running[0]}.{running[1]}: "
                f"install it on {needed} or later"
            )
    return ""


def _too_deep_line(source: SourceFile) -> int | None:
    """A level takes at least one sign or space, and nearly every statement has too few of them to reach the limit."""
    signs = "\n".join(map(str.strip, source.lines)).encode(errors="replace").translate(None, _WORD_BYTES)
    before = [0, *accumulate(map(len, (signs + b"\n").splitlines(keepends=True)))]
    pending: list[tuple[ast.AST, int, int]] = [(source.tree, 0, 1)]
    while pending:
        node, depth, line = pending.pop()
        if depth > MAX_DEPTH:
            return line
        needed = MAX_DEPTH - depth - 2  # a statement and a name take none
        for value in vars(node).values():
            if type(value) is int:
                continue
            for child in value if type(value) is list else (value,):
                if type(child) in _LEVELS:
                    if before[child.end_lineno] - before[child.lineno - 1] >= needed:
                        pending.append((child, depth + 1, child.lineno))
                elif getattr(child, "_fields", None):
                    pending.append((child, depth, line))
    return None


def _point(source: SourceFile, line: int, column: int) -> Location:
    """One character, moved inside the text: parsers point past its end."""
    line = min(max(line, 1), len(source.lines))
    end = len(source.lines[line - 1]) + 1
    column = min(max(column, 1), end)
    return Location(source, Span(line, column, line, min(column + 1, end)))
