"""Branches and loops, including those whose course is unknown."""

import ast
from collections.abc import Sequence
from math import inf
from typing import Any

from tl_lint.base.source import Positioned, Site
from tl_lint.python import limits, patterns
from tl_lint.python.joins import any_element, widened
from tl_lint.python.machine import Machine
from tl_lint.python.operators import truth
from tl_lint.python.presumed import only_picks_values, presumed_truth
from tl_lint.python.scope import MISSING, Scope, assigned_names
from tl_lint.python.trace import Decision, Dropped, Flow, Raised
from tl_lint.python.values import Items, Members, Table, Unknown, Value

PARTIAL_EXITS = (Flow.MAYBE_BREAK, Flow.MAYBE_CONTINUE)


def either(machine: Machine, arms: Sequence[Sequence[ast.stmt]], scope: Scope) -> Flow | None:
    """Evaluates every arm from the same state, and joins the states of those that go on."""
    before = scope.names
    outcomes: list[tuple[Any, dict[str, Any]]] = []
    for arm in arms:
        scope.names = before.copy()
        outcomes.append((machine.perhaps(machine.execute, arm, scope), scope.names))
    scope.names = before
    continuing = [(flow, names) for flow, names in outcomes if flow is not MISSING and flow is not Flow.RETURN]
    if not continuing:
        if all(flow is MISSING for flow, _ in outcomes):
            raise Raised
        return Flow.RETURN
    before.update(continuing[0][1])
    for _, names in continuing[1:]:
        for name, value in names.items():
            if (other := before.get(name, value)) is not value:
                value = machine.join(other, value)
            before[name] = value
    flows: set[Flow | None] = {flow for flow, _ in continuing}
    if len(flows) == 1:
        return flows.pop()
    return Flow.MAYBE_BREAK if flows & {Flow.BREAK, Flow.MAYBE_BREAK} else Flow.MAYBE_CONTINUE


def run_if(machine: Machine, node: ast.If, scope: Scope) -> Flow | None:
    test = machine.evaluate(node.test, scope)
    taken = truth(test)
    if taken is None and (presumed := presumed_truth(test)) is not None and only_picks_values([node]):
        taken = presumed
    activation = machine.activation
    activation.decisions.append(Decision(activation.source, node, taken))
    if taken is None:
        if machine.parser:
            machine.parser.note_test(node, test, scope)
        return either(machine, (node.body, node.orelse), scope)
    return machine.execute(node.body if taken else node.orelse, scope)


def run_match(machine: Machine, node: ast.Match, scope: Scope) -> Flow | None:
    subject = machine.evaluate(node.subject, scope)
    possible: list[Sequence[ast.stmt]] = []
    for case in node.cases:
        matches = patterns.matches(machine, case.pattern, subject, scope)
        if matches is not False and case.guard:
            matches = (guard := truth(machine.evaluate(case.guard, scope))) and (matches and guard)
        if matches is not False:
            possible.append(case.body)
        if matches:
            break
    else:
        possible.append(())
    return machine.execute(possible[0], scope) if len(possible) == 1 else either(machine, possible, scope)


class LoopAllowance:
    """Decides how long a loop is followed exactly. Case lists and size calculations are; a reference's loops not."""

    def __init__(self, machine: Machine, values: Sequence[object] | None) -> None:
        self.machine, self.born = machine, machine.now()
        self.over_list = isinstance(values, (tuple, list)) and len(values) <= limits.CASES
        self.kernels_at_start, self.steps_at_start = machine.progress, machine.steps
        self.kernel_limit = machine.progress + limits.KERNELS_PER_RANGE if isinstance(values, range) else inf
        self.is_building = False  # the last trip met a new kernel
        self.limit = limits.STEPS_PER_LOOP  # the one that ends the loop
        self._restart()

    def _restart(self) -> None:
        machine = self.machine
        self.kernels, self.started, self.work = machine.progress, machine.steps, machine.work

    @property
    def computes_data(self) -> bool:
        work = self.machine.work - self.work
        return (
            work > limits.WORK_PER_LOOP and not self.over_list and self.machine.libraries.computes_data(work, self.born)
        )

    def is_hopeless(self, multiple: float) -> bool:
        """Whether that many times its steps so far would pass the budget, with no kernel in sight."""
        machine = self.machine
        is_idle = machine.progress == self.kernels_at_start and not self.over_list
        return is_idle and (machine.steps - self.started) * multiple > limits.STEPS_PER_LOOP

    def allows(self) -> bool:
        machine = self.machine
        machine.steps += 1
        self.is_building = machine.progress != self.kernels
        if machine.summarising and not self.over_list:
            return False
        if machine.steps > machine.step_limit:
            self.limit = machine.step_budget
            return False
        if machine.progress >= self.kernel_limit and machine.steps - self.steps_at_start > limits.STEPS_PER_LOOP:
            self.limit = limits.KERNELS_PER_RANGE
            return False
        if self.is_building:
            self._restart()
        if self.computes_data:
            self.limit = limits.WORK_PER_LOOP
            return False
        return machine.steps - self.started < limits.STEPS_PER_LOOP

    def note_cutoff(self, node: Positioned) -> None:
        """Called once the rest is summarised. It counts if the last trip, or the summary, met a new kernel."""
        machine = self.machine
        if (self.is_building or machine.progress != self.kernels) and (self.over_list or not machine.summarising):
            machine.cut_off(Dropped.TRIPS, self.limit, Site(machine.activation.source, node))


