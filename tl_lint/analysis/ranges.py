"""Indexes that really leave their dimension, given loop bounds, guards and the compiler's own clamping."""

from collections.abc import Iterator
from math import prod
from typing import NamedTuple

from tl_lint.analysis.cores import in_parallel_loop
from tl_lint.analysis.regions import flat_offset, indexed_regions, item_bytes
from tl_lint.analysis.sizes import reserved_bytes
from tl_lint.analysis.transfers import Transfer, transfers
from tl_lint.analysis.witness import Witness, find_witness, is_countable
from tl_lint.ir.buffers import Buffer, Form, Region
from tl_lint.ir.kernel import Kernel, Loop, Op
from tl_lint.ir.scalars import Calculation
from tl_lint.ir.symbolic import Expr, Index, bounds, compare, substitute, variables_of
from tl_lint.targets.hardware import CUBE_MEMORIES, Memory
from tl_lint.targets.operations import OpKind

_LAZY = ("select", "and", "or")  # these may not evaluate any operand but the first


class Overrun(NamedTuple):
    op: Op
    region: Region
    axis: int
    reached: Index  # with `witness`
    witness: Witness
    leaves_buffer: bool  # rather than running into its next row or its padding


def overruns(kernel: Kernel) -> list[Overrun]:
    """The first for each operation and buffer."""
    found: dict[tuple[Op, Buffer], Overrun] = {}
    for op, region in kernel.analysis(indexed_regions):
        overrun = _overrun(kernel, op, region)
        if overrun and is_evaluated(op, region):
            found.setdefault((op, region.buffer), overrun)
    return list(found.values())


def _overrun(kernel: Kernel, op: Op, region: Region) -> Overrun | None:
    shape, starts, extents = region.buffer.shape, region.starts, region.extents
    if not shape or len(shape) != len(starts) or region.buffer.memory is Memory.VAR:
        return None
    if kernel.toolchain.is_950:
        if region.buffer.memory is Memory.GM:
            return _wholly_outside(kernel, op, region)
        if op.spec.returns and region in op.reads:  # the lanes that a register takes past the end are masked later
            extents = None
    for axis, size in enumerate(shape):
        start, extent = starts[axis], extents[axis] if extents else 1
        if type(start) is int and type(extent) is int and type(size) is int and 0 <= start <= size - extent:
            continue
        if _is_clear(start, extent, size):
            continue
        if isinstance(start, Expr) and (_is_guarded_by_compiler(kernel, op, region) or _becomes_cube_copy(op, region)):
            continue
        for index, condition in _ways_out(op, region, axis, extent, kernel.analysis(transfers).get(op)):
            if (witness := find_witness(kernel, op, condition)) is not None:
                reached = substitute(index, witness)
                return Overrun(op, region, axis, reached, witness, _leaves_buffer(kernel, op, region, axis, index))
    return None


def _wholly_outside(kernel: Kernel, op: Op, region: Region) -> Overrun | None:
    """The 950's compiler clips or guards every access to GM, so only one that never lands inside is a fault."""
    for axis, (start, size) in enumerate(zip(region.starts, region.buffer.shape or (), strict=True)):
        if bounds(start - size)[0] >= 0 and (witness := find_witness(kernel, op, True)) is not None:
            return Overrun(op, region, axis, substitute(start, witness), witness, False)
    return None


def _is_clear(start: Index, extent: Index, size: Index) -> bool:
    """A quick test for the usual cases: in range whatever the counters are, or beyond knowing."""
    low, high = bounds(start)
    if low < 0:
        return not is_countable(start)
    if isinstance(size, Expr):
        is_related = size.variables <= variables_of(start) | variables_of(extent)
        return not is_related or (start == 0 and extent == size) or not is_countable(start + extent - size)
    return high + (extent if isinstance(extent, int) else bounds(extent)[1]) <= size or not is_countable(start)


