"""Vector operations that are experimental or deprecated, and mostly expose one instruction's raw parameters."""

from tl_lint.targets.fork.vector import tile_spec
from tl_lint.targets.operations import OpKind, OpSpec, Scratch
from tl_lint.targets.toolchain import BackEnd


def _raw(name: str, text: str, summary: str, scratch: str | None = None) -> OpSpec:
    """src/target/codegen_ascend_pto.cc has no case for these."""
    needs = {"ascendc": Scratch(scratch, 1)} if scratch else {}
    return tile_spec(name, text, summary, back_ends=(BackEnd.ASCENDC,), scratch=needs)


def _by_row(name: str, operator: str) -> OpSpec:
    summary = f"dst[i, j] = src0[i, j] {operator} src1[i]"
    return tile_spec(name, "dst:w src0:r src1:r tmp:w=None", summary, one_dtype=("dst", "src0", "src1"))


_REPEATS = "dst:w src:r mask repeattimes dstrepstride srcblkstride srcrepstride"
_ORDERED_REPEATS = f"{_REPEATS} ReduceOrder=ORDER_VALUE_INDEX"
_BLOCKS = "dst:w src:r repeat mask dstPepStride srcBlkStride srcRepStride"
_BRCB = "dst:w src:r repeat_times dst_blk_stride dst_repeat_stride"

OPERATIONS = (
    _by_row("row_expand_mul", "*")._replace(back_ends=(BackEnd.PTO, BackEnd.PTO_A5)),
    _by_row("row_expand_mul_experiment", "*"),
    _by_row("row_expand_sub_experiment", "-"),
    _by_row("row_expand_div_experiment", "/"),
    tile_spec("brcb", _BRCB, "Spreads each element over a 32-byte block"),
    tile_spec("brcb_experiment", _BRCB, "Spreads each element over a 32-byte block"),
    tile_spec("exp_experiment", "dst:w src:r", "dst = exp(src), in later revisions"),
    _raw("wholereducemax", _ORDERED_REPEATS, "The maximum of each repeat, and its index"),
    _raw("wholereducemin", _ORDERED_REPEATS, "The minimum of each repeat, and its index"),
    _raw("wholereducesum", _REPEATS, "The sum of each repeat"),
    _raw("block_reduce_max", _BLOCKS, "The maximum of each 32-byte block"),
    _raw("block_reduce_min", _BLOCKS, "The minimum of each 32-byte block"),
    _raw("block_reduce_sum", _BLOCKS, "The sum of each 32-byte block"),
    _raw("init_sort_buf", "buffer:w num rsv", "Fills `rsv` words, not `num`, with pairs that sort last"),
    _raw("sub_experiment", "dst:w src0:r src1:r count", "dst = src0 - src1, on `count` elements"),
    _raw("abs_experiment", "dst:w src:r count", "dst = |src|, on `count` elements"),
    _raw("mins_experiment", "dst:w src:r scalarValue:r count", "dst = min(src, scalarValue), on `count` elements"),
    _raw("sum_experiment", "dst:w src:r sumParams", "Sums each row"),
    _raw("reduce_sum_experiment", "dst:w src:r count + * tmp:w", "Sums `count` elements", "src"),
    _raw(
        "reduce_sum_mask_experiment",
        "dst:w src:r mask repeatTime srcRepStride + * tmp:w",
        "Sums the masked elements of all repeats",
        "src",
    ),
    _raw(
        "fill_experiment",
        "dst:w value:r mask repeatTimes dstBlockStride dstRepeatStride",
        "Sets the masked elements of each repeat",
    ),
    _raw(
        "gathermask_experiment",
        "dst:w src0:r src1Pattern:r reduceMode mask GatherMaskParams rsvdCnt",
        "Packs the elements that a bit pattern selects",
    ),
    _raw(
        "bilinear_interpolation",
        "dst:w src0:r src0_offset:r src1:r mask h_repeat repeat_mode dst_blk_stride v_r_offset v_repeat + * tmp:w",
        "Sums gathered blocks, each times a weight",
        "src0",
    ),
    _raw("datacachecleanandinvalid_experiment", "dst CacheLine DcciDst", "Flushes the scalar unit's cache")._replace(
        kind=OpKind.OTHER, core=None, pipe=None
    ),
)
