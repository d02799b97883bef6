"""One core while it runs a block, and what all the cores of a launch share."""

from __future__ import annotations

from collections.abc import Callable, Generator, Mapping, Sequence
from math import prod
from typing import Any, NamedTuple, TypeVar

import numpy as np

from tl_lint.base.source import Site
from tl_lint.ir.buffers import Buffer
from tl_lint.runtime.execution import faults
from tl_lint.runtime.execution.chip import Chip, Layout, Slot, Span
from tl_lint.runtime.execution.marks import (
    CHOSEN,
    FRESH,
    NON_FINITE,
    OVERFLOWED,
    PADDING,
    UNWRITTEN,
    Origin,
    Origins,
    merged,
    same,
    still_non_finite,
)
from tl_lint.runtime.execution.pipes import Access, Pipes
from tl_lint.runtime.execution.results import Fault, Place
from tl_lint.runtime.steps import Array
from tl_lint.targets.hardware import BLOCK_BYTES, CUBE_MEMORIES, Core, Memory
from tl_lint.targets.pipes import PIPES
from tl_lint.targets.toolchain import Toolchain

Value = TypeVar("Value")
Actor = tuple[int, int | None]  # a block, and a Vector core's id
Clock = dict[Actor, int]
LoopNames = Mapping[int, Sequence[tuple[str, str]]]  # by line of generated code: each loop's local, and its own name


class Event(NamedTuple):
    """An access to GM, or all those of one statement between two flags."""

    place: Place
    actor: Actor
    time: int
    adds: bool = False
    repeats: bool = False  # it stored what another core had stored already


class Shared:
    def __init__(self, layout: Layout, toolchain: Toolchain, checks_pipes: bool) -> None:
        self.layout, self.checks_pipes = layout, checks_pipes
        self.back_end, self.is_950 = toolchain.back_ends[0], toolchain.is_950
        self.origins = Origins()
        self.events: list[Event] = []  # numbered from 1
        self.faults: dict[tuple[str, Site], Fault] = {}

    def report(self, fault: Fault) -> None:
        self.faults.setdefault((fault.code, fault.site), faults.for_950(fault) if self.is_950 else fault)


