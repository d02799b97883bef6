"""Tensors in GM. One that the kernel only reads has no shadow; any other keeps the last access to each element."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod
from typing import NamedTuple

import numpy as np

from tl_lint.base.source import Site
from tl_lint.ir.buffers import Buffer
from tl_lint.runtime.execution import faults
from tl_lint.runtime.execution.marks import UNWRITTEN, Origin, merged
from tl_lint.runtime.execution.processor import Event, Processor
from tl_lint.runtime.execution.results import Place
from tl_lint.runtime.operations.dtypes import bits_of, store, widen
from tl_lint.runtime.steps import Array

EVENT_NUMBER = np.dtype(np.uint32)


class Box(NamedTuple):
    """Evenly spaced elements of a flat array."""

    offset: int
    shape: tuple[int, ...]
    steps: tuple[int, ...]

    def get(self, array: Array) -> Array:
        (offset, shape, steps), item = self, array.itemsize
        if len(shape) == 2 and shape[0] == steps[1] == 1:
            return array[None, offset : offset + shape[1]]
        return np.ndarray(shape, array.dtype, array, offset * item, [step * item for step in steps])

    def put(self, array: Array, values: Array | int) -> None:
        self.get(array)[...] = values

    def offsets(self) -> Array:
        axes = np.indices(self.shape, sparse=True)
        return np.asarray(self.offset + sum(axis * step for axis, step in zip(axes, self.steps, strict=True)))


class Points(NamedTuple):
    """Any elements of a flat array."""

    places: Array

    def get(self, array: Array) -> Array:
        return np.asarray(array[self.places])

    def put(self, array: Array, values: Array | int) -> None:
        array[self.places] = values

    def offsets(self) -> Array:
        return self.places


Window = Box | Points


def distinct(numbers: Array) -> set[int]:
    """Quick on long runs of one number."""
    text = numbers.tobytes()
    if text and text.endswith(text[: -numbers.itemsize]):
        return {numbers.item(0)}
    flat = numbers.ravel()
    return {*flat[:1].tolist(), *flat[1:][flat[1:] != flat[:-1]].tolist()}


def reach(shape: Sequence[int], steps: Sequence[int]) -> int:
    """The elements from the first to the last."""
    return 1 + sum((extent - 1) * step for extent, step in zip(shape, steps, strict=True)) if prod(shape) else 0


class Tensor:
    def __init__(
        self, buffer: Buffer, shape: tuple[int, ...], data: Array, is_blank: bool, is_written: bool, is_read: bool
    ) -> None:
        """`data` is flat, and may hold several copies."""
        self.buffer, self.shape, self.data, self.is_blank = buffer, shape, data, is_blank
        self.size = prod(shape)
        self.writers = np.zeros(data.size, EVENT_NUMBER) if is_written or is_blank else None
        self.readers = np.zeros(data.size, EVENT_NUMBER) if is_written and is_read else None
        self.marks: Array | None = None

    def forget(self) -> None:
        for shadow in (self.writers, self.readers, self.marks):
            if shadow is not None:
                shadow[...] = 0

    def element(self, offset: int) -> tuple[int, ...]:
        return tuple(map(int, np.unravel_index(offset % self.size, self.shape)))

    def _first(self, window: Window, where: Array) -> tuple[int, ...]:
        return self.element(int(window.offsets()[where].flat[0]))

    @staticmethod
    def _unordered(core: Processor, numbers: set[int]) -> list[tuple[int, Event]]:
        events = core.shared.events
        return [(number, events[number - 1]) for number in numbers if number and not core.follows(events[number - 1])]

    def note_load(self, core: Processor, site: Site, window: Window) -> Array | None:
        """Gives the elements' marks."""
        if self.writers is None:
            return None
        writers = window.get(self.writers)
        numbers = distinct(writers)
        for number, event in self._unordered(core, numbers):
            if not event.repeats:
                element = self._first(window, writers == number)
                core.shared.report(faults.unordered(core.place(site), False, event.place, True, self.buffer, element))
        if self.readers is not None:
            window.put(self.readers, core.event(site))
        return self._marks(core, site, window, writers if 0 in numbers else None)

    def marks_at(self, core: Processor, site: Site, window: Window) -> Array | None:
        writers = None if self.writers is None else window.get(self.writers)
        return self._marks(core, site, window, None if writers is None or writers.all() else writers)

    def _marks(self, core: Processor, site: Site, window: Window, writers: Array | None) -> Array | None:
        marks = None if self.marks is None else window.get(self.marks)
        if self.is_blank and writers is not None:
            return merged(marks, (writers == 0) * np.uint8(core.origins.mark(Origin(UNWRITTEN, site, self.buffer))))
        return marks if marks is not None and marks.any() else None

    def store(
        self,
        core: Processor,
        site: Site,
        window: Window,
        values: Array,
        marks: Array | None,
        fold: np.ufunc | None = None,
    ) -> None:
        """`values` has the window's shape, and elements of the tensor's size. With a `fold`, it is atomic."""
        assert self.writers is not None
        data, writers = self.data.view(values.dtype), window.get(self.writers)
        numbers, adds = distinct(writers), fold is not None
        if fold:
            terms, values = values, np.empty_like(values)
            store(values, fold(widen(window.get(data)), widen(terms)))
            marks = merged(marks, self._marks(core, site, window, writers if 0 in numbers else None))
            marks = core.result_marks(site, values, marks)
        rivals = [(number, event) for number, event in self._unordered(core, numbers) if not (adds and event.adds)]
        readers = None if self.readers is None else window.get(self.readers)
        onlookers = [] if readers is None else self._unordered(core, distinct(readers))
        repeats = False
        if rivals or onlookers:
            changed = bits_of(window.get(data)) != bits_of(values)
            repeats = bool(rivals) and not changed.any()
            for number, event in rivals:
                self._overwrite(core, site, window, changed & (writers == number), event)
            for number, event in onlookers:
                if (where := changed & (readers == number)).any():
                    element, is_reuse = self._first(window, where), bool(writers[where].any())
                    place = core.place(site)
                    core.shared.report(
                        faults.unordered(place, True, event.place, False, self.buffer, element, is_reuse)
                    )
        window.put(data, values)
        window.put(self.writers, core.event(site, adds, repeats, is_exact=marks is not None))
        if marks is not None and self.marks is None:
            self.marks = np.zeros(self.data.size, np.uint8)
        if self.marks is not None:
            window.put(self.marks, 0 if marks is None else marks)

    def _overwrite(self, core: Processor, site: Site, window: Window, where: Array, event: Event) -> None:
        """Two cores that do the same work end on the same values, so the verdict waits for the block's end."""
        if (self, site) in core.at_end or ("TL571", site) in core.shared.faults or not where.any():
            return
        offsets, data, place = window.offsets()[where], bits_of(self.data), core.place(site)
        theirs = data[offsets]

        def judge() -> None:
            if (differing := offsets[data[offsets] != theirs]).size:
                element = self.element(int(differing[0]))
                core.shared.report(faults.unordered(place, True, event.place, True, self.buffer, element))

        core.at_end[self, site] = judge


class LastStores:
    """What is kept of a tensor's shadow after the launch."""

    def __init__(self, writers: Array, shape: tuple[int, ...], events: list[Event]) -> None:
        self._writers, self._events = writers[: prod(shape)].reshape(shape), events
        self.shape = shape

    def at(self, element: Sequence[int]) -> Place | None:
        number = int(self._writers[tuple(element)])
        return self._events[number - 1].place if number else None

    def owners(self) -> tuple[Array, list[Place]]:
        return self._writers.view(np.int32) - 1, [event.place for event in self._events]


class View(NamedTuple):
    """A tensor under the shape and dtype of the buffer that a statement names."""

    tensor: Tensor
    buffer: Buffer
    shape: tuple[int, ...]
    data: Array
    steps: tuple[int, ...]
    is_cut: bool  # `shape` has fewer rows than are declared, so the device would not clamp a copy there
