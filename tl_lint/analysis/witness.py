"""Finds counter values with which an operation really runs while a condition holds.

`symbolic.bounds` may overshoot, so it can only clear code. A finding needs a witness.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from math import inf
from typing import NamedTuple

from tl_lint.analysis.certainty import is_compiled
from tl_lint.analysis.counters import conjuncts, counters_around, loops_left_early
from tl_lint.ir.kernel import Kernel, Op
from tl_lint.ir.scalars import sources_of
from tl_lint.ir.symbolic import (
    Atom,
    Expr,
    Index,
    Kind,
    Var,
    bounds,
    compare,
    interval_product,
    substitute,
    variables_of,
)
from tl_lint.ir.symbolic.polynomial import Interval

Witness = dict[Var, int]
_Box = dict[Var, Interval]
_Counter = tuple[Var, Index, Index]  # with its first value and its count of values

_COUNTERS = (Kind.LOOP, Kind.BLOCK, Kind.VECTOR_ID, Kind.THREAD)
_NOT_COUNTERS = tuple(kind for kind in Kind if kind not in _COUNTERS)
_BOXES_TRIED = 160


class _Domain(NamedTuple):
    """The executions of one place in the kernel."""

    box: _Box  # counters that depend on something unknown are missing, or held at their first value
    constraints: list[Expr]
    unsure: frozenset[Var]  # counters that an unknown guard may restrict


def is_countable(index: Index) -> bool:
    """Whether loop counters and core ids alone decide it."""
    return type(index) is not Expr or not index.involves(*_NOT_COUNTERS)


def find_witness(kernel: Kernel, op: Op, condition: Index) -> Witness | None:
    """None if there is no such execution, or none was found. A guard on unrelated unknown values is taken to pass."""
    if not condition or not is_countable(condition) or not is_compiled(kernel, op.context):
        return None
    known = kernel.analysis(_searches)
    key = (condition, op.context.loops, op.context.guards, op.core, op.context.vector_function)
    if key not in known:
        left_early = kernel.analysis(loops_left_early)
        counters = [
            (var, start, 1 if var.origin in left_early else extent)
            for var, start, extent in counters_around(kernel, op)
        ]
        known[key] = find_execution(counters, op.context.guards, condition)
    return known[key]


def find_execution(counters: Iterable[_Counter], guards: Sequence[Index], condition: Index) -> Witness | None:
    """The same for a place that is given by its counters, outermost first, and the conditions around it."""
    domain = _domain(counters, guards) if condition and is_countable(condition) else None
    return _search(condition, domain) if domain else None


def describe_witness(witness: Witness, *indexes: Index) -> str:
    """Such as " when i=3, vid=1", naming only the counters of `indexes`."""
    named = {var for index in indexes for var in variables_of(index) if var.name != "?"}
    pairs = [f"{var.name}={value}" for var, value in witness.items() if var in named]
    return f" when {', '.join(pairs)}" if pairs else ""


def _searches(kernel: Kernel) -> dict[object, Witness | None]:
    return {}


def _domain(counters: Iterable[_Counter], guards: Sequence[Index]) -> _Domain | None:
    box: _Box = {}
    conditions = [part for guard in guards for part in conjuncts(guard)]
    for var, start, extent in counters:
        if isinstance(start, int) and isinstance(extent, int):
            box[var] = (start, start + extent - 1)
        elif box.keys() >= variables_of(start) | variables_of(extent) and -inf < var.low <= var.high < inf:
            box[var] = (var.low, var.high)
            conditions += [*conjuncts(compare(">=", Expr.of(var), start))]
            conditions += [*conjuncts(compare("<", Expr.of(var), start + extent))]
        else:
            if isinstance(start, int):
                box[var] = (start, start)
            conditions += conjuncts(compare(">", extent, 0))
    constraints = [each for each in conditions if box.keys() >= each.variables]
    undecidable = {each for each in conditions if not box.keys() >= each.variables}
    unknown = Counter(var for each in undecidable for var in sources_of([each]) if isinstance(var, Var))
    if any(count > 1 and var.kind not in (*_COUNTERS, Kind.ARGUMENT) for var, count in unknown.items()):
        return None  # two conditions on one unknown value may exclude each other
    last_read = max([var.order for var in unknown if var.kind is Kind.DATA], default=0)
    unsure = {var for var in box if var in unknown or var.order < last_read}  # data may depend on any earlier counter
    for _ in constraints:
        unsure.update(*[each.variables for each in constraints if not unsure.isdisjoint(each.variables)])
    return _Domain(box, constraints, frozenset(unsure))


def _search(condition: Index, domain: _Domain) -> Witness | None:
    needed = variables_of(condition)
    if not domain.box.keys() >= needed or not domain.unsure.isdisjoint(needed):
        return None
    goals = [*conjuncts(condition)]
    if any(low > high for low, high in domain.box.values()) or _contradict(goals, domain.constraints):
        return None
    corner = {var: int(low) for var, (low, _) in domain.box.items()}
    if isinstance(substitute(condition, corner), Expr):  # it holds a function that the model does not interpret
        return None
    pending = [(domain.box, goals + domain.constraints)]
    for _ in range(_BOXES_TRIED):
        if not pending:
            break
        box, conditions = pending.pop()
        undecided = _undecided(conditions, box)
        if undecided == []:
            return {var: int(high) for var, (_, high) in box.items()}
        if undecided:
            pending += [(half, undecided) for half in _halves(box, undecided)]
    return None


def _contradict(goals: Sequence[Expr], constraints: Sequence[Expr]) -> bool:
    """The usual guard states the very bound in question: two sums that are at least 0 cannot add up to less."""
    wanted, given = (
        [each.atom.args[0] for each in side if each.atom and each.atom.op == "ge"] for side in (goals, constraints)
    )
    return any(bounds(goal + constraint)[1] < 0 for goal in wanted for constraint in given)


def _undecided(conditions: Sequence[Expr], box: _Box) -> list[Expr] | None:
    """None if one of them is false throughout the box."""
    undecided = []
    for condition in conditions:
        low, high = _truth(_interval(condition, box))
        if not high:
            return None
        if not low:
            undecided.append(condition)
    return undecided


def _halves(box: _Box, conditions: Sequence[Expr]) -> list[_Box]:
    """Settles one group of related conditions before it turns to the others."""
    first = conditions[0].variables
    involved = first.union(*[each.variables for each in conditions if not first.isdisjoint(each.variables)])
    var = max((var for var in box if var in involved), key=lambda var: box[var][1] - box[var][0])
    low, high = box[var]
    middle = (low + high) // 2
    return [] if low == high else [{**box, var: (low, middle)}, {**box, var: (middle + 1, high)}]


def _truth(interval: Interval) -> Interval:
    low, high = interval
    return int(low > 0 or high < 0), int(not low == high == 0)


def _interval(index: Index, box: _Box) -> Interval:
    if type(index) is not Expr:
        return index, index
    total_low: float = 0
    total_high: float = 0
    for monomial, coefficient in index.terms.items():
        low: float = coefficient
        high: float = coefficient
        for atom in monomial:
            least, most = box[atom] if type(atom) is Var else _atom_interval(atom, box)
            low, high = interval_product(low, high, least, most)
        total_low += low
        total_high += high
    return total_low, total_high


def _atom_interval(atom: Atom, box: _Box) -> Interval:
    op, args = atom.op, []
    for arg in atom.args:
        args.append(_interval(arg, box) if type(arg) is Expr else (arg, arg))
    if op in ("floordiv", "mod"):
        return _divided(op, *args) or (atom.low, atom.high)
    if op in ("min", "max", "and", "or"):
        lows, highs = zip(*(args if op in ("min", "max") else map(_truth, args)), strict=True)
        return (min(lows), min(highs)) if op in ("min", "and") else (max(lows), max(highs))
    if op == "ge":
        return int(args[0][0] >= 0), int(args[0][1] >= 0)
    if op in ("eq", "not"):
        low, high = _truth(args[0])
        return 1 - high, 1 - low
    if op == "select":
        low, high = _truth(args[0])
        return args[1] if low else args[2] if not high else (min(args[1][0], args[2][0]), max(args[1][1], args[2][1]))
    return atom.low, atom.high


def _divided(op: str, dividend: Interval, divisor: Interval) -> Interval | None:
    (low, high), (step, greatest) = dividend, divisor
    if step != greatest or step <= 0 or low == -inf or high == inf:
        return None
    if op == "floordiv":
        return low // step, high // step
    return (low % step, high % step) if low // step == high // step else (0, step - 1)
