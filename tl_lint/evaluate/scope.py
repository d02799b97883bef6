"""Names and their values."""

from __future__ import annotations

import ast
from collections.abc import Iterable
from typing import Any

MISSING: Any = object()


class Scope:
    """`on_device` marks the scopes of a prim_func or macro, where the DSL's parser gives Python another meaning."""

    __slots__ = ("born", "names", "on_device", "outer_names", "parent", "star_imports")

    def __init__(self, parent: Scope | None, names: dict[str, Any], born: int = 0, on_device: bool = False) -> None:
        self.parent, self.names, self.born, self.on_device = parent, names, born, on_device
        self.outer_names: dict[str, Scope] | None = None  # declared `global` or `nonlocal`
        self.star_imports: tuple[str, ...] = ()

    def lookup(self, name: str) -> Any:
        scope: Scope | None = self
        while scope is not None:
            if name in scope.names:
                return scope.names[name]
            scope = scope.parent
        return MISSING

    def owner(self, name: str) -> Scope | None:
        scope: Scope | None = self
        while scope is not None and name not in scope.names:
            scope = scope.parent
        return scope

    @property
    def module(self) -> Scope:
        scope = self
        while scope.parent is not None:
            scope = scope.parent
        return scope

    def snapshot(self) -> Scope:
        """Every visible name as it is now, in one scope."""
        names = self.names.copy() if self.parent is None else self.parent.snapshot().names | self.names
        copy = Scope(None, names)
        copy.star_imports = self.module.star_imports
        return copy


def assigned_names(statements: Iterable[ast.AST]) -> set[str]:
    """The names that these statements may bind."""
    return {
        node.id
        for statement in statements
        for node in ast.walk(statement)
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)
    }
