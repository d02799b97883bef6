"""Right programs in the Ascend 950 dialect, lazy and eager, for tests to edit. Each checks its own result."""

from typing import NamedTuple


class Edited(NamedTuple):
    """A program with some changes. `changes` alternates the text to find and its replacement."""

    program: str
    changes: tuple[str, ...]

    @property
    def text(self):
        text = PROGRAMS[self.program]
        for old, new in zip(self.changes[::2], self.changes[1::2], strict=True):
            assert old in text, old
            text = text.replace(old, new)
        return text


def edit(program, *changes):
    return Edited(program, changes)


SCALE = """\
import tilelang
import tilelang.ascend.language as T
import torch

CORES = 4


@tilelang.jit(out_idx=[-1])
def scale(rows, width, band=8, dtype="float32"):
    @T.prim_func
    def main(X: T.Tensor((rows, width), dtype), G: T.Tensor((width,), dtype), Y: T.Tensor((rows, width), dtype)):
        with T.Kernel(CORES) as core:
            x_ub = T.alloc_shared((band, width), dtype)
            y_ub = T.alloc_shared((band, width), dtype)
            g_ub = T.alloc_shared((width,), dtype)
            T.copy(G, g_ub)
            for job in T.Persistent([T.ceildiv(rows, band)], CORES, core):
                T.copy(X[job * band, 0], x_ub)
                with T.SimtVF(threads=256):
                    for i, j in T.Parallel(band, width):
                        y_ub[i, j] = x_ub[i, j] * g_ub[j]
                T.copy(y_ub, Y[job * band, 0])

    return main


if __name__ == "__main__":
    kernel = scale(128, 256)
    x = torch.randn(128, 256).npu()
    g = torch.randn(256).npu()
    torch.testing.assert_close(kernel(x, g), x * g)
"""

AXPY = """\
import tilelang
import torch
from tilelang.ascend import language as T
from tilelang.ascend.language import simd as S


@tilelang.jit
def axpy(x, y, alpha, tile: int = 1024, cores: int = 4, stages: int = 2):
    n = T.const("n")
    x: T.Tensor[(n,), T.float32]
    y: T.Tensor[(n,), T.float32]
    alpha: T.float32
    out = T.empty((n,), T.float32)

    with T.Kernel(cores) as core:
        x_ub = T.alloc_shared((tile,), T.float32)
        y_ub = T.alloc_shared((tile,), T.float32)
        o_ub = T.alloc_shared((tile,), T.float32)
        T.annotate_buffer_versions({x_ub: stages, y_ub: stages, o_ub: stages})
        for part in T.Persistent([T.ceildiv(n, tile)], cores, core, num_stages=stages):
            T.copy(x[part * tile], x_ub)
            T.copy(y[part * tile], y_ub)
            with T.SimdVF():
                mask = S.pset(32)
                for v in range(tile // 64):
                    scaled = S.vmuls(S.vld(x_ub[v * 64]), alpha, mask)
                    S.vsts(o_ub[v * 64], S.vadd(scaled, S.vld(y_ub[v * 64]), mask), mask)
            T.copy(o_ub, out[part * tile])

    return out


def forward(x, y):
    return axpy(x, y, 2.0)


if __name__ == "__main__":
    a = torch.randn(65536).npu()
    b = torch.randn(65536).npu()
    torch.testing.assert_close(forward(a, b), 2 * a + b)
"""

MATMUL = """\
import tilelang
import tilelang.ascend.language as T
import torch


def matmul(M, N, K, BM=64, BN=64, BK=64, dtype="bfloat16", accum="float32"):
    @T.prim_func
    def main(A: T.Tensor((M, K), dtype), B: T.Tensor((N, K), dtype), C: T.Tensor((M, N), accum)):
        with T.Kernel((M // BM) * (N // BN)) as bx:
            m, n = bx // (N // BN), bx % (N // BN)
            a_l1 = T.alloc_l1((BM, BK), dtype)
            b_l1 = T.alloc_l1((BN, BK), dtype)
            acc = T.alloc_l0c((BM, BN), accum)
            for k in T.Pipelined(K // BK, num_stages=2):
                T.copy(A[m * BM, k * BK], a_l1)
                T.copy(B[n * BN, k * BK], b_l1)
                T.gemm(a_l1, b_l1, acc, transpose_B=True, clear_accum=k == 0)
            T.copy(acc, C[m * BM, n * BN])

    return main


if __name__ == "__main__":
    M, N, K = 128, 256, 256
    kernel = tilelang.compile(matmul(M, N, K), out_idx=-1, target="ascend")
    a = torch.randn(M, K, dtype=torch.bfloat16).npu()
    b = torch.randn(N, K, dtype=torch.bfloat16).npu()
    torch.testing.assert_close(kernel(a, b).float(), a.float() @ b.float().T, rtol=1e-2, atol=1e-1)
"""

