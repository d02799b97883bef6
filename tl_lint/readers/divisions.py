"""The divisions that round down in the code around a kernel, where its count of tiles may come from."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from tl_lint.base.source import Site
from tl_lint.base.workspace import Document
from tl_lint.python.expressions import evaluate
from tl_lint.python.machine import Machine
from tl_lint.python.scope import Scope
from tl_lint.python.trace import Raised
from tl_lint.readers.program import program_of
from tl_lint.readers.tilelang.traced import TracedKernel

_ARITHMETIC = (
    ast.BinOp,
    ast.Name,
    ast.Constant,
    ast.Attribute,
    ast.Subscript,
    ast.UnaryOp,
    ast.unaryop,
    ast.operator,
    ast.expr_context,
)


class Division(NamedTuple):
    """An inexact `//`, at each place where it is spelled the same."""

    sites: list[Site]
    dividend: int
    divisor: int
    in_factory: bool  # rather than in code that calls the factory


def inexact_divisions(kernel: TracedKernel) -> list[Division]:
    program, searched = program_of(kernel.document), kernel.document.model(_searched)
    found: dict[tuple[str, int, int], Division] = {}
    seen: set[ast.BinOp] = set()
    for code, scope, in_factory in _code_around(kernel):
        if code not in searched:
            searched[code] = [
                node for node in ast.walk(code) if isinstance(node, ast.BinOp) and _is_plain_division(node)
            ]
        for node in searched[code]:
            if program and node not in seen and (operands := _inexact_operands(program.machine, node, scope)):
                division = found.setdefault((ast.dump(node), *operands), Division([], *operands, in_factory))
                division.sites.append(kernel.site.at(node))
        seen.update(searched[code])
    return list(found.values())


def _searched(document: Document) -> dict[ast.AST, list[ast.BinOp]]:
    return {}


def _is_plain_division(node: ast.BinOp) -> bool:
    """Free of calls, so that evaluating it again leaves no trace."""
    return isinstance(node.op, ast.FloorDiv) and all(isinstance(part, _ARITHMETIC) for part in ast.walk(node))


def _inexact_operands(machine: Machine, node: ast.BinOp, scope: Scope) -> tuple[int, int] | None:
    try:
        dividend, divisor = evaluate(machine, node.left, scope), evaluate(machine, node.right, scope)
    except Raised:
        return None
    if isinstance(dividend, int) and isinstance(divisor, int) and min(dividend, divisor) > 0 and dividend % divisor:
        return dividend, divisor
    return None


def _code_around(kernel: TracedKernel) -> Iterator[tuple[ast.AST, Scope, bool]]:
    """The code of the kernel's file that may compute its grid, with the names that it sees."""
    prim_func = kernel.specialisation.prim_func
    inside = Scope(prim_func.closure, {binding.name: binding.value for binding in kernel.bindings})
    yield kernel.site.node, inside, True
    for depth, activation in enumerate(prim_func.activation.stack()):
        function = activation.function
        if function and function.source is kernel.site.source:
            yield function.node, Scope(function.scope, activation.arguments) if depth else prim_func.closure, not depth
        call, caller = activation.call_site, activation.parent
        if call and caller and not caller.function and call.source is kernel.site.source:
            yield call.node, prim_func.function.scope.module, False
    for statement in kernel.site.source.tree.body:
        if isinstance(statement, (ast.Assign, ast.AnnAssign)):
            yield statement, prim_func.function.scope.module, True
