"""Cuts the host code down to one case, along the calls that lead to its launch.

Around the launch, loops give way to the trip that makes it, and branches to the arm that is taken. What follows the
last check is dropped, and so is whatever has no bearing on it. The statements that remain are the script's own.
"""

import ast
from collections.abc import Iterator, Sequence
from math import inf
from typing import NamedTuple

from tl_lint.base.source import Site, SourceFile
from tl_lint.python.library.command_line import Parser
from tl_lint.python.objects import Function
from tl_lint.python.syntax.blocks import blocks_of, statements_in
from tl_lint.python.syntax.names import COMPREHENSIONS, changed_names, declared_names, same_scope
from tl_lint.python.syntax.slicing import needed
from tl_lint.python.trace import Activation
from tl_lint.readers.operator_folders.outline import run_on_import
from tl_lint.readers.torch.comparisons import COMPARERS

from ..common.effects import acts_in_place, changes_outside, exits
from .checks import Check
from .editing import block, standing_alone
from .lines import Line
from .recording import TENSOR_PREFIX, Step
from .retarget import Retargeting
from .sources import Sources
from .syntax import body_of, contains, holder, only_reports


class Unrecoverable(Exception):
    """The script's own case cannot be carried over."""

    def __init__(self, reason: str, site: Site) -> None:
        super().__init__(reason)
        self.reason, self.site = reason, site


class NeedsNpu(Unrecoverable):
    """Its inputs, or its reference, cannot be had without an NPU."""


class Window(NamedTuple):
    """The stretch of the evaluation in which a block runs once."""

    start: float = 0
    end: float = inf


class Case:
    """Edits the functions on the path. `lines` is the module's top level, not yet sliced."""

    def __init__(self, retargeting: Retargeting, launch: Step, checks: Sequence[Check]) -> None:
        self.retargeting, self.launch = retargeting, launch
        self.selection, self.sources = retargeting.selection, retargeting.sources
        self.recorder = self.selection.recorder
        self.goals = [launch, *(check.step for check in checks)]
        self.last = self.goals[-1]
        self.forks = {each for check in checks if check.verdict for each in check.verdict.forks}
        behind = (
            self.selection.dataflow.behind([*step.args, *step.keywords.values()], step.time) for step in self.goals
        )
        self.launches = {launch.time}.union(*behind)
        path = list(launch.activation.stack())
        self.innermost = next(each for each in path if all(goal.node_in(each) for goal in self.goals))
        for activation in path[: path.index(self.innermost)]:
            self._simplify_wrapper(activation)
        for activation in path[path.index(self.innermost) : -1]:
            self._cut_function(activation)
        self.source = path[-1].source
        self.lines = self._top_level(path[-1], path[-2] if len(path) > 1 else None)

    def _is_entered_once(self, activation: Activation, after: float) -> bool:
        steps = (step for step in self.recorder.steps_taken if after < step.time <= self.last.time)
        return sum(step.callee is activation.function for step in steps) == 1

    def _simplify_wrapper(self, activation: Activation) -> None:
        """Branches that are not taken may lead to other kernels, or to operators that need an NPU."""
        node = activation.function and activation.function.node
        if isinstance(node, ast.FunctionDef) and self._is_entered_once(activation, 0):
            lines = list(_Frame(self, activation).flattened(node.body, Window()))
            ends = [at for at, line in enumerate(lines) if isinstance(line.origin, ast.Return)]
            self.sources[activation.source].replace_body(
                node, "".join(each.text for each in lines[: min(ends, default=len(lines)) + 1])
            )

    def _cut_function(self, activation: Activation) -> None:
        node = activation.function and activation.function.node
        if not isinstance(node, ast.FunctionDef):
            return
        if _only_forwards(node):
            return
        lines = needed(_Frame(self, activation).leading_to_goal(node.body, Window()), declared_names(node.body))
        self.sources[activation.source].replace_body(node, "".join(line.text for line in lines))

    def _top_level(self, root: Activation, callee: Activation | None) -> list[Line]:
        if not callee or not callee.function or self.launch.node_in(root) is not callee.function.node:
            return _Frame(self, root).leading_to_goal(body_of(root), Window())
        # A test that the script itself does not call: pytest would.
        function = callee.function
        given = dict(list(callee.arguments.items())[bool(function.owner) :])
        arguments = {name: self.sources.literal(root.source, value) for name, value in given.items()}
        if None in arguments.values():
            raise Unrecoverable(
                f"`{function.name}` takes arguments that only its test runner can supply", function.site
            )
        name = f"{function.owner.name}().{function.name}" if function.owner else function.name
        call = f"{name}({', '.join(f'{name}={text}' for name, text in arguments.items())})\n"
        return [*top_level_lines(self.sources, root.source), Line(call, wanted=True)]


