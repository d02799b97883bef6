"""What an expression evaluates to.

A known value is the Python value itself (lists, dicts and sets are `Items`, `Table` and `Members`); a symbolic integer
is an `Expr`; everything else is a `Value`.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from tl_lint.base.source import Site
from tl_lint.ir.symbolic import Expr, Index

if TYPE_CHECKING:
    from tl_lint.python.machine import Machine
    from tl_lint.python.trace import Activation

Arguments = Sequence[Any]
Keywords = dict[str, Any]
Handler = Callable[["Machine", Arguments, Keywords], object]

ASCEND_950_PACKAGE = "tilelang.ascend"
DSL_DECLARATIONS = frozenset({"T.Tensor", "T.Buffer", "T.prim_func", "T.macro"})
SCALARS = frozenset({int, float, bool, str, bytes, type(None), type(...)})


class Value:
    """An object that the evaluator models. Whatever a subclass leaves out is unknown."""

    __slots__ = ()

    def attribute(self, machine: Machine, name: str) -> object:
        return Unknown()

    def set_attribute(self, machine: Machine, name: str, value: object) -> None:
        pass

    def call(self, machine: Machine, args: Arguments, keywords: Keywords) -> object:
        return Unknown()

    def item(self, machine: Machine, key: object) -> object:
        return Unknown()

    def set_item(self, machine: Machine, key: object, value: object) -> None:
        pass

    def binary(self, machine: Machine, op: str, other: object, reflected: bool) -> object:
        """`op` is the operator's spelling, comparisons included. NotImplemented lets the other operand answer."""
        return NotImplemented

    def in_place(self, machine: Machine, op: str, other: object) -> object:
        return NotImplemented

    def unary(self, machine: Machine, op: str) -> object:
        return Unknown()

    def truth(self) -> bool | None:
        return None

    def length(self, machine: Machine) -> object:
        return Unknown()

    def elements(self, machine: Machine) -> Sequence[object] | None:
        return None

    def unpack(self, machine: Machine, count: int) -> Sequence[object] | None:
        """The elements, given that the program expects `count` of them."""
        return self.elements(machine)

    def is_instance(self, class_name: str) -> bool | None:
        return None

    def join(self, machine: Machine, other: object) -> object:
        """A value that stands for this one or `other`, after a branch that could go either way."""
        return NotImplemented

    def enter(self, machine: Machine) -> object:
        return self

    def leave(self, machine: Machine) -> None:
        pass

    def identity(self) -> Hashable:
        """Equal for values that make the same kernel."""
        return "?"


class Derivation(NamedTuple):
    op: str
    operands: tuple[object, ...]
    site: Site
    activation: Activation


class Unknown(Value):
    """Typed by use: the same unknown gives the same symbol as an integer, and the same tensor as a tensor."""

    __slots__ = ("derivation", "index", "name", "parts", "tensor")

    def __init__(self, name: str = "?", derivation: Derivation | None = None) -> None:
        self.name = name
        self.derivation = derivation
        self.index: Index | None = None
        self.tensor: Value | None = None
        self.parts: dict[Hashable, object] | None = None

    def __repr__(self) -> str:
        return f"<unknown {self.name}>"

    def part(self, key: Hashable, name: str = "?") -> object:
        """The one unknown that an attribute, item or test of this value gives each time."""
        if self.parts is None:
            self.parts = {}
        if key not in self.parts:
            self.parts[key] = Unknown(name)
        return self.parts[key]

    def attribute(self, machine: Machine, name: str) -> object:
        tensor = machine.tensors.implied_by_attribute(self, name)
        return tensor.attribute(machine, name) if tensor else self.part(name, name)

    def set_attribute(self, machine: Machine, name: str, value: object) -> None:
        self.parts = {**(self.parts or {}), name: value}

    def call(self, machine: Machine, args: Arguments, keywords: Keywords) -> object:
        return machine.call_unknown(self, args, keywords)

    def item(self, machine: Machine, key: object) -> object:
        if tensor := machine.tensors.implied_by_index(self, key):
            return tensor.item(machine, key)
        return self.part(("item", key)) if type(key) in (int, str) else Unknown()

    def set_item(self, machine: Machine, key: object, value: object) -> None:
        if tensor := machine.tensors.implied_by_index(self, key):
            tensor.set_item(machine, key, value)
        self.parts = None


