"""What a copy between GM and a core really moves: rows of consecutive elements, as the GM side gives them.

Sources: `src/op/ascend.cc`, and `copy_gm_to_ub` in `src/tl_templates/ascend/common.h`.
"""

from collections import defaultdict
from enum import Enum
from typing import NamedTuple

from tl_lint.analysis.certainty import is_compiled
from tl_lint.analysis.liveness import buffer_uses
from tl_lint.analysis.regions import has_full_rank, is_several, item_bytes
from tl_lint.analysis.sizes import round_up
from tl_lint.ir.buffers import Buffer, Region
from tl_lint.ir.kernel import Kernel, Op
from tl_lint.ir.symbolic import Index, bounds, product
from tl_lint.targets.hardware import BLOCK_BYTES, ON_CHIP, Memory


class Transfer(NamedTuple):
    op: Op
    gm: Region
    tile: Region
    is_load: bool
    clamped_axes: tuple[int, ...]  # of `gm`: its rows, if it has that rank, and its columns
    rows: Index  # at most: a tail has fewer
    columns: Index
    planes: Index  # the product of the other extents. Only the first plane moves


class Misplacement(Enum):
    COLUMN = "column"  # rows of one element, meant to lie side by side
    UNALIGNED = "unaligned"  # the buffer's rows are not whole blocks
    WINDOW = "window"  # the tile is narrower than its buffer
    RESHAPE = "reshape"  # several rows, meant to become one


class Misplaced(NamedTuple):
    """A transfer that spaces its rows in UB otherwise than the kernel's indexes do. Pitches are in bytes."""

    transfer: Transfer
    kind: Misplacement
    pitch: int
    indexed_pitch: int


def transfers(kernel: Kernel) -> dict[Op, Transfer]:
    return {op: transfer for op in kernel.moves if (transfer := _transfer(op)) and is_compiled(kernel, op.context)}


def _transfer(op: Op) -> Transfer | None:
    source, target = op.source, op.target
    if not source or not target or op.context.vector_function:  # there it is a loop over elements
        return None
    is_load = source.buffer.memory is Memory.GM
    gm, tile = (source, target) if is_load else (target, source)
    if not (is_load or gm.buffer.memory is Memory.GM) or tile.buffer.memory not in ON_CHIP:
        return None
    extents, shape, starts = gm.extents, gm.buffer.shape, gm.starts
    if not extents or not shape or len(shape) != len(starts) or not tile.extents or not has_full_rank(tile):
        return None
    row_axis, last = moving_axes(extents)
    columns = _clamped(extents[last], shape[last], starts[last])
    if row_axis is None:
        return Transfer(op, gm, tile, is_load, (last,), 1, columns, 1)
    rows = _clamped(extents[row_axis], shape[row_axis], starts[row_axis])
    return Transfer(op, gm, tile, is_load, (row_axis, last), rows, columns, product(extents[:row_axis]))


def moving_axes(extents: tuple[Index, ...]) -> tuple[int | None, int]:
    """The axes of the GM side that give a transfer its rows and its columns."""
    last = len(extents) - 1
    return next((axis for axis in reversed(range(last)) if extents[axis] != 1), last - 1) if last else None, last


def row_pitch(columns: int, width: int, item: int) -> int:
    """In bytes. Each row starts a new block, and is followed by the whole blocks that the tile's width leaves over."""
    return round_up(columns * item) + (width - columns) * item // BLOCK_BYTES * BLOCK_BYTES


def _clamped(extent: Index, size: Index, start: Index) -> Index:
    if type(extent) is not int or type(size) is not int or extent == 1:
        return 1 if size == 1 else extent
    lowest = bounds(start)[0]
    room = size - int(lowest) if lowest > 0 else size
    return extent if extent < room else room


def misplaced_transfers(kernel: Kernel) -> list[Misplaced]:
    in_ub = [
        each for each in kernel.analysis(transfers).values() if each.rows != 1 and each.tile.buffer.memory is Memory.UB
    ]
    found = {each.op: misplaced for each in in_ub if (misplaced := _misplaced(each))}
    harmless = _round_trips(kernel, found) if found else ()
    return [each for op, each in found.items() if op not in harmless]


def _round_trips(kernel: Kernel, found: dict[Op, Misplaced]) -> set[Op]:
    """Data that leaves UB spaced as it came in is right, if nothing in between depends on its place."""
    windows: dict[int, list[Transfer]] = defaultdict(list)
    unaligned: dict[Buffer, list[Transfer]] = defaultdict(list)
    for each in found.values():
        if each.kind is Misplacement.WINDOW:
            windows[each.pitch].append(each.transfer)
        elif each.kind is Misplacement.UNALIGNED:
            unaligned[each.transfer.tile.buffer.storage].append(each.transfer)
    harmless: list[Transfer] = []
    for alike in windows.values():
        if all(each.tile.starts[-1] == 0 for each in alike) and len({each.is_load for each in alike}) == 2:
            harmless += alike
    for buffer, alike in unaligned.items():
        if all(op in found or _reads_first_row(op, buffer) for op in kernel.analysis(buffer_uses)[buffer]):
            harmless += alike
    return {each.op for each in harmless}


def _reads_first_row(op: Op, buffer: Buffer) -> bool:
    """This mode of `select` takes only the start of its mask."""
    mask = op.region("selMask")
    return bool(mask and mask.buffer is buffer) and op.arguments.get("selMode") == "VSEL_CMPMASK_SPR"


def _misplaced(transfer: Transfer) -> Misplaced | None:
    tile, rows, columns = transfer.tile, transfer.rows, transfer.columns
    if not is_several(rows) or not isinstance(columns, int) or not tile.extents:
        return None
    item, width, row_length = item_bytes(tile), tile.extents[-1], (tile.buffer.shape or (0,))[-1]
    if not item or not isinstance(width, int) or not isinstance(row_length, int) or not 0 < columns <= width:
        return None
    pitch = row_pitch(columns, width, item)
    is_flat = product(tile.extents[:-1]) == 1
    indexed_pitch = (columns if is_flat else row_length) * item
    if pitch == indexed_pitch:
        return None
    if indexed_pitch == item:
        kind = Misplacement.COLUMN
    elif is_flat:
        kind = Misplacement.RESHAPE
    else:
        kind = Misplacement.UNALIGNED if indexed_pitch % BLOCK_BYTES else Misplacement.WINDOW
    return Misplaced(transfer, kind, pitch, indexed_pitch)


def pads_rows(copy: Op) -> bool:
    """Whether a load of the 950 fills each row up to a block of 32 bytes."""
    return copy.arguments.get("pad_value") is not None or bool(copy.arguments.get("data_select"))
