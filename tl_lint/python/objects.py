"""The functions, classes, instances and modules of the checked code."""

from __future__ import annotations

import ast
from collections.abc import Hashable, Sequence
from functools import cached_property
from typing import Any

from tl_lint.base.source import Site, SourceFile
from tl_lint.python.forgetting import is_special, lose_track
from tl_lint.python.machine import Machine
from tl_lint.python.managers import GeneratorManager, Managed
from tl_lint.python.module_search import LIBRARIES
from tl_lint.python.namespaces import Names
from tl_lint.python.scope import MISSING, Scope
from tl_lint.python.trace import Definition, FunctionDefinition
from tl_lint.python.values import (
    SPREAD,
    SPREAD_KEYWORD,
    Arguments,
    External,
    Keywords,
    Native,
    Table,
    Unknown,
    Value,
    identity_of,
)

_ITEMS = "__items__"  # the member that holds the items of a dict's subclass
_OPERATOR_METHODS = {"+": "add", "-": "sub", "*": "mul", "/": "truediv", "//": "floordiv", "%": "mod", "|": "or"}


class Function(FunctionDefinition, Value):
    setter: object = None  # a property's
    makes_manager = False  # it is a `contextlib.contextmanager`

    @cached_property
    def members(self) -> dict[str, object]:
        return {"__name__": self.name}

    @cached_property
    def outer_names(self) -> list[str]:
        """Those that it declares `global` or `nonlocal`."""
        declarations = (each for each in ast.walk(self.node) if isinstance(each, (ast.Global, ast.Nonlocal)))
        return [name for each in declarations for name in each.names]

    def attribute(self, machine: Machine, name: str) -> object:
        if self.binding == "property" and name in ("setter", "deleter"):
            return Native(lambda _, args, __: self._with_accessor(name, args))
        return self.members.get(name, self if name == "__wrapped__" else Unknown())

    def _with_accessor(self, kind: str, args: Arguments) -> Function:
        if kind == "setter" and args:
            self.setter = args[0]
        return self

    def set_attribute(self, machine: Machine, name: str, value: object) -> None:
        self.members[name] = machine.updated(0, self.members.get(name, MISSING), value)
        if name in ("__defaults__", "__kwdefaults__"):
            self.defaults = {each: Unknown(each) for each in self.defaults}

    def call(self, machine: Machine, args: Arguments, keywords: Keywords) -> object:
        if self.makes_manager:
            return GeneratorManager(self, args, keywords)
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

    def attribute(self, machine: Machine, name: str) -> object:
        if name == "keywords" and not isinstance(self.keywords, Table):
            self.keywords = Table(self.keywords.items(), 0)  # the code may change them
        return {"func": self.callee, "args": tuple(self.args), "keywords": self.keywords}.get(name, Unknown())

    def truth(self) -> bool:
        return True


class Choice(Value):
    """One of several callables or objects, such as the kernel that a dispatch picks."""

    __slots__ = ("options",)

    def __init__(self, options: Sequence[Value]) -> None:
        self.options = options

    def attribute(self, machine: Machine, name: str) -> object:
        return machine.join_all([option.attribute(machine, name) for option in self.options])

    def set_attribute(self, machine: Machine, name: str, value: object) -> None:
        for option in self.options:
            machine.perhaps(option.set_attribute, machine, name, value)

    def is_code(self) -> bool:
        return True

    def call(self, machine: Machine, args: Arguments, keywords: Keywords) -> object:
        node, results = machine.node, []
        for option in self.options:
            machine.node = node
            results.append(machine.perhaps(option.call, machine, args, keywords))
        return machine.join_all([result for result in results if result is not MISSING])


class Field(Value):
    """`dataclasses.field(...)`, or its like in a library."""

    __slots__ = ("options",)

    def __init__(self, options: Keywords) -> None:
        self.options = options

    def default(self, machine: Machine) -> object:
        options = self.options
        factory = options.get("default_factory", options.get("factory"))
        return options["default"] if "default" in options else machine.call(factory, [], {})


