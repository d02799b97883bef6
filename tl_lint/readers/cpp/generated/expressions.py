"""Reads C++ expressions as symbolic integers, and records the element accesses and helper calls in them."""

from __future__ import annotations

from collections.abc import Callable
from operator import add, mul, sub
from typing import TYPE_CHECKING

from tl_lint.ir import symbolic
from tl_lint.ir.symbolic import Expr, Index
from tl_lint.ir.workload import Context
from tl_lint.readers.cpp import children_of, text_of
from tl_lint.readers.cpp.generated.dialect import BLOCK_ID, VECTOR_ID, dtype_of, name_of
from tl_lint.readers.cpp.generated.helpers import read_helper_call
from tl_lint.readers.cpp.generated.mainline import SCALAR_LOAD, read_mainline_call
from tl_lint.readers.cpp.generated.recorder import Recorder, unknown
from tl_lint.targets.dtypes import is_integer
from tl_lint.targets.toolchain import TARGET_950

if TYPE_CHECKING:
    from tree_sitter import Node

# C truncates where these floor. The generators print a floor division as `/`, on operands that they take as positive.
_ARITHMETIC: dict[str, Callable[[Index, Index], Index]] = {
    "+": add,
    "-": sub,
    "*": mul,
    "/": symbolic.floordiv,
    "%": symbolic.mod,
    "min": symbolic.minimum,
    "max": symbolic.maximum,
}
_COMPARISONS = frozenset({"<", "<=", ">", ">=", "==", "!="})
_WIDEST_INTEGER = 64


class ExpressionReader:
    """A value is None when it is not an integer or a truth value."""

    def __init__(self, recorder: Recorder) -> None:
        self.recorder = recorder
        self.values: dict[str, Index | None] = {}
        self.overwritten: list[tuple[str, Index | None]] = []  # each assignment's name and the value before it
        self._is_stored = False  # the expression being read is the value of an element store

    def assign(self, name: str, value: Index | None) -> None:
        self.overwritten.append((name, self.values.get(name)))
        self.values[name] = value

    def undo(self, start: int) -> dict[str, Index | None]:
        """Takes back the assignments from a position in `overwritten` on, and returns what they had made."""
        assigned = {name: self.values[name] for name, _ in self.overwritten[start:]}
        self.values.update(reversed(self.overwritten[start:]))
        del self.overwritten[start:]
        return assigned

    def read(self, node: Node | None, context: Context) -> Index | None:
        if node is None:
            return None
        reader = _READERS.get(node.type)
        if reader:
            return reader(self, node, context)
        for child in node.named_children:
            self.read(child, context)
        return None

    def constant(self, node: Node, context: Context) -> int | None:
        value = self.read(node, context)
        return value if isinstance(value, int) else None

    def index(self, node: Node | None, context: Context) -> Index:
        """An address, bound or condition."""
        was_stored, self._is_stored = self._is_stored, False
        value = self.read(node, context)
        self._is_stored = was_stored
        return unknown() if value is None else value

    def _number(self, node: Node, _: Context) -> Index | None:
        try:
            return _within_range(int(text_of(node).rstrip("uUlL"), 0))
        except ValueError:
            return None

    def _identifier(self, node: Node, _: Context) -> Index | None:
        return self.values.get(text_of(node))

    def _parenthesised(self, node: Node, context: Context) -> Index | None:
        values = [self.read(child, context) for child in children_of(node)]
        return values[-1] if values else None

    def _cast(self, node: Node, context: Context) -> Index | None:
        value = self.read(node.child_by_field_name("value"), context)
        dtype = dtype_of(node.child_by_field_name("type"))
        if dtype is None or not (dtype == "bool" or is_integer(dtype)):
            return None
        return unknown() if value is None else value

    def _unary(self, node: Node, context: Context) -> Index | None:
        operator = text_of(node.child_by_field_name("operator"))
        if operator == "!":
            return symbolic.negate(self.index(node.child_by_field_name("argument"), context))
        value = self.read(node.child_by_field_name("argument"), context)
        return None if value is None else {"-": -value, "~": -value - 1}.get(operator, value)

    def _binary(self, node: Node, context: Context) -> Index | None:
        operator = text_of(node.child_by_field_name("operator"))
        left, right = node.child_by_field_name("left"), node.child_by_field_name("right")
        if operator in ("&&", "||"):
            first = self.index(left, context)
            second = self.index(right, context.inside(first if operator == "&&" else symbolic.negate(first)))
            return (symbolic.all_of if operator == "&&" else symbolic.any_of)(first, second)
        return _combine(operator, self.read(left, context), self.read(right, context))

    def _conditional(self, node: Node, context: Context) -> Index | None:
        condition = self.index(node.child_by_field_name("condition"), context)
        then = self.read(node.child_by_field_name("consequence"), context.inside(condition))
        otherwise = self.read(node.child_by_field_name("alternative"), context.inside(symbolic.negate(condition)))
        return None if then is None or otherwise is None else symbolic.select(condition, then, otherwise)

    def _assignment(self, node: Node, context: Context) -> Index | None:
        target, value = node.child_by_field_name("left"), node.child_by_field_name("right")
        operator = text_of(node.child_by_field_name("operator"))[:-1]
        if target is not None and target.type == "identifier":
            name, result = text_of(target), self.read(value, context)
            self.assign(name, _combine(operator, self.values.get(name), result) if operator else result)
        elif target is not None and (element := self._pointed_at(target, context)):
            self._store(target, *element, value, context)
            if operator:
                self.recorder.load(target, *element, context, is_stored=True)
        else:
            self.read(target, context)
            self.read(value, context)
        return None

    def _update(self, node: Node, _: Context) -> Index | None:
        name = text_of(node.child_by_field_name("argument"))
        self.assign(name, _combine(text_of(node.child_by_field_name("operator"))[:1], self.values.get(name), 1))
        return None

    def _dereference(self, node: Node, context: Context) -> Index | None:
        if _takes_address(node) and self.address(node, context):
            return None
        if element := self._pointed_at(node, context):
            return self.recorder.load(node, *element, context, is_stored=self._is_stored)
        for child in node.named_children:
            self.read(child, context)
        return None

    def _pointed_at(self, node: Node, context: Context) -> tuple[str, Index] | None:
        """The GM element of `*(A_handle + i)` or `A_handle[i]`. A `GlobalTensor`'s subscript is an address instead."""
        if node.type == "pointer_expression" and text_of(node.child_by_field_name("operator")) == "*":
            return self.address(node.child_by_field_name("argument"), context)
        if node.type == "subscript_expression" and self.recorder.is_pointer(node.child_by_field_name("argument")):
            return self.address(node, context)
        return None

    def address(self, node: Node | None, context: Context) -> tuple[str, Index] | None:
        """The buffer and offset of `A`, `A[i]`, `&A[i]` or `(half*)A + i`. Nothing is recorded unless there is one."""
        offsets: list[Node] = []
        while node is not None and node.type != "identifier":
            parts = children_of(node)
            is_sum = node.type == "binary_expression" and text_of(node.child_by_field_name("operator")) == "+"
            if parts and (node.type == "cast_expression" or _takes_address(node)):
                node = parts[-1]
                continue
            if not parts or not (is_sum or node.type in ("subscript_expression", "parenthesized_expression")):
                return None
            node = parts[0]
            offsets += [inner for part in parts[1:] for inner in ([part] if is_sum else children_of(part))]
        name = text_of(node)
        if not self.recorder.knows(name):
            return None
        offset: Index = 0
        for part in offsets:
            offset = offset + self.index(part, context)
        return name, offset

    def _store(self, node: Node, buffer: str, offset: Index, value: Node | None, context: Context) -> None:
        was_stored, self._is_stored = self._is_stored, True
        self.read(value, context)
        self._is_stored = was_stored
        self.recorder.store(node, buffer, offset, value, context)

    def _call(self, node: Node, context: Context) -> Index | None:
        name = name_of(node.child_by_field_name("function"))
        arguments = children_of(node.child_by_field_name("arguments"))
        if name.word in ("GetValue", "SetValue") and arguments and (base := self.address(name.receiver, context)):
            buffer, offset = base[0], base[1] + self.index(arguments[0], context)
            if name.word == "GetValue":
                return self.recorder.load(node, buffer, offset, context, is_stored=self._is_stored)
            self._store(node, buffer, offset, arguments[-1], context)
        elif name.word.endswith("_bypass_dcache") and arguments and (at := self.address(arguments[0], context)):
            if name.word == SCALAR_LOAD:
                return self.recorder.load(node, *at, context, is_stored=self._is_stored)
            self._store(node, *at, arguments[-1], context)
        elif name.word in BLOCK_ID:
            return Expr.of(self.recorder.block_id)
        elif name.word in VECTOR_ID:
            return Expr.of(self.recorder.vector_id)
        elif name.word in ("min", "max") and len(arguments) == 2:
            return _combine(name.word, *(self.read(argument, context) for argument in arguments))
        elif self.recorder.target == TARGET_950:
            read_mainline_call(self, node, name.word, arguments, context)
        else:
            read_helper_call(self, node, name, arguments, context)
        return None


