from collections.abc import Iterator

from tl_lint.analysis.cost.hotspots import dma_flood
from tl_lint.readers.cpp.generated import generated_kernels
from tl_lint.readers.cpp.generated.model import GeneratedKernel
from tl_lint.targets.toolchain import FORK_AND_950

from .._hotspots import flood_report
from .._rule import Report, Rule, Severity
from ._examples import in_source
from ._placing import placed


def check(kernel: GeneratedKernel) -> Iterator[Report]:
    workload, settings, unit = kernel.judged
    if not kernel.damage and (flood := dma_flood(workload, settings)):
        yield placed(kernel, flood_report(flood, unit=unit), flood.worst.tensor, "transfer", flood.worst.context)


RULE = Rule(
    code="TL802",
    name="generated-dma-flood",
    severity=Severity.WARNING,
    summary="Generated code makes a flood of short DMA transfers",
    reason="""
        Each transfer has a fixed cost that a few bytes cannot repay, and more cores only share that cost out. A
        transfer is one call of a GM copy helper, however many rows it moves. As with TL202, a kernel is reported when
        one launch makes more than `dma-threshold` transfers of at most 256 bytes. Source for the Ascend 950 does
        not state its grid, so there one block is held to a 32nd of the threshold.
    """,
    bad=in_source("""
        auto tile = ascend_ub.GetWithOffset<float>(32768, 0);
        for (int32_t r = 0; r < 4096; ++r) {
          tl::ascend::copy_gm_to_ub<float, 8>(tile[(r * 8)], X[((r * 256) + (cid * 16) + (vid * 8))], 256, 1, 8, 0.0f);
        }
    """),
    good=in_source("""
        auto tile = ascend_ub.GetWithOffset<float>(32768, 0);
        tl::ascend::copy_gm_to_ub<float, 8, 4096>(tile[0], X[((cid * 16) + (vid * 8))], 256, 4096, 8, 0.0f);
    """),
    subjects=generated_kernels,
    check=check,
    holds_for=FORK_AND_950,
)
