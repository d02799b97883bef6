from collections.abc import Iterator

from tl_lint.analysis.handoffs import handoffs, has_automatic_sync, is_covered_by_workspace, may_signal
from tl_lint.targets.pass_configs import AUTO_CV_COMBINE, AUTO_CV_SYNC, AUTO_SYNC

from .._kernels import Kernel, kernels
from .._rule import Example, Report, Rule, Severity
from ._support import mixed


def _example(name: str) -> Example:
    body = f"""
        T.copy(A[0, 0], a)
        T.copy(B, b)
        T.gemm_v0(a, b, acc, init=True)
        T.copy(acc, {name}[0, 0])
        T.copy({name}[vid * 32, 0], act)
        T.copy(act, Y[vid * 32, 0])
    """
    return mixed(body, AUTO_SYNC, AUTO_CV_COMBINE, AUTO_CV_SYNC, scratch=name)


def check(kernel: Kernel) -> Iterator[Report]:
    if not kernel.complete or not has_automatic_sync(kernel):
        return
    for handoff in kernel.analysis(handoffs):
        if is_covered_by_workspace(kernel, handoff) or may_signal(kernel, handoff.writer, handoff.reader):
            continue
        name = handoff.tensor.name
        yield Report(
            handoff.tensor.site,
            f"`{name}` passes data from the {handoff.writer.value} core (line {handoff.store.site.line}) to the "
            f"{handoff.reader.value} core (line {handoff.load.site.line}), but automatic sync covers only tensors with "
            f"`workspace` in their name. Rename it to `workspace_{name}`.",
            related=((handoff.store.site, "the store"), (handoff.load.site, "the load")),
        )


RULE = Rule(
    code="TL607",
    name="workspace-name",
    severity=Severity.WARNING,
    summary="A tensor that passes between the cores under automatic sync has no `workspace` in its name",
    reason="""
        `TL_ASCEND_AUTO_CV_SYNC` finds hand-offs by the tensor's name; `workspace_idx` plays no part. For any other name
        it emits no flag, and the cores race. Confirmed on 0.1.4.
    """,
    bad=_example("scratch"),
    good=_example("workspace"),
    subjects=kernels,
    check=check,
)
