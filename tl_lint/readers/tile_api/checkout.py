"""What a tilelang-ascend checkout says about an op outside Python: its C++, its docs and its tests."""

import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from tl_lint.base.source import Location, SourceFile
from tl_lint.base.workspace import Document
from tl_lint.readers.folders import files_under
from tl_lint.readers.tile_api.layout import FRONT_END, GENERAL_REGISTRY, GENERATOR, REGISTRY, TESTS

_AGENT_DOCS = (".agents", "skills", "tilelang-custom-skill", "tilelang-api-best-practices")
_FOLDER_DEPTH = 4

# Registrations are macro calls with no semicolon, which a C++ grammar does not read, so these work on text.
_INACTIVE = re.compile(
    r"""(?P<kept>"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)')|//[^\n]*|/\*.*?(?:\*/|\Z)
    |^[ \t]*\#[ \t]*if[ \t]+0\b.*?(?:^[ \t]*\#[ \t]*(?:endif|else|elif)|\Z)""",
    re.DOTALL | re.MULTILINE | re.VERBOSE,
)
_REGISTRATION = re.compile(
    r"""\b(?:TIR_DEFINE_TL_BUILTIN\s*\(\s*(?P<builtin>\w+)|TIR_REGISTER_TL_OP\s*\(\s*[\w:]+\s*,\s*(?P<lowered>\w+)
    |TVM_REGISTER_OP\s*\(\s*"tl\.(?P<plain>\w+)")\s*\)""",
    re.VERBOSE,
)
_OP_USE = re.compile(r'same_as\s*\(\s*(?:\w+::)*(\w+)\s*\(|\btl::(\w+)\s*\(\s*\)|"tl\.(\w+)"')
_TILE_NAME = re.compile(r"\btile\.(\w+)")


class Registration(NamedTuple):
    place: Location
    lowers_itself: bool  # an operator class, which is gone before code generation


class Checkout:
    def __init__(self, document: Document, root: Path) -> None:
        self.document, self.root = document, root

    def read(self, parts: tuple[str, ...]) -> SourceFile | None:
        return self.document.neighbour(self.root.joinpath(*parts))

    @cached_property
    def registrations(self) -> dict[str, Registration]:
        """By op name, without its `tl.` prefix."""
        return {
            match[str(match.lastgroup)]: Registration(place, match.lastgroup == "lowered")
            for source in self._files(self.root / "src" / "op", (".cc", ".h"))
            for match, place in _matches(source, _REGISTRATION)
        }

    def lacks_registration(self, op: str) -> bool:
        """False where the file that would hold it is absent or empty, as in a partial checkout."""
        home = self.read(REGISTRY if op.startswith("ascend_") else GENERAL_REGISTRY)
        return op not in self.registrations and any(each.place.source is home for each in self.registrations.values())

    @cached_property
    def generated(self) -> dict[str, Location] | None:
        """Where the Ascend C generator handles each op, or None if it cannot be read."""
        source = self.read(GENERATOR)
        if source is None:
            return None
        return {match[match.lastindex or 0]: place for match, place in reversed([*_matches(source, _OP_USE)])}

    @cached_property
    def documented(self) -> set[str]:
        sources = [
            *self._files(self.root / "docs", (".md", ".rst")),
            *self._files(self.root.joinpath(*_AGENT_DOCS), (".md",)),
        ]
        return {name for source in sources for name in _TILE_NAME.findall(source.text)}

    @cached_property
    def tested(self) -> set[str]:
        names: set[str] = set()
        for source in self._files(self.root.joinpath(*TESTS), (".py",)):
            code = re.sub(r"(?m)^[ \t]*#.*", "", source.text)
            names.update(_TILE_NAME.findall(code))
            if re.search(r"getattr\(\s*[\w.]*\btile\b", code):
                names.update(re.findall(r"""["'](\w+)["']""", code))
        return names

    def _files(self, folder: Path, suffixes: tuple[str, ...]) -> Iterator[SourceFile]:
        return files_under(self.document, folder, suffixes, _FOLDER_DEPTH)


def _matches(source: SourceFile, pattern: re.Pattern[str]) -> Iterator[tuple[re.Match[str], Location]]:
    """Matches in active code, each with its line."""
    text = _INACTIVE.sub(lambda match: match["kept"] or "\n" * match[0].count("\n"), source.text)
    line, position = 1, 0
    for match in pattern.finditer(text):
        line, position = line + text.count("\n", position, match.start()), match.start()
        yield match, Location(source, source.line_span(line))


def checkout_of(document: Document, *files: tuple[str, ...]) -> Checkout | None:
    """The checkout in which the document is one of `files`. An installed package has no `src/op`, and is none."""
    for parts in files:
        if document.path.parts[-len(parts) :] == parts:
            return checkout_at(document, document.path.parents[len(parts) - 1])
    return None


def checkout_at(document: Document, root: Path) -> Checkout | None:
    is_checkout = all(document.is_file(root.joinpath(*parts)) for parts in (FRONT_END, REGISTRY))
    return Checkout(document, root) if is_checkout else None
