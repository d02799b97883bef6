"""Softmax over the rows of a float32 matrix. A first draft, with three mistakes."""

import tilelang
import tilelang.language as T

pass_configs = {
    tilelang.PassConfigKey.TL_ASCEND_AUTO_SYNC: True,
    tilelang.PassConfigKey.TL_ASCEND_AUTO_CV_COMBINE: True,
    tilelang.PassConfigKey.TL_ASCEND_MEMORY_PLANNING: True,
}


@tilelang.jit(out_idx=[1], pass_configs=pass_configs)
def softmax_kernel(M, N, rows=32):
    @T.prim_func
    def main(X: T.Tensor((M, N), "float32"), Y: T.Tensor((M, N), "float32")):
        with T.Kernel(T.ceildiv(M, 2 * rows), is_npu=True) as (cid, vid):
            top = (2 * cid + vid) * rows
            tile = T.alloc_ub((rows, N), "float32")
            per_row = T.alloc_ub((rows, 1), "float32")
            spread = T.alloc_ub((rows, N), "float32")

            T.copy(X[top, 0], tile)
            T.tile.exp(tile, tile)
            T.reduce_sum(tile, per_row, dim=-1)
            T.tile.broadcast(spread, per_row)
            T.tile.div(tile, tile, spread)
            T.copy(tile, Y[top, 0])

    return main


def softmax(x):
    return softmax_kernel(*x.shape)(x).contiguous()
