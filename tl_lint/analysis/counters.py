"""The counters and conditions that decide when an operation runs."""

from collections.abc import Iterator, Sequence

from tl_lint.ir.kernel import Kernel, Loop, Op
from tl_lint.ir.symbolic import Expr, Index, Var, substitute
from tl_lint.targets.hardware import VECTOR_CORES_PER_BLOCK, Core


def counters_around(kernel: Kernel, op: Op) -> Iterator[tuple[Var, Index, Index]]:
    """Each with its first value and its count of values, outermost first."""
    if kernel.block_id:
        yield kernel.block_id, 0, kernel.grid[0]
    if kernel.vector_id:
        yield kernel.vector_id, 0, 1 if op.core is Core.CUBE else VECTOR_CORES_PER_BLOCK
    for loop in op.context.loops:
        yield from zip(loop.variables, loop.starts, loop.extents, strict=True)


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
