from collections.abc import Iterator

from tl_lint.ir.kernel import Loop
from tl_lint.ir.symbolic import bounds, product
from tl_lint.targets.operations import OpKind

from .._kernels import Kernel, Op, in_kernel, kernels
from .._rule import Report, Rule, Severity

_FEWEST_REPEATS = 8


def check(kernel: Kernel) -> Iterator[Report]:
    outer_loops = {outer for loop in kernel.loops for outer in loop.context.loops}
    barriers: dict[Loop, list[Op]] = {}
    for op in kernel.ops_of(OpKind.BARRIER, OpKind.SYNC_ALL):
        if op.name != "pipe_barrier" and op.context.loops and op.context.loops[-1] not in outer_loops:
            barriers.setdefault(op.context.loops[-1], []).append(op)
    for first, *others in barriers.values():
        repeats = product(loop.trips for loop in first.context.loops)
        if bounds(repeats)[1] >= _FEWEST_REPEATS:
            waiting = "every core" if first.kind is OpKind.SYNC_ALL else "every pipe"
            often = f"up to {repeats:,} times a block" if isinstance(repeats, int) else "in every iteration"
            message = (
                f"`T.{first.name}` in an inner loop makes {waiting} wait, {often}. "
                "Order just the pipes that share data, with `T.set_flag` and `T.wait_flag`."
            )
            related = tuple((op.site, "and here") for op in others)
            yield Report(first.site, message, related=related, weight=repeats if isinstance(repeats, int) else 0)


_BODY = """
    with T.Scope("V"):
        rows = T.alloc_ub((32, 128), "float32")
        for r in T.serial(32):
            T.copy(X[vid * 32 + r, :], rows[r, :])
            {}
            T.copy(rows[r, :], Y[vid * 32 + r, :])
"""

RULE = Rule(
    code="TL214",
    name="barrier-in-inner-loop",
    severity=Severity.ADVICE,
    summary="An inner loop waits for all pipes or all cores",
    reason="""
        `T.barrier_all` stalls the pipes that have nothing to do with the dependency, and `T.sync_all` the other cores
        too, so loads, arithmetic and stores cannot overlap. The rule sees that the barrier is there, not whether it is
        needed: replace it, do not just delete it.
    """,
    bad=in_kernel(_BODY.format("T.barrier_all()"), options="out_idx=[-1]"),
    good=in_kernel(
        _BODY.format('T.set_flag("mte2", "mte3", 0)\n            T.wait_flag("mte2", "mte3", 0)'),
        options="out_idx=[-1]",
    ),
    subjects=kernels,
    check=check,
)
