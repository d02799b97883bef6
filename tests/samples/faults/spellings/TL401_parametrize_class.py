"""Fused multiply-add over three float32 matrices."""

import pytest
import tilelang
import tilelang.language as T
import torch

PASS_CONFIGS = {tilelang.PassConfigKey.TL_ASCEND_AUTO_SYNC: True}


@tilelang.jit(out_idx=[-1], pass_configs=PASS_CONFIGS)
def fused_mul_add(height, width, tile_h, tile_w):
    col_tiles = width // tile_w
    rows = tile_h // 2

    @T.prim_func
    def main(
        X: T.Tensor((height, width), "float32"),
        Gain: T.Tensor((height, width), "float32"),
        Shift: T.Tensor((height, width), "float32"),
        Y: T.Tensor((height, width), "float32"),
    ):
        with T.Kernel((height // tile_h) * col_tiles, is_npu=True) as (cid, vid):
            top = (cid // col_tiles) * tile_h + vid * rows
            left = (cid % col_tiles) * tile_w
            x_ub = T.alloc_ub((rows, tile_w), "float32")
            gain_ub = T.alloc_ub((rows, tile_w), "float32")
            shift_ub = T.alloc_ub((rows, tile_w), "float32")  # FAULT
            with T.Scope("V"):
                T.copy(X[top, left], x_ub)
                T.copy(Gain[top, left], gain_ub)
                T.copy(Shift[top, left], shift_ub)
                T.tile.mul(x_ub, x_ub, gain_ub)
                T.tile.add(x_ub, x_ub, shift_ub)
                T.copy(x_ub, Y[top, left])

    return main


@pytest.mark.parametrize("sizes", [(512, 1280, 128, 320)])
class TestKernel:
    def test_result(self, sizes):
        kernel = fused_mul_add(*sizes)
        x = torch.randn(512, 1280).npu()
        gain = torch.randn(512, 1280).npu()
        shift = torch.randn(512, 1280).npu()
        torch.testing.assert_close(kernel(x, gain, shift), x * gain + shift, rtol=1e-4, atol=1e-4)
