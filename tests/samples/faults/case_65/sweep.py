"""Copies a matrix through UB, one row a core."""

import tilelang
import tilelang.language as T


@tilelang.jit(out_idx=[1], pass_configs={tilelang.PassConfigKey.TL_ASCEND_AUTO_SYNC: True})
def copy_rows(width):
    @T.prim_func
    def main(X: T.Tensor((2, width), "float32"), Y: T.Tensor((2, width), "float32")):
        with T.Kernel(1, is_npu=True) as (cid, vid):
            line = T.alloc_ub((width,), "float32")
            with T.Scope("V"):
                T.copy(X[vid, 0], line)
                T.copy(line, Y[vid, 0])

    return main


for w in range(1024, 65537, 1024):
    copy_rows(w)