def top_level_lines(sources: Sources, source: SourceFile) -> list[Line]:
    """A module's statements as an import would run them. None is wanted but those that set the environment."""
    rewriter = sources[source]
    body = list(run_on_import(source.tree.body))
    lines = [Line(text, origin=each) for each in body if (text := rewriter.statement(each))]
    for line in lines:
        line.wanted = line.sets_environment
    return lines


def _only_forwards(function: ast.FunctionDef) -> bool:
    """A decorator's wrapper, which other functions may share."""
    return bool(function.args.vararg) and not any(
        isinstance(each, (ast.For, ast.While)) for each in statements_in(function.body)
    )


class _Frame:
    def __init__(self, case: Case, activation: Activation) -> None:
        self.case, self.activation, self.recorder = case, activation, case.recorder
        self.rewriter = case.sources[activation.source]
        self.goals = [node for goal in case.goals if (node := goal.node_in(activation))]
        steps = (step for step in self.recorder.steps_taken if _is_notable(step, case))
        self.steps = [(node, step) for step in steps if (node := step.node_in(activation))]

    def leading_to_goal(self, statements: list[ast.stmt], window: Window) -> list[Line]:
        final = holder(statements, self.goals[-1])
        assert final
        lines = [*self.flattened(statements[: statements.index(final)], window), *self._final(final, window)]
        lines[-1].is_step = True
        return lines

    def _final(self, statement: ast.stmt, window: Window) -> list[Line]:
        held = [goal for goal in self.goals if contains(statement, goal)]
        inner = next((each for each in blocks_of(statement) if all(holder(each, goal) for goal in held)), None)
        holds_launch = self.goals[0] in held
        if inner is None and self.activation is not self.case.innermost:
            return self._call_alone(statement)
        if isinstance(statement, ast.Try) and all(holder([*statement.body, *statement.orelse], goal) for goal in held):
            return self.leading_to_goal([*statement.body, *statement.orelse], window)
        if isinstance(statement, ast.With) and inner:
            return self._within(statement, self.leading_to_goal(inner, window))
        if isinstance(statement, ast.For) and inner is statement.body and holds_launch:
            binding, trip = self._trip(statement.target, statement.iter, window)
            if self.case.last.time < trip.end:
                self._leave_instead_of_looping(statement.body)
                return [binding, *self.leading_to_goal(inner, trip)]
        elif inner and (
            holds_launch or not (isinstance(statement, (ast.For, ast.While)) or statement in self.case.forks)
        ):
            if isinstance(statement, ast.While):
                self._leave_instead_of_looping(statement.body)
            return self.leading_to_goal(inner, window)
        return [Line(self.rewriter.statement(statement), wanted=True, origin=statement)]

    def _call_alone(self, statement: ast.stmt) -> list[Line]:
        """What the statement does with the result no longer matters, and a comprehension makes just one trip."""
        call = self.goals[-1]
        if not isinstance(call, ast.Call):
            return [Line(self.rewriter.statement(statement), wanted=True, origin=statement)]
        around = [each for each in ast.walk(statement) if isinstance(each, COMPREHENSIONS) and contains(each, call)]
        loops = [loop for each in around for loop in each.generators if not contains(loop.iter, call)]
        bindings = [self._trip(loop.target, loop.iter, Window())[0] for loop in loops]
        return [*bindings, Line(standing_alone(self.rewriter.text(call)), wanted=True, origin=statement)]

    def _trip(self, target: ast.expr, iterable: ast.expr, window: Window) -> tuple[Line, Window]:
        trips = [
            each
            for each in self.recorder.bindings[self.activation]
            if each.target is target and each.time > window.start
        ]
        index = sum(each.time < self.case.launch.time for each in trips) - 1
        literal = self.case.sources.literal(self.activation.source, trips[index].value)
        value = literal or f"list(({self.rewriter.text(iterable)}))[{index}]"
        end = trips[index + 1].time if index + 1 < len(trips) else window.end
        names = ast.unparse(target)
        line = Line(f"{names[1:-1] if isinstance(target, ast.Tuple) else names} = {value}\n")
        return line, Window(trips[index].time, end)

    def _leave_instead_of_looping(self, body: list[ast.stmt]) -> None:
        for statement in body:
            if isinstance(statement, (ast.Break, ast.Continue)):
                self.rewriter.replace(statement, "return")
            elif not isinstance(statement, (ast.For, ast.While)):
                for inner in blocks_of(statement):
                    self._leave_instead_of_looping(inner)

    def _within(self, statement: ast.With, lines: list[Line]) -> list[Line]:
        if statement in self.case.retargeting.scopes:
            return lines
        items = (
            self.rewriter.text(item.context_expr)
            + (f" as {ast.unparse(item.optional_vars)}" if item.optional_vars else "")
            for item in statement.items
        )
        text = block(f"with {', '.join(items)}:", [line.text for line in lines])
        return [Line(text, wanted=True, origin=statement)]

    def flattened(self, statements: Sequence[ast.stmt], window: Window) -> Iterator[Line]:
        for statement in statements:
            inner = self._arm_taken(statement, window)
            if inner is not None:
                yield from self.flattened(inner, window)
            elif text := self.rewriter.statement(statement):
                under = [
                    step
                    for node, step in self.steps
                    if window.start < step.time < window.end and contains(statement, node)
                ]
                line = Line(text, self._is_wanted(statement, under), statement)
                line.is_step = bool(under) or any(isinstance(each, ast.Return) for each in same_scope(line.nodes))
                yield line

    def _arm_taken(self, statement: ast.stmt, window: Window) -> list[ast.stmt] | None:
        if isinstance(statement, ast.With) and statement in self.case.retargeting.scopes:
            return statement.body
        if isinstance(statement, ast.Try) and any(holder(statement.body, goal) for goal in self.goals):
            return [*statement.body, *statement.orelse, *statement.finalbody]  # a failure must not be swallowed
        if not isinstance(statement, ast.If) or any(
            isinstance(each, ast.NamedExpr) for each in ast.walk(statement.test)
        ):
            return None
        if any(contains(statement.test, goal) for goal in self.goals):
            return None
        entries = {
            id(arm): self.recorder.blocks.get((self.activation, id(arm)), ())
            for arm in (statement.body, statement.orelse)
        }
        taken = [
            arm
            for arm in (statement.body, statement.orelse)
            if any(window.start < time < window.end for time in entries[id(arm)])
        ]
        return taken[0] if len(taken) == 1 else None

    def _is_wanted(self, statement: ast.stmt, under: list[Step]) -> bool:
        if any(contains(statement, goal) for goal in self.goals) or any(
            step.time in self.case.launches for step in under
        ):
            return True
        if any(
            not isinstance(step.callee, Function) or self.case.selection.program.dsl.defined_a_kernel(step.callee)
            for step in under
        ):
            return False  # another case, unless a name leads to it
        return bool(under) or any(map(self._has_effect, statements_in([statement])))

    def _has_effect(self, statement: ast.stmt) -> bool:
        """Whether it may change an object, which some other name could stand for too."""
        if isinstance(statement, ast.Expr):
            if (
                isinstance(statement.value, ast.Constant)
                or only_reports(statement)
                or not self.rewriter.statement(statement)
            ):
                return False
            owners = (
                self.recorder.value_at(name, self.activation, self.case.last.time)
                for name in changed_names([statement])
            )
            return not any(isinstance(each, Parser) for each in owners) and not exits(statement)
        return acts_in_place(statement)


def _is_notable(step: Step, case: Case) -> bool:
    """A launch, a comparison, or a call of a function that makes a kernel or changes what it did not create."""
    if step.activation.generic:
        return False
    if isinstance(step.callee, Function):
        return case.selection.program.dsl.defined_a_kernel(step.callee) or changes_outside(step.callee.node)
    return not isinstance(step.callee, str) or step.callee.removeprefix(TENSOR_PREFIX) in COMPARERS
