"""Which loops can have all their trips run at once, how their indexes move, and how much of the work each is."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence

from tl_lint.analysis.lowering.simt import is_reducer
from tl_lint.ir.buffers import Form, Region
from tl_lint.ir.kernel import Branch, Loop, Op, Statement, walk
from tl_lint.ir.scalars import Calculation, sources_of
from tl_lint.ir.symbolic import Expr, Index, Kind, Var, variables_of
from tl_lint.runtime.execution.functions import FOLDS
from tl_lint.targets.dtypes import BITS
from tl_lint.targets.hardware import Memory
from tl_lint.targets.operations import OpKind

_GUESSED_TRIPS = 16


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
            is_spread = variables <= set(sources_of(target.starts)) or is_fold(statement)
            if target.buffer.memory is Memory.VAR or not is_spread:
                return None
            stored.add(target.buffer.storage)
    return nest if stored else None


def is_fold(statement: Statement) -> bool:
    """Whether it is `reducer[i] = reducer[i] op term`."""
    if not isinstance(statement, Op) or not (target := statement.target) or not is_reducer(target.buffer):
        return False
    value = statement.arguments.get("value")
    first = value.operands[0] if isinstance(value, Calculation) and value.op in FOLDS else None
    return isinstance(first, Region) and (first.buffer, first.starts) == (target.buffer, target.starts)


def linear(index: Index, variables: Sequence[Var], fixed: Collection[object]) -> tuple[Index, tuple[int, ...]] | None:
    """What is left without `variables`, and the step along each. `fixed` has the names bound outside the loop."""
    if not isinstance(index, Expr):
        return index, (0,) * len(variables)
    slopes = tuple(index.terms.get((var,), 0) for var in variables)
    rest: Index = index
    for var, slope in zip(variables, slopes, strict=True):
        rest = rest - Expr.of(var) * slope
    return (rest, slopes) if all(var in fixed for var in variables_of(rest)) else None


def loop_shares(body: list[Statement], is_outermost: bool = True) -> Iterator[tuple[Loop, tuple[float, float]]]:
    """Where each outer loop starts in one trip of the loop around it, and how much of that trip it takes."""
    loops = [(loop, _work([loop])) for loop in _loops_in(body)]
    done, total = 0, sum(work for _, work in loops) or 1
    for loop, work in loops:
        if loop.kind != "while" and (is_outermost or any(_loops_in(loop.body))):
            yield loop, (done / total, work / total)
            yield from loop_shares(loop.body, is_outermost=False)
        done += work


def _loops_in(body: list[Statement]) -> Iterator[Loop]:
    for statement in body:
        if isinstance(statement, Branch):
            yield from _loops_in(statement.then + statement.otherwise)
        elif isinstance(statement, Loop) and statement.kind != "Parallel":
            yield statement


def _work(body: list[Statement]) -> int:
    inner = [
        (loop.trips if isinstance(loop.trips, int) else _GUESSED_TRIPS) * _work(loop.body) for loop in _loops_in(body)
    ]
    return sum(inner) or len(body)
