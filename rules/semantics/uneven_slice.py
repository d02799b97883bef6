from collections.abc import Iterator

from tl_lint.analysis.coverage.slices import uneven_slices
from tl_lint.analysis.regions import shape_text
from tl_lint.analysis.witness import describe_witness
from tl_lint.ir.symbolic import substitute
from tl_lint.targets.toolchain import FORK_AND_950

from .._kernels import Kernel, in_kernel, kernel_variants, report_on, unless_tuned_away
from .._rule import Example, Report, Rule, Severity


def check(kernel: Kernel) -> Iterator[Report]:
    for op, region, axis, other, witness in kernel.analysis(uneven_slices):
        start, extent = region.starts[axis], (region.extents or ())[axis]
        first, stop = substitute(start, witness), substitute(start + extent, witness)
        dimension = f"dimension {axis} of " if len(region.starts) > 1 else ""
        yield report_on(
            kernel,
            op.site,
            f"The slice of {dimension}`{region.buffer.name}` is `{first}:{stop}`{describe_witness(witness, extent)}, "
            f"but the other side is always {shape_text(other.extents)}{{arguments}}. Move both ends by one step.",
        )


def _example(rows: str) -> Example:
    return in_kernel(f"""
        x_ub = T.alloc_ub((32, 128), "float32")
        T.copy(X[{rows}, :], x_ub)
        T.copy(x_ub, Y[vid * 32, 0])
    """)


RULE = Rule(
    code="TL575",
    name="uneven-slice",
    severity=Severity.WARNING,
    summary="The two ends of a slice move by different steps",
    reason="""
        One end has another size name or term than the other, so the slice changes its length from block to block, or
        from trip to trip. The two sides of a copy are not compared: a slice that outgrows the tile overruns it, and a
        shorter one leaves a part out. A tail whose length comes from `T.min` or a condition is not reported.
    """,
    bad=_example("vid * 16 : (vid + 1) * 32"),
    good=_example("vid * 32 : (vid + 1) * 32"),
    subjects=kernel_variants,
    holds_for=FORK_AND_950,
    needs_launch=True,
    check=unless_tuned_away(check),
)
