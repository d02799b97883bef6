"""Writes expressions as Python."""

from __future__ import annotations

from tl_lint.ir.symbolic.polynomial import Atom, Expr, Index, Var

_INFIX = {"floordiv": "//", "mod": "%", "and": "and", "or": "or"}
_AGAINST_ZERO = {"ge": ">=", "eq": "=="}


def render(index: Index) -> str:
    if not isinstance(index, Expr):
        return str(index)
    if atom := index.atom:
        return _atom(atom)
    terms = sorted(
        (not monomial, coefficient < 0, " * ".join(sorted(map(_factor, monomial))), abs(coefficient))
        for monomial, coefficient in index.terms.items()
    )
    text = ""
    for _, negative, factors, size in terms:
        text += " - " if negative else " + "
        text += f"{factors} * {size}" if factors and size != 1 else factors or str(size)
    return text[3:] if text[1] == "+" else f"-{text[3:]}"


def _atom(atom: Atom) -> str:
    if isinstance(atom, Var):
        return atom.name
    if atom.op in _INFIX:
        return f" {_INFIX[atom.op]} ".join(map(_operand, atom.args))
    if atom.op in _AGAINST_ZERO:
        return f"{render(atom.args[0])} {_AGAINST_ZERO[atom.op]} 0"
    return f"{atom.op}({', '.join(map(render, atom.args))})"


def _factor(atom: Atom) -> str:
    return f"({_atom(atom)})" if atom.op in _INFIX or atom.op in _AGAINST_ZERO else _atom(atom)


def _operand(index: Index) -> str:
    if not isinstance(index, Expr):
        return str(index)
    return _factor(index.atom) if index.atom else f"({render(index)})"
