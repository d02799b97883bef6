from collections.abc import Iterator

from tl_lint.targets.toolchain import FORK_AND_950

from .._kernels import Variants, in_kernel, kernel_variants
from .._rule import Report, Rule, Severity
from ._flow import action, lost_results, named


def check(variants: Variants) -> Iterator[Report]:
    for unused, site in lost_results(variants):
        if not unused.overwriter and not unused.early_store:
            yield Report(
                site,
                f"What this {action(unused.op)} {named(unused.region)} reaches no output. Look for a later step that "
                f"is missing or that should read `{unused.region.buffer.name}`, or else remove this one.",
            )


_BODY = """
    x_ub = T.alloc_ub((32, 128), "float32")
    y_ub = T.alloc_ub((32, 128), "float32")
    T.copy(X[vid * 32, 0], x_ub)
    T.tile.relu(y_ub, x_ub)
    T.copy({}, Y[vid * 32, 0])
"""

RULE = Rule(
    code="TL580",
    name="unused-result",
    severity=Severity.WARNING,
    summary="A result or a loaded tile reaches no output",
    reason="""
        Work that nothing uses is the trace of a dropped step or of a wrong buffer name, and at best it wastes time. The
        rule follows each value by region, round loops and through workspaces, and reports the last step of a chain
        that leads nowhere. It passes over a fill with zero or infinity, and code that other arguments of the factory
        may need.
    """,
    bad=in_kernel(_BODY.format("x_ub")),
    good=in_kernel(_BODY.format("y_ub")),
    subjects=kernel_variants,
    holds_for=FORK_AND_950,
    needs_launch=True,
    check=check,
)
