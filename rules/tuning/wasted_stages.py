from collections.abc import Iterator

from tl_lint.analysis.sizes import stages_of

from .._kernels import Kernel, in_kernel, kernels, report_on
from .._rule import Report, Rule, Severity


def check(kernel: Kernel) -> Iterator[Report]:
    for loop in kernel.loops:
        stages = stages_of(loop)
        if stages > 1 and isinstance(loop.trips, int) and stages > loop.trips:
            message = (
                f"`num_stages` is {stages}, and the loop's trip count only {loop.trips}{{arguments}}, so some stages "
                "take memory and are never filled. Lower `num_stages`."
            )
            yield report_on(kernel, loop.site, message)
        elif stages > 1 and (outer := next((each for each in loop.context.loops if stages_of(each) > 1), None)):
            message = (
                "This pipeline is inside another. Keep one `T.Pipelined` loop, and double-buffer the other by hand."
            )
            yield Report(loop.site, message, related=((outer.site, "the outer pipeline"),))


_BODY = """
    row = T.alloc_ub((128,), "float32")
    result = T.alloc_ub((128,), "float32")
    for r in T.Pipelined(2, num_stages={}):
        T.copy(X[vid * 2 + r, 0], row)
        T.tile.exp(result, row)
        T.copy(result, Y[vid * 2 + r, 0])
"""

RULE = Rule(
    code="TL218",
    name="wasted-pipeline-stages",
    severity=Severity.ADVICE,
    summary="A pipeline has more stages than iterations, or is nested in another",
    reason="""
        Every stage holds a copy of the buffers that the loop loads. Upstream's performance guide keeps `num_stages`
        within the trip count, and advises against nesting staged loops.
    """,
    bad=in_kernel(_BODY.format(4)),
    good=in_kernel(_BODY.format(2)),
    subjects=kernels,
    check=check,
)
