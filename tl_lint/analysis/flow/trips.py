"""Values that should pass from one trip of a loop to the next and do not, and sums that do and should not."""

from collections.abc import Iterator
from typing import NamedTuple

from tl_lint.analysis.counters import loops_left_early
from tl_lint.analysis.flow.accesses import access, result_of
from tl_lint.analysis.flow.results import is_reset, needed_ops
from tl_lint.analysis.flow.uses import Flow, Use, data_flow, is_run_through
from tl_lint.analysis.liveness import buffer_uses
from tl_lint.ir.buffers import Form, Region
from tl_lint.ir.kernel import Kernel, Loop, Op
from tl_lint.ir.scalars import Calculation, sources_of, truth
from tl_lint.ir.symbolic import Expr, Kind, Var, bounds, substitute, variables_of
from tl_lint.ir.symbolic.addresses import stride
from tl_lint.targets.hardware import Memory
from tl_lint.targets.operations import OpKind

_FOLDS = ("+", "max", "min", "+*")


class LastTrip(NamedTuple):
    """Each trip of `loop` works out a value anew from other data. `reader`, after the loop, sees only the last."""

    writer: Op
    region: Region
    loop: Loop
    reader: Op
    reset: Op | None  # if `writer` accumulates: what clears the accumulator inside the loop
    is_used_in_loop: bool


class RunningTotal(NamedTuple):
    """`adder` sums in a loop inside `loop`. Each trip of `loop` stores the sum, and the next goes on from it."""

    adder: Op
    region: Region
    loop: Loop
    store: Op


def accumulates(op: Op) -> bool:
    """Whether it folds something into what its result already holds."""
    result = result_of(op)
    if op.spec.adds_unless:
        return truth(op.arguments[op.spec.adds_unless]) is not True
    value = op.arguments.get("value")
    function = value.op if isinstance(value, Calculation) and op.kind is OpKind.STORE else op.spec.computes
    if not result or function not in _FOLDS:
        return False
    same = [each for each in op.reads if (each.buffer, each.starts) == (result.buffer, result.starts)]
    return 0 < len(same) < len(op.reads)


def is_running_fold(kernel: Kernel, op: Op) -> bool:
    """Whether it accumulates, over the trips of a loop, in the same lanes."""
    if not op.context.loops or not accumulates(op):
        return False
    uses = kernel.analysis(data_flow).readers.get(op, ())
    return any(use.reader is op and use.round and not _moves_with(use.round, op.writes[0]) for use in uses)


def last_trip_values(kernel: Kernel) -> list[LastTrip]:
    """One for each loop and cause."""
    flow = kernel.analysis(data_flow)
    found: list[LastTrip] = []
    explained: set[tuple[Loop, Op]] = set()
    for use, loop in _reads_after_loops(kernel):
        writer, region = use.writer, use.writer.writes[0]
        if (loop, writer) in explained or not _is_certain(kernel, use) or not _rewrites_in_place(kernel, writer, loop):
            continue
        explained.add((loop, writer))
        lost = _last_trip(kernel, use, loop)
        if region.buffer.memory is Memory.VAR and not lost.reset:  # a search, or the last of something
            continue
        feeders, is_fresh = _feeders(flow, writer, loop)
        moving = [op for op in feeders if any(_moves_with(loop, each) for each in op.reads)]
        if (moving and is_fresh) or _skips_its_start(kernel, lost) or _skips_a_load(lost, moving):
            explained.update((loop, op) for op in feeders)
            found.append(lost)
    return found


def _reads_after_loops(kernel: Kernel) -> Iterator[tuple[Use, Loop]]:
    """Of values that the loop's next trip does not read, as it does an accumulator or a tile that is loaded ahead."""
    flow, needed = kernel.analysis(data_flow), kernel.analysis(needed_ops)
    for writer in kernel.ops:
        uses = flow.readers.get(writer, ()) if writer.context.loops else ()
        for use in uses:
            if use.after and use.reader in needed and use.buffer is writer.writes[0].buffer.storage:
                yield from ((use, loop) for loop in use.after if all(each.round is not loop for each in uses))


def _skips_its_start(kernel: Kernel, lost: LastTrip) -> bool:
    """Whether its buffer is cleared above the loop, as an accumulator is, and no trip reads that or another's value."""
    earlier = [op for op in kernel.analysis(buffer_uses)[lost.region.buffer.storage] if op.order < lost.writer.order]
    above = [op for op in earlier if lost.loop not in op.context.loops]
    is_cleared = bool(above) and is_reset(above[-1]) and above[-1] not in kernel.analysis(needed_ops)
    return is_cleared and not lost.is_used_in_loop and accumulates(lost.writer)


def _skips_a_load(lost: LastTrip, moving: list[Op]) -> bool:
    """Whether the reader is in a second pass over the tiles, and the first pass loaded each into this buffer."""
    passes = [loop for loop in lost.reader.context.loops if loop not in lost.writer.context.loops]
    loads = [op for op in moving if op.spec.is_transfer and op.writes[0].buffer is lost.region.buffer]
    return bool(loads) and any(loop.extents == lost.loop.extents and loop.kind != "Parallel" for loop in passes)


def _is_certain(kernel: Kernel, use: Use) -> bool:
    """Whether nothing else can have written what it reads in the meantime, and its operands say what that is."""
    others = [each.writer for each in kernel.analysis(data_flow).writers[use.reader] if each.buffer is use.buffer]
    if use.round or any(use.writer.order < other.order < use.reader.order for other in others):
        return False
    read = [each for each in use.reader.reads if each.buffer.storage is use.buffer]
    return any(each.form is Form.WHOLE or access(kernel, use.reader, each).certain & use.lanes for each in read)


