from collections.abc import Iterator

from tl_lint.analysis.products import products
from tl_lint.ir.scalars import truth
from tl_lint.targets.fork.cube import K_STEP
from tl_lint.targets.fork.revisions import GEMM_STEPS_BY_DTYPE
from tl_lint.targets.toolchain import Toolchains

from .._kernels import Kernel, is_compiled, kernel_variants, report_on, unless_tuned_away
from .._rule import Example, Report, Rule, Severity
from ._examples import in_gemm_kernel


def check(kernel: Kernel) -> Iterator[Report]:
    for product in products(kernel):
        op, dtype = product.op, product.input_dtype
        if op.name != "gemm_v0" or dtype not in ("int8", "float32") or kernel.toolchain.target_is_assumed:
            continue
        (_, depth), step = product.matrix("A") or (0, 0), op.arguments.get("kL0Size", K_STEP)
        steps_by_rows = truth(op.arguments["transpose_A"]) or truth(op.arguments["transpose_B"]) is False
        is_split = isinstance(depth, int) and isinstance(step, int) and depth > step
        if is_split and steps_by_rows and is_compiled(kernel, op.context):
            yield report_on(
                kernel,
                op.site,
                f"On `ascendc`, `T.gemm_v0` takes this depth of {depth}{{arguments}} in steps of {step}, and finds "
                f"each step as if {dtype} were 16 bits wide. Use tiles at most {step} deep.",
            )


def _example(depth: int) -> Example:
    body = f"""
        a_l1 = T.alloc_L1((64, {depth}), "int8")
        b_l1 = T.alloc_L1(({depth}, 64), "int8")
        acc = T.alloc_L0C((64, 64), "int32")
        for k in T.serial({512 // depth}):
            T.copy(A[0, k * {depth}], a_l1)
            T.copy(B[k * {depth}, 0], b_l1)
            T.gemm_v0(a_l1, b_l1, acc, init=k == 0)
        T.copy(acc, C)
    """
    return in_gemm_kernel(body, inputs="int8", output="int32", depth=512)


RULE = Rule(
    code="TL332",
    name="gemm-step-offset",
    severity=Severity.ERROR,
    summary="On `ascendc`, an int8 or float32 `gemm_v0` is more than 128 deep",
    reason="""
        `T.gemm_v0` cuts K into steps of 128. Where K runs down the rows of a tile, as in B or a transposed A, it finds
        a step at 16 elements a row, which is right only for 16-bit dtypes. That is mended in 0.1.4.post1401; where the
        version is not known, the finding is a warning.
    """,
    evidence="""
        `gemm_v0` in `src/tl_templates/ascend/common.h` of tilelang-ascend 0.1.4 has the constant. Upstream's issue 1395
        reports wrong int8 products on a device. float32 follows from the same layout, and was not run.
    """,
    bad=_example(256),
    good=_example(128),
    subjects=kernel_variants,
    holds_for=Toolchains(target="ascendc", mended_in=GEMM_STEPS_BY_DTYPE),
    check=unless_tuned_away(check),
    garbles=True,
)
