from functools import partial

from tl_lint.targets.toolchain import FORK_AND_950

from .._kernels import in_kernel, kernel_variants, unless_tuned_away
from .._rule import Rule, Severity
from ._coverage import Topic, reports_on

RULE = Rule(
    code="TL570",
    name="output-partly-unwritten",
    severity=Severity.ERROR,
    summary="No block, core or trip writes some part of an output",
    reason="""
        The stores of all blocks, Vector cores and loop trips together leave a hole in the tensor. The message gives its
        first part, and the term or the bound that would close it.

        It is an error when a tensor in `out_idx` has a hole because stores land on one another or outside it: the
        launcher returns uninitialised memory. Otherwise it is a warning. Masked, triangular and gathered stores are not
        reported, nor is a tensor that is padded, or changed in part and in place.
    """,
    evidence="""
        `tilelang/jit/adapter/cython/cython_wrapper.pyx` of tilelang-ascend 0.1.4 allocates the tensors in `out_idx`
        with `torch.empty`. With `vid` missing from a row offset, half of the rows are wrong on pto-isa's CPU back end.
    """,
    bad=in_kernel(
        """
        x_ub = T.alloc_ub((16, 128), "float32")
        row = cid * 32
        T.copy(X[row, 0], x_ub)
        T.copy(x_ub, Y[row, 0])
        """,
        launch="2",
    ),
    good=in_kernel(
        """
        x_ub = T.alloc_ub((16, 128), "float32")
        row = cid * 32 + vid * 16
        T.copy(X[row, 0], x_ub)
        T.copy(x_ub, Y[row, 0])
        """,
        launch="2",
    ),
    subjects=kernel_variants,
    holds_for=FORK_AND_950,
    needs_launch=True,
    check=unless_tuned_away(partial(reports_on, topic=Topic.UNWRITTEN)),
)
