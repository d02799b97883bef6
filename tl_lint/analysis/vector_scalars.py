"""Scalar stores that the Vector core depends on, and that the Cube/Vector split takes from it."""

from __future__ import annotations

from tl_lint.analysis.cores import in_parallel_loop
from tl_lint.ir.buffers import Buffer, Region
from tl_lint.ir.kernel import Kernel, Op
from tl_lint.ir.scalars import sources_of
from tl_lint.targets.hardware import Core, Memory
from tl_lint.targets.operations import STORE, OpKind
from tl_lint.targets.pass_configs import AUTO_CV_COMBINE


def lost_stores(kernel: Kernel) -> list[tuple[Op, Op]]:
    """Each lost store, with a Vector operation that misses it."""
    stores = [
        op
        for op in kernel.ops_of(OpKind.STORE)
        if op.spec is STORE and op.writes[0].buffer.memory in (Memory.VAR, Memory.GM)
    ]
    if not stores or not kernel.is_on(AUTO_CV_COMBINE):
        return []
    users: dict[Buffer, list[Op]] = {}
    for op in kernel.ops if any(store.writes[0].buffer.memory is Memory.VAR for store in stores) else ():
        if op.core is Core.VECTOR and op.kind is not OpKind.LOAD:
            for source in sources_of(_inputs(op)):
                if isinstance(source, Region) and source.buffer.memory is Memory.VAR:
                    users.setdefault(source.buffer, []).append(op)
    lost = []
    for store in stores:
        target = store.writes[0].buffer
        if target.memory is Memory.VAR:
            user = next((op for op in users.get(target, ()) if _may_see(kernel, op, store)), None)
        else:
            user = store if not in_parallel_loop(store) and _needs_vector_core(kernel, store) else None
        if user:
            lost.append((store, user))
    return lost


def _may_see(kernel: Kernel, user: Op, store: Op) -> bool:
    section = store.context.section
    if section and section.core is not Core.VECTOR:  # each core has its own copy of the variable
        return False
    outside = len(kernel.context_of(store.writes[0].buffer).loops)
    return user.order > store.order or not set(store.context.loops[outside:]).isdisjoint(user.context.loops)


def _needs_vector_core(kernel: Kernel, store: Op) -> bool:
    if store.context.section:
        return store.context.section.core is Core.VECTOR
    return any(
        source.buffer.memory is Memory.UB if isinstance(source, Region) else source is kernel.vector_id
        for source in sources_of(store.arguments.values())
    )


def _inputs(op: Op) -> list[object]:
    bounds = [bound for loop in op.context.loops for bound in (*loop.starts, *loop.extents)]
    return [*op.arguments.values(), *op.context.guards, *bounds]
