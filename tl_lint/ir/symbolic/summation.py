"""Works out indexes over nested ranges by trying every value."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from math import inf, prod
from typing import Any, TypeAlias, cast

from tl_lint.ir.symbolic import Atom, Expr, Index, Var, bounds
from tl_lint.targets.swizzle import swizzle

Ranges: TypeAlias = "dict[Var, tuple[Index, Index]]"  # start and stop, outermost first

MAX_POINTS = 300_000

_PYTHON = {
    "floordiv": "({} // {})",
    "mod": "({} % {})",
    "min": "min({}, {})",
    "max": "max({}, {})",
    "select": "({1} if {0} else {2})",
    "ge": "({} >= 0)",
    "eq": "({} == 0)",
    "not": "(not {})",
    "<<": "({} << min({}, 64))",
    ">>": "({} >> {})",
    "&": "({} & {})",
    "|": "({} | {})",
    "^": "({} ^ {})",
    "swizzle": "swizzle({}, {}, {}, {}, {}, {}, {}, {})",
}


def enumerate_sum(ranges: Ranges, conditions: Sequence[Index], factors: Sequence[Index]) -> int | None:
    """None if there are too many points, or an expression holds anything but arithmetic on the ranges' variables."""
    total = _enumerate(ranges, conditions, factors, "sum({} {})", " * ")
    return None if total is None else int(total)


def enumerate_values(
    ranges: Ranges, conditions: Sequence[Index], indexes: Sequence[Index]
) -> list[tuple[int, ...]] | None:
    """The indexes at each point where the conditions hold. None as for `enumerate_sum`."""
    return cast("list[tuple[int, ...]] | None", _enumerate(ranges, conditions, indexes, "[({},) {}]", ", "))


def _enumerate(ranges: Ranges, conditions: Sequence[Index], parts: Sequence[Index], form: str, joint: str) -> Any:
    """The loop is compiled, which is a hundred times faster than substituting.

    Its text is made of integers, the operators above and numbered variables: nothing of the checked file's text gets
    into it.
    """
    widths = [bounds(stop - start)[1] for start, stop in ranges.values()]
    if inf in widths or prod(max(width, 1) for width in widths) > MAX_POINTS:
        return None
    names = {var: f"v{number}" for number, var in enumerate(ranges)}
    try:
        clauses = [
            f"for {names[var]} in range({_text(start, names)}, {_text(stop, names)})"
            for var, (start, stop) in ranges.items()
        ] or ["for _ in range(1)"]
        clauses += [f"if {_text(condition, names)}" for condition in conditions]
        term = joint.join([_text(part, names) for part in parts]) or "1"
        return _value_of(form.format(term, " ".join(clauses)))
    except (KeyError, ArithmeticError, ValueError, SyntaxError, RecursionError, MemoryError):
        return None


@lru_cache(maxsize=16)  # a kernel's accesses, and its specialisations, often ask the same
def _value_of(text: str) -> object:
    functions = {function.__name__: function for function in (sum, range, min, max, all, any, swizzle)}
    return eval(text, {"__builtins__": functions})


def _text(index: Index, names: dict[Var, str]) -> str:
    if not isinstance(index, Expr):
        return f"({index:d})"
    terms = []
    for monomial, coefficient in index.terms.items():
        scale = [] if coefficient == 1 and monomial else [f"{coefficient:d}"]
        terms.append(" * ".join(scale + [_atom_text(atom, names) for atom in monomial]))
    return terms[0] if index.atom else f"({' + '.join(terms)})"


def _atom_text(atom: Atom, names: dict[Var, str]) -> str:
    if isinstance(atom, Var):
        return names[atom]
    args = [_text(arg, names) for arg in atom.args]
    if atom.op in ("and", "or"):
        return f"{'all' if atom.op == 'and' else 'any'}(({', '.join(args)},))"
    return _PYTHON[atom.op].format(*args)
