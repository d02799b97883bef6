"""What is left of values after code that the evaluator cannot follow may have changed them."""

from typing import Any

from tl_lint.python.machine import Machine
from tl_lint.python.values import SCALARS, Items, Members, Table, Unknown, Value


def lose_track(machine: Machine, *values: object) -> None:
    """Whatever can be changed through these values is no longer known."""
    pending: list[Any] = [value for value in values if type(value) not in SCALARS]
    seen: dict[int, object] = {}
    while pending:
        value = pending.pop()
        if id(value) in seen:
            continue
        seen[id(value)] = value
        if isinstance(value, (Items, Table, Members)):
            value.vague = True
        slots = value.give_up() if isinstance(value, Value) else value if isinstance(value, Table) else {}
        held = value if isinstance(value, (tuple, Items)) else slots.values()
        machine.steps += len(held) // 16
        pending += [each for each in held if type(each) not in SCALARS and not _is_code(each)]
        slots.update({name: replaced(each) for name, each in slots.items() if not is_special(name)})


def replaced(value: object) -> object:
    """What a slot holds that may have been assigned anything. Calls of what it held are still worth following."""
    return value if isinstance(value, Value) and value.is_code() else Unknown()


def is_special(name: object) -> bool:
    return isinstance(name, str) and name.startswith("__")


def _is_code(value: object) -> bool:
    return isinstance(value, Value) and value.is_code() and not value.has_state
