"""The on-chip accesses of generated code that really leave their buffer."""

from collections.abc import Iterator
from typing import NamedTuple

from tl_lint.analysis.witness import Witness, find_execution
from tl_lint.ir.symbolic import Expr, Index, Var, all_of, bounds, compare, minimum, substitute
from tl_lint.ir.workload import Access, Context, Grid, Repeat
from tl_lint.targets.hardware import BLOCK_BYTES, Core


class Escape(NamedTuple):
    start: int  # in bytes, with `witness`
    end: int
    witness: Witness


def escape_of(access: Access, grid: Grid, left_early: set[Repeat]) -> Escape | None:
    """The padding up to a whole block belongs to the buffer."""
    room = -(-access.buffer_bytes // BLOCK_BYTES) * BLOCK_BYTES
    start, end, context = access.start, access.start + access.size, access.context
    if bounds(start)[0] >= 0 and bounds(end)[1] <= room:
        return None
    guards = [frame for frame in context.frames if not isinstance(frame, Repeat)]
    if not context.cores or not all(guards):
        return None
    # The reader rounds a quotient down, and C towards zero, so a negative one is not certain.
    ways = [compare(">", end, room), *([] if _has_quotient(start) else [compare("<", start, 0)])]
    for way in ways:
        condition = all_of(way, compare(">", access.size, 0))
        witness = find_execution(_counters(context, grid, left_early), guards, condition)
        if witness is not None:
            first, last = substitute(start, witness), substitute(end, witness)
            if isinstance(first, int) and isinstance(last, int):
                return Escape(first, last, witness)
    return None


def _has_quotient(index: Index) -> bool:
    atoms = [atom for monomial in index.terms for atom in monomial] if isinstance(index, Expr) else []
    return any(atom.op == "floordiv" or any(map(_has_quotient, atom.args)) for atom in atoms)


def _counters(context: Context, grid: Grid, left_early: set[Repeat]) -> Iterator[tuple[Var, Index, Index]]:
    if grid.block_id:
        yield grid.block_id, 0, grid.blocks
    if grid.vector_id:
        yield grid.vector_id, 0, grid.vector_cores if Core.VECTOR in context.cores else 1
    for loop in context.loops:
        yield loop.var, loop.start, minimum(loop.trips, 1) if loop in left_early else loop.trips
