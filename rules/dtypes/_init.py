"""The `init` or `clear_accum` that a product should have."""

import ast

from tl_lint.analysis.accumulation import Accumulator, summing_loops
from tl_lint.base.source import Span
from tl_lint.readers.tilelang.spelling import dsl_prefix

from .._kernels import Op, TracedKernel
from .._rule import Edit, Fix, Safety


def _wanted(kernel: TracedKernel, accumulator: Accumulator, op: Op) -> str | None:
    """True on the first trip of the loops that sum into it. None where that cannot be written at the call."""
    loops = summing_loops(accumulator, op)
    is_guarded = op.context.guards != (loops[-1].context.guards if loops and kernel.toolchain.is_950 else ())
    if len(accumulator.writers) > 1 or is_guarded:
        return None
    tests = []
    for loop in reversed(loops):
        is_visible = loop.context.macro_calls == op.context.macro_calls and loop.kind not in ("while", "Persistent")
        if not is_visible or not all(isinstance(start, int) for start in loop.starts):
            return None
        tests += [f"{var.name} == {start}" for var, start in zip(loop.variables, loop.starts, strict=True)]
    prefix = dsl_prefix(kernel, op.site)
    if len(tests) > 2 or prefix is None or any(test.startswith(("?", "_ ")) for test in tests):
        return None
    return f"{prefix}And({', '.join(tests)})" if len(tests) == 2 else f"({tests[0]})" if tests else "True"


def init_advice(kernel: TracedKernel, accumulator: Accumulator, op: Op) -> str:
    wanted, switch = _wanted(kernel, accumulator, op), op.spec.adds_unless
    if wanted:
        return f"Pass `{switch}={wanted}`."
    return f"Make `{switch}` true for the first product of each sum, and only then."


def init_fix(kernel: TracedKernel, accumulator: Accumulator, op: Op) -> Fix | None:
    wanted, node = _wanted(kernel, accumulator, op), op.site.node
    if not wanted or not op.call or op.call.site != op.site or not isinstance(node, ast.Call):
        return None
    switch = op.spec.adds_unless or ""
    title = f"Pass `{switch}={wanted}`"
    if keyword := next((each for each in node.keywords if each.arg == switch), None):
        return Fix(title, Safety.UNSAFE, (Edit(op.site.at(keyword).span, f"{switch}={wanted}"),))
    written = sorted([op.site.at(each).span for each in node.args] + [op.site.at(each).span for each in node.keywords])
    if len(op.call.args) > op.call.parameters.index(switch) or switch in op.call.keywords or not written:
        return None
    *_, line, column = written[-1]
    if op.site.source.text_of(Span(line, column, *op.site.span[2:])).count(")") > 1:
        return None  # the last argument is in parentheses
    return Fix(title, Safety.UNSAFE, (Edit(Span(line, column, line, column), f", {switch}={wanted}"),))
