"""Stale lanes and padding that reach an output. A block is replayed only if it has such lanes to begin with."""

from __future__ import annotations

from collections.abc import Iterator
from math import inf
from typing import TYPE_CHECKING

from tl_lint.analysis.flow.accesses import access, lane_count
from tl_lint.analysis.flow.trips import accumulates
from tl_lint.analysis.liveness import buffer_uses
from tl_lint.analysis.transfers import Transfer, transfers
from tl_lint.analysis.witness import Witness, find_witness, is_countable
from tl_lint.ir.buffers import Buffer, Form
from tl_lint.ir.kernel import Kernel, Op
from tl_lint.ir.symbolic import Expr, Index, all_of, any_of, bounds, compare, mod, substitute
from tl_lint.readers.tilelang.traced import TracedKernel
from tl_lint.targets.hardware import Memory
from tl_lint.targets.operations import OpKind

if TYPE_CHECKING:
    from tl_lint.analysis.flow.memory import Arrival

_MOST_BLOCKS = 2


def faulty_arrivals(kernel: TracedKernel) -> list[Arrival]:
    """One for each operation that leaves a gap."""
    ragged = _ragged_runs(kernel)
    if not ragged and not any(_is_partly_written(kernel, each) for each in kernel.allocations):
        return []
    from tl_lint.analysis.flow.replay import replay  # most kernels do without it

    blocks: dict[tuple[int, ...], Witness] = {}
    for witness in ragged:
        blocks.setdefault(tuple(witness.get(var, 0) for var in (kernel.block_id, kernel.vector_id) if var), witness)
    found: dict[Op, Arrival] = {}
    for witness in list(blocks.values())[:_MOST_BLOCKS] or [{}]:
        for arrival in replay(kernel, witness):
            if arrival.content.gap:
                found.setdefault(arrival.content.gap.op, arrival)
    return list(found.values())


def _ragged_runs(kernel: TracedKernel) -> list[Witness]:
    """For each load and axis, an execution in which it brings less than there is room for."""
    folded = _folded_buffers(kernel)
    loads = [each for each in kernel.analysis(transfers).values() if each.is_load] if folded else []
    witnesses: list[Witness | None] = []
    for load in [each for each in loads if each.tile.buffer.storage in folded]:
        witnesses += [find_witness(kernel, load.op, tail) for tail in (*_tails(kernel, load), *_spare_trips(load))]
        witnesses += _tails_at_launch(kernel, load)
    return [each for each in witnesses if each is not None]


def _folded_buffers(kernel: Kernel) -> set[Buffer]:
    """Those that may have a part in a sum, a maximum or a minimum. Padding matters to nothing else."""
    uses, folded = kernel.analysis(buffer_uses), set[Buffer]()
    pending = kernel.ops_of(OpKind.REDUCE, OpKind.GEMM) + [op for op in kernel.ops if _may_fold_trips(op)]
    while pending:
        for storage in {region.buffer.storage for region in pending.pop().reads} - folded:
            folded.add(storage)
            pending += [op for op in uses[storage] if op.writes and op.writes[0].buffer.storage is storage]
    return folded


def _may_fold_trips(op: Op) -> bool:
    return bool(op.writes and op.context.loops) and accumulates(op)


def _tails(kernel: Kernel, load: Transfer) -> Iterator[Index]:
    """For its columns and its rows, the condition under which it brings fewer than there is room for.

    On the 950, a load that brings none leaves the whole tile stale.
    """
    gm, tile = load.gm, load.tile
    for at, axis in enumerate(reversed(load.clamped_axes), 1):
        start, asked, size = gm.starts[axis], (gm.extents or ())[axis], (gm.buffer.shape or ())[axis]
        if asked == 1 or at > len(tile.starts):
            continue
        width, room = (tile.extents or ())[-at], (tile.buffer.shape or ())[-at]
        if asked == width and (not (is_countable(start) and is_countable(size)) or _fits(start, asked, size, room)):
            continue
        is_last = all_of(compare("<", size - start, room if room != 1 else asked), compare(">=", start + asked, size))
        brings_some = kernel.toolchain.is_950 or compare("<", start, size)
        yield all_of(brings_some, any_of(compare("<", asked, width), is_last))


def _spare_trips(load: Transfer) -> Iterator[Index]:
    """The conditions under which it brings nothing, if a loop's last trip is past the tensor's end in every block."""
    loops = load.op.context.loops
    for axis in load.clamped_axes if loops else ():
        start, size = load.gm.starts[axis], (load.gm.buffer.shape or ())[axis]
        if isinstance(size, int) and size <= bounds(start)[1] < inf:
            lasts = {var: int(var.high) for loop in loops for var in loop.variables if var.high < inf}
            if bounds(substitute(start, lasts))[0] >= size:
                yield compare(">=", start, size)


def _tails_at_launch(kernel: TracedKernel, load: Transfer) -> Iterator[Witness]:
    """The last block, for each symbolic size that a launch in view makes no multiple of the tile."""
    for axis in load.clamped_axes:
        size, asked = (load.gm.buffer.shape or ())[axis], (load.gm.extents or ())[axis]
        for sizes in kernel.launch_sizes if isinstance(size, Expr) and isinstance(asked, int) and asked > 1 else ():
            blocks = substitute(kernel.grid[0], sizes) if kernel.grid else None
            if kernel.block_id and isinstance(blocks, int) and substitute(mod(size, asked), sizes) != 0:
                yield sizes | {kernel.block_id: blocks - 1}


def _fits(start: Index, asked: Index, size: Index, room: Index) -> bool:
    """A quick test for the usual case."""
    return asked == room and isinstance(size, int) and bounds(start)[1] + bounds(asked)[1] <= size


def _is_partly_written(kernel: Kernel, buffer: Buffer) -> bool:
    """Whether a count stops short in it, or something reads lanes that nothing above it writes."""
    users = kernel.analysis(buffer_uses).get(buffer, ())
    if buffer.memory not in (Memory.UB, Memory.REGISTER) or not users:
        return False
    everything, written = (1 << (lane_count(buffer) or 0)) - 1, 0
    for op in users:
        is_counted = "count" in op.arguments
        if written == everything and not is_counted:
            continue
        reads = [access(kernel, op, each) for each in op.reads if written and each.buffer is buffer]
        if any(read.possible & ~written for read in reads if read.certain or read.place):
            return True
        for write in [access(kernel, op, each) for each in op.writes if each.buffer.storage is buffer]:
            if is_counted and write.region.form is Form.WHOLE and write.certain != everything:
                return True
            written |= write.possible
    return False
