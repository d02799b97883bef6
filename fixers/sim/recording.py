"""A log of the order in which the evaluator saw things happen."""

import ast
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from tl_lint.base.source import Positioned, Site
from tl_lint.python.machine import Library, Machine
from tl_lint.python.scope import Scope
from tl_lint.python.trace import Activation, FunctionDefinition
from tl_lint.python.values import Arguments, Keywords, Unknown
from tl_lint.readers.tilelang.specialisation import CompiledKernel, Specialisation
from tl_lint.readers.torch.records import Launch, Operation
from tl_lint.readers.torch.state import Tensors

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
    callee: Specialisation | FunctionDefinition | str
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


class Recorder(Library):
    watches = True

    def __init__(self, machine: Machine) -> None:
        super().__init__(machine)
        self.bindings: dict[Activation, list[Bound]] = defaultdict(list)
        self.blocks: dict[tuple[Activation, int], list[int]] = defaultdict(list)  # when each was entered, by its id
        self.steps_taken: list[Step] = []
        self.results: dict[int, object] = {}  # by the time of the step
        self.launches: dict[int, Launch] = {}
        self.operations: list[tuple[int, Operation]] = []

    def _note(self, callee: Specialisation | FunctionDefinition | str, args: Arguments, keywords: Keywords) -> int:
        machine, time = self.machine, self.machine.now()
        if machine.parser is None:
            self.steps_taken.append(Step(time, callee, args, keywords, machine.site, machine.activation))
        return time

    def _finish(self, time: int, result: object) -> object:
        self.results[time] = result
        return result

    def call(self, path: str, args: Arguments, keywords: Keywords) -> object:
        return self._finish(self._note(path, args, keywords), super().call(path, args, keywords))

    def call_function(self, function: FunctionDefinition, args: Arguments, keywords: Keywords) -> object:
        return self._finish(self._note(function, args, keywords), super().call_function(function, args, keywords))

    def operate(self, name: str, args: Arguments, keywords: Keywords) -> object:
        return self._finish(self._note(TENSOR_PREFIX + name, args, keywords), super().operate(name, args, keywords))

    def call_unknown(self, callee: object, args: Arguments, keywords: Keywords) -> object:
        if not isinstance(callee, CompiledKernel):
            return super().call_unknown(callee, args, keywords)
        time = self._note(callee.specialisation, args, keywords)
        result = super().call_unknown(callee, args, keywords)
        self.launches[time] = Tensors.of(self.machine).launches[-1]
        return self._finish(time, result)

    def note_bind(self, target: str | ast.expr, value: object, scope: Scope) -> None:
        machine = self.machine
        if machine.parser is None:
            self.bindings[machine.activation].append(Bound(machine.now(), target, value, scope, machine.node))

    def note_block(self, body: Sequence[ast.stmt]) -> None:
        self.blocks[self.machine.activation, id(body)].append(self.machine.now())

    def note_effect(self, effect: object) -> None:
        if isinstance(effect, Operation):
            self.operations.append((self.machine.now(), effect))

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
