"""When each buffer of a kernel is alive, and where it lies."""

from __future__ import annotations

from typing import NamedTuple

from tl_lint.analysis.addresses import placed_blocks
from tl_lint.analysis.usage import memory_usage
from tl_lint.ir.kernel import Kernel
from tl_lint.readers.cpp.generated.model import GeneratedKernel
from tl_lint.readers.tilelang.spelling import in_own_file
from tl_lint.targets.hardware import ON_CHIP, Memory

_SCRATCH = "(scratch)"


class Life(NamedTuple):
    lines: tuple[int, int]
    shares: tuple[float, float]  # of the kernel's operations, in the order that they are written


class Slot(NamedTuple):
    name: str
    start: int
    size: int  # padding included
    life: Life | None = None
    counts: bool = True  # towards the memory's total: with reuse, only those at the peak do


class Layout(NamedTuple):
    slots: list[Slot]
    reuses: bool | None = None  # whether the compiler gives a dead buffer's space to another


def python_layouts(kernel: Kernel) -> dict[Memory, Layout]:
    lines = [in_own_file(kernel, op.site, op.context.macro_calls).line for op in kernel.ops]
    layouts = {}
    for memory, usage in kernel.analysis(memory_usage).items():
        slots = []
        for block, start in placed_blocks(usage):
            first, last = block.lifetime
            life = Life((lines[first], lines[last]), (first / len(lines), (last + 1) / len(lines)))
            name = block.name if block.buffer else _SCRATCH
            slots.append(Slot(name, start, block.bytes, life, block in usage.with_scratch.blocks))
        if slots:
            layouts[memory] = Layout(slots, usage.planned)
    return layouts


def generated_layouts(kernel: GeneratedKernel) -> dict[Memory, Layout]:
    """The source states the addresses. Its lifetimes are not worked out."""
    placed = [
        (each.memory, Slot(each.name, each.offset, each.size))
        for each in kernel.buffers
        if each.offset is not None and each.size is not None
    ]
    slots = {memory: [slot for its, slot in placed if its is memory] for memory in ON_CHIP}
    return {memory: Layout(sorted(own, key=lambda slot: slot.start)) for memory, own in slots.items() if own}
