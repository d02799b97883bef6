"""Comparisons and selections. A mask holds one bit for each element, the lowest bit first."""

from __future__ import annotations

import numpy as np

from tl_lint.runtime.operations.dtypes import bits_of, widen
from tl_lint.runtime.operations.operands import Function, Steps, repeat_size, rows_and_columns, scalar_as
from tl_lint.runtime.steps import Array, Comparison, NotModelled, Selection, Tile
from tl_lint.targets.fork.vector import MASK_REGISTER_SELECT, SCALAR_SELECT
from tl_lint.targets.toolchain import BackEnd

_TESTS = {
    "EQ": np.equal,
    "NE": np.not_equal,
    "GT": np.greater,
    "GE": np.greater_equal,
    "LT": np.less,
    "LE": np.less_equal,
}


def _runs(back_end: BackEnd, mask: Tile, data: Tile, *operands: Tile | Array) -> list[list[Array]]:
    """The mask's bytes and the operands, for each unbroken run of bits. `pto` starts each row on a row of the mask."""
    rows, columns = rows_and_columns(data)
    stride = mask.buffer_shape[-1] * mask.flat(1).itemsize
    if back_end is BackEnd.ASCENDC or len(mask.buffer_shape) == 1 or stride * 8 == columns:
        rows, columns = 1, data.size
    masks = mask.strided((rows, -(-columns // 8)), (stride, 1), "uint8")
    tables = [
        each if isinstance(each, np.ndarray) else each.strided((rows, columns), (columns, 1)) for each in operands
    ]
    return [[masks[row], *(each[row] if each.ndim else each for each in tables)] for row in range(rows)]


def _comparison(test: np.ufunc, out: Array, left: Array, right: Array) -> Comparison:
    def run() -> None:
        out[...] = np.packbits(test(widen(left), widen(scalar_as(right, left))), bitorder="little")

    return Comparison(run, out, (left, right))


def _compare(back_end: BackEnd, dst: Tile, src0: Tile, src1: Tile | Array, mode: str) -> Steps:
    return [_comparison(_TESTS[mode], *run) for run in _runs(back_end, dst, src0, src0, src1)]


def _selection(mask: Array, out: Array, chosen: Array, otherwise: Array) -> Selection:
    length = -(-out.size // 8)

    def run() -> None:
        whole = mask if mask.size == length else np.resize(mask, length)
        bits = np.unpackbits(whole, count=out.size, bitorder="little").view(np.bool_)
        bits_of(out)[...] = np.where(bits, bits_of(chosen), bits_of(scalar_as(otherwise, out)))

    return Selection(run, out, mask, chosen, otherwise)


def _select(back_end: BackEnd, dst: Tile, mask: Tile, src0: Tile, src1: Tile | Array, mode: str) -> Steps:
    if isinstance(src1, np.ndarray) and mode != SCALAR_SELECT:
        raise NotModelled("neither back end builds it with an element as `src1`")
    if back_end is BackEnd.ASCENDC and mode == MASK_REGISTER_SELECT and not isinstance(src1, np.ndarray):
        register = mask.flat(-(-min(dst.size, repeat_size(dst)) // 8), "uint8")  # every repeat uses the same bits
        return [_selection(register, dst.flat(), src0.flat(dst.size), src1.flat(dst.size))]
    return [_selection(*run) for run in _runs(back_end, mask, src0, dst, src0, src1)]


FUNCTIONS: dict[str, Function] = {"tile.compare": _compare, "tile.select": _select}
