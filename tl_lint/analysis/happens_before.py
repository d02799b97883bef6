"""Orders the pipes of one core with logical clocks, and finds the accesses that nothing orders.

The scalar pipe issues every instruction, so what it has done or waited for precedes all later work. Whatever the replay
cannot resolve counts as the strongest sync that it could be.
"""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from tl_lint.analysis.cores import cores_running, in_parallel_loop
from tl_lint.analysis.flags import Flag, flags
from tl_lint.analysis.footprints import Footprint, footprint
from tl_lint.analysis.handoffs import has_automatic_sync, is_workspace
from tl_lint.analysis.schedule import Doubt, Values, replay
from tl_lint.ir.buffers import Buffer, Form, Region
from tl_lint.ir.kernel import Kernel, Op
from tl_lint.ir.scalars import is_element
from tl_lint.ir.symbolic import Expr, Index, bounds, substitute
from tl_lint.targets import pipes as facts
from tl_lint.targets.hardware import Core, Memory
from tl_lint.targets.operations import OpKind

_STEPS_AN_OPERATION = 6  # how far the replay goes, for each operation that the kernel holds
_LEAST_STEPS = 300
_ACCESSES_KEPT = 12  # for each buffer and pipe

_PIPE = {name: number for number, name in enumerate(facts.PIPES)}
_SCALAR = _PIPE["s"]

Clock = int  # a bit for each moment, set if what was done then is known to be complete
Pair = tuple[int, int]
Action = Callable[[Values], None]

_PAIRS: dict[object, Pair] = {(source, target): (_PIPE[source], _PIPE[target]) for source in _PIPE for target in _PIPE}


class Access:
    def __init__(
        self, op: Op, region: Region, pipe: str, writes: bool, values: Values, time: int, doubts: tuple[int, ...]
    ) -> None:
        self.op, self.region, self.pipe, self.writes = op, region, pipe, writes
        self.values, self.time, self.doubts = values, time, doubts
        self._footprint: Footprint | None = None

    def footprint(self) -> Footprint:
        self._footprint = self._footprint or footprint(self.region, self.values)
        return self._footprint

    def overlaps(self, other: Access) -> bool:
        if self.region.form is Form.WHOLE or other.region.form is Form.WHOLE:
            return True
        return self.footprint().overlaps(other.footprint())


class Hazard(NamedTuple):
    earlier: Access
    later: Access

    @property
    def crosses_trips(self) -> bool:
        return self.earlier.op.order >= self.later.op.order


def replay_core(kernel: Kernel, core: Core, tracks_data: bool) -> tuple[list[Hazard], list[tuple[Op, int]]]:
    """Its hazards, and the waits, with their ids, that are reached when no set is outstanding."""
    state = _CoreState(kernel, core, tracks_data)
    state.run()
    return state.hazards, state.stuck


