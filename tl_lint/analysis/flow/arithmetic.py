"""Replays the operations that stay on the chip."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod
from typing import cast

from tl_lint.analysis.flow.accesses import counted_lanes, inputs_of
from tl_lint.analysis.flow.contents import UNKNOWN, Content, Gap, Holds, accumulate, apply, constant, fold
from tl_lint.analysis.flow.memory import Block, is_output
from tl_lint.analysis.flow.tiles import Tile, Window, rows_of, simplified
from tl_lint.analysis.flow.trips import accumulates, is_running_fold
from tl_lint.analysis.regions import is_gapped
from tl_lint.ir.buffers import Form, Region
from tl_lint.ir.kernel import Op
from tl_lint.ir.scalars import Calculation, constant_of
from tl_lint.ir.symbolic import Expr, Index, Var, bounds, variables_of
from tl_lint.targets.hardware import Memory
from tl_lint.targets.operations import OpKind

_UNCHANGED = ("copy", "cast", "fill")
_LARGEST_TREE = 64


def compute(block: Block, op: Op) -> None:
    result, function = op.writes[0], op.spec.computes
    if op.kind is OpKind.STORE:
        _store(block, op, result)
    elif (
        not function
        or any(is_gapped(each) for each in op.reads + op.writes if op.kind is not OpKind.COPY)
        or result.form is Form.ELEMENT
        or (window := block.window(result)) is None
    ):
        block.forget(op)
    elif op.kind is OpKind.GEMM:
        _fold_into(block, op, window, "+", _product(block, op))
    elif op.kind is OpKind.REDUCE:
        _fold_into(block, op, window, function, _reduced(block, op, function, window.size))
    elif function in ("broadcast", "transpose"):
        block.write(op, result, window, _rearranged(block, op, result))
    else:
        _lane_by_lane(block, op, function, result, window)
    if scratch := op.region("tmp"):
        block.tiles[scratch.buffer.storage] = 0


def _apply(block: Block, op: Op, function: str, operands: Sequence[Tile]) -> Tile:
    if function in _UNCHANGED:
        return operands[0] if operands else block.palette.number(constant(0))
    if function == "+*":
        return _apply(block, op, "+", (operands[0], _apply(block, op, "*", operands[1:])))

    def lane(contents: Sequence[Content]) -> Content:
        if function in ("exp", "exp2") and contents[0].how == "max":  # any shift will do for a softmax
            block.forgiven.add(contents[0].spoiler)
            return Content(Holds.STATISTIC)
        return apply(function, contents, op)

    return 0 if function in ("select", "count") else block.palette.combine(lane, operands)


def _accumulate(block: Block, op: Op, function: str, total: Tile, term: Tile) -> Tile:
    return block.palette.combine(lambda both: accumulate(function, both[0], both[1], op), (total, term))


def _is_same(first: object, second: object) -> bool:
    if not isinstance(first, Region) or not isinstance(second, Region):
        return first is second
    return (first.buffer, first.starts) == (second.buffer, second.starts)


def _calculate(block: Block, op: Op, function: str, values: Sequence[object], tiles: list[Tile], is_last: bool) -> Tile:
    """`is_last` if the operation writes this very value."""
    own = [at for at, value in enumerate(values) if _is_same(value, op.writes[0])] if is_last else []
    if own and is_running_fold(block.kernel, op):
        total = tiles.pop(own[0])
        term = _apply(block, op, "*", tiles) if function == "+*" else tiles[0]
        return _accumulate(block, op, function.removesuffix("*"), total, term)
    if function == "*" and _is_same(*values):
        return _apply(block, op, "square", tiles[:1])
    return _apply(block, op, function, tiles)


def _shared(block: Block, tile: Tile) -> Tile:
    """Data that is spread along rows cannot mask their ends."""
    return block.palette.combine(
        lambda one: one[0]._replace(holds=Holds.STATISTIC) if one[0].holds is Holds.DATA else one[0], (tile,)
    )


def _lane_by_lane(block: Block, op: Op, function: str, result: Region, window: Window) -> None:
    room = window.size // prod(block.swept.values())
    count = counted_lanes(block.kernel, op)
    length = room if count is None else block.number(count)
    if length is None or length < 1 or (length > room and not block.kernel.threads):
        block.forget(op)
        return
    length = min(length, room)
    values = inputs_of(op)
    tiles = [_operand(block, op, value, length) for value in values]
    if any(op.arguments.get(switch) for switch in ("enable_relu", "transpose")):
        tiles = [0]
    if length < room:
        _leave_behind(block, op, result, values[0], length, room)
    written = window if length == room else block.window(result, ((length, 1),))
    block.write(op, result, written, _calculate(block, op, function, values, tiles, True))


def _leave_behind(block: Block, op: Op, result: Region, source: object, length: int, room: int) -> None:
    """Where a count stops short of the source's data, old data in the result is stale."""
    stale = Content(Holds.STALE, gap=Gap(op, result.buffer, length, room, "elements"))
    window = block.window(result)
    if isinstance(source, Region) and result.buffer.storage in block.tiles:
        both = (_operand(block, op, source, room), block.read(result, window))
        left = block.palette.combine(lambda two: stale if two[0].holds is two[1].holds is Holds.DATA else two[1], both)
        block.write(op, result, window, left)


