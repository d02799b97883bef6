"""What host code may do besides binding names, as far as its syntax shows."""

from __future__ import annotations

import ast

from tl_lint.base.source import Positioned
from tl_lint.python.syntax.blocks import bare_call, blocks_of, statements_in
from tl_lint.python.syntax.names import bound_names, changed_names, declared_names, parameters_of, same_scope


def exits(statement: ast.stmt) -> bool:
    call = bare_call(statement)
    return call is not None and ast.unparse(call.func).endswith(("exit", "skip"))


def assigns_in_place(statement: ast.stmt) -> bool:
    """Whether an assignment or a declaration may change an object, or a variable of another scope."""
    if isinstance(statement, (ast.Assign, ast.AnnAssign)):
        calls = (each.func for each in ast.walk(statement) if isinstance(each, ast.Call))
        return bool(changed_names([statement])) or any(getattr(each, "attr", "").endswith("_") for each in calls)
    return isinstance(statement, (ast.AugAssign, ast.Global, ast.Nonlocal))


def changes_outside(function: Positioned) -> bool:
    """Whether a function changes something that it did not create."""
    if not isinstance(function, ast.FunctionDef):
        return False
    own = bound_names(function.body) - {each.arg for each in parameters_of(function.args)}
    stores = (
        each for each in statements_in(function.body) if not isinstance(each, ast.Expr) and not any(blocks_of(each))
    )
    calls = [each for each in same_scope(function.body) if isinstance(each, ast.Expr) and _changes_receiver(each.value)]
    return bool(declared_names(function.body) or changed_names([*stores, *calls]) - own - {"self"})


def _changes_receiver(call: ast.expr) -> bool:
    method = getattr(call.func, "attr", "") if isinstance(call, ast.Call) else ""
    return method.endswith(("_", "seed")) or method in ("append", "extend", "update", "add", "insert", "setdefault")
