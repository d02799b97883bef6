"""Reads that no write can precede."""

from collections.abc import Sequence
from typing import NamedTuple

from tl_lint.analysis.certainty import is_compiled
from tl_lint.analysis.counters import on_first_trip
from tl_lint.analysis.liveness import buffer_uses
from tl_lint.analysis.overlaps import overlapping_buffers
from tl_lint.analysis.regions import are_apart, is_gapped
from tl_lint.analysis.witness import Witness, find_witness, is_countable
from tl_lint.ir.buffers import Buffer, Form, Region
from tl_lint.ir.kernel import Kernel, Loop, Op
from tl_lint.ir.scalars import Calculation, regions_in
from tl_lint.ir.symbolic import Expr, Index, Kind, all_of, compare, negate
from tl_lint.targets.hardware import Memory
from tl_lint.targets.operations import OpKind

_READS_TRIED = 4  # of one buffer, so that the work stays linear
_ORDERS_BLOCKS = (OpKind.WAIT_CROSS_FLAG, OpKind.SYNC_ALL)


class EarlyRead(NamedTuple):
    op: Op
    region: Region
    first_write: Op | None  # in source order; None if nothing writes what it reads
    condition: Index  # under which it comes first
    witness: Witness


def early_reads(kernel: Kernel) -> list[EarlyRead]:
    """The first of each on-chip buffer. A write to a buffer that may share its address counts as a write to it."""
    exempt = {region.buffer.storage for op in kernel.discarded for region in op.writes}
    uses, overlaps = kernel.analysis(buffer_uses), kernel.analysis(overlapping_buffers)
    private = [
        buffer
        for buffer in kernel.allocations
        if buffer.memory not in (Memory.VAR, Memory.SF)
        if all(each not in exempt and kernel.is_followed(each) for each in (buffer, *overlaps.get(buffer, ())))
    ]
    return [read for buffer in private if (read := _early_read(kernel, buffer, uses.get(buffer, ())))]


def early_output_reads(kernel: Kernel) -> list[EarlyRead]:
    """The first of each tensor that the launcher allocates, and that the kernel also writes."""
    uses, allocated = kernel.analysis(buffer_uses), (kernel.outputs or []) + (kernel.workspaces or [])
    found = []
    for tensor in filter(kernel.is_followed, kernel.tensors):
        users = uses.get(tensor, ()) if tensor.position in allocated else ()
        read = _early_read(kernel, tensor, users) if users else None
        if read and any(_touched(op.writes, tensor) for op in users) and not _may_follow_another_core(kernel, read):
            found.append(read)
    return found


def _may_follow_another_core(kernel: Kernel, read: EarlyRead) -> bool:
    tensor, reader = read.region.buffer.storage, read.op
    writers = [op for op in kernel.analysis(buffer_uses)[tensor] if _overwritten(op, tensor)]
    if any(op.core is not reader.core or op.context.section is not reader.context.section for op in writers):
        return True
    return bool(writers) and any(op.order < reader.order for op in kernel.ops_of(*_ORDERS_BLOCKS))


def _touched(regions: Sequence[Region], storage: Buffer) -> list[Region]:
    return [region for region in regions if region.buffer.storage is storage]


def _overwritten(op: Op, storage: Buffer) -> list[Region]:
    return [] if op.is_atomic else _touched(op.writes, storage)


def _needed(op: Op, storage: Buffer) -> list[Region]:
    """What it reads for certain. An accumulator's `init` is a matter for the Cube rules."""
    regions = [] if op.kind is OpKind.OTHER else _touched(op.reads, storage)
    value = op.arguments.get("value") if regions else None
    if isinstance(value, Calculation) and value.op == "select":
        optional = list(regions_in(value.operands[1:]))
        return [region for region in regions if region not in optional]
    is_optional = op.kind is OpKind.GEMM or op.is_atomic is None
    return [region for region in regions if region not in op.writes] if is_optional else regions


def _early_read(kernel: Kernel, storage: Buffer, users: Sequence[Op]) -> EarlyRead | None:
    if not users or _starts_with_a_fill(storage, users):
        return None
    tried = 0
    for op in users:
        for region in _needed(op, storage):
            if read := _before_every_write(kernel, op, region, users):
                return read
            tried += 1
        if tried >= _READS_TRIED or (not op.context.guards and _fills(op, storage)):
            break
    return None


