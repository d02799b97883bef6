"""How full each on-chip memory is, as the planner lays it out. Source: `src/transform/ascend_memory_planning.cc`."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from tl_lint.analysis.liveness import Lifetime, buffer_uses, is_unconditional, lifetime
from tl_lint.analysis.scratch import gemm_staging, hidden_scratch, unsized_staging
from tl_lint.analysis.sizes import buffer_sizes, round_up
from tl_lint.ir.buffers import Buffer
from tl_lint.ir.kernel import Kernel, Op
from tl_lint.ir.symbolic import Expr
from tl_lint.targets.hardware import (
    ON_CHIP,
    PLANNER_CAPACITY,
    PLATFORM_950,
    SIMT_RESERVE,
    Memory,
    capacity,
    memories_of,
    physical_capacity,
)
from tl_lint.targets.pass_configs import MEMORY_PLANNING
from tl_lint.targets.toolchain import DEFAULT_PLATFORM


class Block(NamedTuple):
    """A stretch of one memory. `buffer` is None for the compiler's own scratch."""

    name: str
    bytes: int
    lifetime: Lifetime
    buffer: Buffer | None = None
    address: int | None = None


class Demand(NamedTuple):
    bytes: int
    blocks: tuple[Block, ...]  # that need them together, in allocation order


class Usage(NamedTuple):
    """Bytes for one core. With planning off buffers lie end to end; otherwise the figures are the peak."""

    memory: Memory
    declared: Demand  # of the kernel's own buffers: a lower bound
    with_scratch: Demand
    staged: int  # by `gemm_v0`, over whatever is at the start of L0A or L0B
    planned: bool | None  # None if the pass configs are not in view
    capacity: int  # that the compiler sets aside
    limit: int  # past which the kernel fails: the planner's when it is on, or else the hardware's
    is_complete: bool  # False if a buffer or an operation is unknown, so that more may be needed
    blocks: tuple[Block, ...] = ()  # all that it ever holds, scratch included

    @property
    def needed(self) -> int:
        return max(self.with_scratch.bytes, self.staged)


def memory_usage(kernel: Kernel) -> dict[Memory, Usage]:
    """An entry for each on-chip memory, used or not."""
    blocks, unknown = _declared_blocks(kernel)
    if kernel.toolchain.is_950:
        return {
            memory: _usage_on_950(kernel, memory, blocks[memory], unknown.isdisjoint((memory, None)))
            for memory in memories_of(PLATFORM_950)
        }
    scratch = [
        Block(each.name, each.bytes, lifetime(kernel, each.users))
        for each in kernel.analysis(hidden_scratch)
        if all(map(is_unconditional, each.users))
    ]
    planned = kernel.is_on(MEMORY_PLANNING)
    platform = kernel.toolchain.platform or DEFAULT_PLATFORM
    lay_out = _end_to_end if planned is False else _peak
    staged = {each.memory: each.bytes for each in sorted(kernel.analysis(gemm_staging), key=lambda each: each.bytes)}
    unknown.update(unsized_staging(kernel))
    usage = {}
    for memory in ON_CHIP:
        declared = lay_out(blocks[memory], memory) if blocks[memory] else Demand(0, ())
        usage[memory] = Usage(
            memory,
            declared,
            lay_out(blocks[memory] + scratch, memory) if scratch and memory is Memory.UB else declared,
            staged.get(memory, 0),
            planned,
            PLANNER_CAPACITY[memory] if planned else capacity(memory, platform),
            PLANNER_CAPACITY[memory] if planned else physical_capacity(memory, kernel.toolchain.platform or "A5"),
            kernel.complete and unknown.isdisjoint((memory, None)),
            (*blocks[memory], *(scratch if memory is Memory.UB else ())),
        )
    return usage


