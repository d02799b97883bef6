"""Copies, and what the Cube core multiplies into what."""

from tl_lint.targets.dtypes import BITS
from tl_lint.targets.hardware import Core, Memory
from tl_lint.targets.operations import OpKind, OpSpec, signature
from tl_lint.targets.toolchain import BackEnd

# pto-isa: the type asserts of include/pto/npu/a2a3/TMatmul.hpp, and CheckMadValid in a5/TMatmul.hpp.
# docs/api_docs/T.gemm_v0.md gives the same pairs for `ascendc`.
ACCUMULATOR = {
    **dict.fromkeys(("float16", "bfloat16", "float32", "e4m3_float8", "e5m2_float8"), "float32"),
    "int8": "int32",
}
ACCUMULATOR_DTYPES = frozenset(ACCUMULATOR.values())
UNVERIFIED_INPUTS = frozenset({"int4"})
A5_ONLY_INPUTS = frozenset({"e4m3_float8", "e5m2_float8"})
_INPUTS_BEFORE_A5 = tuple(name for name in ACCUMULATOR if name not in A5_ONLY_INPUTS)

# What L0C converts to on its way out: catlass, include/catlass/gemm/tile/copy_l0c_to_gm.hpp. The other conversions
# there need a quantisation scale, which `T.copy` cannot give.
STORES_FROM_L0C = {"float32": ("float16", "bfloat16", "float32"), "int32": ("int32",)}

# The cases of AscendCopy::Lower in src/op/ascend.cc. L0C to UB and UB to L1 go through a hidden GM workspace.
COPY_TARGETS = {
    Memory.GM: (Memory.UB, Memory.L1),
    Memory.UB: (Memory.GM, Memory.UB, Memory.L1),
    Memory.L1: (Memory.L0A, Memory.L0B),
    Memory.L0A: (),
    Memory.L0B: (),
    Memory.L0C: (Memory.GM, Memory.UB),
}

# The products of the other two dialects. Their first three parameters are A, B and C too.
OTHER_PRODUCTS = frozenset({"gemm", "npuir_dot"})

K_STEP = 128  # of `gemm_v0`, unless `kL0Size` is given


def fractal_depth(dtype: str) -> int:
    return 256 // BITS[dtype]


# The memories are the argument types in src/tl_templates/{ascend,pto}/common.h.
_GEMM = OpSpec(
    "gemm_v0",
    "C += A @ B, from L1, in steps of K",
    signature("A:r B:r C:w transpose_A=False transpose_B=False init=False + kL0Size n_actual"),
    OpKind.GEMM,
    "tilelang/language/ascend.py",
    core=Core.CUBE,
    pipe="m",
    adds_unless="init",
    computes="@",
    dtypes={each: tuple(ACCUMULATOR) if each is BackEnd.PTO_A5 else _INPUTS_BEFORE_A5 for each in BackEnd},
    memories={"A": (Memory.L1,), "B": (Memory.L1,), "C": (Memory.L0C,)},
)
OPERATIONS = (
    OpSpec(
        "copy",
        "Moves a tile from one buffer to another",
        signature("src:r dst:w enable_relu=False transpose=False pad_value=None + tmp:w unit_flag real_k real_n"),
        OpKind.COPY,
        "tilelang/language/copy.py",
        is_transfer=True,
        computes="copy",
    ),
    _GEMM,
    _GEMM.like(
        "mma",
        "C += A @ B, from L0A and L0B",
        signature=signature("A:r B:r C:w init=False + n_actual unit_flag k_actual"),
        source="tilelang/language/customize.py",
        memories={"A": (Memory.L0A,), "B": (Memory.L0B,), "C": (Memory.L0C,)},
    ),
)