class Class(Definition, Value):
    """`fields` are the annotated names, in order, which a dataclass or NamedTuple takes as arguments."""

    def __init__(self, name: str, site: Site | None, bases: Sequence[object], members: dict[str, Any]) -> None:
        super().__init__(name)
        self.site, self.bases, self.members = site, bases, members
        self.fields: list[str] = []
        self.enumerated: dict[str, object] | None = None  # an enum's members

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

    @property
    def all_fields(self) -> list[str]:
        return list(dict.fromkeys(field for current in reversed(self.lineage()) for field in current.fields))

    @property
    def is_dict(self) -> bool:
        return self.extends("dict", "OrderedDict")

    @property
    def is_enum(self) -> bool:
        return self.extends("Enum", "enum.IntFlag")

    @property
    def is_immutable(self) -> bool:
        """Whether its instances are."""
        is_frozen = any(getattr(each, "options", {}).get("frozen") is True for each in self.decorators)
        return is_frozen or self.enumerated is not None or self.extends("NamedTuple")

    @property
    def has_unknown_base(self) -> bool:
        """Whether it inherits methods that are neither evaluated nor a well-known library's."""
        bases = (base for current in self.lineage() for base in current.bases if not isinstance(base, Class))
        packages = (base.path.partition(".") for base in bases if isinstance(base, External))
        return any(dot and package not in LIBRARIES for package, dot, _ in packages)

    def make_members(self, machine: Machine) -> None:
        """An enum's. One that is an integer or a string as well is just that."""
        self.enumerated = {}
        for name, value in list(self.members.items()):
            if name[0] == "_" or isinstance(value, Function):
                continue
            if not self.extends("str", "int", "IntEnum", "StrEnum", "IntFlag"):
                member = Instance(self, 0, {"name": name, "value": value})
                machine.call(self.find("__init__"), [member, *(value if type(value) is tuple else [value])], {})
                value = member
            self.members[name] = self.enumerated[name] = value

    def find(self, name: str) -> Any:
        for current in self.lineage() if self.bases else (self,):
            if name in current.members:
                return current.members[name]
        return MISSING

    def attribute(self, machine: Machine, name: str) -> object:
        member = self.find(name)
        if isinstance(member, Field):
            return member.options.get("default", Unknown())
        if member is MISSING:
            member = machine.libraries.attribute(self, name)
        if isinstance(member, Function) and member.binding == "classmethod":
            return Partial(member, [self], {})
        return (self.name if name == "__name__" else Unknown()) if member is MISSING else member

    def set_attribute(self, machine: Machine, name: str, value: object) -> None:
        self.members[name] = machine.updated(0, self.members.get(name, MISSING), value)

    def call(self, machine: Machine, args: Arguments, keywords: Keywords) -> object:
        if self.enumerated is not None:
            members = self.enumerated.values()
            equal = (
                each for each in members if machine.binary("==", (machine.attribute(each, "value"),), (*args,)) is True
            )
            return next(equal, Unknown())
        initialiser = self.find("__init__")
        if self.extends("TypedDict"):
            return machine.call_external("dict", args, keywords)
        instance = Instance(self, machine.now())
        if (maker := self.find("__new__")) is not MISSING:
            made = machine.call(maker, [self, *args], keywords)
            if not isinstance(made, Instance):
                return made
            instance = made
        if self.is_dict:
            given = (args, keywords) if initialiser is MISSING else ((), {})
            instance.members[_ITEMS] = machine.call_external("dict", *given)
        if initialiser is not MISSING:
            machine.call(initialiser, [instance, *args], keywords)
        elif not self.is_dict:
            self.fill(machine, instance, args, keywords)
        return instance

    def fill(self, machine: Machine, instance: Instance, args: Arguments, keywords: Keywords) -> None:
        """As a dataclass's generated initialiser does."""
        is_record = self.site is None or self.extends("") or any(each.decorators for each in self.lineage())
        declared = {name: self.find(name) for name in self.all_fields if is_record}
        options = {name: each.options if isinstance(each, Field) else {} for name, each in declared.items()}
        positional = [name for name, own in options.items() if own.get("init", True) and not own.get("kw_only")]
        known = next((at for at, each in enumerate(args) if each is SPREAD), len(args))
        given = dict(zip(positional, args[:known], strict=False)) | keywords
        is_hidden = given.pop(SPREAD_KEYWORD, None) is not None or known < len(args)
        for name, default in declared.items():
            if name in given:
                continue
            if is_hidden or default is MISSING:
                given[name] = Unknown(name)
            elif not isinstance(default, Function):
                given[name] = default.default(machine) if isinstance(default, Field) else default
        instance.members.update({name: given[name] for name in declared if name in given} | given)
        if isinstance(finish := self.find("__post_init__"), Function):
            passed_on = [instance.members.pop(each.arg, Unknown()) for each in finish.parameters[1:]]  # `InitVar`s
            machine.call(finish, [instance, *passed_on], {})
        elif self.has_unknown_base and any(getattr(each, "decorators", None) for each in self.members.values()):
            lose_track(machine, instance)  # the library may call them, as validators

    def elements(self, machine: Machine) -> Sequence[object] | None:
        return None if self.enumerated is None else list(self.enumerated.values())

    def item(self, machine: Machine, key: object) -> object:
        if self.enumerated is None:
            return self  # a generic class
        return self.enumerated.get(key, Unknown()) if isinstance(key, str) else Unknown()

    def give_up(self) -> dict[Any, Any]:
        return self.members if self.enumerated is None else {}

    def truth(self) -> bool:
        return True

    def identity(self) -> Hashable:
        return self.name


