"""Replays copies: the padding that a load adds, and the lanes that a store really takes."""

from collections.abc import Sequence
from math import prod
from typing import NamedTuple

from tl_lint.analysis.flow.contents import UNKNOWN, Content, Gap, Holds
from tl_lint.analysis.flow.memory import Block, is_output
from tl_lint.analysis.flow.tiles import Tile, Window, put, take
from tl_lint.analysis.liveness import buffer_uses
from tl_lint.analysis.regions import flat_offset, is_gapped, item_bytes
from tl_lint.analysis.transfers import Transfer, pads_rows, transfers
from tl_lint.ir.buffers import Buffer, Form, Region
from tl_lint.ir.kernel import Kernel, Op
from tl_lint.ir.scalars import constant_of
from tl_lint.ir.symbolic import Expr
from tl_lint.targets.hardware import BLOCK_BYTES, Memory

_UNITS = ("rows", "columns")


class _Span(NamedTuple):
    """The rows or the columns of one transfer."""

    start: int | None = 0
    asked: int | None = 1
    moved: int | None = 1  # fewer at the tensor's end
    is_at_end: bool = False


class _Piece(NamedTuple):
    """What a store left in GM. `trip` tells it from those of other trips, on either core."""

    trip: tuple[object, ...]
    starts: tuple[int, ...]
    axes: tuple[int, ...]
    shape: tuple[int, int]
    tile: Tile


