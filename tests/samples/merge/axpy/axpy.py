"""alpha * a + b. The factory has no decorator, and the file is a script too."""

import argparse

import tilelang
import tilelang.language as T
import torch

tilelang.disable_cache()

parser = argparse.ArgumentParser()
parser.add_argument("--rows", type=int, default=32)
options, _ = parser.parse_known_args()

pass_configs = {
    tilelang.PassConfigKey.TL_ASCEND_AUTO_SYNC: True,
    tilelang.PassConfigKey.TL_ASCEND_AUTO_CV_COMBINE: True,
}
_kernels = {}


def _build(M, N, alpha, dtype, block_M=16):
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
            T.tile.mul(a, a, alpha)
            T.tile.add(a, a, b)
            T.copy(a, C[top, 0])

    return main


_compile = tilelang.jit(out_idx=[2], pass_configs=pass_configs)(_build)


def axpy_forward(a, b, alpha=2.0):
    key = (*a.shape, alpha, str(a.dtype).removeprefix("torch."))
    if key not in _kernels:
        _kernels[key] = _compile(*key)
    return _kernels[key](a, b)


if __name__ == "__main__":
    ones = torch.ones(options.rows, 64).npu()
    assert axpy_forward(ones, ones).cpu().eq(3).all()
    print("Test Passed!")
