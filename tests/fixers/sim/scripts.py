"""Kernel scripts in the styles that people write them, and helpers that convert them."""

import ast
from textwrap import dedent

from tests.harness import document_of
from tl_lint.fixers import convert_for_simulator
from tl_lint.rules import Example

MATCH = "KERNEL OUTPUT MATCH!"

HEAD = """\
import tilelang
import tilelang.language as T
import torch

CONFIGS = {tilelang.PassConfigKey.TL_ASCEND_AUTO_SYNC: True, tilelang.PassConfigKey.TL_ASCEND_AUTO_CV_COMBINE: True}
"""

SCALE = (
    HEAD
    + '''\
FACTOR = 2.0


@T.macro
def multiply(row):
    T.tile.mul(row, row, FACTOR)


@tilelang.jit(out_idx=[-1], pass_configs=CONFIGS)
def scale(M, N, dtype="float"):
    """Doubles a matrix."""
    blocks = M // 2

    @T.prim_func
    def main(X: T.Tensor((M, N), dtype), Y: T.Tensor((M, N), dtype)):
        with T.Kernel(blocks, is_npu=True) as (cid, vid):
            # 每个向量核处理一行
            row = T.alloc_ub((N,), dtype)
            T.copy(X[cid * 2 + vid, 0], row)
            multiply(row)  # in place
            T.copy(row, Y[cid * 2 + vid, 0])

    return main


'''
)

PLAIN = """\
M, N = 8, 64
kernel = scale(M, N)
x = torch.randn(M, N).npu()
y = kernel(x)
torch.npu.synchronize()
torch.testing.assert_close(y.cpu(), x.cpu() * 2, rtol=1e-3, atol=1e-4)
print("Kernel Output Match!")
"""

GEMM = (
    HEAD
    + """

@tilelang.jit(out_idx=[-1], pass_configs=CONFIGS)
def matmul(M, N, K, dtype="float16", accumulator="float16"):
    @T.prim_func
    def main(A: T.Tensor((M, K), dtype), B: T.Tensor((K, N), dtype), C: T.Tensor((M, N), dtype)):
        with T.Kernel(1, is_npu=True) as (cid, _):
            a = T.alloc_L1((M, K), dtype)
            b = T.alloc_L1((K, N), dtype)
            c = T.alloc_L0C((M, N), accumulator)
            T.copy(A[0, 0], a)
            T.copy(B[0, 0], b)
            T.gemm_v0(a, b, c, init=True)
            T.copy(c, C[0, 0])

    return main


if __name__ == "__main__":
    for M, N, K in [(64, 64, 128), (128, 128, 128)]:
        a = torch.randn(M, K).half().npu()
        b = torch.randn(K, N).half().npu()
        c = matmul(M, N, K)(a, b)
        expected = a @ b
        torch.testing.assert_close(c, expected, rtol=1e-2, atol=1e-2)
"""
)

# In place, with a symbolic size and a scalar, behind a wrapper that reshapes.
SHIFT = (
    HEAD
    + """

@tilelang.jit(pass_configs=CONFIGS)
def shift_kernel(width):
    rows = T.symbolic("rows")

    @T.prim_func
    def main(X: T.Tensor((rows, width), "float32"), amount: T.float32):
        with T.Kernel(rows // 2, is_npu=True) as (cid, vid):
            row = T.alloc_ub((width,), "float32")
            T.copy(X[cid * 2 + vid, 0], row)
            T.tile.add(row, row, amount)
            T.copy(row, X[cid * 2 + vid, 0])

    return main


def shift(x, amount):
    shift_kernel(x.shape[-1])(x.view(-1, x.shape[-1]), amount)


def test_shift():
    on_host = torch.randn(2, 3, 64)
    x = on_host.npu()
    shift(x, 0.75)
    torch.testing.assert_close(x.cpu(), on_host + 0.75)
"""
)


def scaled(host):
    return SCALE + dedent(host)


def convert(text, beside=None, **options):
    return convert_for_simulator(document_of(Example(text, "op.py", beside or {})), **options)


def function(generated, name):
    """A top-level function of the script, in `ast.unparse`'s spelling."""
    return next(ast.unparse(each) for each in ast.parse(generated.text).body if getattr(each, "name", "") == name)


def case_of(generated):
    """Everything from the kernel's handle to `main`, in `ast.unparse`'s spelling."""
    text = ast.unparse(ast.parse(generated.text))
    return text[text.index("SIMULATED_KERNEL = ") : text.rindex("def main():")]
