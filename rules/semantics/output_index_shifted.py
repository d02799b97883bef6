from collections.abc import Iterator

from tl_lint.analysis.operands import crossings
from tl_lint.targets.fork.revisions import OUTPUTS_COUNT_DECLARED
from tl_lint.targets.toolchain import Toolchains

from .._kernels import TracedKernel, kernels
from .._rule import Edit, Example, Fix, Report, Rule, Safety, Severity
from ._crossings import after_product
from ._indexes import OPTIONS, option_site


def check(kernel: TracedKernel) -> Iterator[Report]:
    for option in OPTIONS:
        written, meant = kernel.options.indexes(option) or [], kernel.specialisation.positions(option)
        if meant and min(written) < 0 and (copies := crossings(kernel)):
            site = option_site(kernel, option)
            is_literal = set(site.text) <= set("[]-, 0123456789") and site.source is kernel.source
            yield Report(
                site,
                f"The copy at line {copies[0].site.line} makes the compiler append a hidden workspace parameter, and a "
                f"negative `{option}` then counts from that one. Write `{option}={meant}`.",
                Fix(f"Write {meant}", Safety.SAFE, (Edit(site.span, str(meant)),)) if is_literal else None,
                related=((copies[0].site, "this copy needs a workspace"),),
            )


def _example(out_idx: int) -> Example:
    example = after_product("\n    T.copy(acc, y_ub)\n", out_idx)
    return example._replace(excerpt=f"@tilelang.jit(out_idx=[{out_idx}])\n...\nT.copy(acc, y_ub)  # from L0C to UB")


RULE = Rule(
    code="TL533",
    name="output-index-shifted",
    severity=Severity.ERROR,
    summary="A negative `out_idx` counts from a workspace that the compiler adds",
    reason="""
        A copy from L0C to UB, or from UB to L1, goes through a GM workspace that the compiler appends to the
        parameters. The launcher resolves negative indexes against that longer list, so the output counts as an input.
    """,
    evidence="""
        The `call` that tilelang-ascend 0.1.4 generates has the extra parameter, and `tilelang/jit/adapter/base.py`
        resolves the index after it is added. Upstream's pull request 1449 reports the `IndexError`, and mends it.
    """,
    bad=_example(-1),
    good=_example(1),
    subjects=kernels,
    holds_for=Toolchains(mended_in=OUTPUTS_COUNT_DECLARED),
    check=check,
    fix=Safety.SAFE,
)
