"""Copies, products, fills and reductions."""

from tl_lint.targets.hardware import Core, Memory
from tl_lint.targets.operations import OpKind, OpSpec, signature

_OWN, _COMMON = "tilelang/ascend/language/", "tilelang/language/"

_COPY = OpSpec(
    "copy",
    "Moves a tile from one buffer to another",
    signature(
        "src:r dst:w * coalesced_width=None transpose=False l0_pitch=None l2_cache_ctrl=None unit_flag_ctrl=None "
        "sub_blockid=None pad_value=None data_select=False annotations=None loop_layout=None"
    ),
    OpKind.COPY,
    f"{_OWN}copy_op.py",
    is_transfer=True,
    computes="copy",
)
_GEMM = OpSpec(
    "gemm",
    "C += A @ B, from L1 or from L0A and L0B",
    signature(
        "A:r B:r C:w transpose_A=False transpose_B=False policy=None clear_accum=False unit_flag_ctrl=None "
        "annotations=None"
    ),
    OpKind.GEMM,
    f"{_OWN}gemm_op.py",
    core=Core.CUBE,
    pipe="m",
    adds_unless="clear_accum",
    computes="@",
    memories={"A": (Memory.L1, Memory.L0A), "B": (Memory.L1, Memory.L0B), "C": (Memory.L0C,)},
)
_FILL = OpSpec(
    "fill",
    "Sets every element to a value",
    signature("buffer:w value:r annotations=None"),
    OpKind.TILE,
    f"{_COMMON}fill_op.py",
    computes="fill",
)


def _reduction(name: str, summary: str, computes: str | None, has_switch: bool = True) -> OpSpec:
    return OpSpec(
        f"reduce_{name}",
        f"The {summary} along one dimension",
        signature(f"buffer:r out:w dim=-1 {'clear=True' * has_switch} batch=1 annotations=None"),
        OpKind.REDUCE,
        f"{_OWN}reduce_op.py",
        core=Core.VECTOR,
        pipe="v",
        adds_unless="clear" if has_switch else None,
        computes=computes,
    )


def _on_reducer(name: str, text: str, summary: str, kind: OpKind, computes: str) -> OpSpec:
    source = f"{_COMMON}reduce_op.py"
    return OpSpec(name, summary, signature(text), kind, source, core=Core.VECTOR, pipe="v", computes=computes)


def _atomic(name: str, summary: str) -> OpSpec:
    text = "dst:rw value:r memory_order=None return_prev=False annotations=None"
    return OpSpec(f"atomic_{name}", summary, signature(text), OpKind.OTHER, f"{_COMMON}atomic.py", is_atomic=True)


OPERATIONS = (
    _COPY,
    _COPY.like(
        "dual_copy",
        "Moves a tile of which each Vector core has one half",
        signature=signature("src:r dst:w * unit_flag_ctrl=None l2_cache_ctrl=0"),
    ),
    _GEMM,
    _GEMM.like(
        "gemm_blockscaled",
        "C += A @ B, with a scale for every 32 elements along K",
        signature=signature(
            "A:r B:r C:w SFA:r SFB:r transpose_A=False transpose_B=False clear_accum=False unit_flag_ctrl=None"
        ),
    ),
    _FILL,
    _FILL.like("clear", "Sets every element to 0", signature=signature("buffer:w annotations=None")),
    _reduction("sum", "sum", "+"),
    _reduction("max", "maximum", "max"),
    _reduction("min", "minimum", "min"),
    _reduction("abssum", "sum of the magnitudes", None, has_switch=False),
    _reduction("absmax", "greatest magnitude", None),
    *(_reduction(f"bit{name}", f"bitwise `{name}`", None) for name in ("and", "or", "xor")),
    _on_reducer("reducer_init", "reducer:w init:r=None", "Starts a reduction over threads", OpKind.TILE, "fill"),
    _on_reducer("reducer_update", "target:w value:r", "Folds a value into a reducer", OpKind.STORE, "copy"),
    _on_reducer(
        "finalize_reducer",
        "reducer:r dst:w=None batch=1 annotations=None",
        "Combines the threads' partial results",
        OpKind.TILE,
        "copy",
    ),
    _atomic("add", "Adds a value to an element of GM, in one step"),
    _atomic("max", "Raises an element of GM to a value, in one step"),
    _atomic("min", "Lowers an element of GM to a value, in one step"),
)
