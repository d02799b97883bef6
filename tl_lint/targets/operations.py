"""The device operations of tilelang-ascend 0.1.4, and what each does to its operands.

Source: `tilelang/language/{ascend,ascend_tile,copy,customize,reduce_ascend}.py`. A parameter is written
`name[:access][=default]`, where access is `r`, `w` or `rw`. Those after `+` come from later revisions
(`docs/api_docs/`, and the scratch table of `src/transform/common/operation_config.h` there), and are optional.
"""

from __future__ import annotations

from enum import Enum
from typing import NamedTuple


class OpKind(Enum):
    COPY = "copy"
    GEMM = "gemm"
    TILE = "tile"
    REDUCE = "reduce"
    SET_FLAG = "set flag"
    WAIT_FLAG = "wait flag"
    SET_CROSS_FLAG = "set cross flag"
    WAIT_CROSS_FLAG = "wait cross flag"
    BARRIER = "barrier"  # barrier_all and pipe_barrier
    SYNC_ALL = "sync all"
    STORE = "store"  # `buffer[i] = value`, or an assignment to a `T.alloc_var`
    LOAD = "load"  # elements read for a name, a condition or a loop bound
    OTHER = "other"
    UNKNOWN = "unknown"  # not in this table: it may read and write every buffer that it is given


class Operation(NamedTuple):
    kind: OpKind
    parameters: tuple[str, ...]
    access: dict[str, str]
    defaults: dict[str, object]
    later: frozenset[str]


_UNARY = "dst:w src0:r"
_REPEATS = "mask repeattimes dstrepstride srcblkstride srcrepstride"

_TILE = {
    "add sub mul div max min bitwise_and bitwise_or": "dst:w src0:r src1:r",
    "pow bitwise_xor": "dst:w src0:r src1:r + tmp:w",
    "exp ln abs reciprocal sqrt rsqrt relu bitwise_not": _UNARY,
    "sigmoid sin cos": "dst:w src:r + tmp:w",
    "silu transpose": "dst:w src:r",
    "leaky_relu": f"{_UNARY} scalar_value:r",
    "axpy": "dst:rw src0:r scalar_value:r",
    "mul_add_dst": "dst:rw src0:r src1:r",
    "bitwise_lshift bitwise_rshift": f"{_UNARY} scalarValue:r",
    "atomic_add": "dst:rw src:r",
    "fill": "buffer:w value:r",
    "clear": "buffer:w",
    "arith_progression": "buffer:w first_value diff_value count",
    "createvecindex": "dst:w firstValue",
    "cast": "dst:w src:r mode count",
    "compare": "dst:w src0:r src1:r mode",
    "select": "dst:w selMask:r src0:r src1:r selMode + tmp:w",
    "broadcast": "dst:w src:r axis=None + tmp:w",
    "clamp_max clamp_min": "out:w buffer:r scalar_value:r count + tmp:w",
    "clamp": "out:w buffer:r min_scalar:r max_scalar:r count + tmp:w",
    "round": "out:w buffer:r count + tmp:w",
    "sort": "dst:w src:r actual_num + tmp:w",
    "topk": "dst:w src:r K actual_num + tmp:w",
    "sort32": "dst:w src0:r src1:r",
    "merge_sort": "dst:w src0:r src1:r src2:r=None src3:r=None + tmp:w",
    "init_sort_buf": "buffer:w num rsv",
    "gather": "dst:w src:r src_offset:r src_base_addr + tmp:w",
    "gatherb": "dst:w src0:r offset:r repeat_time dst_blk_stride dst_rep_stride",
    "gather_mask": "dst:w src:r src1Pattern:r + tmp:w",
    "brcb brcb_experiment": "dst:w src:r repeat_times dst_blk_stride dst_repeat_stride",
    "bilinear_interpolation": (
        "dst:w src0:r src0_offset:r src1:r mask h_repeat repeat_mode dst_blk_stride v_r_offset v_repeat + tmp:w"
    ),
    "wholereducemax wholereducemin": f"dst:w src:r {_REPEATS} ReduceOrder=ORDER_VALUE_INDEX",
    "wholereducesum": f"dst:w src:r {_REPEATS}",
    "block_reduce_max block_reduce_min block_reduce_sum": (
        "dst:w src:r repeat mask dstPepStride srcBlkStride srcRepStride"
    ),
    "row_expand_mul row_expand_mul_experiment row_expand_sub_experiment row_expand_div_experiment": (
        "dst:w src0:r src1:r tmp:w=None"
    ),
    "sub_experiment": "dst:w src0:r src1:r count",
    "abs_experiment": "dst:w src:r count",
    "reduce_sum_experiment": "dst:w src:r count + tmp:w",
    "mins_experiment": "dst:w src:r scalarValue:r count",
    "reduce_sum_mask_experiment": "dst:w src:r mask repeatTime srcRepStride + tmp:w",
    "gathermask_experiment": "dst:w src0:r src1Pattern:r reduceMode mask GatherMaskParams rsvdCnt",
    "fill_experiment": "dst:w value:r mask repeatTimes dstBlockStride dstRepeatStride",
    "sum_experiment": "dst:w src:r sumParams",
    "exp_experiment": "dst:w src:r",  # later
}

