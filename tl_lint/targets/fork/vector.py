"""The Vector core's operations.

Dtypes for `ascendc` are from upstream's API pages and the device runs reported with them (docs/api_docs,
docs/language), since CANN's headers are not public. Those for `pto` are from the static_asserts in pto-isa's
include/pto/npu/{a2a3,a5}/T*.hpp. Scratch is from src/transform/allocate_tmp_buffer.cc, and `is_halved` from
`IsTileOp` in src/transform/ascend_vid_reduction.cc.
"""

from typing import Any

from tl_lint.targets.dtypes import BITS
from tl_lint.targets.fork.revisions import PROGRESSION_COUNTS_ITSELF
from tl_lint.targets.hardware import Core, Memory
from tl_lint.targets.operations import Dtypes, Length, OpKind, OpSpec, Scratch, signature
from tl_lint.targets.toolchain import BackEnd

REPEAT_BYTES = 256  # what one repeat of a vector instruction processes
SCALAR_SELECT = "VSEL_TENSOR_SCALAR_MODE"
TENSOR_SELECT = "VSEL_TENSOR_TENSOR_MODE"
MASK_REGISTER_SELECT = "VSEL_CMPMASK_SPR"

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

# The conversions that `pto` does not saturate: kIsNarrowingCvt in pto-isa's include/pto/npu/a2a3/TCvt.hpp.
WRAPPING_CASTS_ON_PTO = frozenset(
    {
        ("float16", "int8"),
        ("float16", "uint8"),
        ("float16", "int16"),
        ("float32", "int16"),
        ("int32", "int16"),
        ("int64", "int32"),
    }
)


def tile_spec(name: str, text: str, summary: str, **facts: Any) -> OpSpec:
    source = "tilelang/language/ascend_tile.py"
    spec = OpSpec(f"tile.{name}", summary, signature(text), OpKind.TILE, source, core=Core.VECTOR, pipe="v")
    return spec._replace(**facts)


def _on(*columns: Dtypes) -> dict[BackEnd, Dtypes]:
    """In the order of `BackEnd`. One column stands for all."""
    return dict(zip(BackEnd, columns * len(BackEnd), strict=False))


def _of_bits(*widths: int) -> tuple[str, ...]:
    return tuple(name for name, bits in BITS.items() if bits in widths)


_FLOATS = ("float16", "float32")
_COMMON = (*_FLOATS, "int16", "int32")
_SHORT_INTEGERS = ("int8", "uint8", "int16", "uint16")
_INTEGERS = (*_SHORT_INTEGERS, "int32", "uint32")
_NUMBERS = (*_FLOATS, *_INTEGERS)
_ALL = (*_FLOATS, "bfloat16", *_INTEGERS)
_WORDS, _ANY_WIDTH = _of_bits(16, 32), _of_bits(8, 16, 32)
_THREE, _SECOND_SOURCE = ("dst", "src0", "src1"), Length("src0", ("src1",))


def _binary(name: str, summary: str, dtypes: dict[BackEnd, Dtypes], **facts: Any) -> OpSpec:
    facts = {"computes": name, "one_dtype": _THREE, "same_size": ("src0",), "length": _SECOND_SOURCE} | facts
    return tile_spec(name, "dst:w src0:r src1:r", summary, dtypes=dtypes, is_halved=True, **facts)


def _unary(name: str, summary: str, *dtypes: Dtypes, text: str = "dst:w src0:r", **facts: Any) -> OpSpec:
    facts = {"computes": name, "one_dtype": ("dst", "src0"), "same_size": ("src0",)} | facts
    return tile_spec(name, text, summary, dtypes=_on(*dtypes), is_halved=True, **facts)


def _mapping(name: str, summary: str, *, text: str = "dst:w src:r + * tmp:w", **facts: Any) -> OpSpec:
    return tile_spec(name, text, summary, one_dtype=("dst", "src"), **{"computes": name} | facts)


