"""Builds a kernel again, with other values for the parameters of its factory or of a function around that."""

from collections.abc import Mapping
from typing import NamedTuple

from tl_lint.base.source import Site
from tl_lint.python.calls import bind_arguments
from tl_lint.python.machine import Library, Machine
from tl_lint.python.operators import truth
from tl_lint.python.trace import Activation, FunctionDefinition
from tl_lint.python.values import Arguments, Keywords, Table, Unknown
from tl_lint.readers import entries
from tl_lint.readers.tilelang.dsl import Dsl
from tl_lint.readers.tilelang.specialisation import PrimFunc, Specialisation


class NotBuilt(NamedTuple):
    stopped_at: Site | None  # the `assert` or `raise`


class _Overrides(Library):
    """Changes the arguments of the calls that lead to a kernel."""

    def __init__(self, machine: Machine) -> None:
        super().__init__(machine)
        self.values: dict[object, Keywords] = {}  # by the function's node

    def call_function(self, function: FunctionDefinition, args: Arguments, keywords: Keywords) -> object:
        if values := self.values.get(function.node):
            bound = bind_arguments(self.machine, function, args, keywords)
            args, keywords = _spread(function, keywords | bound | values)
        return super().call_function(function, args, keywords)


def building_calls(specialisation: Specialisation) -> list[tuple[FunctionDefinition, Activation]]:
    """Those of the factory, of its builders, and of the functions that it is written in. Outermost first."""
    stack = list(specialisation.prim_func.activation.stack())
    inside = stack[: stack.index(specialisation.factory) + 1] if specialisation.factory in stack else stack[:1]
    kernel = specialisation.prim_func.function.site
    return [
        (each.function, each)
        for each in reversed(stack)
        if each.function and (each in inside or _holds(each.function.site, kernel))
    ]


def parameters_of(function: FunctionDefinition, call: Activation) -> list[str]:
    """Those that decide the kernel. For an eager one, that is its `T.const` sizes too, and not its tensors."""
    return [name for name in call.arguments if name not in (function.signature.rest, function.signature.keywords)]


def _holds(outer: Site, inner: Site) -> bool:
    return outer.source is inner.source and outer.line <= inner.line <= outer.span.end_line


def respecialise(machine: Machine, like: Specialisation, values: Mapping[str, object]) -> Specialisation | NotBuilt:
    """A name is set in the outermost function that takes it. Where nothing calls the factory, defaults fill in."""
    calls, left = building_calls(like), dict(values)
    changes: dict[object, Keywords] = {}
    for function, activation in calls:
        own = {name: left.pop(name) for name in parameters_of(function, activation) if name in left}
        if own or changes or activation is like.factory:
            changes[function.node] = own
    if not changes:
        return like
    function, start = next(call for call in calls if call[0].node in changes)
    given = start.arguments | changes.pop(function.node)
    if like.generic and not like.call_site:
        given |= {name: value for name, value in function.defaults.items() if isinstance(given.get(name), Unknown)}

    overrides = _Overrides.of(machine) if _Overrides in machine.models else _Overrides(machine)
    dsl = Dsl.of(machine)
    earlier, asserted, raised = len(dsl.prim_funcs), len(machine.assertions), len(machine.raises)
    overrides.values = changes
    try:
        result = entries.enter(machine, function, function, *_spread(function, given))
    finally:
        overrides.values = {}
    node = like.prim_func.function.node
    same = [each for each in dsl.prim_funcs[earlier:] if each.function.node is node]
    built = result if isinstance(result, PrimFunc) and like.factory.result is like.prim_func else next(iter(same), None)
    if built is None:
        return NotBuilt(last_failure(machine, asserted, raised))
    factory = next((each for each in built.activation.stack() if each.function and each.name == like.name), None)
    compiled = (each.options for each in dsl.specialisations.values() if each.prim_func is built)
    return Specialisation(built, next(compiled, like.options), factory or built.activation)


def last_failure(machine: Machine, asserted: int = 0, raised: int = 0) -> Site | None:
    """A false `assert`, or else a `raise`, after so many of each."""
    failed = [site for site, test, _ in machine.assertions[asserted:] if truth(test) is False]
    return next(reversed(failed or [site for site, _ in machine.raises[raised:]]), None)


def _spread(function: FunctionDefinition, arguments: Keywords) -> tuple[list[object], Keywords]:
    """The call that binds these."""
    names, positional, rest, keywords_name = function.signature
    extra, table = arguments.get(rest or ""), arguments.get(keywords_name or "")
    others = (*names[:positional], rest, keywords_name)
    keywords = {name: value for name, value in arguments.items() if name not in others}
    if isinstance(table, Table):
        keywords |= {str(name): value for name, value in table.items()}
    args = [arguments.get(name, Unknown(name)) for name in names[:positional]]
    return [*args, *(extra if isinstance(extra, tuple) else ())], keywords
