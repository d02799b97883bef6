"""The larger of two tensors, element by element."""

import tilelang as tl
import tilelang.language as T

pass_configs = {
    tl.PassConfigKey.TL_ASCEND_AUTO_SYNC: True,
    tl.PassConfigKey.TL_ASCEND_AUTO_CV_COMBINE: True,
}


@tl.jit(out_idx=[-1], pass_configs=pass_configs)
def larger(M, N, block_M, dtype="float"):
    rows = block_M // 2

    @T.prim_func
    def main(
        A: T.Tensor((M, N), dtype),  # type: ignore
        B: T.Tensor((M, N), dtype),  # type: ignore
        C: T.Tensor((M, N), dtype),  # type: ignore
    ):
        with T.Kernel(M // block_M, is_npu=True) as (cid, vid):
            top = cid * block_M + vid * rows
            a = T.alloc_ub((rows, N), dtype)
            b = T.alloc_ub((rows, N), dtype)
            T.copy(A[top, 0], a)
            T.copy(B[top, 0], b)
            T.tile.max(a, a, b)
            T.copy(a, C[top, 0])

    return main
