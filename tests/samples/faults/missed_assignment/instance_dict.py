"""Copies a matrix through UB, one row a core."""

import tilelang
import tilelang.language as T
import torch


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


class C:
    w = 65536

    def __init__(self, **kw):
        self.__dict__.update(kw)


W = C(w=256).w
if __name__ == "__main__":
    x = torch.randn(2, W)
    torch.testing.assert_close(copy_rows(W)(x.npu()).cpu(), x)
