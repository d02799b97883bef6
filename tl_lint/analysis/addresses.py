"""Where the planner puts each buffer. Source: `src/transform/ascend_memory_planning.cc`."""

from collections.abc import Sequence
from typing import NamedTuple

from tl_lint.analysis.usage import Block, Usage
from tl_lint.targets.hardware import Memory


class Placed(NamedTuple):
    block: Block
    start: int

    @property
    def end(self) -> int:
        return self.start + self.block.bytes


def placed_blocks(usage: Usage) -> list[Placed]:
    """By address. What does not fit lies past the capacity."""
    blocks = sorted(usage.blocks, key=lambda each: (each.lifetime.first, each.buffer is None))
    placed = _in_turn(blocks, usage.memory) if usage.planned is False else _reusing(blocks, usage.capacity)
    return sorted(placed, key=lambda each: (each.start, each.block.lifetime))


def _pinned(blocks: Sequence[Block]) -> list[Placed]:
    return [Placed(block, block.address) for block in blocks if block.address is not None]


def _in_turn(blocks: Sequence[Block], memory: Memory) -> list[Placed]:
    placed = _pinned(blocks)
    end = max([each.end for each in placed], default=0) if memory is Memory.UB else 0
    for block in blocks:
        if block.address is None:
            placed.append(Placed(block, end))
            end += block.bytes
    return placed


def _reusing(blocks: Sequence[Block], capacity: int) -> list[Placed]:
    """By first use: in fresh space while there is any, and then in the first gap among the live buffers."""
    placed, fresh = _pinned(blocks), 0
    for block in blocks:
        if block.address is not None:
            fresh = max(fresh, block.address + block.bytes)
            continue
        first, last = block.lifetime
        live = [each for each in placed if each.block.lifetime.first <= last and first <= each.block.lifetime.last]
        starts = [fresh] * (fresh + block.bytes <= capacity) + sorted([0, *(each.end for each in live)])
        start = next(at for at in starts if all(each.end <= at or at + block.bytes <= each.start for each in live))
        placed.append(Placed(block, start))
        if start + block.bytes > fresh:  # a gap that runs on into fresh space takes all of it
            fresh = start + block.bytes if start == fresh else capacity
    return placed
