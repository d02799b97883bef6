from .._kernels import in_kernel, kernels
from .._rule import Rule, Severity

RULE = Rule(
    code="TL591",
    name="endless-loop",
    severity=Severity.ERROR,
    summary="A `while` loop in a kernel does not end (`run` only)",
    reason="""
        The launch is stopped at once if nothing in the loop can change its condition, and else after a million trips. A
        plain name never changes in a kernel's loop. Under `TL_ASCEND_AUTO_CV_COMBINE`, a `T.alloc_var` changes only on
        the Cube core.
    """,
    evidence="`tl-lint run` has run the loop. On a device, the launch hangs until it times out.",
    bad=in_kernel(
        """
        x_ub = T.alloc_ub((32, 128), "float32")
        T.copy(X[vid * 32, 0], x_ub)
        done = 0
        while done < 3:
            T.tile.add(x_ub, x_ub, x_ub)
            done = done + 1
        T.copy(x_ub, Y[vid * 32, 0])
        """
    ),
    good=in_kernel(
        """
        x_ub = T.alloc_ub((32, 128), "float32")
        T.copy(X[vid * 32, 0], x_ub)
        for _ in T.serial(3):
            T.tile.add(x_ub, x_ub, x_ub)
        T.copy(x_ub, Y[vid * 32, 0])
        """
    ),
    subjects=kernels,
    check=lambda _: (),
)
