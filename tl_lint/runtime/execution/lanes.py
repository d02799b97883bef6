"""Runs all the trips of a loop over elements at once, as NumPy expressions: `T.Parallel`, and serial loops like it.

Whatever is out of the ordinary, such as an index out of bounds or one trip that feeds another, undoes the stores and
leaves the loop to be run trip by trip, which gives the exact result and the exact finding.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from functools import lru_cache
from math import prod
from typing import Any, NamedTuple

import numpy as np

from tl_lint.analysis.regions import dense_steps
from tl_lint.base.source import Site
from tl_lint.ir.buffers import Buffer
from tl_lint.runtime.execution.chip import Span
from tl_lint.runtime.execution.instructions import MOST_PLANS
from tl_lint.runtime.execution.marks import CHOSEN, UNWRITTEN, merged, same, without_padding
from tl_lint.runtime.execution.processor import Processor
from tl_lint.runtime.execution.tensors import Box, Points, View, Window, reach
from tl_lint.runtime.operations.dtypes import holds_floats
from tl_lint.runtime.steps import Array

_FEWEST_LANES, _MOST_LANES = 6, 1 << 21


class Irregular(Exception):
    pass


class Element(NamedTuple):
    """One indexing in the loop. `slopes` has, for each index, its step along each of the loop's variables."""

    site: Site
    buffer: Buffer
    slopes: tuple[tuple[int, ...], ...] | None  # None unless every index is linear in them
    stores: bool
    updates: bool = False  # it stores a value that was worked out from the same element


class Location(NamedTuple):
    element: Element
    window: Window
    span: Span | None  # None in GM. For `Points`, the whole buffer
    mask: Array | None = None  # the lanes that use it; None for all


@lru_cache(maxsize=64)
def _axes(extents: tuple[int, ...]) -> tuple[Array, ...]:
    return np.indices(extents, sparse=True)