_BY_KIND = {
    OpKind.COPY: {
        "copy": "src:r dst:w enable_relu=False transpose=False pad_value=None + tmp:w unit_flag real_k real_n"
    },
    OpKind.GEMM: {
        "gemm_v0": "A:r B:r C:w transpose_A=False transpose_B=False init=False + kL0Size n_actual",
        "mma": "A:r B:r C:w init=False + n_actual unit_flag k_actual",
    },
    OpKind.REDUCE: {"reduce_sum reduce_max reduce_min": "buffer:r out:w dim=-1 clear=True real_shape=None + tmp:w"},
    OpKind.TILE: {" ".join(f"tile.{name}" for name in names.split()): text for names, text in _TILE.items()},
    OpKind.SET_FLAG: {"set_flag": "src dst eventId"},
    OpKind.WAIT_FLAG: {"wait_flag": "src dst eventId"},
    OpKind.SET_CROSS_FLAG: {"set_cross_flag": "pipe flag mode=2"},
    OpKind.WAIT_CROSS_FLAG: {"wait_cross_flag": "flag pipe="},
    OpKind.BARRIER: {"barrier_all": "", "pipe_barrier": "pipe"},
    OpKind.SYNC_ALL: {"sync_all": "+ core_type"},
    OpKind.OTHER: {
        "shmem_put_nbi shmem_get_nbi shmem_ub_get_nbi": "dst:w src:r nelems newPe",
        "shmem_ub_put_nbi": "ub:r dst:w nelems newPe strelem=0",
        "printf": "format_str",
        "dump_tensor": "tensor:r desc dump_size shape_info=None",
        "reinterpretcast": "dst src casttype",
        "set_deq_scale": "scale:r",
        "loop_break": "",
        "tile.datacachecleanandinvalid_experiment": "dst CacheLine DcciDst",
    },
}

_LITERALS: dict[str, object] = {"None": None, "True": True, "False": False, "-1": -1, "0": 0, "2": 2}


def _operation(kind: OpKind, text: str) -> Operation:
    access, defaults, parameters = {}, {}, []
    for word in text.replace("+", "").split():
        declaration, has_default, default = word.partition("=")
        name, _, mode = declaration.partition(":")
        parameters.append(name)
        if mode:
            access[name] = mode
        if has_default:
            defaults[name] = _LITERALS.get(default, default)
    later = frozenset(word.partition(":")[0] for word in text.partition("+")[2].split())
    return Operation(kind, tuple(parameters), access, defaults, later)


OPERATIONS = {
    name: _operation(kind, text)
    for kind, table in _BY_KIND.items()
    for names, text in table.items()
    for name in names.split()
}
