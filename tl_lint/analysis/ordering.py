"""Which kernels order their own pipes, and what a replay of each core finds in them."""

from typing import TYPE_CHECKING, NamedTuple

from tl_lint.ir.kernel import Kernel, Op
from tl_lint.targets.hardware import Core
from tl_lint.targets.operations import OpKind
from tl_lint.targets.pass_configs import AUTO_SCHEDULE, AUTO_SYNC, AUTO_SYNC_VS

if TYPE_CHECKING:
    from tl_lint.analysis.happens_before import Hazard


class Ordering(NamedTuple):
    hazards: list["Hazard"]
    stuck: list[tuple[Op, int]]  # waits, with their ids, that are reached when no set is outstanding


def ordering(kernel: Kernel) -> Ordering:
    """Hazards are looked for only where the compiler is known to add no sync of its own."""
    found = Ordering([], [])
    is_manual = kernel.is_on(AUTO_SYNC) is False and kernel.is_on(AUTO_SYNC_VS) is False
    if kernel.toolchain.is_950 and not (is_manual := kernel.is_on(AUTO_SCHEDULE) is False):
        return found  # the scheduler moves written flags too
    if not kernel.complete or not (is_manual or kernel.ops_of(OpKind.WAIT_FLAG)):
        return found
    # A staged pipeline reorders its body and multiplies its buffers.
    if any(loop.num_stages != 0 for loop in kernel.loops) and not kernel.toolchain.is_950:
        return found
    from tl_lint.analysis.happens_before import replay_core  # most kernels do without it

    used = {op.core for op in kernel.ops}
    for core in Core:
        if core in used:
            hazards, stuck = replay_core(kernel, core, is_manual)
            found.hazards.extend(hazards)
            found.stuck.extend(stuck)
    return found
