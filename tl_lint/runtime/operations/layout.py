"""Broadcasts and transpositions, and the arithmetic that has a broadcast built in."""

from __future__ import annotations

from functools import partial
from math import prod

import numpy as np

from tl_lint.runtime.operations.operands import (
    BLOCKS_PER_REPEAT,
    Function,
    Kind,
    Steps,
    block_size,
    computed,
    copied,
    repeat_size,
    rows_and_columns,
)
from tl_lint.runtime.steps import NotModelled, Tile
from tl_lint.targets.toolchain import BackEnd

_SQUARE = 16  # `ascendc` transposes in squares of this side, and leaves out the rest


def _broadcast(_: BackEnd, dst: Tile, src: Tile, axis: int | None) -> Steps:
    shape, source_shape = dst.shape[-2:], src.shape[-2:]
    if len(source_shape) < len(shape):
        is_row = axis == 0 or (axis is None and shape[1] == source_shape[0])
        source_shape = (1, *source_shape) if is_row else (*source_shape, 1)
    if len(source_shape) != len(shape) or any(a not in (1, b) for a, b in zip(source_shape, shape, strict=True)):
        raise NotModelled(f"the compiler cannot broadcast {source_shape} to {shape}")
    out = dst.flat(prod(shape)).reshape(shape)
    return [copied(out, src.flat(prod(source_shape)).reshape(source_shape))]


def _transpose(back_end: BackEnd, dst: Tile, src: Tile) -> Steps:
    rows, columns = rows_and_columns(src)
    unit = _SQUARE if back_end is BackEnd.ASCENDC else 1
    shape = (rows // unit * unit, columns // unit * unit)
    if 0 in shape:
        return []
    out, source = dst.strided(shape, (1, rows)), src.strided(shape, (columns, 1))
    is_one_instruction = (rows, columns, source.itemsize) == (_SQUARE, _SQUARE, 2)
    if np.may_share_memory(out, source) and not is_one_instruction:
        raise NotModelled("in place, it overwrites elements that it has yet to read")
    return [copied(out, source)]


def _spread(back_end: BackEnd, dst: Tile, src: Tile, repeats: int, block_stride: int, repeat_stride: int) -> Steps:
    if back_end is not BackEnd.ASCENDC:  # it fills each row of `dst`, whatever the repeats and strides
        rows, columns = rows_and_columns(dst)
        return [copied(dst.flat().reshape(rows, columns), src.flat(rows).reshape(rows, 1))]
    size = block_size(dst)
    out = dst.strided((repeats, BLOCKS_PER_REPEAT, size), (repeat_stride * size, block_stride * size, 1))
    return [copied(out, src.strided((repeats, BLOCKS_PER_REPEAT, 1), (BLOCKS_PER_REPEAT, 1, 1)))]


def _by_row(
    function: np.ufunc, kind: Kind, back_end: BackEnd, dst: Tile, src0: Tile, src1: Tile, tmp: Tile | None
) -> Steps:
    if back_end is not BackEnd.ASCENDC:
        rows, columns = rows_and_columns(dst)
        out, left = (each.strided((rows, columns), (columns, 1)) for each in (dst, src0))
        return [computed(function, out, left, src1.strided((rows, 1), (1, 1)), kind=kind)]
    # Each repeat is taken to be one row, and meets one block of values that `brcb` has spread.
    size, rows = block_size(dst), dst.size // repeat_size(dst)
    out, left = (each.strided((rows, BLOCKS_PER_REPEAT, size), (dst.buffer_shape[-1], size, 1)) for each in (dst, src0))
    step = computed(function, out, left, (tmp or src1).strided((rows, 1, size), (size, size, 1)), kind=kind)
    return [*_spread(back_end, tmp, src1, rows // BLOCKS_PER_REPEAT, 1, BLOCKS_PER_REPEAT), step] if tmp else [step]


FUNCTIONS: dict[str, Function] = {
    "tile.broadcast": _broadcast,
    "tile.transpose": _transpose,
    "tile.brcb": _spread,
    "tile.brcb_experiment": _spread,
    "tile.row_expand_mul": partial(_by_row, np.multiply, "mul"),
    "tile.row_expand_mul_experiment": partial(_by_row, np.multiply, "mul"),
    "tile.row_expand_sub_experiment": partial(_by_row, np.subtract, ""),
    "tile.row_expand_div_experiment": partial(_by_row, np.divide, ""),
}