def _starts_with_a_fill(storage: Buffer, users: Sequence[Op]) -> bool:
    """The usual case: its first use writes all of it, under no condition but those of every other use."""
    first = users[0]
    if not _fills(first, storage) or _touched(first.reads, storage):
        return False
    guards = first.context.guards
    return not guards or not [op for op in users if op.context.guards[: len(guards)] != guards]


def _fills(op: Op, storage: Buffer) -> bool:
    for region in op.writes:
        if region.buffer.storage is storage and region.form is Form.WHOLE:
            return not op.is_atomic
    return False


def _may_supply(writer: Op, wanted: Region, starting: Sequence[Loop] = ()) -> bool:
    """On the first trip of the `starting` loops.

    A count, or a slice that is taken as one flat run, can carry an operation past the region that it names.
    """
    written = _overwritten(writer, wanted.buffer.storage)
    if starting:
        wanted, *written = (_on_first_trip(each, starting) for each in (wanted, *written))
    if not written or wanted.form is Form.WHOLE or written[0].starts == wanted.starts:
        return bool(written)
    is_exact = writer.kind is OpKind.STORE or (writer.kind is OpKind.COPY and wanted.buffer.memory is Memory.UB)
    is_exact = is_exact or (
        writer.kind is OpKind.TILE and "count" not in writer.arguments and "tmp" not in writer.arguments
    )
    return any(not is_exact or is_gapped(region) or not are_apart(region, wanted) for region in written)


def _on_first_trip(region: Region, loops: Sequence[Loop]) -> Region:
    starts = tuple(on_first_trip(start, loops) for start in region.starts)
    return Region(region.buffer, starts, region.extents, region.form, region.site)


def _before_every_write(kernel: Kernel, reader: Op, region: Region, users: Sequence[Op]) -> EarlyRead | None:
    conditions: list[Index] = []
    first_write = None
    uses, others = kernel.analysis(buffer_uses), kernel.analysis(overlapping_buffers).get(region.buffer.storage, ())
    aliased = [op for other in others for op in uses.get(other, ()) if _touched(op.writes, other)]
    for at, writer in enumerate((*users, *aliased)):
        if at >= len(users) or _may_supply(writer, region):
            first_write = first_write or (writer if at < len(users) else None)
            conditions.append(_cannot_precede(writer, reader, region))
            if not conditions[-1] or not is_countable(conditions[-1]):
                return None
    condition = all_of(*conditions)
    witness = find_witness(kernel, reader, condition)
    if witness is None and condition is True and _runs_for_some_sizes(kernel, reader):
        witness = {}
    return None if witness is None else EarlyRead(reader, region, first_write, condition, witness)


def _runs_for_some_sizes(kernel: Kernel, op: Op) -> bool:
    """Whether it is only sizes or data, known at launch, that keep a witness from being found."""
    deciders = (*op.context.guards, *(loop.trips for loop in op.context.loops))
    is_open = [each for each in deciders if isinstance(each, Expr) and each.involves(Kind.SIZE, Kind.SCALAR, Kind.DATA)]
    return bool(is_open) and 0 not in deciders and is_compiled(kernel, op.context)


def _cannot_precede(writer: Op, reader: Op, wanted: Region) -> Index:
    """A condition on the reader's counters under which the writer has not supplied it yet."""
    ours, theirs = reader.context, writer.context
    shared = [loop for loop, other in zip(ours.loops, theirs.loops, strict=False) if loop is other]
    is_earlier = writer.order < reader.order
    # A pipeline loads the next trip's slot, and leaves the first to its prologue.
    is_ahead = (
        is_earlier
        and shared
        and _touched(writer.writes, wanted.buffer.storage)
        and not _may_supply(writer, wanted, shared)
    )
    if is_earlier and not is_ahead and theirs.guards == ours.guards[: len(theirs.guards)]:
        return False
    is_shared = writer.writes[0].buffer.memory is Memory.SS
    if is_shared or (writer.kind is OpKind.COPY and writer.core is None):  # the other core keeps its own order
        return False
    starts = [pair for loop in shared for pair in zip(loop.variables, loop.starts, strict=True)]
    first_trip = [compare("==", Expr.of(var), start) for var, start in starts]
    if is_ahead:
        return all_of(*first_trip)
    if not is_earlier:
        follows_reader = len(shared) == len(ours.loops) and theirs.guards[: len(ours.guards)] == ours.guards
        return follows_reader or all_of(*first_trip)
    own = {var for loop in theirs.loops[len(shared) :] for var in loop.variables}
    skippable = [guard for guard in theirs.guards if guard not in ours.guards and own.isdisjoint(guard.variables)]
    return all_of(*first_trip, negate(all_of(*skippable)))
