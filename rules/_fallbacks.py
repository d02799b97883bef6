"""Tile operations whose C++ helper is a loop on the scalar unit, in tilelang-ascend 0.1.4."""

from tl_lint.targets.dtypes import BITS, byte_size
from tl_lint.targets.hardware import BLOCK_BYTES

MIN_SCALAR_ELEMENTS = 32  # a shorter scalar loop costs about as much as setting up a vector instruction

_FRACTAL = 16


def transpose_fallback(target: str, platform: str, dtype: str, rows: int, columns: int) -> str | None:
    """Why a transpose is scalar and what to do, or None if it runs on the vector unit.

    Sources: `transpose` in src/tl_templates/ascend/common.h; `TTransOperation` in pto-isa's npu/a2a3/TTrans.hpp.
    """
    start = f"Transposing a {rows}x{columns} {dtype} tile is a scalar loop over {rows * columns:,} elements"
    if target == "pto":
        padded_rows = -(-byte_size(dtype, rows) // BLOCK_BYTES) * BLOCK_BYTES * 8 // BITS[dtype]
        if platform == "A5" or padded_rows % _FRACTAL == 0 or rows * columns < MIN_SCALAR_ELEMENTS:
            return None
        return f"{start} with the `pto` target on {platform}. Make the number of rows a multiple of {_FRACTAL}"
    if (rows, columns, BITS[dtype]) == (_FRACTAL, _FRACTAL, 16):
        return None
    remedy = 'Use `target="pto"`, or 16x16 tiles of a 16-bit dtype, the only case that tilelang-ascend 0.1.4 vectorises'
    if rows % _FRACTAL or columns % _FRACTAL:
        return (
            f"Transposing a {rows}x{columns} {dtype} tile is a scalar loop on `ascendc`, which skips the rows and "
            f"columns past the last multiple of {_FRACTAL}. {remedy}"
        )
    return f"{start} on `ascendc`. {remedy}"


def accumulating_reduce_fallback(operation: str, outputs: int) -> str | None:
    """For `clear=False` on `ascendc`. Source: `reduce_sum`, `reduce_max` and `reduce_min` in the same header."""
    if outputs < MIN_SCALAR_ELEMENTS:
        return None
    merge = {"reduce_sum": "add", "reduce_max": "max", "reduce_min": "min"}[operation]
    return (
        f"`T.{operation}` with `clear=False` runs two scalar loops over its {outputs:,} results on `ascendc`. "
        f"Reduce into a spare buffer, and merge with `T.tile.{merge}`"
    )


def index_fill_fallback(elements: int, repeats: float) -> str | None:
    """For `pto`. Once a block it is the only way to get the indexes. Source: `TCI` in pto-isa's npu/a2a3/TCI.hpp."""
    if elements < MIN_SCALAR_ELEMENTS or repeats <= 1:
        return None
    return (
        f"`T.tile.createvecindex` writes its {elements:,} elements one by one on `pto`, and is in a loop. "
        "Fill the indexes once before the loop, and shift them with `T.tile.add`"
    )