def _takes_address(node: Node) -> bool:
    return node.type == "pointer_expression" and text_of(node.child_by_field_name("operator")) == "&"


def _within_range(value: Index) -> Index:
    return unknown() if isinstance(value, int) and value.bit_length() > _WIDEST_INTEGER else value


def _combine(operator: str, left: Index | None, right: Index | None) -> Index | None:
    if left is None or right is None:
        return unknown() if operator in _COMPARISONS else None
    if operator in _COMPARISONS:
        return symbolic.compare(operator, left, right)
    if operator in _ARITHMETIC:
        return _within_range(_ARITHMETIC[operator](left, right))
    if operator in ("<<", ">>") and isinstance(right, int) and 0 <= right < _WIDEST_INTEGER:
        return _combine("*" if operator == "<<" else "/", left, 1 << right)
    return symbolic.opaque(operator, left, right)


_READERS: dict[str, Callable[[ExpressionReader, Node, Context], Index | None]] = {
    "number_literal": ExpressionReader._number,
    "true": lambda *_: True,
    "false": lambda *_: False,
    "identifier": ExpressionReader._identifier,
    "parenthesized_expression": ExpressionReader._parenthesised,
    "condition_clause": ExpressionReader._parenthesised,
    "cast_expression": ExpressionReader._cast,
    "unary_expression": ExpressionReader._unary,
    "binary_expression": ExpressionReader._binary,
    "conditional_expression": ExpressionReader._conditional,
    "assignment_expression": ExpressionReader._assignment,
    "update_expression": ExpressionReader._update,
    "pointer_expression": ExpressionReader._dereference,
    "subscript_expression": ExpressionReader._dereference,
    "call_expression": ExpressionReader._call,
}
