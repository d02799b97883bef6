"""The statements of each kind of core, for the Ascend 950.

The scheduler may reorder and overlap, but only so that the result is that of the order written. So that order is kept,
with one version of each buffer, and a block's cores meet around whatever passes between them.
Sources: `src/ascend/transform/{assign_core,resolve_core,lower_scheduled_tir}.cc`.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from copy import copy

from tl_lint.analysis.lowering.simt import over_threads
from tl_lint.analysis.lowering.split import Half, Programs
from tl_lint.analysis.lowering.trees import NotFollowed, ops_in, rewritten, with_arguments
from tl_lint.ir.buffers import Buffer, Form, Region
from tl_lint.ir.kernel import Branch, Kernel, Loop, Op, Section, Statement
from tl_lint.ir.scalars import sources_of
from tl_lint.targets.hardware import CUBE_MEMORIES, VECTOR_CORES_PER_BLOCK, Core, Memory
from tl_lint.targets.operations import OpKind, OpSpec, Signature

_VECTOR_MEMORIES = frozenset({Memory.UB, Memory.REGISTER})
_PIPES = {"m": Core.CUBE, "mte1": Core.CUBE, "fix": Core.CUBE, "v": Core.VECTOR, "mte3": Core.VECTOR}
# A wait stands before its statement and a set after it.
_MEETINGS = [
    OpSpec("meet", "Waits for the other cores of the block", Signature(), kind, "")
    for kind in (OpKind.WAIT_CROSS_FLAG, OpKind.SET_CROSS_FLAG)
]


def with_bare_addresses(kernel: Kernel) -> Kernel:
    """A SIMD instruction knows how far it reaches from its address, so the extents that were read are dropped."""

    def change(op: Statement) -> list[Statement] | None:
        if not isinstance(op, Op) or not op.name.startswith("simd."):
            return None
        addresses = {name: at for name in ("addr", "base") if (at := op.region(name))}
        if any(getattr(each, "moves", False) for each in addresses.values()):
            raise NotFollowed(op.site, "a pointer that moves is not modelled")
        return [_changed(op, **{name: _corner(at) for name, at in addresses.items()})]

    result = copy(kernel)
    result.body = rewritten(kernel.body, change)
    return result


def _changed(op: Op, **arguments: object) -> Op:
    changed = with_arguments(op, **arguments)
    changed.order = op.order
    return changed


def _corner(region: Region) -> Region:
    return Region(region.buffer, region.starts, (1,) * len(region.starts), Form.SLICE, region.site)


def programs(kernel: Kernel) -> Programs:
    _require_plain_layouts(kernel)
    body, cores = over_threads(kernel), kernel.analysis(_working_cores)
    own = _Own(kernel)
    if kernel.vector_id not in {*sources_of([*op.arguments.values(), op.context.guards] for op in kernel.ops)}:
        body = rewritten(body, _to_first_vector_core)
    placements = [_placement(op, cores, own) for op in kernel.ops]
    meetings: dict[Statement, list[Op]] = {}
    if len(cores) > 1 and not any(each.name in ("Cube", "Vector") for each in kernel.sections):
        for op in kernel.ops:
            if _core_of(op) is Core.CUBE and own.decides(op):
                raise NotFollowed(op.site, "work of the Cube core that depends on one Vector core is not modelled")
        for statement in _meeting_points(body, _handovers(kernel, placements), own):
            site = ops_in([statement])[0].site
            meetings[statement] = [Op(spec, {}, site) for spec in _MEETINGS]
    return {core: Half(body, placements, core, meetings).program() if core in cores else [] for core in Core}


def _to_first_vector_core(op: Statement) -> list[Statement] | None:
    """Where nothing tells the two apart, a copy out of L0C reaches only the first, though both run on (`subcore.h`)."""
    if isinstance(op, Op) and op.name == "copy" and op.arguments["sub_blockid"] is None:
        return [_changed(op, sub_blockid=0)]
    return None


def vector_cores(kernel: Kernel) -> int:
    """For each block. A block of a kernel that has only Vector work is one Vector core, unless it asks for two."""
    if kernel.vector_id:
        return VECTOR_CORES_PER_BLOCK
    asks_for_one = any(each.name == "Vector" for each in kernel.sections) or (
        kernel.launch and kernel.launch.name == "MixedKernel"
    )
    return 1 if asks_for_one or len(kernel.analysis(_working_cores)) == 1 else VECTOR_CORES_PER_BLOCK


def _memories(op: Op) -> set[Memory | None]:
    return {region.buffer.storage.memory for region in (*op.reads, *op.writes)}


def _core_of(op: Op) -> Core | None:
    """A copy between the two kinds goes to each Vector core, which then takes its own part or gives it."""
    if op.context.section:
        return op.context.section.core
    if memories := _memories(op) & {*_VECTOR_MEMORIES, *CUBE_MEMORIES}:
        return Core.VECTOR if memories & _VECTOR_MEMORIES else Core.CUBE
    pipes = [op.arguments.get(name) for name in ("src", "dst", "pipe")]
    return next((_PIPES[each] for each in pipes if isinstance(each, str) and each in _PIPES), op.spec.core)


def _working_cores(kernel: Kernel) -> frozenset[Core]:
    cores = {core for op in kernel.ops if (core := _core_of(op))}
    if any(_memories(op) & CUBE_MEMORIES for op in kernel.ops):
        cores.add(Core.CUBE)
    return frozenset(cores | {Core.VECTOR} if kernel.vector_id or not cores else cores)


def _placement(op: Op, cores: frozenset[Core], own: _Own) -> frozenset[Core]:
    core = _core_of(op)
    if not core and Core.VECTOR in cores and (own.decides(op) or any(map(_is_tensor, op.writes))):
        core = Core.VECTOR
    return frozenset({core}) if core else cores


def _is_tensor(region: Region) -> bool:
    return region.buffer.storage.memory is Memory.GM


class _Own:
    """What may differ between a block's cores: the Vector core's id, its memories, and all that follows from them."""

    def __init__(self, kernel: Kernel) -> None:
        self._found: set[object] = {kernel.vector_id}
        known = 0
        while known != len(self._found):
            known = len(self._found)
            for op in kernel.ops:
                is_jump = op.name == "loop_break"
                variables = [each.buffer for each in op.writes if each.buffer.memory is Memory.VAR]
                if (is_jump or variables) and self.decides(op):
                    self._found.update(
                        op.context.loops[-1].variables or op.context.loops[-1:] if is_jump else variables
                    )

    def _reaches(self, *values: object) -> bool:
        sources = [each.buffer.storage if isinstance(each, Region) else each for each in sources_of(values)]
        return any(each in self._found or getattr(each, "memory", None) in _VECTOR_MEMORIES for each in sources)

    def steers(self, block: Loop | Branch) -> bool:
        if isinstance(block, Branch):
            return self._reaches(block.condition)
        return block in self._found or self._reaches(block.variables, block.starts, block.extents, block.condition)

    def decides(self, op: Op) -> bool:
        """Whether it runs, or what it is given."""
        return self._reaches(op.context.guards, *op.arguments.values()) or any(map(self.steers, op.context.loops))


def _handovers(kernel: Kernel, placements: list[frozenset[Core]]) -> set[int]:
    """The operations that need the other kind of core to stand still, by their order."""
    users: dict[Buffer, set[Core]] = defaultdict(set)
    written = {region.buffer.storage for op in kernel.ops for region in op.writes if _is_tensor(region)}
    for op in kernel.ops:
        for region in (*op.reads, *op.writes):
            users[region.buffer.storage] |= placements[op.order]
    shared = {tensor for tensor in written if len(users[tensor]) > 1}
    return {
        op.order
        for op in kernel.ops
        if any(region.buffer.storage in shared for region in (*op.reads, *op.writes))
        or (Core.VECTOR in placements[op.order] and _memories(op) & CUBE_MEMORIES)
    }


def _meeting_points(body: list[Statement], handovers: set[int], own: _Own) -> Iterator[Statement]:
    """The innermost statements around the handovers that every core comes to equally often."""
    for statement in body:
        if not any(op.order in handovers for op in ops_in([statement])):
            continue
        if isinstance(statement, (Op, Section)) or own.steers(statement):
            yield statement
        else:
            inner = statement.body if isinstance(statement, Loop) else statement.then + statement.otherwise
            yield from _meeting_points(inner, handovers, own)


def _require_plain_layouts(kernel: Kernel) -> None:
    """Every tile is kept row by row, which is right as long as nothing looks at one layout through another."""
    uses = [(op, region.buffer) for op in kernel.ops for region in (*op.reads, *op.writes)]
    written = {region.buffer for op in kernel.ops for region in op.writes}
    laid_out = {buffer.storage for _, buffer in uses if buffer.has_layout and buffer.memory is Memory.UB}
    for op, buffer in uses:
        storage, memory = buffer.storage, buffer.storage.memory
        if memory in (Memory.SS, Memory.SF):
            raise NotFollowed(op.site, f"`{buffer.name}` is in {memory.label} memory, which is not modelled")
        if buffer.strides is not None and memory is not Memory.GM:
            raise NotFollowed(op.site, f"`{buffer.name}` is an on-chip view with strides, which is not modelled")
        writers = [each for each in written if each.storage is storage]
        if storage in laid_out:
            sees_bytes = op.name.startswith("simd.") or (op.spec.is_transfer and Memory.GM in _memories(op))
            is_plain = not sees_bytes and writers in ([], [buffer])
        else:
            is_plain = memory not in CUBE_MEMORIES or not writers or _matrix(buffer) in map(_matrix, writers)
        if not is_plain:
            raise NotFollowed(op.site, f"this depends on how `{buffer.name}` is laid out, which is not modelled")


def _matrix(buffer: Buffer) -> tuple[object, ...]:
    return buffer.dtype, (buffer.shape or ())[-2:]
