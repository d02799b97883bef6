from collections.abc import Iterator

from tl_lint.targets.toolchain import FORK_AND_950

from .._kernels import Variants, in_kernel, kernel_variants
from .._rule import Report, Rule, Severity
from ._flow import line_of, lost_trips


def check(variants: Variants) -> Iterator[Report]:
    for lost in lost_trips(variants):
        if lost.reset:
            name = lost.region.buffer.name
            yield Report(
                lost.reset.site,
                f"This clears `{name}` on every trip of the loop at line {lost.loop.site.line}, so line "
                f"{line_of(lost.reader)} gets only what the last trip added. Move it above the loop.",
                related=((lost.writer.site, f"{name} accumulates here"), (lost.reader.site, f"{name} is read here")),
            )


_BODY = """
    x_ub = T.alloc_ub((128,), "float32")
    total_ub = T.alloc_ub((128,), "float32")
    {}
        T.copy(X[row, 0], x_ub)
        T.tile.add(total_ub, total_ub, x_ub)
    T.copy(total_ub, Y[vid, 0])
"""
_LOOP, _FILL = "for row in T.serial(64):", "T.tile.fill(total_ub, 0.0)"

RULE = Rule(
    code="TL582",
    name="accumulator-cleared-in-loop",
    severity=Severity.WARNING,
    summary="An accumulator is cleared inside the loop that should fill it",
    reason="""
        A sum, maximum or minimum that starts again on each trip, and is read after the loop, holds the last trip's
        share alone. A test with one trip passes. TL306 reports the same fault in a matrix product's `init`.
    """,
    bad=in_kernel(_BODY.format(f"{_LOOP}\n        {_FILL}")),
    good=in_kernel(_BODY.format(f"{_FILL}\n    {_LOOP}")),
    subjects=kernel_variants,
    holds_for=FORK_AND_950,
    needs_launch=True,
    check=check,
)
