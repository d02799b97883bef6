"""The dtypes, modes and back ends of the Vector core's operations."""

from __future__ import annotations

from enum import Enum

from tl_lint.targets.dtypes import BITS


class BackEnd(Enum):
    ASCENDC = "`ascendc`"  # builds for A2 and A3 only (tilelang/jit/adapter/libgen.py)
    PTO = "`pto` for A2/A3"
    PTO_A5 = "`pto` for A5"


Dtypes = tuple[str, ...] | None  # None is unverified


def _of_bits(*widths: int) -> tuple[str, ...]:
    return tuple(name for name, bits in BITS.items() if bits in widths)


_FLOATS = ("float16", "float32")
_COMMON = (*_FLOATS, "int16", "int32")
_SHORT_INTEGERS = ("int8", "uint8", "int16", "uint16")
_INTEGERS = (*_SHORT_INTEGERS, "int32", "uint32")
_ALL = (*_FLOATS, "bfloat16", *_INTEGERS)

# Columns in the order of BackEnd. `ascendc` is from upstream's API pages and the device runs reported with them
# (docs/api_docs, docs/language), since CANN's headers are not public. `pto` is from the static_asserts in pto-isa's
# include/pto/npu/{a2a3,a5}/T*.hpp. A name that ends in `s` is the form whose src1 is a scalar.
_SUPPORT: dict[str, tuple[Dtypes, Dtypes, Dtypes]] = {
    "add sub mul max min adds subs": (_COMMON, _COMMON, _ALL),
    "muls": (_COMMON, _COMMON, (*_COMMON, "bfloat16")),
    "maxs mins": (_COMMON, _COMMON, None),
    "div": (_FLOATS, _FLOATS, _ALL),
    "divs": (_FLOATS, _COMMON, (*_FLOATS, *_INTEGERS)),
    "exp ln sqrt rsqrt sigmoid silu leaky_relu sort topk sort32 merge_sort": (_FLOATS, _FLOATS, _FLOATS),
    "abs": (_FLOATS, _FLOATS, None),
    "reciprocal sin cos mul_add_dst": (_FLOATS, None, None),
    "relu": ((*_FLOATS, "int32"), None, (*_FLOATS, "int32")),
    "pow": ((*_FLOATS, "int32"), _FLOATS, _FLOATS),
    "axpy": (_FLOATS, _FLOATS, (*_FLOATS, "bfloat16")),
    "bitwise_and": (_of_bits(8, 16), _of_bits(8, 16), _of_bits(8, 16, 32)),
    "bitwise_or": (_of_bits(8, 16), _SHORT_INTEGERS, _of_bits(8, 16, 32)),
    "bitwise_xor": (_SHORT_INTEGERS[2:], _SHORT_INTEGERS, _INTEGERS),
    "bitwise_not": (_SHORT_INTEGERS[2:], None, _INTEGERS),
    "bitwise_lshift bitwise_rshift": (_INTEGERS[2:], _INTEGERS[2:], _INTEGERS),
    "compare": ((*_FLOATS, "int32"), None, (*_FLOATS, *_INTEGERS)),
    "compares": ((*_FLOATS, "int32"), (*_COMMON, "uint16"), (*_FLOATS, *_INTEGERS)),
    "select": (_FLOATS, _of_bits(16, 32), _of_bits(8, 16, 32)),
    "selects": (_FLOATS, _of_bits(16, 32), (*_FLOATS, *_INTEGERS)),
    "fill clear": (_of_bits(16, 32), None, _ALL),
    "createvecindex arith_progression": (_of_bits(16, 32), _of_bits(16, 32), _of_bits(16, 32)),
    "gather": (_of_bits(16, 32), _of_bits(16, 32), _of_bits(8, 16, 32)),
    "reduce_sum reduce_max reduce_min": (_FLOATS, _COMMON, _ALL),
}
SUPPORT = {
    name: dict(zip(BackEnd, columns, strict=True)) for names, columns in _SUPPORT.items() for name in names.split()
}

