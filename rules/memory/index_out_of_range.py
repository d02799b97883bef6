from collections.abc import Iterator

from tl_lint.analysis.ranges import overruns
from tl_lint.analysis.regions import shape_text
from tl_lint.analysis.witness import describe_witness
from tl_lint.targets.toolchain import FORK_AND_950

from .._kernels import Kernel, in_kernel, kernel_variants, report_on, unless_tuned_away
from .._rule import Report, Rule, Severity


def check(kernel: Kernel) -> Iterator[Report]:
    for overrun in kernel.analysis(overruns):
        region, axis = overrun.region, overrun.axis
        shape = region.buffer.shape or ()
        dimension = f"dimension {axis} of " if len(shape) > 1 else ""
        is_register = overrun.op.name == "simd.vsts" and axis == len(shape) - 1
        note = f"One register stores {region.size} elements here. " * is_register
        yield report_on(
            kernel,
            region.site if region.site.source is overrun.op.site.source else overrun.op.site,
            f"This reaches index {overrun.reached} of {dimension}`{region.buffer.name}` ({shape_text(shape)})"
            f"{describe_witness(overrun.witness, region.starts[axis])}. "
            f"{note}Keep it between 0 and {shape[axis] - 1}, or guard the access.",
            weight=overrun.leaves_buffer,
            severity=None if overrun.leaves_buffer else Severity.WARNING,
        )


RULE = Rule(
    code="TL420",
    name="index-out-of-range",
    severity=Severity.ERROR,
    summary="An index or slice leaves its buffer",
    reason="""
        Nothing checks on-chip indexes, so the access lands in a neighbouring buffer. In GM it lands in another tensor.
        The rule reports only an index that is really reached, given the loop bounds and the conditions around it. An
        index that passes the end of its dimension but stays inside the buffer is a warning.

        The compiler protects two cases, and they are not reported. `T.copy` clamps the rows and columns that it moves
        to the tensor's shape. A store to a GM element in an innermost loop is skipped when it is out of range.
        The 950's compiler protects all of GM, so there only an access that never lands inside is reported. A register
        may load past the end of its buffer.
    """,
    evidence="""
        On tilelang-ascend 0.1.4 the generated source holds the index as written, with no check. Only `src/op/ascend.cc`
        (the last two moving dimensions of a GM copy) and `legalize_safe_memory_access.cc` (GM elements) add one.
    """,
    bad=in_kernel(
        """
        x_ub = T.alloc_ub((32, 128), "float32")
        T.copy(X[vid * 32, 0], x_ub)
        for row in T.serial(64):
            T.tile.exp(x_ub[row, :], x_ub[row, :])
        T.copy(x_ub, Y[vid * 32, 0])
        """,
    ),
    good=in_kernel(
        """
        x_ub = T.alloc_ub((32, 128), "float32")
        T.copy(X[vid * 32, 0], x_ub)
        for row in T.serial(32):
            T.tile.exp(x_ub[row, :], x_ub[row, :])
        T.copy(x_ub, Y[vid * 32, 0])
        """,
    ),
    subjects=kernel_variants,
    holds_for=FORK_AND_950,
    needs_launch=True,
    check=unless_tuned_away(check),
)
