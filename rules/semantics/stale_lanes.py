from collections.abc import Iterator

from tl_lint.analysis.flow.gaps import faulty_arrivals
from tl_lint.ir.symbolic import variables_of
from tl_lint.targets.toolchain import FORK_AND_950

from .._kernels import TracedKernel, in_kernel, is_compiled, kernels, report_on
from .._rule import Report, Rule, Severity
from ._flow import has_plainer_fault, line_of


def check(kernel: TracedKernel) -> Iterator[Report]:
    for content, store in kernel.analysis(faulty_arrivals):
        gap = content.gap
        if gap and not content.spoiler and is_compiled(kernel, store.context) and not has_plainer_fault(kernel):
            from tl_lint.analysis.coverage.faults import is_swept_short  # most kernels do without it

            op, tensor = gap.op, store.writes[0].buffer.name
            if is_swept_short(kernel, gap.buffer):
                continue
            advice = "Write all of it, fill it first, or use only the part that is written."
            if "count" in op.arguments:
                advice = "`count` is the number of elements in all the rows together."
            each_trip = " at a time" * (gap.filled == op.writes[0].size and any(map(variables_of, op.writes[0].starts)))
            yield report_on(
                kernel,
                op.site,
                f"This writes {gap.filled} of the {gap.room} elements of `{gap.buffer.name}`{each_trip}{{arguments}}. "
                f"Others keep leftover data, which reaches `{tensor}` at line {line_of(store)}. {advice}",
                related=((store.site, f"{tensor} is stored here"),),
            )


_BODY = """
    x_ub = T.alloc_ub((32, 128), "float32")
    y_ub = T.alloc_ub((32, 128), "float16")
    T.copy(X[vid * 32, 0], x_ub)
    T.tile.cast(y_ub, x_ub, "CAST_RINT", {})
    T.copy(y_ub, Y[vid * 32, 0])
"""
_TENSORS = 'X: T.Tensor((64, 128), "float32"), Y: T.Tensor((64, 128), "float16")'

RULE = Rule(
    code="TL583",
    name="stale-lanes",
    severity=Severity.WARNING,
    summary="Lanes that a short count or a partial write leaves stale reach an output",
    reason="""
        On-chip memory is not cleared, so the lanes that an operation does not write keep what was there before. Working
        on them does no harm. The rule reports them once a store takes them to an output, or takes a sum, a maximum or a
        product that they are part of. `pto` ignores the count of `T.tile.cast`, so a short one shows on `ascendc` only.
    """,
    bad=in_kernel(_BODY.format("128"), parameters=_TENSORS),
    good=in_kernel(_BODY.format("32 * 128"), parameters=_TENSORS),
    subjects=kernels,
    holds_for=FORK_AND_950,
    needs_launch=True,
    check=check,
)
