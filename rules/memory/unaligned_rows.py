from collections.abc import Iterator

from tl_lint.analysis.regions import item_bytes
from tl_lint.analysis.sizes import round_up
from tl_lint.analysis.transfers import Misplacement, misplaced_transfers

from .._kernels import Kernel, in_kernel, kernel_variants, report_on, unless_tuned_away
from .._rule import Report, Rule, Severity


def check(kernel: Kernel) -> Iterator[Report]:
    for misplaced in kernel.analysis(misplaced_transfers):
        tile, row_bytes = misplaced.transfer.tile, misplaced.indexed_pitch
        if misplaced.kind is Misplacement.UNALIGNED and (item := item_bytes(tile)):
            yield report_on(
                kernel,
                tile.buffer.site,
                f"Rows of `{tile.buffer.name}` are {row_bytes} bytes{{arguments}}, but the copy at line "
                f"{misplaced.transfer.op.site.line} spaces them {misplaced.pitch} bytes apart, so other operations see "
                f"the wrong elements. Pad the last dimension to {round_up(row_bytes) // item}.",
            )


RULE = Rule(
    code="TL410",
    name="unaligned-rows",
    severity=Severity.ERROR,
    summary="A UB tile with several rows has rows that are not a multiple of 32 bytes",
    reason="""
        A copy between GM and UB starts each row on a 32-byte boundary. Tile operations and element indexes take the
        rows to lie end to end. If a row is not a whole number of 32-byte blocks, the two disagree from the second row
        on.

        A buffer that is only copied in and out again is not reported.
    """,
    evidence="""
        On tilelang-ascend 0.1.4, scaling a float32 tile that is 12 wide gives wrong values on pto-isa's CPU back end.
        On `ascendc`, `copy_gm_to_ub` in `src/tl_templates/ascend/common.h` counts the gap between rows in whole blocks.
    """,
    bad=in_kernel(
        """
        x_ub = T.alloc_ub((32, 12), "float32")
        T.copy(X[vid * 32, 0], x_ub)
        T.tile.mul(x_ub, x_ub, 0.5)
        T.copy(x_ub, Y[vid * 32, 0])
        """,
    ),
    good=in_kernel(
        """
        x_ub = T.alloc_ub((32, 16), "float32")
        T.copy(X[vid * 32, 0], x_ub)
        T.tile.mul(x_ub, x_ub, 0.5)
        T.copy(x_ub, Y[vid * 32, 0])
        """,
    ),
    subjects=kernel_variants,
    check=unless_tuned_away(check),
)
