"""The Cube core's matrix products. Floats accumulate in float32, and integers exactly."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from tl_lint.runtime.operations.dtypes import holds_floats, store, widen
from tl_lint.runtime.operations.operands import Function, Steps
from tl_lint.runtime.steps import Array, NotModelled, Product, Tile
from tl_lint.targets.toolchain import BackEnd

_EXACT_DEPTH = 2**24 // 255**2  # so many products of bytes still sum exactly in float32
_SMALL_PRODUCT = 64**3  # multiplications: so few that float64 costs little
_SUMS_KEPT = 8

_unrounded: dict[bytes, Array] = {}  # the latest small sums, by what their accumulators hold


def _matrix(tile: Tile, rows: int, columns: int, transposed: bool = False) -> Array:
    width = tile.buffer_shape[-1]
    return tile.strided((columns, rows), (width, 1)).T if transposed else tile.strided((rows, columns), (width, 1))


def _of_floats(left: Array, right: Array) -> Array:
    return np.asarray(widen(left) @ widen(right))


def _of_integers(left: Array, right: Array) -> Array:
    """Through floats, since NumPy has no fast product of integers."""
    exact = np.float32 if len(right) <= _EXACT_DEPTH else np.float64
    return np.asarray(left.astype(exact) @ right.astype(exact), np.int32)


def _sum_unrounded(out: Array, left: Array, right: Array, init: bool) -> None:
    """The Cube gives the same bits however K is split, and scripts count on that. The order of a BLAS's additions
    depends on the CPU, so the whole sum is taken in float64, as torch's is in `host/arithmetic.py`."""
    total = widen(left).astype(np.float64) @ widen(right).astype(np.float64)
    if not init:
        total += np.reshape(_unrounded.pop(out.tobytes(), out), out.shape)
    out[...] = total
    _unrounded[out.tobytes()] = total
    if len(_unrounded) > _SUMS_KEPT:
        del _unrounded[next(iter(_unrounded))]


def _product(a: Tile, b: Tile, c: Tile, transpose_a: bool, transpose_b: bool, init: bool) -> Steps:
    """M and N come from C, whatever the shapes of A and B."""
    (m, n), k = c.shape[-2:], a.shape[-2 if transpose_a else -1]
    return [product(_matrix(c, m, n), _matrix(a, m, k, transpose_a), _matrix(b, k, n, transpose_b), init)]


def product(out: Array, a: Array, b: Array, init: bool, rounded: Callable[[Array], Array] = np.asarray) -> Product:
    """`rounded` gives a factor as the Cube takes it in."""
    multiply = _of_floats if holds_floats(a.dtype) else _of_integers
    is_small = out.dtype == np.float32 and out.size * len(b) <= _SMALL_PRODUCT

    def run() -> None:
        left, right = rounded(a), rounded(b)
        if is_small:
            _sum_unrounded(out, left, right, init)
        elif init:
            store(out, multiply(left, right))
        else:
            np.add(out, multiply(left, right), out=out, casting="unsafe")

    return Product(run, out, a, b, not init)


def _require_whole(*actual_sizes: int | None) -> None:
    if any(size is not None for size in actual_sizes):
        raise NotModelled("`n_actual` and `k_actual` came after tilelang-ascend 0.1.4")


def _gemm(
    _: BackEnd,
    a: Tile,
    b: Tile,
    c: Tile,
    transpose_a: bool,
    transpose_b: bool,
    init: bool,
    _step: int | None,
    n_actual: int | None,
) -> Steps:
    _require_whole(n_actual)
    return _product(a, b, c, transpose_a, transpose_b, init)


def _mma(
    _: BackEnd, a: Tile, b: Tile, c: Tile, init: bool, n_actual: int | None, _flag: int | None, k_actual: int | None
) -> Steps:
    _require_whole(n_actual, k_actual)
    return _product(a, b, c, False, False, init)


FUNCTIONS: dict[str, Function] = {"gemm_v0": _gemm, "mma": _mma}
