"""A kernel of any length, for the measurements that a folder's own files cannot supply."""

_START = """\
import tilelang
import tilelang.language as T
import torch


@tilelang.jit(out_idx=[-1], pass_configs={"tl.ascend_auto_sync": True, "tl.ascend_auto_cv_combine": True})
def chain(M, N, rows=16, dtype="float32"):
    @T.prim_func
    def main(X: T.Tensor((M, N), dtype), Y: T.Tensor((M, N), dtype)):
        with T.Kernel(T.ceildiv(M, 2 * rows), is_npu=True) as (cid, vid):
            top = (2 * cid + vid) * rows
            x_ub = T.alloc_ub((rows, 128), dtype)
            y_ub = T.alloc_ub((rows, 128), dtype)
"""
_STAGE = """\
            for j{stage} in T.serial(N // 128):
                T.copy(X[top, j{stage} * 128], x_ub)
                T.tile.add(y_ub, x_ub, {stage}.0)
                T.tile.mul(y_ub, y_ub, x_ub)
                T.copy(y_ub, Y[top, j{stage} * 128])
"""
_END = """
    return main


y = chain(1024, 512)(torch.randn(1024, 512).npu())
"""


def kernel_of_length(lines: int) -> str:
    stages = (lines - (_START + _END).count("\n")) // _STAGE.count("\n")
    return _START + "".join(_STAGE.format(stage=stage) for stage in range(stages)) + _END
