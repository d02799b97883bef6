"""Calls of instructions, and of the helper templates in src/tl_templates/{ascend,pto}/common.h."""

from __future__ import annotations

from math import inf
from typing import TYPE_CHECKING, Protocol

from tl_lint.ir.symbolic import Expr, Index, bounds, ceildiv, compare, product, select
from tl_lint.ir.workload import Context, Transfer
from tl_lint.readers.cpp import children_of, text_of
from tl_lint.readers.cpp.generated.dialect import COPIES, TILE_VIEW, Copy, Name, dtype_of, name_of
from tl_lint.readers.cpp.generated.model import TileWork
from tl_lint.readers.cpp.generated.operands import EXTENTS, MASKS, Numbers, by_position, span
from tl_lint.readers.cpp.generated.recorder import Recorder, unknown
from tl_lint.targets.dtypes import BITS
from tl_lint.targets.hardware import BLOCK_BYTES, Memory

if TYPE_CHECKING:
    from tree_sitter import Node

_REDUCTIONS = ("reduce_sum", "reduce_max", "reduce_min")

HELPER_NAMES = (*COPIES, *_REDUCTIONS, "TASSIGN", "transpose", "TTRANS", "tci")


class Operands(Protocol):
    """Reads the expressions that a call is given."""

    recorder: Recorder

    def read(self, node: Node | None, context: Context) -> Index | None: ...

    def constant(self, node: Node, context: Context) -> int | None: ...

    def address(self, node: Node | None, context: Context) -> tuple[str, Index] | None: ...


def read_helper_call(reader: Operands, node: Node, name: Name, arguments: list[Node], context: Context) -> None:
    """Reads each argument once, since that records the elements in it."""
    call = _Call(reader, node, name, arguments, context)
    if (copy := COPIES.get(name.word.removesuffix("_dynamic"))) and call.read_copy(copy):
        return
    if name.word == "TASSIGN" and len(arguments) == 2:
        call.read_placement()
        return
    if name.word in ("transpose", "TTRANS"):
        call.read_transpose()
    elif name.word in _REDUCTIONS and len(arguments) == 4 and text_of(arguments[3]) in ("false", "0", "(bool)0"):
        call.record_work(name.word, (call.constant(1 if call.constant(3) == -1 else 2) or 0,))
    elif name.word == "tci":
        call.record_work("createvecindex", (call.constant(2) or 0,))
    call.read_operands()