def _operand(block: Block, op: Op, value: object, length: int) -> Tile:
    if not isinstance(value, Region):
        return block.palette.number(constant(constant_of(value)))
    if value.form is Form.ELEMENT:
        is_read_as_written = prod((value.buffer.static_shape or (0, 0))[1:]) == 1
        return _shared(block, block.read(value, block.window(value, ((length, 0),)))) if is_read_as_written else 0
    window = block.window(value, None if op.kind is OpKind.COPY else ((length, 1),))
    return block.read(value, window) if window and window.size == length * prod(block.swept.values()) else 0


def _store(block: Block, op: Op, result: Region) -> None:
    indexing = {var for start in result.starts for var in variables_of(start)}
    kept = {var: count for var, count in block.swept.items() if var in indexing}
    if len(kept) < len(block.swept) and accumulates(op):
        _fold_trips(block, op, result, kept)
        return
    tile = _value(block, op, op.arguments["value"], True)
    if result.buffer.memory is not Memory.GM:
        block.write(op, result, block.window(result), tile)
    elif is_output(block.kernel, result.buffer):
        ends = zip(result.starts, result.buffer.shape or (), strict=False)
        if not any(_may_pass(start, size) for start, size in ends):  # the compiler would guard it
            block.deliver(op, tile)


def _fold_trips(block: Block, op: Op, result: Region, kept: dict[Var, int]) -> None:
    """`kept` has the counters that index the total. It is folded over the others."""
    value, swept, order = op.arguments["value"], block.swept, list(block.swept)
    operands = value.operands if isinstance(value, Calculation) else ()
    terms = [each for each in operands if not _is_same(each, result)]
    is_by_column = list(kept) != order[: len(kept)]
    if len(operands) != 2 or len(terms) != 1 or (is_by_column and list(kept) != order[-len(kept) :]):
        block.forget(op)
        return
    function, count = cast(Calculation, value).op, prod(kept.values())
    length = prod(swept.values()) // count
    lines = _folded(block, op, function, _value(block, op, terms[0]), count, length, is_by_column)
    block.swept = kept
    window = block.window(result)
    block.write(op, result, window, _accumulate(block, op, function, block.read(result, window), lines))
    block.swept = swept


def _may_pass(start: Index, size: Index) -> bool:
    return bounds(start - size)[1] >= 0


def _value(block: Block, op: Op, value: object, is_last: bool = False) -> Tile:
    if isinstance(value, Region):
        window = block.window(value)
        tile = block.read(value, window)
        return _shared(block, tile) if window and window.axes and not window.axes[-1][1] else tile
    if not isinstance(value, Calculation) or value.size > _LARGEST_TREE:
        return block.palette.number(constant(constant_of(value)))
    tiles = [_value(block, op, each) for each in value.operands]
    return _calculate(block, op, value.op, value.operands, tiles, is_last)


