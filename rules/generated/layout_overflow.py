from collections.abc import Iterator

from tl_lint.base.wording import listed
from tl_lint.readers.cpp.generated import generated_kernels
from tl_lint.readers.cpp.generated.model import GeneratedKernel, OnChipBuffer
from tl_lint.targets.hardware import ON_CHIP, capacity, physical_capacity

from .._rule import Report, Rule, Severity
from ._examples import in_source
from ._placing import placed


def _surely_used(buffer: OnChipBuffer) -> int:
    """The end of the part that is certain to be used. Of scratch, that is the first byte."""
    return (buffer.offset or 0) + 1 if buffer.is_scratch else buffer.end or 0


def check(kernel: GeneratedKernel) -> Iterator[Report]:
    for memory in ON_CHIP:
        limit, physical = capacity(memory, kernel.platform), physical_capacity(memory, kernel.platform)
        laid_out = [buffer for buffer in kernel.buffers if buffer.memory is memory and buffer.end]
        past = [buffer for buffer in laid_out if (buffer.end or 0) > limit]
        if not past:
            continue
        lost = [buffer for buffer in past if _surely_used(buffer) > physical]
        culprit = min(lost or past, key=lambda buffer: buffer.offset or 0)
        end = max(buffer.end or 0 for buffer in past)
        largest = sorted(laid_out, key=lambda buffer: -(buffer.size or 0))[:3]
        message = (
            f"{memory.label} is laid out up to byte {end:,}, and {kernel.platform} has {limit:,}: `{culprit.name}` "
            f"takes bytes {culprit.offset:,} to {culprit.end:,}. The largest buffers are "
            f"{listed((f'`{buffer.name}` ({buffer.size:,})' for buffer in largest), 'and')}. "
            "Shrink the tiles, or turn on `TL_ASCEND_MEMORY_PLANNING` so that buffers can share space."
        )
        report = Report(culprit.place, message, weight=end, severity=None if lost else Severity.ADVICE)
        yield placed(kernel, report, largest[0].name if culprit.is_scratch else culprit.name, "allocation")


RULE = Rule(
    code="TL803",
    name="generated-layout-overflow",
    severity=Severity.ERROR,
    summary="Generated code places a buffer past the end of its on-chip memory",
    reason="""
        Without memory planning the compiler lays buffers end to end and never compares the result with the capacity.
        The kernel builds, then corrupts data or faults on the device. The addresses in the generated source are
        final: they include padding, pipeline copies and the compiler's own scratch.

        Two cases are only advice: a layout that passes the compiler's limit but fits the hardware (by up to 256
        bytes), and one where nothing but the tail of the compiler's scratch buffer is out of range.
    """,
    evidence="""
        tilelang-ascend 0.1.4 lowers such a kernel without a message: the overflow check in
        `src/transform/ascend_memory_planning.cc` is switched off. Capacities are from pto-isa's `buffer_limits.hpp`.
    """,
    bad=in_source("""
        auto x = ascend_ub.GetWithOffset<float>(32768, 0);
        auto y = ascend_ub.GetWithOffset<float>(32768, 131072);
    """),
    good=in_source("""
        auto x = ascend_ub.GetWithOffset<float>(16384, 0);
        auto y = ascend_ub.GetWithOffset<float>(16384, 65536);
    """),
    subjects=generated_kernels,
    check=check,
)
