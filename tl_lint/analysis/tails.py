"""Ends of tensors that a kernel never reaches, because a count of tiles was rounded down."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import NamedTuple

from tl_lint.analysis.liveness import buffer_uses
from tl_lint.analysis.regions import has_full_rank
from tl_lint.base.source import Site
from tl_lint.base.workspace import Document
from tl_lint.ir.buffers import Buffer, Region
from tl_lint.ir.kernel import Kernel
from tl_lint.ir.symbolic import bounds
from tl_lint.python.expressions import evaluate
from tl_lint.python.machine import Machine
from tl_lint.python.scope import Scope
from tl_lint.python.trace import Raised
from tl_lint.readers.program import program_of
from tl_lint.targets.operations import OpKind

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


class Gap(NamedTuple):
    """No access goes past `reached` on this axis: no write if the kernel writes the tensor, and else no read."""

    tensor: Buffer
    axis: int
    size: int
    reached: int
    is_written: bool


class Division(NamedTuple):
    """An inexact `//`, at each place where it is spelled the same."""

    sites: list[Site]
    dividend: int
    divisor: int
    in_factory: bool  # rather than in code that calls the factory


def dropped_tails(kernel: Kernel) -> list[tuple[Division, Gap]]:
    """Each division whose remainder is just what a tensor is left short of. An output is preferred to an input."""
    gaps = sorted(_gaps(kernel), key=lambda gap: not gap.is_written) if kernel.complete else []
    if not gaps:
        return []
    counts = [each for each in (*kernel.grid, *[e for loop in kernel.loops for e in loop.extents]) if type(each) is int]
    found = []
    for division in _inexact_divisions(kernel):
        tiles, remainder = divmod(division.dividend, division.divisor)
        if any(count and count % tiles == 0 if tiles else count == 0 for count in counts) or _is_persistent(kernel):
            short = (gap for gap in gaps if gap.size - gap.reached == remainder and gap.size % division.dividend == 0)
            found += [(division, gap) for gap in short][:1]
    return found


def _is_persistent(kernel: Kernel) -> bool:
    return any(loop.kind == "Persistent" for loop in kernel.loops)


def _gaps(kernel: Kernel) -> Iterator[Gap]:
    uses = kernel.analysis(buffer_uses)
    outputs, others = kernel.specialisation.positions("out_idx") or (), set(kernel.ops_of(OpKind.OTHER))
    for tensor in kernel.tensors:
        users = uses.get(tensor, ())
        if not tensor.shape or int not in map(type, tensor.shape):
            continue
        written = [region for op in users for region in op.writes if region.buffer.storage is tensor]
        regions = written or [region for op in users for region in op.reads if region.buffer.storage is tensor]
        if not others.isdisjoint(users) or not (regions or tensor.position in outputs):
            continue
        for axis, size in enumerate(tensor.shape or ()):
            if isinstance(size, int):
                reached = 0 if 0 in kernel.grid else _reach(tensor, axis, size, regions)
                if reached == 0 or size > reached > size // 2:  # a remainder is less than half, or all
                    yield Gap(tensor, axis, size, reached, bool(written) or tensor.position in outputs)


def _reach(tensor: Buffer, axis: int, size: int, regions: list[Region]) -> int:
    """Never too low, so what lies past it is certainly untouched."""
    reached: float = 0
    for region in regions:
        if region.buffer is not tensor or region.extents is None or not has_full_rank(region):
            return size
        start, extent = region.starts[axis], region.extents[axis]
        end = bounds(start)[1] + extent if type(extent) is int else bounds(start + extent)[1]
        reached = end if end > reached else reached
        if reached >= size:
            return size
    return int(reached)


def _inexact_divisions(kernel: Kernel) -> list[Division]:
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


def _code_around(kernel: Kernel) -> Iterator[tuple[ast.AST, Scope, bool]]:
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
