"""What a function's text does to a name, on every path and not just those that were evaluated."""

import ast

from tl_lint.base.source import Site, SourceFile
from tl_lint.python.syntax.blocks import blocks_of, heads_of, statements_in
from tl_lint.python.syntax.names import bound_names, changed_names, declared_names
from tl_lint.readers.tilelang.mentions import spells


def only_value(source: SourceFile, body: list[ast.stmt], name: str) -> ast.expr | None:
    """What a function assigns to a name, if it does so once and changes nothing in it, `y = y.contiguous()` aside."""
    heads = {statement: heads_of(statement) for statement in statements_in(body) if spells(source, statement, name)}
    binders = [statement for statement, own in heads.items() if name in bound_names(own) and not _is_idle(statement)]
    if len(binders) != 1 or not isinstance(binders[0], ast.Assign):
        return None
    code = [head for own in heads.values() for head in own]
    return None if name in changed_names(code, r"\w+_") | declared_names(code) else binders[0].value


def idle_statement(call: Site, body: list[ast.stmt]) -> tuple[ast.stmt, list[ast.stmt]] | None:
    """The statement, with its block, of which nothing is left without a call of `contiguous`."""
    for block in (body, *(inner for each in statements_in(body) for inner in blocks_of(each))):
        for statement in block:
            if getattr(statement, "value", None) is call.node and _is_idle(statement):
                return statement, block
    return None


def _is_idle(statement: ast.stmt) -> bool:
    """`y = y.contiguous()` or `y.contiguous()`."""
    match statement.value if isinstance(statement, (ast.Assign, ast.Expr)) else None:
        case ast.Call(ast.Attribute(ast.Name(name), "contiguous"), [], []):
            return all(isinstance(each, ast.Name) and each.id == name for each in getattr(statement, "targets", ()))
    return False
