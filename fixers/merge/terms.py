"""Values that stand for tensors while a comparison is evaluated, and remember what was done to them.

Every element is taken to be finite and the shapes to be equal, because the inline check tests both itself.
Whatever is not part of a two-gate check gives `Opaque`.
"""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from tl_lint.evaluate.machine import Machine
from tl_lint.evaluate.operators import ORDERINGS
from tl_lint.evaluate.values import Arguments, Keywords, Native, Value

from .literals import dtype_name

if TYPE_CHECKING:
    from .probe import Probe

_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "==": "==", "!=": "!="}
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


class Term(Value):
    """`alias` is the term as a tensor in its own right, once a variable holds it."""

    alias: Leaf | None = None

    def __init__(self, probe: Probe) -> None:
        self.probe = probe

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
            lambda machine, args, keywords: self.probe.operate(name.replace("__", ""), [self, *args], keywords)
        )

    def apply(self, name: str, args: Arguments) -> object:
        """A method, or the torch function of that name."""
        if name.endswith("_"):
            self.probe.give_up()
        if name in _LOSSLESS or (name == "to" and all(map(_keeps_values, args))):
            return self
        if name in _PREDICATES:
            return Filled(self.probe, _PREDICATES[name])
        if name in ("numel", "nelement"):
            return Share(self.probe, None, 0, 1, counted=True)
        if name == "size" and not args:
            return Shape(self.probe)
        return self.alias.apply(name, args) if self.alias else self.opaque

    def item(self, machine: Machine, key: object) -> object:
        return self if isinstance(key, Filled) and key.value else self.opaque

    def set_item(self, machine: Machine, key: object, value: object) -> None:
        self.probe.give_up()

    def in_place(self, machine: Machine, op: str, other: object) -> object:
        if not isinstance(self, (Gate, Share, Filled, Opaque)):
            self.probe.give_up()
        return NotImplemented

    def binary(self, machine: Machine, op: str, other: object, reflected: bool) -> object:
        if reflected and op in _MIRRORED:
            op, reflected = _MIRRORED[op], False
        result = self.combine(op, other, reflected)
        if result is None and isinstance(other, Term):
            result = other.combine(_MIRRORED.get(op, op), self, op not in _MIRRORED)
        if result is None and self.alias and isinstance(other, Term) and other.alias and op in ("-", "==", "!="):
            left, right = (other.alias, self.alias) if reflected else (self.alias, other.alias)
            pair = (left.operand, right.operand)
            return (
                Difference(self.probe, pair)
                if op == "-"
                else Matches(self.probe, Criterion(*pair, 0, 0, 1), op == "==")
            )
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
    def apply(self, name: str, args: Arguments) -> object:
        if name.endswith("_"):
            self.probe.give_up()
        return self


class Leaf(Term):
    """`value` is what the tensor model knows of it."""

    def __init__(self, probe: Probe, operand: Operand, value: object) -> None:
        super().__init__(probe)
        self.operand, self.value, self.alias = operand, value, self

    def attribute(self, machine: Machine, name: str) -> object:
        if name in ("dtype", "device", "ndim", "is_floating_point", "dim"):
            return machine.attribute(self.value, name)
        return self.opaque if name in ("T", "values") else super().attribute(machine, name)

    def apply(self, name: str, args: Arguments) -> object:
        probe = self.probe
        if name == "abs":
            return Bound(probe, self.operand, 0, 1)
        if name in ("is_floating_point", "is_tensor"):
            return probe.call_external(f"torch.{name}", [self.value], {})
        is_widening = name in ("int", "long") or (name == "to" and set(map(dtype_name, args)) <= {"int32", "int64"})
        if is_widening and self.dtype in ("int8", "uint8", "int16", "int32"):
            return self
        if name == "item" or not (name in _LOSSLESS or name in _PREDICATES or name in ("to", "numel", "size")):
            return Term(probe).apply(name, args) if name.endswith("_") else self.opaque
        result = Term(probe).apply(name, args)
        if type(result) is not Term:
            return result
        return Leaf(probe, self.operand, probe.call(probe.attribute(self.value, name), args, {}))

    @property
    def dtype(self) -> str | None:
        return dtype_name(self.probe.attribute(self.value, "dtype"))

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


