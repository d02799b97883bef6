from collections.abc import Iterator

from tl_lint.analysis.products import Product, products
from tl_lint.ir.symbolic import Index, render
from tl_lint.targets.operations import OpKind
from tl_lint.targets.toolchain import FORK_AND_950

from .._kernels import Op, TracedKernel, is_compiled, kernels, report_on
from .._rule import Report, Rule, Severity
from ._examples import gemm_example

# Each dimension, and the two operands that have it, with the axis.
_SHARED = (("K", "A", 1, "B", 0), ("M", "A", 0, "C", 0), ("N", "B", 1, "C", 1))


def check(kernel: TracedKernel) -> Iterator[Report]:
    for product in products(kernel):
        op = product.op
        if op.kind is not OpKind.GEMM or kernel.specialisation.tuned or not is_compiled(kernel, op.context):
            continue
        for dimension, first, first_axis, second, second_axis in _SHARED:
            left, right = product.matrix(first), product.matrix(second)
            if not left or not right or not isinstance(excess := left[first_axis] - right[second_axis], int):
                continue
            # `mma` reads L0A and L0B as flat storage, and kernels keep one large buffer there for all their products.
            if excess and not (op.name == "mma" and dimension != "K" and excess > 0):
                sizes = f"{_sized(op, first, left[first_axis])} but {_sized(op, second, right[second_axis])}"
                message = f"{dimension} is {sizes}{{arguments}}. {_advice(product)}"
                yield report_on(kernel, op.site, message)
                break


def _sized(op: Op, parameter: str, extent: Index) -> str:
    region = op.region(parameter)
    return f"{render(extent)} in `{region and region.buffer.name}`"


def _advice(product: Product) -> str:
    a, b, c = map(product.matrix, "ABC")
    if a and b and c and product.op.name != "mma":
        for name, (left, right) in {"transpose_B": (a, b[::-1]), "transpose_A": (a[::-1], b)}.items():
            if left[1] == right[0] and (left[0], right[1]) == c:
                return f"The shapes agree with `{name}={not product.op.arguments[name]}`."
    return "Give the tiles the shapes (M, K), (K, N) and (M, N), after any transpose."


RULE = Rule(
    code="TL303",
    name="gemm-shape-mismatch",
    severity=Severity.ERROR,
    summary="The operands of a matrix product disagree on M, N or K",
    reason="""
        The front end asserts only that K agrees. It takes M and N from the accumulator and uses them to address both
        inputs, so an input of another height or width is read with the wrong strides, or past its end. `T.mma` may
        use part of a larger L0A or L0B buffer. The 950's `T.gemm` asserts all three.
    """,
    evidence="""
        `gemm_v0` in `tilelang/language/ascend.py` and `src/tl_templates/ascend/common.h`, tilelang-ascend 0.1.4. A
        mismatch in M or N compiles without a message, and gives wrong values on pto-isa's CPU back end.
    """,
    bad=gemm_example(a='T.alloc_L1((32, 64), "float16")'),
    good=gemm_example(),
    subjects=kernels,
    holds_for=FORK_AND_950,
    check=check,
)
