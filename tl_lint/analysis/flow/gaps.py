"""Stale lanes and padding that reach an output. A block is replayed only if it has such lanes to begin with."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import TYPE_CHECKING

from tl_lint.analysis.flow.accesses import access, lane_count
from tl_lint.analysis.flow.trips import is_running_fold
from tl_lint.analysis.liveness import buffer_uses
from tl_lint.analysis.transfers import Transfer, transfers
from tl_lint.analysis.witness import Witness, find_witness
from tl_lint.ir.buffers import Buffer, Form
from tl_lint.ir.kernel import Kernel, Op
from tl_lint.ir.symbolic import Index, all_of, any_of, bounds, compare
from tl_lint.targets.hardware import Memory
from tl_lint.targets.operations import OpKind

if TYPE_CHECKING:
    from tl_lint.analysis.flow.memory import Arrival

_MOST_REPLAYS = 2


def faulty_arrivals(kernel: Kernel) -> list[Arrival]:
    """One for each operation that leaves a gap."""
    witnesses = list(islice(_blocks_with_gaps(kernel), _MOST_REPLAYS))
    if not witnesses:
        return []
    from tl_lint.analysis.flow.replay import replay  # most kernels do without it

    found: dict[Op, Arrival] = {}
    for witness in witnesses:
        for arrival in replay(kernel, witness):
            if arrival.content.gap:
                found.setdefault(arrival.content.gap.op, arrival)
    return list(found.values())


def _blocks_with_gaps(kernel: Kernel) -> Iterator[Witness]:
    """Those that differ in their block or core."""
    ids = [var for var in (kernel.block_id, kernel.vector_id) if var]
    seen = set()
    for witness in _ragged_loads(kernel):
        if (key := tuple(witness.get(var, 0) for var in ids)) not in seen:
            seen.add(key)
            yield witness
    uses = kernel.analysis(buffer_uses)
    if not seen and any(_is_partly_written(kernel, buffer, uses.get(buffer, ())) for buffer in kernel.on_chip):
        yield {}


def _ragged_loads(kernel: Kernel) -> Iterator[Witness]:
    """Padding matters only to a fold, and zeros in a matrix product do no harm."""
    loads = [each for each in kernel.analysis(transfers).values() if each.is_load]
    tails = [(load, tail) for load in loads for tail in _tails(load) if tail]
    if tails and not kernel.ops_of(OpKind.REDUCE) and not any(_folds_lanes(kernel, op) for op in kernel.ops):
        tails = [each for each in tails if kernel.ops_of(OpKind.GEMM) and each[0].tile.form is not Form.WHOLE]
    for load, tail in tails:
        if (witness := find_witness(kernel, load.op, tail)) is not None:
            yield witness


def _folds_lanes(kernel: Kernel, op: Op) -> bool:
    return op.kind is not OpKind.GEMM and is_running_fold(kernel, op)


def _tails(load: Transfer) -> Iterator[Index]:
    """For its columns and its rows, the condition under which it brings some, but fewer than there is room for."""
    gm, tile = load.gm, load.tile
    for at, axis in enumerate(reversed(load.clamped_axes), 1):
        start, asked, size = gm.starts[axis], (gm.extents or ())[axis], (gm.buffer.shape or ())[axis]
        if asked == 1 or at > len(tile.starts):
            continue
        width, room = (tile.extents or ())[-at], (tile.buffer.shape or ())[-at]
        if isinstance(size, int) and asked == width == room and bounds(start)[1] + bounds(asked)[1] <= size:
            continue
        is_last = all_of(compare("<", size - start, room if room != 1 else asked), compare(">=", start + asked, size))
        yield all_of(compare("<", start, size), any_of(compare("<", asked, width), is_last))


def _is_partly_written(kernel: Kernel, buffer: Buffer, users: Sequence[Op]) -> bool:
    """Whether a count stops short in it, or something reads lanes that nothing above it writes."""
    everything = (1 << (lane_count(buffer) or 0)) - 1
    written = 0
    for op in users if buffer.memory is Memory.UB else ():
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
