from collections.abc import Iterator

from tl_lint.analysis.cost.hotspots import slow_loops
from tl_lint.readers.cpp.generated import generated_kernels
from tl_lint.readers.cpp.generated.model import GeneratedKernel
from tl_lint.targets.toolchain import FORK_AND_950

from .._hotspots import scalar_loop_report
from .._rule import Report, Rule, Severity
from ._examples import in_source
from ._placing import placed


def check(kernel: GeneratedKernel) -> Iterator[Report]:
    if kernel.damage:
        return
    workload, settings, unit = kernel.judged
    for loop in slow_loops(workload, settings):
        first, report = loop.accesses[0], scalar_loop_report(loop, unit=unit)
        yield placed(kernel, report, first.tensor, "store" if first.is_store else "read", first.context)


RULE = Rule(
    code="TL801",
    name="generated-gm-scalar-loop",
    severity=Severity.WARNING,
    summary="Generated code reads or writes GM one element at a time in a loop",
    reason="""
        The scalar unit waits for GM at every element, where one DMA transfer would move the whole tile. On `ascendc`
        such an access is `GetValue` or `SetValue` on a `GlobalTensor`; on `pto` it is a pointer dereference. The same
        methods on a UB tile are harmless, and are not counted.

        The count covers the whole launch: trip counts, conditions, both Vector cores and every block. A loop is
        reported as by TL201: when its count passes `gm-scalar-threshold`, or grows with a run-time size.

        On the Ascend 950 such an access is a subscript or `*_gm_bypass_dcache` outside a VF; a SIMT function's threads
        work in parallel, and are not counted. That source does not state its grid, so one block is held to a
        32nd of the threshold.
    """,
    bad=in_source("""
        auto row = ascend_ub.GetWithOffset<float>(2048, 0);
        for (int32_t c = 0; c < 2048; ++c) {
          row.SetValue(c, X.GetValue(((cid * 4096) + (vid * 2048)) + c));
        }
    """),
    good=in_source("""
        auto row = ascend_ub.GetWithOffset<float>(2048, 0);
        tl::ascend::copy_gm_to_ub<float, 2048>(row[0], X[((cid * 4096) + (vid * 2048))], 65536, 1, 2048, 0.0f);
    """),
    subjects=generated_kernels,
    check=check,
    holds_for=FORK_AND_950,
)
