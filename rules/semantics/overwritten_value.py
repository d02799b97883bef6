from collections.abc import Iterator

from tl_lint.targets.toolchain import FORK_AND_950

from .._kernels import Variants, in_kernel, kernel_variants
from .._rule import Report, Rule, Severity
from ._flow import action, line_of, lost_results, lost_trips, named


def check(variants: Variants) -> Iterator[Report]:
    for (op, region, overwriter, early_store), site in lost_results(variants):
        if overwriter and not early_store:
            yield Report(
                site,
                f"Line {line_of(overwriter)} overwrites what this {action(op)} {named(region)} before anything has "
                "read it. Use the value first, give one of the two another buffer, or remove this step.",
                related=((overwriter.site, f"{region.buffer.name} is overwritten here"),),
            )
    for lost in lost_trips(variants):
        if not lost.reset and not lost.is_used_in_loop:
            yield Report(
                lost.writer.site,
                f"Each trip of the loop at line {lost.loop.site.line} overwrites {named(lost.region)} before anything "
                f"has read it, so line {line_of(lost.reader)} sees the last trip's value alone. Accumulate it, give "
                "each trip its own part, or use it inside the loop.",
                related=((lost.reader.site, f"{lost.region.buffer.name} is read here"),),
            )


_BODY = """
    x_ub = T.alloc_ub((32, 128), "float32")
    y_ub = T.alloc_ub((32, 128), "float32")
    T.copy(X[vid * 32, 0], x_ub)
    T.tile.mul(y_ub, x_ub, 0.5)
    T.tile.exp(y_ub, {})
    T.copy(y_ub, Y[vid * 32, 0])
"""

RULE = Rule(
    code="TL581",
    name="overwritten-value",
    severity=Severity.WARNING,
    summary="A value is overwritten before anything reads it",
    reason="""
        The step that overwrites it usually names a wrong source or a wrong destination, or a step between the two is
        missing. In a loop, a result that every trip replaces, and that is read only afterwards, loses all trips but the
        last. A fill with zero or infinity that is then overwritten is not reported.
    """,
    bad=in_kernel(_BODY.format("x_ub")),
    good=in_kernel(_BODY.format("y_ub")),
    subjects=kernel_variants,
    holds_for=FORK_AND_950,
    needs_launch=True,
    check=check,
)
