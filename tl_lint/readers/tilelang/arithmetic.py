"""The DSL's scalar values as the evaluator handles them, and its functions on them: `T.ceildiv`, `T.min`, casts."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from functools import reduce
from math import inf, isfinite

from tl_lint.ir import scalars, symbolic
from tl_lint.ir.buffers import Buffer
from tl_lint.ir.scalars import Calculation, Constant, Reason, Scalar, Variable, may_be_float, result_type, type_of
from tl_lint.ir.symbolic import COMPARISONS, INDEX_OPERATORS, Expr, Index, Kind, Var
from tl_lint.python import limits
from tl_lint.python.machine import Machine
from tl_lint.python.operators import index_of, truth
from tl_lint.python.values import Arguments, External, Keywords, Native, Unknown, Value
from tl_lint.targets.dtypes import BITS, canonical, is_float, value_range

# The operator that each function stands for.
_UNARY = {"Not": "not", "bitwise_not": "~", "fabs": "abs"}
_BINARY = {
    name: op
    for op, names in {
        "+": "Add", "-": "Sub", "*": "Mul", "/": "Div div", "//": "floordiv FloorDiv indexdiv",
        "%": "floormod FloorMod indexmod", "truncmod": "Mod", "pow": "power", "min": "min Min", "max": "max Max",
        "<<": "shift_left", ">>": "shift_right", "&": "bitwise_and", "|": "bitwise_or", "^": "bitwise_xor",
        "==": "EQ", "!=": "NE", "<": "LT", "<=": "LE", ">": "GT", ">=": "GE", "and": "And all", "or": "Or any",
    }.items()
    for name in names.split()
}  # fmt: skip
_TAKE_TWO = {*_BINARY.values(), "truncdiv", "ceildiv", "fmod", "atan2", "hypot", "copysign"}
_SWIZZLE = {"cid": None, "m": None, "n": None, "k": None, "block_m": None, "block_n": None, "off": 1, "dir": 0}


def dtype_of(value: object) -> str | None:
    """A dtype written as a string, as `T.float16`, or as one of torch's, which mainline takes too."""
    if isinstance(value, Value) and (name := getattr(value, "torch_name", None)):
        return canonical(name)
    return canonical(value.path[2:] if isinstance(value, External) and value.path.startswith("T.") else value)


class ScalarValue(Value):
    """Lets a node of the IR take Python's operators."""

    def binary(self, machine: Machine, op: str, other: object, reflected: bool) -> object:
        if other is None or isinstance(other, str):
            return NotImplemented
        return calculate(machine, "pow" if op == "**" else op, (other, self) if reflected else (self, other))

    def unary(self, machine: Machine, op: str) -> object:
        return calculate(machine, op, (self,))

    def attribute(self, machine: Machine, name: str) -> object:
        if name == "astype":
            return Native(lambda _, args, __: cast(machine, self, args[0]) if args else Unknown())
        return (name == "dtype" and getattr(self, "dtype", None)) or Unknown()


class CalculationValue(Calculation, ScalarValue):
    pass


class VariableValue(Variable, ScalarValue):
    pass


class ConstantValue(Constant, ScalarValue):
    def truth(self) -> bool:
        return bool(self)

    def identity(self) -> Hashable:
        return repr(self), self.dtype


class UnknownValue(scalars.Unknown, ScalarValue):
    outside: Unknown | None = None  # the evaluator's value, which as an integer is the same symbol each time


def constant(number: float, dtype: str | None) -> ConstantValue:
    value = ConstantValue(number)
    value.dtype = dtype
    return value


def named(var: Var) -> Expr | VariableValue:
    return Expr.of(var) if var.dtype and not is_float(var.dtype) else VariableValue(var)


def scalar(machine: Machine, value: object) -> Scalar:
    """The evaluator's value as a node of the IR."""
    value = recovered(machine, value)
    if isinstance(value, (int, float, Expr, *scalars.TREES)):
        return value
    if isinstance(value, Buffer):
        return value.whole(machine.site)
    unknown = UnknownValue(machine.site, Reason.OUTSIDE, getattr(value, "name", None) or getattr(value, "path", "?"))
    if isinstance(value, Unknown):
        unknown.outside = value
        if _varies(value) and (index := index_of(value)) is not None:
            return index
    return unknown


def recovered(machine: Machine, value: object, depth: int = 20) -> object:
    """The evaluator has no floats among its symbols, so it leaves `i * 0.5` unknown, with how it was derived."""
    if not depth or not isinstance(value, Unknown) or not value.derivation or not _varies(value):
        return value
    operands = [recovered(machine, each, depth - 1) for each in value.derivation.operands]
    is_float_arithmetic = any(isinstance(each, (float, Calculation)) for each in operands)
    return calculate(machine, value.derivation.op, operands) if is_float_arithmetic else value


def _varies(value: object, depth: int = 8) -> bool:
    if isinstance(value, Unknown):
        return bool(depth and value.derivation and any(_varies(each, depth - 1) for each in value.derivation.operands))
    return isinstance(value, Expr) and any(var.kind is not Kind.ARGUMENT for var in value.variables)


