"""What host code may do besides binding names, as far as its syntax shows."""

import ast
import re

from tl_lint.base.source import Positioned
from tl_lint.python.syntax.blocks import DEFINITIONS, bare_call, blocks_of
from tl_lint.python.syntax.names import FILLING_METHODS, bound_names, changed_names, declared_names, parameters_of
from tl_lint.readers.operator_folders.outline import callee

_IN_PLACE = ".*(_|seed)"


def exits(statement: ast.stmt) -> bool:
    call = bare_call(statement)
    return call is not None and ast.unparse(call.func).endswith(("exit", "skip"))


def acts_in_place(statement: ast.stmt) -> bool:
    """Whether a simple statement may change an object, or a variable of another scope."""
    if blocks_of(statement) or isinstance(statement, DEFINITIONS):
        return False
    called = (callee(each) for each in ast.walk(statement) if isinstance(each, ast.Call))
    is_update = isinstance(statement, (ast.AugAssign, ast.Global, ast.Nonlocal))
    return is_update or bool(changed_names([statement])) or any(re.fullmatch(_IN_PLACE, name) for name in called)


def changes_outside(function: Positioned) -> bool:
    """Whether a function changes something that it did not create."""
    if not isinstance(function, ast.FunctionDef):
        return False
    own = bound_names(function.body) - {each.arg for each in parameters_of(function.args)}
    changed = changed_names(function.body, f"{_IN_PLACE}|{FILLING_METHODS}")
    return bool(declared_names(function.body) or changed - own - {"self"})
