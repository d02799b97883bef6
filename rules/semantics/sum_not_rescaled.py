from collections.abc import Iterator

from tl_lint.analysis.flow.results import needed_ops
from tl_lint.targets.operations import OpKind
from tl_lint.targets.toolchain import FORK_AND_950

from .._kernels import Kernel, in_kernel, is_compiled, kernels
from .._rule import Report, Rule, Severity
from ._flow import has_plainer_fault, line_of, lost_results


def check(kernel: Kernel) -> Iterator[Report]:
    if not kernel.ops_of(OpKind.REDUCE):
        return
    from tl_lint.analysis.flow.rescaling import unscaled_sums  # most kernels do without it

    for adder, maximum in unscaled_sums(kernel):
        if not is_compiled(kernel, adder.context) or adder not in kernel.analysis(needed_ops):
            continue
        if not has_plainer_fault(kernel) and not any(lost_results([kernel])):
            name = adder.writes[0].buffer.name
            yield Report(
                adder.site,
                f"The maximum of line {line_of(maximum)} changes from trip to trip, so this adds exponentials that "
                f"were shifted by different amounts. Multiply `{name}` by exp(old maximum - new maximum) first.",
                related=((maximum.site, "the maximum is taken here"),),
            )


_BODY = """
    x_ub = T.alloc_ub((128,), "float32")
    peak = T.alloc_ub((1,), "float32")
    old = T.alloc_ub((1,), "float32")
    total = T.alloc_ub((1,), "float32")
    T.tile.fill(peak, -1e30)
    T.tile.fill(total, 0.0)
    for row in T.serial(64):
        T.copy(X[row, 0], x_ub)
        {}
        T.tile.sub(x_ub, x_ub, peak[0])
        T.tile.exp(x_ub, x_ub)
        T.reduce_sum(x_ub, total, clear=False)
    T.copy(total, Y[vid, 0])
"""
_MAXIMUM = "T.reduce_max(x_ub, peak, clear=False)"
_RESCALED = f"""T.copy(peak, old)
        {_MAXIMUM}
        T.tile.sub(old, old, peak)
        T.tile.exp(old, old)
        T.tile.mul(total, total, old)"""
_TENSORS = 'X: T.Tensor((64, 128), "float32"), Y: T.Tensor((2, 1), "float32")'

RULE = Rule(
    code="TL588",
    name="sum-not-rescaled",
    severity=Severity.WARNING,
    summary="A running sum of exponentials is not rescaled when the maximum changes",
    reason="""
        An online softmax subtracts the maximum so far before `exp`. When the maximum grows, the sum and the weighted
        values of earlier trips must shrink by the same factor. The rule works out which maxima each value depends on,
        and so also sees a factor that is upside down or that goes to the wrong buffer. A test with one trip passes.
    """,
    bad=in_kernel(_BODY.format(_MAXIMUM), parameters=_TENSORS),
    good=in_kernel(_BODY.format(_RESCALED), parameters=_TENSORS),
    subjects=kernels,
    holds_for=FORK_AND_950,
    needs_launch=True,
    check=check,
)
