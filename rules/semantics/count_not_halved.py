from collections.abc import Iterator

from tl_lint.analysis.lowering.halving_faults import overruns
from tl_lint.targets.toolchain import FORK_ON_ASCENDC

from .._kernels import Kernel, in_kernel, kernels, report_on
from .._rule import Example, Report, Rule, Severity


def check(kernel: Kernel) -> Iterator[Report]:
    for op, count, buffer, room in overruns(kernel):
        if op.spec.is_halved is False:
            word, remedy = "size", "Pass `threads=1`, or leave `threads` out and split the rows by `vid`."
        else:
            word, remedy = "count", "Give the count for one core."
        yield report_on(
            kernel,
            op.site,
            f"`threads=2` leaves each Vector core {room:,} elements of `{buffer.name}`{{arguments}}, but "
            f"does not halve this {word} of {count:,}, so `T.{op.name}` overruns it. {remedy}",
        )


def _example(count: str) -> Example:
    body = f"""
        # in T.Kernel(1, threads=2, is_npu=True)
        x_ub = T.alloc_ub((64, 128), "float32")
        T.copy(X, x_ub)
        T.tile.clamp_min(x_ub, x_ub, 0.0, {count})
        T.copy(x_ub, Y)
    """
    return in_kernel(body, launch="1, threads=2", ids="cid")


RULE = Rule(
    code="TL545",
    name="count-not-halved",
    severity=Severity.ERROR,
    summary="Under `threads=2`, an operation's count or size is for the whole buffer",
    reason="""
        With `threads=2` the compiler halves UB buffers, and the sizes of the common operations on them. A count that is
        written out stays as it is. So does the size of `broadcast`, `sigmoid`, `silu`, `mul_add_dst`, `select` and
        `createvecindex`. `pto` takes sizes from the halved tiles.
    """,
    evidence="""
        For `ascendc`, tilelang-ascend 0.1.4 generates `AscendC::Cast(..., 4096)` and `Clamp(..., 4096)` on buffers of
        2,048 elements, and the same size for each of the six operations.
    """,
    bad=_example("64 * 128"),
    good=_example("32 * 128"),
    subjects=kernels,
    holds_for=FORK_ON_ASCENDC,
    check=check,
)