def _counted(name: str, scalars: str, summary: str, *targets: str) -> OpSpec:
    operands, scratch = ("out", "buffer"), dict.fromkeys(targets, Scratch("buffer", 1))
    text = f"out:w buffer:r {scalars} count + * tmp:w"
    length = Length("count", operands)
    return tile_spec(name, text, summary, computes=name, one_dtype=operands, length=length, scratch=scratch)


_PROGRESSION = "buffer:w first_value:r diff_value:r count"
_ARITHMETIC = _on(_COMMON, _COMMON, _ALL)
_ADD = _binary("add", "dst = src0 + src1", _ARITHMETIC, scalar_dtypes=_ARITHMETIC, spellings=("adds",), computes="+")
_MAX = _ADD.like(
    "tile.max",
    "dst = max(src0, src1)",
    spellings=("maximum", "maxs"),
    scalar_dtypes=_on(_COMMON, _COMMON, None),
    computes="max",
)
_SHIFT = _unary(
    "bitwise_lshift",
    "dst = src0 << scalarValue",
    _INTEGERS[2:],
    _INTEGERS[2:],
    _INTEGERS,
    text="dst:w src0:r scalarValue:r",
    spellings=("shiftleft",),
)
_SIGMOID = _mapping(
    "sigmoid",
    "dst = 1 / (1 + exp(-src))",
    dtypes=_on(_FLOATS),
    length=Length("dst", ("src",)),
    overwrites_on_pto="src",
    is_halved=False,
)
_SIN = _mapping(
    "sin",
    "dst = sin(src)",
    dtypes=_on(_FLOATS, None, None),
    back_ends=(BackEnd.ASCENDC,),
    scratch={"ascendc": Scratch("src", 2)},
    is_halved=True,
)
_REDUCE = OpSpec(
    "reduce_sum",
    "Sums along one dimension",
    signature("buffer:r out:w dim=-1 clear=True real_shape=None + * tmp:w"),
    OpKind.REDUCE,
    "tilelang/language/reduce_ascend.py",
    core=Core.VECTOR,
    pipe="v",
    adds_unless="clear",
    computes="+",
    dtypes=_on(_FLOATS, _COMMON, _ALL),
    one_dtype=("out", "buffer"),
)

