"""An open Python file as the typing aids see it: its kernels, and the words of its dialect."""

from __future__ import annotations

import ast
import re
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property

from tl_lint.base.intake import obstacles
from tl_lint.base.source import Site, SourceFile
from tl_lint.base.workspace import Document
from tl_lint.readers.relevance import may_concern_ascend
from tl_lint.readers.subjects import kernels
from tl_lint.readers.tilelang.api import Api
from tl_lint.readers.tilelang.dsl import canonical_path
from tl_lint.readers.tilelang.traced import TracedKernel
from tl_lint.targets.toolchain import DEFAULT_PLATFORM, DEFAULT_TARGET, Dialect, Toolchain
from tl_lint.targets.vocabulary import Word, vocabulary

_IMPORT = re.compile(r"^[ \t]*((?:from|import)\s+tilelang\b(?:[^(\n]*\([^)]*\)|.*))", re.MULTILINE)
_LAUNCH = re.compile(r"\bKernel\(.*:\s*(#.*)?$", re.MULTILINE)
_ASCEND_950 = re.compile(r"""tilelang\.ascend|import ascend|target\s*=\s*["']ascend["']""")


class Reading:
    """`source` is the text as typed. `document` may lack the lines that do not parse."""

    def __init__(self, source: SourceFile, document: Document) -> None:
        self.source, self.document = source, document

    @cached_property
    def kernels(self) -> list[TracedKernel]:
        return [] if self.document.model(obstacles) else self.document.model(kernels)

    def is_intact(self, site: Site) -> bool:
        """Whether it is in this file, and typed as it was read."""
        span = site.span
        lines = slice(span.line - 1, span.end_line)
        return site.source is self.document.source and site.source.lines[lines] == self.source.lines[lines]

    def holds_line(self, site: Site, line: int) -> bool:
        return site.source is self.document.source and site.line <= line <= site.span.end_line

    def toolchains_at(self, line: int) -> list[Toolchain]:
        """Those of the kernel there, or else of the file's kernels, or else the one that its text suggests."""
        here = [kernel for kernel in self.kernels if self.holds_line(kernel.site, line)]
        if found := list(dict.fromkeys(kernel.toolchain for kernel in here or self.kernels)):
            return [each for each in found if each.dialect is found[0].dialect]
        text, settings = self.source.text, self.document.settings
        if "npuir" in text or (_LAUNCH.search(text) and not may_concern_ascend(self.document)):
            return []
        dialect = Dialect.MAINLINE_950 if _ASCEND_950.search(text) else Dialect.FORK
        return [Toolchain(dialect, None, settings.target or DEFAULT_TARGET, settings.platform or DEFAULT_PLATFORM)]

    def words_at(self, line: int) -> Mapping[str, Word]:
        """With `tilelang-path`, the names and signatures are that tilelang's."""
        toolchain = next(iter(self.toolchains_at(line)), None)
        words = vocabulary(toolchain) if toolchain else {}
        if (
            not toolchain
            or toolchain.dialect is not Dialect.FORK
            or not (api := self.document.model(Api)).is_configured
        ):
            return words
        added = {name: Word(name, "", its) for name, its in api.names.items() if name.startswith("tile.")}
        kept = (word for word in words.values() if api.has(word.name))
        return added | {word.name: word._replace(signature=api.names.get(word.name) or word.signature) for word in kept}

    def word_at(self, line: int, written: str) -> Word | None:
        name = self.dsl_name(written)
        return self.words_at(line).get(name) if name else None

    def dsl_name(self, written: str) -> str | None:
        """What follows `T.` in a dotted name, however the file imports it."""
        head, dot, rest = written.partition(".")
        path = self._imports.get(head) or (f"T.{head}" if "*" in self._imports else None)
        if path is None and head == "T" and may_concern_ascend(self.document):  # by way of another file
            path = "T"
        whole = canonical_path(f"{path}{dot}{rest}") if path else ""
        return whole[2:] if whole.startswith("T.") else None

    @cached_property
    def _imports(self) -> dict[str, str]:
        """Each line is parsed alone, so that a fault elsewhere does not hide it."""
        paths: dict[str, str] = {}
        for text in _IMPORT.findall(self.source.text):
            with suppress(SyntaxError, ValueError):
                for statement in ast.parse(text).body:
                    paths |= _bound_by(statement)
        return paths


def _bound_by(statement: ast.stmt) -> dict[str, str]:
    if isinstance(statement, ast.Import):
        heads = {each.name.partition(".")[0] for each in statement.names if not each.asname}
        return {head: head for head in heads} | {each.asname: each.name for each in statement.names if each.asname}
    if isinstance(statement, ast.ImportFrom):
        wanted = (each for each in statement.names if each.name != "*" or canonical_path(statement.module or "") == "T")
        return {each.asname or each.name: f"{statement.module}.{each.name}" for each in wanted}
    return {}
