from collections.abc import Iterator

from tl_lint.analysis.scratch import hidden_scratch
from tl_lint.analysis.usage import may_overflow, memory_usage
from tl_lint.targets.hardware import Memory

from .._kernels import TracedKernel, Variants, in_kernel, kernel_variants
from .._rule import Report, Rule, Severity
from ._capacity import largest_buffers, memory_advice, sized_report, worst_variant


def _excess(kernel: TracedKernel) -> int:
    if not kernel.analysis(may_overflow):
        return 0
    usage = kernel.analysis(memory_usage)[Memory.UB]
    return usage.with_scratch.bytes - usage.limit if usage.declared.bytes <= usage.limit else 0


def check(variants: Variants) -> Iterator[Report]:
    if kernel := worst_variant(variants, _excess):
        usage = kernel.analysis(memory_usage)[Memory.UB]
        scratch = max(kernel.analysis(hidden_scratch), key=lambda each: each.bytes)
        arguments, advice = memory_advice(kernel, Memory.UB, usage.with_scratch)
        yield sized_report(
            kernel,
            scratch.sized_by.site,
            f"`T.{scratch.sized_by.name}` takes {scratch.bytes:,} bytes of hidden scratch, so UB needs "
            f"{usage.with_scratch.bytes:,} of {usage.capacity:,} bytes{arguments}; "
            f"{largest_buffers(kernel, usage.with_scratch)}. {advice}",
        )


RULE = Rule(
    code="TL402",
    name="scratch-overflow",
    severity=Severity.WARNING,
    summary="UB overflows once the compiler's hidden scratch is counted",
    reason="""
        Reductions, `sigmoid`, `clamp`, `sort`, `broadcast` and some other operations need scratch space, which the
        compiler adds to UB without an allocation in the kernel. On `ascendc` a reduction takes as much again as its
        source.

        The sizes are those of tilelang-ascend 0.1.4. Later revisions need less for some operations, so this is a
        warning.
    """,
    bad=in_kernel(
        """
        x_ub = T.alloc_ub((128, 256), "float32")
        sums_ub = T.alloc_ub((128,), "float32")
        T.copy(X[vid * 128, 0], x_ub)
        T.reduce_sum(x_ub, sums_ub, dim=-1)
        T.copy(sums_ub, Y[vid, 0])
        """,
        parameters='X: T.Tensor((256, 256), "float32"), Y: T.Tensor((256, 256), "float32")',
    ),
    good=in_kernel(
        """
        x_ub = T.alloc_ub((64, 256), "float32")
        sums_ub = T.alloc_ub((64,), "float32")
        for part in T.serial(2):
            T.copy(X[vid * 128 + part * 64, 0], x_ub)
            T.reduce_sum(x_ub, sums_ub, dim=-1)
            T.copy(sums_ub, Y[vid, part * 64])
        """,
        parameters='X: T.Tensor((256, 256), "float32"), Y: T.Tensor((256, 256), "float32")',
    ),
    subjects=kernel_variants,
    check=check,
)
