from collections.abc import Iterator

from tl_lint.analysis.liveness import buffer_uses
from tl_lint.analysis.sizes import halved_buffers

from .._kernels import Kernel, in_kernel, is_compiled, kernel_variants, report_on, unless_tuned_away
from .._rule import Report, Rule, Severity


def check(kernel: Kernel) -> Iterator[Report]:
    halved = kernel.analysis(halved_buffers)
    for buffer in kernel.on_chip if halved else ():
        rows = buffer.shape[0] if buffer.shape and buffer in halved else None
        users = kernel.analysis(buffer_uses).get(buffer, ())
        if isinstance(rows, int) and rows > 1 and rows % 2 and any(is_compiled(kernel, op.context) for op in users):
            yield report_on(
                kernel,
                buffer.site,
                f"`threads=2` gives each Vector core {rows // 2} of the {rows} rows of `{buffer.name}`{{arguments}}, "
                "so the last row is lost. Make the first dimension even.",
            )


RULE = Rule(
    code="TL543",
    name="odd-rows-on-two-threads",
    severity=Severity.ERROR,
    summary="Under `threads=2`, a UB buffer has an odd first dimension",
    reason="""
        With `threads=2` the compiler gives each Vector core half of the first dimension of every UB buffer. It rounds
        down, so neither core takes the last row.
    """,
    evidence="""
        `src/transform/ascend_vid_reduction.cc` of tilelang-ascend 0.1.4 halves with integer division. The generated
        source allocates and copies the smaller tile, and the last row is lost on pto-isa's CPU back end.
    """,
    bad=in_kernel(
        """
        x_ub = T.alloc_ub((33, 128), "float32")
        T.copy(X[0, 0], x_ub)
        T.copy(x_ub, Y[0, 0])
        """,
        launch="1, threads=2",
        ids="cid",
    ),
    good=in_kernel(
        """
        x_ub = T.alloc_ub((64, 128), "float32")
        T.copy(X[0, 0], x_ub)
        T.copy(x_ub, Y[0, 0])
        """,
        launch="1, threads=2",
        ids="cid",
    ),
    subjects=kernel_variants,
    check=unless_tuned_away(check),
)
