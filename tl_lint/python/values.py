"""What an expression evaluates to.

A known value is the Python value itself (lists, dicts and sets are `Items`, `Table` and `Members`); a symbolic integer
is an `Expr`; everything else is a `Value`.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, NamedTuple, TypeVar

from tl_lint.base.source import Site
from tl_lint.ir.symbolic import Expr, Index
from tl_lint.python.data import Arguments as Arguments
from tl_lint.python.data import Items as Items
from tl_lint.python.data import Keywords as Keywords
from tl_lint.python.data import Members as Members
from tl_lint.python.data import Table as Table
from tl_lint.python.machine import Machine
from tl_lint.python.scope import MISSING
from tl_lint.python.trace import Activation

Handler = Callable[[Machine, Arguments, Keywords], object]
Result = TypeVar("Result")

SCALARS = frozenset({int, float, bool, str, bytes, type(None), type(...)})


class Value:
    """An object that the evaluator models. Whatever a subclass leaves out is unknown."""

    __slots__ = ()

    has_state = False  # code that is handed it along with other values may change it

    def attribute(self, machine: Machine, name: str) -> object:
        return Unknown()

    def set_attribute(self, machine: Machine, name: str, value: object) -> None:
        pass

    def delete_attribute(self, machine: Machine, name: str) -> None:
        self.set_attribute(machine, name, Unknown(name))

    def call(self, machine: Machine, args: Arguments, keywords: Keywords) -> object:
        return Unknown()

    def is_code(self) -> bool:
        """Whether it is there to be called, as against a setting or data."""
        return type(self).call is not Value.call and bool(self.truth())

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

    def mapping(self, machine: Machine) -> Table | None:
        """What `**` makes of it."""
        return None

    def holds(self, machine: Machine, member: object) -> object:
        """The answer of `in`. NotImplemented leaves that to its elements."""
        return NotImplemented

    def unpack(self, machine: Machine, count: int) -> Sequence[object] | None:
        """The elements, given that the program expects `count` of them."""
        return self.elements(machine)

    def is_instance(self, class_name: str) -> bool | None:
        return None

    def join(self, machine: Machine, other: object) -> object:
        """A value that stands for this one or `other`, after a branch that could go either way."""
        return NotImplemented

    def widened(self, machine: Machine) -> Value | None:
        """What is left of it in a name that a loop may have reassigned any number of times."""
        return None

    def forget(self, machine: Machine) -> None:
        """Code that was passed over may have changed it."""

    def give_up(self) -> dict[Any, Any]:
        """Code that is not followed has got hold of it. Returns the slots which that code may assign."""
        return {}

    def note_unknown_names(self) -> None:
        """Attributes whose names are not known may have been set on it."""

    def around(self, machine: Machine, inside: Callable[[object], Result]) -> Result | None:
        """Runs the body of a `with` statement."""
        value = self.enter(machine)
        try:
            return inside(value)
        finally:
            self.leave(machine)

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
    """Typed by use: the same unknown gives the same symbol as an integer, and keeps what a model `implied`."""

    __slots__ = ("derivation", "implied", "index", "name", "parts")

    def __init__(self, name: str = "?", derivation: Derivation | None = None) -> None:
        self.name = name
        self.derivation = derivation
        self.index: Index | None = None
        self.implied: Value | None = None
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
        found = machine.libraries.attribute(self, name)
        return self.part(name, name) if found is MISSING else found

    def set_attribute(self, machine: Machine, name: str, value: object) -> None:
        is_doubtful = machine.is_doubtful(0) and type(value) in SCALARS
        self.parts = {**(self.parts or {}), name: Unknown(name) if is_doubtful else value}

    def call(self, machine: Machine, args: Arguments, keywords: Keywords) -> object:
        return machine.call_unknown(self, args, keywords)

    def item(self, machine: Machine, key: object) -> object:
        if isinstance(implied := machine.libraries.indexed(self, key), Value):
            return implied.item(machine, key)
        return self.part(("item", key)) if type(key) in (int, str) else Unknown()

    def set_item(self, machine: Machine, key: object, value: object) -> None:
        if isinstance(implied := machine.libraries.indexed(self, key), Value):
            implied.set_item(machine, key, value)
        self.parts = None

    def give_up(self) -> dict[Any, Any]:
        return {} if self.implied else self.parts or {}

    def widened(self, machine: Machine) -> Value | None:
        return self.implied and self.implied.widened(machine)

    def forget(self, machine: Machine) -> None:
        if self.implied:
            self.implied.forget(machine)


# Stands in an argument list for a `*` or `**` whose contents are unknown.
SPREAD = Unknown("*")
SPREAD_KEYWORD = "**"


class External(Value):
    """A name from a module that is not evaluated, by its canonical dotted path: `math.ceil`, `len`."""

    __slots__ = ("_members", "is_own_class", "path")

    def __init__(self, path: str, is_own_class: bool = False) -> None:
        self.path = path
        self.is_own_class = is_own_class  # a class of which no plain data is an instance
        self._members: dict[str, object] = {}

    def __repr__(self) -> str:
        return self.path

    def __eq__(self, other: object) -> bool:
        return isinstance(other, External) and self.path == other.path

    def __hash__(self) -> int:
        return hash(self.path)

    def attribute(self, machine: Machine, name: str) -> object:
        if name not in self._members:
            self._members[name] = machine.external(f"{self.path}.{name}")
        return self._members[name]

    def set_attribute(self, machine: Machine, name: str, value: object) -> None:
        if (self.path, name) == ("sys", "argv"):
            machine.set_external("sys.argv", value)
            self._members.pop(name, None)

    def is_code(self) -> bool:
        return True

    def call(self, machine: Machine, args: Arguments, keywords: Keywords) -> object:
        return machine.libraries.call(self.path, args, keywords)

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


_CONTAINERS = frozenset({tuple, list, dict, set, Items, Table, Members})


def table_of(machine: Machine, value: object) -> Table | None:
    return value if isinstance(value, Table) else value.mapping(machine) if isinstance(value, Value) else None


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
    return tuple([identity_of(value, depth) for value in values])
