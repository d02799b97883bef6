"""The verdicts on a launch that its comparisons leave out."""

import ast
from collections.abc import Iterable, Sequence
from math import inf

from tl_lint.base.source import Site
from tl_lint.python.objects import Function
from tl_lint.python.syntax.blocks import statements_in
from tl_lint.python.trace import Activation, FunctionNode

from ..common.verdicts import Host, Verdict, verdicts_in
from .recording import Step
from .selection import Selection
from .syntax import Spellings, body_of, contains


def verdicts_on(selection: Selection, launch: Step, enforced: Sequence[Step]) -> list[tuple[Verdict, Step]]:
    """Each with a step that stands for it. `enforced` are the calls that must hold already."""
    run = _Run(selection, launch, enforced)
    start = launch.activation
    while start.parent and start.call_site and isinstance(start.call_site.node, ast.Call):
        start = start.parent
    return [(each, run.step_of(each)) for each in verdicts_in(body_of(start), run, start)]


class _Run(Host):
    """A context is an activation."""

    def __init__(self, selection: Selection, launch: Step, enforced: Sequence[Step]) -> None:
        self.selection, self.recorder, self.launch = selection, selection.recorder, launch
        self.enforced = {(step.activation, step.site.node) for step in enforced}
        self.later = [step for step in self.recorder.steps_taken if step.time > launch.time]
        self._path = list(launch.activation.stack())
        self._spellings = {source: Spellings(source) for source in dict.fromkeys(self.recorder.machine.sources)}
        self._launching = {
            (activation, step.node_in(activation))
            for step in self.later
            if step.time in self.recorder.launches
            for activation in step.activation.stack()
        }

    def launches(self, call: ast.Call, context: Activation) -> bool:
        return context is self.launch.activation and call is self.launch.site.node

    def leads_to_launch(self, call: ast.Call, context: Activation) -> bool:
        return self.launch.node_in(context) is call

    def starts_another_case(self, call: ast.Call, context: Activation) -> bool:
        return (context, call) in self._launching and not self.leads_to_launch(call, context)

    def enforces(self, call: ast.Call, context: Activation) -> bool:
        return (context, call) in self.enforced

    def library_path(self, node: ast.expr, context: Activation) -> str:
        path = self._spellings[context.source].path(node)
        return path or (node.id if isinstance(node, ast.Name) and node.id in ("exit", "quit", "SystemExit") else "")

    def callee(self, call: ast.Call, context: Activation) -> tuple[FunctionNode, Activation] | None:
        children = [each for each in context.children if each.call_site and each.call_site.node is call]
        if self.leads_to_launch(call, context):
            children = [each for each in children if each in self._path]
        elif context in self._path:  # earlier trips of a loop called it too
            steps = (
                step for step in self.recorder.steps_taken if step.activation is context and step.site.node is call
            )
            earlier = sum(step.time < self.launch.time and isinstance(step.callee, Function) for step in steps)
            children = children[earlier:]
        child = next(iter(children), None)
        return (child.function.node, child) if child and child.function else None

    def written_by(self, call: ast.Call, context: Activation) -> Iterable[str] | None:
        if not self.leads_to_launch(call, context):
            return ()
        time = self.launch.time
        bound = (each.target for each in self.recorder.bindings[context] if isinstance(each.target, str))
        read = (each.id for each in ast.walk(call) if isinstance(each, ast.Name))
        values = {name: self.recorder.value_at(name, context, time) for name in (*bound, *context.arguments, *read)}
        return [name for name, value in values.items() if time in self.selection.dataflow.behind(value, time + 1)]

    def taken(self, branch: ast.If, context: Activation) -> bool | None:
        node = self.launch.node_in(context)
        for is_true, arm in ((True, branch.body), (False, branch.orelse)):
            if node and any(contains(each, node) for each in arm):
                return is_true
        if any(each.node is branch and each.taken is None for each in context.decisions):
            return None
        since = self.launch.time if node and node.lineno < branch.lineno else self._trip_start(context)
        first = [self._entered(context, arm, since) for arm in (branch.body, branch.orelse)]
        return None if first[0] == first[1] else first[0] < first[1]

    def _entered(self, context: Activation, block: list[ast.stmt], since: float) -> float:
        return min((time for time in self.recorder.blocks.get((context, id(block)), ()) if time > since), default=inf)

    def _loops_around_launch(self, context: Activation) -> list[ast.For | ast.While]:
        node, loops = self.launch.node_in(context), statements_in(body_of(context))
        return [each for each in loops if isinstance(each, (ast.For, ast.While)) and node and contains(each, node)]

    def _trip_start(self, context: Activation) -> int:
        entries = (
            self.recorder.blocks.get((context, id(loop.body)), ()) for loop in self._loops_around_launch(context)
        )
        return max((time for times in entries for time in times if time < self.launch.time), default=0)

    def step_of(self, verdict: Verdict) -> Step:
        """Its time is that of the last step before it, on the launch's own trip."""
        context, node = verdict.place.context, verdict.node
        loops = (loop for loop in self._loops_around_launch(context) if contains(loop, node))
        end = min((self._entered(context, loop.body, self.launch.time) for loop in loops), default=inf)
        times = [self.launch.time]
        for step in self.later:
            inner = step.node_in(context)
            is_before = inner and (inner.lineno, inner.col_offset) <= (node.end_lineno, node.end_col_offset)
            is_entry = step.activation is context.parent and step.site == context.call_site and len(times) == 1
            times += [step.time] if step.time < end and (is_before or is_entry) else []
        site = Site(context.source, node)
        return Step(max(times), "", (), {}, site, context)
