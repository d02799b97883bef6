"""The operations that move no data: flags, barriers and printing. Generated code calls each by its own name."""

from __future__ import annotations

import re
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from math import prod
from typing import Any, NamedTuple

import numpy as np

from tl_lint.base.source import Site
from tl_lint.ir.buffers import Buffer
from tl_lint.ir.kernel import Op
from tl_lint.runtime.execution import faults
from tl_lint.runtime.execution.chip import Span
from tl_lint.runtime.execution.functions import FOLDS
from tl_lint.runtime.execution.instructions import Position
from tl_lint.runtime.execution.marks import UNWRITTEN
from tl_lint.runtime.execution.meetings import Meetings
from tl_lint.runtime.execution.pipes import NUMBERS, Flag
from tl_lint.runtime.execution.processor import Actor, Processor
from tl_lint.runtime.execution.results import AssertionFailed, Options, Unsupported
from tl_lint.runtime.execution.tensors import View
from tl_lint.runtime.operations.dtypes import numpy_dtype, widen
from tl_lint.targets.dtypes import canonical
from tl_lint.targets.hardware import CUBE_MEMORIES, Core
from tl_lint.targets.pipes import CROSS_FLAG_IDS, CUBE_VECTOR_MODE, EVENT_IDS
from tl_lint.targets.toolchain import BackEnd

_CONVERSION = re.compile(r"%([-+ #0-9.]*)(?:hh?|ll?|z)?([a-zA-Z%])")
_PROGRESS_SECONDS = 0.1
_ONE_TO_ONE_MODE, _FLAGS = 4, len(CROSS_FLAG_IDS)


class Waiting(NamedTuple):
    site: Site
    what: str


class Grid:
    """The blocks of a launch, and how far they have come."""

    def __init__(self, blocks: int, vector_cores: int, options: Options) -> None:
        self.blocks, self.vector_ids, self.options = blocks, range(vector_cores), options
        self.meetings = Meetings()
        self.at_barriers: list[Actor] = []  # the cores whose code has a `T.sync_all`
        self.done, self.share = 0.0, 0.0  # of the launch: before the blocks that are running, and theirs
        self.parts: dict[Processor, float] = {}  # how far each running core has come
        self._shown, self._next_report = 0.0, 0.0

    def advance(self) -> None:
        if self.options.progress and time.monotonic() >= self._next_report:
            part = sum(self.parts.values()) / max(len(self.parts), 1)
            self._shown = max(self._shown, self.done + self.share * part)
            self._next_report = time.monotonic() + _PROGRESS_SECONDS
            self.options.progress(self._shown)

    def cores(self, kind: Core, blocks: Sequence[int]) -> list[Actor]:
        return [(block, each) for block in blocks for each in ([None] if kind is Core.CUBE else self.vector_ids)]


