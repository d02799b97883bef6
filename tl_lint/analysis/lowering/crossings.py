"""A copy from one core's memory to the other's goes through a hidden workspace.

The second half comes just before the first reader. Source: `src/transform/ascend_workspace_reduction.cc`.
"""

from __future__ import annotations

from collections.abc import Iterator

from tl_lint.analysis.cores import in_parallel_loop
from tl_lint.analysis.cost.parallel import parallel_verdicts
from tl_lint.analysis.lowering.threads import moved
from tl_lint.analysis.lowering.trees import new_loop, new_op, ops_in, rewritten, with_arguments, with_body
from tl_lint.analysis.operands import crossings
from tl_lint.analysis.sizes import core_shape, half, halved_buffers
from tl_lint.ir.buffers import Buffer, Form, Region
from tl_lint.ir.kernel import Kernel, Loop, Op, Statement
from tl_lint.ir.symbolic import Expr, Index, variables_of
from tl_lint.targets.hardware import VECTOR_CORES_PER_BLOCK, Memory


def _first_readers(kernel: Kernel) -> Iterator[tuple[Op, Op]]:
    """Each crossing, with the operation that its second half is put before."""
    awaited: dict[Buffer, Op] = {}
    earliest: dict[Buffer, Op] = {}
    crossing = set(crossings(kernel))
    for op in kernel.ops if crossing else ():
        for region in op.reads:
            earliest.setdefault(region.buffer.storage, op)
            if copy := awaited.pop(region.buffer.storage, None):
                yield copy, op
        if op in crossing and op.target:
            awaited[op.target.buffer.storage] = op
    for storage, copy in awaited.items():  # the other core's code may be written first
        if storage in earliest:
            yield copy, earliest[storage]


def reloads(kernel: Kernel) -> Iterator[tuple[Op, Op]]:
    """Crossings whose second half lands in a loop over rows, each with a store there that the next row undoes."""
    for copy, reader in _first_readers(kernel):
        loop = _first_parallel_loop(reader)
        if loop and copy.target and _goes_row_by_row(kernel, loop):
            stores = [op for op in ops_in(loop.body) if op.target and op.target.buffer is copy.target.buffer]
            yield from [(copy, store) for store in stores[:1]]


def through_workspaces(kernel: Kernel) -> Kernel:
    """The new tensors have no position. Each block has its own."""
    workspaces: dict[Buffer, Buffer] = {}
    replaced: dict[Statement, list[Statement]] = {}
    loads_before: dict[Statement, list[Statement]] = {}
    second_halves: dict[Op, Op] = {}
    for op in crossings(kernel):
        if op.source and op.target:
            store, second_halves[op] = _halves(kernel, op, op.source, op.target, workspaces)
            replaced[op] = [store]
    for copy, reader in _first_readers(kernel):
        loads_before.setdefault(_first_parallel_loop(reader) or reader, []).append(second_halves[copy])
    if not replaced:
        return kernel

    def change(statement: Statement) -> list[Statement] | None:
        if statement not in loads_before:
            return replaced.get(statement)
        loads = loads_before[statement]
        if isinstance(statement, Loop) and _goes_row_by_row(kernel, statement):
            return [new_loop("serial", statement, [0], [*loads, new_loop("Parallel", statement, [1], statement.body)])]
        return [*loads, *replaced.get(statement, [statement])]

    result = with_body(kernel, rewritten(kernel.body, change))
    result.tensors = [*kernel.tensors, *workspaces.values()]
    return result


def _first_parallel_loop(op: Op) -> Loop | None:
    return next(loop for loop in op.context.loops if loop.kind == "Parallel") if in_parallel_loop(op) else None


def _goes_row_by_row(kernel: Kernel, loop: Loop) -> bool:
    """One instruction takes only one scalar, so an operand that differs from row to row needs one for each row."""
    verdict = kernel.analysis(parallel_verdicts).get(loop)
    if len(loop.variables) != 2 or not verdict or not verdict.vectorised:
        return False
    row, column = loop.variables
    reads = [region for op in loop.body if isinstance(op, Op) for region in op.reads]
    used = [{var for start in region.starts for var in variables_of(start)} for region in reads]
    return any(row in variables and column not in variables for variables in used)


def _halves(kernel: Kernel, op: Op, source: Region, target: Region, workspaces: dict[Buffer, Buffer]) -> tuple[Op, Op]:
    to_ub = target.buffer.memory is Memory.UB
    is_split = (target if to_ub else source).buffer.storage in kernel.analysis(halved_buffers)
    gathers = not to_ub and not is_split and kernel.threads == VECTOR_CORES_PER_BLOCK
    rows, columns = _matrix((target if gathers else source).buffer.shape)
    if target.buffer not in workspaces:
        name = f"workspace of {target.buffer.name}"
        workspaces[target.buffer] = Buffer(name, (rows, columns), target.dtype, Memory.GM, op.site)
    whole = workspaces[target.buffer].whole(op.site)
    part = whole
    if kernel.threads == VECTOR_CORES_PER_BLOCK and kernel.vector_id:
        starts = target.starts[-2:] if gathers else (0, 0)
        extents = _matrix(core_shape(kernel, source.buffer)) if gathers else (half(rows), columns)
        part = moved(
            Region(whole.buffer, starts, extents, Form.SLICE, op.site), 0, Expr.of(kernel.vector_id) * half(rows)
        )
    if to_ub:
        return with_arguments(op, dst=whole), new_op("copy", op.site, src=part, dst=target)
    tile = target.buffer.whole(op.site) if gathers else target
    return with_arguments(op, dst=part), new_op("copy", op.site, src=whole, dst=tile)


def _matrix(shape: tuple[Index, ...] | None) -> tuple[Index, ...]:
    return (1, 1, *(shape or ()))[-2:]