def _ways_out(
    op: Op, region: Region, axis: int, extent: Index, transfer: Transfer | None
) -> Iterator[tuple[Index, Index]]:
    """Each index that the access takes on an axis, with the condition under which it is a fault."""
    start, size = region.starts[axis], (region.buffer.shape or ())[axis]
    if isinstance(extent, Expr):  # it may be 0 just when the start is out of range
        if not transfer:
            yield start + extent - 1, compare(">", start + extent, size) * compare(">", extent, 0)
        return
    if bounds(start)[0] < 0:
        yield start, compare("<", start, 0)
    if transfer and region is transfer.gm and axis in transfer.clamped_axes:
        # Past the end nothing is left to move. UB copies then do nothing; Cube copies take 0 to mean a full tile.
        if transfer.tile.buffer.memory in CUBE_MEMORIES or bounds(start - size)[0] >= 0:
            yield start, compare(">=", start, size)
    elif transfer and region is transfer.tile and region.form is Form.CORNER:
        moved = (transfer.columns, transfer.rows, *(1,) * axis)[len(region.starts) - 1 - axis]
        last = start + (min(moved, extent) if isinstance(moved, int) and not _has_tail(transfer) else 1) - 1
        yield last, compare(">=", last, size)
    else:
        is_sized_elsewhere = (
            op.kind is OpKind.COPY and region.form is Form.CORNER and region.buffer.memory in CUBE_MEMORIES
        )
        last = start if is_sized_elsewhere else start + extent - 1
        yield last, compare(">=", last, size)


def _has_tail(transfer: Transfer) -> bool:
    gm = transfer.gm
    ends = zip(gm.starts, gm.extents or (), gm.buffer.shape or (), strict=True)
    return any(isinstance(start, Expr) and bounds(start + extent - size)[1] > 0 for start, extent, size in ends)


def _leaves_buffer(kernel: Kernel, op: Op, region: Region, axis: int, index: Index) -> bool:
    buffer, item = region.buffer, item_bytes(region)
    if buffer.base or not buffer.memory or not buffer.dtype or not item:
        return False
    if kernel.toolchain.is_950 and op.kind is OpKind.COPY:  # it is clipped on this side too
        return False
    shape = buffer.static_shape
    if not shape:
        return axis == 0
    starts = (*region.starts[:axis], index, *region.starts[axis + 1 :])
    offset = flat_offset(Region(buffer, starts, None, Form.ELEMENT, region.site)) or 0
    is_padded = buffer.memory is not Memory.GM and not kernel.toolchain.is_950
    room = reserved_bytes(shape, buffer.dtype, buffer.memory) // item if is_padded else prod(shape)
    ways = (compare("<", offset, 0), compare(">=", offset, room))
    return any(find_witness(kernel, op, condition) is not None for condition in ways)


def _outer_loops(kernel: Kernel) -> set[Loop]:
    return {outer for loop in kernel.loops for outer in loop.context.loops}


def _is_guarded_by_compiler(kernel: Kernel, op: Op, region: Region) -> bool:
    """`legalize_safe_memory_access.cc` guards the GM elements of a store in an innermost loop."""
    if region.buffer.memory is not Memory.GM or region.form is not Form.ELEMENT or op.kind is not OpKind.STORE:
        return False
    return bool(op.context.loops) and op.context.loops[-1] not in kernel.analysis(_outer_loops)


def _becomes_cube_copy(op: Op, region: Region) -> bool:
    """`T.Parallel` over a Cube buffer turns into a copy, which the buffer's shape sizes."""
    return region.buffer.memory in CUBE_MEMORIES and in_parallel_loop(op)


def is_evaluated(op: Op, region: Region) -> bool:
    """False where `T.if_then_else` or `and` may protect it. Elements in indexes and conditions keep no such trace."""
    pending = list(op.arguments.values())
    while pending:
        value = pending.pop()
        if value is region:
            return True
        if isinstance(value, Calculation) and len(pending) < 200:
            pending += value.operands[:1] if value.op in _LAZY else value.operands
    return all(isinstance(start, int) for start in region.starts) and op.kind is OpKind.LOAD and not op.arguments