class Instance(Value):
    """It is `vague` once it may have attributes that are not among its members."""

    __slots__ = ("born", "members", "of", "vague")

    has_state = True

    def __init__(self, of: Class, born: int, members: dict[str, Any] | None = None) -> None:
        self.of, self.born, self.vague = of, born, False
        self.members = members or {}

    def __repr__(self) -> str:
        return f"<{self.of.name} object>"

    @property
    def table(self) -> Table | None:
        """Its items, if it is a dict."""
        return self.members.get(_ITEMS)

    def special(self, machine: Machine, name: str, *args: object) -> Any:
        """The result of a special method, or MISSING if its class has none."""
        method = self.of.find(name)
        return method if method is MISSING else machine.call(method, [self, *args], {})

    def attribute(self, machine: Machine, name: str) -> object:
        if name in self.members:
            return self.members[name]
        member = self.of.find(name)
        if member is not MISSING:
            return bind_member(machine, member, self)
        if name == "__dict__":
            return Names(self, lambda: self.members, self.born)
        if name == "__class__":
            return self.of
        if self.table is not None and (name in self.table or hasattr(dict, name)):
            return self.table[name] if name in self.table else machine.attribute(self.table, name)
        if (modelled := machine.libraries.attribute(self, name)) is not MISSING:
            return modelled
        if name.startswith("assertRaises"):
            return External("pytest.raises")
        if not is_special(name) and (found := self.special(machine, "__getattr__", name)) is not MISSING:
            return found
        return _Inherited(self, name) if self.of.has_unknown_base and not is_special(name) else Unknown(name)

    def set_attribute(self, machine: Machine, name: str, value: object) -> None:
        if self.special(machine, "__setattr__", name, value) is MISSING:
            self.store(machine, name, value)

    def store(self, machine: Machine, name: str, value: object) -> None:
        """What `object.__setattr__` does."""
        declared = self.of.find(name)
        if name == "__dict__":
            if value is not self:  # which makes a dict's keys its attributes
                lose_track(machine, self)
        elif isinstance(declared, Function) and declared.setter:
            machine.call(declared.setter, [self, value], {})
        elif not isinstance(declared, Instance) or declared.special(machine, "__set__", self, value) is MISSING:
            self.members[name] = machine.updated(self.born, self.members.get(name, MISSING), value)

    def delete_attribute(self, machine: Machine, name: str) -> None:
        self.members[name] = Unknown(name)
        if not machine.is_doubtful(self.born):
            del self.members[name]

    def call(self, machine: Machine, args: Arguments, keywords: Keywords) -> object:
        return machine.call(self.attribute(machine, "__call__"), args, keywords)

    def is_code(self) -> bool:
        return not self.of.is_immutable

    def elements(self, machine: Machine) -> Sequence[object] | None:
        if self.of.extends("NamedTuple"):
            return [self.attribute(machine, field) for field in self.of.all_fields]
        iterator = self.special(machine, "__iter__")
        if iterator is MISSING:
            return machine.elements(self.table)
        return machine.elements(iterator) if isinstance(iterator, (list, tuple)) else None

    def mapping(self, machine: Machine) -> Table | None:
        if self.table is not None:
            return self.table
        keys = machine.elements(self.special(machine, "keys"))
        if keys is None or not all(isinstance(key, str) for key in keys):
            return None
        return Table([(key, self.item(machine, key)) for key in keys], machine.now())

    def item(self, machine: Machine, key: object) -> object:
        if (found := self.special(machine, "__getitem__", key)) is not MISSING:
            return found
        if self.table is not None:
            return Unknown() if isinstance(key, str) and key in self.members else machine.item(self.table, key)
        return machine.item(tuple(self.elements(machine) or ()), key) if self.of.extends("NamedTuple") else Unknown()

    def set_item(self, machine: Machine, key: object, value: object) -> None:
        if self.special(machine, "__setitem__", key, value) is not MISSING:
            return
        machine.call(machine.attribute(self.table, "__setitem__"), [key, value], {})
        if isinstance(key, str) and key in self.members:  # its keys may be its attributes too
            self.members[key] = Unknown(key)

    def holds(self, machine: Machine, member: object) -> object:
        found = self.special(machine, "__contains__", member)
        return NotImplemented if found is MISSING else found

    def length(self, machine: Machine) -> object:
        return Unknown() if (found := self.special(machine, "__len__")) is MISSING else found

    def binary(self, machine: Machine, op: str, other: object, reflected: bool) -> object:
        found = self.special(machine, f"__{'r' * reflected}{_OPERATOR_METHODS.get(op)}__", other)
        if found is MISSING and op == "+" and self.of.extends("NamedTuple"):
            own = tuple(self.elements(machine) or ())
            return machine.binary(op, other, own) if reflected else machine.binary(op, own, other)
        return NotImplemented if found is MISSING else found

    def in_place(self, machine: Machine, op: str, other: object) -> object:
        found = self.special(machine, f"__i{_OPERATOR_METHODS.get(op)}__", other)
        return NotImplemented if found is MISSING else found

    def enter(self, machine: Machine) -> object:
        return self if (found := self.special(machine, "__enter__")) is MISSING else found

    def leave(self, machine: Machine) -> None:
        self.special(machine, "__exit__", None, None, None)

    def note_unknown_names(self) -> None:
        self.vague = True
        for each in self.of.lineage():
            for name, member in each.members.items():
                if not (isinstance(member, Value) and member.is_code()) and not is_special(name):
                    self.members.setdefault(name, Unknown(name))

    def give_up(self) -> dict[Any, Any]:
        if self.of.is_immutable:
            return self.members.copy()  # what they hold may still change
        self.note_unknown_names()
        return self.members

    def truth(self) -> bool | None:
        return True if self.of.find("__bool__") is MISSING and self.of.find("__len__") is MISSING else None

    def identity(self) -> Hashable:
        return _shallow(self, 3)


