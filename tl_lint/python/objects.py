"""The functions, classes, instances and modules of the checked code."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import Any

from tl_lint.base.source import Site, SourceFile
from tl_lint.python.machine import Machine
from tl_lint.python.scope import MISSING, Scope
from tl_lint.python.trace import Definition, FunctionDefinition
from tl_lint.python.values import Arguments, External, Keywords, Unknown, Value, identity_of


class Function(FunctionDefinition, Value):
    def attribute(self, machine: Machine, name: str) -> object:
        return self.name if name == "__name__" else Unknown()

    def call(self, machine: Machine, args: Arguments, keywords: Keywords) -> object:
        return machine.libraries.call_function(self, args, keywords)

    def truth(self) -> bool:
        return True

    def identity(self) -> Hashable:
        return self.node


class Partial(Value):
    """A callable with some arguments given: a bound method, or `functools.partial`."""

    __slots__ = ("args", "callee", "keywords")

    def __init__(self, callee: object, args: Arguments, keywords: Keywords) -> None:
        self.callee, self.args, self.keywords = callee, args, keywords

    def call(self, machine: Machine, args: Arguments, keywords: Keywords) -> object:
        return machine.call(self.callee, [*self.args, *args], self.keywords | keywords)

    def truth(self) -> bool:
        return True


class Choice(Value):
    """One of several callables or objects, such as the kernel that a dispatch picks."""

    __slots__ = ("options",)

    def __init__(self, options: Sequence[Value]) -> None:
        self.options = options

    def attribute(self, machine: Machine, name: str) -> object:
        return machine.join_all([option.attribute(machine, name) for option in self.options])

    def call(self, machine: Machine, args: Arguments, keywords: Keywords) -> object:
        node, results = machine.node, []
        for option in self.options:
            machine.node = node
            results.append(machine.perhaps(option.call, machine, args, keywords))
        return machine.join_all([result for result in results if result is not MISSING])


class Class(Definition, Value):
    """`fields` are the annotated names, in order, which a dataclass or NamedTuple takes as arguments."""

    def __init__(self, name: str, site: Site | None, bases: Sequence[object], members: dict[str, Any]) -> None:
        super().__init__(name)
        self.site, self.bases, self.members = site, bases, members
        self.fields: list[str] = []

    def __repr__(self) -> str:
        return f"<class {self.name}>"

    def lineage(self) -> list[Class]:
        found = [self]
        for current in found:
            found += [base for base in current.bases if isinstance(base, Class) and base not in found]
        return found

    def extends(self, *endings: str) -> bool:
        """Whether it derives from a library class whose dotted path ends in one of these."""
        bases = (base for current in self.lineage() for base in current.bases)
        return any(isinstance(base, External) and base.path.endswith(endings) for base in bases)

    def find(self, name: str) -> Any:
        for current in self.lineage() if self.bases else (self,):
            if name in current.members:
                return current.members[name]
        return MISSING

    def attribute(self, machine: Machine, name: str) -> object:
        member = self.find(name)
        if member is MISSING:
            member = machine.libraries.attribute(self, name)
        if isinstance(member, Function) and member.binding == "classmethod":
            return Partial(member, [self], {})
        return (self.name if name == "__name__" else Unknown()) if member is MISSING else member

    def set_attribute(self, machine: Machine, name: str, value: object) -> None:
        self.members[name] = machine.updated(0, self.members.get(name, MISSING), value)

    def call(self, machine: Machine, args: Arguments, keywords: Keywords) -> object:
        instance = Instance(self, machine.now())
        if (initialiser := self.find("__init__")) is not MISSING:
            machine.call(initialiser, [instance, *args], keywords)
            return instance
        fields = [field for current in reversed(self.lineage()) for field in current.fields]
        instance.members.update(zip(fields, args, strict=False), **keywords)
        if (finish := self.find("__post_init__")) is not MISSING:
            machine.call(finish, [instance], {})
        return instance

    def truth(self) -> bool:
        return True

    def identity(self) -> Hashable:
        return self.name


class Instance(Value):
    __slots__ = ("born", "members", "of")

    def __init__(self, of: Class, born: int, members: dict[str, Any] | None = None) -> None:
        self.of, self.born = of, born
        self.members = members or {}

    def __repr__(self) -> str:
        return f"<{self.of.name} object>"

    def attribute(self, machine: Machine, name: str) -> object:
        if name in self.members:
            return self.members[name]
        member = self.of.find(name)
        if member is not MISSING:
            return bind_member(machine, member, self)
        if (modelled := machine.libraries.attribute(self, name)) is not MISSING:
            return modelled
        if name.startswith("assertRaises"):
            return External("pytest.raises")
        return Unknown(name)

    def set_attribute(self, machine: Machine, name: str, value: object) -> None:
        self.members[name] = machine.updated(self.born, self.members.get(name, MISSING), value)

    def call(self, machine: Machine, args: Arguments, keywords: Keywords) -> object:
        return machine.call(self.attribute(machine, "__call__"), args, keywords)

    def elements(self, machine: Machine) -> Sequence[object] | None:
        return [self.attribute(machine, field) for field in self.of.fields] if self.of.extends("NamedTuple") else None

    def item(self, machine: Machine, key: object) -> object:
        elements = self.elements(machine)
        return Unknown() if elements is None else machine.item(tuple(elements), key)

    def truth(self) -> bool | None:
        return True if self.of.find("__bool__") is MISSING and self.of.find("__len__") is MISSING else None

    def identity(self) -> Hashable:
        plain = {name: member for name, member in self.members.items() if not isinstance(member, Value)}
        return self.of.name, *map(_shallow, plain.values())


def _shallow(value: object) -> Hashable:
    """Stops short of nested objects, which may refer back to their holder."""
    if isinstance(value, (tuple, list)):
        return tuple(item if type(item) in (int, str) else "?" for item in value[:64])
    return "?" if isinstance(value, dict) else identity_of(value)


def bind_member(machine: Machine, member: object, instance: Instance) -> object:
    if not isinstance(member, Function) or member.binding == "staticmethod":
        return member
    if member.binding == "property":
        return machine.call(member, [instance], {})
    return Partial(member, [instance.of if member.binding == "classmethod" else instance], {})


class Super(Value):
    __slots__ = ("instance", "owner")

    def __init__(self, owner: Class, instance: Instance) -> None:
        self.owner, self.instance = owner, instance

    def attribute(self, machine: Machine, name: str) -> object:
        for base in self.owner.lineage()[1:]:
            if name in base.members:
                return bind_member(machine, base.members[name], self.instance)
        return Unknown()


class Module(Value):
    """A file of the checked project. `definitions` are its top-level functions and classes, before decoration."""

    __slots__ = ("definitions", "scope", "source")

    def __init__(self, source: SourceFile, name: str) -> None:
        self.source = source
        self.scope = Scope(None, {"__name__": name, "__file__": str(source.path)})
        self.definitions: list[Function | Class] = []

    def attribute(self, machine: Machine, name: str) -> object:
        return self.scope.names[name] if name in self.scope.names else machine.libraries.attribute(self, name)

    def set_attribute(self, machine: Machine, name: str, value: object) -> None:
        self.scope.names[name] = value

    def truth(self) -> bool:
        return True