def calculate(machine: Machine, op: str, operands: Sequence[object]) -> object:
    """Integer arithmetic folds into an index, and constants into a constant. Anything else stays a tree."""
    if op == "select" and (known := truth(operands[0])) is not None:
        return operands[1 if known else 2]
    operands = [recovered(machine, each) for each in operands]
    if op in INDEX_OPERATORS and all(isinstance(each, (int, Expr, Unknown)) for each in operands):
        return symbolic.operation(op, *[index for each in operands if (index := index_of(each)) is not None])
    nodes = [scalar(machine, each) for each in operands]
    dtype = result_type(op, nodes)
    numbers = [float(each) for each in nodes if isinstance(each, (int, float))]
    if len(numbers) == len(nodes) and (op in ("+", "-", "*", "/", "neg") or op in COMPARISONS):
        folded = -numbers[0] if op == "neg" else machine.binary(op, *numbers)
        if isinstance(folded, (bool, float)):
            return folded if isinstance(folded, bool) else constant(folded, dtype)
    return _tree(machine, "truncdiv" if op == "/" and not any(map(may_be_float, nodes)) and dtype else op, nodes, dtype)


def _tree(machine: Machine, op: str, operands: Sequence[Scalar], dtype: str | None) -> object:
    tree = CalculationValue(op, operands, dtype)
    if tree.size > limits.EXPRESSION_NODES:
        return UnknownValue(machine.site, Reason.LIMIT, op, list(dict.fromkeys(scalars.regions_in(tree))))
    return tree if op in scalars.OPERATORS else UnknownValue(machine.site, Reason.CALL, op, operands)


def cast(machine: Machine, value: object, spelling: object) -> object:
    dtype, value = dtype_of(spelling), recovered(machine, value)
    if isinstance(value, (int, float)) and (is_float(dtype) if dtype else isinstance(value, float)):
        return constant(value, dtype)
    if dtype and not is_float(dtype):
        if isinstance(value, Unknown) and BITS[dtype] >= BITS["int32"]:
            return value
        index = int(value) if isinstance(value, float) and isfinite(value) else index_of(value)
        if index is not None:
            return narrowed(index, type_of(index), dtype)
    return _tree(machine, "cast", [scalar(machine, value)], dtype)


def narrowed(index: Index, source: str | None, dtype: str) -> Index:
    """An integer of the dtype `source` as one of `dtype`."""
    if dtype == "bool":
        return index if source == "bool" else symbolic.compare("!=", index, 0)
    (low, high), (least, most) = symbolic.bounds(index), value_range(source or "int32")
    lowest, highest = value_range(dtype)
    fits = isinstance(index, Expr) and max(low, least) >= lowest and min(high, most) <= highest
    return index if fits else symbolic.wrap(dtype, index)


def apply(machine: Machine, name: str, args: Arguments, keywords: Keywords) -> object:
    """A call of `T.<name>` that is no statement."""
    given, op = [*args, *keywords.values()], _UNARY.get(name) or _BINARY.get(name, name)
    if name in ("cast", "const") and len(given) >= 2:
        return cast(machine, *given[:2])
    if name in ("Cast", "IntImm", "FloatImm") and len(given) >= 2:
        return cast(machine, given[1], given[0])
    if name == "reinterpret" and len(given) == 2:
        return _tree(machine, name, [scalar(machine, given[1])], dtype_of(given[0]))
    if canonical(name) and len(given) == 1:
        return cast(machine, given[0], name)
    if name in ("meta_var", "likely") and given:
        return given[0]
    if name == "infinity":
        return constant(inf, dtype_of(given[0]) if given else None)
    if name in ("min_value", "max_value") and given and (dtype := dtype_of(given[0])):
        return cast(machine, value_range(dtype)[name == "max_value"], dtype)
    if name == "clamp" and len(given) == 3:
        return calculate(machine, "min", [calculate(machine, "max", given[:2]), given[2]])
    if name in ("if_then_else", "Select") and len(given) == 3:
        return calculate(machine, "select", given)
    if name == "use_swizzle":
        bound = _SWIZZLE | dict(zip(_SWIZZLE, args, strict=False)) | keywords
        indexes = [index for each in _SWIZZLE if (index := index_of(bound[each])) is not None]
        if len(indexes) == len(_SWIZZLE):
            return symbolic.opaque("swizzle", *indexes, interval=(0, inf))
    if name in ("all", "any") and given:
        return reduce(lambda left, right: calculate(machine, op, [left, right]), given)
    if op in scalars.OPERATORS - {"select", "cast", "reinterpret"} and len(given) == 1 + (op in _TAKE_TWO):
        return calculate(machine, op, given)
    if not machine.parser:
        return Unknown()
    operands = [scalar(machine, each) for each in given if not isinstance(each, str)]
    return UnknownValue(machine.site, Reason.CALL, name, operands)
