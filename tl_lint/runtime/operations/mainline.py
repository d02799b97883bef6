"""The Ascend 950's products, fills and reductions. There a slice is a box of its buffer, and not a flat run."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from math import prod

import numpy as np

from tl_lint.runtime.operations import simd
from tl_lint.runtime.operations.dtypes import bits_of
from tl_lint.runtime.operations.filling import filled
from tl_lint.runtime.operations.operands import Steps, copied
from tl_lint.runtime.operations.products import product
from tl_lint.runtime.operations.reductions import Kind, reduction
from tl_lint.runtime.steps import Array, Invocation, Model, NotModelled, Tile

_HF32_DROPPED = 13  # bits of a float32's fraction


def _box(tile: Tile) -> Array:
    return tile.strided(tile.shape, [prod(tile.buffer_shape[axis + 1 :]) for axis in range(len(tile.shape))])


def _matrix(tile: Tile, transposed: bool = False) -> Array:
    if len(tile.shape) < 2 or prod(tile.shape[:-2]) != 1:
        raise NotModelled("an operand is not one matrix")
    matrix: Array = _box(tile)[(0,) * (len(tile.shape) - 2)]
    return matrix.T if transposed else matrix


def _as_hf32(modes: Callable[[], str | None], values: Array) -> Array:
    if values.dtype != np.float32 or not (mode := modes()):
        return values
    bits, unit = bits_of(values), np.uint32(1 << _HF32_DROPPED)
    rounded = bits + (unit // 2 - 1) + (bits // unit & 1) if mode == "nearest_even" else bits
    return np.asarray(rounded // unit * unit).view(np.float32)


def _gemm(call: Invocation) -> Steps:
    given = call.arguments
    left, right = (_matrix(given[name], given[f"transpose_{name}"]) for name in "AB")
    out = _matrix(given["C"])
    if left.shape[1] != right.shape[0] or out.shape != (left.shape[0], right.shape[1]):
        raise NotModelled(f"{left.shape} times {right.shape} does not give {out.shape}")
    return [product(out, left, right, bool(given["clear_accum"]), partial(_as_hf32, call.hf32_mode))]


def _reduce(kind: Kind, call: Invocation, of_magnitudes: bool = False) -> Steps:
    given = call.arguments
    source, out, axis = _box(given["buffer"]), _box(given["out"]), given["dim"]
    kept = np.delete(source.shape, axis).tolist()
    if [size for size in kept if size != 1] != [size for size in out.shape if size != 1]:
        raise NotModelled(f"a tile of {source.shape} does not reduce to {out.shape}")
    out, accumulates = out.reshape(kept), not given.get("clear", True)
    return [reduction(kind, out, source, axis % source.ndim, accumulates, np.abs if of_magnitudes else None)]


def _finalize(call: Invocation) -> Steps:
    reducer, out = call.arguments["reducer"], call.arguments["dst"]
    if out and out.size != reducer.size:
        raise NotModelled("the result is not as large as the reducer")
    return [copied(_box(out), _box(reducer).reshape(out.shape))] if out else []


MODELS: dict[str, Model] = {
    "gemm": _gemm,
    "fill": lambda call: [filled(_box(call.arguments["buffer"]), call.arguments["value"])],
    "clear": lambda call: [filled(_box(call.arguments["buffer"]), np.zeros((), np.int8))],
    "reducer_init": lambda call: [filled(_box(call.arguments["reducer"]), call.arguments["init"])],
    "finalize_reducer": _finalize,
    "reduce_sum": partial(_reduce, "sum"),
    "reduce_max": partial(_reduce, "max"),
    "reduce_min": partial(_reduce, "min"),
    "reduce_abssum": partial(_reduce, "sum", of_magnitudes=True),
    "reduce_absmax": partial(_reduce, "max", of_magnitudes=True),
    **simd.MODELS,
}
