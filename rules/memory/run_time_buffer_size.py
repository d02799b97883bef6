from collections.abc import Iterator

from tl_lint.analysis.liveness import buffer_uses
from tl_lint.analysis.regions import is_run_time_extent

from .._kernels import Kernel, in_kernel, is_compiled, kernels
from .._rule import Report, Rule, Severity

_WITH_WIDTH = 'X: T.Tensor((2, 128), "float32"), width: T.int32, Y: T.Tensor((2, 128), "float32")'


def check(kernel: Kernel) -> Iterator[Report]:
    for buffer in kernel.on_chip:
        for extent in buffer.shape or ():
            if is_run_time_extent(extent) and any(
                is_compiled(kernel, op.context) for op in kernel.analysis(buffer_uses).get(buffer, ())
            ):
                yield Report(
                    buffer.site,
                    f"`{buffer.name}` has the extent `{extent}`, which is known only at run time, and the compiler "
                    "needs a constant. Allocate a fixed tile and loop over the data.",
                )


RULE = Rule(
    code="TL405",
    name="run-time-buffer-size",
    severity=Severity.ERROR,
    summary="An on-chip buffer has a size that is known only at run time",
    reason="""
        On-chip memory is laid out during compilation, so every extent of a buffer must be a constant. A `T.symbolic`
        size, a scalar parameter, a loop counter or a value read from a tensor is not.
    """,
    evidence="""
        Lowering fails on tilelang-ascend 0.1.4: `src/transform/ascend_memory_planning.cc` asserts constant extents.
    """,
    bad=in_kernel(
        """
        row_ub = T.alloc_ub((width,), "float32")
        T.copy(X[vid, 0], row_ub)
        T.copy(row_ub, Y[vid, 0])
        """,
        parameters=_WITH_WIDTH,
    ),
    good=in_kernel(
        """
        piece_ub = T.alloc_ub((32,), "float32")
        for piece in T.serial(T.ceildiv(width, 32)):
            T.copy(X[vid, piece * 32], piece_ub)
            T.copy(piece_ub, Y[vid, piece * 32])
        """,
        parameters=_WITH_WIDTH,
    ),
    subjects=kernels,
    check=check,
)
