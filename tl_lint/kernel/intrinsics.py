"""What a `T.` call does inside a kernel."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from tl_lint.evaluate.operators import truth
from tl_lint.evaluate.values import Table, Unknown
from tl_lint.facts.hardware import Memory
from tl_lint.facts.operations import OPERATIONS, Operation, OpKind
from tl_lint.kernel import arithmetic
from tl_lint.kernel.buffers import Buffer, Calculation, Form, Region, regions_in
from tl_lint.kernel.frames import FRAMES
from tl_lint.kernel.model import Call, Op
from tl_lint.kernel.specialisation import dtype_of, shape_of
from tl_lint.symbolic import Expr, Index

if TYPE_CHECKING:
    from tl_lint.kernel.builder import Builder

# None is inferred from use. The lower-case names are mainline's.
ALLOCATORS: dict[str, Memory | None] = {
    **{f"alloc_{name}": Memory(name.lower()) for name in ("ub", "L1", "L0A", "L0B", "L0C", "l1", "l0a", "l0b", "l0c")},
    **dict.fromkeys(("alloc_shared", "alloc_fragment", "alloc_local", "alloc_buffer")),
}
_ANNOTATIONS = ("annotate_layout", "func_attr", "block_attr", "attr", "assume", "import_source")


def apply(builder: Builder, call: Call) -> object:
    name = call.name
    if operation := OPERATIONS.get(name):
        return _operation(builder, call, operation)
    if frame := FRAMES.get(name):
        return frame(builder, call)
    if name in ALLOCATORS:
        return _allocate(builder, call)
    if handler := _HANDLERS.get(name):
        return handler(builder, call)
    values = (*call.args, *call.keywords.values())
    if name.startswith("tile.") or any(map(_is_tile, values)):
        return unknown_operation(builder, call)
    return arithmetic.apply(builder.machine, name, call.args, call.keywords)


def _is_tile(value: object) -> bool:
    return isinstance(value, Buffer) or (isinstance(value, Region) and value.form is not Form.ELEMENT)


def _allocate(builder: Builder, call: Call) -> Buffer:
    given = call.bind(("shape", "dtype", "scope"))
    shape, dtype = shape_of(builder.machine, given.get("shape")), dtype_of(given.get("dtype"))
    return _declared(builder, call, Buffer("", shape, dtype, ALLOCATORS[call.name], builder.site(call.site)))


def _declared(builder: Builder, call: Call, buffer: Buffer) -> Buffer:
    buffer.allocation, buffer.context = call, builder.context
    if builder.is_live:
        builder.kernel.allocations.append(buffer)
    return buffer


def _allocate_variable(builder: Builder, call: Call) -> Region:
    given = call.bind(("dtype", "init"))
    buffer = Buffer("", (1,), dtype_of(given.get("dtype")), Memory.VAR, builder.site(call.site))
    builder.index_of(given.get("init") or 0)
    return Region(_declared(builder, call, buffer), (0,), (1,), Form.ELEMENT, call.site)


def _view(builder: Builder, call: Call) -> object:
    given = call.bind(("src", "shape", "dtype"), {"shape": None, "dtype": None})
    source = given.get("src")
    if not isinstance(source, Buffer):
        return unknown_operation(builder, call)
    shape = source.shape if given["shape"] is None else shape_of(builder.machine, given["shape"])
    dtype = source.dtype if given["dtype"] is None else dtype_of(given["dtype"])
    view = Buffer("", shape, dtype, source.memory, builder.site(call.site))
    view.base = source.storage
    return view


def _annotate_address(builder: Builder, call: Call) -> None:
    table = call.bind(("address_map",)).get("address_map")
    if not isinstance(table, Table) or table.vague:
        builder.kernel.complete = False
        return
    for buffer, address in table.items():
        if isinstance(buffer, Buffer):
            buffer.address = builder.index_of(address)


def _evaluate(builder: Builder, call: Call) -> None:
    if call.args and isinstance(call.args[0], Op):
        builder.emit(call.args[0])


def _symbol(builder: Builder, call: Call) -> object:
    return builder.machine.dsl.call("tvm.tir.Var", call.args, call.keywords)


def _operation(builder: Builder, call: Call, operation: Operation) -> Op:
    arguments = call.bind(operation.parameters, operation.defaults).copy()
    op = Op(operation.kind, call.name, arguments, builder.site(call.site), call)
    if operation.kind is OpKind.REDUCE and len(call.args) > 3 and isinstance(call.args[3], (tuple, list)):
        clear = call.args[4] if len(call.args) > 4 else call.keywords.get("clear", True)  # they come in either order
        arguments.update(real_shape=call.args[3], clear=clear)
    for name, value in arguments.items():
        if isinstance(value, Buffer):
            arguments[name] = value.whole(call.site)
        elif isinstance(value, (Calculation, Region, Unknown)) and name not in operation.access:
            arguments[name] = value if _is_tile(value) else builder.index_of(value)
    if operation.kind is OpKind.COPY or call.name == "tile.atomic_add":
        _size_corners(op)
    for name, access in operation.access.items():
        value = arguments.get(name)
        if "r" in access:
            op.reads += [value] if isinstance(value, Region) else regions_in(value)
        if "w" in access and isinstance(value, Region):
            op.writes.append(value)
        elif name in arguments and value is not None and ("w" in access or _is_unseen_tile(name, value)):
            builder.kernel.complete = False
    if _accumulates(op):
        op.reads += op.writes
    if call.name == "reinterpretcast" and (view := op.region("dst")) and (source := op.region("src")):
        view.buffer.base = source.buffer.storage if source.buffer.storage is not view.buffer else None
    elif call.name == "printf":
        op.reads += regions_in(call.args)
    return op


def _is_unseen_tile(name: str, value: object) -> bool:
    return name in ("src", "src0", "buffer", "A", "B") and not isinstance(value, Region)


def _accumulates(op: Op) -> bool:
    """Whether it always adds to what its target holds. With a run-time `init`, it does only on some trips."""
    switch = {OpKind.GEMM: "init", OpKind.REDUCE: "clear"}.get(op.kind)
    return switch is not None and truth(op.arguments[switch]) is False


def _size_corners(op: Op) -> None:
    """A point index starts a tile that takes the other side's extents, on its trailing dimensions."""
    for name in ("src", "dst"):
        value = op.arguments.get(name)
        if isinstance(value, Expr) and value.var and isinstance(value.var.origin, Region):  # a name bound to a point
            op.arguments[name] = value.var.origin
    source, target = op.region("src"), op.region("dst")
    for name, side, other in (("src", source, target), ("dst", target, source)):
        if side and side.form is Form.ELEMENT:
            rank = len(side.starts)
            extents: tuple[Index, ...] | None = None
            if other and other.form is not Form.ELEMENT and other.extents is not None:
                extents = ((1,) * rank + other.extents)[len(other.extents) :]
            op.arguments[name] = Region(side.buffer, side.starts, extents, Form.CORNER, side.site)


def unknown_operation(builder: Builder, call: Call) -> Op:
    values = (*call.args, *call.keywords.values())
    op = Op(OpKind.UNKNOWN, call.name, {}, builder.site(call.site), call)
    op.writes = list(regions_in([each.whole(call.site) if isinstance(each, Buffer) else each for each in values]))
    op.reads = op.writes.copy()
    builder.kernel.complete = False
    return op


_HANDLERS: dict[str, Callable[[Builder, Call], object]] = {
    "alloc_var": _allocate_variable,
    "view": _view,
    "reshape": _view,
    "annotate_address": _annotate_address,
    "evaluate": _evaluate,
    "symbolic": _symbol,
    **dict.fromkeys(_ANNOTATIONS, lambda *_: None),
}
