from collections.abc import Iterator

from tl_lint.analysis.accumulation import first_adds_to_garbage
from tl_lint.ir.symbolic import Expr
from tl_lint.targets.toolchain import FORK_AND_950

from .._kernels import TracedKernel, kernels
from .._rule import Report, Rule, Safety, Severity
from ._examples import k_loop_example
from ._init import init_advice, init_fix


def check(kernel: TracedKernel) -> Iterator[Report]:
    for accumulator, op in first_adds_to_garbage(kernel):
        why = f"`{op.spec.adds_unless}` is false" + " on the first trip" * isinstance(op.clears, Expr)
        message = f"This is the first product into `{accumulator.buffer.name}` and {why}, so it adds to whatever L0C "
        message += f"held before. {init_advice(kernel, accumulator, op)}"
        yield Report(op.site, message, init_fix(kernel, accumulator, op))


RULE = Rule(
    code="TL305",
    name="uninitialised-accumulator",
    severity=Severity.ERROR,
    summary="The first product into an accumulator does not clear it",
    reason="""
        Nothing but a product with `init` clears L0C, and `init` defaults to false. The result then includes what an
        earlier block or kernel left there, so it can be right on the first run and wrong on the next. In
        the 950 dialect the switch is `clear_accum`.
    """,
    evidence="""
        In tilelang-ascend 0.1.4, `gemm_v0` and `mma` pass `init` on as the instruction's only initialisation
        (`src/tl_templates/ascend/common.h`). Run on pto-isa's CPU back end, a second tile includes the first.
    """,
    bad=k_loop_example(""),
    good=k_loop_example(", init=(k == 0)"),
    subjects=kernels,
    holds_for=FORK_AND_950,
    needs_launch=True,
    check=check,
    fix=Safety.UNSAFE,
)
