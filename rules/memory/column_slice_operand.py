import re
from collections.abc import Iterator

from tl_lint.analysis.regions import is_gapped, shape_text, ub_slices
from tl_lint.ir.buffers import Region
from tl_lint.ir.symbolic import Expr, bounds
from tl_lint.targets.operations import OpKind

from .._kernels import Kernel, Op, in_kernel, kernel_variants, report_on, unless_tuned_away
from .._rule import Report, Rule, Severity

# These take strides or offsets of their own, and use a slice only for its start.
_STRIDED = r"experiment|row_expand|brcb|wholereduce|block_reduce|gatherb|bilinear|atomic_add"


def _stays_in_first_row(op: Op, region: Region) -> bool:
    count = op.arguments.get("count")
    return isinstance(count, (int, Expr)) and bounds(count - (region.extents or (0,))[-1])[0] <= 0


def check(kernel: Kernel) -> Iterator[Report]:
    reported = None
    for op, name, region in kernel.analysis(ub_slices):
        if op.kind is OpKind.COPY or op is reported or not is_gapped(region):
            continue
        if not re.search(_STRIDED, op.name) and not _stays_in_first_row(op, region):
            reported = op
            yield report_on(
                kernel,
                op.site_of(name),
                f"This slice takes {shape_text(region.extents)} of `{region.buffer.name}` "
                f"({shape_text(region.buffer.shape)}), but `T.{op.name}` works on consecutive elements from its start. "
                "Loop over the rows, or copy the slice to a buffer of its own.",
            )


RULE = Rule(
    code="TL430",
    name="column-slice-operand",
    severity=Severity.ERROR,
    summary="A tile operation is given a slice with gaps between its rows",
    reason="""
        A tile operation receives a start address and a number of elements, and works on that many in a row. A column,
        or a window narrower than its buffer, is therefore read as the elements that follow its first one.
    """,
    evidence="""
        `_handle_buffer_region` in `tilelang/language/ascend_tile.py` of tilelang-ascend 0.1.4 passes on only the offset
        and the size. Scaling `tile[:, r]` gives wrong values on pto-isa's CPU back end.
    """,
    bad=in_kernel(
        """
        x_ub = T.alloc_ub((32, 128), "float32")
        T.copy(X[vid * 32, 0], x_ub)
        T.tile.mul(x_ub[:, :64], x_ub[:, :64], 2.0)
        T.copy(x_ub, Y[vid * 32, 0])
        """,
    ),
    good=in_kernel(
        """
        x_ub = T.alloc_ub((32, 128), "float32")
        T.copy(X[vid * 32, 0], x_ub)
        for row in T.serial(32):
            T.tile.mul(x_ub[row, :64], x_ub[row, :64], 2.0)
        T.copy(x_ub, Y[vid * 32, 0])
        """,
    ),
    subjects=kernel_variants,
    check=unless_tuned_away(check),
)
