"""The statements of one scope, block by block."""

import ast
from collections.abc import Iterator, Sequence

DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
IMPORTS = (ast.Import, ast.ImportFrom)

_BLOCK_FIELDS = ("body", "orelse", "finalbody")


def blocks_of(statement: ast.stmt) -> list[list[ast.stmt]]:
    """The blocks that run as part of a statement."""
    if isinstance(statement, DEFINITIONS):
        return []
    owners = [statement, *getattr(statement, "handlers", ()), *getattr(statement, "cases", ())]
    return [getattr(owner, field) for owner in owners for field in _BLOCK_FIELDS if hasattr(owner, field)]


def heads_of(statement: ast.stmt) -> list[ast.AST]:
    """The parts of a statement that lie outside its blocks."""
    if not blocks_of(statement):
        return [statement]
    return [node for node in ast.iter_child_nodes(statement) if isinstance(node, (ast.expr, ast.withitem))]


def statements_in(block: Sequence[ast.stmt]) -> Iterator[ast.stmt]:
    for statement in block:
        yield statement
        for inner in blocks_of(statement):
            yield from statements_in(inner)


def all_statements(block: Sequence[ast.stmt]) -> Iterator[ast.stmt]:
    """Those of its functions and classes too."""
    for statement in statements_in(block):
        yield statement
        if isinstance(statement, DEFINITIONS):
            yield from all_statements(statement.body)


def bare_call(statement: ast.AST) -> ast.Call | None:
    return statement.value if isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Call) else None