class Filled(Term):
    """A mask with one value throughout."""

    def __init__(self, probe: Probe, value: bool) -> None:
        super().__init__(probe)
        self.value = value

    def apply(self, name: str, args: Arguments) -> object:
        if name in ("all", "any") and not args:
            return Settled(self.probe, self.value)
        if name == "sum" and not args:
            return Share(self.probe, None, 0, int(self.value), counted=True)
        return super().apply(name, args)

    def unary(self, machine: Machine, op: str) -> object:
        return Filled(self.probe, not self.value) if op == "~" else self.opaque

    def combine(self, op: str, other: Any, reflected: bool) -> object:
        if isinstance(other, Filled) and op in ("==", "!=", "^"):
            return Filled(self.probe, (self.value == other.value) == (op == "=="))
        if op in ("&", "|") and isinstance(other, Term):
            return other if self.value == (op == "&") else self
        return None


class Difference(Term):
    def __init__(self, probe: Probe, pair: tuple[Operand, Operand]) -> None:
        super().__init__(probe)
        self.pair = pair

    def apply(self, name: str, args: Arguments) -> object:
        return Errors(self.probe, self.pair) if name == "abs" else super().apply(name, args)


class Bound(Term):
    """`atol + rtol * |golden|`."""

    def __init__(self, probe: Probe, golden: Operand, atol: float, rtol: float) -> None:
        super().__init__(probe)
        self.golden, self.atol, self.rtol = golden, atol, rtol

    def combine(self, op: str, other: Any, reflected: bool) -> object:
        if not is_number(other) or op not in ("+", "*"):
            return None
        atol, rtol = (self.atol + other, self.rtol) if op == "+" else (self.atol * other, self.rtol * other)
        return Bound(self.probe, self.golden, atol, rtol)


class Errors(Term):
    """`|actual - golden|`, or with `largest` its maximum."""

    def __init__(self, probe: Probe, pair: tuple[Operand, Operand], largest: bool = False) -> None:
        super().__init__(probe)
        self.pair, self.largest = pair, largest

    def apply(self, name: str, args: Arguments) -> object:
        return (
            Errors(self.probe, self.pair, True) if name in ("max", "amax") and not args else super().apply(name, args)
        )

    def combine(self, op: str, other: Any, reflected: bool) -> object:
        actual, golden = self.pair
        if isinstance(other, Bound) and other.golden in self.pair and not self.largest:
            actual, golden = (golden, actual) if other.golden == actual else self.pair
            atol, rtol = other.atol, other.rtol
        elif is_number(other):
            atol, rtol = other, 0
        else:
            return None
        if op in ("==", "!=") and atol == rtol == 0:
            op = "<=" if op == "==" else ">"
        if op not in ORDERINGS or (op in ("<", ">=") and not rtol and float(atol).is_integer()):
            return None  # between whole numbers, `<` and `<=` are different tests
        criterion = Criterion(actual, golden, atol, rtol, None if self.largest else 1)
        return (Gate if self.largest else Matches)(self.probe, criterion, op in ("<", "<="))


class Matches(Term):
    """The mask of the elements that are within tolerance, or if not `passing` of the others."""

    def __init__(self, probe: Probe, criterion: Criterion, passing: bool) -> None:
        super().__init__(probe)
        self.criterion, self.passing = criterion, passing

    def apply(self, name: str, args: Arguments) -> object:
        if name == ("all" if self.passing else "any") and not args:
            return Gate(self.probe, self.criterion, self.passing)
        if name in ("sum", "mean", "count_nonzero") and not args:
            slope, offset = (1, 0) if self.passing else (-1, 1)
            return Share(self.probe, self.criterion, slope, offset, counted=name != "mean")
        return super().apply(name, args)

    def unary(self, machine: Machine, op: str) -> object:
        return Matches(self.probe, self.criterion, not self.passing) if op == "~" else self.opaque


