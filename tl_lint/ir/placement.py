"""Which memory an inferred buffer lands in, and which core and pipe an operation needs.

Sources: `src/transform/ascend_infer_buffer_scope.cc`, `ascend_combinecv.cc` and `common/operation_config.h`.
"""

from collections import defaultdict
from functools import cache

from tl_lint.ir.buffers import Buffer, Form
from tl_lint.ir.kernel import Kernel, Op
from tl_lint.targets.hardware import CUBE_MEMORIES, Core, Memory
from tl_lint.targets.operations import OpKind

_SCOPE_STRINGS = {
    "shared.ub": Memory.UB,
    "shared.l1": Memory.L1,
    "wmma.matrix_a": Memory.L0A,
    "wmma.matrix_b": Memory.L0B,
    "wmma.accumulator": Memory.L0C,
}
_GEMM_OPERANDS = {"A": Memory.L0A, "B": Memory.L0B}


def infer_memories(kernel: Kernel) -> None:
    inferred = [(each, each.allocation) for each in kernel.allocations if each.memory is None and each.allocation]
    if not inferred:
        return
    uses: dict[Buffer, list[Op]] = defaultdict(list)
    views = set()
    for op in kernel.ops:
        for region in (*op.reads, *op.writes):
            buffer = region.buffer
            if buffer.memory is None:
                views.add(buffer)
                if region.form is not Form.ELEMENT or op.kind is OpKind.TILE:
                    uses[buffer if buffer.allocation else buffer.storage].append(op)
    for buffer, call in inferred:
        scope = call.arguments.get("scope")
        if isinstance(scope, str) and scope in _SCOPE_STRINGS:
            buffer.memory = _SCOPE_STRINGS[scope]
        elif call.name == "alloc_fragment":
            buffer.memory = _fragment_memory(buffer, uses[buffer], kernel.is_followed(buffer))
    shared = [buffer for buffer, call in inferred if buffer.memory is None and call.name == "alloc_shared"]
    for buffer in sorted(shared, key=lambda each: _feeds_l0(each, uses[each])):
        buffer.memory = _shared_memory(buffer, uses[buffer], kernel.is_followed(buffer))
    for view in views:
        view.memory = view.memory or view.storage.memory


def _storage(op: Op, parameter: str) -> Buffer | None:
    region = op.region(parameter)
    return region.buffer.storage if region else None


def _memory(op: Op, parameter: str) -> Memory | None:
    buffer = _storage(op, parameter)
    return buffer.memory if buffer else None


def _fragment_memory(buffer: Buffer, uses: list[Op], is_followed: bool) -> Memory | None:
    gemms = [op for op in uses if op.kind is OpKind.GEMM]
    for parameter, memory in _GEMM_OPERANDS.items():
        if any(_storage(op, parameter) is buffer for op in gemms):
            return memory
    return Memory.L0C if gemms or is_followed else None


def _feeds_l0(buffer: Buffer, uses: list[Op]) -> bool:
    copies = (op for op in uses if op.kind is OpKind.COPY and _storage(op, "src") is buffer)
    return any(_memory(op, "dst") in _GEMM_OPERANDS.values() for op in copies)


def _shared_memory(buffer: Buffer, uses: list[Op], is_followed: bool) -> Memory | None:
    kinds = {op.kind for op in uses}
    if buffer.dtype == "bool":
        return Memory.UB
    if OpKind.GEMM in kinds:
        return Memory.L1
    if kinds - {OpKind.COPY, OpKind.UNKNOWN}:
        return Memory.UB
    if _feeds_l0(buffer, uses):
        from_ub = any(_storage(op, "dst") is buffer and _memory(op, "src") is Memory.UB for op in uses)
        return Memory.UB if from_ub else Memory.L1
    if not is_followed:
        return None
    return Memory.UB if uses else Memory.L1  # indexing does not count as a use


def place_operations(kernel: Kernel) -> None:
    for op in kernel.moves:
        source, target = op.source, op.target
        op.core, op.pipe = _transfer(source and source.buffer.storage.memory, target and target.buffer.storage.memory)
    for op in kernel.ops_of(OpKind.STORE, OpKind.LOAD):
        if Memory.UB in [region.buffer.memory for region in op.reads + op.writes]:
            op.core = Core.VECTOR
    if kernel.toolchain.is_950:
        _place_on_950(kernel)


def _place_on_950(kernel: Kernel) -> None:
    """Mainline TileLang 0.1.16, `src/ascend/transform/ascend_pipe.h`."""
    for op in kernel.ops:
        if op.context.vector_function:
            op.core, op.pipe = Core.VECTOR, "v"
        elif op.spec.computes == "fill" and op.writes and not op.core:
            in_l1 = op.writes[0].buffer.memory is Memory.L1
            op.core, op.pipe = (Core.CUBE, "mte2") if in_l1 else (Core.VECTOR, None)


@cache
def _transfer(source: Memory | None, target: Memory | None) -> tuple[Core | None, str | None]:
    if source is None or target is None:
        return None, None
    on_cube, on_vector = not CUBE_MEMORIES.isdisjoint((source, target)), Memory.UB in (source, target)
    core = None if on_cube == on_vector else Core.CUBE if on_cube else Core.VECTOR
    if source is Memory.UB:
        return core, "v" if target is Memory.UB else "mte3"
    return core, {Memory.GM: "mte2", Memory.L1: "mte1", Memory.L0C: "fix"}.get(source)
