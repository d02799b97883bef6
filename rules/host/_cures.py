"""The kernel-side form of what wrappers most often do on the NPU. Tests run both forms and compare the results."""

from textwrap import dedent

from .._rule import Cure, Example
from ._examples import IMPORTS, beside_kernel

_JIT = '@tilelang.jit(out_idx=[-1], pass_configs={"tl.ascend_auto_sync": True, "tl.ascend_auto_cv_combine": True})'
_PRODUCT = """
    def product(M, N, K):
        @T.prim_func
        def main(X: T.Tensor((M, K), "float16"), W: T.Tensor({shape}, "float16"), Y: T.Tensor((M, N), "float32")):
            with T.Kernel(T.ceildiv(M, 64), is_npu=True) as (cid, _):
                x_l1 = T.alloc_L1((64, K), "float16")
                w_l1 = T.alloc_L1({shape}, "float16")
                acc = T.alloc_L0C((64, N), "float32")
                T.copy(X[cid * 64, 0], x_l1)
                T.copy(W[0, 0], w_l1)
                T.gemm_v0(x_l1, w_l1, acc, {switch}init=True)
                T.copy(acc, Y[cid * 64, 0])

        return main


    def product_op(x, w):
        return product(len(x), *w.shape)(x, {argument})
"""


def _program(code: str, excerpt: str | None = None) -> Example:
    """`code` starts at the `def` of a factory, whose last parameter is its output."""
    whole = f"{_JIT}\n{dedent(code).strip()}\n"
    return Example(f"{IMPORTS}\n\n{whole}", excerpt=excerpt or whole)


def _cure(title: str, before: str, after: str) -> Cure:
    return Cure(title, beside_kernel(before), _program(after))


_TRANSPOSING = _PRODUCT.format(shape="(K, N)", switch="", argument="w.t().contiguous()")
TRANSPOSE_OPERAND = Cure(
    "For a transposed operand of a product, set `transpose_A` or `transpose_B`",
    _program(_TRANSPOSING, excerpt=_TRANSPOSING[_TRANSPOSING.index("    def product_op") :]),
    _program(_PRODUCT.format(shape="(N, K)", switch="transpose_B=True, ", argument="w")),
)

TRANSPOSE_TILE = _cure(
    "For a transpose of the last two dimensions, transpose each tile in UB (on `ascendc`, 16x16 of a 16-bit dtype)",
    """
    def negate_op(x):
        swapped = x.t().contiguous()
        return negate(*swapped.shape, "float16")(swapped)
    """,
    """
    def negate(rows, columns):
        @T.prim_func
        def main(X: T.Tensor((rows, columns), "float16"), Y: T.Tensor((columns, rows), "float16")):
            with T.Kernel(T.ceildiv(rows, 32), is_npu=True) as (cid, vid):
                tile = T.alloc_ub((16, 16), "float16")
                swapped = T.alloc_ub((16, 16), "float16")
                for j in T.serial(T.ceildiv(columns, 16)):
                    T.copy(X[(cid * 2 + vid) * 16, j * 16], tile)
                    T.tile.transpose(swapped, tile)
                    T.tile.mul(swapped, swapped, -1.0)
                    T.copy(swapped, Y[j * 16, (cid * 2 + vid) * 16])

        return main


    def negate_op(x):
        return negate(*x.shape)(x)
    """,
)

TRANSPOSE = _cure(
    "For a transpose of outer dimensions, swap the indexes of the copy",
    """
    def negate_op(x):
        a, b, width = x.shape
        swapped = x.transpose(0, 1).contiguous()
        return negate(b * a, width)(swapped.view(-1, width)).view(b, a, width)
    """,
    """
    def negate(a, b, width):
        @T.prim_func
        def main(X: T.Tensor((a, b, width), "float32"), Y: T.Tensor((b, a, width), "float32")):
            with T.Kernel(T.ceildiv(a, 2), is_npu=True) as (cid, vid):
                row = T.alloc_ub((width,), "float32")
                i = cid * 2 + vid
                if i < a:
                    for j in T.serial(b):
                        T.copy(X[i, j, 0], row)
                        T.tile.mul(row, row, -1.0)
                        T.copy(row, Y[j, i, 0])

        return main


    def negate_op(x):
        return negate(*x.shape)(x)
    """,
)