class _Call:
    def __init__(self, reader: Operands, node: Node, name: Name, arguments: list[Node], context: Context):
        self.reader, self.recorder = reader, reader.recorder
        self.node, self.templates, self.arguments, self.context = node, name.template_arguments, arguments, context
        self.word = name.word

    def constant(self, position: int | None) -> int | None:
        """A template argument."""
        if position is None or position >= len(self.templates):
            return None
        return self.reader.constant(self.templates[position], self.context)

    def dtype(self, position: int) -> str | None:
        return dtype_of(self.templates[position]) if position < len(self.templates) else None

    def read_placement(self) -> None:
        name = text_of(self.arguments[0])
        buffer, address = self.recorder.buffers.get(name), self.reader.read(self.arguments[1], self.context)
        if buffer and buffer.offset is None and isinstance(address, int):
            self.recorder.buffers[name] = buffer._replace(offset=address)
        # A slice is named after its tile, and placed at `the tile's address + offset`.
        owner = self.recorder.buffers.get(TILE_VIEW.sub("", name)) if self.recorder.is_view(name) else None
        base = text_of(self.arguments[1]).partition(" + ")[0]
        if not owner or owner.is_scratch or base != str(owner.offset):
            return
        if buffer and buffer.used_elements and address is not None:
            size = buffer.used_elements * self.recorder.item_bytes(name)
            self.recorder.cover(self.node, self.context, name, owner.name, address - int(base), size)

    def read_operands(self) -> None:
        extents = EXTENTS.get(self.word) if self.recorder.target == "ascendc" else None
        addresses = [self.reader.address(each, self.context) if extents else None for each in self.arguments]
        values = [None if at else self._number(each) for each, at in zip(self.arguments, addresses, strict=True)]
        if not extents:
            return
        templates = [self.constant(at) for at in range(len(self.templates))]
        numbers = Numbers(by_position(templates, unknown), by_position(values, unknown), len(values))
        for position, extent in extents(numbers).items():
            if position < len(addresses) and (address := addresses[position]):
                item = self.recorder.item_bytes(address[0])
                size = ceildiv(extent, 8) if MASKS.get(self.word) == position else extent * item
                self.recorder.cover(self.node, self.context, self.word, address[0], address[1] * item, size)

    def _number(self, node: Node) -> Index | None:
        if node.type != "compound_literal_expression":
            return self.reader.read(node, self.context)
        factors = [self.reader.read(each, self.context) for each in children_of(node.child_by_field_name("value"))]
        return product(unknown() if each is None else each for each in factors)

    def read_copy(self, copy: Copy) -> bool:
        is_pto = self.recorder.target == "pto"
        side = 0 if is_pto or copy.is_store else 1
        address = self.reader.address(self.arguments[side], self.context) if side < len(self.arguments) else None
        tensor = address and self.recorder.tensors.get(address[0])
        if not address or not tensor:
            return False
        # ascendc: two addresses, then row stride, rows, columns. pto: GM, shape, strides, two offsets, rows, columns.
        rows_at = 5 if is_pto else 3
        tile = (
            None if is_pto or len(self.arguments) < 2 else self.reader.address(self.arguments[1 - side], self.context)
        )
        operands = (None if at == side or (tile and at < 2) else each for at, each in enumerate(self.arguments))
        values = [self.reader.read(operand, self.context) for operand in operands]
        values += [None] * (rows_at + 2)
        whole = [self.constant(position) for position in ((5, 6) if is_pto else copy.tile)]
        rows, columns = (_valid(values[rows_at + axis], whole[axis], copy.zero_is_whole) for axis in (0, 1))
        dtype = self.dtype(0 if is_pto else copy.gm_type)
        tile_bytes = moved_bytes = end = None
        if dtype and rows is not None and columns is not None:
            moved_bytes = ceildiv(rows * columns * BITS[dtype], 8)
            tile_bytes = ceildiv(largest(rows, whole[0]) * largest(columns, whole[1]) * BITS[dtype], 8)
            self._cover_tile(self._pto_tile(values[3], values[4]) if is_pto else tile, rows, columns, whole[1])
            row_stride = self._pto_row_stride() if is_pto else values[2]
            if isinstance(moved_bytes, int) and row_stride is not None:
                end = address[1] + (rows - 1) * row_stride + columns
        self.recorder.reach(tensor, end, self.context)
        place = self.recorder.file.at(self.node)
        self.recorder.transfers.append(
            Transfer(place, self.context, tensor.name, copy.is_store, tile_bytes, lambda: moved_bytes)
        )
        return True

    def _pto_tile(self, address: Index | None, offset: Index | None) -> tuple[str, Index] | None:
        """A copy names only an address. Of the tiles that share it, the largest is the one to stay within."""
        memory = Memory.L1 if "l1" in self.word else Memory.L0C if "l0c" in self.word else Memory.UB
        dtype = self.dtype(1)
        placed = [each for each in self.recorder.buffers.values() if each.memory is memory and each.offset == address]
        tiles = [each for each in placed if not self.recorder.is_view(each.name)]
        largest = max(tiles, key=lambda each: (each.size or inf, each.dtype == dtype), default=None)
        if address is None or offset is None or not largest or not dtype:
            return None
        return (largest.name, offset) if self.recorder.item_bytes(largest.name) * 8 == BITS[dtype] else None

    def _cover_tile(self, tile: tuple[str, Index] | None, rows: Index, columns: Index, width: int | None) -> None:
        if not tile or not (item := self.recorder.item_bytes(tile[0])):
            return
        width = self.constant(13) if self.recorder.target == "pto" else width
        has_pitch = self.recorder.buffers[tile[0]].memory is Memory.UB and width and not width * item % BLOCK_BYTES
        size = span(rows, columns, width if has_pitch and width else columns)
        self.recorder.cover(self.node, self.context, self.word, tile[0], tile[1] * item, size * item)

    def _pto_row_stride(self) -> int | None:
        stride = self.constant(10)
        return stride if stride and stride > 0 else None

    def read_transpose(self) -> None:
        if self.recorder.target == "pto":
            source = self.recorder.buffers.get(text_of(self.arguments[1])) if len(self.arguments) > 1 else None
            dtype, (rows, columns) = (source.dtype, source.shape) if source and source.shape else (None, (0, 0))
        else:
            dtype, rows, columns = self.dtype(0), self.constant(1) or 16, self.constant(2) or 16
        self.record_work("transpose", (rows, columns), dtype)

    def record_work(self, operation: str, extents: tuple[int, ...], dtype: str | None = None) -> None:
        written = self.arguments[0] if self.arguments else None
        written = children_of(written)[0] if written and written.type == "subscript_expression" else written
        name = name_of(written).word
        place, buffer = self.recorder.file.at(self.node), name if name in self.recorder.buffers else None
        self.recorder.tile_work.append(TileWork(place, self.context, buffer, operation, extents, dtype))


def _valid(extent: Index | None, whole: int | None, zero_is_whole: bool) -> Index | None:
    if extent is None or whole is None or not zero_is_whole:
        return extent
    return select(compare("==", extent, 0), whole, extent)


def largest(extent: Index, whole: int | None) -> Index:
    """Away from the tensor's edge, an extent that is clamped there."""
    if not isinstance(extent, Expr):
        return extent
    high = bounds(extent)[1] if whole is None else min(bounds(extent)[1], whole)
    return high if isinstance(high, int) else extent
