from __future__ import annotations

from collections.abc import Iterator

from tl_lint.analysis.regions import flat_offset
from tl_lint.analysis.witness import find_witness
from tl_lint.ir.buffers import Form
from tl_lint.ir.symbolic import Expr, Index, Kind, bounds, compare
from tl_lint.targets.operations import OpKind

from .._kernels import Kernel, Op, in_kernel, kernels
from .._rule import Report, Rule, Severity


def check(kernel: Kernel) -> Iterator[Report]:
    for op in kernel.ops_of(OpKind.TILE):
        scalar = op.region("src1") if op.spec.scalar_dtypes else None
        if not scalar or scalar.form is not Form.ELEMENT or len(scalar.starts) < 2:
            continue
        meant, used = flat_offset(scalar), scalar.starts[0]
        if meant is not None and _can_be_nonzero(kernel, op, meant - used):
            yield Report(
                op.site_of("src1"),
                f"`T.{op.name}` keeps only the first index of this element, so it reads flat position `{used}` of "
                f"`{scalar.buffer.name}`, not `{meant}`. Bind the element to a name first, or make the buffer 1-D.",
            )


def _can_be_nonzero(kernel: Kernel, op: Op, difference: Index) -> bool:
    if isinstance(difference, Expr) and not op.context.guards:
        return not difference.involves(Kind.ARGUMENT) and bounds(difference) != (0, 0)
    return find_witness(kernel, op, compare("!=", difference, 0)) is not None


RULE = Rule(
    code="TL450",
    name="multi-index-scalar",
    severity=Severity.ERROR,
    summary="A scalar operand of a tile operation has several indexes, and only the first is used",
    reason="""
        Given `buffer[i, j]` as its second source, a tile operation reads the element at flat position `i`. That is
        right only for an `(M, 1)` buffer. An element that is first bound to a name is read correctly.
    """,
    evidence="""
        `binary_op` in `tilelang/language/ascend_tile.py` of tilelang-ascend 0.1.4 passes on `indices[0]` alone. The
        generated source reads that position, and gives wrong values on pto-isa's CPU back end.
    """,
    bad=in_kernel(
        """
        x_ub = T.alloc_ub((32, 128), "float32")
        scale_ub = T.alloc_ub((1, 32), "float32")
        T.copy(X[vid * 32, 0], x_ub)
        T.copy(X[0, 0], scale_ub)
        for row in T.serial(32):
            T.tile.mul(x_ub[row, :], x_ub[row, :], scale_ub[0, row])
        T.copy(x_ub, Y[vid * 32, 0])
        """,
    ),
    good=in_kernel(
        """
        x_ub = T.alloc_ub((32, 128), "float32")
        scale_ub = T.alloc_ub((32,), "float32")
        T.copy(X[vid * 32, 0], x_ub)
        T.copy(X[0, 0], scale_ub)
        for row in T.serial(32):
            T.tile.mul(x_ub[row, :], x_ub[row, :], scale_ub[row])
        T.copy(x_ub, Y[vid * 32, 0])
        """,
    ),
    subjects=kernels,
    check=check,
)
