"""Values from outside the script, with what they are when it is run with no arguments and no variables set."""

from __future__ import annotations

import ast
from collections.abc import Hashable, Sequence
from typing import Any

from tl_lint.python.machine import Machine
from tl_lint.python.scope import MISSING
from tl_lint.python.values import Native, Unknown, is_known


class Presumed(Unknown):
    """It stays unknown where it decides what runs. Where it only picks a value, the default is picked."""

    __slots__ = ("value",)

    def __init__(self, value: object, name: str = "?") -> None:
        super().__init__(name)
        self.value: Any = value  # MISSING once the script has changed it

    def part(self, key: Hashable, name: str = "?") -> object:
        part = super().part(key, name)
        if key == ("==", None) and self.value is not MISSING and self.parts and type(part) is Unknown:
            part = self.parts[key] = Presumed(self.value is None)
        return part

    def attribute(self, machine: Machine, name: str) -> object:
        if name in ("append", "extend", "insert"):
            return Native(lambda *_: self.give_up())
        return self.part(name, name)

    def item(self, machine: Machine, key: object) -> object:
        if isinstance(self.value, list) and isinstance(key, int) and key >= len(self.value):
            machine.raise_if_caught("IndexError")
        return presume(machine.item(self.value, key)) if isinstance(key, slice) else Unknown()

    def set_item(self, machine: Machine, key: object, value: object) -> None:
        self.give_up()

    def holds(self, machine: Machine, member: object) -> object:
        return Presumed(member in self.value) if isinstance(self.value, list) and type(member) is str else Unknown()

    def binary(self, machine: Machine, op: str, other: object, reflected: bool) -> object:
        if self.value is MISSING or not is_known(other):
            return NotImplemented
        return presume(machine.binary(op, other, self.value) if reflected else machine.binary(op, self.value, other))

    def in_place(self, machine: Machine, op: str, other: object) -> object:
        self.give_up()
        return NotImplemented

    def give_up(self) -> dict[Any, Any]:
        if isinstance(self.value, list):
            self.value = MISSING
        return {}


def presume(value: object) -> Unknown:
    return Presumed(value) if is_known(value) else Unknown()


def presumed_truth(value: object) -> bool | None:
    return bool(value.value) if type(value) is Presumed and value.value is not MISSING else None


def only_picks_values(block: Sequence[ast.stmt]) -> bool:
    """As against doing something, or leaving with a status."""
    return all(map(_picks_a_value, block))


def _picks_a_value(statement: ast.stmt) -> bool:
    match statement:
        case ast.Return(value=ast.Constant(value=value)):
            return value not in (None, 0, 1, 2)
        case ast.Return(value=value):
            return value is not None
        case ast.If(body=body, orelse=orelse):
            return only_picks_values([*body, *orelse])
        case ast.Expr(value=ast.Call(func=ast.Name(id="print"))):
            return True
    return isinstance(statement, (ast.Assign, ast.AnnAssign, ast.AugAssign, ast.Pass))