ONE_PRODUCT = """\
import tilelang
import torch
from tilelang.ascend import language as T


@tilelang.jit(target="asc")
def product(a, b):
    M, N, K = T.const("M N K")
    a: T.Tensor((M, K), T.float16)
    b: T.Tensor((N, K), T.float16)
    c = T.empty((M, N), T.float32)

    with T.Kernel(1):
        a_l1 = T.alloc_l1((M, K), T.float16)
        b_l1 = T.alloc_l1((N, K), T.float16)
        a_l0 = T.alloc_l0a((M, K), T.float16)
        b_l0 = T.alloc_l0b((N, K), T.float16)
        acc = T.alloc_l0c((M, N), T.float32)
        T.copy(a, a_l1)
        T.copy(b, b_l1)
        T.copy(a_l1, a_l0)
        T.copy(b_l1, b_l0)
        T.gemm(a_l0, b_l0, acc, transpose_B=True, clear_accum=True)
        T.copy(acc, c)

    return c


if __name__ == "__main__":
    p = torch.randn(128, 32).half().npu()
    q = torch.randn(256, 32).half().npu()
    torch.testing.assert_close(product(p, q).float(), p.float() @ q.float().T, rtol=1e-2, atol=1e-1)
"""

LINEAR_RELU = """\
import tilelang
import tilelang.ascend.language as T
import torch


@tilelang.jit
def linear_relu(x, w, y, tile: int = 64, cores: int = 2):
    tokens = T.dynamic("tokens")
    features, depth = T.const("features, depth")
    x: T.Tensor[(tokens, depth), T.bfloat16]
    w: T.Tensor[(features, depth), T.bfloat16]
    y: T.Tensor[(tokens, features), T.float32]

    with T.MixedKernel(cores, sids=2) as (core, sid):
        x_l1 = T.alloc_l1((tile, tile), T.bfloat16)
        w_l1 = T.alloc_l1((tile, tile), T.bfloat16)
        acc = T.alloc_l0c((tile, tile), T.float32)
        y_ub = T.alloc_shared((tile // 2, tile), T.float32)
        for row, col in T.Persistent([T.ceildiv(tokens, tile), features // tile], cores, core):
            for k in T.serial(depth // tile):
                T.copy(x[row * tile, k * tile], x_l1)
                T.copy(w[col * tile, k * tile], w_l1)
                T.gemm(x_l1, w_l1, acc, transpose_B=True, clear_accum=(k == 0))
            T.dual_copy(acc, y_ub)
            with T.SimtVF(threads=128):
                for i, j in T.Parallel(tile // 2, tile):
                    y_ub[i, j] = T.max(y_ub[i, j], 0.0)
            T.copy(y_ub, y[row * tile + sid * (tile // 2), col * tile])


def forward(x, w):
    y = torch.empty(x.shape[0], w.shape[0], dtype=torch.float32, device=x.device)
    linear_relu(x, w, y)
    return y


if __name__ == "__main__":
    a = torch.randn(256, 192, dtype=torch.bfloat16, device="npu")
    b = torch.randn(128, 192, dtype=torch.bfloat16, device="npu")
    torch.testing.assert_close(forward(a, b), (a.float() @ b.float().T).relu(), rtol=1e-2, atol=1e-1)
"""

BY_HAND = """\
import tilelang
import tilelang.ascend.language as T
import torch


@tilelang.jit(out_idx=[1], pass_configs={"tl.enable_auto_schedule": False})
def negate(length, cores=4, tile=512):
    trips = length // cores // tile

    @T.prim_func
    def main(X: T.Tensor((length,), T.float32), Y: T.Tensor((length,), T.float32)):
        with T.Kernel(cores) as core:
            x_ub = T.alloc_shared((tile,), T.float32)
            y_ub = T.alloc_shared((tile,), T.float32)
            T.ascend_set_flag("V_MTE2", 0)
            T.ascend_set_flag("MTE3_V", 1)
            for t in T.serial(trips):
                start = (core * trips + t) * tile
                T.ascend_wait_flag("V_MTE2", 0)  # the input is free
                T.copy(X[start : start + tile], x_ub)
                T.ascend_set_flag("MTE2_V", 2)
                T.ascend_wait_flag("MTE2_V", 2)
                T.ascend_wait_flag("MTE3_V", 1)  # the output is free
                with T.SimdVF():
                    for v in T.serial(tile // 64):
                        T.simd.vsts(y_ub[v * 64], T.simd.vneg(T.simd.vld(x_ub[v * 64])))
                T.ascend_set_flag("V_MTE2", 0)  # frees the input
                T.ascend_set_flag("V_MTE3", 3)
                T.ascend_wait_flag("V_MTE3", 3)
                T.copy(y_ub, Y[start : start + tile])
                T.ascend_set_flag("MTE3_V", 1)  # frees the output
            T.ascend_wait_flag("V_MTE2", 0)
            T.ascend_wait_flag("MTE3_V", 1)

    return main


if __name__ == "__main__":
    x = torch.randn(8192).npu()
    torch.testing.assert_close(negate(8192)(x), -x)
"""

