from collections.abc import Iterator

from tl_lint.targets.toolchain import FORK_AND_950

from .._kernels import Variants, in_kernel, kernel_variants
from .._rule import Report, Rule, Severity
from ._flow import line_of, lost_trips


def check(variants: Variants) -> Iterator[Report]:
    for lost in lost_trips(variants):
        if not lost.reset and lost.is_used_in_loop:
            name = lost.region.buffer.name
            yield Report(
                lost.reader.site,
                f"`{name}` holds only what line {line_of(lost.writer)} left in it on the last trip of the loop at line "
                f"{lost.loop.site.line}. Load or compute it again, or read the buffer that was meant.",
                related=((lost.writer.site, f"{name} is last written here"),),
            )


_BODY = """
    x_ub = T.alloc_ub((128,), "float32")
    y_ub = T.alloc_ub((128,), "float32")
    total_ub = T.alloc_ub((128,), "float32")
    T.tile.fill(total_ub, 0.0)
    for row in T.serial(64):
        T.copy(X[row, 0], x_ub)
        T.tile.add(total_ub, total_ub, x_ub)
    for row in T.serial(32):{}
        T.tile.div(y_ub, x_ub, total_ub)
        T.copy(y_ub, Y[vid * 32 + row, 0])
"""

RULE = Rule(
    code="TL587",
    name="leftover-tile",
    severity=Severity.WARNING,
    summary="Code after a loop reads a working tile of the loop's last trip",
    reason="""
        A buffer that each trip fills anew, from that trip's data, holds one tile when the loop ends. Reading it there
        is the trace of a second pass that does not load its input, or of a step's result taken for the total. A value
        that earlier trips have a part in is not reported.
    """,
    bad=in_kernel(_BODY.format("")),
    good=in_kernel(_BODY.format("\n        T.copy(X[vid * 32 + row, 0], x_ub)")),
    subjects=kernel_variants,
    holds_for=FORK_AND_950,
    needs_launch=True,
    check=check,
)
