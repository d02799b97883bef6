"""Sums, maxima and minima. Narrow floats are summed in float32 and rounded once."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any, Literal

import numpy as np

from tl_lint.analysis.sizes import round_up
from tl_lint.runtime.operations.dtypes import bits_of, store, widen
from tl_lint.runtime.operations.operands import BLOCKS_PER_REPEAT, Function, Steps, block_size, repeat_size
from tl_lint.runtime.steps import Array, Mixture, NotModelled, Reduction, Tile
from tl_lint.targets.toolchain import BackEnd

Kind = Literal["sum", "max", "min"]
_COMBINE: dict[Kind, np.ufunc] = {"sum": np.add, "max": np.maximum, "min": np.minimum}
_MOST_REPEATS = 255


def reduction(
    kind: Kind, out: Array, source: Array, axis: int, accumulates: bool = False, first: np.ufunc | None = None
) -> Reduction:
    """`first` is applied to each element before."""
    if not source.shape[axis]:
        raise NotModelled("it is given no elements")
    combine = _COMBINE[kind]

    def run() -> None:
        result = combine.reduce(first(widen(source)) if first else widen(source), axis)
        store(out, combine(result, widen(out)) if accumulates else result)

    return Reduction(run, out, source, axis, kind, accumulates)


def _repeats(src: Tile, mask: int, repeats: int, block_stride: int, repeat_stride: int) -> Array:
    """One row for each repeat of an instruction. Strides count blocks."""
    if not isinstance(mask, int) or not 0 < mask <= repeat_size(src) or repeats > _MOST_REPEATS:
        raise NotModelled(
            f"it becomes one instruction of {repeats} repeats of {mask} elements, and the result is defined only up to "
            f"{_MOST_REPEATS} repeats of {repeat_size(src)}"
        )
    if block_stride != 1 and mask > block_size(src):
        raise NotModelled("only a block stride of 1 is modelled")
    return src.strided((repeats, mask), (repeat_stride * block_size(src), 1))


def _reduce(kind: Kind, back_end: BackEnd, buffer: Tile, out: Tile, dim: int, *options: Any) -> Steps:
    """`clear` and `real_shape` may come in either order."""
    accumulates = any(each is False for each in options)
    real_shape = next((each for each in options if isinstance(each, Sequence)), None)
    rows, columns = (1, *buffer.shape)[-2:]
    if real_shape and len(buffer.shape) == 2:
        rows, columns = (min(real or extent, extent) for real, extent in zip(real_shape, buffer.shape, strict=True))
    axis = 0 if len(buffer.shape) > 1 and dim in (0, -2) else 1
    length, results = (columns, rows) if axis else (rows, columns)
    if back_end is BackEnd.ASCENDC and kind == "sum" and buffer.dtype == "float16" and not accumulates:
        # One WholeReduceSum, which adds neighbours in memory whichever dimension was asked for.
        source = _repeats(buffer, length, results, 1, -(-length // block_size(buffer)))
        return [reduction(kind, out.flat(results), source, 1)]
    stride = round_up(columns, block_size(buffer)) if back_end is BackEnd.ASCENDC else buffer.buffer_shape[-1]
    return [reduction(kind, out.flat(results), buffer.strided((rows, columns), (stride, 1)), axis, accumulates)]


def _whole_sum(_: BackEnd, dst: Tile, src: Tile, mask: int, repeats: int, dst_stride: int, *strides: int) -> Steps:
    return [reduction("sum", dst.strided((repeats,), (dst_stride,)), _repeats(src, mask, repeats, *strides), 1)]


def _whole_extreme(kind: Kind, _: BackEnd, dst: Tile, src: Tile, mask: int, repeats: int, *rest: Any) -> Steps:
    dst_stride, block_stride, repeat_stride, order = rest
    source = _repeats(src, mask, repeats, block_stride, repeat_stride)
    if order == "ORDER_ONLY_VALUE":
        return [reduction(kind, dst.strided((repeats,), (dst_stride,)), source, 1)]
    if order not in ("ORDER_VALUE_INDEX", "ORDER_INDEX_VALUE"):
        raise NotModelled(f"the order {order} is not modelled")
    pairs = dst.strided((repeats, 2), (2 * dst_stride, 1))
    values, indexes = pairs.T if order == "ORDER_VALUE_INDEX" else pairs.T[::-1]
    find = np.argmax if kind == "max" else np.argmin
    return [
        Reduction(lambda: store(bits_of(indexes), find(widen(source), 1)), indexes, source, 1, kind),
        reduction(kind, values, source, 1),
    ]


def _by_block(kind: Kind, _: BackEnd, dst: Tile, src: Tile, repeats: int, mask: int, *strides: int) -> Steps:
    dst_stride, block_stride, repeat_stride = strides
    source, size = _repeats(src, mask, repeats, block_stride, repeat_stride), block_size(src)
    out = dst.strided((repeats, -(-mask // size)), (dst_stride * BLOCKS_PER_REPEAT, 1))
    return [reduction(kind, out[:, n], source[:, n * size : (n + 1) * size], 1) for n in range(out.shape[1])]


def _sum_rows(_: BackEnd, dst: Tile, src: Tile, sizes: Sequence[int]) -> Steps:
    rows, stride, columns = sizes
    return [reduction("sum", dst.flat(rows), src.strided((rows, columns), (stride, 1)), 1)]


def _sum_first(back_end: BackEnd, dst: Tile, src: Tile, count: int) -> Steps:
    return _sum_rows(back_end, dst, src, (1, count, count))


def _sum_masked(_: BackEnd, dst: Tile, src: Tile, mask: int, repeats: int, repeat_stride: int) -> Steps:
    out, source = dst.flat(1), _repeats(src, mask, repeats, 1, repeat_stride)
    return [Mixture(lambda: store(out, widen(source).sum()), out, (source,))]


FUNCTIONS: dict[str, Function] = {
    **{f"reduce_{kind}": partial(_reduce, kind) for kind in _COMBINE},
    **{f"tile.block_reduce_{kind}": partial(_by_block, kind) for kind in _COMBINE},
    "tile.wholereducemax": partial(_whole_extreme, "max"),
    "tile.wholereducemin": partial(_whole_extreme, "min"),
    "tile.wholereducesum": _whole_sum,
    "tile.sum_experiment": _sum_rows,
    "tile.reduce_sum_experiment": _sum_first,
    "tile.reduce_sum_mask_experiment": _sum_masked,
}
