from collections.abc import Iterator

from tl_lint.analysis.accumulation import discarded_products
from tl_lint.targets.toolchain import FORK_AND_950

from .._kernels import TracedKernel, kernels
from .._rule import Report, Rule, Safety, Severity
from ._examples import k_loop_example
from ._init import init_advice, init_fix


def check(kernel: TracedKernel) -> Iterator[Report]:
    for accumulator, op, loop, earlier in discarded_products(kernel):
        name, advice = accumulator.buffer.name, init_advice(kernel, accumulator, op)
        switch = op.spec.adds_unless or ""
        if loop:
            trips = f"each of the {loop.trips} trips" if isinstance(loop.trips, int) else "every trip"
            message = (
                f"`{switch}` clears `{name}` on {trips} of the loop at line {loop.site.line}, and nothing in that "
            )
            message += f"loop reads it, so only the last trip's product is kept. {advice}"
            yield Report(op.site_of(switch), message, init_fix(kernel, accumulator, op))
        elif earlier:
            message = f"`{switch}` clears `{name}` before anything has read the product of line {earlier.site.line}. "
            related = ((earlier.site, "this product is lost"),)
            yield Report(op.site_of(switch), f"{message}Pass `{switch}=False` to add to it.", related=related)


RULE = Rule(
    code="TL306",
    name="overwritten-accumulator",
    severity=Severity.ERROR,
    summary="`init` clears products that nothing has read",
    reason="""
        A true `init` overwrites the accumulator. A constant `init=True` in a K loop keeps only the last step, and
        `init=(k == 0)` in a nest of two summing loops keeps only the last trip of the outer one. A test with one
        step passes either way. In the 950 dialect the switch is `clear_accum`.
    """,
    evidence="On tilelang-ascend 0.1.4, run on pto-isa's CPU back end, the bad example gives the last step's product.",
    bad=k_loop_example(", init=True"),
    good=k_loop_example(", init=(k == 0)"),
    subjects=kernels,
    holds_for=FORK_AND_950,
    needs_launch=True,
    check=check,
    fix=Safety.UNSAFE,
)
