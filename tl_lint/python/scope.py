"""Names and their values."""

from __future__ import annotations

import ast
from collections.abc import Iterable
from typing import Any

MISSING: Any = object()

# Where a node may hold a name that it binds. A `:=` is evaluated again before its name is used.
_BINDING_FIELDS: dict[type[ast.AST], tuple[str, ...]] = {
    **dict.fromkeys((ast.AugAssign, ast.AnnAssign), ("target",)),
    **dict.fromkeys((ast.Tuple, ast.List), ("elts",)),
    **dict.fromkeys((ast.ExceptHandler, ast.match_case), ("body",)),
    **dict.fromkeys((ast.If, ast.While), ("body", "orelse")),
    ast.Assign: ("targets",),
    ast.Starred: ("value",),
    **dict.fromkeys((ast.For, ast.AsyncFor), ("target", "body", "orelse")),
    **dict.fromkeys((ast.With, ast.AsyncWith), ("items", "body")),
    ast.withitem: ("optional_vars",),
    ast.Try: ("body", "handlers", "orelse", "finalbody"),
    ast.Match: ("cases",),
}


class Scope:
    """`on_device` marks the scopes of device code, where a `Parser` gives Python another meaning."""

    __slots__ = ("around", "born", "names", "on_device", "outer_names", "parent", "star_imports")

    def __init__(self, parent: Scope | None, names: dict[str, Any], born: int = 0, on_device: bool = False) -> None:
        self.parent, self.names, self.born, self.on_device = parent, names, born, on_device
        self.outer_names: dict[str, Scope] | None = None  # declared `global` or `nonlocal`
        self.star_imports: tuple[str, ...] = ()
        self.around: Scope | None = None  # a comprehension's: where `:=` binds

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
    names = set()
    pending = list(statements)
    while pending:
        node = pending.pop()
        if isinstance(node, ast.Name):
            names.add(node.id)
        for field in _BINDING_FIELDS.get(type(node), ()):
            child = getattr(node, field)
            pending += child if isinstance(child, list) else [child] if child else []
    return names