def _matrix(block: Block, region: Region | None) -> tuple[int, int] | None:
    """Rows and columns, if its other extents are 1."""
    extents = block.numbers(region.extents) if region and region.form is not Form.ELEMENT else None
    return (prod(extents[:-1]), extents[-1]) if extents and prod(extents[:-2]) == 1 else None


def _rearranged(block: Block, op: Op, result: Region) -> Tile:
    source, shape = op.source, _matrix(block, result)
    given = _matrix(block, source)
    if not source or not shape or not given:
        return 0
    (rows, columns), size = shape, prod(given)
    if op.spec.computes == "transpose":
        return block.read(source, block.window(source, ((rows, 1), (columns, rows)))) if given == shape[::-1] else 0
    is_column = given == (rows, 1) or (len(source.extents or ()) == 1 and size == rows)
    if is_column and given[1] == columns != 1:  # a square: the axis decides
        is_column = op.arguments.get("axis") == 1
    if is_column or size == 1:
        return _shared(block, block.read(source, block.window(source, ((rows, int(size > 1)), (columns, 0)))))
    return block.read(source, block.window(source, ((rows, 0), (columns, 1)))) if given == (1, columns) else 0


def _fold_into(block: Block, op: Op, window: Window, function: str, tile: Tile) -> None:
    result, switch = op.writes[0], op.arguments[op.spec.adds_unless or ""]
    clears = block.number(switch) if isinstance(switch, (int, Expr)) else None
    if not clears:
        tile = _accumulate(block, op, function, 0 if clears is None else block.read(result, window), tile)
    block.write(op, result, window, tile)


def _reduced(block: Block, op: Op, function: str, size: int) -> Tile:
    source, dim = op.region("buffer"), op.arguments.get("dim")
    shape = _matrix(block, source)
    if not source or not shape or dim not in (0, 1, -1, -2) or op.arguments.get("real_shape"):
        return 0
    is_by_column = dim in (0, -2) and len(source.extents or ()) > 1
    count, length = shape[::-1] if is_by_column else shape
    tile = block.read(source, block.window(source))
    return _folded(block, op, function, tile, count, length, is_by_column) if count == size else 0


def _folded(block: Block, op: Op, function: str, tile: Tile, count: int, length: int, is_by_column: bool) -> Tile:
    """One lane for each of `count` lines."""
    palette = block.palette
    if isinstance(tile, int):
        return palette.number(fold(function, palette.contents_of(tile), op))
    lines = rows_of(tile, count, length, is_by_column)
    folded = {line: palette.number(fold(function, palette.contents_of(line), op)) for line in dict.fromkeys(lines)}
    return simplified(bytes(map(folded.__getitem__, lines)))


def _product(block: Block, op: Op) -> Tile:
    left, right = op.region("A"), op.region("B")
    a, b, c = _matrix(block, left), _matrix(block, right), _matrix(block, op.writes[0])
    flips = [op.arguments.get(f"transpose_{name}", False) for name in "AB"]
    if not (left and right and a and b and c) or not set(flips) <= {True, False} or "n_actual" in op.arguments:
        return 0
    (rows, depth), (other_depth, columns) = a[::-1] if flips[0] else a, b[::-1] if flips[1] else b
    if depth != other_depth or c != (rows, columns) or "k_actual" in op.arguments:
        return 0
    palette = block.palette

    def element(row: Tile, column: Tile) -> int:
        terms = palette.contents_of(_apply(block, op, "*", (row, column)))
        total = fold("+", terms, op, Holds.DATA) if terms else UNKNOWN
        return palette.number(total._replace(gap=None) if total.holds is Holds.DATA else total)

    first, second = block.read(left, block.window(left)), block.read(right, block.window(right))
    if isinstance(first, int) and isinstance(second, int):
        return element(first, second)
    across, down = rows_of(first, rows, depth, flips[0]), rows_of(second, columns, depth, not flips[1])
    lines = {}
    for row in dict.fromkeys(across):
        elements = {column: element(row, column) for column in dict.fromkeys(down)}
        lines[row] = bytes(map(elements.__getitem__, down))
    return simplified(b"".join(map(lines.__getitem__, across)))