def _shallow(value: object, depth: int) -> Hashable:
    """Stops short of deeply nested objects, which may refer back to their holder."""
    if isinstance(value, Instance):
        return value.of.name, _shallow(value.members, depth)
    if isinstance(value, (tuple, list, dict)):
        parts = list(value.values() if isinstance(value, dict) else value) if depth else []
        return tuple([_shallow(part, depth - 1 if len(parts) <= 16 else 0) for part in parts[:64]])
    return "?" if isinstance(value, Value) and value.is_code() else identity_of(value)


class _Inherited(Unknown):
    """An attribute from a base class that is not evaluated. If it is a method, it may change the instance."""

    __slots__ = ("instance",)

    def __init__(self, instance: Instance, name: str) -> None:
        super().__init__(name)
        self.instance = instance

    def call(self, machine: Machine, args: Arguments, keywords: Keywords) -> object:
        return machine.call_unknown(self, [*args, self.instance], keywords)


def bind_member(machine: Machine, member: object, instance: Instance) -> object:
    if (
        isinstance(member, Instance)
        and (got := member.special(machine, "__get__", instance, instance.of)) is not MISSING
    ):
        return got
    if isinstance(member, Field):
        return member.default(machine)
    if isinstance(member, Managed):
        return Partial(member, [instance], {})
    if not isinstance(member, Function) or member.binding == "staticmethod":
        return member
    if member.binding == "property":
        return machine.call(member, [instance], {})
    return Partial(member, [instance.of if member.binding == "classmethod" else instance], {})


