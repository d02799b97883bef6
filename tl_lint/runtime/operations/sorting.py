"""Sorts. All are stable and go downwards, and give pairs of a value and an index."""

from __future__ import annotations

import numpy as np

from tl_lint.analysis.sizes import round_up
from tl_lint.runtime.operations.dtypes import bits_of, store, widen
from tl_lint.runtime.operations.operands import Function, Steps, block_size, constant
from tl_lint.runtime.steps import Array, Mixture, NotModelled, Tile
from tl_lint.targets.toolchain import BackEnd

_GROUP = 32  # elements that one instruction sorts
_LOWEST = np.array(-np.inf, np.float32)


def _downwards(values: Array) -> Array:
    return np.argsort(-values, kind="stable")


def _sorted_into(out: Array, src: Tile, count: int, padded: int) -> Steps:
    """The indexes are numbers of the values' own dtype. A float32 source is padded in place."""
    source = src.flat(count)

    def run() -> None:
        values = np.full(max(padded, out.size // 2), _LOWEST)
        values[:count] = widen(source)
        order = _downwards(values)[: out.size // 2]
        store(out, np.stack((values[order], order.astype(np.float32)), 1).ravel())

    step, padding = Mixture(run, out, (source,)), src.rest()[count:padded]
    return [constant(padding, _LOWEST), step] if padding.size and src.dtype == "float32" else [step]


def _sort(_: BackEnd, dst: Tile, src: Tile, count: int) -> Steps:
    padded = round_up(count, _GROUP)
    return _sorted_into(dst.flat(2 * padded), src, count, padded)


def _top(_: BackEnd, dst: Tile, src: Tile, k: int, count: int) -> Steps:
    padded = round_up(sum(src.shape), _GROUP)
    if count > padded:
        raise NotModelled(f"the compiler adds the extents of `src` up, and so makes room for only {padded} elements")
    length = max(2 * k, min(round_up(2 * k, block_size(dst)), dst.size // 2 * 2))  # it copies whole blocks
    return _sorted_into(dst.flat(length), src, count, padded)


def _sort_groups(_: BackEnd, dst: Tile, src0: Tile, src1: Tile) -> Steps:
    """A pair takes eight bytes for either dtype, and its index is a uint32."""
    count = src0.size // _GROUP * _GROUP
    values, indexes = src0.flat(count).reshape(-1, _GROUP), src1.flat(count, "uint32").reshape(-1, _GROUP)
    out = dst.flat(count * 8 // values.itemsize)

    def run() -> None:
        order = _downwards(widen(values))
        halves = [np.take_along_axis(each, order, 1) for each in (bits_of(values), indexes)]
        out.view(np.uint32)[...] = np.stack(halves, -1).ravel()

    return [Mixture(run, out, (values, indexes))]


def _merge(_: BackEnd, dst: Tile, *tiles: Tile | None) -> Steps:
    if dst.dtype != "float32":
        raise NotModelled("the compiler counts its pairs rightly only for float32")
    lists = [each.flat(each.size // 2 * 2) for each in tiles if each is not None]
    out = dst.flat(sum(each.size for each in lists))

    def run() -> None:
        # A merge takes the greatest head, so in a list that is not sorted a value waits behind the least before it.
        keys = np.concatenate([np.minimum.accumulate(each[::2]) for each in lists])
        out[...] = np.concatenate(lists).reshape(-1, 2)[_downwards(keys)].ravel()

    return [Mixture(run, out, lists)]


FUNCTIONS: dict[str, Function] = {
    "tile.sort": _sort,
    "tile.topk": _top,
    "tile.sort32": _sort_groups,
    "tile.merge_sort": _merge,
}
