"""Code that runs around other code: a generator that is a context manager or a fixture."""

from collections.abc import Callable
from functools import partial
from typing import TypeVar

from tl_lint.python.machine import Machine
from tl_lint.python.trace import FunctionDefinition
from tl_lint.python.values import Arguments, Keywords, Unknown, Value

Result = TypeVar("Result")

SUPPRESS = Value()  # `contextlib.suppress(...)`, whose `with` is read as a `try`


def run_around(
    machine: Machine, function: FunctionDefinition, start: Callable[[], object], inside: Callable[[object], Result]
) -> Result | None:
    """Runs `inside` at the function's first `yield`, or else with what `start`, which calls it, returns."""
    outside = machine.activation, machine.node
    results: list[Result | None] = []

    def resume(value: object) -> None:
        within = machine.activation, machine.node
        machine.activation, machine.node = outside
        results.append(None)
        try:
            results[0] = inside(value)
        finally:
            machine.activation, machine.node = within

    machine.at_yield[function.node] = resume
    try:
        returned = start()
    finally:
        machine.at_yield.pop(function.node, None)
    return results[0] if results else inside(returned)


class Manager(Value):
    """A context manager that is a decorator too."""

    __slots__ = ()

    def call(self, machine: Machine, args: Arguments, keywords: Keywords) -> object:
        return Managed(self, args[0]) if args and isinstance(args[0], (FunctionDefinition, Managed)) else Unknown()


class Managed(Value):
    __slots__ = ("callee", "manager")

    def __init__(self, manager: Value, callee: object) -> None:
        self.manager, self.callee = manager, callee

    def call(self, machine: Machine, args: Arguments, keywords: Keywords) -> object:
        return self.manager.around(machine, lambda _: machine.call(self.callee, args, keywords))

    def truth(self) -> bool:
        return True


class GeneratorManager(Manager):
    """A call of a `contextlib.contextmanager` function."""

    __slots__ = ("args", "function", "keywords")

    def __init__(self, function: FunctionDefinition, args: Arguments, keywords: Keywords) -> None:
        self.function, self.args, self.keywords = function, args, keywords

    def enter(self, machine: Machine) -> object:
        """By an `ExitStack`, so that its end is not seen."""
        return machine.call_unknown(self.function, self.args, self.keywords)

    def around(self, machine: Machine, inside: Callable[[object], Result]) -> Result | None:
        start = partial(machine.libraries.call_function, self.function, self.args, self.keywords)
        return run_around(machine, self.function, start, inside)
