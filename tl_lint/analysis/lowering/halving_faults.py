"""Operations that are right as written, and wrong once `threads=2` has halved their buffers."""

from collections.abc import Iterator
from math import prod
from typing import NamedTuple

from tl_lint.analysis.certainty import is_compiled
from tl_lint.analysis.regions import flat_offset
from tl_lint.analysis.sizes import core_shape, halved_buffers
from tl_lint.ir.buffers import Buffer, Form, Region
from tl_lint.ir.kernel import Kernel, Op
from tl_lint.ir.scalars import variable_of
from tl_lint.targets.hardware import Memory
from tl_lint.targets.operations import Length, OpKind


class Overrun(NamedTuple):
    """A count or a size that the compiler leaves as it is."""

    op: Op
    elements: int
    buffer: Buffer
    room: int  # elements on one core


def needed_whole(kernel: Kernel) -> dict[Buffer, Op]:
    """Halved buffers of which each Vector core needs all, each with the first operation that shows it."""
    halved = kernel.analysis(halved_buffers)
    found: dict[Buffer, Op] = {}
    for op in kernel.ops if halved else ():
        regions = [each for each in op.reads + op.writes if each.buffer in halved and each.buffer.static_shape]
        if is_compiled(kernel, op.context) and not op.spec.is_transfer:
            for region in regions:
                others = [each for each in regions if each.buffer is not region.buffer]
                if _is_needed_whole(op, region, others) and (
                    region in op.writes or _differs_by_core(kernel, region.buffer)
                ):
                    found.setdefault(region.buffer, op)
    return found


def _shape(region: Region) -> tuple[int, ...]:
    return region.buffer.static_shape or ()


def _is_needed_whole(op: Op, region: Region, others: list[Region]) -> bool:
    """Whether it runs along the columns of the tiles beside it, whose rows are what the cores share out."""
    shape, tiles = _shape(region), [each for each in others if len(_shape(each)) > 1 and _shape(each)[0] > 1]
    if region.form is Form.ELEMENT and region.starts:
        first = region.starts[0]
        if isinstance(first, int):
            return region in op.reads and (
                first >= max(shape[0] // 2, 1) or (shape[0] == 1 < prod(shape) and bool(tiles))
            )
        return variable_of(first) is not None and any(
            first in each.starts[1:] and first != each.starts[0] for each in tiles
        )
    is_row = len(shape) == 1 or shape[0] == 1
    if region.form is not Form.WHOLE or not is_row or shape[-1] == 1:
        return False
    if op.kind is OpKind.REDUCE:
        return region in op.writes and len(shape) == 1 and op.arguments["dim"] in (0, -2) and bool(tiles)
    if op.name == "tile.broadcast":
        return region in op.reads and any(
            _shape(each)[-1] == shape[-1] and _repeats_rows(op, region, each) for each in tiles
        )
    return (
        bool(op.spec.same_size)
        and any(each.form is Form.SLICE and each.size == shape[-1] for each in tiles)
        and region in op.reads
    )


def _repeats_rows(op: Op, source: Region, target: Region) -> bool:
    """A vector that fits both ways is taken for a row, unless `axis` says otherwise."""
    return len(_shape(source)) > 1 or _shape(target)[0] != _shape(source)[0] or op.arguments["axis"] != 1


def _differs_by_core(kernel: Kernel, buffer: Buffer) -> bool:
    """A buffer with one row keeps its size, so it is whole unless each core loads a row of its own into it."""
    loads = (op for op in kernel.moves if op.target and op.target.buffer is buffer)
    is_loaded = any(op.source and op.source.buffer.memory is Memory.GM for op in loads)
    return is_loaded or (buffer.static_shape or (1,))[0] > 1


def overruns(kernel: Kernel) -> Iterator[Overrun]:
    halved = kernel.analysis(halved_buffers)
    for op in kernel.ops_of(OpKind.TILE) if halved else ():
        length = Length("dst", ("dst",)) if op.spec.is_halved is False else op.spec.length
        count = length and op.arguments.get(length.measure)
        if op.spec.is_halved is False and isinstance(count, Region):
            count = count.size
        if not length or not isinstance(count, int) or not is_compiled(kernel, op.context):
            continue
        for region in filter(None, map(op.region, length.operands)):
            buffer = region.buffer
            if buffer in halved and buffer.static_size:
                room = prod(each for each in core_shape(kernel, buffer) if isinstance(each, int))
                if room < count * length.factor <= buffer.static_size:
                    yield Overrun(op, count, buffer, room)
                    break


def cut_in_half(kernel: Kernel) -> Iterator[tuple[Op, Region]]:
    """Operations on one row whose size is halved all the same, because their first operand starts its buffer."""
    halved = kernel.analysis(halved_buffers)
    for op in kernel.ops_of(OpKind.TILE) if halved else ():
        first = op.writes[0] if op.spec.is_halved and op.writes else None
        if not first or first.buffer not in halved or first.form is Form.ELEMENT or flat_offset(first) != 0:
            continue
        shape, extents = _shape(first), first.extents or ()
        is_row = len(shape) > 1 and extents[:1] == (1,) and isinstance(first.size, int) and first.size > 1
        if is_row and is_compiled(kernel, op.context):
            yield op, first
