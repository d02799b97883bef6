"""Loads and stores of single elements."""

from __future__ import annotations

from collections.abc import Callable
from operator import mul
from typing import Any

import numpy as np

from tl_lint.base.source import Site
from tl_lint.ir.buffers import Buffer
from tl_lint.runtime.execution.marks import FRESH, PADDING, Origin
from tl_lint.runtime.execution.pipes import Access
from tl_lint.runtime.execution.processor import Processor
from tl_lint.runtime.execution.tensors import Points, View
from tl_lint.runtime.operations.dtypes import holds_floats
from tl_lint.runtime.steps import Array
from tl_lint.targets.hardware import BLOCK_BYTES


class Guarded(Exception):
    """An index has left a tensor where the compiler guards it (`src/transform/legalize_safe_memory_access.cc`)."""


def _reader(values: Array) -> Callable[[int], Any]:
    return values.__getitem__ if holds_floats(values.dtype) else values.item


class ChipElement:
    """Offsets count elements from the start of the buffer."""

    def __init__(self, core: Processor, site: Site, buffer: Buffer, stores: bool, pipe: str | None) -> None:
        """With no `pipe`, the access is not held against those of other pipes."""
        self.core, self.site, self.slot, self.stores = core, site, core.chip.slots[buffer], stores
        slot, chip = self.slot, core.chip
        self.item, end = slot.dtype.itemsize, slot.start(slot.copies)
        self.values, self.shadow = chip.data[slot.address : end].view(slot.dtype), chip.shadow[slot.address : end].data
        self.size, self.room, self.read = self.values.size, slot.size // self.item, _reader(self.values)
        self.accesses: dict[int, Access | None] | None = {} if core.shared.checks_pipes and pipe else None
        self.pipe = pipe or ""

    def _is_outside(self, offset: int) -> bool:
        if 0 <= offset < self.size:
            return False
        self.core.steer(self.site, "address")
        self.core.out_of_bounds(self.site, self.slot.buffer, self.slot.shape, self.slot.element(offset))
        return True

    def _bit(self, offset: int) -> int:
        return 1 << (self.slot.address + offset * self.item) // BLOCK_BYTES

    def _touch(self, accesses: dict[int, Access | None], offset: int) -> None:
        block = offset * self.item // BLOCK_BYTES
        if block not in accesses:
            bit = self._bit(offset)
            accesses[block] = self.core.pipes.access(self.site, self.pipe, *((0, bit) if self.stores else (bit, 0)))
        if (access := accesses[block]) and access.rivals:
            self.core.pipes.touch(access)

    def load(self, offset: int) -> Any:
        if not 0 <= offset < self.size and self._is_outside(offset):
            return self.read(0)
        if self.accesses is not None:
            self._touch(self.accesses, offset)
        if mark := self.shadow[offset * self.item]:
            self.core.see(self.core.unwritten(self.site, self.slot) if mark == FRESH else mark, None)
        return self.read(offset)

    def store(self, offset: int, value: Any, updates: bool) -> None:
        if not 0 <= offset < self.size and self._is_outside(offset):
            return
        if self.accesses is not None:
            self._touch(self.accesses, offset)
        core, at = self.core, offset * self.item
        mark, before = 0, self.shadow[at]
        if core.seen:
            mark = core.take(self.site, value, self.read(offset) if updates else None, before)
        self.values[offset] = value
        if mark != before:
            self.shadow[at : at + self.item] = bytes([mark] * self.item)
            core.chip.dirty |= self._bit(offset)

    def pad(self, offset: int) -> None:
        """In place of a value whose load was guarded."""
        self.core.seen = self.core.origins.mark(Origin(PADDING, self.site, self.slot.buffer))
        self.store(offset, 0, updates=False)


class TensorElement:
    def __init__(self, core: Processor, site: Site, view: View, is_guarded: bool) -> None:
        self.core, self.site, self.view, self.is_guarded = core, site, view, is_guarded
        self.read = _reader(view.data)
        self.padding = Origin(PADDING, site, view.buffer)

    def _offset(self, copy: int, indexes: tuple[int, ...]) -> int | None:
        view = self.view
        for index, size in zip(indexes, view.shape, strict=True):
            if not 0 <= index < size:
                if self.is_guarded and self.core.shared.is_950:  # each access by itself: a load gives 0
                    self.core.steer(self.site, "address")
                    return self.core.see(self.core.origins.mark(self.padding), None)
                if self.is_guarded:
                    self.core.seen = 0
                    raise Guarded
                self.core.steer(self.site, "address")
                self.core.out_of_bounds(self.site, view.buffer, view.shape, indexes)
                return None
        return copy * view.tensor.size + int(sum(map(mul, indexes, view.steps)))

    def load(self, copy: int, indexes: tuple[int, ...]) -> Any:
        offset, tensor = self._offset(copy, indexes), self.view.tensor
        if offset is None:
            return _reader(np.zeros(1, self.view.data.dtype))(0)
        if tensor.writers is not None:
            marks = tensor.note_load(self.core, self.site, Points(np.array([offset])))
            self.core.see(0 if marks is None else int(marks[0]), None)
        return self.read(offset)

    def store(self, at: tuple[int, tuple[int, ...]], value: Any, _: bool, fold: np.ufunc | None = None) -> None:
        offset, mark = self._offset(*at), self.core.take(self.site, value)
        if offset is not None:
            values, marks = np.array([value], self.view.data.dtype), np.array([mark], np.uint8) if mark else None
            self.view.tensor.store(self.core, self.site, Points(np.array([offset])), values, marks, fold)
