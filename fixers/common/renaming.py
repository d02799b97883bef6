"""Renames module-level names in source text, keeping its comments and layout."""

import ast
from collections.abc import Callable, Mapping

import libcst as cst
from libcst.metadata import Assignment, BuiltinScope, GlobalScope, MetadataWrapper, ScopeProvider

from .namespace import Imported

ImportFilter = Callable[[ast.Import | ast.ImportFrom], bool]


def renamed(text: str, names: Mapping[str, str], drops_import: ImportFilter | None = None) -> str:
    """`names` maps a global name, or a dotted path that starts with one, to its new name."""
    module = cst.parse_module(text)
    if drops_import:
        module = module.visit(_ImportRemover(drops_import))
    wrapper = MetadataWrapper(module, unsafe_skip_copy=True)
    outer: set[cst.CSTNode] = set()
    for scope in filter(None, set(wrapper.resolve(ScopeProvider).values())):
        for access in scope.accesses:
            if all(isinstance(each.scope, (GlobalScope, BuiltinScope)) for each in access.referents):
                outer.add(_leftmost(access.node))
        for assignment in scope.assignments if isinstance(scope, GlobalScope) else ():
            if isinstance(assignment, Assignment):
                node = assignment.node
                outer.add(node.name if isinstance(node, (cst.FunctionDef, cst.ClassDef)) else node)
    return module.visit(_Renamer(names, outer)).code


def _leftmost(node: cst.CSTNode) -> cst.CSTNode:
    while isinstance(node, cst.Attribute):
        node = node.value
    return node


def _imported(alias: cst.ImportAlias) -> Imported:
    module, name = alias.evaluated_name, alias.evaluated_alias
    return Imported(module, None, name or module.partition(".")[0], bool(name))


class _Renamer(cst.CSTTransformer):
    def __init__(self, names: Mapping[str, str], outer: set[cst.CSTNode]) -> None:
        self.names, self.outer = names, outer

    def leave_Name(self, original_node: cst.Name, updated_node: cst.Name) -> cst.Name:
        return self._new(updated_node) if original_node in self.outer else updated_node

    def leave_Attribute(self, original_node: cst.Attribute, updated_node: cst.Attribute) -> cst.BaseExpression:
        owner = original_node.value
        if isinstance(owner, cst.Name) and owner in self.outer:
            name = self.names.get(f"{owner.value}.{original_node.attr.value}")
            return cst.Name(name) if name else updated_node
        return updated_node

    def leave_Global(self, original_node: cst.Global, updated_node: cst.Global) -> cst.Global:
        return updated_node.with_changes(
            names=[item.with_changes(name=self._new(item.name)) for item in updated_node.names]
        )

    def leave_ImportFrom(self, original_node: cst.ImportFrom, updated_node: cst.ImportFrom) -> cst.ImportFrom:
        if original_node not in self.outer or isinstance(original_node.names, cst.ImportStar):
            return updated_node
        return original_node.with_changes(names=[self._aliased(alias) for alias in original_node.names])

    def leave_Import(
        self, original_node: cst.Import, updated_node: cst.Import
    ) -> cst.Import | cst.FlattenSentinel[cst.BaseSmallStatement]:
        imports = [_imported(alias) for alias in original_node.names]
        if original_node not in self.outer or not any(each.name in self.names for each in imports):
            return updated_node
        lines = (cst.parse_statement(each.statement(self.names.get(each.name, each.name))) for each in imports)
        return cst.FlattenSentinel([cst.ensure_type(line, cst.SimpleStatementLine).body[0] for line in lines])

    def _aliased(self, alias: cst.ImportAlias) -> cst.ImportAlias:
        name = self.names.get(alias.evaluated_alias or alias.evaluated_name)
        return alias.with_changes(asname=cst.AsName(cst.Name(name))) if name else alias

    def _new(self, name: cst.Name) -> cst.Name:
        return name.with_changes(value=self.names.get(name.value, name.value))


class _ImportRemover(cst.CSTTransformer):
    def __init__(self, drops: ImportFilter) -> None:
        self.drops = drops

    def leave_Import(self, original_node: cst.Import, updated_node: cst.Import) -> cst.Import | cst.RemovalSentinel:
        kept = [alias for alias in updated_node.names if not self.drops(ast.Import([ast.alias(alias.evaluated_name)]))]
        if not kept:
            return cst.RemoveFromParent()
        return updated_node.with_changes(names=[*kept[:-1], kept[-1].with_changes(comma=cst.MaybeSentinel.DEFAULT)])

    def leave_ImportFrom(
        self, original_node: cst.ImportFrom, updated_node: cst.ImportFrom
    ) -> cst.ImportFrom | cst.RemovalSentinel:
        statement = ast.parse(cst.Module([]).code_for_node(original_node)).body[0]
        assert isinstance(statement, ast.ImportFrom)
        return cst.RemoveFromParent() if self.drops(statement) else updated_node
