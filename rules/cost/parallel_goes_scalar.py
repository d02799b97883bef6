from collections.abc import Iterator

from tl_lint.analysis.cost.parallel import Obstacle, parallel_verdicts
from tl_lint.ir.symbolic import bounds

from .._fallbacks import MIN_SCALAR_ELEMENTS
from .._kernels import Kernel, in_kernel, kernels
from .._rule import Report, Rule, Severity

_USE_A_MASK = "Build a mask with `T.tile.compare`, and apply it with `T.tile.select`"
_CONVERT_FIRST = "Convert whole tiles in a step of their own, with `T.copy` or `T.tile.cast`"
_REORDER = {"-": "Put the element first, as in `x * -1.0 + c`", "/": "Use `T.tile.reciprocal` or `T.tile.div`"}
_CAUSES = {
    Obstacle.EXTENT: "its extent is not a constant. Loop over the whole tile, and copy out the valid part",
    Obstacle.VARYING_BRANCH: f"its body has an `if`. {_USE_A_MASK}",
    Obstacle.FIXED_BRANCH: "its body has an `if`. Move the `if` out of the loop",
    Obstacle.BINDING: "its body binds an element to a name. Write the expression out in the store",
    Obstacle.TARGET_INDEX: "the last index of its target is not the innermost variable. Put that variable last",
    Obstacle.FILL: "it fills with a constant. Use `T.tile.fill`",
    Obstacle.STORED_INDEX: "it stores a loop index. Use `T.tile.createvecindex` or `T.tile.arith_progression`",
    Obstacle.ROW_WIDTHS: "it copies between UB rows of different widths. Use `T.copy` on slices",
    Obstacle.SELECT: f"it uses `T.if_then_else`. {_USE_A_MASK}",
    Obstacle.CAST: f"it has a cast inside arithmetic. {_CONVERT_FIRST}",
    Obstacle.OPERATOR: "`{0}` has no vector form there. Use `T.tile.*` operations",
    Obstacle.INDEX_OPERAND: "an operand is computed from an index. Work it out in a tile, before the loop",
    Obstacle.SCALAR_FIRST: "a scalar stands to the left of `{0}`. {1}",
    Obstacle.MIXED_DTYPES: f"it mixes {{0}}. {_CONVERT_FIRST}",
}


def check(kernel: Kernel) -> Iterator[Report]:
    for loop, verdict in kernel.analysis(parallel_verdicts).items():
        if verdict.obstacle and verdict.site and bounds(loop.trips)[1] >= MIN_SCALAR_ELEMENTS:
            elements = loop.trips if isinstance(loop.trips, int) else 0
            size = f" over {elements:,} elements" if elements else ""
            details = " and ".join(verdict.details)
            cause = _CAUSES[verdict.obstacle].format(details, _REORDER.get(details, "Swap the operands"))
            message = f"This `T.Parallel` loop becomes a scalar loop{size}, because {cause}."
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