class Mover:
    def __init__(self, block: Block) -> None:
        self.block = block
        self._pieces: dict[Buffer, list[_Piece]] = {}
        self._largest: dict[tuple[Buffer, Buffer], int] = {}  # the most that a buffer has been given from a tensor

    def move(self, op: Op) -> None:
        block, transfer = self.block, self.block.kernel.analysis(transfers).get(op)
        source, target = op.source, op.target
        if transfer and transfer.planes == 1 and not (op.arguments.get("transpose") and block.kernel.toolchain.is_950):
            (self._load if transfer.is_load else self._store)(transfer, *self._spans(transfer))
        elif source and target and source.buffer.memory is Memory.L1 and len(target.extents or ()) > 1:
            block.write(op, target, block.window(target), self._staged(op, source, target))
        elif source and target and source.form is target.form is Form.WHOLE and not op.arguments.get("enable_relu"):
            is_alike = source.extents == target.extents
            block.write(op, target, block.window(target), block.read(source, block.window(source)) if is_alike else 0)
        else:
            block.forget(op)
            self._pieces.pop(op.writes[0].buffer, None)

    def _staged(self, op: Op, source: Region, target: Region) -> Tile:
        """L1 to L0A or L0B."""
        extents, shape = self.block.numbers(target.extents), source.buffer.static_shape
        if not extents or not shape or prod(extents[:-2]) != 1 or op.arguments.get("transpose") is not False:
            return 0
        return self.block.read(source, self.block.window(source, ((extents[-2], shape[-1]), (extents[-1], 1))))

    def _spans(self, transfer: Transfer) -> list[_Span]:
        gm, number = transfer.gm, self.block.number
        spans = [_Span()] * (2 - len(transfer.clamped_axes))
        for axis in transfer.clamped_axes:
            start, asked = number(gm.starts[axis]), number((gm.extents or ())[axis])
            size = number((gm.buffer.shape or ())[axis])
            left = None if start is None or size is None else max(size - start, 0)
            if asked is None or left is None:
                spans.append(_Span(start, asked, asked))
            else:
                spans.append(_Span(start, asked, max(min(asked, left), 0), left <= asked))
        return spans

    def _tile_shape(self, transfer: Transfer, is_one_row: bool) -> tuple[int, int] | None:
        """Rows and columns. A count of rows that only the running kernel knows stands for all the buffer's rows."""
        tile, shape = transfer.tile, transfer.tile.buffer.static_shape
        extents = list(tile.extents or ())
        if shape and len(extents) > 1 and isinstance(extents[-2], Expr) and tile.starts[-2] == 0:
            extents[-2] = shape[-2]
        known = self.block.numbers(extents)
        if not known or (transfer.is_load and Expr in map(type, extents)) or (is_gapped(tile) and not is_one_row):
            return None
        return (1, prod(known)) if is_one_row and known[-1] == 1 else (prod(known[:-1]), known[-1])

    def _load(self, transfer: Transfer, rows: _Span, columns: _Span) -> None:
        block, op, tile = self.block, transfer.op, transfer.tile
        shape = self._tile_shape(transfer, rows.asked == 1)
        in_l1 = tile.buffer.memory is Memory.L1
        if not shape or rows.moved is None or columns.moved is None or (in_l1 and 0 in (rows.moved, columns.moved)):
            block.forget(op)
            return
        window = block.window(tile, ((prod(shape), 1),))
        is_part_of_l1 = in_l1 and shape != (tile.buffer.static_shape or ())[-2:]
        pads_past = block.kernel.toolchain.is_950 and pads_rows(op) and shape[1] * (item_bytes(tile) or 1) % BLOCK_BYTES
        if not window or is_part_of_l1 or pads_past or rows.moved > shape[0] or columns.moved > shape[1]:
            block.forget(op)
            return
        data = self._fetched(transfer, rows.moved, columns.moved)
        lanes = self._padded(transfer, window, shape, (rows, columns))
        if rows.moved and columns.moved:
            lanes = put(lanes, window.size, Window(0, ((rows.moved, shape[1]), (columns.moved, 1))), data)
        block.write(op, tile, window, lanes)
        if not in_l1:
            self._mark_rest(transfer, shape, (rows, columns))

    def _padded(self, transfer: Transfer, window: Window, shape: tuple[int, int], spans: Sequence[_Span]) -> Tile:
        """The tile before the data is put in."""
        block, op, tile = self.block, transfer.op, transfer.tile
        given = op.arguments.get("pad_value")
        pad = 0 if given is None or tile.buffer.memory is Memory.L1 else constant_of(given)
        # `copy_gm_to_l1` of `ascendc` clears a tile only if its offset is the constant 0.
        is_slot = tile.buffer.memory is Memory.L1 and flat_offset(tile) != 0
        is_left_alone = is_slot and block.kernel.toolchain.target == "ascendc"
        if block.kernel.toolchain.is_950 and tile.buffer.memory is Memory.UB:
            return self._unpadded(transfer, window, shape, spans)
        lanes: Tile = 0
        for axis in (1, 0):
            filled, start = spans[axis].moved or 0, spans[axis].start or 0
            if (
                filled < shape[axis]
                and pad is not None
                and (tile.buffer.memory is Memory.L1 or item_bytes(tile) in (2, 4))
            ):
                gap = Gap(op, tile.buffer, filled, shape[axis], _UNITS[axis], start, None if is_left_alone else pad)
                number = block.palette.number(Content(Holds.PADDING, gap.pad, gap=gap))
                rest = Window(filled * shape[1], (((shape[0] - filled) * shape[1], 1),))
                lanes = number if axis else put(lanes, window.size, rest, number)
        return lanes

    def _unpadded(self, transfer: Transfer, window: Window, shape: tuple[int, int], spans: Sequence[_Span]) -> Tile:
        """The 950 leaves the lanes past the tensor's end as they are, unless it is asked to pad rows to a block."""
        block, op, tile = self.block, transfer.op, transfer.tile
        axis = next((axis for axis in (1, 0) if (spans[axis].moved or 0) < shape[axis]), None)
        if axis is None or pads_rows(op):
            return 0
        gap = Gap(op, tile.buffer, spans[axis].moved or 0, shape[axis], _UNITS[axis], spans[axis].start or 0)
        is_unwritten = tile.buffer.storage not in block.tiles

        def padding(held: Sequence[Content]) -> Content:
            if held[0].holds is Holds.CONSTANT:
                return Content(Holds.PADDING, held[0].value, gap=gap._replace(pad=held[0].value))
            return Content(Holds.PADDING, gap=gap) if is_unwritten or held[0].holds is Holds.DATA else held[0]

        return block.palette.combine(padding, [block.read(tile, window)])

    def _mark_rest(self, transfer: Transfer, shape: tuple[int, int], spans: Sequence[_Span]) -> None:
        """A tail that goes to the start of a larger buffer has padding too: a fill, or what is left of a full tile."""
        block, tile = self.block, transfer.tile
        key, room = (tile.buffer, transfer.gm.buffer), (1, *(tile.buffer.static_shape or ()))[-2:]
        was_larger = self._largest.get(key, 0) > prod(shape)
        self._largest[key] = max(self._largest.get(key, 0), prod(shape))
        axis = 1 if shape[0] == 1 and spans[0].asked == 1 else 0
        span = spans[axis]
        if not span.is_at_end or shape[axis] >= room[axis] or block.number(tile.starts[axis - 2]) != 0:
            return
        whole = block.window(tile, ((room[axis] * (1 if axis else shape[1]), 1),))
        rest = whole and Window(whole.offset + prod(shape), ((whole.size - prod(shape), 1),))
        gap = Gap(transfer.op, tile.buffer, span.moved or 0, room[axis], _UNITS[axis], span.start or 0)

        def padding(held: Sequence[Content]) -> Content:
            if held[0].holds is Holds.CONSTANT:
                return Content(Holds.PADDING, held[0].value, gap=gap._replace(pad=held[0].value))
            return Content(Holds.PADDING, gap=gap) if was_larger and held[0].holds is Holds.DATA else held[0]

        if rest:
            block.write(transfer.op, tile, rest, block.palette.combine(padding, [block.read(tile, rest)]))

    def _store(self, transfer: Transfer, rows: _Span, columns: _Span) -> None:
        block, op, tensor = self.block, transfer.op, transfer.gm.buffer
        shape = self._tile_shape(transfer, rows.asked == 1)
        moved = (1 if rows.moved is None else rows.moved, 1 if columns.moved is None else columns.moved)
        lanes: Tile = 0
        if shape and moved[0] <= shape[0] and moved[1] <= shape[1]:
            lanes = block.read(transfer.tile, block.window(transfer.tile, ((moved[0], shape[1]), (moved[1], 1))))
        if is_output(block.kernel, tensor):
            block.deliver(op, lanes)
        starts, trip = block.numbers(transfer.gm.starts), self._trip(op)
        pieces = [each for each in self._pieces.get(tensor, ()) if each.trip != trip]
        if starts and op.is_atomic is False and not op.arguments.get("enable_relu"):
            pieces.append(_Piece(trip, starts, transfer.clamped_axes, moved, lanes))
        self._pieces[tensor] = pieces

    def _trip(self, op: Op) -> tuple[object, ...]:
        return tuple((loop.extents, *map(self.block.values.get, loop.variables)) for loop in op.context.loops)

    def _fetched(self, transfer: Transfer, rows: int, columns: int) -> Tile:
        """What a store of the same trip left there; or data, if the kernel never writes the tensor."""
        block, gm = self.block, transfer.gm
        if not _is_written(block.kernel, gm.buffer.storage):
            is_signed = not (gm.dtype or "u").startswith("u")
            return block.palette.number(Content(Holds.DATA, may_be_negative=is_signed))
        starts, trip = block.numbers(gm.starts), self._trip(transfer.op)
        for piece in reversed(self._pieces.get(gm.buffer, ()) if starts and rows and columns else ()):
            if piece.trip == trip[: len(piece.trip)] and piece.axes == transfer.clamped_axes:
                shifts = [ours - theirs for ours, theirs in zip(starts or (), piece.starts, strict=True)]
                across = shifts.pop()
                down = shifts.pop(piece.axes[0]) if shifts else 0
                if not any(shifts) and 0 <= down <= piece.shape[0] - rows and 0 <= across <= piece.shape[1] - columns:
                    width = piece.shape[1]
                    return take(piece.tile, Window(down * width + across, ((rows, width), (columns, 1))))
        return block.palette.number(UNKNOWN)


def _is_written(kernel: Kernel, tensor: Buffer) -> bool:
    return any(each.buffer.storage is tensor for op in kernel.analysis(buffer_uses)[tensor] for each in op.writes)
