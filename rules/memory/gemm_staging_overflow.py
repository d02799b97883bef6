import ast
from collections.abc import Iterator
from functools import partial

from tl_lint.analysis.scratch import Staging, gemm_staging
from tl_lint.targets.fork.revisions import GEMM_SPLITS_N
from tl_lint.targets.hardware import PLANNER_CAPACITY, Memory

from .._examples import AUTOMATIC
from .._kernels import TracedKernel, Variants, in_kernel, kernel_variants
from .._rule import Report, Rule, Severity, until
from ._capacity import fitting_advice, sized_report, worst_variant

_MATRICES = 'A: T.Tensor((32, 128), "float16"), B: T.Tensor((128, 512), "float16"), C: T.Tensor((32, 512), "float32")'


def _largest_by_call(kernel: TracedKernel) -> dict[ast.AST, Staging]:
    return {each.op.site.node: each for each in sorted(kernel.analysis(gemm_staging), key=lambda each: each.bytes)}


def _excess(kernel: TracedKernel, call: ast.AST) -> int:
    staged = kernel.analysis(_largest_by_call).get(call)
    return staged.bytes - PLANNER_CAPACITY[staged.memory] if staged else 0


def check(variants: Variants) -> Iterator[Report]:
    for call in dict.fromkeys(call for kernel in variants for call in kernel.analysis(_largest_by_call)):
        if kernel := worst_variant(variants, partial(_excess, call=call)):
            yield _report(kernel, call)


def _report(kernel: TracedKernel, call: ast.AST) -> Report:
    staged = kernel.analysis(_largest_by_call)[call]
    parameter, side = ("A", "M") if staged.memory is Memory.L0A else ("B", "N")
    operand = staged.op.region(parameter)
    buffers = [operand.buffer] if operand else []
    arguments, advice = fitting_advice(kernel, buffers, lambda other: _excess(other, call) <= 0)
    report = sized_report(
        kernel,
        staged.op.site,
        f"`T.gemm_v0` stages {staged.bytes:,} bytes ({side}={staged.rows} by {staged.depth} of K){arguments}, but "
        f"{staged.memory.label} holds {PLANNER_CAPACITY[staged.memory]:,}. {advice}",
    )
    is_mended = all(
        each.later_bytes <= PLANNER_CAPACITY[each.memory]
        for each in kernel.analysis(gemm_staging)
        if each.op is staged.op
    )
    return until(GEMM_SPLITS_N if is_mended else None, kernel.toolchain, report)


RULE = Rule(
    code="TL404",
    name="gemm-staging-overflow",
    severity=Severity.ERROR,
    summary="The tiles of a `gemm_v0` do not fit in L0A or L0B",
    reason="""
        `T.gemm_v0` moves its operands from L1 through L0A and L0B, which hold 65,536 bytes each. It cuts K into steps
        of 128, and never cuts M or N. `pto` stages one step at a time and `ascendc` two. Nothing checks that they fit.

        From 0.1.4.post1312, `ascendc` cuts N too, unless B is transposed. Where that would mend the overflow and the
        version is not known, the finding is a warning.
    """,
    evidence="""
        `gemm_v0` in `src/tl_templates/ascend/common.h` and `pto/common.h` of tilelang-ascend 0.1.4 stages at offset 0
        with no check. With N = 512, K = 128 and float16, the generated `pto` code overruns L0B on pto-isa's CPU back
        end.
    """,
    bad=in_kernel(
        """
        a_l1 = T.alloc_L1((32, 128), "float16")
        b_l1 = T.alloc_L1((128, 512), "float16")
        c_l0 = T.alloc_L0C((32, 512), "float32")
        T.copy(A, a_l1)
        T.copy(B, b_l1)
        T.gemm_v0(a_l1, b_l1, c_l0, init=True)
        T.copy(c_l0, C)
        """,
        parameters=_MATRICES,
        options=f'out_idx=[-1], target="pto", pass_configs={AUTOMATIC}',
    ),
    good=in_kernel(
        """
        a_l1 = T.alloc_L1((32, 128), "float16")
        b_l1 = T.alloc_L1((128, 256), "float16")
        c_l0 = T.alloc_L0C((32, 256), "float32")
        T.copy(A, a_l1)
        for part in T.serial(2):
            T.copy(B[0, part * 256], b_l1)
            T.gemm_v0(a_l1, b_l1, c_l0, init=True)
            T.copy(c_l0, C[0, part * 256])
        """,
        parameters=_MATRICES,
    ),
    subjects=kernel_variants,
    check=check,
)
