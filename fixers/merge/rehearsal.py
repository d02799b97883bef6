"""Evaluates a flattened case statement by statement, and notes the course that it takes."""

import ast
from collections import defaultdict
from collections.abc import Iterable, Sequence

from tl_lint.python.operators import truth
from tl_lint.python.syntax.blocks import blocks_of
from tl_lint.python.syntax.names import bound_names
from tl_lint.python.values import Unknown

from .suite import Suite

_TRIPS = 16  # of a loop inside a case that are followed one by one


class Rehearsal:
    """`arms` has the ways in which each `if` went; None stands for either. `raised` are statements that fail."""

    def __init__(self, suite: Suite, values: dict[str, object] | None = None) -> None:
        self.suite, self.scope = suite, suite.scope(values)
        self.arms: dict[ast.If, set[bool | None]] = defaultdict(set)
        self.reached: set[ast.stmt] = set()
        self.raised: list[ast.stmt] = []
        self._doubts = 0

    def run(self, block: Sequence[ast.stmt]) -> None:
        for statement in block:
            self.reached.add(statement)
            if isinstance(statement, ast.If):
                self._branch(statement)
            elif isinstance(statement, ast.For):
                self._loop(statement)
            elif isinstance(statement, ast.With):
                self.forget(bound_names(statement.items))
                self.run(statement.body)
            elif blocks_of(statement):
                self._perhaps(statement)
            else:
                self.step(statement)

    def step(self, statement: ast.stmt) -> None:
        if not self.suite.execute(statement, self.scope):
            self.forget(bound_names([statement]))
            if not self._doubts:
                self.raised.append(statement)

    def changed(self, names: Iterable[str], origin: ast.AST) -> None:
        """These variables took values other than by a step."""

    def forget(self, names: set[str], origin: ast.AST | None = None) -> None:
        self.scope.names.update({name: Unknown(name) for name in names})
        self.changed(names, origin or ast.Pass())

    def _branch(self, statement: ast.If) -> None:
        taken = truth(self.suite.evaluate(statement.test, self.scope))
        self.arms[statement].add(taken)
        if taken is None:
            self._perhaps(statement)
        else:
            self.run(statement.body if taken else statement.orelse)

    def _loop(self, loop: ast.For) -> None:
        iterable = self.suite.evaluate(loop.iter, self.scope)
        elements = None if getattr(iterable, "vague", False) else self.suite.machine.elements(iterable)
        if elements is None or len(elements) > _TRIPS or any(isinstance(each, ast.Break) for each in ast.walk(loop)):
            self._perhaps(loop)
            return
        for element in tuple(elements):
            self.suite.machine.assign(loop.target, element, self.scope)
            self.changed(bound_names([loop.target]), loop)
            self.run(loop.body)
        self.run(loop.orelse)

    def _perhaps(self, statement: ast.stmt) -> None:
        """Runs each block with no knowledge of what the others, or earlier trips, left behind."""
        machine, names = self.suite.machine, bound_names([statement])
        outer, machine.doubtful_since = machine.doubtful_since, machine.now()
        self._doubts += 1
        for block in blocks_of(statement):
            self.forget(names, statement)
            self.run(block)
        self._doubts -= 1
        machine.doubtful_since = outer
        self.forget(names, statement)
