"""When an L0C accumulator is cleared. Only a product with `init`, or `clear_accum`, clears it."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from tl_lint.analysis.certainty import is_compiled
from tl_lint.analysis.counters import holds_on_first_trip, on_first_trip
from tl_lint.analysis.liveness import buffer_uses
from tl_lint.ir.buffers import Buffer, Region
from tl_lint.ir.kernel import Kernel, Loop, Op
from tl_lint.ir.scalars import truth
from tl_lint.ir.symbolic import Expr, Kind, Var, bounds, variables_of
from tl_lint.targets.hardware import Memory
from tl_lint.targets.operations import OpKind


class Accumulator(NamedTuple):
    buffer: Buffer
    writers: list[Op]  # in source order
    readers: list[Op]  # whatever uses the sum, the products that add to it aside


class Discarded(NamedTuple):
    """`op` clears products that nothing has read: those of earlier trips of `loop`, or that of `earlier`."""

    accumulator: Accumulator
    op: Op
    loop: Loop | None = None
    earlier: Op | None = None


def _accumulators(kernel: Kernel) -> list[Accumulator]:
    """Not one that unseen code may touch, nor one that shares its address with another."""
    if not kernel.ops_of(OpKind.GEMM):
        return []
    writers: dict[Buffer, list[Op]] = defaultdict(list)
    readers: dict[Buffer, list[Op]] = defaultdict(list)
    for buffer, users in kernel.analysis(buffer_uses).items():
        for op in users if buffer.memory is Memory.L0C and kernel.is_followed(buffer) else ():
            for uses, regions in ((writers, op.writes), (readers, () if op.kind is OpKind.GEMM else op.reads)):
                for region in regions:
                    if region.buffer.storage is buffer:
                        uses[buffer].append(op)
    only_read = [buffer for buffer in readers if buffer not in writers and buffer.address is not None]
    return [
        Accumulator(buffer, ops, readers[buffer])
        for buffer, ops in writers.items()
        if all(op.kind is OpKind.GEMM for op in ops) and not (only_read and buffer.address is not None)
    ]


def first_adds_to_garbage(kernel: Kernel) -> Iterator[tuple[Accumulator, Op]]:
    """The products that are certainly the first into their accumulator, and do not clear it."""
    for accumulator in kernel.analysis(_accumulators):
        op = _first_product(accumulator.writers)
        if op and holds_on_first_trip(op.clears, op.context.loops) is False:
            shares_address = accumulator.buffer.address is not None and any(
                other.buffer.address == accumulator.buffer.address and other.writers[0].order < op.order
                for other in kernel.analysis(_accumulators)
                if other is not accumulator
            )
            if not shares_address and is_compiled(kernel, op.context):
                yield accumulator, op


def _first_product(writers: list[Op]) -> Op | None:
    if all(truth(op.clears) is False for op in writers):
        return writers[0]
    for at, op in enumerate(writers):
        loops = op.context.loops
        guards = {holds_on_first_trip(guard, loops) for guard in op.context.guards}
        if False in guards:
            continue
        may_be_empty = any(_may_start_empty(loop) for loop in loops)
        skipped_may_run = any(each.context.loops != loops[: len(each.context.loops)] for each in writers[:at])
        return None if None in guards or may_be_empty or skipped_may_run else op
    return None


def _may_start_empty(loop: Loop) -> bool:
    """Whether an enclosing loop may come round, or the kernel move on, before this one has a trip."""
    return any(bounds(on_first_trip(extent, loop.context.loops))[0] < 1 for extent in loop.extents)


def summing_loops(accumulator: Accumulator, op: Op) -> list[Loop]:
    """The loops around a product, innermost first, whose trips go to one place with no read in between."""
    target = op.region("C")
    moving = _variables(target) if target else set()
    if not target or any(var.kind is Kind.DATA for var in moving):
        return []
    loops = []
    for loop in reversed(op.context.loops):
        if moving.intersection(loop.variables) or any(loop in each.context.loops for each in accumulator.readers):
            break
        loops.append(loop)
    return loops


def _variables(region: Region) -> set[Var]:
    return set().union(*map(variables_of, region.starts))


def discarded_products(kernel: Kernel) -> Iterator[Discarded]:
    for accumulator in kernel.analysis(_accumulators):
        for at, op in enumerate(accumulator.writers):
            if not accumulator.readers or not is_compiled(kernel, op.context):
                continue
            if loop := _restarting_loop(kernel, accumulator, op):
                yield Discarded(accumulator, op, loop=loop)
            elif at and _overwrites(accumulator, accumulator.writers[at - 1], op):
                yield Discarded(accumulator, op, earlier=accumulator.writers[at - 1])


def _restarting_loop(kernel: Kernel, accumulator: Accumulator, op: Op) -> Loop | None:
    init = op.clears
    conditions = [init, *op.context.guards]
    deciding = set().union(*[each.variables for each in conditions if isinstance(each, Expr)])
    if any(var.kind is Kind.DATA for var in deciding):
        return None
    clears_at_first = all(holds_on_first_trip(each, op.context.loops) for each in conditions)
    inner: tuple[Loop, ...] = ()
    for loop in summing_loops(accumulator, op):
        clears = clears_at_first or holds_on_first_trip(init, inner)
        if (
            clears
            and deciding.isdisjoint(loop.variables)
            and bounds(loop.trips)[1] > 1
            and _reads_new_data(kernel, loop)
        ):
            return loop
        if any(var.kind is Kind.LOOP for extent in loop.extents for var in variables_of(extent)):
            return None  # it may be empty on all trips of an outer loop but one
        inner = (loop, *inner)
    return None


def _reads_new_data(kernel: Kernel, loop: Loop) -> bool:
    """False for a loop that only repeats its work, as a benchmark does."""
    inside = (op for op in kernel.ops if loop in op.context.loops)
    return any(_variables(region).intersection(loop.variables) for op in inside for region in op.reads)


def _overwrites(accumulator: Accumulator, earlier: Op, op: Op) -> bool:
    first, second = earlier.region("C"), op.region("C")
    if not first or not second or truth(op.clears) is not True:
        return False
    is_same_tile = (first.starts, first.extents) == (second.starts, second.extents)
    loops, guards = op.context.loops, op.context.guards
    always_follows = earlier.context.loops == loops and earlier.context.guards == guards
    is_read = any(earlier.order < each.order < op.order for each in accumulator.readers)
    return is_same_tile and always_follows and not is_read
