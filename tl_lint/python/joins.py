"""Merges the values that a name may have after paths meet."""

from typing import Any, TypeVar

from tl_lint.ir.symbolic import Expr
from tl_lint.python import limits
from tl_lint.python.machine import Machine
from tl_lint.python.objects import Choice
from tl_lint.python.trace import Dropped
from tl_lint.python.values import SCALARS, External, Items, Table, Unknown, Value

Option = TypeVar("Option")


def join(machine: Machine, first: Any, second: Any, depth: int = 3) -> object:
    if first is second:
        return first
    same_type = type(first) is type(second)
    if same_type and (type(first) in SCALARS or isinstance(first, (Expr, External))):
        return first if first == second else Unknown()
    if same_type and depth and isinstance(first, (tuple, Items)) and len(first) == len(second) <= 64:
        parts = [join(machine, a, b, depth - 1) for a, b in zip(first, second, strict=True)]
        return tuple(parts) if isinstance(first, tuple) else Items(parts, machine.now(), first.vague or second.vague)
    if same_type and depth and isinstance(first, Table) and len(first) <= 64:
        pairs = [(key, join(machine, first[key], second[key], depth - 1)) for key in first if key in second]
        vague = first.vague or second.vague or not len(pairs) == len(first) == len(second)
        return Table(pairs, machine.now(), vague)
    for one, other in ((first, second), (second, first)):
        subject = one.implied if isinstance(one, Unknown) and one.implied else one
        if isinstance(subject, Value) and (result := subject.join(machine, other)) is not NotImplemented:
            return result
    options = list(dict.fromkeys([*_objects(first), *_objects(second)]))
    return Choice(latest(machine, options)) if options else Unknown()


def latest(machine: Machine, options: list[Option]) -> list[Option]:
    """As many as one name may stand for."""
    if any(map(_objects, options[: -limits.CHOICES])):
        machine.cut_off(Dropped.CALL, limits.CHOICES)
    return options[-limits.CHOICES :]


def _objects(value: object) -> list[Value]:
    """The kernels, functions and instances among the possibilities: calls on them are still worth following."""
    if isinstance(value, Choice):
        return list(value.options)
    return [value] if isinstance(value, Value) and value.truth() else []


def widened(machine: Machine, name: str, value: object, depth: int = 2) -> object:
    """What is left of a value that a loop may have replaced any number of times."""
    if isinstance(value, tuple) and depth and len(value) <= 64:
        return tuple(widened(machine, "?", part, depth - 1) for part in value)
    if isinstance(value, Value):
        kept = value.widened(machine)
        if kept is not None:
            return kept
        if options := _objects(value):
            return Choice(options)
    return Unknown(name)


def any_element(machine: Machine, iterable: object) -> object:
    """What one trip over it may give, whichever trip that is."""
    if isinstance(iterable, (tuple, list)) and iterable:
        sample = machine.join_all(iterable[: limits.CHOICES])
        is_whole = len(iterable) <= limits.CHOICES and not getattr(iterable, "vague", False)
        return sample if is_whole else widened(machine, "?", sample)
    return Unknown()
