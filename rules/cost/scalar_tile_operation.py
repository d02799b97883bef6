from collections.abc import Iterator

from tl_lint.ir.symbolic import bounds, product
from tl_lint.targets.operations import OpKind

from .._fallbacks import accumulating_reduce_fallback, index_fill_fallback, transpose_fallback
from .._kernels import Kernel, Op, in_kernel, kernels, report_on
from .._rule import Report, Rule, Severity


def check(kernel: Kernel) -> Iterator[Report]:
    for op in kernel.ops_of(OpKind.TILE, OpKind.REDUCE):
        if message := _fallback(kernel, op):
            yield report_on(kernel, op.site, f"{message}.")


def _fallback(kernel: Kernel, op: Op) -> str | None:
    if op.name == "tile.transpose" and (source := op.source) and kernel.toolchain.target and kernel.toolchain.platform:
        shape, dtype = source.buffer.static_shape, source.buffer.dtype
        if shape and len(shape) == 2 and dtype:
            return transpose_fallback(
                kernel.toolchain.target, kernel.toolchain.platform, dtype, _rows(kernel, shape[0]), shape[1]
            )
    elif op.kind is OpKind.REDUCE and kernel.toolchain.target == "ascendc" and op.arguments.get("clear") is False:
        outputs = op.writes[0].size if op.writes else None
        if isinstance(outputs, int) and op.name in ("reduce_sum", "reduce_max", "reduce_min"):
            return accumulating_reduce_fallback(op.name, _rows(kernel, outputs))
    elif op.name == "tile.createvecindex" and kernel.toolchain.target == "pto":
        elements, repeats = op.writes and op.writes[0].size, product(loop.trips for loop in op.context.loops)
        if isinstance(elements, int):
            return index_fill_fallback(_rows(kernel, elements), bounds(repeats)[1])
    return None


def _rows(kernel: Kernel, rows: int) -> int:
    return max(rows // 2, 1) if kernel.threads == 2 else rows


_BODY = """
    tile = T.alloc_ub(({0}, {0}), "float16")
    flipped = T.alloc_ub(({0}, {0}), "float16")
    T.copy(X[0, vid * {0}], tile)
    T.tile.transpose(flipped, tile)
    T.copy(flipped, Y[vid * {0}, 0])
"""
_MATRICES = 'X: T.Tensor((64, 128), "float16"), Y: T.Tensor((128, 64), "float16")'

RULE = Rule(
    code="TL204",
    name="scalar-tile-operation",
    severity=Severity.WARNING,
    summary="A transpose or another tile operation runs as a scalar loop",
    reason="""
        A few operations look like one vector instruction, and are loops on the scalar unit in the helper templates of
        tilelang-ascend 0.1.4:

        - `T.tile.transpose` on `ascendc`, except for 16x16 tiles of a 16-bit dtype. Rows and columns past the last
          multiple of 16 are skipped. Later revisions vectorise 16- and 32-bit tiles whose sides are multiples of 16.
        - `T.tile.transpose` on `pto` for A2 and A3, when the rows of a 32-bit tile pad to an odd multiple of 8.
        - `T.reduce_sum`, `T.reduce_max` and `T.reduce_min` with `clear=False` on `ascendc`, from 32 results on.
        - `T.tile.createvecindex` on `pto`, which is reported when it is in a loop.

        A scalar transpose within UB is still far better than element-wise GM access. If the largest case runs in
        time, suppress the finding.
    """,
    bad=in_kernel(_BODY.format(64), parameters=_MATRICES),
    good=in_kernel(_BODY.format(16), parameters=_MATRICES),
    subjects=kernels,
    check=check,
)
