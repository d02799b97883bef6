"""Results that reach no output."""

from typing import NamedTuple

from tl_lint.analysis.flow.accesses import result_of
from tl_lint.analysis.flow.uses import data_flow
from tl_lint.analysis.liveness import buffer_uses
from tl_lint.ir.buffers import Region
from tl_lint.ir.kernel import Kernel, Op
from tl_lint.ir.scalars import constant_of
from tl_lint.targets.hardware import Memory
from tl_lint.targets.operations import OpKind

_WORKERS = (OpKind.COPY, OpKind.GEMM, OpKind.TILE, OpKind.REDUCE, OpKind.STORE)
_VERY_LARGE = 1e4


class Unused(NamedTuple):
    """The last operation of a chain whose work is lost."""

    op: Op
    region: Region
    overwriter: Op | None
    early_store: Op | None  # it stored the buffer just before


def needed_ops(kernel: Kernel) -> set[Op]:
    """Those that have an effect outside the kernel, steer it, or feed one that does."""
    flow = kernel.analysis(data_flow)
    pending = [op for op in kernel.ops if op in flow.escaping or op.kind not in _WORKERS or not op.writes]
    needed = set(pending)
    while pending:
        for use in flow.writers.get(pending.pop(), ()):
            if use.writer not in needed:
                needed.add(use.writer)
                pending.append(use.writer)
    return needed


def unused_results(kernel: Kernel) -> list[Unused]:
    flow, needed = kernel.analysis(data_flow), kernel.analysis(needed_ops)
    unneeded = [op for op in reversed(kernel.ops) if op not in needed]
    found: list[Unused] = []
    explained: set[Op] = set()
    for op in sorted(unneeded, key=lambda each: bool(flow.readers.get(each))):  # an accumulator reads itself
        region = result_of(op)
        if op in explained or not region or is_reset(op) or _joins_arms(op):
            continue
        overwriter = flow.overwriters.get(op)
        if flow.readers.get(op) or (overwriter and overwriter.order <= op.order):
            overwriter = None
        found.append(Unused(op, region, overwriter, _early_store(kernel, op, region)))
        pending = [op]
        while pending:
            feeders = {use.writer for use in flow.writers.get(pending.pop(), ())} - needed - explained
            explained |= feeders
            pending += feeders
    return sorted(found, key=lambda each: each.op.order)


def filled_with(op: Op) -> float | None:
    """The constant that it writes, if it writes nothing else."""
    is_fill = op.spec.computes == "fill" or op.kind is OpKind.STORE
    return constant_of(op.arguments.get("value", 0)) if is_fill else None


def stands_for_infinity(value: float) -> bool:
    return abs(value) >= _VERY_LARGE


def is_reset(op: Op) -> bool:
    """Whether it only writes the value that a sum, a maximum or a minimum starts from. Authors do so to be safe."""
    value = filled_with(op)
    return value is not None and (value == 0 or stands_for_infinity(value) or op.writes[0].buffer.memory is Memory.VAR)


def _joins_arms(op: Op) -> bool:
    """The reader makes such a move for each register that both arms of an `if` bind, whether it is used or not."""
    return op.name == "move" and isinstance(op.arguments["src"], tuple)


def _early_store(kernel: Kernel, op: Op, region: Region) -> Op | None:
    storage = region.buffer.storage
    if storage.memory is Memory.GM or not op.reads or any(each.buffer.memory is Memory.GM for each in op.reads):
        return None
    needed = kernel.analysis(needed_ops)
    earlier = [each for each in kernel.analysis(buffer_uses)[storage] if each.order < op.order and each in needed]
    store = earlier[-1] if earlier else None
    if not store or not store.target or store.target.buffer.memory is not Memory.GM:
        return None
    return store if store.context.loops == op.context.loops[: len(store.context.loops)] else None
