"""The sum of each row."""

import tilelang
import tilelang.language as T

pass_configs = {
    tilelang.PassConfigKey.TL_ASCEND_AUTO_SYNC: True,
    tilelang.PassConfigKey.TL_ASCEND_AUTO_CV_COMBINE: True,
}


@tilelang.jit(out_idx=[1], pass_configs=pass_configs)
def _row_total(M, N, block_M):
    rows = block_M // 2

    @T.prim_func
    def main(
        X: T.Tensor((M, N), "float32"),  # type: ignore
        Y: T.Tensor((M,), "float32"),  # type: ignore
    ):
        with T.Kernel(M // block_M, is_npu=True) as (cid, vid):
            top = cid * block_M + vid * rows
            x = T.alloc_ub((rows, N), "float32")
            y = T.alloc_ub((rows,), "float32")
            T.copy(X[top, 0], x)
            T.reduce_sum(x, y, dim=-1)
            T.copy(y, Y[top : top + rows])

    return main


def row_total_host(tensors):
    return [_row_total(*each.shape, 16)(each) for each in tensors]
