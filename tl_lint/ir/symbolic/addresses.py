"""How an element's address changes with a loop variable."""

from __future__ import annotations

from collections.abc import Iterable

from tl_lint.ir.symbolic import Atom, Expr, Index, Var, variables_of


def varying_divisions(addresses: Iterable[Index], var: Var) -> int:
    """The distinct divisions and remainders that must be worked out again for each value of `var`."""
    seen: set[Atom] = set()
    pending = list(addresses)
    while pending:
        address = pending.pop()
        if isinstance(address, Expr):
            atoms = {atom for monomial in address.terms for atom in monomial if var in atom.variables} - seen
            seen |= atoms
            pending += [arg for atom in atoms for arg in atom.args]
    return sum(atom.op in ("floordiv", "mod", "truncdiv", "truncmod") for atom in seen)


def stride(address: Index, var: Var) -> int | None:
    """The constant step of the address for each step of `var`, if it has one."""
    slope = address.terms.get((var,), 0) if isinstance(address, Expr) else 0
    return None if var in variables_of(address - Expr.of(var) * slope) else slope
