from collections.abc import Iterator
from functools import partial

from tl_lint.analysis.usage import memory_usage
from tl_lint.targets.hardware import Memory

from .._kernels import Kernel, Variants, in_kernel, kernel_variants, report_on
from .._rule import Report, Rule, Severity
from ._capacity import culprit, largest_buffers, worst_variant


def _excess(memory: Memory, kernel: Kernel) -> int:
    usage = kernel.analysis(memory_usage)[memory]
    return usage.with_scratch.bytes - usage.capacity if kernel.toolchain.platform and usage.needed <= usage.limit else 0


def check(variants: Variants) -> Iterator[Report]:
    for memory in (Memory.UB, Memory.L1):
        if kernel := worst_variant(variants, partial(_excess, memory)):
            usage = kernel.analysis(memory_usage)[memory]
            yield report_on(
                kernel,
                culprit(kernel, usage.with_scratch, usage.capacity),
                f"{memory.label} needs {usage.needed:,} bytes{{arguments}}. That fits the hardware, but the compiler "
                f"sets aside only {usage.capacity:,}; {largest_buffers(kernel, usage.with_scratch)}. "
                f"Free {usage.needed - usage.capacity} bytes before turning memory planning on.",
            )


RULE = Rule(
    code="TL403",
    name="reserved-bytes",
    severity=Severity.ADVICE,
    summary="A kernel uses the last 256 bytes of UB or L1, which the compiler keeps back",
    reason="""
        On A2 and A3, UB holds 196,608 bytes, but the compiler sets aside only 196,352 for buffers. L1 has the same
        margin. A kernel that fills the margin fits the hardware while memory planning is off. With planning on, it
        stops compiling unless some buffers can share space.
    """,
    bad=in_kernel(
        """
        x_ub = T.alloc_ub((192, 256), "float32")
        T.copy(X[0, 0], x_ub)
        T.copy(x_ub, Y[0, 0])
        """,
        parameters='X: T.Tensor((256, 256), "float32"), Y: T.Tensor((256, 256), "float32")',
    ),
    good=in_kernel(
        """
        x_ub = T.alloc_ub((128, 256), "float32")
        T.copy(X[vid * 128, 0], x_ub)
        T.copy(x_ub, Y[vid * 128, 0])
        """,
        parameters='X: T.Tensor((256, 256), "float32"), Y: T.Tensor((256, 256), "float32")',
    ),
    subjects=kernel_variants,
    check=check,
)
