from .._kernels import in_kernel, kernels
from .._rule import Rule, Severity

RULE = Rule(
    code="TL590",
    name="non-finite-result",
    severity=Severity.ERROR,
    summary="An operation turns finite inputs into NaN or infinity, which reaches an output (`run` only)",
    reason="""
        The finding is at the first operation on the way from the inputs to that element. NaN or infinity that is
        masked, selected away, never stored or turned back into a finite value is not reported. Nor is any, in a launch
        whose inputs hold NaN or infinity themselves.
    """,
    evidence="`tl-lint run` has computed the value, in the kernel's own dtypes.",
    bad=in_kernel(
        """
        x_ub = T.alloc_ub((32, 128), "float32")
        T.copy(X[vid * 32, 0], x_ub)
        T.tile.exp(x_ub, x_ub)
        T.copy(x_ub, Y[vid * 32, 0])
        """
    ),
    good=in_kernel(
        """
        x_ub = T.alloc_ub((32, 128), "float32")
        T.copy(X[vid * 32, 0], x_ub)
        T.tile.min(x_ub, x_ub, 88.0)
        T.tile.exp(x_ub, x_ub)
        T.copy(x_ub, Y[vid * 32, 0])
        """
    ),
    subjects=kernels,
    check=lambda _: (),
)
