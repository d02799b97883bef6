from collections.abc import Iterator

from tl_lint.analysis.products import products
from tl_lint.ir.scalars import truth
from tl_lint.targets.hardware import Memory
from tl_lint.targets.toolchain import ASCEND_950

from .._kernels import Kernel, is_compiled, kernels
from .._rule import Report, Rule, Severity
from ._examples import in_kernel


def check(kernel: Kernel) -> Iterator[Report]:
    for op, a, _, _ in products(kernel):
        if not a or a.buffer.memory is not Memory.L1 or not is_compiled(kernel, op.context):
            continue
        if truth(op.arguments.get("transpose_A")):
            advice = "Load it with `T.copy(..., transpose=True)`, or go through L0A and L0B."
            yield Report(op.site_of("transpose_A"), f"A product from L1 cannot transpose A. {advice}")
        elif truth(op.arguments.get("transpose_B", True)) is False:
            advice = "Pass that, and load a (K, N) tensor with `T.copy(..., transpose=True)`."
            yield Report(
                op.site_of("transpose_B"), f"A product from L1 needs B as (N, K), with `transpose_B=True`. {advice}"
            )


_BODY = """
    a_l1 = T.alloc_l1((64, 64), "float16")
    b_l1 = T.alloc_l1((64, 64), "float16")
    acc = T.alloc_l0c((64, 64), "float32")
    T.copy(A, a_l1)
    T.copy(B, b_l1{})
    T.gemm(a_l1, b_l1, acc{}, clear_accum=True)
    T.copy(acc, C)
"""
_TENSORS = 'A: T.Tensor((64, 64), "float16"), B: T.Tensor((64, 64), "float16"), C: T.Tensor((64, 64), "float32")'

RULE = Rule(
    code="TL314",
    name="gemm-from-l1-layout",
    severity=Severity.ERROR,
    summary="A product from L1 has A transposed, or B not",
    reason="In the 950 dialect, `T.gemm` on L1 tiles computes only `A @ B.T`. From L0A and L0B it takes any layout.",
    evidence="TileLang 0.1.16 asserts it in `tilelang/ascend/op/gemm/gemm_mad.py`.",
    bad=in_kernel(_BODY.format("", ""), parameters=_TENSORS),
    good=in_kernel(_BODY.format(", transpose=True", ", transpose_B=True"), parameters=_TENSORS),
    subjects=kernels,
    holds_for=ASCEND_950,
    check=check,
)
