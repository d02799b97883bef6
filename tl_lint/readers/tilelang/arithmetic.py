"""The DSL's scalar functions: `T.ceildiv`, `T.min`, `T.if_then_else`, casts and the like."""

from __future__ import annotations

from collections.abc import Sequence
from math import inf
from typing import TYPE_CHECKING

from tl_lint.ir.buffers import Calculation
from tl_lint.ir.symbolic import Expr, opaque
from tl_lint.python.operators import index_of, index_operation, truth
from tl_lint.python.values import Arguments, Keywords, Unknown
from tl_lint.readers.tilelang.specialisation import dtype_of
from tl_lint.targets.dtypes import canonical, is_integer

if TYPE_CHECKING:
    from tl_lint.python.machine import Machine

# The operator that each function stands for, by operand count. Truncating division equals `//` on indexes.
_OPERATORS = {
    1: {"Not": "not"},
    2: {
        **dict.fromkeys(("floordiv", "FloorDiv", "truncdiv", "indexdiv"), "//"),
        **dict.fromkeys(("floormod", "FloorMod", "truncmod", "indexmod"), "%"),
        **dict.fromkeys(("And", "all"), "and"),
        **dict.fromkeys(("Or", "any"), "or"),
        "ceildiv": "ceildiv",
        "min": "min",
        "Min": "min",
        "max": "max",
        "Max": "max",
        "Add": "+",
        "Sub": "-",
        "Mul": "*",
        "Div": "/",
        "shift_left": "<<",
        "shift_right": ">>",
        "bitwise_and": "&",
        "bitwise_or": "|",
        "bitwise_xor": "^",
        "EQ": "==",
        "NE": "!=",
        "LT": "<",
        "LE": "<=",
        "GT": ">",
        "GE": ">=",
    },
    3: {"if_then_else": "select", "Select": "select"},
}
INDEX_OPERATORS = frozenset(op for table in _OPERATORS.values() for op in table.values()) | {"neg"}


def calculate(op: str, operands: Sequence[object]) -> object:
    """Integer arithmetic folds into an index. Anything on elements or floats stays a tree, as written."""
    if op == "select" and (known := truth(operands[0])) is not None:
        return operands[1 if known else 2]
    indexes = [index for operand in operands if (index := index_of(operand)) is not None]
    if len(indexes) == len(operands) and op in INDEX_OPERATORS:
        return index_operation(op, *indexes)
    return Calculation(op, operands)


def apply(machine: Machine, name: str, args: Arguments, keywords: Keywords) -> object:
    if op := _OPERATORS.get(len(args), {}).get(name):
        return calculate(op, args)
    if name in ("cast", "Cast", "IntImm", "FloatImm", "const") and args and len(args) + len(keywords) >= 2:
        first, second, *_ = [*args, *keywords.values()]
        return _cast(first, second) if name in ("cast", "const") else _cast(second, first)
    if canonical(name) and len(args) == 1:
        return _cast(args[0], name)
    if name in ("meta_var", "likely") and args:
        return args[0]
    if name == "infinity":
        return inf
    if name == "use_swizzle" and args and (block := index_of(args[0])) is not None:
        return opaque("swizzle", block, interval=(0, inf))
    return (
        Calculation(f"T.{name}" if name in INDEX_OPERATORS else name, [*args, *keywords.values()])
        if machine.parser
        else Unknown()
    )


def _cast(value: object, spelling: object) -> object:
    dtype = dtype_of(spelling)
    if dtype and isinstance(value, (int, Expr, Unknown)) and (is_integer(dtype) or dtype == "bool"):
        return value
    if dtype and isinstance(value, (int, float)) and not is_integer(dtype):
        return float(value)
    return Calculation("cast", (value, dtype))