_TRIAL_TRIPS = 8


def run_for(machine: Machine, node: ast.For, scope: Scope) -> Flow | None:
    iterable = machine.evaluate(node.iter, scope)
    values = machine.elements(iterable)
    if isinstance(values, range) and machine.libraries.in_data_code():
        machine.data_loops.add(node)
    if values is None or (node in machine.data_loops and isinstance(values, range) and len(values) > 1):
        return _summarise(machine, node, any_element(machine, iterable), scope)
    allowance = LoopAllowance(machine, values)
    for done, value in enumerate(values):
        if not allowance.allows() or (
            done == _TRIAL_TRIPS and allowance.is_hopeless(len(values) / done) and not _may_end_early(machine, node)
        ):
            if allowance.computes_data and machine.progress == allowance.kernels_at_start:
                machine.data_loops.add(node)
            _summarise(machine, node, any_element(machine, iterable), scope)
            allowance.note_cutoff(node)
            return None
        machine.assign(node.target, value, scope)
        flow = machine.execute(node.body, scope)
        if flow is Flow.MAYBE_BREAK or (flow is None and getattr(values, "vague", False)):
            return _summarise(machine, node, any_element(machine, iterable), scope)
        if flow is Flow.BREAK or flow is Flow.RETURN:
            return None if flow is Flow.BREAK else flow
    return machine.execute(node.orelse, scope)


def _may_end_early(machine: Machine, node: ast.For) -> bool:
    """A search, such as for the largest divisor, is usually much shorter than its range."""
    lines = machine.activation.source.lines[node.lineno - 1 : node.end_lineno]
    return any("break" in line or "return" in line for line in lines)


def run_while(machine: Machine, node: ast.While, scope: Scope) -> Flow | None:
    allowance = LoopAllowance(machine, None)
    while (going := truth(machine.evaluate(node.test, scope))) is not False:
        if going is None:
            return _summarise(machine, node, None, scope)
        if not allowance.allows():
            _summarise(machine, node, None, scope)
            allowance.note_cutoff(node)
            return None
        flow = machine.execute(node.body, scope)
        if flow is Flow.MAYBE_BREAK:
            return _summarise(machine, node, None, scope)
        if flow is Flow.BREAK or flow is Flow.RETURN:
            return None if flow is Flow.BREAK else flow
    return machine.execute(node.orelse, scope)


def _summarise(machine: Machine, node: ast.For | ast.While, element: object, scope: Scope) -> Flow | None:
    """Stands for any number of further trips: what the body assigns loses its value, and the body is seen once."""
    is_familiar = node in machine.loop_names
    if not is_familiar:
        machine.loop_names[node] = sorted(assigned_names([node]))
    for name in machine.loop_names[node]:
        if name in scope.names:
            scope.names[name] = widened(machine, name, scope.names[name])
    if not isinstance(node, ast.While):
        machine.assign(node.target, element, scope)
    if is_familiar and machine.summarising and node in machine.data_loops:  # else a nest is seen once for each level
        _pass_over(machine, node, scope)
        return None
    machine.summarising += 1
    try:
        either(machine, (node.body, node.orelse), scope)
    finally:
        machine.summarising -= 1
    for name in machine.loop_names[node]:
        if name in scope.names:
            scope.names[name] = widened(machine, name, scope.names[name])
    return None


def _pass_over(machine: Machine, node: ast.For | ast.While, scope: Scope) -> None:
    """What is older than the enclosing summary has met this loop before. Anything newer, it may have changed."""
    for name in machine.loop_names[node]:
        scope.names.setdefault(name, Unknown(name))
    for value in scope.names.values():
        if isinstance(value, (Items, Table, Members)):
            value.vague |= not machine.is_doubtful(value.born)
        elif isinstance(value, Value):
            value.forget(machine)
