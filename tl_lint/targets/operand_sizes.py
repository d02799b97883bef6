"""How tile operations size their work. Source: `tilelang/language/ascend_tile.py` of tilelang-ascend 0.1.4."""

from __future__ import annotations

from typing import NamedTuple


class Length(NamedTuple):
    """`factor` times the argument `measure`, or times its size, is how many elements each of `operands` must hold."""

    measure: str
    factor: int
    operands: tuple[str, ...]


def _tile(names: str) -> frozenset[str]:
    return frozenset(f"tile.{name}" for name in names.split())


_BINARY = "add sub mul div max min bitwise_and bitwise_or"

# The front end asserts that `dst`, `src0` and a sliced `src1` have one size.
SAME_SIZE = _tile(
    f"{_BINARY} exp ln abs reciprocal sqrt rsqrt relu bitwise_not leaky_relu axpy mul_add_dst "
    "bitwise_lshift bitwise_rshift select"
)

# What it does not check.
LENGTHS = {
    name: length
    for names, length in {
        f"{_BINARY} compare select": Length("src0", 1, ("src1",)),
        "sigmoid silu": Length("dst", 1, ("src",)),
        "transpose": Length("src", 1, ("dst",)),
        "cast": Length("count", 1, ("dst", "src")),
        "clamp clamp_max clamp_min round": Length("count", 1, ("out", "buffer")),
        "arith_progression": Length("count", 1, ("buffer",)),
        "sort": Length("actual_num", 2, ("dst",)),
        "topk": Length("K", 2, ("dst",)),
    }.items()
    for name in _tile(names)
}

# Given an element as `src1`, these keep only its first index.
FIRST_INDEX_ONLY = _tile("add sub mul div max min compare select")
