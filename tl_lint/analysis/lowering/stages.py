"""A `T.Pipelined` loop that spans both cores runs each stretch of one core's work for `num_stages` trips at a time.

What passes between stretches gets a copy for each of those trips. Source: `src/transform/cross_core_pipeline.cc`.
A pipeline on one core only reorders independent work, and stays a plain loop here.
"""

from __future__ import annotations

from tl_lint.analysis.handoffs import cross_core_pipelines, is_workspace
from tl_lint.analysis.lowering.trees import ops_in, rewritten, with_body
from tl_lint.analysis.sizes import pipeline_copies, stages_of
from tl_lint.ir.buffers import Buffer
from tl_lint.ir.kernel import Kernel, Loop, Op, Statement
from tl_lint.ir.symbolic import Expr, Index, Kind, Var, floordiv
from tl_lint.targets.hardware import Core
from tl_lint.targets.operations import OpKind


class Stage(Loop):
    """One stretch. Its variable is the pipeline's own, and trip `n` works on copy `n` of each of `copied`."""

    copied: frozenset[Buffer] = frozenset()


def copies_of(kernel: Kernel) -> dict[Buffer, int]:
    stages = [loop for loop in kernel.loops if isinstance(loop, Stage)]
    return {buffer: loop.trips for loop in stages if isinstance(loop.trips, int) for buffer in loop.copied}


def staged(kernel: Kernel) -> Kernel:
    pipelines = [loop for loop in cross_core_pipelines(kernel) if stages_of(loop) > 1]
    if not pipelines:
        return kernel

    def change(statement: Statement) -> list[Statement] | None:
        return [_rounds(kernel, statement)] if isinstance(statement, Loop) and statement in pipelines else None

    return with_body(kernel, rewritten(kernel.body, change))


def _rounds(kernel: Kernel, pipeline: Loop) -> Loop:
    """There is no loop for the remainder."""
    count, ops = stages_of(pipeline), ops_in(pipeline.body)
    used = {region.buffer.storage for op in ops for region in op.reads + op.writes}
    copied = frozenset(each for each in used if is_workspace(each) or each in kernel.analysis(pipeline_copies))
    rounds = Loop("serial", (0,), (floordiv(pipeline.trips, count),), pipeline.site)
    rounds.variables, rounds.num_stages = (Var("?", Kind.LOOP, (0, float("inf")), rounds),), count
    first: Index = pipeline.starts[0] + Expr.of(rounds.variables[0]) * count
    for body in _stretches(pipeline.body):
        stage = Stage("serial", (first,), (count,), pipeline.site)
        stage.variables, stage.body, stage.copied = pipeline.variables, body, copied
        rounds.body.append(stage)
    return rounds


def _stretches(body: list[Statement]) -> list[list[Statement]]:
    """Names are bound anew in each."""
    stretches: list[list[Statement]] = [[]]
    bindings: list[Statement] = []
    current: Core | None = None
    for statement in body:
        if isinstance(statement, Op) and statement.kind is OpKind.LOAD:
            bindings.append(statement)
        elif cores := [op.core for op in ops_in([statement]) if op.core]:
            if current not in (None, cores[-1]):
                stretches.append(bindings.copy())
            current = cores[-1]
        stretches[-1].append(statement)
    return stretches
