"""The counters and conditions that decide when an operation runs."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from tl_lint.ir.kernel import Kernel, Loop, Op
from tl_lint.ir.scalars import truth
from tl_lint.ir.symbolic import Expr, Index, Kind, Var, bounds, minimum, substitute
from tl_lint.targets.hardware import VECTOR_CORES_PER_BLOCK, Core


def counters_around(kernel: Kernel, op: Op) -> Iterator[tuple[Var, Index, Index]]:
    """Each with its first value and its count of values, outermost first."""
    if kernel.block_id:
        yield kernel.block_id, 0, kernel.grid[0]
    if kernel.vector_id:
        yield kernel.vector_id, 0, 1 if op.core is Core.CUBE else VECTOR_CORES_PER_BLOCK
    if section := op.context.section:
        yield from ((var, 0, count) for var, count in zip(section.thread_ids, section.threads, strict=True))
    for loop in op.context.loops:
        yield from zip(loop.variables, loop.starts, loop.extents, strict=True)


def uneven_waves(kernel: Kernel) -> list[tuple[Loop, Index]]:
    """The 950's `T.Persistent` loops whose index certainly has more or fewer values than a wave, with how many."""
    found = []
    for loop in kernel.loops if kernel.toolchain.is_950 and kernel.block_id else ():
        if not loop.wave or any(guard.involves(Kind.BLOCK, Kind.VECTOR_ID) for guard in loop.context.guards):
            continue
        workers = _workers(kernel, loop.wave.first)
        if workers is None or not isinstance(surplus := workers - loop.wave.size, int) or not surplus:
            continue
        if bounds(loop.wave.tasks - minimum(workers, loop.wave.size))[1] > 0:
            found.append((loop, workers))
    return found


def _workers(kernel: Kernel, index: Index) -> Index | None:
    """How many values it takes, if it simply numbers the blocks or the Vector cores."""
    assert kernel.block_id
    block, blocks = Expr.of(kernel.block_id), kernel.grid[0]
    if index == block:
        return blocks
    core = kernel.vector_id and Expr.of(kernel.vector_id)
    numberings = (block * VECTOR_CORES_PER_BLOCK + core, core * blocks + block) if core else ()
    return blocks * VECTOR_CORES_PER_BLOCK if index in numberings else None


def loops_left_early(kernel: Kernel) -> set[Loop]:
    return {op.context.loops[-1] for op in kernel.ops if op.name == "loop_break" and op.context.loops}


def conjuncts(condition: Index) -> Iterator[Expr]:
    """The undecided conditions that must all hold."""
    if isinstance(condition, Expr):
        atom = condition.atom
        for part in atom.args if atom and atom.op == "and" else (condition,):
            if isinstance(part, Expr):
                yield part


def on_first_trip(index: Index, loops: Sequence[Loop]) -> Index:
    for loop in reversed(loops):
        if isinstance(index, Expr):
            first: dict[Var, Index] = dict(zip(loop.variables, loop.starts, strict=True))
            index = substitute(index, first)
    return index


def holds_on_first_trip(condition: object, loops: tuple[Loop, ...]) -> bool | None:
    return truth(on_first_trip(condition, loops) if isinstance(condition, Expr) else condition)
