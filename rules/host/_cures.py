"""The kernel-side form of what wrappers most often do on the NPU. Tests run both forms and compare the results."""

from textwrap import dedent

from .._rule import Cure, Example
from ._examples import HEADER, beside_kernel


def _cure(title: str, before: str, after: str) -> Cure:
    """`after` starts at the `def` of a factory, whose last parameter is its output."""
    code = f"@tilelang.jit(out_idx=[-1], pass_configs=PASS_CONFIGS)\n{dedent(after).strip()}\n"
    return Cure(title, beside_kernel(before), Example(f"{HEADER}\n\n{code}", excerpt=code))


TRANSPOSE = _cure(
    "For a transpose, swap the indexes of the copy",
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
            with T.Kernel(a // 2, is_npu=True) as (cid, vid):
                row = T.alloc_ub((width,), "float32")
                for j in T.serial(b):
                    T.copy(X[cid * 2 + vid, j, 0], row)
                    T.tile.mul(row, row, -1.0)
                    T.copy(row, Y[j, cid * 2 + vid, 0])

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
            with T.Kernel(rows // 2, is_npu=True) as (cid, vid):
                loaded = T.alloc_ub((columns,), "float16")
                row = T.alloc_ub((columns,), "float32")
                T.copy(X[cid * 2 + vid, 0], loaded)
                T.tile.cast(row, loaded, "CAST_NONE", columns)
                T.tile.mul(row, row, -1.0)
                T.copy(row, Y[cid * 2 + vid, 0])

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
            with T.Kernel(rows // 2, is_npu=True) as (cid, vid):
                row = T.alloc_ub((1, width), "float32")
                T.copy(X[cid * 2 + vid, 0], row, pad_value=0)
                T.tile.mul(row, row, -1.0)
                T.copy(row, Y[cid * 2 + vid, 0])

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
            with T.Kernel(rows // 2, is_npu=True) as (cid, vid):
                row = T.alloc_ub((1, columns), "float32")
                T.copy(X[cid * 2 + vid, 0], row)
                T.tile.mul(row, row, -1.0)
                T.copy(row, Y[cid * 2 + vid, 0])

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
            with T.Kernel(rows // 2, is_npu=True) as (cid, vid):
                row = T.alloc_ub((columns,), "float32")
                T.copy(X[cid * 2 + vid, 0], row)
                T.tile.mul(row, row, -1.0)
                T.copy(row, Z[cid * 2 + vid, 0])
                T.copy(Y[cid * 2 + vid, 0], row)
                T.tile.mul(row, row, -1.0)
                T.copy(row, Z[cid * 2 + vid, columns])

        return main


    def negate_op(x, y):
        return negate(*x.shape)(x, y)
    """,
)
