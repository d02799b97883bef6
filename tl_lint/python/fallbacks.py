"""Tells a `try` that imports optional settings, and has defaults for when they are absent."""

import ast

from tl_lint.python.expected_failures import caught_names
from tl_lint.python.imports import Importer
from tl_lint.python.machine import Machine
from tl_lint.python.scope import Scope
from tl_lint.python.syntax.names import bound_names

_CATCH_IMPORTS = frozenset({"ImportError", "ModuleNotFoundError", "Exception"})


def failing_import(machine: Machine, node: ast.Try, scope: Scope) -> int | None:
    """The position in its body of an import that the project cannot satisfy, if what it would bring has a default."""
    imports = [(at, each) for at, each in enumerate(node.body) if isinstance(each, (ast.Import, ast.ImportFrom))]
    handlers = [each for each in node.handlers if not each.type or _CATCH_IMPORTS.intersection(caught_names(each))]
    if not imports or not handlers:
        return None
    defaults = bound_names([each for each in handlers[0].body if not _sets_a_flag(each)])
    defaults |= {name for name, value in scope.names.items() if value is not None and not isinstance(value, bool)}
    for at, statement in imports:
        has_default = statement.names[0].name == "*" or not defaults.isdisjoint(bound_names(node.body[at:]))
        if has_default and Importer.of(machine).is_absent(statement):
            return at
    return None


def _sets_a_flag(statement: ast.stmt) -> bool:
    value = getattr(statement, "value", None)
    return isinstance(value, ast.Constant) and (value.value is None or isinstance(value.value, bool))
