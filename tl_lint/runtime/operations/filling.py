"""Operations that fill a tile with constants or a sequence."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from tl_lint.runtime.operations.dtypes import store, widen
from tl_lint.runtime.operations.operands import (
    BLOCKS_PER_REPEAT,
    Function,
    Steps,
    block_size,
    constant,
    repeat_size,
    scalar_as,
)
from tl_lint.runtime.steps import Array, Elementwise, NotModelled, Tile
from tl_lint.targets.toolchain import BackEnd

_LAST_PAIR = np.array([0xFF800000, 0xFFFFFFFF], np.uint32)  # float32's minus infinity, and the index -1
_PAIRS_PER_REPEAT = 32


def filled(out: Array, value: Array) -> Elementwise:
    return Elementwise(lambda: store(out, scalar_as(value, out)), out, (value,))


def _sequence(out: Array, first: Array, step: Array) -> Steps:
    def run() -> None:
        start, stride = widen(scalar_as(first, out)), widen(scalar_as(step, out))
        store(out, start + stride * np.arange(out.size).astype(start.dtype))

    return [Elementwise(run, out, (first, step))]


def _progression(back_end: BackEnd, buffer: Tile, first: Array, step: Array, count: int) -> Steps:
    if back_end is BackEnd.ASCENDC:
        return _sequence(buffer.flat(count), first, step)
    out = buffer.flat(buffer.shape[-1])

    def run() -> None:
        """`pto` counts by one along the first row, and downwards only if the step is a negative integer."""
        direction = -1 if step.dtype.kind == "i" and step < 0 else 1
        store(out, widen(scalar_as(first, out)) + direction * np.arange(out.size))

    return [Elementwise(run, out, (first, step))]


def _init_sort_buffer(_: BackEnd, buffer: Tile, _num: int, rsv: int) -> Steps:
    """The compiler passes `rsv` where the count belongs, and drops `num`."""
    pairs = rsv // (2 * _PAIRS_PER_REPEAT) * _PAIRS_PER_REPEAT
    return [constant(buffer.strided((pairs, 2), (2, 1), "uint32"), _LAST_PAIR)]


def _fill_masked(
    _: BackEnd, dst: Tile, value: Array, mask: Sequence[int], repeats: int, block_stride: int, repeat_stride: int
) -> Steps:
    size = block_size(dst)
    if size != BLOCKS_PER_REPEAT:
        raise NotModelled("the compiler passes one word of the mask, which covers only 32-bit elements")
    offsets = [n // size * block_stride * size + n % size for n in range(repeat_size(dst)) if mask[0] >> n & 1]
    rows = dst.strided((repeats, max(offsets, default=0) + 1), (repeat_stride * size, 1))
    return [filled(rows[:, offset], value) for offset in offsets]


FUNCTIONS: dict[str, Function] = {
    "tile.fill": lambda _, buffer, value: [filled(buffer.flat(), value)],
    "tile.clear": lambda _, buffer: [constant(buffer.flat(), np.zeros((), np.int8))],
    "tile.createvecindex": lambda _, dst, first: _sequence(dst.flat(), first, np.ones((), np.int8)),
    "tile.arith_progression": _progression,
    "tile.init_sort_buf": _init_sort_buffer,
    "tile.fill_experiment": _fill_masked,
}
