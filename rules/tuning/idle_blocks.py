from collections.abc import Iterator

from tl_lint.analysis.cost.kernels import workload_of
from tl_lint.analysis.cost.summary import busy_blocks

from .._kernels import Kernel, in_kernel, kernels, report_on
from .._rule import Report, Rule, Severity


def check(kernel: Kernel) -> Iterator[Report]:
    workload = kernel.analysis(workload_of)
    blocks, busy = workload.grid.blocks, busy_blocks(workload)
    if kernel.launch and busy and isinstance(blocks, int) and busy < blocks:
        message = (
            f"The launch has {blocks} blocks{{arguments}}, and those past the first {busy} move no data. "
            "Launch the smaller of the task count and the core count."
        )
        yield report_on(kernel, kernel.launch.site, message, weight=blocks - busy)


_BODY = """
    row = T.alloc_ub((128,), "float32")  # in T.Kernel({})
    if cid < 4:
        T.copy(X[cid * 2 + vid, 0], row)
        T.copy(row, Y[cid * 2 + vid, 0])
"""

RULE = Rule(
    code="TL212",
    name="idle-blocks",
    severity=Severity.ADVICE,
    summary="A launch has more blocks than tasks",
    reason="A core with no task still enters the kernel, runs its set-up and takes part in every global barrier.",
    bad=in_kernel(_BODY.format(24), launch="24"),
    good=in_kernel(_BODY.format(4), launch="4"),
    subjects=kernels,
    check=check,
)
