from collections.abc import Iterator

from tl_lint.analysis.estimates import unrefined_estimates
from tl_lint.readers.program import Program
from tl_lint.readers.subjects import programs
from tl_lint.targets.toolchain import FORK_ON_ASCENDC

from .._kernels import in_kernel
from .._rule import Example, Report, Rule, Severity

_TIGHT = 1e-4  # a thirtieth of an estimate's error, for values near 1
_EXACT = {"tile.rsqrt": "`T.tile.sqrt` and `T.tile.div`", "tile.reciprocal": "`T.tile.div`"}


def check(program: Program) -> Iterator[Report]:
    for comparison in program.tensors.comparisons:
        launch, tolerances = comparison.launch, comparison.tolerances
        if not launch or launch.expects_failure or not tolerances or not 0 < max(tolerances) <= _TIGHT:
            continue
        kernel = program.kernel(launch.kernel)
        results = [each for each in kernel.tensors if each.position in (kernel.outputs or ())]
        for op, reached in unrefined_estimates(kernel) if FORK_ON_ASCENDC.include(kernel.toolchain) else ():
            if results and reached.issuperset(results):
                yield Report(
                    op.site,
                    f"On A2 and A3, `T.{op.name}` is an estimate to about three parts in a thousand, and the result is "
                    f"checked with rtol={tolerances[0]:g}. Use {_EXACT[op.name]}, or loosen the check.",
                    related=((comparison.site, "the check"),),
                )


def _example(tolerance: str) -> Example:
    body = """
        x_ub = T.alloc_ub((32, 128), "float32")
        T.copy(X[vid * 32, 0], x_ub)
        T.tile.rsqrt(x_ub, x_ub)
        T.copy(x_ub, Y[vid * 32, 0])
    """
    test = f"torch.testing.assert_close(kernel(x.npu()).cpu(), x.rsqrt(), rtol={tolerance}, atol={tolerance})"
    text = f"import torch\n{in_kernel(body).text}x = torch.rand(64, 128) + 1\n{test}\n"
    return Example(text, excerpt=f"T.tile.rsqrt(x_ub, x_ub)\n...\n{test}")


RULE = Rule(
    code="TL331",
    name="estimate-misses-tolerance",
    severity=Severity.WARNING,
    summary="An estimating instruction feeds a result that is checked with a tight tolerance",
    reason="""
        `rsqrt` and `reciprocal` are table look-ups on A2 and A3; upstream's pull request 1636 gives the error of the
        first. A step of Newton's method refines either, and is not reported.
    """,
    bad=_example("1e-5"),
    good=_example("1e-2"),
    subjects=programs,
    check=check,
)
