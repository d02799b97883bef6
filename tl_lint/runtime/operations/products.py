"""The Cube core's matrix products. Floats accumulate in float32, and integers exactly."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from tl_lint.runtime.operations.dtypes import holds_floats, store, widen
from tl_lint.runtime.operations.operands import Function, Steps
from tl_lint.runtime.steps import Array, NotModelled, Product, Tile
from tl_lint.targets.toolchain import BackEnd

_EXACT_DEPTH = 2**24 // 255**2  # so many products of bytes still sum exactly in float32
_CHAINED_ROWS = 32  # of a tile so small that a deeper product costs little


def _matrix(tile: Tile, rows: int, columns: int, transposed: bool = False) -> Array:
    width = tile.buffer_shape[-1]
    return tile.strided((columns, rows), (width, 1)).T if transposed else tile.strided((rows, columns), (width, 1))


def _of_floats(left: Array, right: Array) -> Array:
    return np.asarray(widen(left) @ widen(right))


def _of_integers(left: Array, right: Array) -> Array:
    """Through floats, since NumPy has no fast product of integers."""
    exact = np.float32 if len(right) <= _EXACT_DEPTH else np.float64
    return np.asarray(left.astype(exact) @ right.astype(exact), np.int32)


def _product(a: Tile, b: Tile, c: Tile, transpose_a: bool, transpose_b: bool, init: bool) -> Steps:
    """M and N come from C, whatever the shapes of A and B."""
    (m, n), k = c.shape[-2:], a.shape[-2 if transpose_a else -1]
    return [product(_matrix(c, m, n), _matrix(a, m, k, transpose_a), _matrix(b, k, n, transpose_b), init)]


def product(out: Array, a: Array, b: Array, init: bool, rounded: Callable[[Array], Array] = np.asarray) -> Product:
    """`rounded` gives a factor as the Cube takes it in."""
    m, multiply = len(out), _of_floats if holds_floats(a.dtype) else _of_integers

    def run() -> None:
        left, right = rounded(a), rounded(b)
        if not init and m <= _CHAINED_ROWS and out.dtype == np.float32 and np.isfinite(out).all():
            # The Cube adds term after term, however K is split. With the old sum as the first terms, so does BLAS.
            store(out, np.hstack([np.identity(m, np.float32), widen(left)]) @ np.vstack([out, widen(right)]))
            return
        result = multiply(left, right)
        if init:
            store(out, result)
        else:
            np.add(out, result, out=out, casting="unsafe")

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