class Share(Term):
    """`slope * matched ratio + offset`, times the number of elements if `counted`."""

    def __init__(self, probe: Probe, criterion: Criterion | None, slope: float, offset: float, counted: bool) -> None:
        super().__init__(probe)
        self.criterion, self.slope, self.offset, self.counted = criterion, slope, offset, counted

    def apply(self, name: str, args: Arguments) -> object:
        return self if name == "int" and self.counted else super().apply(name, args)

    def combine(self, op: str, other: Any, reflected: bool) -> object:
        if is_number(other) and (op == "*" or (op == "/" and other and not reflected)):
            factor = other if op == "*" else 1 / other
            return Share(self.probe, self.criterion, self.slope * factor, self.offset * factor, self.counted)
        if is_number(other) and (other == 0 or not self.counted):
            other = Share(self.probe, None, 0, other, self.counted)
        if not isinstance(other, Share) or other.slope or other.counted != self.counted:
            return None
        if op == "/" and self.counted and other.offset and not reflected:
            return Share(self.probe, self.criterion, self.slope / other.offset, self.offset / other.offset, False)
        sign = -1 if reflected else 1
        gap = Share(self.probe, self.criterion, sign * self.slope, sign * (self.offset - other.offset), self.counted)
        return gap if op == "-" else gap.against_zero(op) if op in _MIRRORED else None

    def against_zero(self, op: str) -> object:
        if self.criterion is None or not self.slope:
            return ORDERINGS[op](self.offset, 0) if op in ORDERINGS else (self.offset == 0) == (op == "==")
        ratio = round(-self.offset / self.slope, 12)
        op = op if self.slope > 0 else _MIRRORED[op]  # now it is `matched ratio <op> ratio`
        passing = {">=": True, "<": False, **({"==": True, "!=": False} if ratio == 1 else {">": True, "<=": False})}
        if not 0 < ratio <= 1 or op not in passing:
            return None
        return Gate(self.probe, self.criterion._replace(ratio=ratio), passing[op])

    def truth(self) -> bool | None:
        answer = self.against_zero("!=")
        return answer if isinstance(answer, bool) else answer.truth() if isinstance(answer, Gate) else super().truth()

    def unary(self, machine: Machine, op: str) -> object:
        return not self.truth() if op == "not" else self.opaque


class Gate(Term):
    """True when the criterion is met, or if not `passing` when it is missed."""

    def __init__(self, probe: Probe, criterion: Criterion, passing: bool) -> None:
        super().__init__(probe)
        self.criterion, self.passing = criterion, passing

    def truth(self) -> bool:
        return self.probe.is_met(self.criterion) == self.passing

    def apply(self, name: str, args: Arguments) -> object:
        return self.truth() if name in ("item", "bool") else self.opaque

    def unary(self, machine: Machine, op: str) -> object:
        return not self.truth() if op in ("not", "~") else self.opaque

    def combine(self, op: str, other: Any, reflected: bool) -> object:
        if op not in ("&", "|") or not isinstance(other, (bool, Gate)):
            return None
        answers = [self.truth(), other.truth() if isinstance(other, Gate) else other]
        return all(answers) if op == "&" else any(answers)


class Settled(Gate):
    """A boolean tensor of one known element."""

    def __init__(self, probe: Probe, value: bool) -> None:
        self.probe, self.value = probe, value

    def truth(self) -> bool:
        return self.value


def is_number(value: object) -> bool:
    return type(value) in (int, float)


def _keeps_values(target: object) -> bool:
    return dtype_name(target) in _WIDE or (isinstance(target, str) and target.startswith(("cpu", "npu")))


def has_terms(args: Sequence[object], keywords: Keywords) -> bool:
    return any(isinstance(each, Term) for each in (*args, *keywords.values()))
