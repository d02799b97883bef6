from collections.abc import Iterator
from typing import TYPE_CHECKING

from tl_lint.analysis.ordering import ordering
from tl_lint.targets.toolchain import FORK_AND_950

from .._kernels import Kernel, kernels
from .._rule import Report, Rule, Severity
from ._support import flag_call, manual

if TYPE_CHECKING:
    from tl_lint.analysis.happens_before import Hazard


def _message(kernel: Kernel, hazard: "Hazard") -> str:
    earlier, later = hazard
    action = "overwrites" if later.writes else "reads"
    pending = "writing" if earlier.writes else "reading"
    trip = " on an earlier trip" if hazard.crosses_trips else ""
    pair = " and ".join(flag_call(kernel, each, earlier.pipe, later.pipe, "id") for each in ("set", "wait"))
    switch = "TL_ENABLE_AUTO_SCHEDULE" if kernel.toolchain.is_950 else "TL_ASCEND_AUTO_SYNC"
    return (
        f"Pipe {later.pipe} {action} `{later.region.buffer.name}` while pipe {earlier.pipe} may still be {pending} it "
        f"(line {earlier.op.site.line}{trip}). Put {pair} between them, or turn on `{switch}`."
    )


def check(kernel: Kernel) -> Iterator[Report]:
    for hazard in kernel.analysis(ordering).hazards:
        yield Report(
            hazard.later.op.site,
            _message(kernel, hazard),
            related=((hazard.earlier.op.site, "the earlier access"),),
            weight=hazard.later.pipe != "s",
            severity=Severity.ADVICE if hazard.later.pipe == "s" else None,
        )


RULE = Rule(
    code="TL613",
    name="pipe-hazard",
    severity=Severity.WARNING,
    summary="Two pipes of one core use the same data with no sync between them",
    reason="""
        Without `TL_ASCEND_AUTO_SYNC`, loads, computation and stores run side by side, and only flags and barriers order
        them. The first block is replayed with its real flag ids and buffer slots, around loop back edges too, counting
        the sync that `gemm_v0` does itself. A flag that cannot be resolved counts as sync, and kernels with a staged
        `T.Pipelined` loop are skipped. It is a warning because later C++ compilers add some sync of their own.
        A hazard against scalar code is advice: many working upstream kernels leave those to the C++ compiler. In
        the 950 dialect it applies when `TL_ENABLE_AUTO_SCHEDULE` is off.
    """,
    bad=manual("""
        tile = T.alloc_ub((32, 128), "float32")
        with T.Scope("V"):
            T.copy(X[vid * 32, 0], tile)
            T.tile.exp(tile, tile)
            T.barrier_all()
            T.copy(tile, Y[vid * 32, 0])
    """),
    good=manual("""
        tile = T.alloc_ub((32, 128), "float32")
        with T.Scope("V"):
            T.copy(X[vid * 32, 0], tile)
            T.set_flag("mte2", "v", 0)
            T.wait_flag("mte2", "v", 0)
            T.tile.exp(tile, tile)
            T.barrier_all()
            T.copy(tile, Y[vid * 32, 0])
    """),
    subjects=kernels,
    holds_for=FORK_AND_950,
    needs_launch=True,
    check=check,
)
