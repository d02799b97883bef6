from collections.abc import Iterator

from tl_lint.analysis.cost.screening import may_flood
from tl_lint.targets.toolchain import FORK_AND_950

from .._kernels import TracedKernel, in_kernel, kernels, report_on
from .._rule import Report, Rule, Severity


def check(kernel: TracedKernel) -> Iterator[Report]:
    if not may_flood(kernel):
        return
    from tl_lint.analysis.cost.hotspots import dma_flood  # most kernels do without it
    from tl_lint.analysis.cost.kernels import workload_of

    from .._hotspots import flood_report

    if flood := dma_flood(kernel.analysis(workload_of), kernel.settings):
        report = flood_report(flood, "{arguments}")
        yield report_on(kernel, report.place, report.message, related=report.related, weight=report.weight)


_RECORDS = 'X: T.Tensor((4096, 64, 8), "float32"), Y: T.Tensor((64, 4096, 8), "float32")'

RULE = Rule(
    code="TL202",
    name="dma-flood",
    severity=Severity.WARNING,
    summary="A launch makes a flood of short DMA transfers",
    reason="""
        Each transfer has a fixed cost that a few bytes cannot repay, and more cores only share that cost out. One
        `T.copy` can gather many rows at a constant stride, so records should travel in groups.

        A kernel is reported, at its most frequent copy, when one launch makes more than `dma-threshold` (100,000)
        transfers of at most 256 bytes. A block's one-off short copies beside long ones are not counted.
    """,
    bad=in_kernel(
        """
        record = T.alloc_ub((8,), "float32")
        for r in T.serial(4096):
            T.copy(X[r, cid * 2 + vid, 0], record)
            T.copy(record, Y[cid * 2 + vid, r, 0])
        """,
        parameters=_RECORDS,
        launch="32",
    ),
    good=in_kernel(
        """
        records = T.alloc_ub((4096, 8), "float32")
        T.copy(X[:, cid * 2 + vid, :], records)
        T.copy(records, Y[cid * 2 + vid, :, :])
        """,
        parameters=_RECORDS,
        launch="32",
    ),
    subjects=kernels,
    holds_for=FORK_AND_950,
    needs_launch=True,
    check=check,
)
