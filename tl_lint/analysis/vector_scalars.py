"""Scalar stores that the Vector core depends on, and that the Cube/Vector split takes from it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from tl_lint.analysis.cores import in_parallel_loop
from tl_lint.ir.buffers import Buffer, Calculation, Region
from tl_lint.ir.kernel import Kernel, Op
from tl_lint.ir.symbolic import Expr, Kind, Var
from tl_lint.targets.hardware import Core, Memory
from tl_lint.targets.operations import OpKind
from tl_lint.targets.pass_configs import AUTO_CV_COMBINE


def lost_stores(kernel: Kernel) -> list[tuple[Op, Op]]:
    """Each lost store, with a Vector operation that misses it."""
    stores = [op for op in kernel.ops_of(OpKind.STORE) if op.writes[0].buffer.memory in (Memory.VAR, Memory.GM)]
    if not stores or not kernel.options.is_on(AUTO_CV_COMBINE):
        return []
    users: dict[Buffer, list[Op]] = {}
    for op in kernel.ops if any(store.writes[0].buffer.memory is Memory.VAR for store in stores) else ():
        if op.core is Core.VECTOR and op.kind is not OpKind.LOAD:
            for source in _sources(_inputs(op)):
                if isinstance(source, Buffer) and source.memory is Memory.VAR:
                    users.setdefault(source, []).append(op)
    lost = []
    for store in stores:
        target = store.writes[0].buffer
        if target.memory is Memory.VAR:
            user = next((op for op in users.get(target, ()) if _may_see(op, store)), None)
        else:
            user = store if not in_parallel_loop(store) and _needs_vector_core(store) else None
        if user:
            lost.append((store, user))
    return lost


def _may_see(user: Op, store: Op) -> bool:
    section = store.context.section
    if section and section.core is not Core.VECTOR:  # each core has its own copy of the variable
        return False
    outside = len(store.writes[0].buffer.context.loops) if store.writes[0].buffer.context else 0
    return user.order > store.order or not set(store.context.loops[outside:]).isdisjoint(user.context.loops)


def _needs_vector_core(store: Op) -> bool:
    if store.context.section:
        return store.context.section.core is Core.VECTOR
    return any(
        source.memory is Memory.UB if isinstance(source, Buffer) else source.kind is Kind.VECTOR_ID
        for source in _sources([*store.arguments.values()])
    )


def _inputs(op: Op) -> list[object]:
    bounds = [bound for loop in op.context.loops for bound in (*loop.starts, *loop.extents)]
    return [*op.arguments.values(), *op.context.guards, *bounds]


def _sources(values: Iterable[object]) -> Iterator[Buffer | Var]:
    """The buffers and variables that the values are computed from, through every name that they were bound to."""
    pending, seen = list(values), set[int]()
    while pending:
        value = pending.pop()
        if id(value) in seen:
            continue
        seen.add(id(value))
        if isinstance(value, Region):
            yield value.buffer
            pending += (*value.starts, *(value.extents or ()))
        elif isinstance(value, Calculation):
            pending += value.operands
        elif isinstance(value, Expr):
            yield from value.variables
            pending += [var.origin for var in value.variables if var.kind is Kind.DATA]
