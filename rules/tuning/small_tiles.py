from collections.abc import Iterator

from tl_lint.analysis.cost.counting import executions, total
from tl_lint.analysis.cost.kernels import workload_of
from tl_lint.analysis.usage import memory_usage
from tl_lint.targets.hardware import CUBE_CORES

from .._kernels import Kernel, in_kernel, kernels, report_on
from .._rule import Report, Rule, Severity
from ._examples import TALL

_LOW_SHARE = 1 / 8
_FEWEST_TRANSFERS = 64 * CUBE_CORES  # with fewer, larger tiles would leave cores without work


def check(kernel: Kernel) -> Iterator[Report]:
    usage = list(kernel.analysis(memory_usage).values())
    fullest = max(usage, key=lambda each: each.needed / each.capacity)
    share = fullest.needed / fullest.capacity
    if not kernel.launch or not 0 < share < _LOW_SHARE or not all(each.is_complete for each in usage):
        return
    workload = kernel.analysis(workload_of)
    transfers = total(executions(workload.grid, each.context) for each in workload.transfers).value
    if transfers and transfers >= _FEWEST_TRANSFERS:
        message = (
            f"The fullest memory, {fullest.memory.label}, holds {fullest.needed:,} of {fullest.capacity:,} "
            f"bytes{{arguments}}, while the launch makes {transfers:,} transfers. Double the tiles while they fit."
        )
        yield report_on(kernel, kernel.launch.site, message, weight=transfers)


_BODY = """
    tile = T.alloc_ub(({0}, 4096), "float32")
    for step in T.serial({1}):
        T.copy(X[(cid * 2 + vid) * 100 + step * {0}, 0], tile)
        T.copy(tile, Y[(cid * 2 + vid) * 100 + step * {0}, 0])
"""

RULE = Rule(
    code="TL216",
    name="small-tiles",
    severity=Severity.ADVICE,
    summary="Tiles use a small part of on-chip memory",
    reason="""
        Small tiles mean more tasks, more synchronisation and transfers too short to fill the bandwidth. A kernel is
        reported when no memory is more than an eighth full, and it makes enough transfers to keep every core busy
        with larger ones.
    """,
    bad=in_kernel(_BODY.format(1, 100), parameters=TALL, launch="24"),
    good=in_kernel(_BODY.format(10, 10), parameters=TALL, launch="24"),
    subjects=kernels,
    check=check,
)
