"""Python's built-in functions."""

import ast
from collections.abc import Callable, Sequence
from typing import Any

from tl_lint.ir.symbolic import Expr, operation
from tl_lint.python.containers import few_elements, is_hashable
from tl_lint.python.expressions import SPREAD_KEYWORD, has_spread
from tl_lint.python.joins import any_element
from tl_lint.python.machine import Machine
from tl_lint.python.objects import Class, Instance, Module, Super
from tl_lint.python.operators import derived, truth, within_limits
from tl_lint.python.scope import MISSING
from tl_lint.python.trace import Raised
from tl_lint.python.values import (
    SCALARS,
    Arguments,
    External,
    Handler,
    Items,
    Keywords,
    Members,
    Table,
    Unknown,
    Value,
    is_known,
)

_TYPES: dict[str, type] = {kind.__name__: kind for kind in (int, float, bool, str, bytes, tuple, list, dict)}


def on_known(function: Callable[..., object]) -> Handler:
    """Applies a pure function when every argument is known."""

    def handler(machine: Machine, args: Arguments, keywords: Keywords) -> object:
        if not is_known(args, 200) or (keywords and not is_known(keywords, 200)):
            return Unknown()
        try:
            return within_limits(function(*args, **keywords))
        except (ArithmeticError, TypeError, ValueError):
            return Unknown()

    return handler


def on_elements(function: Callable[[Machine, Sequence[Any], Arguments, Keywords], object]) -> Handler:
    """Applies a function to the elements of the first argument, when they are known."""

    def handler(machine: Machine, args: Arguments, keywords: Keywords) -> object:
        elements = few_elements(machine, args[0]) if args else ()
        return Unknown() if elements is None else function(machine, elements, args[1:], keywords)

    return handler


def fold(machine: Machine, op: str, start: object, elements: Sequence[object]) -> object:
    for element in elements:
        start = machine.binary(op, start, element)
    return start


def _convert(name: str, function: Callable[..., object]) -> Handler:
    """`int(x)` and its like. A modelled value answers through the attribute `__int__`, and so on."""
    known = on_known(function)

    def handler(machine: Machine, args: Arguments, keywords: Keywords) -> object:
        value = args[0] if len(args) == 1 else None
        if name == "int" and isinstance(value, Expr):
            return value
        if isinstance(value, Value) and not isinstance(value, (Unknown, External)):
            return machine.call(value.attribute(machine, f"__{name}__"), [], {})
        return known(machine, args, keywords)

    return handler


def _bool(machine: Machine, args: Arguments, keywords: Keywords) -> object:
    known = truth(args[0]) if args else False
    return Unknown() if known is None else known


def _len(machine: Machine, args: Arguments, keywords: Keywords) -> object:
    value = args[0] if args else None
    if isinstance(value, Unknown):
        return value.implied.length(machine) if value.implied else value.part("__len__")
    elements = machine.elements(value)
    if elements is None:
        return value.length(machine) if isinstance(value, Value) else Unknown()
    return len(elements)


def _extreme(name: str) -> Handler:
    def handler(machine: Machine, args: Arguments, keywords: Keywords) -> Any:
        values: Sequence[Any] | None = few_elements(machine, args[0]) if len(args) == 1 else args
        if not values or has_spread(values):
            return keywords.get("default", Unknown()) if values is not None and not values else Unknown()
        if not keywords and set(map(type, values)) == {int}:
            return max(values) if name == "max" else min(values)
        if "key" in keywords or is_known(tuple(values)):
            order = _sorted(machine, values, (), {"key": keywords.get("key"), "reverse": name == "max"})
            return order[0] if isinstance(order, list) else order
        if machine.parser and len(values) > 1:
            for value in values:
                machine.parser.note_test(machine.node, value, machine.scope)
        result = values[0]
        for value in values[1:]:
            if isinstance(result, (int, Expr)) and isinstance(value, (int, Expr)):
                result = operation(name, result, value)
            else:
                result = (
                    machine.parser.calculate(name, [result, value])
                    if machine.parser
                    else derived(machine, name, result, value)
                )
        return result

    return handler


