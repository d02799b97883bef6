"""Orders the pipes of one core with vector clocks, and finds the accesses that nothing orders.

The scalar pipe issues every instruction, so what it has done or waited for precedes all later work. Whatever the replay
cannot resolve counts as the strongest sync that it could be.
"""

from __future__ import annotations

from collections import defaultdict, deque
from typing import NamedTuple

from tl_lint.analysis.cores import cores_running, in_parallel_loop
from tl_lint.analysis.flags import Flag, flags
from tl_lint.analysis.footprints import footprint
from tl_lint.analysis.handoffs import has_automatic_sync, is_workspace
from tl_lint.analysis.schedule import Doubt, Values, replay
from tl_lint.facts import pipes as facts
from tl_lint.facts.hardware import Core, Memory
from tl_lint.facts.operations import OpKind
from tl_lint.facts.pass_configs import AUTO_SYNC, AUTO_SYNC_VS
from tl_lint.kernel.buffers import Buffer, Form, Region, is_element
from tl_lint.kernel.model import Kernel, Op
from tl_lint.symbolic import bounds, substitute
from tl_lint.workspace import Document

_STEPS_AN_OPERATION = 6  # how far the replay goes, for each operation that the kernel holds
_LEAST_STEPS = 300
_ACCESSES_KEPT = 12  # for each buffer and pipe

_PIPE = {name: number for number, name in enumerate(facts.PIPES)}
_SCALAR = _PIPE["s"]

Clock = list[int]
Pair = tuple[int, int]


class Access(NamedTuple):
    op: Op
    region: Region
    pipe: str
    writes: bool
    values: Values
    time: int
    doubts: tuple[int, ...]

    def overlaps(self, other: Access) -> bool:
        if self.region.form is Form.WHOLE or other.region.form is Form.WHOLE:
            return True
        return footprint(self.region, self.values).overlaps(footprint(other.region, other.values))


class Hazard(NamedTuple):
    earlier: Access
    later: Access

    @property
    def crosses_trips(self) -> bool:
        return self.earlier.op.order >= self.later.op.order


class Ordering(NamedTuple):
    hazards: list[Hazard]
    stuck: list[tuple[Op, int]]  # waits, with their ids, that are reached when no set is outstanding


def ordering(kernel: Kernel) -> Ordering:
    """Hazards are looked for only where the compiler is known to add no sync of its own."""
    found = Ordering([], [])
    is_manual = kernel.options.is_on(AUTO_SYNC) is False and kernel.options.is_on(AUTO_SYNC_VS) is False
    # A staged pipeline reorders its body and multiplies its buffers.
    is_staged = any(loop.num_stages != 0 for loop in kernel.loops)
    if not kernel.complete or is_staged or not (is_manual or kernel.ops_of(OpKind.WAIT_FLAG)):
        return found
    # Specialisations with the same operations, and the same loops that repeat, differ in little that matters here.
    replayed = kernel.document.model(_replayed_outlines)
    outline = (is_manual, *[op.site.node for op in kernel.ops], *[loop.trips == 1 for loop in kernel.loops])
    if outline not in replayed:
        replayed.add(outline)
        for core in Core:
            if any(op.core is core for op in kernel.ops):
                _CoreState(kernel, core, found, is_manual).run()
    return found


def _replayed_outlines(document: Document) -> set[object]:
    return set()