CAST = _cure(
    "For a cast, convert each tile in UB",
    """
    def negate_op(x):
        return negate(*x.shape)(x.float())
    """,
    """
    def negate(rows, columns):
        @T.prim_func
        def main(X: T.Tensor((rows, columns), "float16"), Y: T.Tensor((rows, columns), "float32")):
            with T.Kernel(T.ceildiv(rows, 2), is_npu=True) as (cid, vid):
                loaded = T.alloc_ub((columns,), "float16")
                row = T.alloc_ub((columns,), "float32")
                i = cid * 2 + vid
                if i < rows:
                    T.copy(X[i, 0], loaded)
                    T.tile.cast(row, loaded, "CAST_NONE", columns)
                    T.tile.mul(row, row, -1.0)
                    T.copy(row, Y[i, 0])

        return main


    def negate_op(x):
        return negate(*x.shape)(x)
    """,
)

PAD = _cure(
    "For padding, load into a wider tile, whose rest `T.copy` fills with `pad_value`",
    """
    def negate_op(x, width):
        padded = torch.nn.functional.pad(x, (0, width - x.shape[1]))
        return negate(*padded.shape)(padded)
    """,
    """
    def negate(rows, columns, width):
        @T.prim_func
        def main(X: T.Tensor((rows, columns), "float32"), Y: T.Tensor((rows, width), "float32")):
            with T.Kernel(T.ceildiv(rows, 2), is_npu=True) as (cid, vid):
                row = T.alloc_ub((1, width), "float32")
                i = cid * 2 + vid
                if i < rows:
                    T.copy(X[i, 0], row, pad_value=0)
                    T.tile.mul(row, row, -1.0)
                    T.copy(row, Y[i, 0])

        return main


    def negate_op(x, width):
        return negate(*x.shape, width)(x)
    """,
)

CROP = _cure(
    "For a crop, give the output its final shape, since `T.copy` stops at a tensor's edge",
    """
    def negate_op(x, width):
        return negate(*x.shape)(x)[:, :width].contiguous()
    """,
    """
    def negate(rows, columns, width):
        @T.prim_func
        def main(X: T.Tensor((rows, columns), "float32"), Y: T.Tensor((rows, width), "float32")):
            with T.Kernel(T.ceildiv(rows, 2), is_npu=True) as (cid, vid):
                row = T.alloc_ub((1, columns), "float32")
                i = cid * 2 + vid
                if i < rows:
                    T.copy(X[i, 0], row)
                    T.tile.mul(row, row, -1.0)
                    T.copy(row, Y[i, 0])

        return main


    def negate_op(x, width):
        return negate(*x.shape, width)(x)
    """,
)

JOIN = _cure(
    "For `cat`, pass the parts separately and write each at its offset",
    """
    def negate_op(x, y):
        joined = torch.cat([x, y], dim=1)
        return negate(*joined.shape)(joined)
    """,
    """
    def negate(rows, columns):
        @T.prim_func
        def main(
            X: T.Tensor((rows, columns), "float32"),
            Y: T.Tensor((rows, columns), "float32"),
            Z: T.Tensor((rows, 2 * columns), "float32"),
        ):
            with T.Kernel(T.ceildiv(rows, 2), is_npu=True) as (cid, vid):
                row = T.alloc_ub((columns,), "float32")
                i = cid * 2 + vid
                if i < rows:
                    T.copy(X[i, 0], row)
                    T.tile.mul(row, row, -1.0)
                    T.copy(row, Z[i, 0])
                    T.copy(Y[i, 0], row)
                    T.tile.mul(row, row, -1.0)
                    T.copy(row, Z[i, columns])

        return main


    def negate_op(x, y):
        return negate(*x.shape)(x, y)
    """,
)
