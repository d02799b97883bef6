from collections.abc import Iterator

from tl_lint.targets.hardware import Core
from tl_lint.targets.operations import OpKind
from tl_lint.targets.pass_configs import AUTO_CV_COMBINE, AUTO_CV_SYNC, AUTO_SYNC

from .._kernels import TracedKernel, kernels
from .._rule import Report, Rule, Safety, Severity
from ._support import HANDOFF, add_pass_config, mixed


def check(kernel: TracedKernel) -> Iterator[Report]:
    if kernel.is_on(AUTO_CV_COMBINE) is not False:
        return
    loose = [op for op in kernel.ops if op.core and not op.context.section and op.kind is not OpKind.LOAD]
    if not loose:
        return
    uses_both = len({op.core for op in kernel.ops if op.core}) == len(Core)
    core = loose[0].core or Core.VECTOR
    yield Report(
        loose[0].site,
        f"This {core.value} operation is in no `T.Scope`, so it is emitted for both kinds of core. "
        f'Put it in `T.Scope("{core.value[0]}")`, or turn on `TL_ASCEND_AUTO_CV_COMBINE`.',
        None if kernel.sections else add_pass_config(kernel, AUTO_CV_COMBINE),
        severity=None if uses_both else Severity.ADVICE,
    )


RULE = Rule(
    code="TL603",
    name="no-core",
    severity=Severity.WARNING,
    summary="An operation is in no `T.Scope`, and `TL_ASCEND_AUTO_CV_COMBINE` is off",
    reason="""
        With neither, the body is emitted unguarded, for the Cube core and the Vector cores alike. What a core does with
        the other's instruction has not been verified on a device. Kernels that use one kind of core are reported as
        advice, since upstream's own tests hold many of them.
    """,
    bad=mixed(HANDOFF, AUTO_SYNC),
    good=mixed(HANDOFF, AUTO_SYNC, AUTO_CV_COMBINE, AUTO_CV_SYNC),
    subjects=kernels,
    check=check,
    fix=Safety.UNSAFE,
)
