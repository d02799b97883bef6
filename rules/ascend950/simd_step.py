from collections.abc import Iterator

from tl_lint.analysis.coverage.registers import long_steps
from tl_lint.targets.toolchain import ASCEND_950

from .._kernels import Kernel, kernel_variants, report_on, unless_tuned_away
from .._rule import Report, Rule, Severity
from ._examples import in_kernel


def check(kernel: Kernel) -> Iterator[Report]:
    for op, region, span, step, holes, is_unwritten in kernel.analysis(long_steps):
        outcome = "unwritten" if is_unwritten else "unchanged"
        yield report_on(
            kernel,
            op.site,
            f"This stores {span} elements of `{region.buffer.name}` ({region.dtype}), but its loop advances by {step}"
            f"{{arguments}}, so {holes.missed:,} of {holes.wanted:,} are copied out {outcome}. Step by {span}.",
            weight=is_unwritten,
            severity=None if is_unwritten else Severity.WARNING,
        )


_BODY = """
    y_ub = T.alloc_shared((512,), "float32")
    x_ub = T.alloc_shared((512,), "float32")
    for row in T.serial(64):
        T.copy(X[row, :], x_ub)
        with T.SimdVF():
            for v in T.serial(512 // {0}):
                T.simd.vsts(y_ub[v * {0}], T.simd.vexp(T.simd.vld(x_ub[v * {0}])))
        T.copy(y_ub, Y[row, :])
"""
_WIDE = 'X: T.Tensor((64, 512), "float32"), Y: T.Tensor((64, 512), "float32")'

RULE = Rule(
    code="TL562",
    name="simd-step",
    severity=Severity.ERROR,
    summary="A SIMD loop advances further than its register reaches",
    reason="""
        A register is 256 bytes: 64 float32 lanes, or 128 of 16 bits. A packing store such as `dist="PK_B32"` writes
        half of that, and a mask may cut it shorter. A longer step leaves gaps, which are reported if a copy takes
        them out. It is a warning where the buffer was loaded first, so that the gaps hold the input.
    """,
    evidence="TileLang 0.1.16 generates one store of 256 bytes for each trip, without a message.",
    bad=in_kernel(_BODY.format(128), parameters=_WIDE),
    good=in_kernel(_BODY.format(64), parameters=_WIDE),
    subjects=kernel_variants,
    holds_for=ASCEND_950,
    needs_launch=True,
    check=unless_tuned_away(check),
)
