"""Sums of exponentials whose terms were shifted by different maxima, as in an online softmax that does not rescale.

Each buffer has one value, which says how it depends on the maxima so far. Loops run for two trips.
"""

from collections.abc import Sequence
from math import log
from typing import NamedTuple, TypeAlias

from tl_lint.analysis.flow.accesses import access, inputs_of, is_everything
from tl_lint.analysis.flow.results import filled_with, stands_for_infinity
from tl_lint.analysis.flow.uses import data_flow
from tl_lint.ir.buffers import Buffer, Region
from tl_lint.ir.kernel import Branch, Kernel, Loop, Op, Statement
from tl_lint.ir.scalars import Calculation, constant_of, sources_of, truth
from tl_lint.ir.symbolic import Index, Var, bounds, substitute
from tl_lint.targets.hardware import Memory
from tl_lint.targets.operations import OpKind

_Trip: TypeAlias = tuple[tuple[object, int], ...]
_Maximum: TypeAlias = frozenset[tuple[Op, _Trip]]  # of the results of these operations
_Shift: TypeAlias = frozenset[tuple[_Maximum, float]]  # a sum of multiples of maxima

_NO_SHIFT: _Shift = frozenset()
_SAME = ("copy", "cast", "fill", "broadcast", "transpose")
_BASES = {"exp": 1, "exp2": log(2)}
_MOST_PASSES = 3  # each takes values once more between the cores
_MOST_STEPS = 1500


class _Value(NamedTuple):
    """What it would be with every maximum 0, plus `shift`; or times the exponential of `shift` if `is_factor`."""

    shift: _Shift = _NO_SHIFT
    is_factor: bool = False
    constant: float | None = None
    sums: frozenset[Op] = frozenset()  # the additions of exponentials that it has been through


_PLAIN = _Value()


class Unscaled(NamedTuple):
    adder: Op
    maximum: Op


def unscaled_sums(kernel: Kernel) -> list[Unscaled]:
    maxima = [op for op in kernel.ops_of(OpKind.REDUCE) if op.spec.computes == "max" and op.context.loops]
    affected = _downstream(kernel, maxima) if maxima and kernel.complete else set()
    if not any(op.context.loops and (op.spec.computes in _BASES or op.kind is OpKind.STORE) for op in affected):
        return []
    run = _Run(kernel, affected)
    for _ in range(_MOST_PASSES):
        before = dict(run.in_gm)
        run.on_chip = {}
        run.statements(kernel.body, {}, ())
        if run.in_gm == before or not run.has_missed_gm:
            break
    return list(run.found.values())[:1]  # the others share its factor


def _downstream(kernel: Kernel, maxima: Sequence[Op]) -> set[Op]:
    """What a maximum may have a part in. A value that is bound to a name is taken to reach everything below it."""
    flow, pending, reached = kernel.analysis(data_flow), list(maxima), set(maxima)
    while pending:
        op = pending.pop()
        readers = {use.reader for use in flow.readers.get(op, ())}
        new = readers.union(kernel.ops[op.order :] if "result" in op.arguments else ()) - reached
        reached |= new
        pending += new
    return reached


def _combined(first: _Shift, second: _Shift, factor: float) -> _Shift:
    terms = dict(first)
    for maximum, times in second:
        terms[maximum] = terms.get(maximum, 0) + factor * times
    return frozenset((maximum, float(f"{times:.5g}")) for maximum, times in terms.items() if abs(times) > 1e-5)


