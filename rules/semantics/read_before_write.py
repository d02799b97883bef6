from collections.abc import Iterator

from tl_lint.analysis.initialisation import early_reads
from tl_lint.analysis.witness import describe_witness
from tl_lint.ir.buffers import Form
from tl_lint.targets.hardware import Memory
from tl_lint.targets.toolchain import FORK_AND_950

from .._kernels import Kernel, in_kernel, kernels
from .._rule import Report, Rule, Severity


def check(kernel: Kernel) -> Iterator[Report]:
    for read in kernel.analysis(early_reads):
        buffer, writer = read.region.buffer, read.first_write
        part = f"`{buffer.name}`" if read.region.form is Form.WHOLE else f"this part of `{buffer.name}`"
        when = describe_witness(read.witness, read.condition)
        problem = f"This reads {part} before anything has written it{when}" if writer else f"Nothing writes {part}"
        fill = "T.fill" if kernel.toolchain.is_950 else "T.tile.fill"
        can_fill = buffer.memory in (Memory.UB, Memory.REGISTER)
        advice = f"Fill it with `{fill}`, or load it, first." if can_fill else "Load it first."
        if buffer.allocation and buffer.allocation.name == "alloc_reducer":
            advice = "Start it with `T.reducer_init`."
        yield Report(
            read.op.site,
            f"{problem}, so it holds leftover data. {advice}",
            related=((writer.site, f"{buffer.name} is written here"),) if writer and writer is not read.op else (),
        )


RULE = Rule(
    code="TL540",
    name="read-before-write",
    severity=Severity.ERROR,
    summary="An on-chip buffer is read before anything has written it",
    reason="""
        On-chip memory is not cleared. A new buffer holds whatever an earlier kernel left there, which may be NaN, so
        even multiplying it by 0 does not clear it. The rule follows loops and conditions, and reports a read only if no
        write can come before it. Where `T.annotate_address` makes buffers overlap, a write to one counts for all.
    """,
    evidence="""
        In the source that tilelang-ascend 0.1.4 generates, an allocation only takes an address: no instruction fills
        it.
    """,
    bad=in_kernel(
        """
        x_ub = T.alloc_ub((128,), "float32")
        total_ub = T.alloc_ub((128,), "float32")
        for row in T.serial(64):
            T.copy(X[row, 0], x_ub)
            T.tile.add(total_ub, total_ub, x_ub)
        T.copy(total_ub, Y[vid, 0])
        """,
    ),
    good=in_kernel(
        """
        x_ub = T.alloc_ub((128,), "float32")
        total_ub = T.alloc_ub((128,), "float32")
        T.tile.fill(total_ub, 0.0)
        for row in T.serial(64):
            T.copy(X[row, 0], x_ub)
            T.tile.add(total_ub, total_ub, x_ub)
        T.copy(total_ub, Y[vid, 0])
        """,
    ),
    subjects=kernels,
    holds_for=FORK_AND_950,
    needs_launch=True,
    check=check,
)
