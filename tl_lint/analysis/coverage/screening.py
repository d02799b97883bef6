"""Quick tests that spare most kernels the search for holes. They may say yes in vain, never no."""

from collections import defaultdict
from collections.abc import Sequence

from tl_lint.analysis.regions import indexed_regions
from tl_lint.ir.buffers import Buffer, Region
from tl_lint.ir.kernel import Kernel, Loop
from tl_lint.ir.symbolic import bounds
from tl_lint.readers.tilelang.traced import TracedKernel
from tl_lint.targets.hardware import ON_CHIP, Memory

from .conflicts import conflicts
from .tensors import coverages


def may_have_fault(kernel: TracedKernel) -> bool:
    return bool(kernel.analysis(short_sweep_suspects)) or any(
        not all(each.pattern.fills(each.shape) for each in coverage.tilings) or conflicts(coverage)
        for coverage in kernel.analysis(coverages)
    )


def short_sweep_suspects(kernel: Kernel) -> list[tuple[Buffer, bool]]:
    """Each with whether it is the writes.

    A lost term or trip keeps a loop from one end of the buffer, or holds one access still.
    """
    by_loop: dict[tuple[Buffer, bool, Loop], list[Region]] = defaultdict(list)
    for op, region in kernel.analysis(indexed_regions):
        buffer, loops = region.buffer, op.context.loops
        shape = buffer.static_shape if loops and buffer.memory is not Memory.GM else None
        if (
            shape
            and buffer.memory in (*ON_CHIP, Memory.REGISTER)
            and region.extents
            and len(region.starts) == len(shape)
        ):
            by_loop[buffer, region in op.writes, loops[-1]].append(region)
    suspects = {key[:2]: None for key, regions in by_loop.items() if not spans_buffer(regions)}
    return sorted(suspects, key=lambda suspect: not suspect[1])


def spans_buffer(regions: Sequence[Region]) -> bool:
    for axis, size in enumerate(regions[0].buffer.static_shape or ()):
        has_start = has_end = moves = stays = False
        for region in regions:
            start, extent = region.starts[axis], (region.extents or ())[axis]
            first, last = (start, start) if type(start) is int else bounds(start)
            has_start = has_start or first <= 0
            has_end = has_end or last + (extent if type(extent) is int else bounds(extent)[1]) >= size
            moves, stays = moves or first < last, stays or (first == last and extent != size)
        if not (has_start and has_end) or (moves and stays):
            return False
    return True
