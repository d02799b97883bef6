"""The terms that a two-gate check is built from: masks, errors, bounds, shares and verdicts."""

from dataclasses import dataclass
from typing import Any

from tl_lint.python.machine import Machine
from tl_lint.python.operators import ORDERINGS
from tl_lint.python.values import Arguments

from .terms import MIRRORED, Criterion, Operand, Term, is_number


@dataclass(eq=False, repr=False)
class Filled(Term):
    """A mask with one value throughout."""

    value: bool

    is_derived = True

    def selects_all(self) -> bool:
        return self.value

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


@dataclass(eq=False, repr=False)
class Difference(Term):
    pair: tuple[Operand, Operand]

    def apply(self, name: str, args: Arguments) -> object:
        return Errors(self.probe, self.pair) if name == "abs" else super().apply(name, args)


@dataclass(eq=False, repr=False)
class Bound(Term):
    """`atol + rtol * |golden|`."""

    golden: Operand
    atol: float
    rtol: float

    def combine(self, op: str, other: Any, reflected: bool) -> object:
        if not is_number(other) or op not in ("+", "*"):
            return None
        atol, rtol = (self.atol + other, self.rtol) if op == "+" else (self.atol * other, self.rtol * other)
        return Bound(self.probe, self.golden, atol, rtol)


@dataclass(eq=False, repr=False)
class Errors(Term):
    """`|actual - golden|`, or with `largest` its maximum."""

    pair: tuple[Operand, Operand]
    largest: bool = False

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


@dataclass(eq=False, repr=False)
class Matches(Term):
    """The mask of the elements that are within tolerance, or if not `passing` of the others."""

    criterion: Criterion
    passing: bool

    def apply(self, name: str, args: Arguments) -> object:
        if name == ("all" if self.passing else "any") and not args:
            return Gate(self.probe, self.criterion, self.passing)
        if name in ("sum", "mean", "count_nonzero") and not args:
            slope, offset = (1, 0) if self.passing else (-1, 1)
            return Share(self.probe, self.criterion, slope, offset, counted=name != "mean")
        return super().apply(name, args)

    def unary(self, machine: Machine, op: str) -> object:
        return Matches(self.probe, self.criterion, not self.passing) if op == "~" else self.opaque


@dataclass(eq=False, repr=False)
class Share(Term):
    """`slope * matched ratio + offset`, times the number of elements if `counted`."""

    criterion: Criterion | None
    slope: float
    offset: float
    counted: bool

    is_derived = True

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
        return gap if op == "-" else gap.against_zero(op) if op in MIRRORED else None

    def against_zero(self, op: str) -> object:
        if self.criterion is None or not self.slope:
            return ORDERINGS[op](self.offset, 0) if op in ORDERINGS else (self.offset == 0) == (op == "==")
        ratio = round(-self.offset / self.slope, 12)
        op = op if self.slope > 0 else MIRRORED[op]  # now it is `matched ratio <op> ratio`
        passing = {">=": True, "<": False, **({"==": True, "!=": False} if ratio == 1 else {">": True, "<=": False})}
        if not 0 < ratio <= 1 or op not in passing:
            return None
        return Gate(self.probe, self.criterion._replace(ratio=ratio), passing[op])

    def truth(self) -> bool | None:
        answer = self.against_zero("!=")
        return answer if isinstance(answer, bool) else answer.truth() if isinstance(answer, Gate) else super().truth()

    def unary(self, machine: Machine, op: str) -> object:
        return not self.truth() if op == "not" else self.opaque


class Flag(Term):
    """A boolean tensor of one element."""

    is_derived = True

    def apply(self, name: str, args: Arguments) -> object:
        return self.truth() if name in ("item", "bool") else self.opaque

    def unary(self, machine: Machine, op: str) -> object:
        return not self.truth() if op in ("not", "~") else self.opaque

    def combine(self, op: str, other: Any, reflected: bool) -> object:
        if op not in ("&", "|") or not isinstance(other, (bool, Flag)):
            return None
        answers = [self.truth(), other.truth() if isinstance(other, Flag) else other]
        return all(answers) if op == "&" else any(answers)


@dataclass(eq=False, repr=False)
class Gate(Flag):
    """True when the criterion is met, or if not `passing` when it is missed."""

    criterion: Criterion
    passing: bool

    def truth(self) -> bool:
        return self.probe.is_met(self.criterion) == self.passing


@dataclass(eq=False, repr=False)
class Settled(Flag):
    """Known whatever the criteria."""

    value: bool

    def truth(self) -> bool:
        return self.value