class _CoreState:
    def __init__(self, kernel: Kernel, core: Core, tracks_data: bool) -> None:
        self.kernel, self.core, self.tracks_data = kernel, core, tracks_data
        self.hazards: list[Hazard] = []
        self.stuck: list[tuple[Op, int]] = []
        self.flags = kernel.analysis(flags)
        self.time = 0
        self.clocks: list[Clock] = [0] * len(_PIPE)
        self.outstanding: dict[tuple[Pair, int], deque[Clock]] = defaultdict(deque)
        self.unresolved: set[Pair] = set()
        self.signalled: Clock = 0  # what the other core has been told is done
        self.doubts: tuple[int, ...] = ()
        self.counts_at_doubt: list[dict[tuple[Pair, int], int]] = []
        self.history: dict[Buffer, dict[int, deque[Access]]] = defaultdict(dict)
        self.plans: dict[Op, list[Action]] = {}
        self.rooms: dict[Op, list[Index]] = {}
        self.has_automatic_flags = has_automatic_sync(kernel) is not False
        self.shared = _shared_by_pipes(kernel, core) if tracks_data else set()

    def run(self) -> None:
        limit = max(_LEAST_STEPS, _STEPS_AN_OPERATION * len(self.kernel.ops))
        steps = replay(self.kernel, self.core, self._matters, limit)
        barriers = {op for op in self.kernel.ops_of(OpKind.BARRIER) if op.name == "barrier_all"}
        for at, step in enumerate(steps, 1):
            if type(step) is Doubt:
                self._open_doubt(step.number) if step.opens else self._close_doubt()
                continue
            op, values = step
            if op in self.flags:
                flag = self.flags[op]
                self._cross_flag(flag) if flag.is_cross else self._flag(flag, values)
            elif op in barriers:
                self._barrier()
            elif self.tracks_data and (self.history or at == len(steps) or steps[at][0] not in barriers):
                if op not in self.plans:
                    self.plans[op] = self._plan(op)
                for action in self.plans[op]:
                    action(values)

    def _matters(self, op: Op) -> bool:
        """Scalar and vector code on buffers that no other pipe uses can neither cause a hazard nor mend one."""
        if not self.tracks_data or op.pipe not in ("s", "v"):
            return self.tracks_data
        for region in op.reads + op.writes:
            if region.buffer.storage in self.shared:
                return True
        return not op.context.vector_function and _may_hold_barrier(op) and (op.pipe == "v" or in_parallel_loop(op))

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
        if pipe == _SCALAR:
            self.clocks = [known | clock for known in self.clocks]
        else:
            self.clocks[pipe] |= clock

    def _sync(self, pairs: tuple[tuple[str, str], ...], _: Values | None = None) -> None:
        for source, target in pairs:
            self._learn(_PIPE[target], self.clocks[_PIPE[source]])

    def _barrier(self, _: Values | None = None) -> None:
        self.history.clear()

    def _flag(self, flag: Flag, values: Values) -> None:
        op, pipes, event, cores, is_set, _ = flag
        if pipes not in _PAIRS:
            self.unresolved.update(_PAIRS.values())
            self._barrier()
            return
        source, target = pair = _PAIRS[pipes]
        if type(event) is Expr:
            event = substitute(event, values)
        if not isinstance(event, int) or cores is None:
            self.unresolved.add(pair)
        elif is_set:
            self.outstanding[pair, event].append(self.clocks[source])
        elif self.outstanding[pair, event]:
            self._learn(target, self.outstanding[pair, event].popleft())
        elif pair not in self.unresolved:
            self.unresolved.add(pair)
            if not self.doubts:
                self.stuck.append((op, event))
        if not is_set and pair in self.unresolved:
            self._learn(target, self.clocks[source])

    def _cross_flag(self, flag: Flag) -> None:
        """The other core may set its flag only after it has seen ours."""
        name = flag.op.arguments.get("pipe")
        if flag.is_set:
            self._signal(_PIPE.get(name.lower()) if isinstance(name, str) else None)
        else:
            self._await_other_core()

    def _signal(self, pipe: int | None, _: Values | None = None) -> None:
        self.signalled |= (2 << self.time) - 1 if pipe is None else self.clocks[pipe]

    def _await_other_core(self, _: Values | None = None) -> None:
        self._learn(_SCALAR, self.signalled)

    def _plan(self, op: Op) -> list[Action]:
        """What the operation does each time that it runs."""
        if op.kind is OpKind.BARRIER:
            name = op.arguments.get("pipe")
            return [] if isinstance(name, str) and name.lower() in _PIPE else [self._barrier]
        if op.kind is OpKind.MODE:
            return []
        if op.pipe is None or cores_running(self.kernel, op) is None:
            return [] if op.name == "reinterpretcast" else [self._barrier]
        if op.core not in (None, self.core):
            return []
        if self.kernel.toolchain.is_950:
            return self._on_950(op, op.pipe)
        if op.name == "gemm_v0":
            return [
                partial(self._sync, facts.GEMM_SYNC_BEFORE_LOAD),
                *self._touching(op, [each for each in op.reads if each not in op.writes], [], "mte1"),
                partial(self._sync, facts.GEMM_SYNC_BEFORE_PRODUCT),
                *self._touching(op, [], op.writes, "m"),
                partial(self._sync, facts.GEMM_SYNC_AFTER),
            ]
        if op.kind is OpKind.STORE and in_parallel_loop(op):
            # With GM in it, it is a copy or a scalar loop, on pipes that the model does not know.
            return [self._barrier] if _may_hold_barrier(op) else self._touching(op, op.reads, op.writes, "v")
        return self._plain(op, op.pipe)

    def _on_950(self, op: Op, pipe: str) -> list[Action]:
        """A product from L1 loads L0 itself. A unit flag orders it with the copy out of L0C."""
        unit_flag = [partial(self._sync, (("m", "fix"), ("fix", "m")))] * bool(op.arguments.get("unit_flag_ctrl"))
        staged = [each for each in op.reads if each.buffer.memory is Memory.L1] if op.kind is OpKind.GEMM else []
        actions = self._touching(op, staged, [], "mte1")
        actions += [partial(self._sync, facts.GEMM_SYNC_BEFORE_PRODUCT)] * bool(staged)
        elements = [] if op.context.vector_function else list(filter(is_element, op.reads))
        reads = [each for each in op.reads if each not in staged and each not in elements]
        return [
            *unit_flag,
            *actions,
            *self._touching(op, elements, [], "s"),
            *self._touching(op, reads, op.writes, pipe),
        ]

    def _plain(self, op: Op, pipe: str) -> list[Action]:
        actions: list[Action] = []
        if op.kind is OpKind.TILE and _may_hold_barrier(op):
            actions.append(self._barrier)  # the code generator puts one before it reads a scalar operand
        if pipe == "mte2" and op.core is Core.VECTOR:
            actions.append(partial(self._pad, op))
        if self.has_automatic_flags and any(is_workspace(region.buffer) for region in op.reads):
            actions.append(self._await_other_core)
        reads = op.reads
        if pipe != "s" and (elements := list(filter(is_element, reads))):
            actions += self._touching(op, elements, [], "s")
            reads = [region for region in reads if region not in elements]
        actions += self._touching(op, reads, op.writes, pipe)
        if self.has_automatic_flags and any(is_workspace(region.buffer) for region in op.writes):
            actions.append(partial(self._signal, _PIPE[pipe]))
        return actions

    def _pad(self, copy: Op, values: Values) -> None:
        if not self.history:
            return
        if copy not in self.rooms:
            self.rooms[copy] = _rooms(copy)
        for room in self.rooms[copy]:
            if isinstance(left := substitute(room, values), int) and left < 0:
                self._sync(facts.PADDING_SYNC)
                return

    def _touching(self, op: Op, reads: list[Region], writes: list[Region], pipe: str) -> list[Action]:
        shared = self.shared
        tracked = [(each, at >= len(reads)) for at, each in enumerate(reads + writes) if each.buffer.storage in shared]
        return [partial(self._touch, op, tracked, pipe)] if tracked else []

    def _touch(self, op: Op, regions: list[tuple[Region, bool]], pipe_name: str, values: Values) -> None:
        pipe = _PIPE[pipe_name]
        self.time += 1
        self.clocks[pipe] |= 1 << self.time
        for region, is_write in regions:
            by_pipe = self.history[region.buffer.storage]
            access = Access(op, region, pipe_name, is_write, values, self.time, self.doubts)
            for other_pipe, accesses in by_pipe.items():
                if other_pipe != pipe:
                    self._compare(access, accesses, self.clocks[pipe])
            if pipe in by_pipe:
                by_pipe[pipe].append(access)
            elif pipe != _SCALAR:
                by_pipe[pipe] = deque([access], _ACCESSES_KEPT)

    def _compare(self, access: Access, earlier: deque[Access], seen: Clock) -> None:
        for other in reversed(earlier):
            if seen >> other.time & 1:
                return
            if (other.writes or access.writes) and other.overlaps(access) and _on_one_path(other.doubts, access.doubts):
                self.hazards.append(Hazard(other, access))
                self._sync(((other.pipe, access.pipe),))  # as if mended: one missing flag is one hazard
                return


def _shared_by_pipes(kernel: Kernel, core: Core) -> set[Buffer]:
    """The storage that is written, and that more than one pipe of the core uses."""
    pipes: dict[Buffer, set[str | None]] = defaultdict(set)
    written = set()
    for op in kernel.ops:
        if op.core is core or op.core is None:
            is_parallel = op.context.vector_function or (op.kind is OpKind.STORE and in_parallel_loop(op))
            pipe = "parallel" if is_parallel else op.pipe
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


def _on_one_path(first: tuple[int, ...], second: tuple[int, ...]) -> bool:
    return first[: len(second)] == second[: len(first)]


def _rooms(copy: Op) -> list[Index]:
    """One of these is negative when the tile reaches past the tensor, or the source fills only a part of it.

    A slice that is filled whole gets no padding, however much narrower than its buffer it is.
    """
    source, target = copy.source, copy.target
    if not source or not target or source.extents is None or source.buffer.shape is None:
        return [-1]
    if source.size != target.size or not isinstance(target.size, int):
        return [-1]
    return [
        size - start - extent
        for start, extent, size in zip(source.starts, source.extents, source.buffer.shape, strict=False)
        if not isinstance(size, int) or bounds(start)[1] + bounds(extent)[1] > size
    ]
