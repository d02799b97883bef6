"""The `init` argument that a product should have."""

import ast

from tl_lint.analysis.accumulation import Accumulator, summing_loops
from tl_lint.base.source import Span
from tl_lint.readers.tilelang.spelling import dsl_prefix

from .._kernels import Op, TracedKernel
from .._rule import Edit, Fix, Safety


def _wanted(kernel: TracedKernel, accumulator: Accumulator, op: Op) -> str | None:
    """True on the first trip of the loops that sum into it. None where that cannot be written at the call."""
    if len(accumulator.writers) > 1 or op.context.guards:
        return None
    tests = []
    for loop in reversed(summing_loops(accumulator, op)):
        is_visible = loop.context.macro_calls == op.context.macro_calls and loop.kind not in ("while", "Persistent")
        if not is_visible or not all(isinstance(start, int) for start in loop.starts):
            return None
        tests += [f"{var.name} == {start}" for var, start in zip(loop.variables, loop.starts, strict=True)]
    prefix = dsl_prefix(kernel, op.site)
    if len(tests) > 2 or prefix is None or any(test.startswith(("?", "_ ")) for test in tests):
        return None
    return f"{prefix}And({', '.join(tests)})" if len(tests) == 2 else f"({tests[0]})" if tests else "True"


def init_advice(kernel: TracedKernel, accumulator: Accumulator, op: Op) -> str:
    wanted = _wanted(kernel, accumulator, op)
    return f"Pass `init={wanted}`." if wanted else "Make `init` true for the first product of each sum, and only then."


def init_fix(kernel: TracedKernel, accumulator: Accumulator, op: Op) -> Fix | None:
    wanted, node = _wanted(kernel, accumulator, op), op.site.node
    if not wanted or not op.call or op.call.site != op.site or not isinstance(node, ast.Call):
        return None
    title = f"Pass `init={wanted}`"
    if keyword := next((each for each in node.keywords if each.arg == "init"), None):
        return Fix(title, Safety.UNSAFE, (Edit(op.site.at(keyword).span, f"init={wanted}"),))
    written = sorted([op.site.at(each).span for each in node.args] + [op.site.at(each).span for each in node.keywords])
    if len(op.call.args) > op.call.parameters.index("init") or "init" in op.call.keywords or not written:
        return None
    *_, line, column = written[-1]
    if op.site.source.text_of(Span(line, column, *op.site.span[2:])).count(")") > 1:
        return None  # the last argument is in parentheses
    return Fix(title, Safety.UNSAFE, (Edit(Span(line, column, line, column), f", init={wanted}"),))
