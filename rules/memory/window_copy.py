from collections.abc import Iterator

from tl_lint.analysis.transfers import Misplacement, misplaced_transfers
from tl_lint.targets.toolchain import FORK_ON_ASCENDC

from .._kernels import Kernel, in_kernel, kernel_variants, report_on, unless_tuned_away
from .._rule import Report, Rule, Severity


def check(kernel: Kernel) -> Iterator[Report]:
    for misplaced in kernel.analysis(misplaced_transfers):
        if misplaced.kind is Misplacement.WINDOW:
            transfer = misplaced.transfer
            yield report_on(
                kernel,
                transfer.op.site,
                f"This copy spaces its {transfer.rows} rows {misplaced.pitch} bytes apart, but rows of "
                f"`{transfer.tile.buffer.name}` are {misplaced.indexed_pitch} bytes. "
                "Copy one row at a time, or use a buffer as wide as the window.",
            )


RULE = Rule(
    code="TL432",
    name="window-copy",
    severity=Severity.ERROR,
    summary="A copy between GM and UB uses several rows of a window narrower than its UB buffer",
    reason="""
        On `ascendc`, the copy takes the width of the window for the width of the buffer. The rows are packed end to
        end, not placed under one another.

        A window that starts at column 0, and is both loaded and stored at the same width, is not reported.
    """,
    evidence="""
        `src/op/ascend.cc` of tilelang-ascend 0.1.4 passes the slice's last extent to `copy_gm_to_ub` as the row length,
        so the generated call leaves no gap between rows.
    """,
    bad=in_kernel(
        """
        x_ub = T.alloc_ub((32, 128), "float32")
        T.copy(X[vid * 32, 64], x_ub[:, 0:64])
        T.copy(X[vid * 32, 0], x_ub[:, 64:128])
        T.copy(x_ub, Y[vid * 32, 0])
        """,
    ),
    good=in_kernel(
        """
        x_ub = T.alloc_ub((32, 128), "float32")
        for row in T.serial(32):
            T.copy(X[vid * 32 + row, 64], x_ub[row, 0:64])
            T.copy(X[vid * 32 + row, 0], x_ub[row, 64:128])
        T.copy(x_ub, Y[vid * 32, 0])
        """,
    ),
    subjects=kernel_variants,
    holds_for=FORK_ON_ASCENDC,
    check=unless_tuned_away(check),
)
