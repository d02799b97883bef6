from collections.abc import Iterator
from functools import partial

from tl_lint.analysis.usage import may_overflow, memory_usage
from tl_lint.targets.hardware import SIMT_RESERVE, Memory, capacity, memories_of
from tl_lint.targets.toolchain import FORK_AND_950

from .._kernels import TracedKernel, Variants, in_kernel, kernel_variants
from .._rule import Report, Rule, Severity
from ._capacity import culprit, largest_buffers, memory_advice, sized_report, worst_variant


def _excess(memory: Memory, kernel: TracedKernel) -> int:
    if not kernel.analysis(may_overflow):
        return 0
    usage = kernel.analysis(memory_usage)[memory]
    return usage.declared.bytes - usage.limit


def check(variants: Variants) -> Iterator[Report]:
    memories = memories_of(variants.toolchain.platform)
    for memory in memories if any(kernel.analysis(may_overflow) for kernel in variants) else ():
        if kernel := worst_variant(variants, partial(_excess, memory)):
            usage = kernel.analysis(memory_usage)[memory]
            demand = usage.declared
            arguments, advice = memory_advice(kernel, memory, demand)
            moment = "" if usage.planned is False else " at its peak"
            if kernel.toolchain.is_950 and usage.capacity < capacity(memory, kernel.toolchain.platform or ""):
                advice = f"`T.SimtVF` keeps back {SIMT_RESERVE:,} more. {advice}"
            yield sized_report(
                kernel,
                culprit(kernel, demand, usage.limit),
                f"{memory.label} needs {demand.bytes:,} of {usage.capacity:,} bytes{moment}{arguments}; "
                f"{largest_buffers(kernel, demand)}. {advice}",
            )


RULE = Rule(
    code="TL401",
    name="memory-overflow",
    severity=Severity.ERROR,
    summary="The buffers of a kernel do not fit in UB, L1, L0A, L0B or L0C",
    reason="""
        With memory planning off, which is the default, the compiler lays a core's buffers end to end and does not check
        the total. The kernel compiles, then corrupts its data or crashes. With `TL_ASCEND_MEMORY_PLANNING` on, buffers
        that are alive at the same time must fit together, or compilation fails.

        Sizes include padded UB rows, `threads=2` and the copies that `T.Pipelined` makes. With planning on, or with
        pass configs that are out of view, only a peak that cannot fit is reported.

        In the 950 dialect it is the peak too, with the versions that are annotated, and a `T.SimtVF` takes 32 KiB of
        UB. That compiler checks only where it has a count of versions to choose.
    """,
    evidence="""
        On tilelang-ascend 0.1.4 with planning off, the generated source places buffers past the end of the memory:
        `src/transform/ascend_memory_planning.cc` has its overflow check switched off. With planning on, lowering the
        same kernel fails.
    """,
    bad=in_kernel(
        """
        x_ub = T.alloc_ub((128, 256), "float32")
        y_ub = T.alloc_ub((128, 256), "float32")
        T.copy(X[vid * 128, 0], x_ub)
        T.tile.exp(y_ub, x_ub)
        T.copy(y_ub, Y[vid * 128, 0])
        """,
        parameters='X: T.Tensor((256, 256), "float32"), Y: T.Tensor((256, 256), "float32")',
    ),
    good=in_kernel(
        """
        x_ub = T.alloc_ub((64, 256), "float32")
        y_ub = T.alloc_ub((64, 256), "float32")
        for part in T.serial(2):
            T.copy(X[vid * 128 + part * 64, 0], x_ub)
            T.tile.exp(y_ub, x_ub)
            T.copy(y_ub, Y[vid * 128 + part * 64, 0])
        """,
        parameters='X: T.Tensor((256, 256), "float32"), Y: T.Tensor((256, 256), "float32")',
    ),
    subjects=kernel_variants,
    holds_for=FORK_AND_950,
    check=check,
)
