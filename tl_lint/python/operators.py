"""Python's operators on known, symbolic and unknown values."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable
from typing import Any

from tl_lint.ir import symbolic
from tl_lint.ir.symbolic import COMPARISONS, Expr, Index, Kind
from tl_lint.python import limits
from tl_lint.python.machine import Machine
from tl_lint.python.presumed import Presumed, presumed_truth
from tl_lint.python.values import SCALARS, Derivation, External, Items, Members, Table, Unknown, Value, is_known

ORDERINGS: dict[str, Callable[[Any, Any], Any]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_NATIVE: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "//": operator.floordiv,
    "%": operator.mod,
    "**": operator.pow,
    "<<": operator.lshift,
    ">>": operator.rshift,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "==": operator.eq,
    "!=": operator.ne,
    **ORDERINGS,
}
_PLAIN = frozenset({"+", "-", "*", "//", "%", *COMPARISONS})  # on integers other than zero they cannot fail
_INTEGERS = frozenset({int, bool, Expr})
_NUMBERS = frozenset({int, bool, float})
_LARGEST = 1 << limits.INTEGER_BITS
_SMALLEST = -_LARGEST
WIDE_FORMAT = re.compile(r"\d{4}|\*")  # a field width that could fill memory


def index_of(value: object, depth: int = 50) -> Index | None:
    """The value as an integer, if it can be one. An unknown becomes a symbol, or the expression it was made by."""
    if type(value) is Expr or isinstance(value, int):
        return value
    if not isinstance(value, Unknown):
        return None
    if value.index is None:
        value.index = _derived_index(value, depth)
    return value.index


def _derived_index(value: Unknown, depth: int) -> Index:
    if value.derivation and depth and value.derivation.op != "/":
        operands = [index_of(operand, depth - 1) for operand in value.derivation.operands]
        known = [operand for operand in operands if operand is not None]
        if len(known) == len(operands):
            return symbolic.operation(value.derivation.op, *known)
    varies = value.derivation and any(map(_varies, value.derivation.operands))
    return symbolic.variable(value.name, Kind.DATA if varies else Kind.ARGUMENT, origin=value)


def _varies(operand: object) -> bool:
    index = operand.index if isinstance(operand, Unknown) else operand
    return isinstance(index, Expr) and any(var.kind is not Kind.ARGUMENT for var in index.variables)


def derived(machine: Machine, op: str, *operands: object) -> Unknown:
    return Unknown(derivation=Derivation(op, operands, machine.site, machine.activation))


def truth(value: object) -> bool | None:
    if value is True or value is False:
        return value
    if isinstance(value, Value):
        return value.truth()
    if isinstance(value, Expr):
        low, high = symbolic.bounds(value)
        return True if low > 0 or high < 0 else None
    return None if getattr(value, "vague", False) else bool(value)


def within_limits(value: object) -> object:
    if type(value) is int:
        return value if _SMALLEST < value < _LARGEST else Unknown()
    if isinstance(value, (str, bytes)):
        return value if len(value) <= limits.STRING_LENGTH else Unknown()
    return Unknown() if isinstance(value, complex) else value


def binary(machine: Machine, op: str, left: Any, right: Any) -> object:
    left_type, right_type = type(left), type(right)
    if left_type is right_type is int and op in _PLAIN and (right or op in COMPARISONS):
        result = _NATIVE[op](left, right)
        return result if _SMALLEST < result < _LARGEST else Unknown()
    if left_type in _NUMBERS and right_type in _NUMBERS:
        return _native(op, left, right)
    if left_type in _INTEGERS and right_type in _INTEGERS and (op != "/" or machine.parser):
        return symbolic.operation(op, left, right)
    if left_type is Unknown and left.implied:
        left = left.implied
    if right_type is Unknown and right.implied:
        right = right.implied
    if isinstance(left, Value) and (result := left.binary(machine, op, right, False)) is not NotImplemented:
        return result
    if isinstance(right, Value) and (result := right.binary(machine, op, left, True)) is not NotImplemented:
        return result
    if op in ("==", "!="):
        same = equal(left, right)
        return _unknown_test(machine, op, left, right) if same is None else same == (op == "==")
    if isinstance(left, (Value, Expr)) or isinstance(right, (Value, Expr)):
        return derived(machine, op, left, right)
    return _on_containers(machine, op, left, right)


def _native(op: str, left: Any, right: Any) -> object:
    if op in ("**", "<<") and isinstance(right, int) and abs(right) > limits.INTEGER_BITS:
        return Unknown()
    try:
        return within_limits(_NATIVE[op](left, right))
    except (ArithmeticError, TypeError, ValueError, KeyError):
        return Unknown()


def _on_containers(machine: Machine, op: str, left: Any, right: Any) -> object:
    vague = getattr(left, "vague", False) or getattr(right, "vague", False)
    if op == "|" and isinstance(left, Table) and isinstance(right, Table):
        return machine.merged(left, right)
    if op == "*":
        sequence, times = (right, left) if isinstance(left, int) else (left, right)
        sized = isinstance(sequence, (str, bytes, tuple, list)) and isinstance(times, int)
        if not sized or len(sequence) * times > limits.CONTAINER_ITEMS:
            return Unknown()
    elif op == "%":
        if not isinstance(left, str) or WIDE_FORMAT.search(left) or not is_known(right, 100):
            return Unknown()
    elif op != "+" and not (is_known(left) and is_known(right)):
        return Unknown()
    result = _native(op, left, right)
    if isinstance(result, (tuple, list)) and len(result) > limits.CONTAINER_ITEMS:
        return Unknown()
    if isinstance(result, set):
        return Members(result, machine.now())
    return Items(result, machine.now(), vague) if isinstance(result, list) else result


def _unknown_test(machine: Machine, op: str, left: object, right: object) -> object:
    """Asking one unknown the same question twice gives the same condition."""
    subject, other = (left, right) if isinstance(left, Unknown) else (right, left)
    if isinstance(subject, Unknown) and (other is None or isinstance(other, str)):
        answer = subject.part(("==", other))
        return answer if op == "==" else derived(machine, "not", answer)
    return derived(machine, op, left, right)


def equal(left: Any, right: Any, depth: int = 3) -> bool | None:
    if type(left) in SCALARS and type(right) in SCALARS:
        return bool(left == right)
    if left is right:
        return True
    if isinstance(left, (tuple, list)) and isinstance(right, (tuple, list)):
        if getattr(left, "vague", False) or getattr(right, "vague", False) or not depth:
            return None
        if isinstance(left, tuple) != isinstance(right, tuple) or len(left) != len(right):
            return False
        if len(left) > 64:
            return left == right if is_known(left) and is_known(right) else None
        answers = {equal(a, b, depth - 1) for a, b in zip(left, right, strict=True)}
        return False if False in answers else None if None in answers else True
    if type(left) in _INTEGERS and type(right) in _INTEGERS:
        return truth(symbolic.compare("==", left, right))
    if isinstance(left, External) or isinstance(right, External):
        return True if left == right else None
    if isinstance(left, Unknown) or isinstance(right, Unknown):
        return None
    if isinstance(left, Value) and type(left) is type(right) and left.identity() != "?":
        return left.identity() == right.identity()
    if left is None or right is None or isinstance(left, str) or isinstance(right, str):
        other = right if left is None or isinstance(left, str) else left
        return None if isinstance(other, Value) and other.truth() is None and None not in (left, right) else False
    return left == right if is_known(left) and is_known(right) else None


def identical(machine: Machine, left: object, right: object) -> object:
    if left is None or right is None:
        other = right if left is None else left
        if isinstance(other, Unknown):
            return other.part(("==", None))
        return Unknown() if isinstance(other, External) else other is None
    same = equal(left, right) if not isinstance(left, (list, dict)) else left is right
    if same and type(left) is not type(right):
        return False
    return Unknown() if same is None else same


def contains(machine: Machine, container: Any, member: Any) -> object:
    if isinstance(container, Value) and (held := container.holds(machine, member)) is not NotImplemented:
        return held
    if isinstance(container, (str, range)):
        return member in container if isinstance(member, str if isinstance(container, str) else int) else Unknown()
    if type(member) in SCALARS and isinstance(container, (dict, set, tuple)) and member in container:
        return True
    elements = machine.elements(container)
    if elements is None:
        return Unknown()
    machine.steps += len(elements) // 8
    answers = set()
    for element in elements:
        answer = truth(binary(machine, "==", member, element))
        if answer:
            return True
        answers.add(answer)
    return Unknown() if None in answers else False


def unary(machine: Machine, op: str, operand: Any) -> object:
    """`op` is "neg", "~" or "not"."""
    if op == "not":
        known = truth(operand)
        if known is not None:
            return not known
        if (known := presumed_truth(operand)) is not None:
            return Presumed(not known)
    if isinstance(operand, Unknown):
        return operand.implied.unary(machine, op) if operand.implied else derived(machine, op, operand)
    if isinstance(operand, Value):
        return operand.unary(machine, op)
    if isinstance(operand, Expr):
        return symbolic.operation(op, operand)
    if op == "~":
        return -operand - 1 if isinstance(operand, int) else Unknown()
    return -operand if op == "neg" and type(operand) in _NUMBERS else Unknown()
