"""Live views of names: `globals()`, `vars(x)` and `x.__dict__`."""

from collections.abc import Callable, Sequence
from typing import Any

from tl_lint.python.machine import Machine
from tl_lint.python.scope import MISSING
from tl_lint.python.values import Arguments, Keywords, Native, Table, Unknown, Value


class MappingView(Value):
    """Each use reads the mapping afresh."""

    __slots__ = ()

    def mapping(self, machine: Machine) -> Table:
        raise NotImplementedError

    def item(self, machine: Machine, key: object) -> object:
        return machine.item(self.mapping(machine), key)

    def set_item(self, machine: Machine, key: object, value: object) -> None:
        machine.call(self.attribute(machine, "__setitem__"), [key, value], {})

    def elements(self, machine: Machine) -> Sequence[object] | None:
        return machine.elements(self.mapping(machine))

    def binary(self, machine: Machine, op: str, other: object, reflected: bool) -> object:
        table = self.mapping(machine)
        return machine.binary(op, other, table) if reflected else machine.binary(op, table, other)

    def in_place(self, machine: Machine, op: str, other: object) -> object:
        return machine.call(self.attribute(machine, "update"), [other], {})


class Names(MappingView):
    __slots__ = ("born", "names", "owner")

    def __init__(self, owner: Value, names: Callable[[], dict[str, Any]], born: int) -> None:
        self.owner, self.names, self.born = owner, names, born

    def mapping(self, machine: Machine) -> Table:
        machine.steps += len(self.names()) // 16
        return Table(self.names().items(), self.born, getattr(self.owner, "vague", False))

    def attribute(self, machine: Machine, name: str) -> object:
        def method(machine: Machine, args: Arguments, keywords: Keywords) -> object:
            table = self.mapping(machine)
            result = machine.call(machine.attribute(table, name), args, keywords)
            names = self.names()
            for gone in names.keys() - table.keys():
                names[gone] = Unknown(gone)
                if not table.vague:
                    del names[gone]
            for key, value in table.items():
                if isinstance(key, str) and names.get(key, MISSING) is not value:
                    names[key] = Unknown(key) if key not in names and machine.is_doubtful(self.born) else value
            if table.vague and name in ("update", "__setitem__"):
                self.owner.note_unknown_names()
            return result

        return Native(method)

    def give_up(self) -> dict[Any, Any]:
        return self.owner.give_up()