def _sorted(machine: Machine, elements: Sequence[Any], rest: Arguments, keywords: Keywords) -> object:
    key, reverse = keywords.get("key"), keywords.get("reverse", False)
    keys: Sequence[Any] = elements if key is None else [machine.call(key, [element], {}) for element in elements]
    if not is_known((tuple(keys), reverse)):
        return Unknown()
    try:
        return machine.items(elements[at] for at in sorted(range(len(keys)), key=keys.__getitem__, reverse=reverse))
    except TypeError:
        return Unknown()


def _quantifier(decisive: bool) -> Handler:
    def handler(machine: Machine, elements: Sequence[Any], rest: Arguments, keywords: Keywords) -> object:
        answers = set(map(truth, elements))
        return decisive if decisive in answers else Unknown() if None in answers else not decisive

    return on_elements(handler)


def _enumerate(machine: Machine, args: Arguments, keywords: Keywords) -> object:
    start = args[1] if len(args) > 1 else keywords.get("start", 0)
    return _zip(machine, [range(start, 1 << 59) if type(start) is int else Unknown(), *args[:1]], {})


def _zip(machine: Machine, args: Arguments, keywords: Keywords) -> object:
    columns = [machine.elements(arg) for arg in args]
    known = [column for column in columns if column is not None]
    if len(known) == len(columns) and few_elements(machine, min(known, key=len, default=())) is not None:
        return machine.items(zip(*known, strict=False))
    return (
        Unknown()
        if has_spread(args)
        else Items([tuple(any_element(machine, arg) for arg in args)], machine.now(), vague=True)
    )


def _map(machine: Machine, args: Arguments, keywords: Keywords) -> object:
    rows = few_elements(machine, _zip(machine, args[1:], {}))
    if rows is None or not args:
        return Unknown()
    return machine.items(machine.call(args[0], row, {}) for row in rows if isinstance(row, tuple))


def _dict(machine: Machine, args: Arguments, keywords: Keywords) -> object:
    named = Table([pair for pair in keywords.items() if pair[0] != SPREAD_KEYWORD], 0, SPREAD_KEYWORD in keywords)
    if not args or isinstance(args[0], Table):
        return machine.merged(*args[:1], named)
    rows = few_elements(machine, args[0])
    pairs = [tuple(row) for row in rows or () if isinstance(row, (tuple, list)) and len(row) == 2]
    given = Table([(key, value) for key, value in pairs if is_hashable(key)], 0, rows is None or len(pairs) < len(rows))
    return machine.merged(given, named)


def _set(machine: Machine, elements: Sequence[Any], rest: Arguments, keywords: Keywords) -> object:
    return Members(elements, machine.now()) if all(map(is_hashable, elements)) else Unknown()


def _is_instance(machine: Machine, args: Arguments, keywords: Keywords) -> object:
    if len(args) != 2:
        return Unknown()
    answers = {_has_type(args[0], kind) for kind in (args[1] if isinstance(args[1], tuple) else args[1:])}
    return True if True in answers else Unknown() if None in answers else False


def _has_type(value: object, kind: object) -> bool | None:
    if isinstance(value, Instance) and isinstance(kind, Class):
        return kind in value.of.lineage()
    if isinstance(value, Value):
        return value.is_instance(kind.path) if isinstance(kind, External) else None
    if isinstance(kind, External) and kind.path in _TYPES:
        return None if isinstance(value, Expr) else isinstance(value, _TYPES[kind.path])
    is_other_class = isinstance(kind, Class) or (isinstance(kind, External) and kind.is_own_class)
    return False if is_other_class else None


def _lacks(owner: object, name: str) -> bool | None:
    if isinstance(owner, Instance):
        if name in owner.members or owner.of.find(name) is not MISSING:
            return False
        return None if any(isinstance(base, External) for each in owner.of.lineage() for base in each.bases) else True
    if isinstance(owner, Module):
        return name not in owner.scope.names
    return not hasattr(owner, name) if type(owner) in SCALARS else None


