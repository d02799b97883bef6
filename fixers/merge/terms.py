"""Values that stand for tensors while a comparison is evaluated, and remember what was done to them.

Every element is taken to be finite and the shapes to be equal, because the inline check tests both itself.
The probe makes the terms of a two-gate check, which are in `measures`. Whatever is not part of one gives `Opaque`.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from tl_lint.python.machine import Library, Machine
from tl_lint.python.values import Arguments, Keywords, Native, Value

from .literals import dtype_name

MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "==": "==", "!=": "!="}
_LOSSLESS = {"cpu", "npu", "detach", "clone", "contiguous", "float", "double", "numpy", "nan_to_num", "item"}
_WIDE = {"float32", "float64"}
_PREDICATES = {"isfinite": True, "isnan": False, "isinf": False, "isposinf": False, "isneginf": False}


class Operand(NamedTuple):
    """A tensor of the case: `name`, or `name[0]` and so on. `origin` tells successive values of one name apart."""

    name: str
    keys: tuple[int | str, ...]
    origin: Hashable


class Criterion(NamedTuple):
    """`ratio` of the elements are within `atol + rtol * |golden|`. With no ratio, the largest error is in `atol`."""

    actual: Operand
    golden: Operand
    atol: float
    rtol: float
    ratio: float | None


class Examiner(Library, ABC):
    """Every criterion is met, except those in `missed`. `lost` says that something was not understood."""

    watches = True

    def __init__(self, machine: Machine) -> None:
        super().__init__(machine)
        self.missed: frozenset[Criterion] = frozenset()
        self.consulted: dict[Criterion, None] = {}
        self.lost = False

    def is_met(self, criterion: Criterion) -> bool:
        self.consulted[criterion] = None
        return criterion not in self.missed

    def give_up(self) -> None:
        self.lost = True

    def note_doubt(self) -> None:
        self.give_up()

    @abstractmethod
    def method(self, name: str, args: Arguments, keywords: Keywords) -> object:
        """A torch function, or the method of that name on the first argument."""

    # Where a check starts

    @abstractmethod
    def mask(self, value: bool) -> Term: ...

    @abstractmethod
    def element_count(self) -> Term: ...

    @abstractmethod
    def magnitude(self, operand: Operand) -> Term: ...

    @abstractmethod
    def compared(self, op: str, left: Operand, right: Operand) -> Term:
        """`op` is `-`, `==` or `!=`."""


@dataclass(eq=False, repr=False)
class Term(Value):
    """`alias` is the term as a tensor in its own right, once a variable holds it."""

    probe: Examiner
    alias: Leaf | None = field(default=None, init=False)

    is_derived = False  # so that changing it in place leaves the compared tensors alone

    @property
    def opaque(self) -> Opaque:
        return Opaque(self.probe)

    def attribute(self, machine: Machine, name: str) -> object:
        if name == "shape":
            return Shape(self.probe)
        if name == "data":
            return self
        if name in ("dtype", "device", "ndim", "T", "values"):
            return self.alias.attribute(machine, name) if self.alias else self.opaque
        return Native(
            lambda machine, args, keywords: self.probe.method(name.replace("__", ""), [self, *args], keywords)
        )

    def apply(self, name: str, args: Arguments) -> object:
        """A method, or the torch function of that name."""
        if name.endswith("_"):
            self.probe.give_up()
        if name in _LOSSLESS or (name == "to" and all(map(_keeps_values, args))):
            return self
        if name in _PREDICATES:
            return self.probe.mask(_PREDICATES[name])
        if name in ("numel", "nelement"):
            return self.probe.element_count()
        if name == "size" and not args:
            return Shape(self.probe)
        return self.alias.apply(name, args) if self.alias else self.opaque

    def item(self, machine: Machine, key: object) -> object:
        return self if isinstance(key, Term) and key.selects_all() else self.opaque

    def selects_all(self) -> bool:
        """Whether, as an index, it keeps every element."""
        return False

    def set_item(self, machine: Machine, key: object, value: object) -> None:
        self.probe.give_up()

    def in_place(self, machine: Machine, op: str, other: object) -> object:
        if not self.is_derived:
            self.probe.give_up()
        return NotImplemented

    def binary(self, machine: Machine, op: str, other: object, reflected: bool) -> object:
        if reflected and op in MIRRORED:
            op, reflected = MIRRORED[op], False
        result = self.combine(op, other, reflected)
        if result is None and isinstance(other, Term):
            result = other.combine(MIRRORED.get(op, op), self, op not in MIRRORED)
        if result is None and self.alias and isinstance(other, Term) and other.alias and op in ("-", "==", "!="):
            left, right = (other.alias, self.alias) if reflected else (self.alias, other.alias)
            return self.probe.compared(op, left.operand, right.operand)
        return self.opaque if result is None else result

    def combine(self, op: str, other: Any, reflected: bool) -> object:
        return None

    def unary(self, machine: Machine, op: str) -> object:
        return self.opaque

    def truth(self) -> bool | None:
        self.probe.give_up()
        return None

    def is_instance(self, class_name: str) -> bool | None:
        return self.alias.is_instance(class_name) if self.alias else None


class Opaque(Term):
    is_derived = True

    def apply(self, name: str, args: Arguments) -> object:
        if name.endswith("_"):
            self.probe.give_up()
        return self


class Leaf(Term):
    """`value` is what the tensor model knows of it."""

    def __init__(self, probe: Examiner, operand: Operand, value: object) -> None:
        super().__init__(probe)
        self.operand, self.value, self.alias = operand, value, self

    def attribute(self, machine: Machine, name: str) -> object:
        if name in ("dtype", "device", "ndim", "is_floating_point", "dim"):
            return machine.attribute(self.value, name)
        return self.opaque if name in ("T", "values") else super().attribute(machine, name)

    def apply(self, name: str, args: Arguments) -> object:
        probe = self.probe
        if name == "abs":
            return probe.magnitude(self.operand)
        if name in ("is_floating_point", "is_tensor"):
            return probe.machine.call_external(f"torch.{name}", [self.value], {})
        is_widening = name in ("int", "long") or (name == "to" and set(map(dtype_name, args)) <= {"int32", "int64"})
        if is_widening and self.dtype in ("int8", "uint8", "int16", "int32"):
            return self
        if name == "item" or not (name in _LOSSLESS or name in _PREDICATES or name in ("to", "numel", "size")):
            return Term(probe).apply(name, args) if name.endswith("_") else self.opaque
        result = Term(probe).apply(name, args)
        if type(result) is not Term:
            return result
        return Leaf(probe, self.operand, probe.machine.call(probe.machine.attribute(self.value, name), args, {}))

    @property
    def dtype(self) -> str | None:
        return dtype_name(self.probe.machine.attribute(self.value, "dtype"))

    def item(self, machine: Machine, key: object) -> object:
        if isinstance(key, (int, str)):
            operand = self.operand._replace(keys=(*self.operand.keys, key))
            return Leaf(self.probe, operand, machine.item(self.value, key))
        return super().item(machine, key)

    def unpack(self, machine: Machine, count: int) -> Sequence[object]:
        return [self.item(machine, at) for at in range(count)]

    def is_instance(self, class_name: str) -> bool | None:
        return self.value.is_instance(class_name) if isinstance(self.value, Value) else None


class Shape(Term):
    def combine(self, op: str, other: Any, reflected: bool) -> object:
        return op == "==" if isinstance(other, Shape) and op in ("==", "!=") else None


def is_number(value: object) -> bool:
    return type(value) in (int, float)


def _keeps_values(target: object) -> bool:
    return dtype_name(target) in _WIDE or (isinstance(target, str) and target.startswith(("cpu", "npu")))


def has_terms(args: Sequence[object], keywords: Keywords) -> bool:
    return any(isinstance(each, Term) for each in (*args, *keywords.values()))