class Processor:
    def __init__(self, shared: Shared, kind: Core, vector_id: int | None, loop_names: LoopNames) -> None:
        self._loop_names = loop_names
        self.shared, self.origins, self.kind, self.vector_id = shared, shared.origins, kind, vector_id
        self.chip = Chip(shared.layout, CUBE_MEMORIES if kind is Core.CUBE else frozenset({Memory.UB, Memory.REGISTER}))
        self.pipes = Pipes(self._hazard if shared.checks_pipes else None)
        self.seen = 0  # the gravest mark among the scalars that the current statement has read
        self.running: Generator[Any, None, None] | None = None
        self.at_end: dict[object, Callable[[], None]] = {}
        self.neighbours: Mapping[int | None, Processor] = {}  # the cores of its block, by Vector id
        self.start(0)

    def start(self, block: int) -> None:
        self.block, self.actor, self.time = block, (block, self.vector_id), 1
        self.known: Clock = {}
        self._events: dict[object, int] = {}
        self.passed_over: dict[Buffer, Site] = {}
        self.atomic: tuple[np.ufunc, np.dtype[Any]] | None = None  # the modes of an Ascend 950
        self.hf32_mode: str | None = None
        self.pad_value: Any = None
        self.chip.forget()
        self.pipes.restart()

    def place(self, site: Site) -> Place:
        """Loop indexes are read from the generated code's frame, so keeping them costs nothing."""
        frame = getattr(self.running, "gi_frame", None)
        names, values = (self._loop_names.get(frame.f_lineno, ()), frame.f_locals) if frame else ((), {})
        loops = tuple((name, values[local]) for local, name in names)
        return Place(site, self.block, self.kind, self.vector_id, loops)

    # Order among cores

    def event(self, site: Site, adds: bool = False, repeats: bool = False, is_exact: bool = False) -> int:
        key, events = (site, adds, repeats), self.shared.events
        if not is_exact and key in self._events:
            return self._events[key]
        place = self.place(site) if is_exact else Place(site, self.block, self.kind, self.vector_id)
        events.append(Event(place, self.actor, self.time, adds, repeats))
        if not is_exact:
            self._events[key] = len(events)
        return len(events)

    def follows(self, event: Event) -> bool:
        return event.actor == self.actor or self.known.get(event.actor, 0) >= event.time

    def publish(self) -> Clock:
        self.time, self._events = self.time + 1, {}
        return {**self.known, self.actor: self.time - 1}

    # Marks

    def see(self, mark: int, value: Value) -> Value:
        self.seen = max(self.seen, mark)
        return value

    def take(self, site: Site, value: Any, before: Any = None, mark_before: int = 0) -> int:
        """The mark of a scalar that has just been worked out. `before` is the value that it updates."""
        mark, self.seen = self.seen, 0
        if mark >= CHOSEN:
            return mark_before if mark < UNWRITTEN and before is not None and same(before, value) else mark
        if not mark or isinstance(value, int) or np.isfinite(value):
            return 0
        return self._non_finite(site) if mark == OVERFLOWED else mark

    def steer(self, site: Site, use: str, minds_padding: bool = False) -> int:
        """After an address, a count or a condition has been worked out. Gives the mark, unless it was reported."""
        mark, self.seen = self.seen, 0
        if mark >= (PADDING if minds_padding else UNWRITTEN):
            self.shared.report(faults.doubtful_use(self.place(site), use, self.origins.known[mark]))
            return 0
        return mark if mark >= CHOSEN else 0

    def unwritten(self, site: Site, slot: Slot) -> int:
        shadow = self.chip.shadow[slot.address :][: prod(slot.shape) * slot.dtype.itemsize]
        is_partial, copy = bool(shadow.min() < UNWRITTEN), self.passed_over.get(slot.buffer)
        return self.origins.mark(Origin(UNWRITTEN, site, slot.buffer, is_partial=is_partial, passed_over=copy))

    def read_marks(self, span: Span, site: Site) -> Array | None:
        """Memory that was never written gets the mark of its reader."""
        marks = span.marks()
        if marks is not None and span.slot and FRESH in marks.tobytes():
            marks[marks == FRESH] = self.unwritten(site, span.slot)
        return marks

    def result_marks(self, site: Site, values: Array, marks: Array | None) -> Array | None:
        """The marks of values that have just been computed from sources with `marks`."""
        if self.seen == OVERFLOWED:
            self.seen = 0
            if (is_new := ~np.isfinite(values) if marks is None else ~np.isfinite(values) & (marks == 0)).any():
                marks = merged(marks, is_new * np.uint8(self._non_finite(site)))
        if marks is None:
            return None
        if self.origins.places:
            marks = still_non_finite(marks, values)
        return marks if np.count_nonzero(marks) else None

    def _non_finite(self, site: Site) -> int:
        mark = self.origins.mark(Origin(NON_FINITE, site))
        if mark not in self.origins.places:
            self.origins.places[mark] = self.place(site)
        return mark

    # Faults

    def out_of_bounds(self, site: Site, buffer: Buffer, shape: Sequence[int], element: Sequence[int]) -> None:
        if ("TL420", site) not in self.shared.faults:
            self.shared.report(faults.out_of_bounds(self.place(site), buffer, shape, tuple(map(int, element))))

    def view(
        self, site: Site, slot: Slot, address: int, shape: Sequence[int], steps: Sequence[int], dtype: Any
    ) -> Array:
        """An array at an address in a buffer. It may run on into the next buffer, as on the device."""
        if min(shape, default=1) <= 0:
            return np.empty([max(extent, 0) for extent in shape], dtype)
        item = dtype.itemsize
        last = address + item * sum((extent - 1) * step for extent, step in zip(shape, steps, strict=True))
        end = slot.start(slot.copies)
        if address < slot.address or last + item > end:
            first_outside = address if address < slot.address else max(address, end)
            element = slot.element((first_outside - slot.address) // slot.dtype.itemsize)
            self.out_of_bounds(site, slot.buffer, slot.shape, element)
            if address < 0 or not 0 <= last < self.chip.data.size - BLOCK_BYTES:
                raise faults.Halt
        return np.ndarray(shape, dtype, self.chip.data, address, [step * item for step in steps])

    def _hazard(self, access: Access, other: Access) -> None:
        if ("TL613", access.site) in self.shared.faults:
            return
        clash = access.clash(other)
        address = ((clash & -clash).bit_length() - 1) * BLOCK_BYTES
        if slot := self.chip.slot_at(address, list(self.chip.slots.values())):
            element = slot.element((address - slot.address) % slot.size // slot.dtype.itemsize)
            place, pipes = self.place(access.site), (PIPES[other.pipe], PIPES[access.pipe])
            self.shared.report(faults.pipe_hazard(place, other.site, pipes, slot.buffer, element, self.shared.is_950))
