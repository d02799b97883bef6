from collections.abc import Iterator

from tl_lint.analysis.flow.trips import running_totals
from tl_lint.targets.toolchain import FORK_AND_950

from .._kernels import Kernel, in_kernel, is_compiled, kernels
from .._rule import Report, Rule, Severity
from ._flow import has_plainer_fault, line_of


def check(kernel: Kernel) -> Iterator[Report]:
    for adder, region, loop, store in running_totals(kernel):
        if is_compiled(kernel, adder.context) and not has_plainer_fault(kernel):
            name, switch = region.buffer.name, adder.spec.adds_unless
            is_product = adder.spec.computes == "@"
            advice = f"Make `{switch}` true on the first step of each trip" if is_product else "Clear it there"
            yield Report(
                adder.site,
                f"Nothing clears `{name}` between the trips of the loop at line {loop.site.line}, so each tile that "
                f"line {line_of(store)} stores includes the tiles before it. {advice}.",
                related=((store.site, "each trip's result is stored here"),),
            )


_BODY = """
    x_ub = T.alloc_ub((128,), "float32")
    total_ub = T.alloc_ub((128,), "float32")
    {}
        for row in T.serial(8):
            T.copy(X[vid * 32 + group * 8 + row, 0], x_ub)
            T.tile.add(total_ub, total_ub, x_ub)
        T.copy(total_ub, Y[vid * 4 + group, 0])
"""
_LOOP, _FILL = "for group in T.serial(4):", "T.tile.fill(total_ub, 0.0)"
_TENSORS = 'X: T.Tensor((64, 128), "float32"), Y: T.Tensor((8, 128), "float32")'

RULE = Rule(
    code="TL586",
    name="accumulator-not-cleared",
    severity=Severity.WARNING,
    summary="An accumulator is cleared once, and then used for one output tile after another",
    reason="""
        When an inner loop sums and an outer loop stores each sum to a place of its own, the sum must start again on
        each outer trip. A test in which a block has one tile passes. A scan or a recurrent state is not reported, since
        it has no inner sum or something else reads what it carries. TL540 and TL305 report an accumulator that is never
        cleared at all.
    """,
    bad=in_kernel(_BODY.format(f"{_FILL}\n    {_LOOP}"), parameters=_TENSORS),
    good=in_kernel(_BODY.format(f"{_LOOP}\n        {_FILL}"), parameters=_TENSORS),
    subjects=kernels,
    holds_for=FORK_AND_950,
    needs_launch=True,
    check=check,
)
