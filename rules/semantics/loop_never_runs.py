import ast
from collections.abc import Iterator

from tl_lint.ir.kernel import Loop
from tl_lint.targets.toolchain import FORK_AND_950

from .._kernels import Variants, in_kernel, is_compiled, kernel_variants, report_on
from .._rule import Edit, Example, Fix, Report, Rule, Safety, Severity

_STAGES = range(1, 9)


def check(variants: Variants) -> Iterator[Report]:
    """A loop over a remainder is empty for some sizes, but it does not start past its end for all of them."""
    loops = [(kernel, loop) for kernel in variants for loop in kernel.loops if is_compiled(kernel, loop.context)]
    may_run = {loop.site.node for _, loop in loops if not isinstance(loop.trips, int) or loop.trips > 0}
    for kernel, loop in loops:
        start, trips = loop.starts[0] if loop.starts else 0, loop.trips
        if loop.site.node in may_run or not isinstance(start, int) or not isinstance(trips, int) or start <= 0:
            continue
        message = f"This loop goes from {start} to {start + trips}{{arguments}}, so it never runs."
        if fix := _as_stages(loop, start + trips):
            message += " The second argument of `T.Pipelined` is the end of its range: pass `num_stages=` by name."
            yield report_on(kernel, loop.site, message, fix=fix, severity=Severity.ERROR)
        elif trips < 0 and _end_is_literal(loop):
            yield report_on(
                kernel, loop.site, f"{message} Loops only count upwards: work the index out from the counter."
            )


def _as_stages(loop: Loop, stop: int) -> Fix | None:
    call = loop.call
    site = call and call.site_of("stop")
    if (
        not call
        or not site
        or loop.kind != "Pipelined"
        or len(call.args) != 2
        or "num_stages" in call.keywords
        or stop not in _STAGES
    ):
        return None
    return Fix("Pass it as `num_stages`", Safety.UNSAFE, (Edit(site.span, f"num_stages={site.text}"),))


def _end_is_literal(loop: Loop) -> bool:
    site = loop.call.site_of("stop") if loop.call else None
    return site is not None and isinstance(getattr(site.node, "operand", site.node), ast.Constant)


def _example(stages: str) -> Example:
    body = f"""
        x_ub = T.alloc_ub((8, 128), "float32")
        for k in T.Pipelined(4, {stages}):
            T.copy(X[vid * 32 + k * 8, 0], x_ub)
            T.copy(x_ub, Y[vid * 32 + k * 8, 0])
    """
    return in_kernel(body)


RULE = Rule(
    code="TL515",
    name="loop-never-runs",
    severity=Severity.WARNING,
    summary="A loop's range ends before it starts",
    reason="""
        The compiler drops such a loop without a word. It is an error where a count of stages was given to
        `T.Pipelined` by position, and so became the end of the range.
    """,
    evidence="With tilelang-ascend 0.1.4 the loop is dropped, and the result is wrong on pto-isa's CPU back end.",
    bad=_example("2"),
    good=_example("num_stages=2"),
    subjects=kernel_variants,
    holds_for=FORK_AND_950,
    check=check,
    fix=Safety.UNSAFE,
)
