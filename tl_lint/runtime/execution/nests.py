"""Which loops can have all their trips run at once, and how their indexes move."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from tl_lint.ir.buffers import Form, Region
from tl_lint.ir.kernel import Branch, Loop, Op, walk
from tl_lint.ir.scalars import sources_of
from tl_lint.ir.symbolic import Expr, Index, Kind, Var, variables_of
from tl_lint.targets.dtypes import BITS
from tl_lint.targets.hardware import Memory
from tl_lint.targets.operations import OpKind


def nest_of(loop: Loop) -> list[Loop] | None:
    """The loop and those inside it, if together they are a box of trips that only work on elements."""
    nest = [loop]
    while len(nest[-1].body) == 1 and isinstance(inner := nest[-1].body[0], Loop):
        nest.append(inner)
    variables = {var for each in nest for var in each.variables}
    limits = {var for each in nest[1:] for index in (*each.starts, *each.extents) for var in variables_of(index)}
    if any(each.kind == "while" for each in nest) or any(var in variables or var.kind is Kind.DATA for var in limits):
        return None
    stored: set[object] = set()
    for statement in walk(nest[-1].body):
        if isinstance(statement, Branch):
            values: list[object] = [statement.condition]
        elif isinstance(statement, Op) and statement.kind in (OpKind.STORE, OpKind.LOAD):
            values = list(statement.arguments.values())
        else:
            return None
        target = statement.target if isinstance(statement, Op) else None
        for region in (each for each in sources_of(values) if isinstance(each, Region)):
            is_late = region.buffer.memory is Memory.GM and region.buffer.storage in stored and region is not target
            is_reinterpreted = BITS[region.dtype or ""] != BITS[region.buffer.storage.dtype or ""]
            if region.form is not Form.ELEMENT or is_late or is_reinterpreted:  # GM is stored only at the end
                return None
        if target:
            if target.buffer.memory is Memory.VAR or not variables <= set(sources_of(target.starts)):
                return None
            stored.add(target.buffer.storage)
    return nest if stored else None


def linear(index: Index, variables: Sequence[Var], fixed: Collection[object]) -> tuple[Index, tuple[int, ...]] | None:
    """What is left without `variables`, and the step along each. `fixed` has the names bound outside the loop."""
    if not isinstance(index, Expr):
        return index, (0,) * len(variables)
    slopes = tuple(index.terms.get((var,), 0) for var in variables)
    rest: Index = index
    for var, slope in zip(variables, slopes, strict=True):
        rest = rest - Expr.of(var) * slope
    return (rest, slopes) if all(var in fixed for var in variables_of(rest)) else None
