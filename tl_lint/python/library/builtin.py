"""Python's built-in functions."""

from collections.abc import Callable, Sequence
from itertools import cycle, islice
from typing import Any

from tl_lint.ir.symbolic import Expr, operation
from tl_lint.python import limits
from tl_lint.python.containers import few_elements, is_hashable
from tl_lint.python.expressions import SPREAD_KEYWORD, has_spread
from tl_lint.python.joins import any_element
from tl_lint.python.library.pure import on_known
from tl_lint.python.machine import Machine
from tl_lint.python.objects import Class, Instance
from tl_lint.python.operators import derived, truth
from tl_lint.python.trace import Raised
from tl_lint.python.values import (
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
    table_of,
)

_TYPES: dict[str, type] = {kind.__name__: kind for kind in (int, float, bool, str, bytes, tuple, list, dict)}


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


class Cycle(Value):
    """`itertools.cycle`, or `repeat` with no end."""

    __slots__ = ("values",)

    def __init__(self, values: Sequence[object]) -> None:
        self.values = values


def _zip(machine: Machine, args: Arguments, keywords: Keywords) -> object:
    columns = [machine.elements(arg) for arg in args]
    if 0 < (length := min((len(each) for each in columns if each is not None), default=0)) <= limits.CASES:
        for at, arg in enumerate(args):
            if isinstance(arg, Cycle) and arg.values:
                columns[at], arg.values = (
                    [*islice(cycle(arg.values), length)],
                    arg.values if len(arg.values) == 1 else (),
                )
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
    if not args:
        return machine.merged(named)
    if (table := table_of(machine, args[0])) is not None:
        return machine.merged(table, named)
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
    if isinstance(value, Instance) and isinstance(kind, External) and kind.path in _TYPES:
        return value.of.extends(kind.path) or (None if value.of.extends("") else False)
    if isinstance(value, Value):
        return value.is_instance(kind.path) if isinstance(kind, External) else None
    if isinstance(kind, External) and kind.path in _TYPES:
        return None if isinstance(value, Expr) else isinstance(value, _TYPES[kind.path])
    is_other_class = isinstance(kind, Class) or (isinstance(kind, External) and kind.is_own_class)
    return False if is_other_class else None


def _next(machine: Machine, args: Arguments, keywords: Keywords) -> object:
    """A list stands for an iterator, whose position is known until something else has walked it."""
    iterator = args[0] if args else None
    if not isinstance(iterator, Items):
        return Unknown()
    iterator.vague |= iterator.walked or machine.is_doubtful(iterator.born)
    return Unknown() if iterator.vague else iterator.pop(0) if iterator else [*args[1:], Unknown()][0]


def _range(machine: Machine, args: Arguments, keywords: Keywords) -> object:
    is_valid = 0 < len(args) < 4 and all(isinstance(each, int) for each in args) and 0 not in args[2:]
    return range(*args) if is_valid else Unknown()


def _from_keys(machine: Machine, keys: Sequence[Any], rest: Arguments, keywords: Keywords) -> object:
    return _dict(machine, [tuple((key, rest[0] if rest else None) for key in keys)], {})


def _pair(*ops: str) -> Handler:
    def handler(machine: Machine, args: Arguments, keywords: Keywords) -> object:
        results = tuple(machine.binary(op, *args) for op in ops) if len(args) == 2 else (Unknown(),)
        return results if len(results) > 1 else results[0]

    return handler


def exit_program(machine: Machine, args: Arguments, keywords: Keywords) -> object:
    raise Raised("SystemExit")


HANDLERS: dict[str, Handler] = {
    "int": _convert("int", int),
    "float": _convert("float", float),
    "str": _convert("str", str),
    "abs": _convert("abs", abs),
    "bool": _bool,
    "len": _len,
    "range": _range,
    "slice": lambda machine, args, keywords: slice(*args) if 0 < len(args) < 4 else Unknown(),
    "min": _extreme("min"),
    "max": _extreme("max"),
    "sum": on_elements(lambda machine, elements, rest, _: fold(machine, "+", rest[0] if rest else 0, elements)),
    "any": _quantifier(True),
    "all": _quantifier(False),
    "sorted": on_elements(_sorted),
    "iter": on_elements(lambda machine, elements, rest, _: Unknown() if rest else machine.items(elements)),
    "list": on_elements(lambda machine, elements, *_: machine.items(elements)),
    "tuple": on_elements(lambda machine, elements, *_: tuple(elements)),
    "set": on_elements(_set),
    "frozenset": on_elements(_set),
    "dict": _dict,
    "dict.fromkeys": on_elements(_from_keys),
    "enumerate": _enumerate,
    "zip": _zip,
    "map": _map,
    "next": _next,
    "divmod": _pair("//", "%"),
    "pow": _pair("**"),
    "isinstance": _is_instance,
    "print": lambda *_: None,
    "exit": exit_program,
    "quit": exit_program,
}
