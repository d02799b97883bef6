"""Buffers that `T.annotate_address` may place on one another."""

from collections import defaultdict

from tl_lint.analysis.sizes import buffer_sizes
from tl_lint.ir.buffers import Buffer
from tl_lint.ir.kernel import Kernel
from tl_lint.targets.hardware import Memory


def overlapping_buffers(kernel: Kernel) -> dict[Buffer, list[Buffer]]:
    """Outside UB, buffers with no address start at 0, whatever the others' addresses are."""
    overlaps: dict[Buffer, list[Buffer]] = defaultdict(list)
    for memory in dict.fromkeys(buffer.memory for buffer in kernel.on_chip if buffer.address is not None):
        sizes = kernel.analysis(buffer_sizes)
        placed = [
            each
            for each in kernel.on_chip
            if each.memory is memory
            and (each.address is not None or not (memory is Memory.UB or kernel.toolchain.is_950))
        ]
        spans = {
            each: (each.address, each.address + sizes[each].bytes)
            for each in placed
            if isinstance(each.address, int) and each in sizes
        }
        for at, first in enumerate(placed):
            for second in placed[:at]:
                one, other = spans.get(first), spans.get(second)
                if not one or not other or (one[0] < other[1] and other[0] < one[1]):
                    overlaps[first].append(second)
                    overlaps[second].append(first)
    return dict(overlaps)
