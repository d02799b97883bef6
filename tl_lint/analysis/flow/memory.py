"""What the buffers of one block hold, at one point of a replay."""

from collections.abc import Sequence
from typing import NamedTuple, cast

from tl_lint.analysis.flow.accesses import MOST_LANES, Axes, lane_count
from tl_lint.analysis.flow.contents import UNKNOWN, Content, Gap, Holds
from tl_lint.analysis.flow.tiles import Palette, Tile, Window, put, take
from tl_lint.analysis.flow.uses import run_in_order
from tl_lint.analysis.liveness import buffer_uses
from tl_lint.analysis.overlaps import overlapping_buffers
from tl_lint.analysis.regions import dense_steps, flat_offset
from tl_lint.ir.buffers import Buffer, Form, Region
from tl_lint.ir.kernel import Kernel, Op
from tl_lint.ir.symbolic import Expr, Index, Var, substitute
from tl_lint.ir.symbolic.addresses import stride
from tl_lint.targets.hardware import Memory


class Arrival(NamedTuple):
    """`store` writes stale or spoiled lanes to a tensor that the caller sees."""

    content: Content
    store: Op


class Block:
    """`values` binds the counters of this trip. Those in `swept` take all their values at once, as outer axes."""

    def __init__(self, kernel: Kernel, values: dict[Var, Index]) -> None:
        self.kernel, self.values = kernel, values
        self.swept: dict[Var, int] = {}
        self.palette = Palette()
        self.tiles: dict[Buffer, Tile] = {}  # of the buffers that something has written
        self.arrivals: list[Arrival] = []
        self.forgiven: set[Op | None] = set()  # spoilers whose effect cancels out
        self._numbers: dict[tuple[Index | None, ...], int | None] = {}
        overlapping = kernel.analysis(overlapping_buffers)
        self._sizes = {
            buffer: size
            for buffer, ops in kernel.analysis(buffer_uses).items()
            if buffer.memory is not Memory.GM and kernel.is_followed(buffer) and run_in_order(ops)
            if (size := 1 if buffer.memory is Memory.VAR else lane_count(buffer))
        }
        self._starts_stale = self._sizes.keys() - overlapping.keys()

    def number(self, index: Index | None) -> int | None:
        if not isinstance(index, Expr):
            return index
        key = (index, *map(self.values.get, index.variables))
        if key not in self._numbers:
            value = None if None in key else substitute(index, self.values)
            self._numbers[key] = value if isinstance(value, int) else None
        return self._numbers[key]

    def numbers(self, indexes: Sequence[Index] | None) -> tuple[int, ...] | None:
        known = tuple(map(self.number, indexes or ()))
        return None if indexes is None or None in known else cast("tuple[int, ...]", known)

    def window(self, region: Region, axes: Axes | None = None) -> Window | None:
        """Its lanes, or those that `axes` reach from its first. None if they are not known."""
        buffer, size = region.buffer, self._sizes.get(region.buffer.storage)
        if not size or buffer.dtype != buffer.storage.dtype:
            return None
        if region.form is Form.WHOLE and not self.swept and axes in (None, ((size, 1),)):
            return Window(0, ((size, 1),)) if lane_count(buffer) == size else None
        if axes is None:
            extents = () if region.form is Form.ELEMENT else self.numbers(region.extents)
            strides = dense_steps(buffer.static_shape or ()) if extents else ()
            if extents is None or len(extents) != len(strides):
                return None
            axes = tuple(zip(extents, strides, strict=True))
        offset = 0 if region.form is Form.WHOLE or buffer.memory is Memory.VAR else flat_offset(region)
        if offset is None:
            return None
        if self.swept:
            offset = substitute(offset, {var: self.values[var] for var in self.values if var not in self.swept})
            outer = [(count, step) for var, count in self.swept.items() if (step := stride(offset, var)) is not None]
            if len(outer) < len(self.swept):
                return None
            axes = (*outer, *axes)
        first = self.number(offset)
        window = None if first is None else Window(first, axes)
        return window if window and window.lies_within(size) and window.size <= MOST_LANES else None

    def read(self, region: Region, window: Window | None) -> Tile:
        return take(self.tiles.get(region.buffer.storage, 0), window) if window else 0

    def write(self, op: Op, region: Region, window: Window | None, part: Tile) -> None:
        storage = region.buffer.storage
        if not window or [count for count, step in window.axes if count > 1 and not step]:
            self.tiles[storage] = 0
            return
        size = self._sizes[storage]
        if window.axes == ((size, 1),):
            self.tiles[storage] = part
            return
        if storage not in self.tiles and window.size < size and storage in self._starts_stale:
            gap = Gap(op, region.buffer, window.size, size, "elements")
            self.tiles[storage] = self.palette.number(Content(Holds.STALE, gap=gap))
        self.tiles[storage] = put(self.tiles.get(storage, 0), size, window, part)

    def forget(self, op: Op) -> None:
        self.tiles.update((region.buffer.storage, 0) for region in op.writes)

    def join(self, other: dict[Buffer, Tile]) -> None:
        """Keeps what also holds in `other`, the state after another way through the code."""
        for buffer in self.tiles.keys() | other.keys():
            both = (self.tiles.get(buffer, 0), other.get(buffer, 0))
            self.tiles[buffer] = both[0] if both[0] == both[1] else self.palette.combine(_agreed, both)

    def deliver(self, store: Op, tile: Tile) -> None:
        faulty = (each for each in self.palette.contents_of(tile) if each.holds in (Holds.STALE, Holds.SPOILED))
        self.arrivals += [Arrival(each, store) for each in faulty]


def _agreed(contents: Sequence[Content]) -> Content:
    return contents[0] if contents[0] == contents[1] else UNKNOWN


def is_output(kernel: Kernel, tensor: Buffer) -> bool:
    """A tensor that the caller passes, and that the kernel reads back, may be a workspace."""
    storage = tensor.storage
    users = kernel.analysis(buffer_uses)[storage]
    is_read = any(each.buffer.storage is storage for op in users if op.spec.computes for each in op.reads)
    return storage.position in (kernel.outputs or ()) or not (is_read or storage.position in (kernel.workspaces or ()))