def _moves_with(loop: Loop, region: Region) -> bool:
    return any(not variables_of(start).isdisjoint(loop.variables) for start in region.starts)


def _rewrites_in_place(kernel: Kernel, op: Op, loop: Loop) -> bool:
    """Whether each of several trips writes the same lanes."""
    if bounds(loop.trips)[1] < 2 or loop.kind == "while" or loop in kernel.analysis(loops_left_early):
        return False
    region, inner = op.writes[0], op.context.loops[len(loop.context.loops) + 1 :]
    counters = {var for start in region.starts for var in variables_of(start)}
    return (
        all(_only_ends_early(guard, loop) for guard in op.context.guards[len(loop.context.guards) :])
        and all(is_run_through(kernel, each) and isinstance(each.starts[0], int) for each in inner)
        and not any(var.kind is Kind.DATA or var in loop.variables for var in counters)
        and bool(access(kernel, op, region).certain)
    )


def _only_ends_early(guard: Expr, loop: Loop) -> bool:
    """Whether it is a bound such as `k * tile < size`, which picks out no trip."""
    margin = guard.atom.args[0] if guard.atom and guard.atom.op == "ge" and not guard.involves(Kind.DATA) else None
    if margin is None or not all((stride(margin, var) or 0) < 0 for var in loop.variables):
        return False
    second_trip = {var: start + 1 for var, start in zip(loop.variables, loop.starts, strict=True)}
    return truth(substitute(guard, second_trip)) is not False


def _feeders(flow: Flow, op: Op, loop: Loop) -> tuple[set[Op], bool]:
    """The operations of one trip that its value comes from, and whether earlier trips certainly have no part in it."""
    feeders, pending, is_fresh = {op}, [op], True
    while pending:
        reader = pending.pop()
        is_fresh = is_fresh and (reader.kind is OpKind.COPY or not _uses_named_data(reader))
        for use in flow.writers.get(reader, ()):
            if use.round is loop or (not use.is_ordered and not _is_handed_on(use, loop)):
                is_fresh = False
            elif loop in use.writer.context.loops and loop not in use.after and use.writer not in feeders:
                feeders.add(use.writer)
                pending.append(use.writer)
    return feeders, is_fresh


def _is_handed_on(use: Use, loop: Loop) -> bool:
    """Whether it goes through GM within one trip, or comes from outside the loop."""
    is_inside = loop in use.writer.context.loops
    return use.buffer.memory is Memory.GM and (not is_inside or use.writer.order < use.reader.order)


def _uses_named_data(op: Op) -> bool:
    return any(isinstance(each, Var) and each.kind is Kind.DATA for each in sources_of(op.arguments.values()))


def _last_trip(kernel: Kernel, use: Use, loop: Loop) -> LastTrip:
    flow, needed, writer = kernel.analysis(data_flow), kernel.analysis(needed_ops), use.writer
    before = [each.writer for each in flow.writers.get(writer, ()) if each.buffer is use.buffer]
    resets = [op for op in before if is_reset(op) and loop in op.context.loops] if accumulates(writer) else []
    inside = [each for each in flow.readers[writer] if loop not in each.after and each.reader is not writer]
    is_used = any(each.reader in needed for each in inside)
    return LastTrip(writer, writer.writes[0], loop, use.reader, resets[0] if resets else None, is_used)


def running_totals(kernel: Kernel) -> Iterator[RunningTotal]:
    flow = kernel.analysis(data_flow)
    for adder in kernel.ops:
        region = result_of(adder)
        if len(adder.context.loops) < 2 or not region or not accumulates(adder):
            continue
        incoming = [use for use in flow.writers.get(adder, ()) if use.buffer is region.buffer.storage]
        rounds = {use.round for use in incoming}
        summing = [loop for loop in adder.context.loops if loop in rounds and not _moves_with(loop, region)]
        if len(summing) < 2 or region.buffer.memory is Memory.VAR or bounds(summing[0].trips)[1] < 2:
            continue
        loop, inner = summing[0], summing[-1]
        if any(loop in use.writer.context.loops and not _reads(use.writer, region) for use in incoming):
            continue  # that may be a reset, of lanes or on trips that are not known
        carried = [each for use in incoming for each in flow.readers[use.writer] if each.round is loop]
        if all(use.reader is adder for use in carried) and (store := _store_of_each_trip(flow, adder, loop, inner)):
            yield RunningTotal(adder, region, loop, store)


def _reads(op: Op, region: Region) -> bool:
    return accumulates(op) or any(each.buffer.storage is region.buffer.storage for each in op.reads)


def _store_of_each_trip(flow: Flow, adder: Op, loop: Loop, inner: Loop) -> Op | None:
    """What takes the sum to a place of this trip's own, unless the inner loop already uses the partial sums."""
    if any(use.reader is not adder and inner in use.reader.context.loops for use in flow.readers[adder]):
        return None
    seen, pending = {adder}, [adder]
    while pending:
        op = pending.pop()
        if op in flow.escaping and _moves_with(loop, op.writes[0]) and op.context.guards == adder.context.guards:
            return op
        for use in flow.readers.get(op, ()):
            if use.reader not in seen and use.round is not loop and loop in use.reader.context.loops:
                seen.add(use.reader)
                pending.append(use.reader)
    return None
