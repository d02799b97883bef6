"""Changes since 0.1.4 that turn an error into correct code. Each rests on the text of its merged pull request."""

from tl_lint.base.compiler_version import Version

GEMM_SPLITS_N: Version = (0, 1, 4, 1312)  # on `ascendc`, unless B is transposed
GEMM_N_STEP = 128
STORES_PRINT_VALUE_FIRST: Version = (0, 1, 4, 1364)  # on `ascendc`
GEMM_FINDS_SHORT_STEP: Version = (0, 1, 4, 1387)  # on `pto`
GEMM_STEPS_BY_DTYPE: Version = (0, 1, 4, 1401)  # on `ascendc`
OUTPUTS_COUNT_DECLARED: Version = (0, 1, 4, 1449)  # a negative `out_idx` ignores hidden workspaces
PROGRESSION_COUNTS_ITSELF: Version = (0, 1, 4, 1585)
GEMM_PADS_DEPTH: Version = (0, 1, 4, 1723)  # on `ascendc`
HALF_SUMS_WIDEN: Version = (0, 1, 4, 1724)  # a float16 `reduce_sum` works in float32

# The file, and the pattern in it, by which a checkout shows that it has a change.
LANDMARKS = {
    GEMM_SPLITS_N: ("src/tl_templates/ascend/common.h", r"nTile\b(?<!\wnTile)"),  # `\b` in front is slow
    PROGRESSION_COUNTS_ITSELF: ("language/ascend_tile.py", r"def arith_progression\([^)]*\bcount\b[^),]*="),
}
