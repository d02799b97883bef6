"""y = (x @ w.T) * scale, with three mistakes that the compiler accepts. `make demo` shows them."""

import tilelang
import tilelang.language as T
import torch

pass_configs = {
    tilelang.PassConfigKey.TL_ASCEND_AUTO_SYNC: True,
    tilelang.PassConfigKey.TL_ASCEND_AUTO_CV_COMBINE: True,
}


@tilelang.jit(out_idx=[-1], pass_configs=pass_configs)
def projection(M, N, K, block_M=128, dtype="float16"):
    @T.prim_func
    def main(X: T.Tensor((M, K), dtype), W: T.Tensor((K, N), dtype), Y: T.Tensor((M, N), dtype)):
        with T.Kernel(T.ceildiv(M, block_M), is_npu=True) as (cid, _):
            x_l1 = T.alloc_L1((block_M, K), dtype)
            w_l1 = T.alloc_L1((K, N), dtype)
            acc = T.alloc_L0C((block_M, N), dtype)
            T.copy(X[cid * block_M, 0], x_l1)
            T.copy(W[0, 0], w_l1)
            T.gemm_v0(x_l1, w_l1, acc, init=True)
            T.copy(acc, Y[cid * block_M, 0])

    return main


@tilelang.jit(out_idx=[-1], pass_configs=pass_configs)
def scale_columns(M, N, rows=32, dtype="float16"):
    @T.prim_func
    def main(Y: T.Tensor((M, N), dtype), S: T.Tensor((N,), dtype), Z: T.Tensor((M, N), dtype)):
        with T.Kernel(T.ceildiv(M, 2 * rows), is_npu=True) as (cid, vid):
            top = (2 * cid + vid) * rows
            y_ub = T.alloc_ub((rows, N), dtype)
            s_ub = T.alloc_ub((rows, N), dtype)
            T.copy(Y[top, 0], y_ub)
            for i in T.serial(rows):
                for j in T.serial(N):
                    s_ub[i, j] = S[j]
            T.tile.mul(y_ub, y_ub, s_ub)
            T.copy(y_ub, Z[top, 0])

    return main


def scaled_projection(x, w, scale):
    (M, K), N = x.shape, w.shape[0]
    y = projection(M, N, K)(x, w.t().contiguous())
    return scale_columns(M, N)(y, scale)


if __name__ == "__main__":
    x, w, scale = torch.randn(4096, 64).half(), torch.randn(128, 64).half(), torch.rand(128).half()
    z = scaled_projection(x.npu(), w.npu(), scale.npu())
    torch.testing.assert_close(z.cpu().float(), (x.float() @ w.float().T) * scale.float(), rtol=1e-2, atol=1e-2)
    print("Kernel Output Match!")