OPERATIONS = (
    _ADD,
    _ADD.like("tile.sub", "dst = src0 - src1", spellings=("subtract", "subs"), computes="-"),
    _ADD.like(
        "tile.mul",
        "dst = src0 * src1",
        spellings=("multiply", "muls"),
        computes="*",
        scalar_dtypes=_on(_COMMON, _COMMON, (*_COMMON, "bfloat16")),
    ),
    _binary(
        "div",
        "dst = src0 / src1",
        _on(_FLOATS, _FLOATS, _ALL),
        scalar_dtypes=_on(_FLOATS, _COMMON, _NUMBERS),
        spellings=("divide", "divs"),
        computes="/",
    ),
    _MAX,
    _MAX.like("tile.min", "dst = min(src0, src1)", spellings=("minimum", "mins"), computes="min"),
    _binary(
        "bitwise_and", "dst = src0 & src1", _on(_of_bits(8, 16), _of_bits(8, 16), _ANY_WIDTH), spellings=("and_tl",)
    ),
    _binary("bitwise_or", "dst = src0 | src1", _on(_of_bits(8, 16), _SHORT_INTEGERS, _ANY_WIDTH), spellings=("or_tl",)),
    tile_spec(
        "bitwise_xor",
        "dst:w src0:r src1:r + * tmp:w",
        "dst = src0 ^ src1",
        computes="bitwise_xor",
        dtypes=_on(_SHORT_INTEGERS[2:], _SHORT_INTEGERS, _INTEGERS),
        one_dtype=_THREE,
        scratch={"ascendc": Scratch("src0", 1), "pto": Scratch("src0", typed=1)},
    ),
    tile_spec(
        "pow",
        "dst:w src0:r src1:r + * tmp:w",
        "dst = src0 ** src1",
        computes="pow",
        dtypes=_on((*_FLOATS, "int32"), _FLOATS, _FLOATS),
        one_dtype=_THREE,
        scratch={"ascendc": Scratch("src0", 2)},
        overwrites_on_pto="src0",
    ),
    tile_spec(
        "mul_add_dst",
        "dst:rw src0:r src1:r",
        "dst += src0 * src1",
        computes="+*",
        dtypes=_on(_FLOATS, None, None),
        one_dtype=_THREE,
        widens=True,
        same_size=("src0", "src1"),
        is_halved=False,
    ),
    _unary("exp", "dst = exp(src0)", _FLOATS),
    _unary("ln", "dst = log(src0)", _FLOATS, spellings=("log",), computes="log"),
    _unary("sqrt", "dst = sqrt(src0)", _FLOATS),
    _unary("rsqrt", "Estimates 1 / sqrt(src0)", _FLOATS, is_estimate=True),
    _unary("reciprocal", "Estimates 1 / src0", _FLOATS, None, None, spellings=("rec",), is_estimate=True),
    _unary("abs", "dst = |src0|", _FLOATS, _FLOATS, None),
    _unary("relu", "dst = max(src0, 0)", (*_FLOATS, "int32"), None, (*_FLOATS, "int32")),
    _unary("bitwise_not", "dst = ~src0", _SHORT_INTEGERS[2:], None, _INTEGERS, spellings=("not_tl",)),
    _unary("leaky_relu", "Scales the negative elements", _FLOATS, text="dst:w src0:r scalar_value:r"),
    _unary(
        "axpy",
        "dst += src0 * scalar_value",
        _FLOATS,
        _FLOATS,
        _ALL[:3],
        computes="+*",
        text="dst:rw src0:r scalar_value:r",
        widens=True,
    ),
    _SHIFT,
    _SHIFT.like(
        "tile.bitwise_rshift", "dst = src0 >> scalarValue", spellings=("shiftright",), computes="bitwise_rshift"
    ),
    _SIGMOID._replace(scratch={"ascendc": Scratch("src", 1)}),
    _SIGMOID.like(
        "tile.silu",
        "dst = src * sigmoid(src)",
        signature=signature("dst:w src:r"),
        computes="silu",
        works_in_place=False,
    ),
    _SIN,
    _SIN.like("tile.cos", "dst = cos(src)", computes="cos"),
    _counted("clamp", "min_scalar:r max_scalar:r", "Limits `count` elements to a range", "ascendc", "pto"),
    _counted("clamp_max", "scalar_value:r", "Limits `count` elements from above", "ascendc", "pto"),
    _counted("clamp_min", "scalar_value:r", "Limits `count` elements from below", "ascendc", "pto"),
    _counted("round", "", "Rounds `count` elements to whole numbers", "ascendc"),
    tile_spec(
        "cast",
        "dst:w src:r mode count",
        "Converts `count` elements to the dtype of `dst`",
        modes={"mode": ("CAST_NONE", "CAST_RINT", "CAST_FLOOR", "CAST_CEIL", "CAST_ROUND", "CAST_TRUNC", "CAST_ODD")},
        length=Length("count", ("dst", "src")),
        spellings=("cast_tl",),
        computes="cast",
        ignores_count_on_pto=True,
    ),
    tile_spec(
        "compare",
        "dst:w src0:r src1:r mode",
        "Compares elements, and packs one bit for each into `dst`",
        dtypes=_on((*_FLOATS, "int32"), None, _NUMBERS),
        scalar_dtypes=_on((*_FLOATS, "int32"), (*_COMMON, "uint16"), _NUMBERS),
        one_dtype=("src0", "src1"),
        modes={"mode": ("EQ", "NE", "GT", "GE", "LT", "LE")},
        mask="dst",
        length=_SECOND_SOURCE,
    ),
    tile_spec(
        "select",
        "dst:w selMask:r src0:r src1:r selMode + * tmp:w",
        "Takes `src0` where the mask's bit is set, and else `src1`",
        computes="select",
        dtypes=_on(_FLOATS, _WORDS, _ANY_WIDTH),
        scalar_dtypes=_on(_FLOATS, _WORDS, _NUMBERS),
        one_dtype=_THREE,
        modes={"selMode": (MASK_REGISTER_SELECT, SCALAR_SELECT, TENSOR_SELECT)},
        mask="selMask",
        is_halved=False,
        same_size=("src0",),
        length=_SECOND_SOURCE,
        scratch={"pto": Scratch("dst", 1)},
    ),
    tile_spec(
        "fill",
        "buffer:w value:r",
        "Sets every element",
        spellings=("duplicate",),
        is_halved=True,
        computes="fill",
        dtypes=_on(_WORDS, None, _ALL),
    ),
    tile_spec("clear", "buffer:w", "Sets every element to zero", computes="fill", dtypes=_on(_WORDS, None, _ALL)),
    tile_spec(
        "createvecindex",
        "dst:w firstValue:r",
        "dst[i] = firstValue + i",
        computes="count",
        dtypes=_on(_WORDS),
        is_halved=False,
    ),
    tile_spec(
        "arith_progression",
        _PROGRESSION,
        "buffer[i] = first_value + i * diff_value",
        computes="count",
        dtypes=_on(_WORDS),
        length=Length("count", ("buffer",)),
        signature=signature(_PROGRESSION, count=PROGRESSION_COUNTS_ITSELF),
    ),
    _mapping(
        "broadcast",
        "Repeats a row or a column over a tile",
        text="dst:w src:r axis=None + * tmp:w",
        scratch={"ascendc": Scratch("dst", 0.25)},
        is_halved=False,
    ),
    _mapping(
        "transpose", "Transposes a 2-D tile", text="dst:w src:r", length=Length("src", ("dst",)), works_in_place=False
    ),
    _mapping(
        "gather",
        "Picks elements of `src` by their byte offsets",
        text="dst:w src:r src_offset:r src_base_addr + * tmp:w",
        computes=None,
        dtypes=_on(_WORDS, _WORDS, _ANY_WIDTH),
    ),
    tile_spec(
        "gatherb",
        "dst:w src0:r offset:r repeat_time dst_blk_stride dst_rep_stride",
        "Picks 32-byte blocks by their byte offsets",
    ),
    tile_spec(
        "gather_mask",
        "dst:w src:r src1Pattern:r + * tmp:w",
        "Packs the elements that a pattern selects",
        modes={"src1Pattern": ("P0101", "P1010", "P0001", "P0010", "P0100", "P1000", "P1111")},
    ),
    tile_spec(
        "sort",
        "dst:w src:r actual_num + * tmp:w",
        "Sorts downwards, into pairs of value and index",
        dtypes=_on(_FLOATS),
        length=Length("actual_num", ("dst",), 2),
        scratch={"ascendc": Scratch("src", 8, 8), "pto": Scratch("src", typed=4)},
    ),
    tile_spec(
        "topk",
        "dst:w src:r K actual_num + * tmp:w",
        "Gives the `K` largest, as pairs of value and index",
        dtypes=_on(_FLOATS),
        length=Length("K", ("dst",), 2),
        scratch={"ascendc": Scratch("src", 1, 4), "pto": Scratch("src", typed=6)},
    ),
    tile_spec(
        "sort32", "dst:w src0:r src1:r", "Sorts each 32 values downwards, with their indexes", dtypes=_on(_FLOATS)
    ),
    tile_spec(
        "merge_sort",
        "dst:w src0:r src1:r src2:r=None src3:r=None + * tmp:w",
        "Merges sorted lists of pairs",
        dtypes=_on(_FLOATS),
        scratch={"ascendc": Scratch("dst", 1), "pto": Scratch("dst", typed=1)},
    ),
    _mapping(
        "atomic_add",
        "Adds an on-chip tile into a tensor",
        text="dst:rw src:r",
        is_transfer=True,
        is_atomic=True,
        computes=None,
        memories={"dst": (Memory.GM,), "src": (Memory.UB, Memory.L0C)},
    ),
    _REDUCE,
    _REDUCE.like("reduce_max", "Takes the maximum along one dimension", computes="max"),
    _REDUCE.like("reduce_min", "Takes the minimum along one dimension", computes="min"),
)
