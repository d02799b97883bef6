"""Small operations on syntax trees.

While a case is being assembled its variables are `local#7`: unique to their call, and unlike any global.
"""

import ast
import copy
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from typing import TypeGuard, TypeVar

from tl_lint.python.syntax.blocks import IMPORTS, blocks_of, heads_of, statements_in
from tl_lint.python.syntax.names import NAMED, bound_names, outer_references, same_scope

Block = list[ast.stmt]
Node = TypeVar("Node", bound=ast.AST)

LEVEL = "level#own"  # the column that labels each case
RESULT = "returned"  # the spelling of a variable that takes what a runner returns
LOOPS = (ast.For, ast.While)


def is_local(name: str) -> bool:
    return "#" in name


def spelling(name: str) -> str:
    return name.partition("#")[0]


def placed(node: Node, origin: ast.AST) -> Node:
    return ast.fix_missing_locations(ast.copy_location(node, origin))


def position(node: ast.AST) -> tuple[object, ...]:
    """What a node has in common with its copies."""
    return type(node), *(getattr(node, name, 0) for name in ("lineno", "col_offset", "end_lineno", "end_col_offset"))


def load(name: str) -> ast.Name:
    return ast.Name(name, ast.Load())


def assignment(target: str | ast.expr, value: ast.expr, origin: ast.AST) -> ast.Assign:
    stored = ast.Name(target, ast.Store()) if isinstance(target, str) else copy.deepcopy(target)
    return placed(ast.Assign([stored], value, lineno=1), origin)


def assigned_name(statement: ast.AST) -> str | None:
    """The `a` of `a = ...`."""
    if isinstance(statement, ast.Assign) and len(statement.targets) == 1:
        return getattr(statement.targets[0], "id", None)
    return None


def last_name(node: ast.expr) -> str:
    """The `c` of `a.b.c`, or of `c`."""
    return node.attr if isinstance(node, ast.Attribute) else spelling(node.id) if isinstance(node, ast.Name) else ""


def negated(test: ast.expr) -> ast.expr:
    if isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
        return test.operand
    if isinstance(test, ast.BoolOp) and isinstance(test.op, ast.Or):
        return placed(ast.BoolOp(ast.And(), [negated(each) for each in test.values]), test)
    return placed(ast.UnaryOp(ast.Not(), test), test)


def walk(nodes: Iterable[ast.AST]) -> Iterator[ast.AST]:
    for node in nodes:
        yield from ast.walk(node)


def calls_in(*nodes: ast.AST) -> Iterator[ast.Call]:
    return (node for node in walk(nodes) if isinstance(node, ast.Call))


def rewritten(block: Sequence[ast.stmt], change: Callable[[ast.stmt], Block]) -> Block:
    """Replaces each statement, innermost first. Compound statements are changed in place."""
    result: Block = []
    for statement in block:
        for inner in blocks_of(statement):
            inner[:] = rewritten(inner, change)
        if isinstance(statement, ast.Try) and not statement.body:  # nothing is left that could raise
            result += unguarded(statement)
        else:
            result += change(statement)
    return result


def unguarded(statement: ast.Try) -> Block:
    """What runs if nothing raises."""
    return [*statement.body, *statement.orelse, *statement.finalbody]


def is_optional_import(statement: ast.stmt) -> TypeGuard[ast.Try]:
    """A `try` in which nothing but an import is likely to fail."""
    if not isinstance(statement, ast.Try):
        return False
    return any(isinstance(each, IMPORTS) for each in statement.body) and not any(calls_in(*unguarded(statement)))


def without(block: Sequence[ast.stmt], statements: Collection[ast.stmt]) -> Block:
    return rewritten(block, lambda each: [] if each in statements else [each])


def replace(root: ast.AST, swap: Callable[[ast.AST], ast.AST | None]) -> None:
    """Replaces, in place, each node under `root` for which `swap` gives another."""

    class Swapper(ast.NodeTransformer):
        def visit(self, node: ast.AST) -> ast.AST:
            new = swap(node)
            return self.generic_visit(node) if new is None else placed(new, node)

    Swapper().generic_visit(root)


def rename(block: Sequence[ast.AST], names: Mapping[str, str]) -> None:
    """Renames, in place, variables of the block's own scope or one around it."""
    for name in list(outer_references(block)):
        name.id = names.get(name.id, name.id)
    for node in same_scope(block):
        if isinstance(node, NAMED) and node.name:
            node.name = names.get(node.name, node.name)
    for node in walk(block):
        if isinstance(node, ast.Nonlocal):
            node.names = [names.get(name, name) for name in node.names]


def binding_counts(block: Sequence[ast.stmt]) -> Counter[str]:
    return Counter(name for statement in statements_in(block) for name in bound_names(heads_of(statement)))
