from functools import partial

from tl_lint.targets.toolchain import FORK_AND_950

from .._kernels import in_kernel, kernel_variants, unless_tuned_away
from .._rule import Rule, Severity
from ._coverage import Topic, reports_on

RULE = Rule(
    code="TL572",
    name="input-partly-unread",
    severity=Severity.WARNING,
    summary="A kernel tiles an input, and never reads some of the tiles",
    reason="""
        The loads of all blocks, Vector cores and loop trips together leave a hole in the tensor, so that data cannot
        affect the result. The message gives its first part, and the term or the bound that would close it. A loop is
        also reported when it misses a part that another pass over the same tensor reads, and so is a part of a
        workspace that is written and never read.

        A kernel may mean to read a slice, every other row or a triangle. So the rule speaks only when one more term or
        more trips would close the hole exactly, when tiles overlap while others are missed, or when nothing else in the
        kernel has the size of the part that is read.
    """,
    bad=in_kernel(
        """
        x_ub = T.alloc_ub((16, 128), "float32")
        T.copy(X[cid * 32, 0], x_ub)
        T.copy(x_ub, Y[cid * 32 + vid * 16, 0])
        """,
        launch="2",
    ),
    good=in_kernel(
        """
        x_ub = T.alloc_ub((16, 128), "float32")
        T.copy(X[cid * 32 + vid * 16, 0], x_ub)
        T.copy(x_ub, Y[cid * 32 + vid * 16, 0])
        """,
        launch="2",
    ),
    subjects=kernel_variants,
    holds_for=FORK_AND_950,
    needs_launch=True,
    check=unless_tuned_away(partial(reports_on, topic=Topic.UNREAD)),
)