class Control:
    def __init__(self, core: Processor, grid: Grid, view: Callable[[Buffer], View]) -> None:
        self.core, self.pipes, self.grid, self.view = core, core.pipes, grid, view
        self.write = grid.options.write or sys.stdout.write
        self._trips = {0: (0.0, 1.0)}  # where the current trip at each depth starts in the block's work, and its share

    def advance(self, depth: int, start: float, share: float, trip: int, trips: range) -> None:
        outer_start, outer_share = self._trips[depth]
        size = outer_share * share / len(trips)
        self.grid.parts[self.core] = part = outer_start + outer_share * start + size * (trip - trips.start)
        self._trips[depth + 1] = part, size
        self.grid.advance()

    def trips(self, site: Site, can_end: bool) -> Iterator[None]:
        """Of a `while` loop."""
        most = self.grid.options.most_trips if can_end else 2
        for _ in range(most):
            self.grid.advance()
            yield
        self.core.shared.report(faults.endless_loop(self.core.place(site), most if can_end else None))
        raise faults.Halt

    # One core

    def _flag(self, op: Op, source: str, target: str, number: int) -> Flag | None:
        try:
            flag = NUMBERS[source.lower()], NUMBERS[target.lower()], number
        except (KeyError, AttributeError):
            raise Unsupported(op.site, "it names a pipe that does not exist") from None
        shared = self.core.shared
        return flag if number in EVENT_IDS or shared.is_950 or shared.back_end is BackEnd.ASCENDC else None

    def set_flag(self, op: Op, source: str, target: str, number: int) -> None:
        if flag := self._flag(op, source, target, number):
            self.pipes.set(flag)

    def wait_flag(self, op: Op, source: str, target: str, number: int) -> None:
        if (flag := self._flag(op, source, target, number)) and not self.pipes.wait(flag):
            self.pipes.waiting.setdefault(flag, []).append(self.core.place(op.site))
            if target.lower() == "s":
                self.barrier_all(op)

    def barrier_all(self, _: Op | None) -> None:
        """A pipe that is still waiting will wait for ever. It is let go, to see what else is wrong."""
        if self.pipes.waiting:
            for (*_pipes, number), places in self.pipes.waiting.items():
                self.core.shared.report(faults.endless_wait(places[0], f"event {number}"))
            self.pipes.waiting.clear()
        self.pipes.settle()

    def pipe_barrier(self, op: Op, pipe: str) -> None:
        if str(pipe).lower() not in NUMBERS:
            self.barrier_all(op)

    # Several cores

    def set_cross_flag(self, _: Op, pipe: str, flag: int, mode: int) -> Iterator[None]:
        """Mode 0 joins all cores of one kind, 1 the Vector cores of a block, and 2 those with their Cube core.

        Mode 4 joins the Cube core with one of them. It knows those of the second under numbers that are 16 higher.
        """
        core, grid = self.core, self.grid
        self.pipes.signal(NUMBERS.get(str(pipe).lower()))
        senders = receivers = grid.cores(core.kind, [core.block] if mode else range(grid.blocks))
        if mode == CUBE_VECTOR_MODE:
            receivers = grid.cores(Core.VECTOR if core.kind is Core.CUBE else Core.CUBE, [core.block])
        elif mode == _ONE_TO_ONE_MODE and core.vector_id is None:
            senders, receivers, flag = [core.actor], [(core.block, flag // _FLAGS)], flag % _FLAGS
        elif mode == _ONE_TO_ONE_MODE:
            senders, receivers, flag = [core.actor], [(core.block, None)], flag + _FLAGS * (core.vector_id or 0)
        grid.meetings.signal(core, flag, senders, receivers)
        yield None

    def wait_cross_flag(self, op: Op, flag: int, _: str) -> Iterator[object]:
        what = f"cross flag {flag}" if flag >= 0 else "the other core's copy of the workspace"
        yield from self.grid.meetings.wait(self.core, flag, Waiting(op.site, what))
        self.pipes.hear()

    def sync_all(self, op: Op, _: object) -> Iterator[object]:
        self.barrier_all(op)
        self.grid.meetings.signal(self.core, op.name, self.grid.at_barriers, self.grid.at_barriers)
        yield None
        yield from self.grid.meetings.wait(self.core, op.name, Waiting(op.site, "every other core"))

    def meet(self, op: Op) -> Iterator[object]:
        cores = [each.actor for each in self.core.neighbours.values()]
        self.grid.meetings.signal(self.core, op.name, cores, cores)
        yield None
        yield from self.grid.meetings.wait(self.core, op.name, Waiting(op.site, "the other cores of the block"))

    # The modes of an Ascend 950

    def set_atomic(self, _: Op, fold: str, dtype: str) -> None:
        self.core.atomic = FOLDS[fold], numpy_dtype(canonical(dtype))

    def set_atomic_none(self, _: Op) -> None:
        self.core.atomic = None

    def set_hf32_mode(self, _: Op, mode: str | None) -> None:
        self.core.hf32_mode = mode

    def ascend_set_copy_pad_value(self, _: Op, value: Any, _dtype: object) -> None:
        self.core.pad_value = value

    # Printing

    def device_assert(self, op: Op, holds: Any, text: str, _: object) -> None:
        if not holds:
            raise AssertionFailed(f"{op.site.source.path.name}:{op.site.line}: {text or 'assertion failed'}")

    def print(self, op: Op, value: Any, text: str) -> None:
        self.core.seen = 0
        if (region := op.region("obj")) and isinstance(value, tuple):
            buffer = region.buffer
            whole = self._whole(buffer).values if buffer in self.core.chip.slots else self.view(buffer).data
            value = np.array2string(widen(whole), threshold=sys.maxsize, separator=", ")
        self.write(f"{self.core.place(op.site)}: {text}{'' if value is None else f' {value}'}\n")

    def printf(self, _: Op, text: str, values: Sequence[Any]) -> None:
        self.core.seen = 0
        pending = list(values)

        def converted(match: re.Match[str]) -> str:
            flags, letter = match.groups()
            if letter == "%" or not pending:
                return "%" if letter == "%" else match[0]
            value = pending.pop(0)
            if isinstance(value, (str, tuple)) or letter not in "diuxXocpfFeEgG":
                return "0x0" if isinstance(value, tuple) else str(value)  # a buffer has no address here
            if letter in "fFeEgG" or not np.isfinite(value):
                return f"%{flags}{letter if letter in 'eEgG' else 'f'}" % float(value)
            return ("0x%x" if letter == "p" else f"%{flags}{letter}") % int(value)

        self.write(_CONVERSION.sub(converted, text))

    def dump_tensor(self, op: Op, _: Position, label: int, count: int, shape: tuple[int, ...] | None) -> None:
        buffer = op.arguments["tensor"].buffer
        values = self._whole(buffer).values if buffer in self.core.chip.slots else self.view(buffer).data
        values = widen(values.ravel()[:count])
        values = values[: prod(shape)].reshape(shape) if shape and prod(shape) <= values.size else values
        header = f"DumpTensor: desc={label}, {buffer.name} ({buffer.dtype}), {self.core.place(op.site)}"
        self.write(f"{header}\n{np.array2string(values, threshold=sys.maxsize, separator=', ')}\n")

    def set_deq_scale(self, op: Op, scale: Any) -> None:
        if scale != 1:
            raise Unsupported(op.site, "a scale other than 1 is not modelled")

    def _whole(self, buffer: Buffer) -> Span:
        chip = self.core.chip
        slot = chip.slots[buffer]
        return Span(chip, np.ndarray(slot.shape, slot.dtype, chip.data, slot.address), slot)

    def watch(self, number: int, site: Site) -> None:
        core, watch = self.core, self.grid.options.watches[number]
        for buffer in core.chip.slots if core.block == watch.block else ():
            if buffer.name == watch.buffer and (buffer.memory in CUBE_MEMORIES) == (core.kind is Core.CUBE):
                span = self._whole(buffer)
                watch.show(core.place(site), span.values.copy(), span.shadow.astype(np.uint8) >= UNWRITTEN)
