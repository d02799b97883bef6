"""Dataclasses, named tuples, enums, `collections` and `copy`."""

from collections.abc import Callable
from typing import Any

from tl_lint.python import limits
from tl_lint.python.containers import few_elements
from tl_lint.python.machine import Machine
from tl_lint.python.namespaces import MappingView
from tl_lint.python.objects import Class, Field, Instance
from tl_lint.python.scope import MISSING
from tl_lint.python.values import (
    SCALARS,
    SPREAD_KEYWORD,
    Arguments,
    External,
    Handler,
    Items,
    Keywords,
    Members,
    Native,
    Table,
    Unknown,
    Value,
    table_of,
)


def namespace(machine: Machine, args: Arguments, keywords: Keywords) -> Instance:
    made = Instance(Class("Namespace", None, (), {}), machine.now(), dict(keywords))
    made.vague = made.members.pop(SPREAD_KEYWORD, None) is not None
    return made


def _names(machine: Machine, given: object) -> list[str] | None:
    names = given.replace(",", " ").split() if isinstance(given, str) else few_elements(machine, given)
    firsts = [each[0] if isinstance(each, tuple) and each else each for each in names or ()]
    return [name for name in firsts if isinstance(name, str)] if set(map(type, firsts)) == {str} else None


def _record_class(*bases: object) -> Handler:
    def handler(machine: Machine, args: Arguments, keywords: Keywords) -> object:
        fields = _names(machine, args[1] if len(args) > 1 else keywords.get("field_names"))
        defaults = few_elements(machine, keywords.get("defaults") or ())
        if fields is None or defaults is None:
            return Unknown()
        made = Class("record", None, bases, dict(zip(reversed(fields), reversed(defaults), strict=False)))
        made.fields = fields
        return made

    return handler


def _enum(base: str) -> Handler:
    def handler(machine: Machine, args: Arguments, keywords: Keywords) -> object:
        members = machine.call_external("dict", args[1:2], {})
        if not isinstance(members, Table) or members.vague or set(map(type, members)) != {str}:
            return Unknown()
        made = Class("enum", None, [External(base)], dict(members))
        made.make_members(machine)
        return made

    return handler


def member(machine: Machine, owner: object, name: str) -> object:
    """What a named tuple, an enum or a pydantic model inherits, or MISSING."""
    of = owner.of if isinstance(owner, Instance) else owner
    if not isinstance(of, Class):
        return MISSING
    if name == "__members__" and of.enumerated is not None:
        return Table(of.enumerated.items(), machine.now())
    if name == "__dataclass_fields__":
        return Table(zip(of.all_fields, _fields(machine, [of], {}), strict=True), machine.now())
    if not of.extends("NamedTuple", "BaseModel"):
        return MISSING
    if name == "_fields":
        return tuple(of.all_fields)
    if name == "_make":
        return Native(lambda _, args, __: _make(machine, of, args))
    if name in ("_asdict", "model_dump", "dict"):
        return Native(lambda _, args, keywords: Unknown() if args or keywords else _as_table(machine, owner))
    return Native(lambda _, __, keywords: _replace(machine, [owner], keywords)) if name == "_replace" else MISSING


def _make(machine: Machine, of: Class, args: Arguments) -> object:
    values = few_elements(machine, args[0]) if args else None
    return Unknown() if values is None else of.call(machine, values, {})


def _as_table(machine: Machine, record: object) -> Table | Unknown:
    if not isinstance(record, Instance):
        return Unknown()
    return Table([(name, record.attribute(machine, name)) for name in record.of.all_fields], machine.now())


def _as_tuple(machine: Machine, record: object) -> object:
    return tuple(table.values()) if isinstance(table := _as_table(machine, record), Table) else table


def _fields(machine: Machine, args: Arguments, keywords: Keywords) -> Any:
    of = args[0].of if args and isinstance(args[0], Instance) else args[0] if args else None
    if not isinstance(of, Class):
        return Unknown()
    described = ({"name": name, "default": of.attribute(machine, name), "type": Unknown()} for name in of.all_fields)
    return tuple(namespace(machine, (), each) for each in described)


def _replace(machine: Machine, args: Arguments, keywords: Keywords) -> object:
    record = args[0] if args else None
    if not isinstance(record, Instance):
        return Unknown()
    declared = {name: record.of.find(name) for name in record.of.all_fields}
    kept = [name for name, each in declared.items() if not isinstance(each, Field) or each.options.get("init", True)]
    old = {} if SPREAD_KEYWORD in keywords else {name: record.attribute(machine, name) for name in kept}
    return record.of.call(machine, [], old | keywords)


