"""A kernel's C++ wrapper: the types that it declares, and its calls into the generated registry."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from tl_lint.base.workspace import Document
from tl_lint.readers.cpp import CppSite, called_name, children_of, cpp_file, declared_name, text_of, walk
from tl_lint.readers.xllm.layout import Tree, tree_of
from tl_lint.readers.xllm.registration import Build
from tl_lint.readers.xllm.tensor_flow import Operation, device_operations

if TYPE_CHECKING:
    from tree_sitter import Node

_MAKE = re.compile(r"(?:\w*::)*make_(\w+)_specialization")
_REGISTRY = re.compile(r"\bXLLM_TL_\w+_REGISTRY_INC\b")


class TypeDeclaration(NamedTuple):
    site: CppSite
    name: str
    members: frozenset[str] = frozenset()  # of a struct
    signature: str = ""  # of a function type


class SpecializationCall(NamedTuple):
    site: CppSite
    kernel: str
    arguments: list[FieldArgument]


class FieldArgument(NamedTuple):
    site: CppSite
    type_name: str | None  # `RopeDim` for `RopeDim{64}`; None for a variable or a bare braced list
    literal: int | None


class Wrapper:
    def __init__(self, document: Document, tree: Tree) -> None:
        self.document, self.tree = document, tree
        self.file = document.model(cpp_file)
        self.kernel_name = document.path.stem.removesuffix("_wrapper")

    @cached_property
    def build(self) -> Build:
        return Build(self.document, self.tree)

    @cached_property
    def operations(self) -> list[Operation]:
        return device_operations(self.file)

    @cached_property
    def types(self) -> list[TypeDeclaration]:
        return [found for node in walk(self.file.root) for found in self._types_of(node)]

    def _types_of(self, node: Node) -> Iterator[TypeDeclaration]:
        name, body = node.child_by_field_name("name"), node.child_by_field_name("body")
        if node.type in ("struct_specifier", "class_specifier") and body:
            if name is None and node.parent and node.parent.type == "type_definition":
                name = node.parent.child_by_field_name("declarator")
            fields = (field for field in children_of(body) if field.type == "field_declaration")
            members = (declared_name(each) for field in fields for each in field.children_by_field_name("declarator"))
            yield TypeDeclaration(self.file.at(name or node), text_of(name), frozenset(members))
        elif node.type in ("alias_declaration", "type_definition"):
            lists = [part for part in walk(node, skip={"field_declaration_list"}) if part.type == "parameter_list"]
            if lists:
                label = text_of(name) or declared_name(node.child_by_field_name("declarator"))
                yield TypeDeclaration(self.file.at(name or node), label, signature=text_of(lists[0]))

    @cached_property
    def specialization_calls(self) -> list[SpecializationCall]:
        """Calls to a `make_<kernel>_specialization` that the file does not define itself."""
        nodes = list(walk(self.file.root))
        defined = {declared_name(node) for node in nodes if node.type == "function_definition"}
        calls = []
        for node in nodes:
            function = called_name(node)
            if function and (match := _MAKE.fullmatch(text_of(function))) and match[0] not in defined:
                parts = children_of(node.child_by_field_name("arguments"))
                if not node.has_error and all(part.type != "parameter_pack_expansion" for part in parts):
                    calls.append(SpecializationCall(self.file.at(function), match[1], [*map(self._argument, parts)]))
        return calls

    def _argument(self, node: Node) -> FieldArgument:
        if node.type != "compound_literal_expression":
            return FieldArgument(self.file.at(node), None, None)
        values = [text_of(value) for value in children_of(node.child_by_field_name("value"))]
        literal = int(values[0]) if len(values) == 1 and re.fullmatch(r"0|[1-9][0-9]{0,9}", values[0]) else None
        return FieldArgument(self.file.at(node), text_of(node.child_by_field_name("type")).rpartition("::")[2], literal)

    @cached_property
    def aliases(self) -> set[str]:
        nodes = (node for node in walk(self.file.root) if node.type in ("alias_declaration", "type_definition"))
        return {name for node in nodes for name in (text_of(node.child_by_field_name("name")), declared_name(node))}


def wrappers(document: Document) -> Sequence[Wrapper]:
    name = document.path.name
    is_wrapper = (
        name.endswith(("_wrapper.cpp", "_wrapper.cc")) and not name.startswith("test_") and "_test_" not in name
    )
    tree = document.model(tree_of) if is_wrapper else None
    is_for_kernel = tree and (_REGISTRY.search(document.source.text) or document.path.parent == tree.wrappers)
    return [Wrapper(document, tree)] if tree and is_for_kernel else ()
