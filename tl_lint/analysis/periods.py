"""How often an index repeats as a loop variable advances."""

from __future__ import annotations

from collections.abc import Iterator
from math import lcm

from tl_lint.ir.symbolic import Expr, Index, Var


def period(index: Index, var: Var) -> int | None:
    """After how many steps of `var` the index repeats, when `var` appears only under a constant modulus."""
    if not isinstance(index, Expr) or var not in index.variables:
        return 1
    periods: list[int | None] = []
    for atom in {atom for monomial in index.terms for atom in monomial if var in atom.variables}:
        if atom.op == "mod" and isinstance(atom.args[1], int) and (stride := _stride(atom.args[0], var)):
            periods.append(atom.args[1] * stride)
        else:
            periods += [None] if isinstance(atom, Var) else [period(arg, var) for arg in atom.args]
    return None if None in periods else lcm(*filter(None, periods))


def _stride(index: Index, var: Var) -> int | None:
    """The steps of `var` after which the index has moved by a fixed amount."""
    stride = 1
    for monomial in index.terms if isinstance(index, Expr) else ():
        for atom in monomial:
            if atom is not var and var in atom.variables:
                divisor = atom.args[1] if atom.op in ("floordiv", "mod") else None
                inner = _stride(atom.args[0], var) if isinstance(divisor, int) and divisor > 0 else None
                if inner is None or not isinstance(divisor, int):
                    return None
                stride = lcm(stride, inner * divisor)
    return stride


def cycles(index: Index, var: Var) -> Iterator[int]:
    """The period of each remainder inside the index."""
    if isinstance(index, Expr) and var in index.variables:
        for atom in {atom for monomial in index.terms for atom in monomial if var in atom.variables}:
            if atom.op == "mod":
                yield period(Expr.of(atom), var) or 1
            else:
                for arg in atom.args:
                    yield from cycles(arg, var)
