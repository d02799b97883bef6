from functools import partial

from tl_lint.targets.toolchain import FORK_AND_950

from .._kernels import in_kernel, kernel_variants, unless_tuned_away
from .._rule import Rule, Severity
from ._coverage import Topic, reports_on

RULE = Rule(
    code="TL574",
    name="loop-leaves-out-part",
    severity=Severity.WARNING,
    summary="A loop works through an on-chip buffer, and leaves out a part that is in use",
    reason="""
        The loop reads or writes the buffer row by row or slice by slice, but its bound is too low, or its index lacks a
        term or has the wrong counter. Other operations fill or use the part that it misses, so that goes unprocessed.

        A loop that stops at the size of the data in a padded buffer is not reported, nor is one whose rest another
        statement takes, nor a scan that starts at the second element.
    """,
    bad=in_kernel(
        """
        x_ub = T.alloc_ub((32, 128), "float32")
        T.copy(X[vid * 32, 0], x_ub)
        for row in T.serial(16):
            T.tile.exp(x_ub[row, :], x_ub[row, :])
        T.copy(x_ub, Y[vid * 32, 0])
        """,
    ),
    good=in_kernel(
        """
        x_ub = T.alloc_ub((32, 128), "float32")
        T.copy(X[vid * 32, 0], x_ub)
        for row in T.serial(32):
            T.tile.exp(x_ub[row, :], x_ub[row, :])
        T.copy(x_ub, Y[vid * 32, 0])
        """,
    ),
    subjects=kernel_variants,
    holds_for=FORK_AND_950,
    needs_launch=True,
    check=unless_tuned_away(partial(reports_on, topic=Topic.ON_CHIP)),
)
