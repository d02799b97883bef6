"""Spells the IR's scalar expressions as Python."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from functools import reduce
from typing import Any

import numpy as np

from tl_lint.ir.buffers import Region
from tl_lint.ir.scalars import Calculation, Scalar, Variable, definition_of, result_type, type_of
from tl_lint.ir.symbolic import COMPARISONS, Atom, Expr, Index, Kind, Var, bounds
from tl_lint.runtime.execution import functions
from tl_lint.runtime.operations.dtypes import numpy_dtype
from tl_lint.runtime.steps import NotModelled
from tl_lint.targets.dtypes import BITS, is_float

_INFIX = frozenset({"+", "-", "*", "&", "|", "^"})
_TESTS_OF_ZERO = {"ge": ">= 0", "eq": "== 0", "not": "== 0"}
_TRUNCATING = {"floordiv": "truncdiv", "//": "truncdiv", "/": "truncdiv", "mod": "truncmod", "%": "truncmod"}
_FLOORING = {"//": "floordiv", "/": "floordiv", "%": "mod"}


class Scope:
    """A block of generated code. Index arithmetic is done once, at the head of the outermost block that can."""

    def __init__(self, on_lanes: bool) -> None:
        self.on_lanes = on_lanes
        self.head: list[str] = []
        self.names: dict[Atom, str] = {}


class Speller:
    def __init__(self, load: Callable[[Region], str], is_950: bool) -> None:
        self.load, self.is_950 = load, is_950
        self.scopes = [Scope(on_lanes=False)]
        self.constants: dict[str, object] = {}
        self._constant_names: dict[Hashable, str] = {}
        self._count = 0

    @property
    def on_lanes(self) -> bool:
        return self.scopes[-1].on_lanes

    def fresh(self, prefix: str) -> str:
        self._count += 1
        return f"{prefix}{self._count}"

    def bind(self, var: Var) -> str:
        self.scopes[-1].names[var] = name = self.fresh("v")
        return name

    def constant(self, value: object, key: Hashable = None) -> str:
        name = self._constant_names.setdefault(key or id(value), self.fresh("k"))
        self.constants.setdefault(name, value)
        return name

    def _call(self, function: Callable[..., Any], *arguments: str) -> str:
        return f"{self.constant(function)}({', '.join(arguments)})"

    def marked(self, name: str, on_lanes: bool = False) -> str:
        """A name that holds something read from memory has its mark beside it."""
        return f"lanes.see({name}_, {name})" if on_lanes else f"(core.see({name}_, {name}) if {name}_ else {name})"

    # Indexes

    def index(self, index: Index) -> str:
        if not isinstance(index, Expr):
            return repr(int(index))
        if index.atom:
            return self._atom(index.atom)
        terms = []
        for monomial, coefficient in index.terms.items():
            is_plain = coefficient == 1 and monomial and not self.on_lanes  # NumPy adds truth values by `or`
            terms.append(" * ".join([*([] if is_plain else [str(coefficient)]), *map(self._atom, monomial)]))
        return f"({' + '.join(terms)})"

    def _depth(self, atom: Atom) -> int | None:
        return next((at for at in reversed(range(len(self.scopes))) if atom in self.scopes[at].names), None)

    def _atom(self, atom: Atom) -> str:
        depth = self._depth(atom)
        if isinstance(atom, Var):
            return self._variable(atom, depth)
        if depth is None:
            if any(var.kind is Kind.DATA for var in atom.variables):
                return self._operation(atom)
            depth = max((self._depth(var) or 0 for var in atom.variables), default=0)
            scopes, self.scopes = self.scopes, self.scopes[: depth + 1]
            code, name = self._operation(atom), self.fresh("t")
            scopes[depth].head.append(f"{name} = {code}")
            scopes[depth].names[atom], self.scopes = name, scopes
        return self.scopes[depth].names[atom]

    def _variable(self, var: Var, depth: int | None) -> str:
        if depth is not None:
            scope = self.scopes[depth]
            return self.marked(scope.names[var], scope.on_lanes) if var.kind is Kind.DATA else scope.names[var]
        definition = definition_of(var)
        if definition is None:
            raise NotModelled(f"`{var.name}` has no value here")
        return self.scalar(definition)

    def _operation(self, atom: Atom) -> str:
        op, args = atom.op, atom.args
        if op in ("floordiv", "mod"):
            return self._division(op, *args)
        operands = list(map(self.index, args))
        if op in BITS:
            return self._converted(operands[0], "int64", op)
        return self._on_integers(op, operands)

    def _division(self, op: str, dividend: Index, divisor: Index) -> str:
        """The fork's code generators print `//` and `%` as C's, which round towards zero."""
        is_positive = isinstance(divisor, int) and divisor > 0
        if op == "mod" and isinstance(divisor, int) and is_positive and isinstance(dividend, Expr):
            dividend += dividend.constant % divisor - dividend.constant  # as the simplifier does first
        # With only negative terms, the rest of the dividend has been taken out as a multiple of the divisor.
        floors = bounds(dividend)[0] >= 0 or (isinstance(dividend, Expr) and max(dividend.terms.values()) < 0)
        floors = floors or self.is_950
        left, right = self.index(dividend), self.index(divisor)
        if floors and is_positive:
            return f"({left} {'%' if op == 'mod' else '//'} {right})"
        return self._on_integers(op if floors else _TRUNCATING[op], [left, right])

    def _on_integers(self, op: str, operands: list[str]) -> str:
        if op in _TESTS_OF_ZERO:
            return f"({operands[0]} {_TESTS_OF_ZERO[op]})"
        if op in ("and", "or"):
            if self.on_lanes:
                return reduce(lambda *pair: self._call(getattr(np, f"logical_{op}"), *pair), operands)
            return f"(({f' {op} '.join(operands)}) != 0)"
        if op == "select":
            return self._choice(*operands)
        if op in _INFIX:
            return f"({f' {op} '.join(f'1 * {each}' if self.on_lanes else each for each in operands)})"
        table = functions.ON_INTEGER_LANES if self.on_lanes else functions.ON_INTEGERS
        if op not in table:
            raise NotModelled(f"`{op}` of integers is not modelled")
        return self._call(table[op], *operands)

    def _choice(self, condition: str, then: str, otherwise: str) -> str:
        if self.on_lanes:
            return f"lanes.choose({condition}, lambda: {then}, lambda: {otherwise})"
        return f"({then} if {condition} else {otherwise})"

    # Typed values

    def scalar(self, value: Scalar) -> str:
        if isinstance(value, (int, Expr)):
            return self.index(value)
        if isinstance(value, float):
            return self.typed(value, _dtype(value))
        if isinstance(value, Variable):
            return self._atom(value.var)
        if isinstance(value, Region):
            return self.load(value)
        if not isinstance(value, Calculation):
            raise NotModelled(f"`{value.name}` is not modelled")
        return self._calculation(value, _dtype(value))

    def typed(self, value: Scalar, dtype: str) -> str:
        if isinstance(value, (int, float)) and is_float(dtype):
            with np.errstate(all="ignore"):
                own = numpy_dtype(_dtype(value)).type(value) if isinstance(value, float) else value
                return self.constant(numpy_dtype(dtype).type(float(own)), (repr(own), dtype))
        return self._converted(self.scalar(value), _dtype(value), dtype)

    def _converted(self, code: str, source: str, target: str) -> str:
        if source == target and (is_float(target) or target == "bool"):
            return code
        key = (source, target, self.on_lanes, self.is_950)
        return f"{self.constant(functions.converter(*key), key)}({code})"

    def _calculation(self, value: Calculation, dtype: str) -> str:
        op, operands = value.op, value.operands
        if op == "cast":
            return self.typed(operands[0], dtype)
        if op == "reinterpret":
            function = functions.reinterpreter(_dtype(operands[0]), dtype, self.on_lanes)
            return self._call(function, self.scalar(operands[0]))
        if op == "select":
            return self._choice(self.scalar(operands[0]), *(self.typed(each, dtype) for each in operands[1:]))
        if op in ("and", "or", "not") or (op == "~" and dtype == "bool"):
            return self._on_integers(op.replace("~", "not"), list(map(self.scalar, operands)))
        common = result_type("+", operands) or dtype if dtype == "bool" else dtype
        return self._on_floats(value, common) if is_float(common) else self._integer_calculation(value, dtype)

    def _integer_calculation(self, value: Calculation, dtype: str) -> str:
        op, operands = value.op, list(map(self.scalar, value.operands))
        if op in COMPARISONS:
            return f"({f' {op} '.join(operands)})"
        if op == "ceildiv":
            op, operands = "/", [f"({operands[0]} + {operands[1]} - 1)", operands[1]]
        if op in ("neg", "~"):
            code = f"({op.replace('neg', '-')}{operands[0]})"
        else:
            code = self._on_integers((_FLOORING if self.is_950 else _TRUNCATING).get(op, op), operands)
        return self._converted(code, "int64", dtype) if op in ("+", "-", "*", "<<", "neg", "~") else code

    def _on_floats(self, value: Calculation, dtype: str) -> str:
        """A narrow float is worked out in float32, and rounded after each operation."""
        op, working = value.op, dtype if BITS[dtype] >= 32 else "float32"
        operands = [self._converted(self.typed(each, dtype), dtype, working) for each in value.operands]
        if op in COMPARISONS or op in ("+", "-", "*", "/"):
            code = f"({f' {op} '.join(operands)})"
        elif op == "neg":
            code = f"(-{operands[0]})"
        elif op.isidentifier() or op in ("//", "%"):
            code = self._call(functions.float_function(op), *operands)
        else:
            raise NotModelled(f"`{op}` of floats is not modelled")
        if value.dtype == "bool":
            return code if self.on_lanes else f"bool({code})"
        return self._converted(code, working, dtype)


def _dtype(value: Scalar) -> str:
    dtype = type_of(value)
    if dtype is None:
        raise NotModelled("a value's dtype is not known")
    return dtype
