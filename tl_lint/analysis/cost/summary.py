"""The figures of a whole launch."""

from __future__ import annotations

from typing import NamedTuple

from tl_lint.analysis.cost.counting import Count, executions, total
from tl_lint.ir.symbolic import Expr, Index, Var, bounds, compare
from tl_lint.ir.workload import Context, Grid, ScalarAccess, Transfer, Workload
from tl_lint.targets.hardware import CUBE_CORES, VECTOR_CORES_PER_BLOCK, Core

_FEWEST_CUBE_CORES = 20  # how many an A5 has is not published, but no part has fewer


class Traffic(NamedTuple):
    tensor: str
    size: int | None  # bytes, as are the next two
    read: int | None
    written: int | None


class Cost(NamedTuple):
    """Totals over every block and core. None is unknown."""

    gm_scalar_accesses: Count
    dma_transactions: Count
    dma_bytes: Count
    address_divisions: Count
    divisions_per_element: int | None  # in the worst loop
    traffic: list[Traffic]
    blocks: Count
    active_cores: dict[Core, int] | None
    serial_tasks_per_core: int | None

    @classmethod
    def unknown(cls) -> Cost:
        unknown = Count.unknown()
        return cls(unknown, unknown, unknown, unknown, None, [], unknown, None, None)

    @property
    def average_dma_bytes(self) -> int | None:
        size, number = self.dma_bytes.value, self.dma_transactions.value
        return None if size is None or not number else round(size / number)

    @property
    def gm_bytes(self) -> int | None:
        return _sum([amount for each in self.traffic for amount in (each.read, each.written)]) if self.traffic else None

    @property
    def gm_passes(self) -> float | None:
        """The bytes moved, over the size of the tensors that are touched: 1 when each is read or written once."""
        moved, size = self.gm_bytes, _sum([tensor.size for tensor in self.traffic])
        return None if moved is None or not size else round(moved / size, 2)


def _sum(amounts: list[int | None]) -> int | None:
    return None if None in amounts else sum(amount or 0 for amount in amounts)


def summarise(workload: Workload) -> Cost:
    grid = workload.grid
    if not workload.complete:
        return Cost.unknown()._replace(blocks=Count(grid.blocks))

    def weighed(context: Context, weight: Index | None) -> Count:
        return Count.unknown() if weight is None else executions(grid, context, weight)

    by_dma = [(transfer, weighed(transfer.context, transfer.moved_bytes())) for transfer in workload.transfers]
    by_element = [(access, weighed(access.context, access.item_bytes)) for access in workload.scalar_accesses]
    per_loop: dict[object, int] = {}
    for divisions in workload.divisions:
        per_loop[divisions.context.loop] = per_loop.get(divisions.context.loop, 0) + divisions.number
    return Cost(
        gm_scalar_accesses=total(executions(grid, access.context) for access in workload.scalar_accesses),
        dma_transactions=total(executions(grid, transfer.context) for transfer in workload.transfers),
        dma_bytes=total(size for _, size in by_dma),
        address_divisions=total(executions(grid, each.context, each.number) for each in workload.divisions),
        divisions_per_element=max(per_loop.values(), default=0),
        traffic=_traffic(workload, [*by_dma, *by_element]),
        blocks=Count(grid.blocks),
        active_cores=_active_cores(workload),
        serial_tasks_per_core=_serial_tasks(workload),
    )


def tail_share(workload: Workload) -> float | None:
    """How much of the tiles that are copied lies past the data: 0 if every transfer is as large as its largest."""
    whole = moved = 0
    for transfer in workload.transfers:
        size, number = transfer.moved_bytes(), executions(workload.grid, transfer.context).value
        largest = None if transfer.tile_bytes is None else bounds(transfer.tile_bytes)[1]
        in_all = None if size is None else executions(workload.grid, transfer.context, size).value
        if in_all is None or number is None or not isinstance(largest, int):
            return None
        whole, moved = whole + number * largest, moved + in_all
    return (1 - moved / whole if whole else 0.0) if workload.complete else None


def _traffic(workload: Workload, moved: list[tuple[Transfer | ScalarAccess, Count]]) -> list[Traffic]:
    traffic = []
    for tensor in dict.fromkeys([*workload.tensor_bytes, *(access.tensor for access, _ in moved)]):
        size = workload.tensor_bytes.get(tensor)
        if own := [(access.is_store, count) for access, count in moved if access.tensor == tensor]:
            read, written = (total(count for is_store, count in own if is_store == side) for side in (False, True))
            traffic.append(Traffic(tensor, size if isinstance(size, int) else None, read.value, written.value))
    return traffic


def _blocks_at_once(workload: Workload) -> int | None:
    blocks = workload.grid.blocks
    if not isinstance(blocks, int) or (workload.platform == "A5" and blocks > _FEWEST_CUBE_CORES):
        return None
    return min(blocks, CUBE_CORES)


def _work(workload: Workload) -> list[Context]:
    """A core is active if it moves data. Block transfers decide, since every core may read a length."""
    return [each.context for each in workload.transfers] or [each.context for each in workload.scalar_accesses]


def _runs_with(grid: Grid, contexts: list[Context], var: Var | None, value: int) -> bool:
    pinned = compare("==", Expr.of(var), value) if var else True
    return any(executions(grid, context.inside(pinned)).most != 0 for context in contexts)


def busy_blocks(workload: Workload) -> int | None:
    """How many blocks have any work, for a grid that fits the cores. A launch's idle blocks are its last ones."""
    grid, work = workload.grid, _work(workload)
    if not isinstance(grid.blocks, int) or grid.blocks > CUBE_CORES * VECTOR_CORES_PER_BLOCK or not workload.complete:
        return None
    return next((last + 1 for last in reversed(range(grid.blocks)) if _runs_with(grid, work, grid.block_id, last)), 0)


def _active_cores(workload: Workload) -> dict[Core, int] | None:
    blocks, busy, grid = _blocks_at_once(workload), busy_blocks(workload), workload.grid
    if blocks is None:
        return None
    blocks = blocks if busy is None else min(blocks, busy)
    work = _work(workload)
    on_vector = [Context(each.frames, frozenset({Core.VECTOR})) for each in work if Core.VECTOR in each.cores]
    vector_cores = sum(_runs_with(grid, on_vector, grid.vector_id, number) for number in range(grid.vector_cores))
    return {Core.CUBE: blocks * any(Core.CUBE in each.cores for each in work), Core.VECTOR: blocks * vector_cores}


def _serial_tasks(workload: Workload) -> int | None:
    """A task is a block, or one pass of the outermost loop around the kernel's last write to GM."""
    blocks, at_once = workload.grid.blocks, _blocks_at_once(workload)
    if not at_once or not isinstance(blocks, int):
        return None
    stores = [each.context for each in workload.transfers if each.is_store]
    stores = stores or [each.context for each in workload.scalar_accesses if each.is_store]
    trips = bounds(stores[-1].loops[0].trips)[1] if stores and stores[-1].loops else 1
    return -(-blocks // at_once) * trips if isinstance(trips, int) else None
