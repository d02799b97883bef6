from collections.abc import Iterator

from tl_lint.analysis.cost.parallel import parallel_verdicts
from tl_lint.base.findings import Report, Severity
from tl_lint.ir.kernel import Kernel
from tl_lint.ir.symbolic import bounds
from tl_lint.readers.subjects import kernels

from .._examples import in_kernel
from .._fallbacks import MIN_SCALAR_ELEMENTS
from .._rule import Rule


def check(kernel: Kernel) -> Iterator[Report]:
    for loop, verdict in kernel.analysis(parallel_verdicts).items():
        if verdict.vectorised is False and verdict.site and bounds(loop.trips)[1] >= MIN_SCALAR_ELEMENTS:
            elements = loop.trips if isinstance(loop.trips, int) else 0
            size = f" over {elements:,} elements" if elements else ""
            message = f"This `T.Parallel` loop becomes a scalar loop{size}, because {verdict.cause}. {verdict.remedy}."
            yield Report(verdict.site, message, related=((loop.site, "the loop"),), weight=elements)


_BODY = """
    x = T.alloc_ub((128,), "float32")
    T.copy(X[vid, 0], x)
    for i in T.Parallel(128):
        x[i] = {}
    T.copy(x, Y[vid, 0])
"""

RULE = Rule(
    code="TL203",
    name="parallel-goes-scalar",
    severity=Severity.WARNING,
    summary="A `T.Parallel` loop silently becomes scalar code",
    reason="""
        The compiler vectorises a `T.Parallel` loop only when its extents are constants and its body is plain stores of
        arithmetic on elements, with an element to the left of each operator. For anything else it emits a scalar
        loop and says nothing: an `if`, `T.if_then_else`, a named temporary, a cast inside arithmetic, `//` or `%`,
        a constant fill, or `1.0 - x[i]`. Loops of fewer than 32 elements are not reported.
    """,
    bad=in_kernel(_BODY.format("1.0 - x[i]")),
    good=in_kernel(_BODY.format("x[i] * -1.0 + 1.0")),
    subjects=kernels,
    check=check,
)