class _CoreState:
    def __init__(self, kernel: Kernel, core: Core, found: Ordering, tracks_data: bool) -> None:
        self.kernel, self.core, self.found, self.tracks_data = kernel, core, found, tracks_data
        self.flags = kernel.analysis(flags)
        self.time = 0
        self.clocks: list[Clock] = [[0] * len(_PIPE) for _ in _PIPE]  # for each pipe, how far it has seen the others
        self.outstanding: dict[tuple[Pair, int], deque[Clock]] = defaultdict(deque)
        self.unresolved: set[Pair] = set()
        self.signalled: Clock = [0] * len(_PIPE)  # what the other core has been told is done
        self.doubts: tuple[int, ...] = ()
        self.counts_at_doubt: list[dict[tuple[Pair, int], int]] = []
        self.history: dict[Buffer, dict[int, deque[Access]]] = defaultdict(dict)
        self.has_automatic_flags = has_automatic_sync(kernel) is not False
        self.shared = _shared_by_pipes(kernel, core) if tracks_data else set()

    def run(self) -> None:
        limit = max(_LEAST_STEPS, _STEPS_AN_OPERATION * len(self.kernel.ops))
        steps = replay(self.kernel, self.core, self._matters, limit)
        barriers = {op for op in self.kernel.ops_of(OpKind.BARRIER) if op.name == "barrier_all"}
        for step, following in zip(steps, [*steps[1:], None], strict=False):
            if isinstance(step, Doubt):
                self._open_doubt(step.number) if step.opens else self._close_doubt()
            elif flag := self.flags.get(step[0]):
                self._cross_flag(flag) if flag.is_cross else self._flag(flag, step[1])
            elif self.tracks_data and (self.history or not following or following[0] not in barriers):
                self._operation(*step)

    def _matters(self, op: Op) -> bool:
        """Scalar and vector code on buffers that no other pipe uses can neither cause a hazard nor mend one."""
        if not self.tracks_data or op.pipe not in ("s", "v"):
            return self.tracks_data
        has_barrier = op.pipe == "v" or in_parallel_loop(op)
        regions = op.reads + op.writes
        return any(map(self._is_tracked, regions)) or (has_barrier and _may_hold_barrier(op))

    def _is_tracked(self, region: Region) -> bool:
        return region.buffer.storage in self.shared

    def _counts(self) -> dict[tuple[Pair, int], int]:
        return {key: len(clocks) for key, clocks in self.outstanding.items() if clocks}

    def _open_doubt(self, number: int) -> None:
        self.doubts += (number,)
        self.counts_at_doubt.append(self._counts())

    def _close_doubt(self) -> None:
        """If the code may be skipped and its flags do not balance, later waits pair up in an unknown way."""
        self.doubts = self.doubts[:-1]
        changed = self.counts_at_doubt.pop().items() ^ self._counts().items()
        self.unresolved.update(pair for (pair, _), _ in changed)

    def _learn(self, pipe: int, clock: Clock) -> None:
        for waiting in self.clocks if pipe == _SCALAR else (self.clocks[pipe],):
            for other, time in enumerate(clock):
                if time > waiting[other]:
                    waiting[other] = time

    def _sync(self, pairs: tuple[tuple[str, str], ...]) -> None:
        for source, target in pairs:
            self._learn(_PIPE[target], self.clocks[_PIPE[source]])

    def _barrier(self) -> None:
        self.history.clear()

    def _flag(self, flag: Flag, values: Values) -> None:
        if flag.pipes is None or not all(name in _PIPE for name in flag.pipes):
            self.unresolved.update((source, target) for source in _PIPE.values() for target in _PIPE.values())
            self._barrier()
            return
        source, target = pair = _PIPE[flag.pipes[0]], _PIPE[flag.pipes[1]]
        event = None if flag.id is None or flag.cores is None else substitute(flag.id, values)
        if not isinstance(event, int):
            self.unresolved.add(pair)
        elif flag.is_set:
            self.outstanding[pair, event].append(self.clocks[source].copy())
        elif self.outstanding[pair, event]:
            self._learn(target, self.outstanding[pair, event].popleft())
        elif pair not in self.unresolved:
            self.unresolved.add(pair)
            if not self.doubts:
                self.found.stuck.append((flag.op, event))
        if not flag.is_set and pair in self.unresolved:
            self._learn(target, self.clocks[source])

    def _cross_flag(self, flag: Flag) -> None:
        """The other core may set its flag only after it has seen ours."""
        name = flag.op.arguments.get("pipe")
        pipe = _PIPE.get(name.lower()) if isinstance(name, str) else None
        if not flag.is_set:
            self._learn(_SCALAR, self.signalled)
        else:
            done = [self.time] * len(_PIPE) if pipe is None else self.clocks[pipe]
            self.signalled = list(map(max, self.signalled, done))

    def _operation(self, op: Op, values: Values) -> None:
        if op.name == "pipe_barrier":
            name = op.arguments.get("pipe")
            if not isinstance(name, str) or name.lower() not in _PIPE:
                self._barrier()
        elif op.pipe is None or cores_running(self.kernel, op) is None:
            if op.name != "reinterpretcast":
                self._barrier()
        elif op.core not in (None, self.core):
            return
        elif op.name == "gemm_v0":
            self._sync(facts.GEMM_SYNC_BEFORE_LOAD)
            self._touch(op, [each for each in op.reads if each not in op.writes], [], "mte1", values)
            self._sync(facts.GEMM_SYNC_BEFORE_PRODUCT)
            self._touch(op, [], op.writes, "m", values)
            self._sync(facts.GEMM_SYNC_AFTER)
        elif op.kind is OpKind.STORE and in_parallel_loop(op):
            self._parallel_store(op, values)
        else:
            self._plain(op, op.pipe, values)

    def _parallel_store(self, op: Op, values: Values) -> None:
        if _may_hold_barrier(op):
            self._barrier()  # a copy or a scalar loop, on pipes that the model does not know
        else:
            self._touch(op, op.reads, op.writes, "v", values)

    def _plain(self, op: Op, pipe: str, values: Values) -> None:
        if op.kind is OpKind.TILE and _may_hold_barrier(op):
            self._barrier()  # the code generator puts one before it reads a scalar operand
        if pipe == "mte2" and op.core is Core.VECTOR and self.history and _may_be_padded(op, values):
            self._sync(facts.PADDING_SYNC)
        if self.has_automatic_flags and any(is_workspace(region.buffer) for region in op.reads):
            self._learn(_SCALAR, self.signalled)
        elements = [region for region in op.reads if region.form is Form.ELEMENT] if pipe != "s" else []
        if elements:
            self._touch(op, elements, [], "s", values)
        reads = [region for region in op.reads if region not in elements] if elements else op.reads
        self._touch(op, reads, op.writes, pipe, values)
        if self.has_automatic_flags and any(is_workspace(region.buffer) for region in op.writes):
            self.signalled = list(map(max, self.signalled, self.clocks[_PIPE[pipe]]))

    def _touch(self, op: Op, reads: list[Region], writes: list[Region], pipe_name: str, values: Values) -> None:
        pipe = _PIPE[pipe_name]
        self.time += 1
        self.clocks[pipe][pipe] = self.time
        for regions, is_write in ((reads, False), (writes, True)):
            for region in regions:
                storage = region.buffer.storage
                if storage not in self.shared:
                    continue
                by_pipe = self.history[storage]
                access = Access(op, region, pipe_name, is_write, values, self.time, self.doubts)
                for other_pipe, accesses in by_pipe.items():
                    if accesses[-1].time > self.clocks[pipe][other_pipe]:
                        self._compare(access, accesses, self.clocks[pipe][other_pipe])
                if pipe in by_pipe:
                    by_pipe[pipe].append(access)
                elif pipe != _SCALAR:
                    by_pipe[pipe] = deque([access], _ACCESSES_KEPT)

    def _compare(self, access: Access, earlier: deque[Access], seen: int) -> None:
        for other in reversed(earlier):
            if other.time <= seen:
                return
            shared = min(len(other.doubts), len(access.doubts))
            on_one_path = other.doubts[:shared] == access.doubts[:shared]
            if (other.writes or access.writes) and on_one_path and other.overlaps(access):
                self.found.hazards.append(Hazard(other, access))
                self._sync(((other.pipe, access.pipe),))  # as if mended: one missing flag is one hazard
                return


