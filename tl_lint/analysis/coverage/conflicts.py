"""Stores that put different values into one element, from different blocks, Vector cores or trips."""

from collections.abc import Iterator
from typing import NamedTuple

from tl_lint.analysis.certainty import is_compiled
from tl_lint.analysis.counters import loops_left_early
from tl_lint.analysis.liveness import buffer_uses
from tl_lint.analysis.regions import are_apart
from tl_lint.ir.buffers import Buffer, Form, Region
from tl_lint.ir.kernel import Kernel, Loop, Op
from tl_lint.ir.symbolic import Expr, Kind, Var, variables_of
from tl_lint.targets.hardware import Memory

from .motion import Digit
from .tensors import Coverage
from .tilings import Tiling


class Conflict(NamedTuple):
    """Two values of `digit` take different data through `load`, and `store` puts both in one place."""

    store: Tiling
    digit: Digit
    load: Tiling
    overlap: tuple[int, int, int] | None  # the axis, stride and extent, if the tiles only share a part

    @property
    def counter(self) -> Var:
        return self.digit.counter


def conflicts(coverage: Coverage) -> list[Conflict]:
    """At most one for each tensor."""
    found = []
    for tensor, traffic in coverage.tensors.items():
        each = (conflict for store in traffic.writes for conflict in _conflicts_of(coverage, tensor, store))
        found += [first] if (first := next(each, None)) else []
    return found


def _conflicts_of(coverage: Coverage, tensor: Buffer, store: Tiling) -> Iterator[Conflict]:
    kernel, op = coverage.kernel, store.op
    if op.is_atomic is not False or not store.is_exact:
        return
    is_read = bool(coverage.tensors[tensor].reads)
    suspects = [each for each in store.idle_digits() if _may_conflict(kernel, each, is_read)]
    overlaps = dict(_overlaps(store))
    if not (suspects or overlaps) or not is_compiled(kernel, op.context):
        return
    inputs = [load for reads, writes in coverage.tensors.values() if not writes for load in reads]
    for counter in dict.fromkeys(each.counter for each in (*overlaps, *suspects)):
        loads = [load for load in inputs if counter in load.movers]
        feeders = _feeders(kernel, op, counter) if loads else set()
        if isinstance(counter.origin, Loop) and _is_carried(counter.origin, feeders):
            continue
        for load, digit in [(each, digit) for each in loads if each.op in feeders for digit in each.steps]:
            if digit.counter is counter and digit in overlaps and digit not in dict(_overlaps(load)):
                yield Conflict(store, digit, load, overlaps[digit])
            elif digit.counter is counter and digit.radix > 1 and any(map(digit.within, suspects)):
                yield Conflict(store, digit, load, None)


def _may_conflict(kernel: Kernel, digit: Digit, is_read: bool) -> bool:
    """A tensor that is also read is a slot which trips use in turn, and so may blocks that never run together."""
    counter = digit.counter
    if counter.kind is Kind.LOOP:
        return not is_read and counter.origin not in kernel.analysis(loops_left_early)
    return not is_read or digit.weight == 1


def _overlaps(tiling: Tiling) -> Iterator[tuple[Digit, tuple[int, int, int]]]:
    """The blocks and cores whose parts overlap their neighbours'. Trips do so in order, so the last one wins."""
    extents = list(tiling.extents)
    for digit, strides in sorted(tiling.steps.items(), key=lambda step: sum(step[1])):
        stride = max(strides)
        axis = strides.index(stride)
        if strides.count(0) == len(strides) - 1 and 0 < stride <= extents[axis]:
            if (
                stride < min(extents[axis], tiling.shape[axis])
                and digit.radix > 1
                and digit.counter.kind is not Kind.LOOP
            ):
                yield digit, (axis, stride, extents[axis])
            extents[axis] += stride * (digit.radix - 1)


def _feeders(kernel: Kernel, store: Op, counter: Var) -> set[Op]:
    """The operations that the stored value comes from."""
    uses, found = kernel.analysis(buffer_uses), {store}
    pending = [store]
    while pending:
        reader = pending.pop()
        for region in reader.reads:
            is_shared = region.buffer.memory is Memory.GM  # another core's section may come later in the text
            is_own = counter.kind is Kind.LOOP or any(counter in variables_of(each) for each in region.starts)
            if is_shared and not is_own:
                continue  # all blocks or cores read the same there, whoever wrote it
            for op in reversed(uses[region.buffer.storage]):
                written = [each for each in op.writes if not are_apart(each, region)]
                if written and (is_shared or op.order < reader.order):
                    if op not in found:
                        found.add(op)
                        pending.append(op)
                    if any(_replaces(op, each, reader, region) for each in written):
                        break
    return found


def _replaces(writer: Op, written: Region, reader: Op, read: Region) -> bool:
    guards = writer.context.guards
    is_all = written.form is Form.WHOLE or (written.starts, written.extents) == (read.starts, read.extents)
    return is_all and guards == reader.context.guards[: len(guards)]


def _is_carried(loop: Loop, feeders: set[Op]) -> bool:
    """Whether the value builds on that of the trip before, as a running sum does: then the last store is right."""
    replaced: set[Buffer] = set()
    inside = sorted([op for op in feeders if loop in op.context.loops], key=lambda op: op.order)
    changed = {region.buffer.storage for op in inside for region in op.writes}
    for op in inside:
        switch = op.spec.adds_unless
        for region in op.reads:
            is_cleared = switch and region in op.writes and _clears_in(loop, op.arguments.get(switch))
            if region.buffer.storage in changed - replaced and not is_cleared:
                return True
        replaced.update(
            region.buffer.storage for region in op.writes if len(op.context.guards) == len(loop.context.guards)
        )
    return False


def _clears_in(loop: Loop, switch: object) -> bool:
    return switch is True or (isinstance(switch, Expr) and switch.variables.isdisjoint(loop.variables))