def _getattr(machine: Machine, args: Arguments, keywords: Keywords) -> object:
    if len(args) < 2 or not isinstance(args[1], str):
        return Unknown()
    return args[2] if len(args) > 2 and _lacks(args[0], args[1]) else machine.attribute(args[0], args[1])


def _hasattr(machine: Machine, args: Arguments, keywords: Keywords) -> object:
    lacks = _lacks(*args) if len(args) == 2 and isinstance(args[1], str) else None
    return Unknown() if lacks is None else not lacks


def _setattr(machine: Machine, args: Arguments, keywords: Keywords) -> None:
    if len(args) == 3 and isinstance(args[0], Value) and isinstance(args[1], str):
        args[0].set_attribute(machine, args[1], args[2])


def _vars(machine: Machine, args: Arguments, keywords: Keywords) -> object:
    return Table(args[0].members.items(), machine.now()) if args and isinstance(args[0], Instance) else Unknown()


def _super(machine: Machine, args: Arguments, keywords: Keywords) -> object:
    function = machine.activation.function
    instance = next(iter(machine.activation.arguments.values()), None)
    owner = function and function.owner
    return Super(owner, instance) if isinstance(owner, Class) and isinstance(instance, Instance) else Unknown()


def _next(machine: Machine, args: Arguments, keywords: Keywords) -> object:
    """The first item of a generator expression. An iterator's position is not followed."""
    is_fresh = isinstance(machine.node, ast.Call) and any(type(arg) is ast.GeneratorExp for arg in machine.node.args)
    elements = few_elements(machine, args[0]) if is_fresh and args else None
    return Unknown() if elements is None else [*elements, *args[1:], Unknown()][0]


def _pair(*ops: str) -> Handler:
    def handler(machine: Machine, args: Arguments, keywords: Keywords) -> object:
        results = tuple(machine.binary(op, *args) for op in ops) if len(args) == 2 else (Unknown(),)
        return results if len(results) > 1 else results[0]

    return handler


def exit_program(machine: Machine, args: Arguments, keywords: Keywords) -> object:
    raise Raised("SystemExit")


def _round(number: Any, digits: Any = None) -> object:
    return round(number) if digits is None else round(number, max(-100, min(digits, 100)))


HANDLERS: dict[str, Handler] = {
    "int": _convert("int", int),
    "float": _convert("float", float),
    "str": _convert("str", str),
    "abs": _convert("abs", abs),
    "repr": on_known(repr),
    "round": on_known(_round),
    "bool": _bool,
    "len": _len,
    "range": on_known(range),
    "slice": lambda machine, args, keywords: slice(*args) if 0 < len(args) < 4 else Unknown(),
    "min": _extreme("min"),
    "max": _extreme("max"),
    "sum": on_elements(lambda machine, elements, rest, _: fold(machine, "+", rest[0] if rest else 0, elements)),
    "any": _quantifier(True),
    "all": _quantifier(False),
    "sorted": on_elements(_sorted),
    "reversed": on_elements(lambda machine, elements, *_: machine.items(reversed(elements))),
    "list": on_elements(lambda machine, elements, *_: machine.items(elements)),
    "tuple": on_elements(lambda machine, elements, *_: tuple(elements)),
    "set": on_elements(_set),
    "frozenset": on_elements(_set),
    "dict": _dict,
    "enumerate": _enumerate,
    "zip": _zip,
    "map": _map,
    "next": _next,
    "divmod": _pair("//", "%"),
    "pow": _pair("**"),
    "isinstance": _is_instance,
    "getattr": _getattr,
    "hasattr": _hasattr,
    "setattr": _setattr,
    "vars": _vars,
    "super": _super,
    "print": lambda *_: None,
    "exit": exit_program,
    "quit": exit_program,
}
