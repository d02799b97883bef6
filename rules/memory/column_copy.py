from collections.abc import Iterator

from tl_lint.analysis.transfers import Misplacement, misplaced_transfers

from .._kernels import Kernel, in_kernel, kernel_variants, report_on, unless_tuned_away
from .._rule import Report, Rule, Severity


def check(kernel: Kernel) -> Iterator[Report]:
    for misplaced in kernel.analysis(misplaced_transfers):
        if misplaced.kind is Misplacement.COLUMN:
            transfer = misplaced.transfer
            tensor = transfer.gm.buffer
            advice = (
                f"Declare `{tensor.name}` without its last dimension, and copy a slice of it."
                if (tensor.shape or ())[-1] == 1
                else "Copy whole rows and pick the column in UB, or make this dimension the last of the tensor."
            )
            yield report_on(
                kernel,
                transfer.op.site,
                f"This copies a column of {transfer.rows} elements of `{tensor.name}`. "
                f"In `{transfer.tile.buffer.name}` they are {misplaced.pitch} bytes apart, not side by side. {advice}",
            )


RULE = Rule(
    code="TL431",
    name="column-copy",
    severity=Severity.ERROR,
    summary="A copy between GM and UB moves a single column",
    reason="""
        A copy moves rows of consecutive GM elements, and each row takes at least one 32-byte block of UB. The elements
        of a column are rows of one element, so they do not lie side by side in UB. This holds for an `(M, 1)` tensor
        too.
    """,
    evidence="""
        On tilelang-ascend 0.1.4, copying `X[a:b, c]` into a 1-D buffer gives wrong values on pto-isa's CPU back end,
        and so does a copy between an `(M, 1)` tensor and an `(M, 1)` buffer. `ascendc` emits one `DataCopyPad` block
        for each element.
    """,
    bad=in_kernel(
        """
        column_ub = T.alloc_ub((32,), "float32")
        T.copy(X[vid * 32 : vid * 32 + 32, 5], column_ub)
        T.copy(column_ub, Y[vid, 0])
        """,
    ),
    good=in_kernel(
        """
        column_ub = T.alloc_ub((32,), "float32")
        for row in T.serial(32):
            column_ub[row] = X[vid * 32 + row, 5]
        T.copy(column_ub, Y[vid, 0])
        """,
    ),
    subjects=kernel_variants,
    check=unless_tuned_away(check),
)
