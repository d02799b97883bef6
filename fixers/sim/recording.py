"""The shared evaluator, with a log of the order in which things happened."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from tl_lint.base.source import Positioned, Site
from tl_lint.base.workspace import Document
from tl_lint.python.flow import Flow
from tl_lint.python.machine import Machine
from tl_lint.python.objects import Function
from tl_lint.python.scope import Scope
from tl_lint.python.trace import Activation
from tl_lint.python.values import Arguments, Keywords, Unknown
from tl_lint.readers.tilelang.specialisation import Specialisation
from tl_lint.readers.torch.records import Launch, Operation

TENSOR_PREFIX = "tensor:"  # before the name of a tensor operation, however it is spelled


class Bound(NamedTuple):
    """A name was given a value; or a loop's target was, in which case `target` is its node."""

    time: int
    target: str | ast.expr
    value: object
    scope: Scope
    after: ast.AST  # the expression that was applied last


class Step(NamedTuple):
    """A call of a kernel, of a library function (by its path) or of one of the script's own functions."""

    time: int
    callee: Specialisation | Function | str
    args: Arguments
    keywords: Keywords
    site: Site
    activation: Activation

    def node_in(self, activation: Activation) -> Positioned | None:
        """The expression of that activation which this step is, or lies under."""
        site: Site | None = self.site
        for each in self.activation.stack():
            if each is activation:
                return site and site.node
            site = each.call_site
        return None


class Recorder(Machine):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.bindings: dict[Activation, list[Bound]] = defaultdict(list)
        self.blocks: dict[tuple[Activation, int], list[int]] = defaultdict(list)  # when each was entered, by its id
        self.steps_taken: list[Step] = []
        self.results: dict[int, object] = {}  # by the time of the step
        self.launches: dict[int, Launch] = {}
        self.operations: list[tuple[int, Operation]] = []
        self._watch_tensors()

    def _watch_tensors(self) -> None:
        tensors: Any = self.tensors
        launch, apply, record = tensors.launch, tensors.apply, tensors.record

        def watched_launch(kernel: Specialisation, args: Arguments, keywords: Keywords) -> object:
            time = self._note(kernel, args, keywords)
            self.results[time] = launch(kernel, args, keywords)
            self.launches[time] = tensors.launches[-1]
            return self.results[time]

        def watched_apply(name: str, args: Arguments, keywords: Keywords) -> object:
            return self._finish(self._note(TENSOR_PREFIX + name, args, keywords), apply(name, args, keywords))

        def watched_record(*details: object) -> Operation:
            self.operations.append((self.now(), record(*details)))
            return self.operations[-1][1]

        tensors.launch, tensors.apply, tensors.record = watched_launch, watched_apply, watched_record

    def _note(self, callee: Specialisation | Function | str, args: Arguments, keywords: Keywords) -> int:
        time = self.now()
        if self.builder is None:
            self.steps_taken.append(Step(time, callee, args, keywords, self.site, self.activation))
        return time

    def _finish(self, time: int, result: object) -> object:
        self.results[time] = result
        return result

    def bind(self, name: str, value: object, scope: Scope) -> None:
        if self.builder is None:
            self.bindings[self.activation].append(Bound(self.now(), name, value, scope, self.node))
        super().bind(name, value, scope)

    def assign(self, target: ast.expr, value: object, scope: Scope) -> None:
        if self.builder is None:
            self.bindings[self.activation].append(Bound(self.now(), target, value, scope, self.node))
        super().assign(target, value, scope)

    def execute(self, body: Sequence[ast.stmt], scope: Scope) -> Flow | None:
        self.blocks[self.activation, id(body)].append(self.now())
        return super().execute(body, scope)

    def call_function(self, function: Function, args: Arguments, keywords: Keywords) -> object:
        time = self._note(function, args, keywords)
        return self._finish(time, super().call_function(function, args, keywords))

    def call_external(self, path: str, args: Arguments, keywords: Keywords) -> object:
        time = self._note(path, args, keywords)
        return self._finish(time, super().call_external(path, args, keywords))

    def value_at(self, name: str, activation: Activation, time: int) -> object:
        """What a name that this activation reads stood for at that time."""
        for bound in reversed(self.bindings[activation]):
            if bound.time <= time and bound.target == name:
                return bound.value
        if name in activation.arguments:
            return activation.arguments[name]
        scope = activation.function and activation.function.scope.owner(name)
        earlier = [
            bound
            for bindings in self.bindings.values()
            for bound in bindings
            if bound.target == name and bound.scope is scope and bound.time <= time
        ]
        if earlier:
            return max(earlier, key=lambda bound: bound.time).value
        return scope.names[name] if scope else Unknown(name)
