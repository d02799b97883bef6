"""Operations that work on each element by itself."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from tl_lint.runtime.operations.dtypes import bits_of, convert, holds_floats, store, widen
from tl_lint.runtime.operations.operands import Function, Kind, Steps, computed, scalar_as
from tl_lint.runtime.steps import Array, Elementwise, NotModelled, Tile
from tl_lint.targets.fork.vector import WRAPPING_CASTS_ON_PTO
from tl_lint.targets.toolchain import BackEnd

Formula = Callable[..., Array]

_ESTIMATE_BITS = 9


def _operands(count: int, *operands: Tile | Array) -> list[Array]:
    return [each if isinstance(each, np.ndarray) else each.flat(count) for each in operands]


def _whole(function: Formula, kind: Kind = "") -> Function:
    def model(_: BackEnd, dst: Tile, *sources: Tile | Array) -> Steps:
        return [computed(function, *_operands(dst.size, dst, *sources), kind=kind)]

    return model


def _counted(function: Formula, kind: Kind = "") -> Function:
    """The last argument is a count, which `pto` ignores."""

    def model(back_end: BackEnd, dst: Tile, *arguments: Any) -> Steps:
        *sources, count = arguments
        operands = _operands(count if back_end is BackEnd.ASCENDC else dst.size, dst, *sources)
        return [computed(function, *operands, kind=kind)]

    return model


def _estimate(function: Formula, table_bits: int) -> Function:
    """A2 and A3 give nine significant bits, as from a table that the operand's leading bits index."""

    def estimated(values: Array) -> Array:
        fraction, exponent = np.frexp(values)
        middle = np.ldexp((np.trunc(fraction * 2**table_bits) + np.sign(fraction) / 2) / 2**table_bits, exponent)
        fraction, exponent = np.frexp(function(middle))
        return np.asarray(np.ldexp(np.rint(fraction * 2**_ESTIMATE_BITS) / 2**_ESTIMATE_BITS, exponent))

    def model(back_end: BackEnd, dst: Tile, source: Tile) -> Steps:
        return _whole(function if back_end is BackEnd.PTO_A5 else estimated)(back_end, dst, source)

    return model


def _accumulating(_: BackEnd, dst: Tile, *factors: Tile | Array) -> Steps:
    out, *sources = _operands(dst.size, dst, *factors)
    return [computed(lambda total, left, right: total + left * right, out, out, *sources)]


