from functools import partial

from tl_lint.targets.toolchain import FORK_AND_950

from .._examples import AUTOMATIC
from .._kernels import in_kernel, kernel_variants, unless_tuned_away
from .._rule import Rule, Severity
from ._coverage import Topic, reports_on

RULE = Rule(
    code="TL571",
    name="conflicting-stores",
    severity=Severity.WARNING,
    summary="Blocks or Vector cores write different values to one element",
    reason="""
        Blocks and their two Vector cores run side by side. When they work on different data and store to the same
        elements, whichever finishes last decides the result. Give each its own part of the tensor, or add the parts up
        with `T.tile.atomic_add` into a zeroed tensor.

        Cores that all store one value are not reported, nor are blocks that take turns at a slot of a workspace.
    """,
    bad=in_kernel(
        """
        x_ub = T.alloc_ub((32, 128), "float32")
        sum_ub = T.alloc_ub((128,), "float32")
        T.copy(X[vid * 32, 0], x_ub)
        T.reduce_sum(x_ub, sum_ub, dim=0)
        T.copy(sum_ub, Y)
        """,
        parameters='X: T.Tensor((64, 128), "float32"), Y: T.Tensor((128,), "float32")',
        options=f"pass_configs={AUTOMATIC}",
    ),
    good=in_kernel(
        """
        x_ub = T.alloc_ub((32, 128), "float32")
        sum_ub = T.alloc_ub((128,), "float32")
        T.copy(X[vid * 32, 0], x_ub)
        T.reduce_sum(x_ub, sum_ub, dim=0)
        T.tile.atomic_add(Y, sum_ub)
        """,
        parameters='X: T.Tensor((64, 128), "float32"), Y: T.Tensor((128,), "float32")',
        options=f"pass_configs={AUTOMATIC}",
    ),
    subjects=kernel_variants,
    holds_for=FORK_AND_950,
    needs_launch=True,
    check=unless_tuned_away(partial(reports_on, topic=Topic.CONFLICT)),
)