class _Run:
    """None is a value that is not known."""

    def __init__(self, kernel: Kernel, affected: set[Op]) -> None:
        self.kernel, self.affected = kernel, affected
        self.on_chip: dict[Buffer, _Value | None] = {}
        self.in_gm: dict[tuple[Buffer, _Trip], _Value | None] = {}
        self.has_missed_gm = False
        self.found: dict[Op, Unscaled] = {}
        self._steps = 0
        self._writes = {op: access(kernel, op, op.writes[0]) for op in kernel.ops if op.writes}
        self._sweeps = {loop for write in self._writes.values() for loop in write.sweeps}

    def statements(self, body: Sequence[Statement], counters: dict[Var, Index], trip: _Trip) -> None:
        for statement in body:
            self._steps += 1
            if self._steps > _MOST_STEPS:
                self.on_chip = {}
            elif isinstance(statement, Op):
                if statement.writes:
                    self._op(statement, trip)
            elif isinstance(statement, Loop):
                self._loop(statement, counters, trip)
            elif isinstance(statement, Branch):
                self._branch(statement, counters, trip)
            else:
                self.statements(statement.body, counters, trip)

    def _loop(self, loop: Loop, counters: dict[Var, Index], trip: _Trip) -> None:
        if loop in self._sweeps or len(loop.variables) != 1 or bounds(loop.trips)[1] < 2:
            self.statements(loop.body, counters, trip)
            return
        for number in range(2):
            counter = {loop.variables[0]: loop.starts[0] + number}
            self.statements(loop.body, counters | counter, (*trip, (str(loop.trips), number)))

    def _branch(self, branch: Branch, counters: dict[Var, Index], trip: _Trip) -> None:
        holds, before = truth(substitute(branch.condition, counters)), dict(self.on_chip)
        self.statements(branch.otherwise if holds is False else branch.then, counters, trip)
        if holds is None:
            after, self.on_chip = self.on_chip, before
            self.statements(branch.otherwise, counters, trip)
            self.on_chip = {buffer: value for buffer, value in after.items() if self.on_chip.get(buffer) == value}

    def _op(self, op: Op, trip: _Trip) -> None:
        write, function = self._writes[op], op.spec.computes
        storage = write.region.buffer.storage
        if op not in self.affected:
            self.on_chip[storage] = _Value(constant=filled_with(op)) if is_everything(write) else None
            return
        value = self._apply(op, trip, function, [self._value(op, trip, each) for each in inputs_of(op)])
        if op.spec.adds_unless and (clears := truth(op.arguments[op.spec.adds_unless])) is not True:
            earlier = self.on_chip.get(storage)
            folded = self._apply(op, trip, "max" if function == "max" else "+", [earlier, value])
            value = folded if clears is False else value if value == _PLAIN else None
        if storage.memory is Memory.GM:
            self.in_gm[storage, trip] = value if _runs_on_every_trip(op) else None
        else:
            self.on_chip[storage] = value if is_everything(write) else None

    def _value(self, op: Op, trip: _Trip, operand: object) -> _Value | None:
        if isinstance(operand, Region):
            storage = operand.buffer.storage
            uses = self.kernel.analysis(data_flow).writers.get(op, ())
            writers = {use.writer for use in uses if use.buffer is storage}
            if self.affected.isdisjoint(writers):
                return self.on_chip.get(storage) or _PLAIN
            if storage.memory is not Memory.GM:
                return self.on_chip.get(storage)
            self.has_missed_gm |= not self.in_gm.get((storage, trip))
            return self.in_gm.get((storage, trip)) if len(writers) == 1 and _runs_on_every_trip(op) else None
        if (constant := constant_of(operand)) is not None:
            return _Value(constant=constant)
        if isinstance(operand, Calculation) and operand.size < 64:
            return self._apply(op, trip, operand.op, [self._value(op, trip, each) for each in operand.operands])
        return None if any(isinstance(each, Region) for each in sources_of([operand])) else _PLAIN

    def _apply(self, op: Op, trip: _Trip, function: str | None, operands: Sequence[_Value | None]) -> _Value | None:
        known = [each for each in operands if each]
        if len(known) < len(operands) or not function:
            return None
        if function in _SAME or (function == "+" and len(known) == 1):
            return known[0] if known else _Value(constant=0)
        if function == "+*":
            return self._apply(op, trip, "+", [known[0], self._apply(op, trip, "*", known[1:])])
        if function == "max" and (len(known) == 1 or any(each.shift for each in known)):
            return _greatest(op, trip, known)
        if function in ("*", "@") and any(each.constant == 0 for each in known):
            return _Value(constant=0)
        if not any(each.shift for each in known):
            return _PLAIN
        if function in _BASES and not known[0].is_factor:
            return _Value(_combined(_NO_SHIFT, known[0].shift, _BASES[function]), True)
        if function in ("+", "-"):
            return self._sum(op, function, *known)
        return _product(function, *known) if function in ("*", "/", "@") else None

    def _sum(self, op: Op, function: str, first: _Value, second: _Value) -> _Value | None:
        if not first.is_factor and not second.is_factor:
            return _Value(_combined(first.shift, second.shift, 1 if function == "+" else -1))
        total = (first if first.is_factor else second)._replace(sums=first.sums | second.sums | {op})
        if 0 in (first.constant, second.constant) or (first.is_factor, first.shift) == (second.is_factor, second.shift):
            return total
        for earlier, fresh in ((first, second), (second, first)):
            is_shifted_down = fresh.is_factor and len(fresh.shift) == 1 and all(times < 0 for _, times in fresh.shift)
            if earlier.is_factor and op in earlier.sums and is_shifted_down:
                makers = [maker for maximum, _ in fresh.shift for maker, _ in maximum]
                self.found.setdefault(op, Unscaled(op, min(makers, key=lambda maker: maker.order)))
        return None


def _runs_on_every_trip(op: Op) -> bool:
    """Otherwise the two cores may be some trips apart."""
    return bool(op.context.loops) and op.context.guards == op.context.loops[-1].context.guards


def _greatest(op: Op, trip: _Trip, operands: Sequence[_Value]) -> _Value | None:
    """A maximum of maxima is the same whichever operation takes it."""
    makers: set[tuple[Op, _Trip]] = set()
    for value in operands:
        if value.is_factor:
            return None
        if [times for _, times in value.shift] == [1]:
            makers.update(*[maximum for maximum, _ in value.shift])
        elif value.constant is None or not stands_for_infinity(value.constant):
            makers.add((op, trip))
    return _Value(frozenset({(frozenset(makers), 1.0)})) if makers else None


def _product(function: str, first: _Value, second: _Value) -> _Value | None:
    if all(each.is_factor or not each.shift for each in (first, second)):
        shift = _combined(first.shift, second.shift, -1 if function == "/" else 1)
        return _Value(shift, bool(shift), sums=first.sums | second.sums) if shift else _PLAIN
    if function != "/" and first.constant:
        first, second = second, first
    if not second.constant or first.is_factor:
        return None
    return _Value(_combined(_NO_SHIFT, first.shift, 1 / second.constant if function == "/" else second.constant))
