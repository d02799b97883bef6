"""On-chip memory that the compiler takes without an allocation in the kernel.

Sources: `src/transform/allocate_tmp_buffer.cc` and `src/tl_templates/{ascend,pto}/common.h` of 0.1.4. Later revisions
size UB scratch differently, so it is an estimate.
"""

from collections.abc import Iterator
from math import prod
from typing import NamedTuple

from tl_lint.analysis.certainty import is_compiled
from tl_lint.analysis.sizes import round_up
from tl_lint.ir.buffers import Region
from tl_lint.ir.kernel import Kernel, Op
from tl_lint.ir.scalars import truth
from tl_lint.targets.dtypes import byte_size
from tl_lint.targets.fork.cube import K_STEP
from tl_lint.targets.fork.revisions import GEMM_N_STEP, GEMM_SPLITS_N
from tl_lint.targets.fork.vector import REPEAT_BYTES
from tl_lint.targets.hardware import VECTOR_CORES_PER_BLOCK, Memory
from tl_lint.targets.operations import OpKind
from tl_lint.targets.toolchain import Toolchain


class Scratch(NamedTuple):
    """A UB buffer that `users` share, as large as the greatest need among them."""

    name: str
    bytes: int
    users: tuple[Op, ...]
    sized_by: Op


class Staging(NamedTuple):
    """What one `gemm_v0` puts at the start of L0A or L0B: `rows` by `depth` elements."""

    op: Op
    memory: Memory
    rows: int
    depth: int
    bytes: int
    later_bytes: int  # once the compiler splits N as well


def hidden_scratch(kernel: Kernel) -> list[Scratch]:
    target = kernel.toolchain.target
    if target not in ("ascendc", "pto") or kernel.toolchain.is_950:
        return []
    shared: dict[Op, int] = {}
    typed: dict[Op, int] = {}
    for op in kernel.ops_of(OpKind.TILE, OpKind.REDUCE):
        if op.region("tmp"):
            continue
        if op.kind is OpKind.REDUCE:
            shared[op] = _reduction_need(op, target)
        elif need := op.spec.scratch.get(target):
            for needs, factor in ((shared, need.shared), (typed, need.typed)):
                if factor:
                    needs[op] = int(_bytes_of(op.region(need.operand)) * factor)
    cores = VECTOR_CORES_PER_BLOCK if kernel.threads == VECTOR_CORES_PER_BLOCK else 1
    sharing = [op for op in shared if op not in typed]  # the others size the shared buffer without using it
    return [
        Scratch(name, round_up(max(needs.values()) // cores), tuple(users), max(needs, key=needs.__getitem__))
        for name, needs, users in (("tmp_ub", shared, sharing), ("tmp_ub_1", typed, list(typed)))
        if users and any(needs.values())
    ]


def _bytes_of(region: Region | None) -> int:
    size = region.size if region else None
    return byte_size(region.buffer.dtype, size) if region and region.buffer.dtype and isinstance(size, int) else 0


def _reduction_need(op: Op, target: str) -> int:
    source = op.region("buffer")
    shape, dtype = (source.buffer.static_shape, source.buffer.dtype) if source else (None, None)
    if not shape or not dtype:
        return 0
    if target == "ascendc":
        return 0 if (op.name, dtype) == ("reduce_sum", "float16") else _bytes_of(source)
    rows, columns = prod(shape[-2:-1]), shape[-1]
    if len(shape) > 1 and op.arguments["dim"] in (0, -2):
        return rows * columns // 2 if op.name == "reduce_sum" else 0
    row_bytes = byte_size(dtype, columns)
    return rows * round_up(1 if row_bytes <= REPEAT_BYTES else max(row_bytes // 2, REPEAT_BYTES))


def gemm_staging(kernel: Kernel) -> list[Staging]:
    """An unknown target counts as `pto`, which stages one step of K at a time; `ascendc` stages two."""
    return [each for op in _staging_gemms(kernel) for each in _staged(op, kernel.toolchain)]


def unsized_staging(kernel: Kernel) -> set[Memory]:
    """The memories in which some `gemm_v0` stages an unknown amount."""
    sized = {(each.op, each.memory) for each in kernel.analysis(gemm_staging)}
    return {memory for op in _staging_gemms(kernel) for memory in (Memory.L0A, Memory.L0B) if (op, memory) not in sized}


def _staging_gemms(kernel: Kernel) -> list[Op]:
    return [op for op in kernel.ops_of(OpKind.GEMM) if op.name == "gemm_v0" and is_compiled(kernel, op.context)]


def _staged(op: Op, toolchain: Toolchain) -> Iterator[Staging]:
    left, result, transposed = op.region("A"), op.region("C"), truth(op.arguments["transpose_A"])
    if not left or not result or transposed is None or not left.buffer.dtype:
        return
    if len(left.extents or ()) < 2 or len(result.extents or ()) < 2 or not left.extents or not result.extents:
        return
    depth, step = left.extents[-2 if transposed else -1], op.arguments.get("kL0Size", K_STEP)
    if not isinstance(depth, int) or not isinstance(step, int):
        return
    on_ascendc = toolchain.target == "ascendc"
    depth = min(depth, step * (2 if on_ascendc else 1))
    splits_n = toolchain.target != "pto" and not truth(op.arguments["transpose_B"])
    for memory, rows in ((Memory.L0A, result.extents[-2]), (Memory.L0B, result.extents[-1])):
        if isinstance(rows, int):
            later = min(rows, GEMM_N_STEP) if splits_n and memory is Memory.L0B else rows
            rows = later if toolchain.is_at_least(GEMM_SPLITS_N) else rows
            sizes = [byte_size(left.buffer.dtype, each * depth) for each in (rows, later)]
            yield Staging(op, memory, rows, depth, *sizes)
