"""A parsed C++ file, and places in it. tree-sitter is imported only when a file is parsed."""

from __future__ import annotations

from collections.abc import Container, Iterator
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from tl_lint.base.source import Location, SourceFile, Span
from tl_lint.base.workspace import Document

if TYPE_CHECKING:
    from tree_sitter import Language, Node


@cache
def _language() -> Language:
    import tree_sitter_cpp
    from tree_sitter import Language

    return Language(tree_sitter_cpp.language())


class CppFile:
    """Parsing never fails: what the grammar cannot read becomes an ERROR node, and the rest stands.

    `text` is parsed in place of the source's own. It must keep every byte's position, so it can only blank out or
    respell the extensions that the grammar does not know.
    """

    def __init__(self, source: SourceFile, text: str | None = None) -> None:
        from tree_sitter import Parser

        self.source = source
        data = (source.text if text is None else text).encode(errors="replace")
        self.root = Parser(_language()).parse(data).root_node

    def span_of(self, node: Node) -> Span:
        (row, start), (end_row, end) = node.start_point, node.end_point
        column = self.source.column
        return Span(row + 1, column(row + 1, start), end_row + 1, column(end_row + 1, end))

    def at(self, node: Node) -> CppSite:
        return CppSite(self, node)


class CppSite(NamedTuple):
    """A node of a C++ file, as a `Place`. Its span is worked out only when something is reported."""

    file: CppFile
    node: Node

    @property
    def source(self) -> SourceFile:
        return self.file.source

    @property
    def span(self) -> Span:
        return self.file.span_of(self.node)

    @property
    def line(self) -> int:
        return self.node.start_point[0] + 1

    @property
    def header(self) -> Location:
        """The first line alone, for pointing at a function or a loop without its body."""
        return self.source.first_line(self.span)


def cpp_file(document: Document) -> CppFile:
    """For `document.model`, which parses the document once."""
    return CppFile(document.source)


def text_of(node: Node | None) -> str:
    """A node's text, or "" for a missing child."""
    return (node.text or b"").decode(errors="replace") if node else ""


def walk(node: Node, skip: Container[str] = ()) -> Iterator[Node]:
    """`node` and the named nodes below it in source order, at any depth. Types in `skip` are yielded, not entered."""
    yield node
    pending = node.named_children[::-1]
    while pending:
        current = pending.pop()
        yield current
        if current.type not in skip:
            pending.extend(reversed(current.named_children))


def children_of(node: Node | None) -> list[Node]:
    return [child for child in node.named_children if child.type != "comment"] if node else []


def declared_name(declarator: Node | None) -> str:
    """`f` for `*f(int a)`, and "" for a declarator with no name."""
    while declarator and not declarator.type.endswith("identifier"):
        declarator = declarator.child_by_field_name("declarator") or next(iter(children_of(declarator)), None)
    return text_of(declarator)


def called_name(node: Node) -> Node | None:
    """The `a::f` of a call `a::f(x)`. None for a method, whose function node holds the whole chain before it."""
    function = node.child_by_field_name("function") if node.type == "call_expression" else None
    return function if function and function.type.endswith("identifier") else None
