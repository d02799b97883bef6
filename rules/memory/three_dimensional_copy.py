from collections.abc import Iterator

from tl_lint.analysis.regions import shape_text
from tl_lint.analysis.transfers import transfers

from .._kernels import Kernel, in_kernel, kernel_variants, report_on, unless_tuned_away
from .._rule import Report, Rule, Severity

_CUBES = 'X: T.Tensor((8, 8, 32), "float32"), Y: T.Tensor((8, 8, 32), "float32")'


def check(kernel: Kernel) -> Iterator[Report]:
    for transfer in kernel.analysis(transfers).values():
        if isinstance(transfer.planes, int) and transfer.planes > 1:
            yield report_on(
                kernel,
                transfer.op.site,
                f"This copy names {shape_text(transfer.gm.extents)} of `{transfer.gm.buffer.name}`, but moves only the "
                f"first {transfer.rows} x {transfer.columns}. Loop over the outer dimension, or merge dimensions.",
            )


RULE = Rule(
    code="TL433",
    name="three-dimensional-copy",
    severity=Severity.ERROR,
    summary="A copy spans more GM dimensions than one transfer can move",
    reason="""
        One transfer moves rows of the tensor's last dimension, along one other dimension. Any further extent above 1 is
        ignored. A slice such as `X[m0:m1, n0:n1, k]` is affected too, because its last dimension counts as the rows'
        own.
    """,
    evidence="""
        `src/op/ascend.cc` of tilelang-ascend 0.1.4 keeps the last two moving dimensions. Copying a 2 x 4 x 16 tile
        gives wrong values on pto-isa's CPU back end.
    """,
    bad=in_kernel(
        """
        x_ub = T.alloc_ub((4, 8, 32), "float32")
        T.copy(X[vid * 4, 0, 0], x_ub)
        T.copy(x_ub, Y[vid * 4, 0, 0])
        """,
        parameters=_CUBES,
    ),
    good=in_kernel(
        """
        x_ub = T.alloc_ub((8, 32), "float32")
        for plane in T.serial(4):
            T.copy(X[vid * 4 + plane, 0, 0], x_ub)
            T.copy(x_ub, Y[vid * 4 + plane, 0, 0])
        """,
        parameters=_CUBES,
    ),
    subjects=kernel_variants,
    check=unless_tuned_away(check),
)