class External(Value):
    """A name from a module that is not evaluated, by its canonical dotted path: `torch.cat`, `T.copy`, `len`."""

    __slots__ = ("dsl_name", "members", "path")

    def __init__(self, path: str) -> None:
        self.path = path
        self.members: dict[str, object] = {}
        self.dsl_name = path[2:] if path.startswith("T.") and path not in DSL_DECLARATIONS else None

    def __repr__(self) -> str:
        return self.path

    def __eq__(self, other: object) -> bool:
        return isinstance(other, External) and self.path == other.path

    def __hash__(self) -> int:
        return hash(self.path)

    def attribute(self, machine: Machine, name: str) -> object:
        path = f"{self.path}.{name}"
        member = machine.external(path)
        if not path.startswith(ASCEND_950_PACKAGE):  # whose use each file must note for itself
            self.members[name] = member
        return member

    def call(self, machine: Machine, args: Arguments, keywords: Keywords) -> object:
        return machine.call_external(self.path, args, keywords)

    def item(self, machine: Machine, key: object) -> object:
        return machine.call_external(f"{self.path}[]", [key], {})

    def identity(self) -> Hashable:
        return self


class Native(Value):
    """A callable that the evaluator implements itself, such as a bound method of a modelled object."""

    __slots__ = ("handler",)

    def __init__(self, handler: Handler) -> None:
        self.handler = handler

    def call(self, machine: Machine, args: Arguments, keywords: Keywords) -> object:
        return self.handler(machine, args, keywords)

    def truth(self) -> bool:
        return True


class Items(list[Any]):
    """A list. It is `vague` once it may hold other items, after a change on a path that may not be taken."""

    __slots__ = ("born", "vague")

    def __init__(self, items: Iterable[object], born: int, vague: bool = False) -> None:
        self.extend(items)
        self.born, self.vague = born, vague


class Table(dict[Any, Any]):
    """A dict. It is `vague` once it may hold other keys. `key_sites` has the keys written in a display."""

    __slots__ = ("born", "key_sites", "vague")

    def __init__(self, pairs: Iterable[tuple[Any, Any]], born: int, vague: bool = False) -> None:
        super().__init__(pairs)
        self.born, self.vague = born, vague
        self.key_sites: dict[Any, Site] = {}


class Members(set[Any]):
    """A set. It is `vague` once it may hold other members."""

    __slots__ = ("born", "vague")

    def __init__(self, members: Iterable[object], born: int, vague: bool = False) -> None:
        super().__init__(members)
        self.born, self.vague = born, vague


_CONTAINERS = frozenset({tuple, list, dict, set, Items, Table, Members})


def is_known(value: object, budget: int = 2_000) -> bool:
    """Whether Python's own operations can be applied to it: plain data throughout, and not too much."""
    if type(value) in SCALARS:
        return True
    pending: list[Any] = [value]
    while pending:
        current = pending.pop()
        kind = type(current)
        if kind not in _CONTAINERS:
            if kind is range or kind in SCALARS:
                continue
            return False
        budget -= len(current)
        if budget < 0 or getattr(current, "vague", False):
            return False
        parts = [*current, *current.values()] if kind is Table or kind is dict else current
        if not SCALARS.issuperset(map(type, parts)):
            pending += parts
    return True


def identity_of(value: object, depth: int = 3) -> Hashable:
    """A key that is equal for arguments that make the same kernel."""
    if type(value) is int or type(value) is str:
        return value
    if type(value) in SCALARS or type(value) is Expr:
        return repr(value)
    if isinstance(value, Value):
        return value.identity()
    if isinstance(value, dict):
        value = tuple(value.items())
    return identities_of(value[:64], depth - 1) if isinstance(value, (tuple, list)) and depth else "?"


def identities_of(values: Iterable[object], depth: int = 3) -> tuple[Hashable, ...]:
    keys: list[Hashable] = []
    for value in values:
        keys.append(value if type(value) is int or type(value) is str else identity_of(value, depth))
    return tuple(keys)
