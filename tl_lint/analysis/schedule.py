"""Replays the first block of a kernel on one core, as a sequence of operations with their loop variables bound.

A long loop is cut to its first and last trips. Whole periods of its flag ids and buffer slots are left out, and only
where every guard around a flag or barrier goes the same way, so the flags that remain still pair up as they really do.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain
from math import lcm
from typing import NamedTuple, final

from tl_lint.analysis.cores import placements
from tl_lint.analysis.periods import cycles, period
from tl_lint.ir.buffers import Form
from tl_lint.ir.kernel import Branch, Kernel, Loop, Op, Statement
from tl_lint.ir.symbolic import Expr, Index, Kind, Var, substitute, variable
from tl_lint.targets.hardware import Core, Memory
from tl_lint.targets.operations import OpKind

SYNC_KINDS = frozenset(
    {OpKind.SET_FLAG, OpKind.WAIT_FLAG, OpKind.SET_CROSS_FLAG, OpKind.WAIT_CROSS_FLAG, OpKind.BARRIER, OpKind.SYNC_ALL}
)
_LONGEST_PERIOD = 8

Values = dict[Var, Index]


@final
class Doubt(NamedTuple):
    """The start or end of code that the replay cannot tell is reached."""

    number: int
    opens: bool


Step = tuple[Op, Values] | Doubt


class _OutOfSteps(Exception):
    pass


class _Shape(NamedTuple):
    period: int | None  # trips after which flag ids and slots repeat; None if they do not
    sync_guards: list[Expr]  # conditions and inner trip counts that decide which flags and barriers run
    has_sync: bool
    sample: int = 2  # trips that show every back edge
    is_balanced: bool = False  # each trip awaits as many flags as it sets


def replay(kernel: Kernel, core: Core, wanted: Callable[[Op], bool], limit: int) -> list[Step]:
    """At most about `limit` steps, of the operations that are wanted and of every flag and barrier."""
    run = _Replay(kernel, core, wanted, limit)
    with suppress(_OutOfSteps):
        run.block(kernel.body)
    return run.steps


class _Replay:
    def __init__(self, kernel: Kernel, core: Core, wanted: Callable[[Op], bool], limit: int) -> None:
        self.core, self.limit = core, limit
        self.steps: list[Step] = []
        self.values: Values = {var: 0 for var in (kernel.block_id, kernel.vector_id) if var}
        self._ops: set[Op] = set()
        self._trips_left = limit  # a trip may add no step
        self._by_loop: dict[Loop, list[Op]] = defaultdict(list)
        self._shapes: dict[Loop, _Shape] = {}
        self._conditions: dict[tuple[Index | None, ...], Index] = {}  # by the values of their variables
        for op, cores in zip(kernel.ops, kernel.analysis(placements), strict=True):
            if (cores is None or core in cores) and (op.kind in SYNC_KINDS or wanted(op)):
                self._ops.add(op)
                for loop in op.context.loops:
                    self._by_loop[loop].append(op)

    def block(self, body: Sequence[Statement]) -> None:
        for statement in body:
            if type(statement) is Op:
                if statement in self._ops:
                    self.steps.append((statement, self.values))
            elif isinstance(statement, Loop):
                if statement in self._by_loop:
                    self._loop(statement)
            elif isinstance(statement, Branch):
                self._branch(statement)
            elif statement.core in (None, self.core):
                self.block(statement.body)

    def _in_doubt(self, replay_part: Callable[[], None]) -> None:
        number = len(self.steps)
        self.steps.append(Doubt(number, True))
        replay_part()
        if len(self.steps) == number + 1:
            self.steps.pop()
        else:
            self.steps.append(Doubt(number, False))

    def _branch(self, branch: Branch) -> None:
        key = (branch.condition, *map(self.values.get, branch.condition.variables))
        if key not in self._conditions:
            self._conditions[key] = substitute(branch.condition, self.values)
        condition = self._conditions[key]
        if not isinstance(condition, Expr):
            self.block(branch.then if condition else branch.otherwise)
            return
        for arm in filter(None, (branch.then, branch.otherwise)):
            self._in_doubt(partial(self.block, arm))

    def _loop(self, loop: Loop) -> None:
        if loop not in self._shapes:
            self._shapes[loop] = self._shape(loop)
        shape = self._shapes[loop]
        if loop.kind == "Parallel" or len(loop.variables) != 1:  # all trips at once, with the variables left open
            self._in_doubt(partial(self.block, loop.body)) if shape.has_sync else self.block(loop.body)
            return
        start, extent = substitute(loop.starts[0], self.values), substitute(loop.extents[0], self.values)
        if isinstance(start, int) and isinstance(extent, int):
            self._trips(loop, start, self._kept_trips(loop, shape, start, extent))
        else:
            self._in_doubt(partial(self._trips, loop, start, [range(shape.sample)]))

    def _trips(self, loop: Loop, start: Index, runs: list[range]) -> None:
        outer = self.values
        for trip in chain(*runs):
            self._trips_left -= 1
            if len(self.steps) > self.limit or self._trips_left < 0:
                raise _OutOfSteps
            self.values = outer | {loop.variables[0]: start + trip}
            self.block(loop.body)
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

    def _shape(self, loop: Loop) -> _Shape:
        ops = self._by_loop[loop]
        syncs = [op for op in ops if op.kind in SYNC_KINDS]
        if len(loop.variables) != 1 or loop.kind == "Parallel":
            return _Shape(None, [], bool(syncs))
        if not syncs and len({op.pipe for op in ops}) == 1 and ops[0].name != "gemm_v0":  # one pipe runs in order
            return _Shape(1, [], False, sample=1)
        var = loop.variables[0]
        contexts = {id(op.context): op.context for op in syncs}.values()
        deciders = {guard for context in contexts for guard in context.guards}
        deciders.update([trips for each in contexts for inner in each.loops if isinstance(trips := inner.trips, Expr)])
        sync_guards = [guard for guard in deciders if var in guard.variables]
        periods = [period(event or 0, var) for event in {op.index("eventId") for op in syncs}]
        slots = {
            start
            for op in ops
            for region in op.reads + op.writes
            if region.form is not Form.WHOLE and region.buffer.memory is not Memory.GM
            for start in region.starts
        }
        periods += [cycle for index in (*slots, *sync_guards) for cycle in cycles(index, var)]
        common = None if None in periods else lcm(*filter(None, periods))
        common = common if common and common <= _LONGEST_PERIOD else None
        kinds = [op.kind for op in syncs]
        is_balanced = kinds.count(OpKind.SET_FLAG) == kinds.count(OpKind.WAIT_FLAG)
        return _Shape(common, sync_guards, bool(syncs), (common or 1) + 1, is_balanced)
