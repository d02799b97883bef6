"""What the models share: sizes in the device's units, and element-wise steps."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from math import prod
from typing import Literal, TypeAlias

import numpy as np

from tl_lint.runtime.operations.dtypes import numpy_dtype, store, widen, working_dtype
from tl_lint.runtime.steps import Array, Elementwise, Step, Tile
from tl_lint.targets.fork.vector import REPEAT_BYTES

Steps: TypeAlias = Sequence[Step]
Function: TypeAlias = Callable[..., Steps]  # of the back end, then of the operation's positional parameters
Kind: TypeAlias = Literal["mul", "max", "min", ""]

BLOCK_BYTES = 32
BLOCKS_PER_REPEAT = REPEAT_BYTES // BLOCK_BYTES


def block_size(tile: Tile) -> int:
    """In elements."""
    return BLOCK_BYTES // numpy_dtype(tile.dtype).itemsize


def repeat_size(tile: Tile) -> int:
    return block_size(tile) * BLOCKS_PER_REPEAT


def rows_and_columns(tile: Tile) -> tuple[int, int]:
    return prod(tile.shape[:-1]), tile.shape[-1]


def scalar_as(value: Array, like: Array) -> Array:
    """As the generated code passes it: converted to the tile's dtype first."""
    return value.astype(like.dtype, copy=False)


def computed(function: Callable[..., Array], out: Array, *sources: Array, kind: Kind = "") -> Elementwise:
    """out = function(*sources), worked out in the working dtype and rounded once. A 0-d source is a scalar."""
    is_direct = working_dtype(out.dtype) == out.dtype and all(each.dtype == out.dtype for each in sources if each.ndim)
    if isinstance(function, np.ufunc) and is_direct:
        if all(each.dtype == out.dtype for each in sources):
            return Elementwise(lambda: function(*sources, out=out), out, sources, kind)
        return Elementwise(lambda: function(*[scalar_as(each, out) for each in sources], out=out), out, sources, kind)

    def run() -> None:
        store(out, function(*[widen(each if each.ndim else scalar_as(each, out)) for each in sources]))

    return Elementwise(run, out, sources, kind)


def copied(out: Array, source: Array) -> Elementwise:
    return Elementwise(lambda: store(out, source), out, (source,))


def constant(out: Array, values: Array) -> Elementwise:
    return Elementwise(lambda: store(out, values), out)
