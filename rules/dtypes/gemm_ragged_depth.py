from collections.abc import Iterator

from tl_lint.analysis.products import products
from tl_lint.targets.fork.cube import ACCUMULATOR, K_STEP, fractal_depth
from tl_lint.targets.fork.revisions import GEMM_FINDS_SHORT_STEP, GEMM_PADS_DEPTH

from .._kernels import Kernel, is_compiled, kernel_variants, report_on, unless_tuned_away
from .._rule import Example, Report, Rule, Severity, until
from ._examples import gemm_example


def check(kernel: Kernel) -> Iterator[Report]:
    toolchain = kernel.toolchain
    for product in products(kernel):
        op, dtype, (_, depth) = product.op, product.input_dtype, product.matrix("A") or (0, 0)
        step = op.arguments.get("kL0Size", K_STEP)
        if op.name != "gemm_v0" or not (isinstance(depth, int) and isinstance(step, int)) or not 0 < step < depth:
            continue
        if not dtype or dtype not in ACCUMULATOR or not is_compiled(kernel, op.context):
            continue
        start = f"`T.gemm_v0` takes this depth of {depth}{{arguments}} in steps of {step}"
        remedy = f"Allocate the tiles {-(-depth // step) * step} deep; a partial copy into L1 fills in zeros."
        if toolchain.target == "pto":
            if depth % step and not toolchain.is_at_least(GEMM_FINDS_SHORT_STEP):
                message = f"{start}, and `pto` reads the short last one from the wrong place. {remedy}"
                yield until(GEMM_FINDS_SHORT_STEP, toolchain, report_on(kernel, op.site, message))
        elif depth % fractal_depth(dtype) and not toolchain.is_at_least(GEMM_PADS_DEPTH):
            message = f"{start}, and the last one multiplies padding that is not zero. {remedy}"
            yield until(GEMM_PADS_DEPTH, toolchain, report_on(kernel, op.site, message))


def _example(depth: int) -> Example:
    return gemm_example(a=f'T.alloc_L1((64, {depth}), "float16")', b=f'T.alloc_L1(({depth}, 64), "float16")')


RULE = Rule(
    code="TL309",
    name="gemm-ragged-depth",
    severity=Severity.ERROR,
    summary="The last step of a `gemm_v0` over a depth above 128 is read wrongly",
    reason="""
        `T.gemm_v0` cuts K into steps of 128. On `pto`, until 0.1.4.post1387, any shorter last step is read at the wrong
        offset. On `ascendc`, until 0.1.4.post1723, a last step that is not whole fractals takes in leftover data. Where
        the version is not known, the finding is a warning.
    """,
    evidence="""
        With tilelang-ascend 0.1.4, depths of 208 and 368 give wrong products on pto-isa's CPU back end, and 112 and 256
        do not. Upstream's issue 1341 reports a depth of 200 on `ascendc`, and its pull request 1723 mends it.
    """,
    bad=_example(200),
    good=_example(256),
    subjects=kernel_variants,
    check=unless_tuned_away(check),
    garbles=True,
)
