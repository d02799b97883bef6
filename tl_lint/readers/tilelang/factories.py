"""`tilelang.jit` and `tilelang.autotune`: functions that return a prim_func, and compile it."""

from collections.abc import Callable, Hashable

from tl_lint.python import limits
from tl_lint.python.calls import bind_arguments
from tl_lint.python.containers import few_elements
from tl_lint.python.expressions import SPREAD, SPREAD_KEYWORD
from tl_lint.python.machine import Machine
from tl_lint.python.objects import Function
from tl_lint.python.scope import MISSING
from tl_lint.python.trace import Activation, Dropped
from tl_lint.python.values import Arguments, Keywords, Table, Unknown, Value, identities_of
from tl_lint.readers.tilelang.options import Options
from tl_lint.readers.tilelang.specialisation import CompiledKernel


class Jit(Value):
    __slots__ = ("compile", "compiled", "factory", "options")

    def __init__(
        self, factory: object, options: Options, compile: Callable[[object, Options, Activation | None], object]
    ) -> None:
        self.factory, self.options, self.compile = factory, options, compile
        self.compiled: dict[Hashable, object] = {}

    def call(self, machine: Machine, args: Arguments, keywords: Keywords) -> object:
        if isinstance(self.factory, Function):
            values = bind_arguments(machine, self.factory, args, keywords).values()
            key: Hashable = (machine.activation.generic, bool(machine.expecting_failure), identities_of(values))
        else:
            key = machine.now()
        if key not in self.compiled:
            calls = machine.activation.children
            earlier = len(calls)
            built = machine.call(self.factory, args, keywords)
            factory = calls[earlier] if len(calls) > earlier else None
            self.compiled[key] = self.compile(built, self.options, factory)
        return self.compiled[key]

    def attribute(self, machine: Machine, name: str) -> object:
        return self.factory if name == "__wrapped__" else Unknown()

    def truth(self) -> bool:
        return True


def _spread_over(rows: list[Table]) -> list[Table]:
    """A sample of a search space, with its two ends: the tuner itself skips the candidates that fail."""
    last = limits.TUNED_CANDIDATES - 1
    return rows if len(rows) <= last else [rows[at * (len(rows) - 1) // last] for at in range(last + 1)]


class Autotuned(Value):
    """Each candidate's values arrive as keywords. A call that supplies them all skips the search."""

    __slots__ = ("configs", "factory")

    def __init__(self, factory: object, configs: object) -> None:
        self.factory, self.configs = factory, configs

    def call(self, machine: Machine, args: Arguments, keywords: Keywords) -> object:
        configs = self.configs
        if isinstance(configs, Function):
            configs = machine.call(configs, [tuple(args), tuple(keywords.items())], {})  # as the tuner passes them
        rows = [row for row in few_elements(machine, configs) or () if isinstance(row, Table)]
        function = self.factory.factory if isinstance(self.factory, Jit) else self.factory
        names = [each.arg for each in function.parameters] if isinstance(function, Function) else []
        given = {*names[: len(args)], *keywords}
        if rows and given.issuperset(rows[0]):
            return machine.call(self.factory, args, keywords)
        if len(rows) > limits.TUNED_CANDIDATES:
            machine.cut_off(Dropped.CASE, limits.TUNED_CANDIDATES)
        candidates = [{str(name): value for name, value in row.items()} for row in _spread_over(rows)]
        node = machine.node
        kernels = []
        # Unseen candidates fill the parameters that have no value; if there are none, they may replace any default.
        has_gaps = isinstance(function, Function) and not given.union(function.defaults).issuperset(names)
        for candidate in candidates or [{} if has_gaps else {SPREAD_KEYWORD: SPREAD}]:
            machine.node = node
            kernel = machine.perhaps(machine.call, self.factory, args, candidate | keywords)
            if isinstance(kernel, CompiledKernel):
                kernel.specialisation.tuned = True
            if kernel is not MISSING:
                kernels.append(kernel)
        return kernels[0] if kernels else Unknown()

    def truth(self) -> bool:
        return True
