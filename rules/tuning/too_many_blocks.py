from collections.abc import Iterator

from tl_lint.ir.symbolic import product
from tl_lint.targets.hardware import CUBE_CORES

from .._kernels import Kernel, in_kernel, kernels, report_on
from .._rule import Report, Rule, Severity
from ._examples import TALL

_MOST_WAVES = 4


def check(kernel: Kernel) -> Iterator[Report]:
    blocks = product(kernel.grid)
    if kernel.launch and isinstance(blocks, int) and blocks > _MOST_WAVES * CUBE_CORES:
        message = (
            f"The launch has {blocks:,} blocks{{arguments}} for about {CUBE_CORES} cores, and each block pays for its "
            "own start. Launch one block for each core, and loop over the tasks inside it."
        )
        yield report_on(kernel, kernel.launch.site, message, weight=blocks)


RULE = Rule(
    code="TL211",
    name="too-many-blocks",
    severity=Severity.ADVICE,
    summary="A launch has far more blocks than there are cores",
    reason="""
        Only as many blocks as there are cores run at once. The rest repeat the kernel's set-up, and a workspace that is
        indexed by block grows with them. Upstream's performance guide recommends a fixed grid with an inner loop. A
        launch is reported from more than four blocks for each core.
    """,
    bad=in_kernel(
        """
        row = T.alloc_ub((4096,), "float32")  # in T.Kernel(2400)
        T.copy(X[cid * 2 + vid, 0], row)
        T.copy(row, Y[cid * 2 + vid, 0])
        """,
        parameters=TALL,
        launch="2400",
    ),
    good=in_kernel(
        """
        row = T.alloc_ub((4096,), "float32")  # in T.Kernel(24)
        for task in T.serial(100):
            T.copy(X[task * 48 + cid * 2 + vid, 0], row)
            T.copy(row, Y[task * 48 + cid * 2 + vid, 0])
        """,
        parameters=TALL,
        launch="24",
    ),
    subjects=kernels,
    check=check,
)
