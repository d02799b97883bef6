from collections.abc import Iterator

from tl_lint.analysis.handoffs import Handoff, direct_handoffs, handoffs, has_automatic_sync, may_signal
from tl_lint.analysis.operands import crossings
from tl_lint.targets.operations import OpKind
from tl_lint.targets.pass_configs import AUTO_CV_COMBINE, AUTO_CV_SYNC, AUTO_SCHEDULE, AUTO_SYNC
from tl_lint.targets.toolchain import FORK_AND_950

from .._kernels import TracedKernel, kernels
from .._rule import Fix, Report, Rule, Safety, Severity
from ._support import HANDOFF, add_pass_config, mixed


def check(kernel: TracedKernel) -> Iterator[Report]:
    if not kernel.complete or has_automatic_sync(kernel) is not False:
        return
    if kernel.toolchain.is_950:
        yield from _on_950(kernel) if kernel.is_on(AUTO_SCHEDULE) is False else ()
        return
    for copy in crossings(kernel)[:1] if not kernel.sections and kernel.is_on(AUTO_CV_COMBINE) else ():
        if not kernel.ops_of(OpKind.SET_CROSS_FLAG, OpKind.SYNC_ALL):
            message = (
                "This copy goes from one core to the other through a hidden workspace, and nothing makes the reader "
            )
            yield Report(
                copy.site, f"{message}wait. Turn on `TL_ASCEND_AUTO_CV_SYNC`.", add_pass_config(kernel, AUTO_CV_SYNC)
            )
    for handoff in kernel.analysis(handoffs):
        if may_signal(kernel, handoff.writer, handoff.reader):
            continue
        fix = None
        remedy = (
            f'Call `T.set_cross_flag("{(handoff.store.pipe or "").upper()}", id)` after the store '
            "and `T.wait_cross_flag(id)` before this load"
        )
        if not kernel.sections:
            missing = [key for key in (AUTO_CV_COMBINE, AUTO_CV_SYNC) if not kernel.is_on(key)]
            fix = add_pass_config(kernel, missing[0]) if handoff.is_named_workspace and len(missing) == 1 else None
            remedy = "Turn on both `TL_ASCEND_AUTO_CV_COMBINE` and `TL_ASCEND_AUTO_CV_SYNC`"
            remedy += "" if handoff.is_named_workspace else ", and put `workspace` in the tensor's name"
        yield _report(handoff, remedy, fix)


def _on_950(kernel: TracedKernel) -> Iterator[Report]:
    """Its cores also write each other's memories directly."""
    for handoff in [*kernel.analysis(handoffs), *direct_handoffs(kernel)]:
        if not may_signal(kernel, handoff.writer, handoff.reader):
            yield _report(
                handoff,
                "Call `T.ascend_cross_core_set_flag` after the store and `T.ascend_cross_core_wait_flag` before this, "
                "or turn on `TL_ENABLE_AUTO_SCHEDULE`",
            )


def _report(handoff: Handoff, remedy: str, fix: Fix | None = None) -> Report:
    return Report(
        handoff.load.site,
        f"The {handoff.reader.value} core reads `{handoff.tensor.name}` without waiting for the "
        f"{handoff.writer.value} core, which writes it at line {handoff.store.site.line}. {remedy}.",
        fix,
        related=((handoff.store.site, "the store"),),
    )


RULE = Rule(
    code="TL606",
    name="unsynchronised-handoff",
    severity=Severity.WARNING,
    summary="One core reads a GM tensor that the other writes, and no flag passes between them",
    reason="""
        The Cube and Vector cores run at the same time. `TL_ASCEND_AUTO_SYNC` and `T.barrier_all` order the pipes of one
        core only, so the reader may see the tensor before it is written. A copy from L0C to UB, or from UB to L1,
        is such a hand-off too: the compiler adds the tensor. On the 950, it applies with automatic scheduling off.
    """,
    bad=mixed(HANDOFF, AUTO_SYNC, AUTO_CV_COMBINE),
    good=mixed(HANDOFF, AUTO_SYNC, AUTO_CV_COMBINE, AUTO_CV_SYNC),
    subjects=kernels,
    holds_for=FORK_AND_950,
    needs_launch=True,
    check=check,
    fix=Safety.UNSAFE,
)
