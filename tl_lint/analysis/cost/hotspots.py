"""Finds the slow spots of a workload, for the rules on Python and on generated source alike."""

from collections.abc import Iterator
from math import inf
from typing import NamedTuple

from tl_lint.analysis.cost.counting import (
    Count,
    executions,
    executions_at_most,
    executions_on_one_core,
    is_doubtful,
    total,
)
from tl_lint.analysis.cost.thresholds import FEW_ACCESSES, SHORT_DMA_BYTES, TASK_DMA_BYTES
from tl_lint.base.settings import Settings
from tl_lint.ir.symbolic import Expr, bounds
from tl_lint.ir.workload import Repeat, ScalarAccess, Transfer, Workload


class ScalarLoop(NamedTuple):
    """The element-wise GM accesses of one loop."""

    loop: Repeat
    accesses: list[ScalarAccess]
    number: Count
    is_sweep: bool  # the loop makes no block transfer, so the elements are its data

    def passes(self, threshold: int) -> bool:
        return isinstance(self.number.most, int) and self.number.most > threshold

    @property
    def weight(self) -> int:
        return self.number.most if isinstance(self.number.most, int) else 0

    @property
    def is_many(self) -> bool:
        """Whether it walks over data, so that a larger tensor would mean more accesses."""
        data = [access for access in self.accesses if not access.is_index]
        return self.is_sweep and any(executions_on_one_core(access.context) > FEW_ACCESSES for access in data)

    @property
    def grows(self) -> bool:
        return isinstance(self.number.most, Expr) and self.is_many


def scalar_loops(workload: Workload) -> Iterator[ScalarLoop]:
    """Leaves out what is no fault at any size: accesses outside loops, and a task's look-ups of indexes and lengths."""
    by_loop: dict[Repeat, list[ScalarAccess]] = {}
    for access in workload.scalar_accesses:
        if (loop := access.context.loop) and not is_doubtful(workload.grid, access.context):
            by_loop.setdefault(loop, []).append(access)
    for loop, accesses in by_loop.items():
        transfers = [transfer for transfer in workload.transfers if loop in transfer.context.loops]
        look_ups = inf if _is_task(loop, transfers) else FEW_ACCESSES
        accesses = [each for each in accesses if not each.is_index or executions_on_one_core(each.context) > look_ups]
        if accesses:
            count = total(executions(workload.grid, access.context) for access in accesses)
            yield ScalarLoop(loop, accesses, count, is_sweep=not transfers)


def _is_task(loop: Repeat, transfers: list[Transfer]) -> bool:
    if any(transfer.context.loop is not loop or transfer.tile_bytes is None for transfer in transfers):
        return True
    return sum(bounds(transfer.tile_bytes or 0)[1] for transfer in transfers) >= TASK_DMA_BYTES


def slow_loops(workload: Workload, settings: Settings) -> list[ScalarLoop]:
    return [loop for loop in scalar_loops(workload) if loop.passes(settings.gm_scalar_threshold) or loop.grows]


class Flood(NamedTuple):
    transfers: list[tuple[Transfer, Count]]  # the most frequent first
    number: Count

    @property
    def worst(self) -> Transfer:
        return self.transfers[0][0]


def dma_flood(workload: Workload, settings: Settings) -> Flood | None:
    grid = workload.grid
    sizes = [(transfer, bounds(transfer.tile_bytes)[1]) for transfer in workload.transfers if transfer.tile_bytes]
    short = [transfer for transfer, size in sizes if size <= SHORT_DMA_BYTES]
    if short and any(size >= TASK_DMA_BYTES for _, size in sizes):
        # A block's one-off short transfers, such as a row of statistics, are not what its time goes to.
        short = [transfer for transfer in short if executions_on_one_core(transfer.context) > 1]
    # A symbolic count cannot be compared with the threshold.
    bounded = [(each, most) for each in short if (most := executions_at_most(grid, each.context)) < inf]
    if sum(most for _, most in bounded) <= settings.dma_threshold:
        return None
    counts = [(each, executions(grid, each.context)) for each, _ in bounded if not is_doubtful(grid, each.context)]
    counted = [(each, count) for each, count in counts if isinstance(count.most, int) and count.most]
    counted.sort(key=lambda entry: -bounds(entry[1].most)[1])
    flood = Flood(counted, total(count for _, count in counted))
    return flood if bounds(flood.number.most)[1] > settings.dma_threshold else None