class _Copier:
    """Copies containers and instances to a depth. `convert` may turn an instance into something else first."""

    def __init__(self, machine: Machine, convert: Callable[[Machine, object], object] | None = None) -> None:
        self.machine, self.convert, self.left = machine, convert, limits.CONTAINER_ITEMS

    def copy(self, value: Any, depth: int) -> object:
        machine = self.machine
        if type(value) in SCALARS or not depth:
            return value
        self.left -= len(value) + 1 if isinstance(value, (tuple, list, dict, set)) else 1
        machine.steps += 1
        if self.left < 0 or machine.steps > machine.step_limit:
            return Unknown()
        if isinstance(value, Instance) and self.convert and value.of.fields and not value.of.extends("NamedTuple"):
            value = self.convert(machine, value)
        if isinstance(value, (tuple, Items)):
            parts = [self.copy(part, depth - 1) for part in value]
            return tuple(parts) if isinstance(value, tuple) else Items(parts, machine.now(), value.vague)
        if isinstance(value, Table):
            table = machine.merged(value)
            table.factory = value.factory
            table.update({key: self.copy(part, depth - 1) for key, part in value.items()})
            return table
        if isinstance(value, Instance) and value.of.enumerated is None:
            members = {name: self.copy(part, depth - 1) for name, part in value.members.items()}
            made = Instance(value.of, machine.now(), members)
            made.vague = value.vague
            return made
        if isinstance(value, Members):
            return Members(value, machine.now(), value.vague)
        is_shared = not isinstance(value, Value) or isinstance(value, Instance) or value.is_code()
        return value if is_shared or value.identity() != "?" else Unknown()


def _copying(depth: int, convert: Callable[[Machine, object], object] | None = None) -> Handler:
    return lambda machine, args, _: _Copier(machine, convert).copy(args[0], depth) if args else Unknown()


def _default_dict(machine: Machine, args: Arguments, keywords: Keywords) -> object:
    table = machine.call_external("dict", args[1:], keywords)
    if isinstance(table, Table) and args:
        table.factory = args[0]
    return table


class Chain(MappingView):
    __slots__ = ("maps",)

    has_state = True

    def __init__(self, maps: Arguments) -> None:
        self.maps = maps

    def mapping(self, machine: Machine) -> Table:
        tables = (table_of(machine, each) for each in reversed(self.maps))
        return machine.merged(*(Table((), 0, vague=True) if each is None else each for each in tables))

    def attribute(self, machine: Machine, name: str) -> object:
        if name in ("get", "keys", "values", "items"):
            return machine.attribute(self.mapping(machine), name)
        return machine.attribute(self.maps[0], name) if name in ("update", "__setitem__", "pop") else Unknown()

    def give_up(self) -> dict[Any, Any]:
        return {"first": self.maps[0]}


class Dataclass(Value):
    """`dataclass(...)`, which leaves its class as it is."""

    __slots__ = ("options",)

    def __init__(self, options: Keywords) -> None:
        self.options = options

    def call(self, machine: Machine, args: Arguments, keywords: Keywords) -> object:
        return args[0] if args else self


def _field(machine: Machine, args: Arguments, keywords: Keywords) -> Field:
    return Field({"default": args[0], **keywords} if args and args[0] is not ... else keywords)


HANDLERS: dict[str, Handler] = {
    "copy.copy": _copying(1),
    "copy.deepcopy": _copying(16),
    "dataclasses.dataclass": lambda machine, args, keywords: args[0] if args else Dataclass(keywords),
    "dataclasses.make_dataclass": _record_class(),
    "dataclasses.fields": _fields,
    **dict.fromkeys(("dataclasses.replace", "copy.replace", "attr.evolve", "attrs.evolve"), _replace),
    **dict.fromkeys(("dataclasses.asdict", "attr.asdict", "attrs.asdict"), _copying(16, _as_table)),
    **dict.fromkeys(("dataclasses.astuple", "attr.astuple", "attrs.astuple"), _copying(16, _as_tuple)),
    **dict.fromkeys(("dataclasses.field", "attrs.field", "attr.field", "attr.ib", "pydantic.Field"), _field),
    **dict.fromkeys(("collections.namedtuple", "typing.NamedTuple"), _record_class(External("typing.NamedTuple"))),
    **{path: _enum(path) for path in ("enum.Enum", "enum.IntEnum")},
    "typing.TypedDict": lambda machine, *_: machine.external("dict"),
    "collections.OrderedDict": lambda machine, args, keywords: machine.call_external("dict", args, keywords),
    "collections.defaultdict": _default_dict,
    "collections.ChainMap": lambda machine, args, _: Chain(args or [machine.merged()]),
    "collections.deque": lambda machine, args, keywords: (
        Unknown() if keywords or len(args) > 1 else machine.call_external("list", args, {})
    ),
    "types.SimpleNamespace": namespace,
}
