"""Where the source mentions a name, whether or not a specialisation reaches that code."""

import ast
from collections.abc import Iterator

from tl_lint.base.source import SourceFile


def mentions(source: SourceFile, scope: ast.AST, name: str) -> Iterator[ast.Name | ast.arg]:
    """The variables and parameters called `name` in `scope`. Statements whose text lacks it are not entered."""
    pending = [scope]
    while pending:
        node = pending.pop()
        if isinstance(node, (ast.Name, ast.arg)) and name == (node.id if isinstance(node, ast.Name) else node.arg):
            yield node
        if not isinstance(node, ast.stmt) or spells(source, node, name):
            pending += reversed(list(ast.iter_child_nodes(node)))


def variables(
    source: SourceFile, scope: ast.AST, name: str, use: type[ast.expr_context] = ast.expr_context
) -> Iterator[ast.Name]:
    """The mentions that are not parameters; with `use`, only the loads or the stores."""
    return (node for node in mentions(source, scope, name) if isinstance(node, ast.Name) and isinstance(node.ctx, use))


def spells(source: SourceFile, statement: ast.stmt, name: str) -> bool:
    decorators = getattr(statement, "decorator_list", None)
    first = (decorators[0] if decorators else statement).lineno
    return name in "\n".join(source.lines[first - 1 : statement.end_lineno])
