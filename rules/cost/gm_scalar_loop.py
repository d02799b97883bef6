from collections.abc import Iterator

from tl_lint.analysis.cost.screening import may_have_scalar_loop
from tl_lint.targets.toolchain import FORK_AND_950

from .._kernels import TracedKernel, in_kernel, kernels, report_on
from .._rule import Report, Rule, Severity


def check(kernel: TracedKernel) -> Iterator[Report]:
    if not kernel.analysis(may_have_scalar_loop):
        return
    from tl_lint.analysis.cost.growth import slow_scalar_loops  # most kernels do without it

    from .._hotspots import scalar_loop_report

    for loop in kernel.analysis(slow_scalar_loops):
        is_small_yet = isinstance(loop.number.most, int) and not loop.passes(kernel.settings.gm_scalar_threshold)
        report = scalar_loop_report(loop, "{arguments}" + ", and more as the tensor grows" * is_small_yet)
        yield report_on(kernel, report.place, report.message, weight=report.weight)


RULE = Rule(
    code="TL201",
    name="gm-scalar-loop",
    severity=Severity.WARNING,
    summary="A loop reads or writes GM one element at a time",
    reason="""
        Outside a vectorised `T.Parallel`, `X[i, j]` is one access by the scalar unit, which waits for GM each time.
        Over a whole tensor that is orders of magnitude slower than a DMA transfer, and large cases time out.

        The count covers one launch: trip counts, conditions, both Vector cores and every block. A loop is reported
        when its count passes `gm-scalar-threshold` (4,096), or when it walks over data and its count grows with the
        tensor. These are left alone: accesses outside loops, a task's look-ups of indexes and lengths, loops on UB,
        and `T.copy(X[i, j], tile)`, which moves a whole tile.
    """,
    bad=in_kernel("""
        row = T.alloc_ub((128,), "float32")
        for r in T.serial(32):
            for c in T.serial(128):
                row[c] = X[vid * 32 + r, c]
            T.copy(row, Y[vid * 32 + r, 0])
    """),
    good=in_kernel("""
        row = T.alloc_ub((128,), "float32")
        for r in T.serial(32):
            T.copy(X[vid * 32 + r, 0], row)
            T.copy(row, Y[vid * 32 + r, 0])
    """),
    subjects=kernels,
    holds_for=FORK_AND_950,
    needs_launch=True,
    check=check,
)