# Each of these is one C++ template over one element type (src/target/codegen_ascend.cc, pto-isa's instructions).
# Masks and index operands are not listed.
ONE_DTYPE = {
    name: tuple(parameters.split())
    for names, parameters in {
        "add sub mul div max min pow bitwise_and bitwise_or bitwise_xor select mul_add_dst": "dst src0 src1",
        "row_expand_mul row_expand_mul_experiment row_expand_sub_experiment row_expand_div_experiment": "dst src0 src1",
        "exp ln abs reciprocal sqrt rsqrt relu bitwise_not leaky_relu axpy": "dst src0",
        "bitwise_lshift bitwise_rshift": "dst src0",
        "sigmoid silu sin cos transpose broadcast gather atomic_add": "dst src",
        "compare": "src0 src1",
        "clamp clamp_max clamp_min round reduce_sum reduce_max reduce_min": "out buffer",
    }.items()
    for name in names.split()
}
WIDENING = frozenset({"axpy", "mul_add_dst"})  # these also add float16 sources into a float32 destination

# Conversions that A2 and A3 have no instruction for (docs/api_docs/T.copy.md), and the dtypes to go through.
INDIRECT_CONVERSIONS = {
    ("bfloat16", "float16"): "float32",
    ("bfloat16", "int8"): "float32 and float16",
    ("bfloat16", "int16"): "float32",
    ("float16", "bfloat16"): "float32",
    ("float32", "int8"): "float16",
    ("int8", "bfloat16"): "float16 and float32",
    ("int8", "float32"): "float16",
    ("int8", "int16"): "float16",
    ("int8", "int32"): "float16",
    ("int16", "bfloat16"): "float32",
    ("int16", "int8"): "float16",
    ("int16", "int32"): "float32",
    ("int32", "bfloat16"): "float32",
    ("int32", "int8"): "float32 and float16",
}

# Operations that src/target/codegen_ascend_pto.cc has no case for, by `T.` name.
NOT_IN_PTO = frozenset(
    [
        f"tile.{name}"
        for name in """sin cos init_sort_buf bilinear_interpolation wholereducemax wholereducemin wholereducesum
        block_reduce_max block_reduce_min block_reduce_sum abs_experiment sub_experiment mins_experiment
        fill_experiment sum_experiment gathermask_experiment reduce_sum_experiment reduce_sum_mask_experiment
        datacachecleanandinvalid_experiment""".split()  # noqa: SIM905
    ]
    + [f"shmem_{name}_nbi" for name in ("put", "get", "ub_put", "ub_get")]
)
ONLY_IN_PTO = frozenset({"tile.row_expand_mul"})

# The asserts of tilelang/language/ascend_tile.py; the patterns are those of src/target/codegen_ascend.cc.
SCALAR_SELECT, TENSOR_SELECT, MASK_REGISTER_SELECT = (
    "VSEL_TENSOR_SCALAR_MODE",
    "VSEL_TENSOR_TENSOR_MODE",
    "VSEL_CMPMASK_SPR",
)
MODES = {
    "tile.cast": (
        "mode",
        ("CAST_NONE", "CAST_RINT", "CAST_FLOOR", "CAST_CEIL", "CAST_ROUND", "CAST_TRUNC", "CAST_ODD"),
    ),
    "tile.compare": ("mode", ("EQ", "NE", "GT", "GE", "LT", "LE")),
    "tile.select": ("selMode", (MASK_REGISTER_SELECT, SCALAR_SELECT, TENSOR_SELECT)),
    "tile.gather_mask": ("src1Pattern", ("P0101", "P1010", "P0001", "P0010", "P0100", "P1000", "P1111")),
}

MASK_PARAMETERS = {"tile.compare": "dst", "tile.select": "selMask"}
REPEAT_BYTES = 256  # what one repeat of a vector instruction processes
