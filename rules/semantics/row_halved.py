from collections.abc import Iterator

from tl_lint.analysis.lowering.halving_faults import cut_in_half
from tl_lint.targets.toolchain import FORK_ON_ASCENDC

from .._kernels import Kernel, in_kernel, kernels, report_on
from .._rule import Example, Report, Rule, Severity


def check(kernel: Kernel) -> Iterator[Report]:
    for op, row in cut_in_half(kernel):
        yield report_on(
            kernel,
            op.site,
            f"`threads=2` halves the size of this `T.{op.name}`, so it writes only half of the {row.size} elements in "
            f"this row of `{row.buffer.name}`{{arguments}}. Work on whole tiles, or on rows that a loop counter picks, "
            "or pass `threads=1`.",
        )


def _example(work: str) -> Example:
    body = f"""
        # in T.Kernel(1, threads=2, is_npu=True)
        x_ub = T.alloc_ub((64, 128), "float32")
        T.copy(X, x_ub)
        {work}
        T.copy(x_ub, Y)
    """
    return in_kernel(body, launch="1, threads=2", ids="cid")


RULE = Rule(
    code="TL547",
    name="row-halved",
    severity=Severity.ERROR,
    summary="Under `threads=2`, an operation that writes one row covers only half of it",
    reason="""
        With `threads=2` the compiler halves the size of an operation whose result starts at the first element of a UB
        buffer. That suits a whole tile, which has lost half of its rows. A buffer of one row, or a tile's first row,
        keeps its length.
    """,
    evidence="""
        For `ascendc`, tilelang-ascend 0.1.4 generates a count of 64 for such a row of 128 (`ModifyTileOpSize` in
        `src/transform/ascend_vid_reduction.cc`). Upstream's issue 1800 reports the wrong values on a device.
    """,
    bad=_example(
        """row_ub = T.alloc_ub((1, 128), "float32")
        for i in T.serial(64):
            T.tile.exp(row_ub, x_ub[i, :])
            T.tile.add(x_ub[i, :], x_ub[i, :], row_ub)"""
    ),
    good=_example(
        """exp_ub = T.alloc_ub((64, 128), "float32")
        T.tile.exp(exp_ub, x_ub)
        T.tile.add(x_ub, x_ub, exp_ub)"""
    ),
    subjects=kernels,
    holds_for=FORK_ON_ASCENDC,
    check=check,
)
