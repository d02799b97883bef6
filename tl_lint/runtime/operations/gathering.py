"""Operations that pick elements by offsets or by a pattern."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from math import prod

import numpy as np

from tl_lint.runtime.operations.dtypes import store, widen
from tl_lint.runtime.operations.operands import (
    BLOCKS_PER_REPEAT,
    Function,
    Steps,
    block_size,
    computed,
    copied,
    repeat_size,
)
from tl_lint.runtime.steps import Array, Gathering, Mixture, NotModelled, Tile
from tl_lint.targets.toolchain import BackEnd

_PATTERNS = {  # the first element that each takes, and its period
    "P0101": (0, 2),
    "P1010": (1, 2),
    "P0001": (0, 4),
    "P0010": (1, 4),
    "P0100": (2, 4),
    "P1000": (3, 4),
    "P1111": (0, 1),
}


def _gathering(out: Array, source: Array, offsets: Array, places: Callable[[], Array]) -> Gathering:
    return Gathering(lambda: store(out, source.take(places(), mode="clip")), out, source, places, offsets)


def _gather(back_end: BackEnd, dst: Tile, src: Tile, src_offset: Tile, base: int) -> Steps:
    count = min(dst.size, src_offset.size)
    out, source, offsets = dst.flat(count), src.rest(), src_offset.flat(count, "uint32")
    if back_end is BackEnd.ASCENDC:
        return [_gathering(out, source, offsets, lambda: (offsets.astype(np.intp) + base) // out.itemsize)]
    if any(each.size != prod(each.buffer_shape) for each in (dst, src, src_offset)):
        raise NotModelled("`pto` gathers between whole buffers, whatever slices it is given")
    # `pto` ignores the base, and turns the offsets into indexes in place.
    return [
        computed(lambda values: values // out.itemsize, offsets, offsets),
        _gathering(out, source, offsets, lambda: offsets.astype(np.intp)),
    ]


def _block_places(offsets: Array, source: Array, size: int) -> Array:
    return np.asarray(offsets.astype(np.intp)[..., None] // source.itemsize + np.arange(size))


def _gather_blocks(
    back_end: BackEnd, dst: Tile, src: Tile, offset: Tile, repeats: int, block_stride: int, repeat_stride: int
) -> Steps:
    size, blocks = block_size(dst), BLOCKS_PER_REPEAT
    if back_end is not BackEnd.ASCENDC:  # it fills `dst`, whatever the repeats and strides
        repeats, blocks, block_stride = 1, dst.size // size, 1
    out = dst.strided((repeats, blocks, size), (repeat_stride * size, block_stride * size, 1))
    source, offsets = src.rest(), offset.strided((repeats, blocks, 1), (blocks, 1, 1), "uint32")
    return [_gathering(out, source, offsets, lambda: _block_places(offsets[..., 0], source, size))]


def _gather_mask(back_end: BackEnd, dst: Tile, src: Tile, pattern: Tile | str) -> Steps:
    if isinstance(pattern, str):
        if pattern not in _PATTERNS:
            raise NotModelled(f"the compiler has no pattern {pattern}")
        first, period = _PATTERNS[pattern]
        source = src.flat()[first::period]
        return [copied(dst.flat(source.size), source)]
    indexes = pattern.flat(dtype="uint32")
    out = dst.flat(indexes.size)
    step = _gathering(out, src.rest(), indexes, lambda: indexes.astype(np.intp))
    if back_end is not BackEnd.ASCENDC:
        return [step]
    return [step, computed(lambda values: values * out.itemsize, indexes, indexes)]  # it leaves byte offsets there


def _gather_by_bits(
    _: BackEnd, dst: Tile, src: Tile, pattern: Tile, counts: bool, mask: int, parameters: Sequence[int], _found: int
) -> Steps:
    block_stride, repeats, source_stride, pattern_stride = parameters
    size, lanes = block_size(src), np.arange(mask if counts else repeat_size(src))
    candidates = np.arange(repeats)[:, None] * source_stride * size + lanes // size * block_stride * size + lanes % size
    bits = pattern.strided((repeats, -(-lanes.size // 8)), (pattern_stride * size * src.flat(1).itemsize, 1), "uint8")
    out, source = dst.flat(min(dst.size, candidates.size)), src.rest()

    def picked() -> Array:
        places = candidates[np.unpackbits(bits, 1, lanes.size, "little").view(np.bool_)]
        if places.size > out.size:
            raise NotModelled(f"its pattern picks {places.size} elements, and `dst` holds {out.size}")
        return np.asarray(places)

    def run() -> None:
        places = picked()
        out[: places.size] = source.take(places, mode="clip")

    return [Gathering(run, out, source, lambda: np.resize(picked(), out.size))]


def _interpolate(
    _: BackEnd,
    dst: Tile,
    src0: Tile,
    src0_offset: Tile,
    src1: Tile,
    mask: int,
    terms: int,
    has_weight_per_block: bool,
    block_stride: int,
    row_stride: int,
    rows: int,
) -> Steps:
    if block_stride != 1:
        raise NotModelled("only a block stride of 1 is modelled")
    shape = (rows, terms, BLOCKS_PER_REPEAT)
    out, source = dst.strided((rows, mask), (row_stride, 1)), src0.flat()
    offsets = src0_offset.flat(prod(shape), "uint32").reshape(shape)
    weights = src1.flat(prod(shape) if has_weight_per_block else rows * terms).reshape(rows, terms, -1, 1)

    def run() -> None:
        places = _block_places(offsets, source, block_size(src0))
        if places.max() >= source.size:
            raise NotModelled("an offset lies outside `src0`")
        store(out, (widen(source.take(places)) * widen(weights)).sum(1).reshape(rows, -1)[:, :mask])

    return [Mixture(run, out, (source, offsets, weights))]


FUNCTIONS: dict[str, Function] = {
    "tile.gather": _gather,
    "tile.gatherb": _gather_blocks,
    "tile.gather_mask": _gather_mask,
    "tile.gathermask_experiment": _gather_by_bits,
    "tile.bilinear_interpolation": _interpolate,
}
