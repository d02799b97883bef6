"""Data that passes between the Cube and Vector cores."""

from collections import defaultdict
from math import lcm
from typing import NamedTuple

from tl_lint.analysis.cores import cores_running
from tl_lint.analysis.flags import flags
from tl_lint.analysis.liveness import buffer_uses
from tl_lint.analysis.operands import copies
from tl_lint.analysis.periods import period
from tl_lint.ir.buffers import Buffer, Region
from tl_lint.ir.kernel import Kernel, Loop, Op
from tl_lint.ir.symbolic import Kind, variables_of
from tl_lint.targets.hardware import CROSSINGS, Core, Memory
from tl_lint.targets.operations import OpKind
from tl_lint.targets.pass_configs import AUTO_CV_COMBINE, AUTO_CV_SYNC


class Handoff(NamedTuple):
    """The first store of a tensor by one core, and the first load of it by the other."""

    tensor: Buffer
    store: Op
    stored: Region
    load: Op
    writer: Core
    reader: Core

    @property
    def is_named_workspace(self) -> bool:
        return is_workspace(self.tensor)


def is_workspace(buffer: Buffer) -> bool:
    """The automatic sync sees a tensor by its name alone."""
    return buffer.memory is Memory.GM and "workspace" in buffer.name


def handoffs(kernel: Kernel) -> list[Handoff]:
    if len({op.core for op in kernel.ops_of(OpKind.COPY)} - {None}) < len(Core):
        return []
    stores: dict[Buffer, dict[Core, tuple[Op, Region]]] = defaultdict(dict)
    loads: dict[Buffer, dict[Core, list[Op]]] = defaultdict(lambda: defaultdict(list))
    for op in kernel.ops_of(OpKind.COPY):
        source, target = op.source, op.target
        if op.core and source and target:
            if target.buffer.memory is Memory.GM:
                stores[target.buffer.storage].setdefault(op.core, (op, target))
            elif source.buffer.memory is Memory.GM:
                loads[source.buffer.storage][op.core].append(op)
    fresh = {*(kernel.outputs or ()), *(kernel.workspaces or ())}
    found = []
    for tensor, by_core in stores.items():
        for writer, (store, stored) in by_core.items():
            reader = Core.VECTOR if writer is Core.CUBE else Core.CUBE
            # A tensor that starts uninitialised can only be read after the store, wherever the load is written.
            follows_anyway = (tensor.position in fresh or is_workspace(tensor)) and reader not in by_core
            later = [load for load in loads[tensor][reader] if follows_anyway or load.order > store.order]
            if later:
                found.append(Handoff(tensor, store, stored, later[0], writer, reader))
    return found


def direct_handoffs(kernel: Kernel) -> list[Handoff]:
    """Those of the 950 that stay on the chip: from L0C to UB, and from UB to L1."""
    found: dict[Buffer, Handoff] = {}
    for copy in copies(kernel):
        if (cores := CROSSINGS.get(copy.path)) and (stored := copy.op.target):
            buffer = stored.buffer.storage
            later = [op for op in kernel.analysis(buffer_uses)[buffer] if op.order > copy.op.order]
            for load in [op for op in later if any(each.buffer.storage is buffer for each in op.reads)]:
                found.setdefault(buffer, Handoff(buffer, copy.op, stored, load, *cores))
    return list(found.values())


def has_automatic_sync(kernel: Kernel) -> bool | None:
    answers = {kernel.is_on(AUTO_CV_COMBINE), kernel.is_on(AUTO_CV_SYNC)}
    return False if False in answers else None if None in answers else True


def may_signal(kernel: Kernel, sender: Core, receiver: Core, within: Loop | None = None) -> bool:
    """Whether written sync may make `receiver` wait for `sender`; with `within`, on the trips of that loop."""

    def is_inside(op: Op) -> bool:
        return within is None or within in op.context.loops

    cross = [flag for flag in kernel.analysis(flags).values() if flag.is_cross]
    sets = any(flag.is_set and (flag.cores is None or sender in flag.cores) for flag in cross)
    waits = (flag for flag in cross if not flag.is_set and (flag.cores is None or receiver in flag.cores))
    everyone = (op for op in kernel.ops_of(OpKind.SYNC_ALL) if cores_running(kernel, op) != frozenset())
    return (sets and any(is_inside(flag.op) for flag in waits)) or any(map(is_inside, everyone))


def is_covered_by_workspace(kernel: Kernel, handoff: Handoff) -> bool:
    """Whether the automatic flag of a named workspace orders this hand-off too."""
    return any(
        other.is_named_workspace
        and other.writer is handoff.writer
        and other.store.order >= handoff.store.order
        and other.load.order <= handoff.load.order
        for other in kernel.analysis(handoffs)
    )


def cross_core_pipelines(kernel: Kernel) -> list[Loop]:
    """The staged `T.Pipelined` loops whose body works on both cores."""
    staged = [loop for loop in kernel.loops if loop.kind == "Pipelined" and loop.num_stages != 0]
    cores: dict[Loop, set[Core]] = {loop: set() for loop in staged}
    for op in kernel.ops if staged else ():
        for loop in op.context.loops:
            if op.core and loop in cores:
                cores[loop].add(op.core)
    return [loop for loop in staged if len(cores[loop]) == len(Core)]


def reusing_loop(handoff: Handoff) -> Loop | None:
    """The outermost loop on whose later trips the store hits the same slot, while the reader loops as well."""
    store = handoff.store
    if not handoff.load.context.loops:
        return None
    for depth, loop in enumerate(store.context.loops):
        trips, var = loop.trips, loop.variables[0] if len(loop.variables) == 1 else None
        if var is None or not isinstance(trips, int) or loop.num_stages != 0:
            continue
        periods = [period(start, var) for start in handoff.stored.starts]
        is_conditional = any(var in guard.variables for guard in store.context.guards)
        moves_inner_loops = any(
            var in variables_of(start) for inner in store.context.loops[depth:] for start in inner.starts
        )
        is_data_dependent = any(
            each.kind is Kind.DATA for start in handoff.stored.starts for each in variables_of(start)
        )
        repeats = None not in periods and trips > lcm(*filter(None, periods))
        if repeats and not (is_conditional or moves_inner_loops or is_data_dependent):
            return loop
    return None