TWO_CORES_BY_HAND = """\
import tilelang
import tilelang.ascend.language as T
import torch


@tilelang.jit
def doubled_product(a, b):
    T.annotate_pass_configs({tilelang.PassConfigKey.TL_ENABLE_AUTO_SCHEDULE: False})
    a: T.Tensor((64, 64), T.float16)
    b: T.Tensor((64, 64), T.float16)
    c = T.empty((64, 64), T.float32)

    with T.Kernel(1):
        a_l1 = T.alloc_l1((64, 64), T.float16)
        b_l1 = T.alloc_l1((64, 64), T.float16)
        a_l0 = T.alloc_l0a((64, 64), T.float16)
        b_l0 = T.alloc_l0b((64, 64), T.float16)
        acc = T.alloc_l0c((64, 64), T.float32)
        c_ub = T.alloc_shared((32, 64), T.float32)
        with T.Cube():
            T.copy(a, a_l1)
            T.copy(b, b_l1)
            T.ascend_set_flag("MTE2_MTE1", 0)
            T.ascend_wait_flag("MTE2_MTE1", 0)
            T.copy(a_l1, a_l0)
            T.copy(b_l1, b_l0)
            T.ascend_set_flag("MTE1_M", 0)
            T.ascend_wait_flag("MTE1_M", 0)
            T.gemm(a_l0, b_l0, acc, transpose_B=True, clear_accum=True)
            T.ascend_set_flag("M_FIX", 0)
            T.ascend_wait_flag("M_FIX", 0)
            T.dual_copy(acc, c_ub)
            T.ascend_cross_core_set_flag(4, "PIPE_FIX", 5)
            T.ascend_cross_core_set_flag(4, "PIPE_FIX", 21)
        with T.Vector() as sid:
            T.ascend_cross_core_wait_flag(4, "PIPE_V", 5)
            with T.SimtVF(threads=128):
                for i, j in T.Parallel(32, 64):
                    c_ub[i, j] = c_ub[i, j] * 2.0
            T.ascend_set_flag("V_MTE3", 0)
            T.ascend_wait_flag("V_MTE3", 0)
            T.copy(c_ub, c[sid * 32, 0])

    return c


if __name__ == "__main__":
    p, q = torch.randn(64, 64).half().npu(), torch.randn(64, 64).half().npu()
    torch.testing.assert_close(doubled_product(p, q), 2 * p.float() @ q.float().T, rtol=1e-2, atol=1e-1)
"""

SPLIT_K = """\
import tilelang
import tilelang.ascend.language as T
import torch


@tilelang.jit
def split_k(M, N, K, splits):
    @T.prim_func
    def main(A: T.Tensor((M, K), "float16"), B: T.Tensor((N, K), "float16"), C: T.Tensor((M, N), "float32")):
        with T.Kernel(splits) as part:
            a_l1 = T.alloc_l1((M, K // splits), "float16")
            b_l1 = T.alloc_l1((N, K // splits), "float16")
            acc = T.alloc_l0c((M, N), "float32")
            T.copy(A[0, part * (K // splits)], a_l1)
            T.copy(B[0, part * (K // splits)], b_l1)
            T.gemm(a_l1, b_l1, acc, transpose_B=True, clear_accum=True)
            T.set_atomic("add", "float32")
            T.copy(acc, C)
            T.set_atomic_none()

    return main


def forward(a, b):
    c = torch.zeros(a.shape[0], b.shape[0], dtype=torch.float32, device="npu")
    split_k(a.shape[0], b.shape[0], a.shape[1], 4)(a, b, c)
    return c


if __name__ == "__main__":
    p, q = torch.randn(64, 256).half().npu(), torch.randn(32, 256).half().npu()
    torch.testing.assert_close(forward(p, q), p.float() @ q.float().T, rtol=1e-2, atol=1e-1)
"""

