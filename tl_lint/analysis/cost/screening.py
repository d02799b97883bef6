"""Quick tests that spare most Python kernels the building of a workload. They may say yes in vain, never no."""

from math import inf

from tl_lint.analysis.cost.thresholds import FEW_ACCESSES, SHORT_DMA_BYTES
from tl_lint.analysis.regions import indexed_regions
from tl_lint.ir.buffers import Form, Region
from tl_lint.ir.kernel import Kernel, Op
from tl_lint.ir.symbolic import bounds, product
from tl_lint.readers.tilelang.traced import TracedKernel
from tl_lint.targets.dtypes import BITS, is_integer
from tl_lint.targets.hardware import VECTOR_CORES_PER_BLOCK, Memory
from tl_lint.targets.operations import OpKind


def may_have_scalar_loop(kernel: Kernel) -> bool:
    gm, element = Memory.GM, Form.ELEMENT
    suspects = [
        (op, region)
        for op, region in kernel.analysis(indexed_regions)
        if region.form is element and region.buffer.memory is gm and op.context.loops
        if not op.context.vector_function
    ]
    if not suspects:
        return False
    tasks = {loop for op in kernel.ops if op.pipe == "mte2" for loop in op.context.loops[:-1]}
    return any(
        op.kind is OpKind.STORE
        or not is_integer(region.buffer.dtype or "int32")
        or (op.context.loops[-1] not in tasks and _repeats(op) > FEW_ACCESSES)
        for op, region in suspects
    )


def may_flood(kernel: TracedKernel) -> bool:
    blocks = bounds(product(kernel.grid))[1]
    if blocks == inf:
        return False
    allowed = kernel.settings.dma_threshold // ((1 + VECTOR_CORES_PER_BLOCK) * max(blocks, 1))
    stored = sum(  # in a vectorised `T.Parallel`
        [
            _runs(op)
            for op in kernel.ops_of(OpKind.STORE)
            for each in op.reads + op.writes
            if each.buffer.memory is Memory.GM
        ]
    )
    moves = [(op, _runs(op)) for op in kernel.moves if op.pipe in ("mte2", "mte3", "fix", None)]
    if stored + sum([runs for _, runs in moves]) <= allowed:
        return False
    return stored + sum([runs for op, runs in moves if any(map(_may_be_short, _sides_in_gm(op)))]) > allowed


def _runs(op: Op) -> float:
    """A symbolic count is never compared with the threshold."""
    repeats = _repeats(op)
    return repeats if repeats < inf else 0


def _repeats(op: Op) -> float:
    repeats: float = 1
    for loop in op.context.loops:
        for extent in loop.extents:
            high = extent if type(extent) is int else bounds(extent)[1]
            if high == inf:
                return inf
            repeats *= high if high > 1 else 1
    return repeats


def _sides_in_gm(copy: Op) -> list[Region]:
    """Both sides of a copy between the cores, which passes through GM."""
    sides = [side for side in (copy.source, copy.target) if side]
    return sides if copy.core is None else [side for side in sides if side.buffer.memory is Memory.GM]


def _may_be_short(region: Region) -> bool:
    """Of a transfer's two dimensions, one is the last. `threads=2` may halve it."""
    highs = [bounds(extent)[1] for extent in region.extents or (1,)]
    rows = next((high for high in reversed(highs[:-1]) if high != 1), 1)
    return rows * highs[-1] * BITS[region.buffer.dtype or "int4"] <= 8 * SHORT_DMA_BYTES * VECTOR_CORES_PER_BLOCK
