"""Replays the first block of a kernel on one core, as a sequence of operations with their loop variables bound.

A long loop is cut to its first and last trips. Whole periods of its flag ids and buffer slots are left out, and only
where every guard around a flag or barrier goes the same way, so the flags that remain still pair up as they really do.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import count
from math import lcm
from typing import NamedTuple

from tl_lint.analysis.cores import cores_running
from tl_lint.analysis.periods import cycles, period
from tl_lint.evaluate.operators import index_of
from tl_lint.facts.hardware import Core, Memory
from tl_lint.facts.operations import OpKind
from tl_lint.kernel.model import Branch, Kernel, Loop, Op, Statement
from tl_lint.symbolic import Expr, Index, Kind, Var, substitute, variable

SYNC_KINDS = frozenset(
    {OpKind.SET_FLAG, OpKind.WAIT_FLAG, OpKind.SET_CROSS_FLAG, OpKind.WAIT_CROSS_FLAG, OpKind.BARRIER, OpKind.SYNC_ALL}
)
_LONGEST_PERIOD = 8

Values = dict[Var, Index]


class Step(NamedTuple):
    op: Op
    values: Values


class Doubt(NamedTuple):
    """The start or end of code that the replay cannot tell is reached."""

    number: int
    opens: bool


class _Shape(NamedTuple):
    period: int | None  # trips after which flag ids and slots repeat; None if they do not
    sync_guards: list[Expr]  # conditions and inner trip counts that decide which flags and barriers run
    has_sync: bool
    sample: int = 2  # trips that show every back edge
    is_balanced: bool = False  # each trip awaits as many flags as it sets


class Replay:
    def __init__(self, kernel: Kernel, core: Core, with_data: bool) -> None:
        self.kernel, self.core = kernel, core
        self._ops = {op for op in kernel.ops if (with_data or op.kind in SYNC_KINDS) and self._runs_here(op)}
        self._by_loop: dict[Loop, list[Op]] = defaultdict(list)
        for op in self._ops:
            for loop in op.context.loops:
                self._by_loop[loop].append(op)
        self.values: Values = {var: 0 for var in (kernel.block_id, kernel.vector_id) if var}
        self._shapes: dict[Loop, _Shape | None] = {}
        self._doubts = count(1)

    def __iter__(self) -> Iterator[Step | Doubt]:
        return self._block(self.kernel.body)

    def _runs_here(self, op: Op) -> bool:
        cores = cores_running(self.kernel, op)
        return cores is None or self.core in cores

    def _block(self, body: Sequence[Statement]) -> Iterator[Step | Doubt]:
        for statement in body:
            if isinstance(statement, Op):
                if statement in self._ops:
                    yield Step(statement, self.values)
            elif isinstance(statement, Loop):
                yield from self._loop(statement)
            elif isinstance(statement, Branch):
                yield from self._branch(statement)
            elif statement.core in (None, self.core):
                yield from self._block(statement.body)

    def _in_doubt(self, steps: Iterator[Step | Doubt]) -> Iterator[Step | Doubt]:
        number = next(self._doubts)
        yield Doubt(number, True)
        yield from steps
        yield Doubt(number, False)

    def _branch(self, branch: Branch) -> Iterator[Step | Doubt]:
        condition = substitute(branch.condition, self.values)
        if isinstance(condition, Expr):
            for arm in filter(None, (branch.then, branch.otherwise)):
                yield from self._in_doubt(self._block(arm))
        else:
            yield from self._block(branch.then if condition else branch.otherwise)

    def _loop(self, loop: Loop) -> Iterator[Step | Doubt]:
        if loop not in self._shapes:
            self._shapes[loop] = self._shape(loop)
        shape = self._shapes[loop]
        if shape is None:
            return
        if loop.kind == "Parallel" or len(loop.variables) != 1:  # all trips at once, with the variables left open
            steps = self._block(loop.body)
            yield from self._in_doubt(steps) if shape.has_sync else steps
            return
        start, extent = substitute(loop.starts[0], self.values), substitute(loop.extents[0], self.values)
        if isinstance(start, int) and isinstance(extent, int):
            yield from self._trips(loop, start, self._kept_trips(loop, shape, start, extent))
        else:
            yield from self._in_doubt(self._trips(loop, start, [range(shape.sample)]))

    def _trips(self, loop: Loop, start: Index, runs: list[range]) -> Iterator[Step | Doubt]:
        outer = self.values
        for run in runs:
            for trip in run:
                self.values = outer | {loop.variables[0]: start + trip}
                yield from self._block(loop.body)
        self.values = outer

    def _kept_trips(self, loop: Loop, shape: _Shape, start: int, extent: int) -> list[range]:
        if not shape.has_sync:
            return [range(min(extent, shape.sample))]
        if shape.period == 1 and not shape.sync_guards and shape.is_balanced:  # every trip is like the second
            return [range(min(extent, 2))]
        if shape.period is None:
            return [range(extent)]
        lead = shape.period + 1
        # Guards single out the first and last trips; a deeper pipeline singles out more of them.
        for margin in (0, 1, 3):
            skipped = (extent - lead - shape.period - 2 * margin) // shape.period * shape.period
            first = lead + margin
            if skipped > 0 and self._is_steady(loop, shape, start + first - shape.period, start + first + skipped - 1):
                return [range(first), range(first + skipped, extent)]
        return [range(extent)]

    def _is_steady(self, loop: Loop, shape: _Shape, first: int, last: int) -> bool:
        trips = variable("trip", Kind.LOOP, first, last)
        values = {**self.values, loop.variables[0]: trips}
        assert trips.var
        for guard in shape.sync_guards:
            decided = substitute(guard, values)
            is_open = isinstance(decided, Expr) and decided.involves(Kind.DATA, Kind.SIZE, Kind.SCALAR, Kind.ARGUMENT)
            if not is_open and period(decided, trips.var) is None:
                return False
        return True

    def _shape(self, loop: Loop) -> _Shape | None:
        """None if nothing in the loop runs on this core."""
        ops = self._by_loop[loop]
        if not ops:
            return None
        syncs = [op for op in ops if op.kind in SYNC_KINDS]
        if len(loop.variables) != 1 or loop.kind == "Parallel":
            return _Shape(None, [], bool(syncs))
        if not syncs and len({op.pipe for op in ops}) == 1 and ops[0].name != "gemm_v0":  # one pipe runs in order
            return _Shape(1, [], False, sample=1)
        var = loop.variables[0]
        deciders = {guard for op in syncs for guard in op.context.guards}
        deciders.update(trips for op in syncs for inner in op.context.loops if isinstance(trips := inner.trips, Expr))
        sync_guards = [guard for guard in deciders if var in guard.variables]
        periods = [period(index_of(op.arguments.get("eventId")) or 0, var) for op in syncs]
        slots = {
            start
            for op in ops
            for region in (*op.reads, *op.writes)
            if region.buffer.memory is not Memory.GM
            for start in region.starts
        }
        periods += [cycle for index in (*slots, *sync_guards) for cycle in cycles(index, var)]
        common = None if None in periods else lcm(*filter(None, periods))
        common = common if common and common <= _LONGEST_PERIOD else None
        sets = sum(op.kind is OpKind.SET_FLAG for op in syncs)
        is_balanced = sets == sum(op.kind is OpKind.WAIT_FLAG for op in syncs)
        return _Shape(common, sync_guards, bool(syncs), (common or 1) + 1, is_balanced)
