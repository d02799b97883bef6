"""Statements to run both through the real compiler and through the models, and what their operands hold."""

from typing import NamedTuple

import numpy as np

from tl_lint.runtime.operations.dtypes import numpy_dtype

_RANDOM = np.random.default_rng(0)
TILE, ROW = (8, 64), (1, 256)


class Case(NamedTuple):
    statements: str
    operands: dict
    tolerance: float = 0  # relative to the largest element; 0 compares bits
    only_pto: tuple = ()  # operands that `ascendc` leaves otherwise, or ALL
    unspecified: tuple = ()  # scratch

    def __str__(self):
        return f"{self.statements} on {' '.join(dict.fromkeys(str(each.dtype) for each in self.operands.values()))}"


ALL = ("*",)


def values(dtype, shape=TILE, low=-4, high=4):
    return _RANDOM.uniform(low, high, shape).astype(numpy_dtype(dtype))


def quarters(dtype, shape=TILE, limit=8):
    """Sums of these are exact, and they hold ties."""
    return (_RANDOM.integers(-limit, limit, shape) / 4).astype(numpy_dtype(dtype))


def whole(dtype, shape=TILE, low=-100, high=100):
    return _RANDOM.integers(low, high, shape).astype(dtype)


def three(make, dtype, **options):
    return {name: make(dtype, **options) for name in "dab"}


def two(make, dtype, **options):
    return {name: make(dtype, **options) for name in "da"}


def pairs(count):
    return np.stack([np.sort(quarters("float32", count))[::-1], values("float32", count)], 1).reshape(1, -1)


def arithmetic():
    for name in ("add", "sub", "mul", "div", "max", "min"):
        yield Case(f"T.tile.{name}(d, a, b)", three(values, "float16"))
        yield Case(f"T.tile.{name}(d, a, 0.7)", two(values, "float16"))
    yield Case("T.tile.add(d, a, b)", three(values, "bfloat16"))
    yield Case("T.tile.div(d, a, 3.0)", two(values, "float32"))
    yield Case("T.tile.mul(d, a, b)", three(whole, "int16", low=-3000, high=3000))
    yield Case("T.tile.add(d[2, :], a[5, :], b[0, :])", three(values, "float32"))
    for name in ("exp", "ln", "sqrt"):
        yield Case(f"T.tile.{name}(d, a)", two(values, "float32", low=0.1), 1e-6)
    for name in ("rsqrt", "reciprocal"):  # exact on the CPU back end
        yield Case(f"T.tile.{name}(d, a)", two(values, "float32", low=0.1), 4e-3)
    for name in ("abs", "relu"):
        yield Case(f"T.tile.{name}(d, a)", two(values, "float32"))
    for name in ("sigmoid", "silu"):
        yield Case(f"T.tile.{name}(d, a)", two(values, "float32"), 1e-6, ("a",))
    yield Case("T.tile.pow(d, a, b)", three(values, "float32", low=0.1), 1e-5, ("a",))
    yield Case("T.tile.leaky_relu(d, a, 0.1)", two(values, "float32"))
    yield Case("T.tile.axpy(d, a, 0.3)", two(values, "float32"), 1e-6)
    yield Case("T.tile.mul_add_dst(d, a, b)", three(values, "float32"), 1e-6)
    for name in ("and", "or", "xor"):
        yield Case(f"T.tile.bitwise_{name}(d, a, b)", three(whole, "int16"))
    yield Case("T.tile.bitwise_not(d, a)", two(whole, "int16"))
    for name in ("lshift", "rshift"):
        yield Case(f"T.tile.bitwise_{name}(d, a, 3)", two(whole, "int32"))
    yield Case("T.tile.clamp(d, a, -1.0, 2.0, 512)", two(values, "float32"))
    yield Case("T.tile.clamp_max(d, a, 1.0, 512)", two(values, "float32"))
    yield Case("T.tile.clamp_min(d, a, 1.0, 64)", two(values, "float32"), only_pto=ALL)


def conversions_and_masks():
    for mode in ("RINT", "FLOOR", "CEIL", "ROUND", "TRUNC"):
        yield Case(f'T.tile.cast(d, a, "CAST_{mode}", 512)', {"d": whole("int32"), "a": quarters("float32")})
    for target, source in [
        ("float16", "float32"),
        ("bfloat16", "float32"),
        ("float32", "bfloat16"),
        ("float16", "int8"),
    ]:
        yield Case('T.tile.cast(d, a, "CAST_RINT", 512)', {"d": values(target), "a": values(source)})
    yield Case('T.tile.cast(d, a, "CAST_NONE", 64)', {"d": values("float32"), "a": values("float16")}, only_pto=ALL)
    yield Case('T.tile.cast(d, a, "CAST_RINT", 512)', {"d": whole("int16"), "a": whole("int32") * 999}, only_pto=ALL)
    # The CPU back end misplaces the rows after the first, unless the mask is as wide as the data.
    mask = whole("uint8", (1, 32), 0, 256)
    for mode in ("EQ", "NE", "GT", "GE", "LT", "LE"):
        yield Case(f'T.tile.compare(m, a, 0.5, "{mode}")', {"m": mask, "a": quarters("float16", ROW)})
    operands = {"m": whole("uint8", (2, 256), 0, 256), "a": quarters("float32", (2, 256))}
    yield Case('T.tile.compare(m, a, 0.5, "LT")', operands, only_pto=ALL)
    operands = {"m": whole("uint8", (2, 32), 0, 256), **three(values, "float32", shape=(2, 256))}
    yield Case('T.tile.select(d, m, a, b, "VSEL_TENSOR_TENSOR_MODE")', operands)
    yield Case('T.tile.select(d, m, a, b, "VSEL_CMPMASK_SPR")', operands, only_pto=ALL)
    yield Case("T.tile.fill(d[2, :], 0.1)", {"d": values("float16")})
    yield Case("T.tile.clear(d)", {"d": values("float32")})
    yield Case("T.tile.createvecindex(d, 5)", {"d": whole("int32")})
    yield Case("T.tile.arith_progression(d, 5, 1, 256)", {"d": whole("int32", ROW)})
    yield Case("T.tile.arith_progression(d, 5, -3, 64)", {"d": whole("int32", ROW)}, only_pto=ALL)