def _quotient(left: Array, right: Array) -> Array:
    """Of integers, towards zero."""
    return np.asarray((left - np.fmod(left, right)) // right)


def _divide(_: BackEnd, dst: Tile, src0: Tile, src1: Tile | Array) -> Steps:
    out, left, right = _operands(dst.size, dst, src0, src1)
    if right.ndim:
        return [computed(np.divide if holds_floats(out.dtype) else _quotient, out, left, right)]

    def run() -> None:
        """Both back ends multiply by the reciprocal, rounded to the tile's dtype."""
        store(out, widen(left) * widen(scalar_as(np.asarray(1 / right.astype(np.float32)), out)))

    return [Elementwise(run, out, (left, right))]


def _bitwise(function: np.ufunc) -> Function:
    def model(_: BackEnd, dst: Tile, *sources: Tile | Array) -> Steps:
        if any(isinstance(each, np.ndarray) for each in sources):
            raise NotModelled("the compiler has no scalar form of it")
        return [computed(function, *map(bits_of, _operands(dst.size, dst, *sources)))]

    return model


def _uncounted(back_end: BackEnd, *tiles: Tile) -> list[Array]:
    """`ascendc` passes these no count, so a slice runs on to the end of its buffer."""
    count = min(each.rest().size for each in tiles) if back_end is BackEnd.ASCENDC else tiles[0].size
    return _operands(count, *tiles)


def _xor(back_end: BackEnd, *tiles: Tile) -> Steps:
    return [computed(np.bitwise_xor, *map(bits_of, _uncounted(back_end, *tiles)))]


def _leaving(result: Elementwise, back_end: BackEnd, scratch: Formula) -> Steps:
    """`pto` works in the first source, and leaves an intermediate result there."""
    source = result.sources[0]
    if back_end is BackEnd.ASCENDC or np.may_share_memory(result.out, source):
        return [result]
    return [result, computed(scratch, source, source)]


def _integer_power(base: Array, exponent: Array) -> Array:
    return np.where((exponent < 0) & (np.abs(base) != 1), 0, base ** np.abs(exponent))


def _pow(back_end: BackEnd, *tiles: Tile) -> Steps:
    out, *sources = _uncounted(back_end, *tiles)
    if back_end is BackEnd.ASCENDC:
        return [computed(np.power if holds_floats(out.dtype) else _integer_power, out, *sources)]
    return _leaving(computed(lambda base, exponent: np.exp(np.log(base) * exponent), out, *sources), back_end, np.log)


def _logistic_divisor(values: Array) -> Array:
    return np.asarray(1 + np.exp(-values))


def _logistic(function: Formula) -> Function:
    def model(back_end: BackEnd, dst: Tile, src: Tile) -> Steps:
        return _leaving(computed(function, *_operands(dst.size, dst, src)), back_end, _logistic_divisor)

    return model


def _cast(back_end: BackEnd, dst: Tile, src: Tile, mode: str, count: int) -> Steps:
    is_pto = back_end is not BackEnd.ASCENDC
    out, source = _operands(min(dst.size, src.size) if is_pto else count, dst, src)
    wraps = is_pto and (src.dtype, dst.dtype) in WRAPPING_CASTS_ON_PTO
    return [Elementwise(partial(convert, out, source, mode, saturates=not wraps), out, (source,))]


def _round(back_end: BackEnd, out: Tile, buffer: Tile, count: int) -> Steps:
    return _cast(back_end, out, buffer, "CAST_RINT" if back_end is BackEnd.ASCENDC else "CAST_ROUND", count)


FUNCTIONS: dict[str, Function] = {
    "tile.add": _whole(np.add),
    "tile.sub": _whole(np.subtract),
    "tile.mul": _whole(np.multiply, "mul"),
    "tile.div": _divide,
    "tile.max": _whole(np.maximum, "max"),
    "tile.min": _whole(np.minimum, "min"),
    "tile.pow": _pow,
    "tile.axpy": _accumulating,
    "tile.mul_add_dst": _accumulating,
    "tile.exp": _whole(np.exp),
    "tile.ln": _whole(np.log),
    "tile.sqrt": _whole(np.sqrt),
    "tile.rsqrt": _estimate(lambda values: 1 / np.sqrt(values), table_bits=8),
    "tile.reciprocal": _estimate(np.reciprocal, table_bits=9),
    "tile.abs": _whole(np.abs),
    "tile.relu": _whole(lambda values: np.maximum(values, 0)),
    "tile.leaky_relu": _whole(lambda values, slope: np.where(values < 0, values * slope, values)),
    "tile.sigmoid": _logistic(lambda values: 1 / _logistic_divisor(values)),
    "tile.silu": _logistic(lambda values: values / _logistic_divisor(values)),
    "tile.sin": _whole(np.sin),
    "tile.cos": _whole(np.cos),
    "tile.bitwise_and": _bitwise(np.bitwise_and),
    "tile.bitwise_or": _bitwise(np.bitwise_or),
    "tile.bitwise_not": _bitwise(np.invert),
    "tile.bitwise_xor": _xor,
    "tile.bitwise_lshift": _whole(np.left_shift),
    "tile.bitwise_rshift": _whole(np.right_shift),
    "tile.clamp": _counted(lambda values, least, greatest: np.minimum(np.maximum(values, least), greatest)),
    "tile.clamp_max": _counted(np.minimum, "min"),
    "tile.clamp_min": _counted(np.maximum, "max"),
    "tile.round": _round,
    "tile.cast": _cast,
    "tile.sub_experiment": _counted(np.subtract),
    "tile.abs_experiment": _counted(np.abs),
    "tile.mins_experiment": _counted(np.minimum, "min"),
}
