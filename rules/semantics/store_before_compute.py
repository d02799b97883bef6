from collections.abc import Iterator

from tl_lint.targets.toolchain import FORK_AND_950

from .._kernels import Variants, in_kernel, kernel_variants
from .._rule import Report, Rule, Severity
from ._flow import line_of, lost_results


def check(variants: Variants) -> Iterator[Report]:
    for (op, region, _, store), _ in lost_results(variants):
        if store:
            name = region.buffer.name
            yield Report(
                store.site,
                f"This stores `{name}` before line {line_of(op)} has computed it, and nothing uses that result. Move "
                "the store below that line.",
                related=((op.site, f"{name} is computed here"),),
            )


_BODY = """
    x_ub = T.alloc_ub((32, 128), "float32")
    T.copy(X[vid * 32, 0], x_ub)
    {}
    {}
"""
_STORE, _COMPUTE = "T.copy(x_ub, Y[vid * 32, 0])", "T.tile.exp(x_ub, x_ub)"

RULE = Rule(
    code="TL584",
    name="store-before-compute",
    severity=Severity.WARNING,
    summary="A tile is stored before the step that computes it",
    reason="""
        A copy takes what the buffer holds when it is reached. A step that changes the buffer afterwards, and whose
        result nothing reads, was meant to come first.
    """,
    bad=in_kernel(_BODY.format(_STORE, _COMPUTE)),
    good=in_kernel(_BODY.format(_COMPUTE, _STORE)),
    subjects=kernel_variants,
    holds_for=FORK_AND_950,
    needs_launch=True,
    check=check,
)
