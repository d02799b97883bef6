"""Small questions about the syntax of host code."""

from __future__ import annotations

import ast
from collections.abc import Sequence

from tl_lint.evaluate.trace import Activation
from tl_lint.source import Positioned, SourceFile

from ..common.blocks import blocks_of

DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
IMPORTS = (ast.Import, ast.ImportFrom)


class Spellings:
    """The dotted library path behind an expression, whatever aliases the file imports."""

    def __init__(self, source: SourceFile) -> None:
        self._paths: dict[str, str] = {}
        for node in ast.walk(source.tree):
            if isinstance(node, ast.Import):
                self._paths |= {alias.asname: alias.name for alias in node.names if alias.asname}
                self._paths |= {(root := each.name.split(".")[0]): root for each in node.names if not each.asname}
            elif isinstance(node, ast.ImportFrom):
                self._paths |= {alias.asname or alias.name: f"{node.module}.{alias.name}" for alias in node.names}

    def path(self, node: ast.AST) -> str:
        """Empty for anything that does not start with an imported name."""
        if isinstance(node, ast.Attribute):
            owner = self.path(node.value)
            return owner and f"{owner}.{node.attr}"
        return self._paths.get(node.id, "") if isinstance(node, ast.Name) else ""


def contains(outer: Positioned, inner: Positioned) -> bool:
    """Both are in one file."""
    first = min([outer, *getattr(outer, "decorator_list", [])], key=lambda node: node.lineno)
    starts = (first.lineno, first.col_offset) <= (inner.lineno, inner.col_offset)
    return starts and (inner.end_lineno, inner.end_col_offset) <= (outer.end_lineno, outer.end_col_offset)


def holder(block: Sequence[ast.stmt], node: Positioned) -> ast.stmt | None:
    """The statement of this block that the node is part of."""
    return next((statement for statement in block if contains(statement, node)), None)


def innermost_statement(block: Sequence[ast.stmt], node: Positioned) -> ast.stmt | None:
    statement = holder(block, node)
    inner = (innermost_statement(each, node) for each in blocks_of(statement)) if statement else ()
    return next(filter(None, inner), statement)


def is_report(statement: ast.stmt) -> bool:
    """A `print`, or a call of a logger."""
    call = statement.value if isinstance(statement, ast.Expr) else None
    if not isinstance(call, ast.Call):
        return False
    if isinstance(call.func, ast.Attribute):
        return "log" in ast.unparse(call.func.value).lower() and call.func.attr in _LOGGING
    return isinstance(call.func, ast.Name) and call.func.id in ("print", "pprint")


_LOGGING = frozenset({"debug", "info", "warning", "error", "exception", "critical", "basicConfig", "setLevel"})


def body_of(activation: Activation) -> list[ast.stmt]:
    """Empty for a lambda."""
    if activation.function is None:
        return activation.source.tree.body
    return [] if isinstance(activation.function.node, ast.Lambda) else activation.function.node.body
