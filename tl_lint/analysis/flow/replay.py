"""Replays one block, with the contents of its lanes in place of numbers. A long loop is cut to a few of its trips."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

from tl_lint.analysis.counters import loops_left_early
from tl_lint.analysis.flow.arithmetic import compute
from tl_lint.analysis.flow.memory import Arrival, Block
from tl_lint.analysis.flow.moves import Mover
from tl_lint.analysis.flow.trips import accumulates
from tl_lint.analysis.witness import Witness
from tl_lint.ir.buffers import Region
from tl_lint.ir.kernel import Branch, Kernel, Loop, Op, Statement, walk
from tl_lint.ir.symbolic import Expr, Index, Kind, Var, variables_of
from tl_lint.targets.hardware import Memory
from tl_lint.targets.operations import OpKind

_MOST_STEPS = 1000
_MOST_STEPS_OF_A_SWEEP = 130  # for a loop over a buffer that has to go trip by trip


class _OutOfSteps(Exception):
    pass


def replay(kernel: Kernel, witness: Witness) -> list[Arrival]:
    """Of the block and the Vector core that `witness` names. Its sizes hold, and its trips are among those kept."""
    run = _Replay(kernel, witness)
    with suppress(_OutOfSteps):
        run.statements(kernel.body)
    return [each for each in run.block.arrivals if each.content.spoiler not in run.block.forgiven]


def _ops_in(loop: Loop) -> list[Op]:
    return [each for each in walk(loop.body) if isinstance(each, Op) and each.writes]


def _counters(region: Region) -> set[Var]:
    return {var for index in (*region.starts, *(region.extents or ())) for var in variables_of(index)}


def _stays_on_vector_core(op: Op) -> bool:
    return all(each.buffer.memory in (Memory.UB, Memory.REGISTER) for each in (op.source, op.target) if each)


class _Replay:
    def __init__(self, kernel: Kernel, witness: Witness) -> None:
        self.kernel, self.witness = kernel, witness
        fixed: dict[Var, Index] = {var: witness.get(var, 0) for var in (kernel.block_id, kernel.vector_id) if var}
        self.block = Block(kernel, fixed | {var: size for var, size in witness.items() if var.kind is Kind.SIZE})
        self.mover = Mover(self.block)
        self._steps = 0

    def statements(self, body: Sequence[Statement]) -> None:
        for statement in body:
            if isinstance(statement, Op):
                if statement.writes:
                    self._op(statement)
            elif isinstance(statement, Loop):
                self._loop(statement)
            elif isinstance(statement, Branch):
                self._branch(statement)
            else:
                self.statements(statement.body)

    def _step(self) -> None:
        self._steps += 1
        if self._steps > _MOST_STEPS:
            raise _OutOfSteps

    def _op(self, op: Op) -> None:
        self._step()
        if op.spec.is_transfer and not _stays_on_vector_core(op):
            self.mover.move(op)
        else:
            compute(self.block, op)

    def _branch(self, branch: Branch) -> None:
        holds = self.block.number(branch.condition)
        if holds is not None:
            self.statements(branch.then if holds else branch.otherwise)
            return
        before = dict(self.block.tiles)
        self.statements(branch.then)
        after, self.block.tiles = self.block.tiles, before
        self.statements(branch.otherwise)
        self.block.join(after)

    def _loop(self, loop: Loop) -> None:
        block, ops = self.block, _ops_in(loop)
        starts, extents = block.numbers(loop.starts), block.numbers(loop.extents)
        if not ops or (extents and min(extents) < 1):
            return
        self._step()
        outer, swept = block.values, block.swept
        if not starts or not extents or loop.kind == "while" or loop in self.kernel.analysis(loops_left_early):
            self._first_trip_only(loop, ops, starts)
        elif swept or self._is_sweep(loop, ops):
            block.values = outer | dict(zip(loop.variables, starts, strict=True))
            block.swept = swept | dict(zip(loop.variables, extents, strict=True))
            self.statements(loop.body)
        elif len(starts) == 1 and loop.kind != "Parallel":
            self._trips(loop, ops, range(starts[0], starts[0] + extents[0]))
        else:
            self._first_trip_only(loop, ops, starts)
        block.values, block.swept = outer, swept

    def _is_sweep(self, loop: Loop, ops: Sequence[Op]) -> bool:
        """Whether each statement can do all its trips at once: on lanes of their own, or folding them into one."""
        inner = [each for each in walk(loop.body) if not isinstance(each, Op)]
        counters = {var for each in (loop, *inner) if isinstance(each, Loop) for var in each.variables}
        if not all(isinstance(each, Loop) and each.kind != "while" for each in inner):
            return False
        sizes = [size for each in inner if isinstance(each, Loop) for size in (*each.starts, *each.extents)]
        for op in ops:
            is_element_wise = op.kind is OpKind.STORE or (
                op.kind in (OpKind.TILE, OpKind.COPY)
                and op.spec.computes not in ("broadcast", "transpose")
                and _stays_on_vector_core(op)
            )
            result = op.writes[0]
            around = {var for each in op.context.loops for var in each.variables} & counters
            if not is_element_wise or not (around <= _counters(result) or self._only_folds(op, ops)):
                return False
            touched = [each for other in ops for each in other.reads + other.writes]
            if any(each.starts != result.starts for each in touched if each.buffer.storage is result.buffer.storage):
                return False
            sizes += [op.index("count") or 0, *(size for each in touched for size in each.extents or ())]
        return all(counters.isdisjoint(variables_of(size)) for size in sizes)

    def _only_folds(self, op: Op, ops: Sequence[Op]) -> bool:
        """Whether it is the like of `total[i] += x[i, j]`, and nothing else in the loop sees the total."""
        total, is_parallel = op.writes[0].buffer.storage, op.context.loops[-1].kind == "Parallel"
        users = {other for other in ops for each in other.reads + other.writes if each.buffer.storage is total}
        return is_parallel and op.kind is OpKind.STORE and users == {op} and accumulates(op)

    def _trips(self, loop: Loop, ops: Sequence[Op], trips: range) -> None:
        var, outer = loop.variables[0], self.block.values
        uneven = self._uneven(loop, ops)
        is_innermost = all(op.context.loops[-1] is loop for op in ops)
        if uneven and is_innermost and (trips.stop - trips.start) * len(ops) <= _MOST_STEPS_OF_A_SWEEP:
            kept = list(trips)
        else:
            chosen, last = self.witness.get(var, trips.start), trips.stop - 1
            near = (trips.start + 1, chosen - 1, chosen + 1, last - 1) if uneven else ()
            kept = sorted({each for each in (trips.start, chosen, last, *near) if each in trips})
        expected = trips.start
        for trip in kept:
            self._step()
            for op in uneven if trip != expected else ():
                self.block.forget(op)
            self.block.values, expected = outer | {var: trip}, trip + 1
            self.statements(loop.body)

    def _first_trip_only(self, loop: Loop, ops: Sequence[Op], starts: tuple[int, ...] | None) -> None:
        block, before = self.block, dict(self.block.tiles)
        if starts and not block.swept:
            block.values = block.values | dict(zip(loop.variables, starts, strict=True))
            self.statements(loop.body)
            block.join(before)
        for op in self._uneven(loop, ops) if starts and not block.swept else ops:
            block.forget(op)

    def _uneven(self, loop: Loop, ops: Sequence[Op]) -> list[Op]:
        """Those that may write lanes, on a trip that is left out, that they write on no other."""
        depth = len(loop.context.loops) + 1
        return [
            op
            for op in ops
            if op.writes[0].buffer.memory is not Memory.GM
            if not _counters(op.writes[0]).isdisjoint(loop.variables)
            or any(
                isinstance(each, Expr) and not each.variables.isdisjoint(loop.variables)
                for each in (*op.context.guards, *(inner.trips for inner in op.context.loops[depth:]))
            )
        ]