class Lanes:
    def __init__(
        self, core: Processor, elements: Sequence[Element], view: Callable[[Buffer], View], pipe: str | None
    ) -> None:
        """With no `pipe`, the loop counts as a barrier."""
        self.core, self.elements, self.pipe = core, elements, pipe
        self.views = {each.buffer: view(each.buffer) for each in elements if each.buffer not in core.chip.slots}
        self.written = {each.buffer.storage for each in elements if each.stores}
        self.writes_gm = any(each.stores and each.buffer in self.views for each in elements)
        self._credit = 1  # runs out for a loop whose trips mostly feed each other
        self._boxes: dict[Hashable, Location] = {}
        self._verdicts: dict[Hashable, bool] = {}
        self.seen: Array | None = None  # the marks of what the current statement has read

    def begin(self, *extents: int) -> tuple[Array, ...]:
        """Gives each variable's values, counted from 0."""
        self._undo: list[tuple[Span, Array, Array | None]] = []
        if min(extents) < 1 or not _FEWEST_LANES <= prod(extents) <= _MOST_LANES or self._credit < 0:
            raise Irregular
        self.shape, self.seen = extents, None
        self.mask: Array | None = None  # the lanes that take the current branch; None for all
        self._outer_masks: list[Array | None] = []
        self._used: list[Location] = []
        self._gm_loads: list[Location] = []
        self._gm_stores: list[tuple[Location, Window, Array, Array | None]] = []
        return _axes(extents)

    # Places

    def box(self, number: int, copy: int, starts: tuple[int, ...]) -> Location:
        key = (number, copy, starts, self.shape)
        location = self._boxes.get(key)
        if location is None:
            element = self.elements[number]
            location = self._box(element, copy, starts)
            if location is None:
                axes = _axes(self.shape)
                rows = zip(starts, element.slopes or (), strict=True)
                return self.points(number, copy, [start + sum(map(np.multiply, axes, row)) for start, row in rows])
            if len(self._boxes) >= MOST_PLANS:
                self._boxes.clear()
            self._boxes[key] = location
        if self.mask is not None:
            location = location._replace(mask=self.mask)
        self._used.append(location)
        return location

    def _geometry(self, buffer: Buffer, copy: int) -> tuple[tuple[int, ...], tuple[int, ...], int, int]:
        """The shape, the strides, the offset of this copy, and how many elements a copy has room for."""
        if view := self.views.get(buffer):
            return view.shape, view.steps, copy * view.tensor.size, reach(view.shape, view.steps)
        slot = self.core.chip.slots[buffer]
        room = slot.size // slot.dtype.itemsize
        return slot.shape, dense_steps(slot.shape), copy * room, room

    def _box(self, element: Element, copy: int, starts: tuple[int, ...]) -> Location | None:
        shape, strides, base, _ = self._geometry(element.buffer, copy)
        offset, steps = 0, [0] * len(self.shape)
        for start, size, stride, slopes in zip(starts, shape, strides, element.slopes or (), strict=True):
            reaches = [slope * (extent - 1) for slope, extent in zip(slopes, self.shape, strict=True)]
            if (
                start + sum(min(each, 0) for each in reaches) < 0
                or start + sum(max(each, 0) for each in reaches) >= size
            ):
                return None
            offset += start * stride
            steps = [step + slope * stride for step, slope in zip(steps, slopes, strict=True)]
        extents = tuple(extent if step else 1 for extent, step in zip(self.shape, steps, strict=True))
        box = Box(base + offset, extents, tuple(steps))
        return Location(element, box, self._span(element.buffer, box))

    def _span(self, buffer: Buffer, box: Box | None) -> Span | None:
        chip = self.core.chip
        if buffer not in chip.slots:
            return None
        slot = chip.slots[buffer]
        whole = chip.data[slot.address : slot.start(slot.copies)].view(slot.dtype)
        return Span(chip, box.get(whole) if box else whole, slot)

    def points(self, number: int, copy: int, indexes: Sequence[Any]) -> Location:
        element = self.elements[number]
        shape, strides, base, room = self._geometry(element.buffer, copy)
        offsets, outside = np.zeros((1,) * len(self.shape), np.int64), np.zeros((), bool)
        for index, size, stride in zip(indexes, shape, strides, strict=True):
            offsets = offsets + index * stride
            outside = outside | (index < 0) | (index >= size) if element.buffer in self.views else outside
        outside = outside | (offsets < 0) | (offsets >= room)
        if (outside if self.mask is None else outside & self.mask).any():
            raise Irregular
        if element.stores and self.seen is not None:
            raise Irregular
        places = Points(np.where(outside, 0, offsets) + base)
        self._used.append(location := Location(element, places, self._span(element.buffer, None), self.mask))
        return location

    # Values

    def see(self, marks: Array | None, values: Any) -> Any:
        if marks is not None:
            self.seen = merged(self.seen, marks if self.mask is None else marks * self.mask)
        return values

    def load(self, location: Location) -> Array:
        element, window, span, _ = location
        if span is None:
            view = self.views[element.buffer]
            values, marks = window.get(view.data), view.tensor.marks_at(self.core, element.site, window)
            if view.tensor.writers is not None:
                self._gm_loads.append(location._replace(window=self._active(window)))
        else:
            values, marks = span.values, self.core.read_marks(span, element.site)
            if isinstance(window, Points):
                values, marks = window.get(values), None if marks is None else window.get(marks)
        if marks is not None:
            self.see(marks, None)
        return values if holds_floats(values.dtype) else values.astype(np.int64)

    def _take(self, site: Site, values: Array) -> Array | None:
        marks, self.seen = self.seen, None
        if self.core.seen >= CHOSEN or (self.core.seen > 1 and marks is None):
            marks, self.core.seen = merged(marks, np.asarray(self.core.seen, np.uint8)), 0
        if marks is None and not self.core.seen:
            return None
        marks, self.core.seen = self.core.result_marks(site, values, marks), 0
        return marks

    def bind(self, site: Site, values: Any) -> tuple[Array, Array | None]:
        values = np.array(values)
        return values, self._take(site, values)

    def store(self, location: Location, values: Any) -> None:
        element, window, span, _ = location
        values = values if np.shape(values) == self.shape else np.broadcast_to(values, self.shape)
        marks = self._take(element.site, values)
        marks = None if marks is None else np.broadcast_to(marks, self.shape)
        if self.mask is not None or isinstance(window, Points):
            active = np.broadcast_to(True if self.mask is None else self.mask, self.shape)
            window, values = Points(np.broadcast_to(window.offsets(), self.shape)[active]), values[active]
            marks, span = None if marks is None else marks[active], self._span(element.buffer, None)
        elif window.shape != self.shape:
            raise Irregular
        if span is None:
            self._gm_stores.append((location, window, values.astype(self.views[element.buffer].data.dtype), marks))
            return
        old, old_marks = span.values.copy(), span.marks()
        self._undo.append((span, old, old_marks))
        if element.updates and marks is not None:
            before = [window.get(each) if isinstance(window, Points) else each for each in (old, span.shadow)]
            marks = without_padding(marks, same(before[0], values) & (before[1] == 0))
        if isinstance(window, Box):
            span.values[...] = values
        else:
            window.put(span.values, values.astype(old.dtype))
            if marks is not None or old_marks is not None:
                own, marks = marks, np.zeros(old.shape, np.uint8) if old_marks is None else old_marks.copy()
                window.put(marks, 0 if own is None else own)
        span.mark(marks)

    def fold(self, location: Location, fold: np.ufunc, values: Any) -> None:
        """Into a reducer, which nothing reads before the loop has ended. Any number of lanes may share an element."""
        self._used = [each for each in self._used if each is not location]
        element, window, *_ = location
        span, active = (
            self._span(element.buffer, None),
            np.broadcast_to(True if self.mask is None else self.mask, self.shape),
        )
        values, places = (np.broadcast_to(each, self.shape) for each in (values, window.offsets()))
        assert span
        if self._take(element.site, values) is not None or span.shadow[places].any():
            raise Irregular
        self._undo.append((span, span.values.copy(), span.marks()))
        totals = span.values.astype(np.float64 if holds_floats(span.values.dtype) else np.int64)
        fold.at(totals, places[active], values[active].astype(totals.dtype))
        span.values[...] = totals
        if self.core.seen:
            raise Irregular

    # Conditions

    def _active(self, window: Window) -> Window:
        if self.mask is None:
            return window
        offsets, active = np.broadcast_arrays(window.offsets(), self.mask)
        return Points(offsets[active])

    def test(self, condition: Any) -> Array:
        gravest = max(self.core.seen, 0 if self.seen is None else int(self.seen.max()))
        if gravest >= (CHOSEN if self.writes_gm else UNWRITTEN):
            raise Irregular
        self.seen, self.core.seen = None, 0
        return np.asarray(np.asarray(condition) != 0)

    def enter(self, condition: Array) -> bool:
        """Whether any lane does."""
        self._outer_masks.append(self.mask)
        mask = condition if self.mask is None else self.mask & condition
        count = np.count_nonzero(mask)
        self.mask = None if count == mask.size else mask
        return bool(count)

    def leave(self) -> None:
        self.mask = self._outer_masks.pop()

    def choose(self, condition: Any, then: Callable[[], Any], otherwise: Callable[[], Any]) -> Array:
        condition, arms = np.asarray(condition) != 0, []
        for mask, arm in ((condition, then), (~condition, otherwise)):
            self.enter(mask)
            arms.append(arm())
            self.leave()
        return np.asarray(np.where(condition, *arms))

    # The end

    def commit(self) -> None:
        is_independent = self._trips_are_independent()
        self._credit += 1 if is_independent else -1
        if not is_independent:
            raise Irregular
        core = self.core
        for element, window, *_ in self._gm_loads:
            self.views[element.buffer].tensor.note_load(core, element.site, window)
        for (element, *_), window, values, marks in self._gm_stores:
            if values.size:
                self.views[element.buffer].tensor.store(core, element.site, window, values, marks)
        if not self.pipe:
            core.pipes.settle()
        elif core.shared.checks_pipes:
            for element, window, span, _ in self._used:
                if span and isinstance(window, Box):
                    reads, writes = (0, span.bits) if element.stores else (span.bits, 0)
                    if access := core.pipes.access(element.site, self.pipe, reads, writes):
                        core.pipes.touch(access)

    def undo(self) -> None:
        self.core.seen = 0
        for span, values, marks in reversed(self._undo):
            span.values[...] = values
            span.mark(marks)

    def _trips_are_independent(self) -> bool:
        by_storage: dict[Buffer, list[Location]] = defaultdict(list)
        for location in self._used:
            if (storage := location.element.buffer.storage) in self.written:
                by_storage[storage].append(location)
        return all(map(self._is_free_of_dependence, by_storage.values()))

    def _is_free_of_dependence(self, locations: list[Location]) -> bool:
        boxes = [(each.element.stores, each.window) for each in locations if isinstance(each.window, Box)]
        if len(boxes) < len(locations):
            return self._are_apart(locations)
        key = (self.shape, *((stores, box.offset - boxes[0][1].offset, box.steps) for stores, box in boxes))
        if key not in self._verdicts:
            self._verdicts[key] = self._are_apart([each._replace(mask=None) for each in locations])
        return self._verdicts[key] or (any(each.mask is not None for each in locations) and self._are_apart(locations))

    def _are_apart(self, locations: list[Location]) -> bool:
        """No element that one trip stores is touched by another."""
        trips, touches = np.arange(prod(self.shape)).reshape(self.shape), []
        for each in locations:
            active = np.broadcast_to(True if each.mask is None else each.mask, self.shape)
            touches.append(np.stack([np.broadcast_to(each.window.offsets(), self.shape)[active], trips[active]]))
        stores = [touch for touch, each in zip(touches, locations, strict=True) if each.element.stores]
        stored, owners = np.hstack(stores) if stores else np.empty((2, 0), int)
        if not stored.size:
            return True
        (places, users), order = np.hstack(touches), stored.argsort(kind="stable")
        found = order[np.searchsorted(stored, places, sorter=order).clip(max=stored.size - 1)]
        return not np.any((stored[found] == places) & (owners[found] != users))
