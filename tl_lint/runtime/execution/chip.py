"""One core's on-chip memories, as one array of bytes with a shadow of the same layout.

Overlapping buffers and reinterpreted views therefore need no care. An integer holds a bit for each 32-byte block whose
shadow may be marked, so that one `&` tells an operation that it has only data to deal with.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from math import prod
from typing import Any, NamedTuple

import numpy as np

from tl_lint.analysis.sizes import reserved_bytes, round_up
from tl_lint.ir.buffers import Buffer
from tl_lint.runtime.execution.marks import FRESH
from tl_lint.runtime.execution.results import Unsupported
from tl_lint.runtime.operations.dtypes import numpy_dtype
from tl_lint.runtime.steps import Array
from tl_lint.targets.hardware import BLOCK_BYTES, ON_CHIP, Memory

_REGISTERS = 4096  # a block each, for the scalar operands of tile operations
_SPARE = 1024  # bytes of scratch space for one operation, and as many that nothing ever writes
_SLACK = 1 << 20  # what an operation may run past the last buffer
_UNSIGNED = {size: np.dtype(f"u{size}") for size in (1, 2, 4, 8)}
_SPREAD = {size: dtype.type(int.from_bytes(b"\1" * size, "little")) for size, dtype in _UNSIGNED.items()}
HELD_ON_CHIP = (*ON_CHIP, Memory.REGISTER)


class Slot(NamedTuple):
    """Where a buffer lies. Sizes are in bytes, of one copy."""

    buffer: Buffer
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    address: int
    size: int
    copies: int

    def start(self, copy: int) -> int:
        return self.address + copy * self.size

    def element(self, offset: int) -> tuple[int, ...]:
        """The first index may be out of range."""
        indexes: list[int] = []
        for extent in self.shape[:0:-1]:
            offset, index = divmod(offset, extent)
            indexes.append(index)
        return (offset, *indexes[::-1])

    def offset(self, starts: Sequence[int]) -> int:
        offset = 0
        for start, extent in zip(starts, self.shape, strict=True):
            offset = offset * extent + start
        return offset


class Layout:
    """Buffers lie end to end, after those that `T.annotate_address` has placed."""

    def __init__(
        self, shapes: Mapping[Buffer, tuple[int, ...]], addresses: Mapping[Buffer, int], copies: Mapping[Buffer, int]
    ) -> None:
        self.slots: dict[Buffer, Slot] = {}
        self.size = 0
        for memory in HELD_ON_CHIP:
            base = self.size
            own = [each for each in shapes if each.storage is each and each.memory is memory]
            for buffer in sorted(own, key=lambda each: each not in addresses):
                shape, dtype = shapes[buffer], numpy_dtype(buffer.dtype)
                size = reserved_bytes(shape, "int8" if dtype.itemsize == 1 else buffer.dtype or "", memory)
                address = base + addresses[buffer] if buffer in addresses else self.size
                self.slots[buffer] = slot = Slot(buffer, shape, dtype, address, size, copies.get(buffer, 1))
                self.size = max(self.size, round_up(slot.start(slot.copies)))
        for view in shapes.keys() - self.slots.keys():
            if view.storage not in self.slots or (view.dtype == "int4") != (view.storage.dtype == "int4"):
                raise Unsupported(view.site, f"`{view.name}` is a view that is not modelled")
            self.slots[view] = self.slots[view.storage]._replace(
                buffer=view, shape=shapes[view], dtype=numpy_dtype(view.dtype)
            )


class Chip:
    def __init__(self, layout: Layout, memories: frozenset[Memory]) -> None:
        self.slots = layout.slots
        self._free_register = end = layout.size + 2 * _SPARE
        self.data = np.zeros(end + _REGISTERS * BLOCK_BYTES + _SLACK, np.uint8)
        self.shadow = np.zeros(self.data.size, np.uint8)
        self._base = _pointer(self.data)
        for slot in layout.slots.values():
            for copy in range(slot.copies if slot.buffer.storage is slot.buffer else 0):
                self.shadow[slot.start(copy) :][: prod(slot.shape) * slot.dtype.itemsize] = FRESH
        self.scratch, self.unwritten = self.data[layout.size : end].reshape(2, _SPARE)
        self._scratch_shadow, never_written = self.shadow[layout.size : end].reshape(2, _SPARE)
        never_written[...] = FRESH
        self.dirty = self._fresh_bits = _blocks_set(self.shadow[:end])
        own = [slot for slot in layout.slots.values() if slot.buffer.memory in memories]
        first = min((slot.address for slot in own), default=0)
        self._own = self.shadow[first : max((slot.start(slot.copies) for slot in own), default=0)]
        self._fresh = self._own.copy()

    def forget(self) -> None:
        """For the next block. The old values stay, as on the device."""
        self._own[...], self._scratch_shadow[...] = self._fresh, 0
        self.dirty = self._fresh_bits

    def register(self, dtype: np.dtype[Any]) -> Span:
        self._free_register += BLOCK_BYTES
        return Span(self, np.ndarray((), dtype, self.data, self._free_register - BLOCK_BYTES), None)

    def address_of(self, array: Array) -> int | None:
        address = _pointer(array) - self._base
        return address if 0 <= address < self.data.size and array.size else None

    def slot_at(self, address: int, among: Sequence[Slot]) -> Slot | None:
        return next((slot for slot in among if slot.address <= address < slot.start(slot.copies)), None)


def _pointer(array: Array) -> int:
    return int(array.__array_interface__["data"][0])


def _blocks_set(flags: Array) -> int:
    if flags.size == BLOCK_BYTES:
        return int(flags.tobytes() != bytes(BLOCK_BYTES))
    words = flags.view(np.uint64) != 0
    return int.from_bytes(np.packbits(words.view(np.uint32) != 0, bitorder="little").tobytes(), "little")


class Span:
    """An array in a chip, with its shadow. Every byte of an element holds the element's mark."""

    __slots__ = ("_blocks", "_first", "_is_solid", "bits", "chip", "shadow", "slot", "values")

    def __init__(self, chip: Chip, values: Array, slot: Slot | None) -> None:
        self.chip, self.values, self.slot, self.bits = chip, values, slot, 0
        address = chip.address_of(values)
        if address is None:  # a constant
            return
        shape, strides, unsigned = values.shape, values.strides, _UNSIGNED[values.itemsize]
        self.shadow: Array = np.ndarray(shape, unsigned, chip.shadow, address, strides)
        reaches = [(extent - 1) * stride for extent, stride in zip(shape, strides, strict=True)]
        low = address + sum(each for each in reaches if each < 0)
        high = address + sum(each for each in reaches if each > 0) + values.itemsize
        self._first, last = low // BLOCK_BYTES, -(-high // BLOCK_BYTES)
        self._blocks = chip.shadow[self._first * BLOCK_BYTES : last * BLOCK_BYTES]
        is_dense = values.flags.c_contiguous or values.flags.f_contiguous
        self._is_solid = is_dense and high - low == self._blocks.size
        if is_dense:
            self.bits = ((1 << last - self._first) - 1) << self._first
        else:
            touched = np.zeros_like(self._blocks)
            np.ndarray(shape, unsigned, touched, address - self._first * BLOCK_BYTES, strides)[...] = 1
            self.bits = _blocks_set(touched) << self._first

    def marks(self) -> Array | None:
        """A copy; None if there are none."""
        if not self.chip.dirty & self.bits:
            return None
        marks = self.shadow.astype(np.uint8)
        if np.count_nonzero(marks):
            return marks
        if self._is_solid or self._blocks.size > 2 * BLOCK_BYTES:  # else it shares its blocks, and will again
            self._look_again()
        return None

    def mark(self, marks: Array | int | None) -> None:
        if marks is not None and self.bits:
            self.shadow[...] = marks * _SPREAD[self.shadow.itemsize]
            self.chip.dirty |= self.bits
        elif self.chip.dirty & self.bits:
            self.shadow[...] = 0
            self._look_again()

    def _look_again(self) -> None:
        """Once its own elements have no marks."""
        chip = self.chip
        chip.dirty ^= chip.dirty & self.bits
        if not self._is_solid and np.count_nonzero(self._blocks):
            chip.dirty |= _blocks_set(self._blocks) << self._first
