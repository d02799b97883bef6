"""Kernels for the Ascend 950. tests/samples/generated/ascend950 has the compiler's source for each."""

from textwrap import dedent, indent

_SCRIPT = """\
import tilelang
import tilelang.ascend.language as T


@tilelang.jit(target={target!r})
def build():
    @T.prim_func
    def main(X: T.Tensor((8192, 256), {dtype!r}), I: T.Tensor((8192,), "int32"), Y: T.Tensor((8192, 256), "float32")):
        with T.Kernel(32) as core:
{body}

    return main


build()
"""
_PRODUCT = """
    a = T.alloc_l1((256, 256), "float16")
    total = T.alloc_l0c((256, 128), "{0}")  {1}
    other = T.alloc_l0c((256, 128), "float32")
    T.copy(X[core * 256, 0], a)
    T.gemm(a, a[:128, :], total, transpose_B=True, clear_accum=True)
    T.gemm(a, a[128:, :], other, transpose_B=True, clear_accum=True)
    T.copy(total, Y[core * 256, 0])
    T.copy(other, Y[core * 256, 128])
"""


def script(body, dtype="float32", target="ascend"):
    return _SCRIPT.format(body=indent(dedent(body).strip("\n"), " " * 12), dtype=dtype, target=target)


# A comment names the finding that belongs on its line.
KERNELS = {
    "scalar_load": script("""
        row = T.alloc_shared((256,), "float32")
        for i in T.serial(256):
            row[i] = X[core, i]  # TL801
        T.copy(row, Y[core, :])
    """),
    "scalar_update": script("""
        for i in T.serial(256):
            Y[core, i] = Y[core, i] * 2.0  # TL801
    """),
    "threads_in_gm": script("""
        with T.SimtVF(threads=128):
            for i, j in T.Parallel(256, 256):
                Y[core * 256 + i, j] = X[I[core * 256 + i], j] * 2.0
    """),
    "row_look_ups": script("""
        rows = T.alloc_shared((8, 256), "float32")
        for task in T.Persistent([1024], 32, core, num_stages=2):
            T.copy(X[I[task], 0], rows)
            T.copy(rows, Y[task * 8, 0])
    """),
    "short_copies": script("""
        piece = T.alloc_shared((8,), "float32")
        for i in T.serial(256):
            for j in T.serial(32):
                T.copy(X[core * 256 + i, j * 8], piece)  # TL802
                T.copy(piece, Y[core * 256 + i, j * 8])
    """),
    "half_accumulator": script(_PRODUCT.format("float16", "# TL804"), "float16"),
    "two_accumulators": script(_PRODUCT.format("float32", ""), "float16"),
}
