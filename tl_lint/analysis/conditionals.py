"""Assignments of `T.if_then_else`, which the code generators cannot print."""

from tl_lint.analysis.certainty import is_compiled, is_run_time
from tl_lint.ir.kernel import Kernel, Op
from tl_lint.ir.symbolic import Expr, variables_of
from tl_lint.targets.operations import OpKind


def stored_conditionals(kernel: Kernel) -> list[Op]:
    """Only where the simplifier cannot know the condition: it uses the guards around a statement, too."""
    found = []
    for op in kernel.ops_of(OpKind.STORE):
        guarded = {var for guard in op.context.guards for var in guard.variables}
        conditions = [each for each in op.conditionals if is_run_time(each)]
        is_open = any(not isinstance(each, Expr) or guarded.isdisjoint(variables_of(each)) for each in conditions)
        if is_open and is_compiled(kernel, op.context):
            found.append(op)
    return found
