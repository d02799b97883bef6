from collections.abc import Iterator

from tl_lint.analysis.handoffs import cross_core_pipelines
from tl_lint.targets.pass_configs import AUTO_CV_COMBINE, AUTO_CV_SYNC, AUTO_SYNC

from .._kernels import Kernel, kernels, report_on
from .._rule import Example, Report, Rule, Severity
from ._support import mixed


def _example(trips: int) -> Example:
    body = f"""
        T.copy(B, b)
        for k in T.Pipelined({trips}, num_stages=2):
            T.copy(A[k * 64, 0], a)
            T.gemm_v0(a, b, acc, init=True)
            T.copy(acc, workspace[k * 64, 0])
            T.copy(workspace[k * 64 + vid * 32, 0], act)
            T.copy(act, Y[k * 64 + vid * 32, 0])
    """
    return mixed(body, AUTO_SYNC, AUTO_CV_COMBINE, AUTO_CV_SYNC)


def check(kernel: Kernel) -> Iterator[Report]:
    for loop in kernel.analysis(cross_core_pipelines):
        trips, stages = loop.trips, loop.num_stages
        if isinstance(trips, int) and isinstance(stages, int) and stages > 0 and trips % stages:
            yield report_on(
                kernel,
                loop.site,
                f"This Cube/Vector pipeline runs only {trips - trips % stages} of its {trips} trips{{arguments}}: the "
                f"compiler drops what is left after dividing by num_stages={stages}. Choose a num_stages that divides "
                f"{trips}, or do the last {trips % stages} in a `T.serial` loop.",
            )


RULE = Rule(
    code="TL609",
    name="pipeline-remainder",
    severity=Severity.ERROR,
    summary="The trip count of a Cube/Vector `T.Pipelined` loop is not a multiple of `num_stages`",
    reason="A pipeline that spans both cores becomes `n // num_stages` rounds, with no loop for the remainder.",
    evidence="""
        A defect confirmed on 0.1.4 (`ModifyOuterLoop` in `src/transform/cross_core_pipeline.cc`): the generated source
        of `T.Pipelined(5, num_stages=2)` runs four trips.
    """,
    bad=_example(3),
    good=_example(4),
    subjects=kernels,
    check=check,
)
