"""The lanes of an on-chip buffer that an operation touches, as one bit for each element in row-major order."""

from functools import lru_cache
from math import prod
from typing import NamedTuple, cast

from tl_lint.analysis.regions import dense_steps, flat_offset, is_gapped
from tl_lint.ir.buffers import Buffer, Form, Region
from tl_lint.ir.kernel import Kernel, Loop, Op
from tl_lint.ir.symbolic import Expr, Index, Var, bounds
from tl_lint.targets.hardware import CUBE_MEMORIES, Memory
from tl_lint.targets.operations import OpKind

MOST_LANES = 1 << 19  # no on-chip memory holds more
_LIMITS = frozenset({"count", "tmp"})

Axes = tuple[tuple[int, int], ...]  # a count and a stride for each, outermost first


class Access(NamedTuple):
    region: Region
    possible: int  # the lanes that it may touch, on any trip
    certain: int = 0  # those that it does touch, once `sweeps` have run
    sweeps: tuple[Loop, ...] = ()
    place: object = None  # equal for accesses that touch the very same lanes on one trip


def lane_count(buffer: Buffer) -> int | None:
    size = buffer.static_size
    return size if size and 0 < size <= MOST_LANES else None


def result_of(op: Op) -> Region | None:
    """What it writes, scratch aside."""
    return op.writes[0] if op.writes else None


def inputs_of(op: Op) -> list[object]:
    """The arguments that `spec.computes` takes."""
    return [op.arguments.get(name) for name, mode in op.spec.signature.access.items() if "r" in mode]


def counted_lanes(kernel: Kernel, op: Op) -> Index | None:
    """How many lanes its `count` lets it work on, over both cores of `threads=2`. None if it has no such limit."""
    count = op.arguments.get("count")
    if not isinstance(count, (int, Expr)) or (op.spec.ignores_count_on_pto and kernel.toolchain.target != "ascendc"):
        return None
    return count * (kernel.threads or 1)


def access(kernel: Kernel, op: Op, region: Region) -> Access:
    buffer, storage = region.buffer, region.buffer.storage
    size = lane_count(storage)
    everything = _run(size or 1)
    if region.form is Form.WHOLE and buffer is storage and op.spec.computes and _LIMITS.isdisjoint(op.arguments):
        return Access(region, everything, everything)
    is_operand = op.spec.computes is not None and region is not op.arguments.get("tmp")
    count = counted_lanes(kernel, op) if "count" in op.arguments and region.form is not Form.ELEMENT else None
    if not is_operand or (buffer is not storage and not _is_all_of(buffer, storage)):
        return Access(region, everything)
    if region.form is Form.WHOLE or storage.memory is Memory.VAR:
        if count is None or count == size:
            return Access(region, everything, everything)
        is_plain = isinstance(count, int) and size and buffer is storage and not kernel.threads
        return Access(region, everything, _run(min(int(bounds(count)[0]), size or 0)) if is_plain else 0)
    axes, offset = _own_axes(op, region), flat_offset(region)
    if not size or buffer is not storage or axes is None or offset is None or count not in (None, region.size):
        return Access(region, everything)
    return _swept(op, region, offset, axes, size)


def is_everything(access: Access) -> bool:
    return access.certain == _run(lane_count(access.region.buffer.storage) or 1)


def _is_all_of(view: Buffer, storage: Buffer) -> bool:
    return view.dtype == storage.dtype and lane_count(view) == lane_count(storage) is not None


def _own_axes(op: Op, region: Region) -> Axes | None:
    """None where the lanes that the hardware takes may not be those that the indexes name."""
    shape, extents = region.buffer.static_shape or (), region.extents
    if region.form is Form.ELEMENT:
        is_element = op.kind in (OpKind.STORE, OpKind.LOAD) or (region not in op.writes and prod(shape[1:]) == 1)
        return () if is_element and region.buffer.memory not in CUBE_MEMORIES else None
    if extents is None or len(extents) != len(shape) or Expr in map(type, extents):
        return None
    if extents[-2:] != shape[-2:] if region.buffer.memory in CUBE_MEMORIES else is_gapped(region):
        return None
    return tuple(zip(cast("tuple[int, ...]", extents), dense_steps(shape), strict=True))


def _swept(op: Op, region: Region, offset: Index, axes: Axes, size: int) -> Access:
    place = (offset, axes)
    low, high = bounds(offset)
    if low < -size or high > 2 * size:
        return Access(region, _run(size), place=place)
    sweeps, is_exact = [], True
    for monomial, stride in offset.terms.items() if isinstance(offset, Expr) else ():
        if monomial:
            least, most = bounds(Expr({monomial: 1}))
            axes = ((int(most - least) + 1, abs(stride)), *axes)
            loop = monomial[0].origin if len(monomial) == 1 and isinstance(monomial[0], Var) else None
            if isinstance(loop, Loop) and Expr not in map(type, (*loop.starts, *loop.extents)):
                sweeps.append(loop)
            else:
                is_exact = False
    lanes = lane_mask(int(low), axes, size)
    return Access(region, lanes or _run(size), lanes if is_exact else 0, tuple(sweeps), place)


@lru_cache(maxsize=256)
def _run(length: int) -> int:
    return (1 << max(length, 0)) - 1


@lru_cache(maxsize=256)
def lane_mask(offset: int, axes: Axes, size: int) -> int:
    mask = 1
    for count, stride in reversed(axes):
        if count < 1:
            return 0
        done, count = 1, min(count, 3 * size // stride + 1)
        while done < count:  # doubles it, so that the work is logarithmic
            more = min(done, count - done)
            mask |= mask << more * stride
            done += more
    return (mask << offset if offset >= 0 else mask >> -offset) & _run(size)
