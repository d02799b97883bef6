"""The threads of a `T.SimtVF`. Most such blocks mean the same whatever their number, and simply run once.

One that names its threads runs for each in turn, which is right only while they exchange nothing.
"""

from __future__ import annotations

from collections import defaultdict
from copy import copy

from tl_lint.analysis.lowering.trees import NotFollowed, ops_in, rewritten
from tl_lint.ir.buffers import Buffer, Form, Region
from tl_lint.ir.kernel import Kernel, Loop, Op, Section, Statement
from tl_lint.ir.scalars import sources_of
from tl_lint.ir.symbolic import Index
from tl_lint.targets.hardware import Memory
from tl_lint.targets.operations import OpKind


def over_threads(kernel: Kernel) -> list[Statement]:
    """The kernel's body, with a loop over the threads wherever they have to be told apart."""
    for op in kernel.ops_of(OpKind.STORE):
        _require_independent_trips(kernel, op)

    def change(statement: Statement) -> list[Statement] | None:
        if not isinstance(statement, Section) or not statement.threads or not _names_threads(statement):
            return None
        _require_independent_threads(ops_in(statement.body))
        loop = Loop("Parallel", (0,) * len(statement.threads), statement.threads, statement.call.site)
        loop.variables, loop.body = statement.thread_ids, statement.body
        section = copy(statement)
        section.body = [loop]
        return [section]

    return rewritten(kernel.body, change)


def _parallel_loop(op: Op) -> Loop | None:
    return next((loop for loop in op.context.loops if loop.kind == "Parallel"), None)


def _names_threads(section: Section) -> bool:
    """Or has each of them make one atomic update, or one contribution to a reducer."""
    for op in ops_in(section.body):
        limits = [(loop.starts, loop.extents, loop.condition) for loop in op.context.loops]
        if not {*section.thread_ids}.isdisjoint(sources_of([*op.arguments.values(), op.context.guards, limits])):
            return True
        if op.name.startswith(("atomic_", "reducer_update")) and not _parallel_loop(op):
            return True
    return False


def _is_private(buffer: Buffer) -> bool:
    allocation = buffer.storage.allocation
    return buffer.memory is Memory.VAR or bool(allocation and allocation.name == "alloc_local")


def _require_independent_threads(ops: list[Op]) -> None:
    places: dict[Buffer, set[tuple[Index, ...]]] = defaultdict(set)
    written = {region.buffer.storage for op in ops for region in op.writes if not op.spec.is_atomic}
    read = {region.buffer.storage for op in ops for region in op.reads}
    for op in ops:
        shared = [region for region in (*op.reads, *op.writes) if not _is_private(region.buffer)]
        if _parallel_loop(op) or any(map(_is_collective, shared)):
            raise NotFollowed(op.site, "work that all threads share, beside code for single threads, is not modelled")
        for region in shared:
            if (buffer := region.buffer.storage) in written and buffer in read:
                places[buffer].add(region.starts)
                if len(places[buffer]) > 1:
                    raise NotFollowed(op.site, f"threads that exchange values through `{buffer.name}` are not modelled")


def _is_collective(region: Region) -> bool:
    return region.form is not Form.ELEMENT or region.buffer.memory is Memory.REGISTER


def _require_independent_trips(kernel: Kernel, op: Op) -> None:
    """Run one after another, trips that add into one place would give a sum that threads do not."""
    loop, target = _parallel_loop(op), op.target
    if not loop or not target or op.name == "reducer_update":
        return
    buffer = target.buffer
    if _is_private(buffer):
        readers = (each for each in kernel.ops if any(region.buffer is buffer for region in each.reads))
        is_shared = any(loop not in each.context.loops for each in readers)
    else:
        nest = [each for each in op.context.loops if each.kind == "Parallel"]
        varying = {var for each in nest for var, size in zip(each.variables, each.extents, strict=True) if size != 1}
        updates = any(region.buffer is buffer and region.starts == target.starts for region in op.reads)
        is_shared = updates and not varying <= {*sources_of([target.starts, op.context.guards])}
    if is_shared:
        reason = f"what trips of `T.Parallel` leave in `{buffer.name}` depends on the threads: use a reducer"
        raise NotFollowed(op.site, reason)
