"""Who may read each value that an operation writes.

A value is followed to the end of its loop, round that loop once, and on into the loop around it. A reader is left out
only if it certainly cannot see the value, so a value with no reader is proven unused.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

from tl_lint.analysis.counters import holds_on_first_trip, loops_left_early
from tl_lint.analysis.flow.accesses import Access, access
from tl_lint.analysis.liveness import buffer_uses
from tl_lint.analysis.overlaps import overlapping_buffers
from tl_lint.ir.buffers import Buffer, Region
from tl_lint.ir.kernel import Kernel, Loop, Op
from tl_lint.ir.scalars import truth
from tl_lint.ir.symbolic import Expr, Kind, bounds, negate, substitute, variable, variables_of
from tl_lint.targets.hardware import Memory

_MOST_USERS = 200  # of one buffer that is followed in order, so that the work stays bounded


class Use(NamedTuple):
    writer: Op
    reader: Op
    buffer: Buffer
    lanes: int = -1
    round: Loop | None = None  # the reader is on a later trip of this loop
    after: tuple[Loop, ...] = ()  # these loops around the writer have ended
    is_ordered: bool = True  # False if it passes between cores or through GM, where any writer may meet any reader


class Flow:
    def __init__(self) -> None:
        self.readers: dict[Op, list[Use]] = defaultdict(list)  # by writer
        self.writers: dict[Op, list[Use]] = defaultdict(list)  # by reader
        self.overwriters: dict[Op, Op] = {}  # the first that replaces a part of what each one wrote
        self.escaping: set[Op] = set()  # what they write leaves the kernel, or is lost from sight
        # Every value asks about the same few guards. A cache that outlived the kernel would keep all its file alive.
        self.opposite, self.holds_at_first = cache(negate), cache(holds_on_first_trip)
        self.fails_after_first_trip = cache(_fails_after_first_trip)

    def add(self, use: Use) -> None:
        self.readers[use.writer].append(use)
        self.writers[use.reader].append(use)


class _User(NamedTuple):
    op: Op
    reads: list[Access]
    writes: list[Access]


class _Cover(NamedTuple):
    """A write that hides the value from the readers that are under the same `guards` and in the same `loops`."""

    guards: frozenset[Expr]
    loops: frozenset[Loop]
    lanes: int
    sweeps: tuple[Loop, ...] = ()  # `lanes` are complete only after these
    place: object = None


def data_flow(kernel: Kernel) -> Flow:
    flow = Flow()
    uses = kernel.analysis(buffer_uses)
    for storage, ops in uses.items():
        is_private = storage.memory is not Memory.GM or storage.position in (kernel.workspaces or ())
        if not is_private or not kernel.is_followed(storage):
            flow.escaping.update(op for op in ops if _of(op.writes, storage))
        if storage.memory is Memory.GM or not kernel.is_followed(storage) or not run_in_order(ops):
            _join_all(flow, storage, ops)
            continue
        users = [_user(kernel, op, storage) for op in ops]
        for at, user in enumerate(users):
            for write in user.writes:
                _follow(kernel, flow, users, at, write)
    for storage, others in kernel.analysis(overlapping_buffers).items():
        _join_aliases(flow, storage, uses, others)
    return flow


def is_only_reader(kernel: Kernel, writer: Op, reader: Op) -> bool:
    flow = kernel.analysis(data_flow)
    return writer not in flow.escaping and all(use.reader is reader for use in flow.readers.get(writer, ()))


def _of(regions: Iterable[Region], storage: Buffer) -> list[Region]:
    return [region for region in regions if region.buffer.storage is storage]


def run_in_order(ops: Sequence[Op]) -> bool:
    return len(ops) <= _MOST_USERS and len({op.context.section.core for op in ops if op.context.section}) < 2


def _join_all(flow: Flow, storage: Buffer, ops: Sequence[Op]) -> None:
    writers = [op for op in ops if _of(op.writes, storage)]
    readers = [op for op in ops if _of(_read_by(op), storage)] if writers else []
    if len(ops) > _MOST_USERS:
        flow.escaping.update(writers)
        writers = writers[:1]
    for writer in writers:
        for reader in readers:
            flow.add(Use(writer, reader, storage, is_ordered=False))


def _join_aliases(flow: Flow, storage: Buffer, uses: dict[Buffer, list[Op]], others: Iterable[Buffer]) -> None:
    """A value may pass to a buffer at the same address, unless that is written before it is next read."""
    for writer in [op for op in uses.get(storage, ()) if _of(op.writes, storage)]:
        for other in others:
            users, outermost = uses.get(other, ()), writer.context.loops[:1]
            later = next((op for op in users if op.order > writer.order), None)
            again = next((op for op in users if outermost and op.context.loops[:1] == outermost), None)
            for reader in (later, again):
                if reader and _of(reader.reads, other):
                    flow.add(Use(writer, reader, other, is_ordered=False))


def _read_by(op: Op) -> list[Region]:
    switch = op.spec.adds_unless
    return op.reads + op.writes[:1] if switch and truth(op.arguments[switch]) is None else op.reads


def _user(kernel: Kernel, op: Op, storage: Buffer) -> _User:
    reads = [access(kernel, op, region) for region in _read_by(op) if region.buffer.storage is storage]
    return _User(op, reads, [access(kernel, op, region) for region in op.writes if region.buffer.storage is storage])


def _follow(kernel: Kernel, flow: Flow, users: list[_User], at: int, write: Access) -> None:
    writer = users[at].op
    loops, guards = writer.context.loops, writer.context.guards
    lanes, begin, end = write.possible, at, at + 1
    for depth in range(len(loops), -1, -1):
        around, start = loops[:depth], end
        while end < len(users) and users[end].op.context.loops[:depth] == around:
            end += 1
        if start < end:
            lanes = _Path(kernel, flow, writer, write, depth, guards, None).walk(users[start:end], lanes)
        if not lanes or not depth:
            return
        while begin and users[begin - 1].op.context.loops[:depth] == around:
            begin -= 1
        outside = around[-1].context.guards
        guards = tuple(guard for guard in guards if guard in outside or not guard.involves(Kind.LOOP, Kind.DATA))
        _Path(kernel, flow, writer, write, depth, guards, around[-1]).walk(users[begin:end], lanes)


class _Path:
    """One stretch of a value's way, inside the `depth` outermost loops around its writer."""

    def __init__(
        self,
        kernel: Kernel,
        flow: Flow,
        writer: Op,
        write: Access,
        depth: int,
        guards: tuple[Expr, ...],
        round: Loop | None,
    ) -> None:
        self.kernel, self.flow, self.writer, self.write = kernel, flow, writer, write
        self.depth, self.guards, self.round = depth, guards, round
        self.after = writer.context.loops[depth:]
        self.covers: list[_Cover] = []

    def walk(self, users: Sequence[_User], lanes: int) -> int:
        """The lanes that may be left at its end."""
        storage = self.write.region.buffer.storage
        for op, reads, writes in users:
            context = op.context
            if context.guards and self._is_skipped(context.guards):
                continue
            seen = 0
            for read in reads:
                if read.region not in op.writes or not self._starts_afresh(op):
                    seen |= read.possible & (self._uncovered(lanes, op, read) if self.covers else lanes)
            if seen:
                self.flow.add(Use(self.writer, op, storage, seen, self.round, self.after))
            for write in writes:
                lanes = self._overwrite(op, write, lanes)
            if not lanes:
                return 0
        return self._uncovered(lanes, None, None) if self.covers else lanes

    def _is_skipped(self, guards: tuple[Expr, ...]) -> bool:
        for guard in guards:
            if guard not in self.guards:
                if self.guards and self.flow.opposite(guard) in self.guards:
                    return True
                if self.round and self.flow.fails_after_first_trip(guard, self.round):
                    return True
        return False

    def _starts_afresh(self, op: Op) -> bool:
        """Whether an operation that adds to its result clears it when the value first comes by."""
        switch = op.arguments[op.spec.adds_unless] if op.spec.adds_unless else None
        return isinstance(switch, Expr) and self.flow.holds_at_first(switch, op.context.loops[self.depth :]) is True

    def _uncovered(self, lanes: int, reader: Op | None, read: Access | None) -> int:
        guards, loops = (reader.context.guards, reader.context.loops) if reader else ((), ())
        for cover in self.covers:
            if cover.guards.issubset(guards) and cover.loops.issubset(loops):
                if read and read.place and read.place == cover.place:
                    return 0
                if not any(loop in loops for loop in cover.sweeps):
                    lanes &= ~cover.lanes
        return lanes

    def _overwrite(self, op: Op, write: Access, lanes: int) -> int:
        entered = op.context.loops[self.depth :]
        covered, sweeps = write.certain, write.sweeps
        if write.place and write.place == self.write.place and self._is_same_trip(write.region):
            covered, sweeps = -1, ()
        elif sweeps and not set(sweeps).issubset(entered):
            covered = 0
        if covered & lanes:
            self.flow.overwriters.setdefault(self.writer, op)
        if covered and not (sweeps or entered) and op.context.guards == self.guards:
            return lanes & ~covered
        guards = [guard for guard in op.context.guards if guard not in self.guards]
        if guards and not sweeps:
            guards = [guard for guard in guards if not self.flow.holds_at_first(guard, entered)]
        elif any(not guard.variables.isdisjoint(loop.variables) for guard in guards for loop in sweeps):
            covered = 0
        unsure = [loop for loop in entered if not is_run_through(self.kernel, loop)]
        if covered and not (guards or unsure or sweeps):
            return lanes & ~covered
        self._add(_Cover(frozenset(guards), frozenset(unsure), covered, sweeps, write.place))
        return lanes

    def _is_same_trip(self, region: Region) -> bool:
        """Whether its indexes still mean what they meant to the writer."""
        moved = (*self.after, self.round)
        counters = [var for start in region.starts for var in variables_of(start)]
        return moved == (None,) or not any(var.kind is Kind.DATA or var.origin in moved for var in counters)

    def _add(self, cover: _Cover) -> None:
        """What both arms of a branch write is written whichever way it goes."""
        guards = cover.guards if self.covers else ()
        opposites = [(cover.guards - {guard}, self.flow.opposite(guard)) for guard in guards]
        self.covers.append(cover)
        for shared, opposite in opposites:
            for other in self.covers:
                if other.guards == shared | {opposite} and other.loops == cover.loops:
                    place = cover.place if cover.place == other.place else None
                    self._add(
                        _Cover(shared, cover.loops, cover.lanes & other.lanes, cover.sweeps + other.sweeps, place)
                    )
                    return


def is_run_through(kernel: Kernel, loop: Loop) -> bool:
    """Whether it has a trip, and is never left early."""
    return loop.kind != "while" and bounds(loop.trips)[0] >= 1 and loop not in kernel.analysis(loops_left_early)


def _fails_after_first_trip(guard: Expr, loop: Loop) -> bool:
    if len(loop.variables) != 1 or (var := loop.variables[0]) not in guard.variables:
        return False
    later = variable(var.name, Kind.LOOP, var.low + 1, max(var.high, var.low + 1))
    return truth(substitute(guard, {var: later})) is False
