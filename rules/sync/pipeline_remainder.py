from collections.abc import Iterator

from tl_lint.analysis.handoffs import cross_core_pipelines
from tl_lint.analysis.regions import is_run_time_extent
from tl_lint.ir.kernel import Loop, Op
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
        elif isinstance(stages, int) and stages > 1 and (fault := _other_fault(loop, stages)):
            yield report_on(kernel, loop.site, f"This Cube/Vector pipeline {fault}")


def _other_fault(loop: Loop, stages: int) -> str | None:
    start = loop.starts[0]
    if isinstance(start, int) and start and loop.trips != 0:
        return (
            f"starts at {start * stages}, not at {start}{{arguments}}: the compiler multiplies the start by "
            f"num_stages={stages}. Count from 0, and add {start} to the counter."
        )
    # A body that is all under a condition may skip the extra trips.
    if is_run_time_extent(loop.trips) and any(isinstance(each, Op) and each.core for each in loop.body):
        return (
            f"runs {stages * stages} times its `{loop.trips}` trips: the compiler multiplies a count that is known "
            f"only at run time by num_stages={stages}, where it should divide. Use a constant count, or `T.serial`."
        )
    return None


RULE = Rule(
    code="TL609",
    name="pipeline-remainder",
    severity=Severity.ERROR,
    summary="A Cube/Vector `T.Pipelined` loop does not count from 0 to a constant multiple of `num_stages`",
    reason="""
        A pipeline that spans both cores becomes `n // num_stages` rounds, with no loop for the remainder. A start other
        than 0, and a count that is known only at run time, are multiplied by `num_stages`.
    """,
    evidence="""
        A defect confirmed on 0.1.4 (`ModifyOuterLoop` in `src/transform/cross_core_pipeline.cc`): the generated source
        of `T.Pipelined(5, num_stages=2)` runs four trips. That of `T.Pipelined(2, 6, num_stages=2)` runs trips 4 to 7.
    """,
    bad=_example(3),
    good=_example(4),
    subjects=kernels,
    check=check,
)
