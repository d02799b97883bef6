"""Changes since 0.1.4 that turn an error into correct code. Each rests on the text of its merged pull request."""

from tl_lint.base.compiler_version import Version

GEMM_SPLITS_N: Version = (0, 1, 4, 1312)  # on `ascendc`, unless B is transposed
GEMM_N_STEP = 128
OUTPUTS_COUNT_DECLARED: Version = (0, 1, 4, 1449)  # a negative `out_idx` ignores hidden workspaces
PROGRESSION_COUNTS_ITSELF: Version = (0, 1, 4, 1585)
GEMM_PADS_DEPTH: Version = (0, 1, 4, 1723)  # on `ascendc`

# The file, and the pattern in it, by which a checkout shows that it has a change.
LANDMARKS = {
    GEMM_SPLITS_N: ("src/tl_templates/ascend/common.h", r"\bnTile\b"),
    PROGRESSION_COUNTS_ITSELF: ("language/ascend_tile.py", r"def arith_progression\([^)]*\bcount\b[^),]*="),
}