def reductions_and_layouts():
    for name in ("sum", "max", "min"):
        yield Case(f"T.reduce_{name}(a, d, dim=-1)", {"a": quarters("float32"), "d": quarters("float32", 8)})
        yield Case(
            f"T.reduce_{name}(a, d, dim=0, clear=False)", {"a": quarters("float32"), "d": quarters("float32", 64)}
        )
    yield Case("T.reduce_sum(a, d, dim=-1)", {"a": quarters("float16", (16, 64)), "d": quarters("float16", 16)})
    yield Case("T.reduce_max(a, d, dim=-1, real_shape=[8, 60])", {"a": values("float32"), "d": values("float32", 8)})
    for length in (8, 64):
        yield Case("T.tile.broadcast(d, a)", {"d": values("float32"), "a": values("float32", length)})
    yield Case("T.tile.transpose(d, a)", {"d": values("float16", (32, 16)), "a": values("float16", (16, 32))})
    yield Case("T.tile.brcb_experiment(d, a, 2, 1, 8)", {"d": values("float32", (16, 8)), "a": values("float32", 16)})
    by_row = {**two(values, "float32"), "r": values("float32", 8)}
    yield Case("T.tile.row_expand_mul(d, a, r)", by_row, only_pto=ALL)
    for name in ("mul", "sub", "div"):
        operands = {**by_row, "t": values("float32", (8, 8))}
        yield Case(f"T.tile.row_expand_{name}_experiment(d, a, r, t)", operands, unspecified=("t",))


def gathers_and_sorts():
    data = two(values, "float32", shape=ROW)
    yield Case("T.tile.gather(d, a, o, 0)", {**data, "o": whole("uint32", ROW, 0, 256) * 4}, only_pto=("o",))
    yield Case("T.tile.gatherb(d, a, o, 4, 1, 8)", {**data, "o": whole("uint32", (1, 32), 0, 32) * 32})
    yield Case("T.tile.gather_mask(d, a, o)", {**data, "o": whole("uint32", ROW, 0, 256)}, only_pto=("o",))
    for pattern in ("P0101", "P1010", "P0100"):
        yield Case(f'T.tile.gather_mask(d, a, "{pattern}")', data)
    yield Case("T.tile.sort(d, a, 90)", {"d": values("float32", (1, 192)), "a": values("float32", (1, 96))})
    yield Case("T.tile.topk(d, a, 8, 50)", {"d": values("float32", 16), "a": values("float32", 64)})
    indexes = np.arange(256, dtype="uint32").reshape(ROW)
    yield Case(
        "T.tile.sort32(d, a, o)", {"d": values("float32", (1, 512)), "a": quarters("float32", ROW), "o": indexes}
    )
    lists = {name: pairs(64) for name in "abc"}  # it builds only if no other sort needs more scratch
    yield Case("T.tile.merge_sort(d, a, b, c)", {"d": values("float32", (1, 384)), **lists})


def products():
    """`A` and `B` lie in L1, or in L0 for `T.mma`, and `C` in L0C."""
    for dtype in ("float16", "bfloat16"):
        operands = {"A": quarters(dtype, (32, 256)), "B": quarters(dtype, (256, 48)), "C": values("float32", (32, 48))}
        yield Case("T.gemm_v0(A, B, C, init=True); T.gemm_v0(A, B, C)", operands)
    operands = {"A": values("float16", (64, 32)), "B": values("float16", (48, 64)), "C": values("float32", (32, 48))}
    yield Case("T.gemm_v0(A, B, C, transpose_A=True, transpose_B=True, init=True)", operands, 1e-6)
    operands = {"A": whole("int8", (32, 64)), "B": whole("int8", (64, 32)), "C": whole("int32", (32, 32))}
    yield Case("T.gemm_v0(A, B, C, init=True)", operands)
    operands = {
        "A": quarters("float16", (32, 64)),
        "B": quarters("float16", (64, 48)),
        "C": values("float32", (32, 48)),
    }
    yield Case("T.mma(A, B, C, init=True); T.mma(A, B, C)", operands)


KERNELS = [
    [*arithmetic(), *gathers_and_sorts()],
    [*conversions_and_masks()],
    [*reductions_and_layouts()],
    [*products()],
]
