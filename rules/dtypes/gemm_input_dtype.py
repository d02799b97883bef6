from collections.abc import Iterator

from tl_lint.analysis.products import products
from tl_lint.targets.fork.cube import A5_ONLY_INPUTS, ACCUMULATOR, UNVERIFIED_INPUTS
from tl_lint.targets.operations import OpKind
from tl_lint.targets.toolchain import FORK_AND_950, BackEnd

from .._kernels import Kernel, Op, is_compiled, kernels
from .._rule import Report, Rule, Severity
from ._examples import gemm_example
from ._reports import with_dtype_arguments


def check(kernel: Kernel) -> Iterator[Report]:
    for product in products(kernel):
        op, a, b = product.op, product.a and product.a.buffer, product.b and product.b.buffer
        if op.kind is not OpKind.GEMM or not is_compiled(kernel, op.context):
            continue
        if a and b and a.dtype and b.dtype and a.dtype != b.dtype:
            message = f"`T.{op.name}` takes one dtype for both inputs, but `{a.name}` is {a.dtype} and `{b.name}` is "
            report = Report(op.site, f"{message}{b.dtype}. Convert one of them first.")
            yield with_dtype_arguments(kernel, report, a.dtype, b.dtype)
        elif (dtype := product.input_dtype) and (problem := _unsupported(kernel, op, dtype)):
            yield with_dtype_arguments(kernel, problem, dtype)


def _unsupported(kernel: Kernel, op: Op, dtype: str) -> Report | None:
    if kernel.toolchain.is_950:  # it lowers more dtypes, and which of them the Cube takes is not known
        return None
    if dtype not in ACCUMULATOR and dtype not in UNVERIFIED_INPUTS:
        return Report(op.site, f"The Cube cannot multiply {dtype}. Use float16, bfloat16, float32 or int8 inputs.")
    if dtype not in A5_ONLY_INPUTS or BackEnd.PTO_A5 in kernel.toolchain.back_ends:
        return None
    message = f'The Cube multiplies {dtype} only on A5, with `target="pto"`.'
    if kernel.toolchain.target == "pto" and kernel.toolchain.platform_is_assumed:
        return None  # `platform="auto"` finds the device, and this kernel is plainly written for A5
    return Report(op.site, f"{message} Compile for that, or use float16, bfloat16 or int8 inputs.")


RULE = Rule(
    code="TL302",
    name="gemm-input-dtype",
    severity=Severity.ERROR,
    summary="The inputs of a matrix product differ in dtype, or have one that the Cube cannot multiply",
    reason="""
        `T.gemm_v0` and `T.mma` take float16, bfloat16, float32 or int8, and the two 8-bit float types on A5. Both
        inputs must have the same dtype. The front end checks neither. The 950's `T.gemm` refuses unequal ones.
    """,
    evidence="""
        In tilelang-ascend 0.1.4 the generated call is a template over one input type, so unequal inputs fail the C++
        build. The supported types are asserted in pto-isa's `TMatmul.hpp` for each platform.
    """,
    bad=gemm_example(b='T.alloc_L1((64, 64), "bfloat16")'),
    good=gemm_example(),
    subjects=kernels,
    holds_for=FORK_AND_950,
    check=check,
)
