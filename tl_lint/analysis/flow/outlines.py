"""Specialisations that differ only in their sizes pass their values along the same ways."""

from collections.abc import Hashable, Iterable
from typing import TypeVar

from tl_lint.ir.kernel import Kernel
from tl_lint.ir.symbolic import bounds

AnyKernel = TypeVar("AnyKernel", bound=Kernel)


def outline(kernel: Kernel) -> Hashable:
    """Its statements with their buffers, and which of its loops come round."""
    statements = tuple([(op.site.node, len(op.context.guards)) for op in kernel.ops if op.writes])
    buffers = tuple([region.buffer.site.node for op in kernel.ops for region in op.reads + op.writes])
    return statements, buffers, tuple([bounds(loop.trips)[1] > 1 for loop in kernel.loops])


def one_of_each_outline(variants: Iterable[AnyKernel]) -> list[AnyKernel]:
    firsts: dict[Hashable, AnyKernel] = {}
    for kernel in variants:
        firsts.setdefault(kernel.analysis(outline), kernel)
    return list(firsts.values())
