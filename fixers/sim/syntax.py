"""Small questions about the syntax of host code."""

import ast
import re
from collections.abc import Iterable, Sequence

from tl_lint.base.source import Positioned, Site, SourceFile
from tl_lint.python.syntax.blocks import bare_call, blocks_of
from tl_lint.python.trace import Activation
from tl_lint.readers.operator_folders.outline import imported_names

from ..common.verdicts import is_report


class Spellings:
    """The dotted library path behind an expression, whatever aliases the file imports."""

    def __init__(self, source: SourceFile) -> None:
        self._paths = imported_names(ast.walk(source.tree))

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


def denied_by(test: ast.expr) -> ast.expr | None:
    """The `a` of `not a`."""
    return test.operand if isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not) else None


def only_reports(statement: ast.stmt) -> bool:
    call = bare_call(statement)
    return call is not None and (is_report(call) or getattr(call.func, "attr", "") in ("basicConfig", "setLevel"))


def announces_success(site: Site) -> bool:
    """The script's own line alone may say so."""
    return isinstance(site.node, ast.stmt) and only_reports(site.node) and bool(re.search("(?i)match|pass", site.text))


def written_arguments(parameters: Iterable[str], args: Sequence[ast.expr], call: ast.Call) -> dict[str, ast.expr]:
    """`args` by the names of their parameters, and the call's keywords."""
    return dict(zip(parameters, args, strict=False)) | {each.arg: each.value for each in call.keywords if each.arg}


def body_of(activation: Activation) -> list[ast.stmt]:
    """Empty for a lambda."""
    if activation.function is None:
        return activation.source.tree.body
    return [] if isinstance(activation.function.node, ast.Lambda) else activation.function.node.body