def _shared_by_pipes(kernel: Kernel, core: Core) -> set[Buffer]:
    """The storage that is written, and that more than one pipe of the core uses."""
    pipes: dict[Buffer, set[str | None]] = defaultdict(set)
    written = set()
    for op in kernel.ops:
        if op.core is core or op.core is None:
            pipe = "parallel" if op.kind is OpKind.STORE and in_parallel_loop(op) else op.pipe
            for region in op.reads:
                pipes[region.buffer.storage].add("s" if region.form is Form.ELEMENT and pipe != "parallel" else pipe)
            for region in op.writes:
                pipes[region.buffer.storage].add(pipe)
                written.add(region.buffer.storage)
    return {buffer for buffer in written if len(pipes[buffer]) > 1 and buffer.memory is not Memory.VAR}


def _may_hold_barrier(op: Op) -> bool:
    if op.kind is OpKind.STORE:
        return any(region.buffer.memory is Memory.GM for region in op.reads + op.writes)
    return op.kind is OpKind.TILE and any(map(is_element, op.arguments.values()))


def _may_be_padded(copy: Op, values: Values) -> bool:
    """Whether the tile is known to reach past the tensor, or to be filled only in part."""
    source, target = copy.region("src"), copy.region("dst")
    if not source or not target or source.extents is None or source.buffer.shape is None:
        return True
    for start, extent, size in zip(source.starts, source.extents, source.buffer.shape, strict=False):
        if isinstance(size, int) and bounds(start)[1] + bounds(extent)[1] <= size:
            continue
        room = substitute(size - start - extent, values)
        if isinstance(room, int) and room < 0:
            return True
    columns = target.buffer.shape and target.buffer.shape[-1]
    return source.size != target.size or (target.extents or (None,))[-1] != columns
