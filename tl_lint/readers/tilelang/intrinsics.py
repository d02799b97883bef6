"""What a `T.` call does inside a kernel."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from tl_lint.ir.buffers import Buffer, Calculation, Form, Region, Scalar, regions_in
from tl_lint.ir.kernel import Call, Op
from tl_lint.ir.symbolic import Expr
from tl_lint.python.operators import truth
from tl_lint.python.values import SCALARS, Table, Unknown
from tl_lint.readers.tilelang import arithmetic
from tl_lint.readers.tilelang.frames import FRAMES
from tl_lint.readers.tilelang.specialisation import dtype_of, shape_of
from tl_lint.targets.fork import OPERATIONS
from tl_lint.targets.hardware import CUBE_MEMORIES, ON_CHIP, Memory
from tl_lint.targets.operations import UNKNOWN

if TYPE_CHECKING:
    from tl_lint.readers.tilelang.builder import Builder

# None is inferred from use. The lower-case names are mainline's.
ALLOCATORS: dict[str, Memory | None] = {
    **{f"alloc_{memory.name}": memory for memory in CUBE_MEMORIES},
    **{f"alloc_{memory.value}": memory for memory in ON_CHIP},
    **dict.fromkeys(("alloc_shared", "alloc_fragment", "alloc_local", "alloc_buffer")),
}
_ALWAYS_TILES = ("src", "src0", "buffer", "A", "B")
_ANNOTATIONS = ("annotate_layout", "func_attr", "block_attr", "attr", "assume", "import_source")


def other(builder: Builder, call: Call) -> object:
    """A name with no handler: a scalar function, or an operation that the model does not know."""
    name = call.name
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
        if buffer.memory is not Memory.VAR:
            builder.kernel.on_chip.append(buffer)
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
    view.storage = source.storage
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
    return builder.machine.call_external("tvm.tir.Var", call.args, call.keywords)


def _operation(builder: Builder, call: Call) -> Op:
    name, site = call.name, call.site
    spec = OPERATIONS[name]
    signature, access = spec.signature, spec.signature.access
    arguments = call.bind(signature.positional + signature.keyword_only, signature.defaults)
    op = Op(spec, arguments, builder.site(site), call)
    for parameter, value in arguments.items():
        if type(value) is Buffer:
            arguments[parameter] = value.whole(site)
        elif type(value) in SCALARS or parameter in access:
            continue
        elif isinstance(value, (Scalar, Unknown)) and not _is_tile(value):
            arguments[parameter] = builder.index_of(value)
    if spec.is_transfer:
        _size_corners(arguments)
    for parameter, mode in access.items():
        value = arguments.get(parameter)
        if type(value) is Region:
            if mode != "w":
                op.reads.append(value)
            if mode != "r":
                op.writes.append(value)
        elif value is not None:
            op.reads += regions_in(value) if type(value) is Calculation else ()
            builder.kernel.complete &= mode == "r" and parameter not in _ALWAYS_TILES
    if type(source := arguments.get("src")) is Region:
        op.source = source
    if type(target := arguments.get("dst")) is Region:
        op.target = target
    if name in _ADJUSTMENTS:
        _ADJUSTMENTS[name](op, call)
    if spec.adds_unless and truth(arguments[spec.adds_unless]) is False:
        op.reads += op.writes  # with a run-time switch it reads them on some trips only, which is not counted
    return op


def _reduction(op: Op, call: Call) -> None:
    if len(call.args) > 3 and isinstance(call.args[3], (tuple, list)):  # its last two come in either order
        clear = call.args[4] if len(call.args) > 4 else call.keywords.get("clear", True)
        op.arguments.update(real_shape=call.args[3], clear=clear)


def _reinterpretation(op: Op, call: Call) -> None:
    view, source = op.target, op.source
    if view and source and source.buffer.storage is not view.buffer:
        view.buffer.storage = source.buffer.storage


_ADJUSTMENTS: dict[str, Callable[[Op, Call], None]] = {
    **dict.fromkeys(("reduce_sum", "reduce_max", "reduce_min"), _reduction),
    "reinterpretcast": _reinterpretation,
    "printf": lambda op, call: op.reads.extend(regions_in(call.args)),
}


def _region(operand: object) -> Region | None:
    if type(operand) is Expr and operand.var:  # a name bound to a point
        operand = operand.var.origin
    return operand if type(operand) is Region else None


def _size_corners(arguments: dict[str, Any]) -> None:
    """A point index starts a tile that takes the other side's extents, on its trailing dimensions."""
    source, target = _region(arguments.get("src")), _region(arguments.get("dst"))
    if source and source.form is Form.ELEMENT:
        arguments["src"] = _corner(source, target)
    if target and target.form is Form.ELEMENT:
        arguments["dst"] = _corner(target, source)


def _corner(point: Region, opposite: Region | None) -> Region:
    extents = None
    if opposite and opposite.form is not Form.ELEMENT and opposite.extents is not None:
        extents = ((1,) * len(point.starts) + opposite.extents)[len(opposite.extents) :]
    return Region(point.buffer, point.starts, extents, Form.CORNER, point.site)


def unknown_operation(builder: Builder, call: Call) -> Op:
    values = (*call.args, *call.keywords.values())
    op = Op(UNKNOWN._replace(name=call.name), {}, builder.site(call.site), call)
    op.writes = list(regions_in([each.whole(call.site) if isinstance(each, Buffer) else each for each in values]))
    op.reads = op.writes.copy()
    builder.kernel.complete = False
    return op


HANDLERS: dict[str, Callable[[Builder, Call], object]] = {
    **dict.fromkeys(OPERATIONS, _operation),
    **dict.fromkeys(ALLOCATORS, _allocate),
    **FRAMES,
    "alloc_var": _allocate_variable,
    "view": _view,
    "reshape": _view,
    "annotate_address": _annotate_address,
    "evaluate": _evaluate,
    "symbolic": _symbol,
    **dict.fromkeys(_ANNOTATIONS, lambda *_: None),
}