def _usage_on_950(kernel: Kernel, memory: Memory, blocks: list[Block], is_known: bool) -> Usage:
    """Buffers share room only where the compiler's own flags keep them apart, so mostly they lie end to end."""
    room, total = (
        _capacity(kernel, memory),
        Demand(round_up(max(_pinned_end(blocks), _unpinned(blocks))), tuple(blocks)),
    )
    least = total if memory is Memory.SS else _peak(blocks, memory)
    likely = total if total.bytes <= room else least
    return Usage(memory, least, likely, 0, None, room, room, kernel.complete and is_known, tuple(blocks))


def _capacity(kernel: Kernel, memory: Memory) -> int:
    if not kernel.toolchain.is_950:
        return PLANNER_CAPACITY[memory]
    has_threads = memory is Memory.UB and any(section.threads for section in kernel.sections)
    return capacity(memory, PLATFORM_950) - SIMT_RESERVE * has_threads


def _declared_blocks(kernel: Kernel) -> tuple[dict[Memory | None, list[Block]], set[Memory | None]]:
    sizes, uses = kernel.analysis(buffer_sizes), kernel.analysis(buffer_uses)
    blocks: dict[Memory | None, list[Block]] = defaultdict(list)
    unknown: set[Memory | None] = set()
    for buffer in kernel.on_chip:
        users: Sequence[Op] = uses.get(buffer, ())
        if not users:
            continue
        if not (is_unconditional(users[0]) and is_unconditional(users[-1])):
            users = [op for op in users if is_unconditional(op)]
        if isinstance(buffer.versions, Expr):
            unknown.add(buffer.memory)
        if not users or buffer not in sizes or isinstance(buffer.address, Expr):
            unknown.add(buffer.memory)
            continue
        block = Block(buffer.name, sizes[buffer].bytes, lifetime(kernel, users), buffer, buffer.address)
        blocks[buffer.memory].append(block)
    return blocks, unknown


def _pinned_end(blocks: Sequence[Block]) -> int:
    return max([block.address + block.bytes for block in blocks if block.address is not None], default=0)


def _unpinned(blocks: Sequence[Block]) -> int:
    return sum([block.bytes for block in blocks if block.address is None])


def _end_to_end(blocks: Sequence[Block], memory: Memory) -> Demand:
    """Buffers without an address follow those with one in UB, and start at 0 elsewhere."""
    pinned, free = _pinned_end(blocks), _unpinned(blocks)
    return Demand(round_up(pinned + free if memory is Memory.UB else max(pinned, free)), tuple(blocks))


def _peak(blocks: Sequence[Block], memory: Memory) -> Demand:
    """Buffers with an address may be meant to overlap, so among them only the highest end counts."""
    changes: dict[int, int] = defaultdict(int)
    for block in blocks:
        if block.address is None:
            changes[block.lifetime.first] += block.bytes
            changes[block.lifetime.last + 1] -= block.bytes
    live = peak = moment = 0
    for order in sorted(changes):
        live += changes[order]
        if live > peak:
            peak, moment = live, order
    if _pinned_end(blocks) > peak:
        return Demand(_pinned_end(blocks), tuple(block for block in blocks if block.address is not None))
    together = (each for each in blocks if each.address is None and each.lifetime.first <= moment <= each.lifetime.last)
    return Demand(peak, tuple(together))


def may_overflow(kernel: Kernel) -> bool:
    """False if everything fits even with no reuse. It spares most kernels the working out of lifetimes."""
    totals = dict.fromkeys(memories_of(kernel.toolchain.platform), 0)
    pinned: dict[Memory, int] = {}  # the end of the last buffer that has an address
    totals[Memory.UB] = sum([each.bytes for each in kernel.analysis(hidden_scratch)])
    for buffer, size in kernel.analysis(buffer_sizes).items():
        if buffer.memory is None or isinstance(buffer.address, Expr):
            return True
        if buffer.address is None:
            totals[buffer.memory] += size.bytes
        else:
            pinned[buffer.memory] = max(pinned.get(buffer.memory, 0), buffer.address + size.bytes)
    for memory, end in pinned.items():
        totals[memory] += round_up(end)
    return any(total > _capacity(kernel, memory) for memory, total in totals.items())
