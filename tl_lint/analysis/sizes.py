"""What each on-chip buffer costs one core.

Sources: `src/transform/ascend_{vid_reduction,collect_buffer_shape,memory_planning}.cc`, `pipeline_planning.cc` and
`cross_core_pipeline.cc`; for the 950, mainline's `src/ascend/transform/{auto_schedule,merge_ub_allocations}.cc`.
"""

from collections import defaultdict
from functools import lru_cache
from math import prod
from typing import NamedTuple, cast

from tl_lint.analysis.liveness import buffer_uses, scheduled_loops
from tl_lint.ir.buffers import Buffer, Region
from tl_lint.ir.kernel import Kernel, Loop, Op, walk
from tl_lint.ir.symbolic import Expr, Index, floordiv, maximum
from tl_lint.targets.dtypes import BITS, byte_size
from tl_lint.targets.hardware import (
    BLOCK_BYTES,
    CUBE_MEMORIES,
    FRACTAL_ROWS,
    ON_CHIP,
    VECTOR_CORES_PER_BLOCK,
    Core,
    Memory,
)
from tl_lint.targets.operations import OpKind
from tl_lint.targets.pass_configs import AUTO_SCHEDULE


class Size(NamedTuple):
    shape: tuple[int, ...]  # of one copy on one core, so halved under `threads=2`
    copies: int  # more than 1 in a staged `T.Pipelined` loop, or where versions are annotated
    data_bytes: int  # of the elements of all copies, as in generated code; on the 950, of one version, as declared
    bytes: int  # that the planner reserves, padding included


def buffer_sizes(kernel: Kernel) -> dict[Buffer, Size]:
    """In allocation order. A buffer whose shape, dtype or memory is unknown is left out."""
    halved, is_950 = kernel.analysis(halved_buffers), kernel.toolchain.is_950
    copies = kernel.analysis(buffer_versions) if is_950 else pipeline_copies(kernel)
    sizes = {}
    for buffer in kernel.on_chip:
        shape, dtype, memory = buffer.static_shape, buffer.dtype, buffer.memory
        if not shape or not dtype or not memory:
            continue
        if min(shape) < 1 or (type(kernel.threads) is Expr and memory is Memory.UB):
            continue
        if buffer in halved:
            shape = (cast(int, half(shape[0])), *shape[1:])
        sizes[buffer] = (_size_on_950 if is_950 else _size)(shape, copies.get(buffer, 1), dtype, memory)
    return sizes


@lru_cache(maxsize=1024)  # most buffers are like others
def _size(shape: tuple[int, ...], copies: int, dtype: str, memory: Memory) -> Size:
    return Size(shape, copies, byte_size(dtype, copies * prod(shape)), reserved_bytes((copies, *shape), dtype, memory))


def _size_on_950(shape: tuple[int, ...], versions: int, dtype: str, memory: Memory) -> Size:
    """The Cube's memories hold whole fractals. The others pad nothing but their end."""
    padded = shape
    if memory in CUBE_MEMORIES and len(shape) > 1:
        columns = FRACTAL_ROWS if memory is Memory.L0C else BLOCK_BYTES * 8 // BITS[dtype]
        padded = (*shape[:-2], round_up(shape[-2], FRACTAL_ROWS), round_up(shape[-1], columns))
    return Size(shape, versions, byte_size(dtype, prod(shape)), round_up(versions * byte_size(dtype, prod(padded))))


def buffer_versions(kernel: Kernel) -> dict[Buffer, int]:
    """The annotated counts above 1 that the scheduler honours: a loop must fill the buffer, and then use it."""
    found = {}
    for buffer in kernel.on_chip if kernel.is_on(AUTO_SCHEDULE) is not False else ():
        if isinstance(buffer.versions, int) and buffer.versions > 1:
            users = [op for op in kernel.analysis(buffer_uses).get(buffer, ()) if op.spec.computes != "fill"]
            if (
                users
                and all(map(scheduled_loops, users))
                and any(each.buffer.storage is buffer for each in users[0].writes)
            ):
                found[buffer] = buffer.versions
    return found


