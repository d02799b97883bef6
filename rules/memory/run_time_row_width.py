from collections.abc import Iterator

from tl_lint.analysis.regions import is_run_time_extent
from tl_lint.analysis.transfers import transfers
from tl_lint.targets.hardware import Memory
from tl_lint.targets.toolchain import FORK_ON_ASCENDC

from .._kernels import Kernel, in_kernel, kernels
from .._rule import Report, Rule, Severity

_WITH_WIDTH = 'X: T.Tensor((2, 128), "float32"), width: T.int32, Y: T.Tensor((2, 128), "float32")'


def check(kernel: Kernel) -> Iterator[Report]:
    for transfer in kernel.analysis(transfers).values():
        tile = transfer.tile
        if (
            tile.buffer.memory is Memory.UB
            and tile.extents
            and tile.buffer.static_shape
            and is_run_time_extent(tile.extents[-1])
        ):
            yield Report(
                transfer.op.site_of("dst" if transfer.is_load else "src"),
                f"This part of `{tile.buffer.name}` is `{tile.extents[-1]}` wide, which is known only at run time, and "
                "on tilelang-ascend 0.1.4 the generated C++ does not build. Slice only the GM side.",
            )


RULE = Rule(
    code="TL406",
    name="run-time-row-width",
    severity=Severity.WARNING,
    summary="The UB side of a copy to or from GM has a width that is known only at run time",
    reason="""
        On `ascendc`, the last extent of the UB side becomes a C++ template argument. The GM side may have any extents,
        and decides how much moves. Revisions after 0.1.4 accept a run-time width, so this is a warning.
    """,
    evidence="""
        tilelang-ascend 0.1.4 generates `copy_gm_to_ub<float, width>(...)`, with a run-time variable as a template
        argument (`src/op/ascend.cc`).
    """,
    bad=in_kernel(
        """
        row_ub = T.alloc_ub((128,), "float32")
        T.copy(X[vid, 0:width], row_ub[0:width])
        T.copy(row_ub, Y[vid, 0:width])
        """,
        parameters=_WITH_WIDTH,
    ),
    good=in_kernel(
        """
        row_ub = T.alloc_ub((128,), "float32")
        T.copy(X[vid, 0:width], row_ub)
        T.copy(row_ub, Y[vid, 0:width])
        """,
        parameters=_WITH_WIDTH,
    ),
    subjects=kernels,
    holds_for=FORK_ON_ASCENDC,
    check=check,
)
