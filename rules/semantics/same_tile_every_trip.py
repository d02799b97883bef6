from functools import partial

from tl_lint.targets.toolchain import FORK_AND_950

from .._kernels import in_kernel, kernel_variants, unless_tuned_away
from .._rule import Rule, Severity
from ._coverage import Topic, reports_on

RULE = Rule(
    code="TL573",
    name="same-tile-every-trip",
    severity=Severity.WARNING,
    summary="A loop loads or stores the same tile on every trip",
    reason="""
        The index lacks the loop's variable. A load is reported when the tiles that the loop would have reached are
        never read. A store is reported when they are never written, or when each trip overwrites the result of the one
        before. It is an error when that leaves a part of a tensor in `out_idx` uninitialised.

        Loading the same weights again, storing a running sum and reusing a workspace are not reported.
    """,
    bad=in_kernel(
        """
        x_ub = T.alloc_ub((32, 32), "float32")
        for k in T.serial(4):
            T.copy(X[vid * 32, 0], x_ub)
            T.copy(x_ub, Y[vid * 32, k * 32])
        """,
    ),
    good=in_kernel(
        """
        x_ub = T.alloc_ub((32, 32), "float32")
        for k in T.serial(4):
            T.copy(X[vid * 32, k * 32], x_ub)
            T.copy(x_ub, Y[vid * 32, k * 32])
        """,
    ),
    subjects=kernel_variants,
    holds_for=FORK_AND_950,
    needs_launch=True,
    check=unless_tuned_away(partial(reports_on, topic=Topic.SAME_TILE)),
)