def round_up(size: int, unit: int = BLOCK_BYTES) -> int:
    return -(-size // unit) * unit


def reserved_bytes(shape: tuple[int, ...], dtype: str, memory: Memory) -> int:
    """Every row of a UB buffer is padded to a block, unless the buffer is a single column."""
    if memory is Memory.UB and shape[-1] > 1:
        return prod(shape[:-1]) * round_up(byte_size(dtype, shape[-1]))
    return round_up(byte_size(dtype, prod(shape)))


def halved_buffers(kernel: Kernel) -> frozenset[Buffer]:
    """The UB buffers whose first dimension `threads=2` splits between the two Vector cores."""
    if kernel.threads != VECTOR_CORES_PER_BLOCK:
        return frozenset()
    halved = {buffer for buffer in kernel.on_chip if buffer.memory is Memory.UB}
    for op in kernel.ops_of(OpKind.COPY):
        source, target = op.source, op.target
        for tile, other in ((source, target), (target, source)):
            if tile and other and other.buffer.memory is not Memory.UB and any(map(is_ub_element, other.starts)):
                halved.discard(tile.buffer.storage)
    return frozenset(halved)


def half(extent: Index) -> Index:
    halved = floordiv(extent, VECTOR_CORES_PER_BLOCK)
    return halved if isinstance(halved, Expr) else maximum(halved, 1)


def core_shape(kernel: Kernel, buffer: Buffer) -> tuple[Index, ...]:
    """The part of a buffer that one core holds."""
    shape = buffer.shape or ()
    return (half(shape[0]), *shape[1:]) if shape and buffer.storage in kernel.analysis(halved_buffers) else shape


def is_ub_element(index: Index) -> bool:
    origin = index.var.origin if isinstance(index, Expr) and index.var else None
    return isinstance(origin, Region) and origin.buffer.memory is Memory.UB


def stages_of(loop: Loop) -> int:
    return loop.num_stages if loop.kind == "Pipelined" and isinstance(loop.num_stages, int) else 0


def pipeline_copies(kernel: Kernel) -> dict[Buffer, int]:
    copies: dict[Buffer, int] = {}
    for loop in kernel.loops:
        if stages_of(loop) > 1:
            ops = [each for each in walk(loop.body) if isinstance(each, Op)]
            spans_cores = {Core.CUBE, Core.VECTOR} <= {op.core for op in ops}
            staged = _shared_by_stages(ops) if spans_cores else _prefetched(loop)
            # Only a buffer that nothing else uses is allocated in the loop, where the passes look for it.
            outside = [op for op in kernel.ops if loop not in op.context.loops]
            staged -= {region.buffer.storage for op in outside for region in op.reads + op.writes}
            copies.update(dict.fromkeys(staged, stages_of(loop)))
    return copies


def _prefetched(loop: Loop) -> set[Buffer]:
    """Loaded from GM by one statement of the loop, and read by a later one."""
    loaded: set[Buffer] = set()
    consumed: set[Buffer] = set()
    for statement in loop.body:
        ops = [each for each in walk([statement]) if isinstance(each, Op)]
        consumed |= loaded & {region.buffer.storage for op in ops for region in op.reads}
        loaded |= {region.buffer.storage for op in ops if op.pipe == "mte2" for region in op.writes}
    return consumed


def _shared_by_stages(ops: list[Op]) -> set[Buffer]:
    """Used in several stretches of one core's work, one of which reads it before writing it."""
    stage, on_vector = 0, None
    stages: dict[Buffer, set[int]] = defaultdict(set)
    carried: set[Buffer] = set()
    for op in ops:
        for at, region in enumerate(op.reads + op.writes):
            buffer = region.buffer.storage
            if buffer.memory in ON_CHIP:
                if on_vector != (buffer.memory is Memory.UB):
                    stage, on_vector = stage + 1, buffer.memory is Memory.UB
                if at < len(op.reads) and stage not in stages[buffer]:
                    carried.add(buffer)
                stages[buffer].add(stage)
    return {buffer for buffer in carried if len(stages[buffer]) > 1}