class Super(Value):
    __slots__ = ("instance", "owner")

    def __init__(self, owner: Class, instance: Instance | Class) -> None:
        self.owner, self.instance = owner, instance

    def attribute(self, machine: Machine, name: str) -> object:
        instance = self.instance
        lineage = (instance if isinstance(instance, Class) else instance.of).lineage()
        for base in lineage[lineage.index(self.owner) + 1 :] if self.owner in lineage else ():
            if name not in base.members:
                continue
            if isinstance(instance, Instance):
                return bind_member(machine, base.members[name], instance)
            return base.members[name] if name == "__new__" else Partial(base.members[name], [instance], {})
        if name == "__new__" and not self.owner.extends(""):
            return External("object.__new__")
        if not isinstance(instance, Instance):
            return Unknown()
        if name == "__setattr__":
            return Partial(External("object.__setattr__"), [instance], {})
        if instance.table is not None and hasattr(dict, name):
            return machine.attribute(instance.table, "update" if name == "__init__" else name)
        if name == "__init__":
            return Native(self._initialise)
        return Unknown()

    def _initialise(self, machine: Machine, args: Arguments, keywords: Keywords) -> object:
        """By a dataclass, or by a library's class, which may make attributes of its keywords."""
        instance = self.instance
        record = next((each for each in self.owner.lineage()[1:] if each.fields), None)
        if isinstance(instance, Instance) and record:
            record.fill(machine, instance, args, keywords)
        elif isinstance(instance, Instance):
            instance.members.update({name: Unknown(name) for name in keywords if name != SPREAD_KEYWORD})
        return machine.call_unknown(External("object.__init__"), args, keywords)


class Module(Value):
    """A file of the checked project. `definitions` are its top-level functions and classes, before decoration."""

    __slots__ = ("definitions", "scope", "source")

    def __init__(self, source: SourceFile, name: str) -> None:
        self.source = source
        self.scope = Scope(None, {"__name__": name, "__file__": str(source.path)})
        self.definitions: list[Function | Class] = []

    def attribute(self, machine: Machine, name: str) -> object:
        if name == "__dict__":
            return Names(self, lambda: self.scope.names, 0)
        return self.scope.names[name] if name in self.scope.names else machine.libraries.attribute(self, name)

    def set_attribute(self, machine: Machine, name: str, value: object) -> None:
        self.scope.names[name] = machine.updated(0, self.scope.names.get(name, MISSING), value)

    def is_code(self) -> bool:
        return True

    def give_up(self) -> dict[Any, Any]:
        return self.scope.names

    def truth(self) -> bool:
        return True