SOFTMAX = """\
import tilelang
import tilelang.ascend.language as T
import torch


@tilelang.jit(target="ascend")
def softmax(x, band: int = 4):
    rows, width = T.const("rows, width")
    x: T.Tensor((rows, width), "float32")
    y = T.empty((rows, width), "float32")

    with T.Kernel(rows // band) as bx:
        x_ub = T.alloc_shared((band, width), "float32")
        T.copy(x[bx * band : (bx + 1) * band, :], x_ub)
        with T.SimtVF(threads=128):
            values = T.alloc_fragment((band, width), "float32")
            top = T.alloc_fragment((band,), "float32")
            total = T.alloc_fragment((band,), "float32")
            T.copy(x_ub, values)
            T.reduce_max(values, top, dim=1)
            for i, j in T.Parallel(band, width):
                values[i, j] = T.exp(values[i, j] - top[i])
            T.reduce_sum(values, total, dim=1)
            for i, j in T.Parallel(band, width):
                x_ub[i, j] = values[i, j] / total[i]
        T.copy(x_ub, y[bx * band : (bx + 1) * band, :])

    return y


if __name__ == "__main__":
    logits = torch.randn(32, 256).npu()
    torch.testing.assert_close(softmax(logits), logits.softmax(1))
"""

ROW_SUMS = """\
import tilelang
import tilelang.ascend.language as T
import torch


@tilelang.jit(out_idx=-1)
def row_sums(rows, width, chunk=256):
    @T.prim_func
    def main(X: T.Tensor((rows, width), T.float32), Y: T.Tensor((rows,), T.float32)):
        with T.Kernel(rows // 8) as bx:
            x_ub = T.alloc_shared((8, chunk), T.float32)
            sums = T.alloc_shared((8,), T.float32)
            with T.SimtVF(threads=32):
                T.fill(sums, 0.0)
            for c in T.serial(width // chunk):
                T.copy(X[bx * 8, c * chunk], x_ub)
                with T.SimtVF(threads=128):
                    acc = T.alloc_reducer((8,), T.float32, op="sum")
                    part = T.alloc_fragment((8,), T.float32)
                    T.reducer_init(acc)
                    for i, j in T.Parallel(8, chunk):
                        T.reducer_update(acc[i], x_ub[i, j])
                    T.finalize_reducer(acc, part)
                    for i in T.Parallel(8):
                        sums[i] = sums[i] + part[i]
            T.copy(sums, Y[bx * 8])

    return main


if __name__ == "__main__":
    x = torch.randn(32, 1024).npu()
    torch.testing.assert_close(row_sums(32, 1024)(x), x.sum(1), rtol=1e-3, atol=1e-3)
"""

NARROW = """\
import tilelang
import torch
from tilelang.ascend import language as T


@tilelang.jit
def narrow_asc(x, y, cores: int):
    rows = T.dynamic("rows")
    width = T.const("width")
    x: T.Tensor[(rows, width), T.float32]
    y: T.Tensor[(rows, width), T.bfloat16]

    with T.Kernel(cores) as core:
        x_ub = T.alloc_shared((width,), T.float32)
        y_ub = T.alloc_shared((width,), T.bfloat16)
        for row in T.Persistent([rows], cores, core, group_size=1):
            T.copy(x[row, 0], x_ub)
            with T.SimdVF():
                for col in T.serial(0, width, 64):
                    T.simd.vsts(y_ub[col], T.simd.vcvt(T.simd.vld(x_ub[col]), T.bfloat16), dist="PK_B32")
            T.copy(y_ub, y[row, 0])


def is_ascend():
    return hasattr(torch, "npu") and torch.npu.is_available()


def narrow(x):
    y = torch.empty_like(x, dtype=torch.bfloat16)
    if is_ascend():
        narrow_asc(x, y, cores=8)
    else:
        from twins import narrow_cuda

        narrow_cuda(x.contiguous(), y)
    return y


if __name__ == "__main__":
    data = torch.randn(48, 512, device="npu")
    torch.testing.assert_close(narrow(data), data.bfloat16())
"""

HISTOGRAM = """\
import tilelang
import tilelang.ascend.language as T
import torch


@tilelang.jit
def count(ids, counts):
    n, bins = T.const("n, bins")
    ids: T.Tensor((n,), T.int32)
    counts: T.Tensor((bins,), T.int32)

    with T.Kernel(n // 1024) as bx:
        with T.SimtVF(threads=256):
            for i in T.Parallel(1024):
                T.atomic_add(counts[ids[bx * 1024 + i]], 1)


def histogram(ids):
    counts = torch.zeros(16, dtype=torch.int32, device=ids.device)
    count(ids, counts)
    return counts


if __name__ == "__main__":
    values = torch.randint(0, 16, (4096,), dtype=torch.int32)
    torch.testing.assert_close(histogram(values.npu()).cpu().long(), (values[:, None] == torch.arange(16)).sum(0))
"""

PROGRAMS = {name.lower(): text for name, text in dict(globals()).items() if name.isupper()}
