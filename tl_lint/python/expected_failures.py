"""Tells a `try` that tests illegal input, where the failure is what counts as a pass."""

import ast
import re
from collections.abc import Sequence

from tl_lint.python.trace import Activation

_REJECTIONS = frozenset({"ValueError", "TypeError", "AssertionError"})
_SAYS_PASS = r"(?<![A-Z])PASS|(?i:\bexpected|correctly|\brejected|\brefused)"
_SAYS_ILLEGAL_INPUT = r"\b[lL]2\b"  # the level of a test, in what it logs


def expects_failure(node: ast.Try, activation: Activation) -> bool:
    if not node.handlers or _fails((handler := node.handlers[0]).body):
        return False
    if _fails(node.orelse or node.body):
        return True
    words = "\n".join(activation.source.lines[handler.lineno - 1 : handler.end_lineno])
    if "FAIL" in words:
        return False
    if re.search(_SAYS_PASS, words):
        return True
    labels = [words, *(value for value in activation.arguments.values() if isinstance(value, str))]
    is_aimed = _REJECTIONS.intersection(caught_names(handler)) or any(
        re.search(_SAYS_ILLEGAL_INPUT, each) for each in labels
    )
    return bool(is_aimed) and all(map(_does_nothing, handler.body))


def caught_names(handler: ast.ExceptHandler) -> list[str]:
    caught = handler.type.elts if isinstance(handler.type, ast.Tuple) else [handler.type]
    return [each.id for each in caught if isinstance(each, ast.Name)]


def _fails(block: Sequence[ast.stmt]) -> bool:
    match block[-1]:
        case ast.Raise() | ast.Assert(test=ast.Constant(value=False)):
            return True
        case ast.Expr(value=ast.Call(func=ast.Attribute(attr="fail"))):
            return True
        case ast.Expr(
            value=ast.Call(func=ast.Attribute(attr="exit") | ast.Name(id="exit"), args=[ast.Constant(status)])
        ):
            return bool(status)
    return False


def _does_nothing(statement: ast.stmt) -> bool:
    """Apart from logging, or leaving with no complaint."""
    match statement:
        case ast.Pass() | ast.Continue() | ast.Return(value=None | ast.Constant(value=True)):
            return True
        case ast.Expr(value=ast.Call(func=ast.Name(id="print") | ast.Attribute(attr="debug" | "info" | "warning"))):
            return True
    return False
