"""What a `T.` call does inside a kernel."""

from collections.abc import Callable
from typing import Any

from tl_lint.ir import scalars
from tl_lint.ir.buffers import Buffer, Form, Region
from tl_lint.ir.calls import Call
from tl_lint.ir.kernel import Op
from tl_lint.ir.scalars import Reason, definition_of, may_be_float, regions_in, variable_of
from tl_lint.python.values import SCALARS, Arguments, External, Keywords, Table, Unknown
from tl_lint.readers.tilelang import arithmetic
from tl_lint.readers.tilelang.arithmetic import dtype_of
from tl_lint.readers.tilelang.buffers import BufferValue, RegionValue
from tl_lint.readers.tilelang.builder import Builder
from tl_lint.readers.tilelang.frames import FRAMES
from tl_lint.readers.tilelang.specialisation import shape_of
from tl_lint.targets.fork import OPERATIONS
from tl_lint.targets.hardware import CUBE_MEMORIES, Memory
from tl_lint.targets.operations import INITIAL_VALUE, STORE, OpKind, OpSpec

# None is inferred from use.
ALLOCATORS: dict[str, Memory | None] = {
    **{f"alloc_{memory.name}": memory for memory in CUBE_MEMORIES},
    "alloc_ub": Memory.UB,
    **dict.fromkeys(("alloc_shared", "alloc_fragment", "alloc_local", "alloc_buffer")),
}
_ALWAYS_TILES = ("src", "src0", "buffer", "A", "B")
_ANNOTATIONS = ("annotate_layout", "func_attr", "block_attr", "attr", "assume", "import_source")


def apply(builder: Builder, name: str, args: Arguments, keywords: Keywords) -> object:
    call = Call(name, args, keywords, builder.machine.site, builder.macro_call)
    builder.kernel.calls.append(call)
    return handle(builder, call)


def handle(builder: Builder, call: Call) -> object:
    return builder.intrinsics.get(call.name, _other)(builder, call)


def _other(builder: Builder, call: Call) -> object:
    """A name with no handler: a scalar function, or an operation that the model does not know."""
    name = call.name
    values = (*call.args, *call.keywords.values())
    if name.startswith("tile.") or name == "_src_code" or any(map(is_tile, values)):
        return builder.unknown_operation(call)
    return arithmetic.apply(builder.machine, name, call.args, call.keywords)


def is_tile(value: object) -> bool:
    return isinstance(value, Buffer) or (isinstance(value, Region) and value.form is not Form.ELEMENT)


def _allocate(builder: Builder, call: Call) -> Buffer:
    given = call.bind(("shape", "dtype", "scope"))
    shape, dtype = shape_of(builder.machine, given.get("shape")), dtype_of(given.get("dtype"))
    return declared(builder, call, BufferValue("", shape, dtype, ALLOCATORS[call.name], builder.site(call.site)))


def declared(builder: Builder, call: Call, buffer: Buffer) -> Buffer:
    buffer.allocation = call
    if builder.is_live:
        builder.kernel.allocations[buffer] = builder.context
        if buffer.memory not in (Memory.VAR, Memory.REGISTER, Memory.SF):
            builder.kernel.on_chip.append(buffer)
    return buffer


def allocate_variable(builder: Builder, call: Call) -> Region:
    given = call.bind(("dtype", "init"))
    buffer = BufferValue("", (1,), dtype_of(given.get("dtype")), Memory.VAR, builder.site(call.site))
    target = RegionValue(declared(builder, call, buffer), (0,), (1,), Form.ELEMENT, call.site)
    target.is_variable = True
    if (first := given.get("init")) is not None and not isinstance(first, str):  # a string there is the scope
        is_constant = isinstance(first, (int, float, Unknown))
        builder.store(target, first, call.site, INITIAL_VALUE if is_constant else STORE)
    return target


def view(builder: Builder, call: Call) -> object:
    given = call.bind(("src", "shape", "dtype"), {"shape": None, "dtype": None})
    source = given.get("src")
    if not isinstance(source, Buffer):
        return builder.unknown_operation(call)
    shape = source.shape if given["shape"] is None else shape_of(builder.machine, given["shape"])
    dtype = source.dtype if given["dtype"] is None else dtype_of(given["dtype"])
    alias = BufferValue("", shape, dtype, source.memory, builder.site(call.site))
    alias.storage = source.storage
    builder.kernel.views.append(alias)
    return alias


def annotate_address(builder: Builder, call: Call) -> None:
    table = call.bind(("address_map",)).get("address_map", call.keywords.get("buffer_addresses"))
    if not isinstance(table, Table) or table.vague:
        builder.unknown_operation(call)
        return
    for buffer, address in table.items():
        if isinstance(buffer, Buffer):
            buffer.address = builder.index_of(address)


def evaluate(builder: Builder, call: Call) -> None:
    if call.args and isinstance(call.args[0], Op):
        builder.emit(call.args[0])


def _operation(builder: Builder, call: Call) -> Op:
    return operation(builder, call, OPERATIONS[call.name])


def operation(builder: Builder, call: Call, spec: OpSpec) -> Op:
    signature, access = spec.signature, spec.signature.access
    given = call.bind(signature.positional + signature.keyword_only, signature.defaults).copy()
    if spec.kind is OpKind.REDUCE and len(call.args) > 3 and isinstance(call.args[3], (tuple, list)):  # in either order
        given.update(
            real_shape=call.args[3], clear=call.args[4] if len(call.args) > 4 else call.keywords.get("clear", True)
        )
    if signature.takes_any_positional:
        given["values"] = call.args[len(signature.positional) :]
    arguments = {
        name: value if type(value) in SCALARS else argument(builder, call, value, name in access or name == "values")
        for name, value in given.items()
    }
    if spec.is_transfer:
        _size_corners(arguments)
    op = Op(spec, arguments, builder.site(call.site), call)
    for name, value in arguments.items():
        mode = access.get(name)
        if mode and isinstance(value, Region):
            op.reads += [value] * (mode != "w")
            op.writes += [value] * (mode != "r")
        elif value is not None:
            op.reads += () if type(value) in SCALARS or is_tile(value) else regions_in(value)
            if mode and (mode != "r" or name in _ALWAYS_TILES):
                builder.gap(call.site, Reason.OUTSIDE, getattr(value, "name", name))
    if spec.adds_unless and scalars.truth(arguments[spec.adds_unless]) is False:
        op.reads += op.writes  # with a run-time switch it reads them on some trips only, which is not counted
    alias, source = op.target, op.source
    if spec.name == "reinterpretcast" and alias and source and source.buffer.storage is not alias.buffer:
        alias.buffer.storage = source.buffer.storage
    return op


def argument(builder: Builder, call: Call, value: object, is_operand: bool) -> object:
    """An operand keeps its tree. A count, a switch or an id becomes an index."""
    if type(value) in SCALARS:
        return value
    if isinstance(value, str):
        return str(value)
    if isinstance(value, External) and (dtype := dtype_of(value)):
        return dtype
    if isinstance(value, Buffer):
        return value.whole(call.site)
    if is_operand and isinstance(value, Region):
        return value
    if isinstance(value, (tuple, list)):
        return tuple(argument(builder, call, each, is_operand) for each in value)
    node = builder.scalar(value)
    return node if is_operand or is_tile(node) or may_be_float(node) else builder.index_of(node)


def _region(operand: object) -> Region | None:
    if not isinstance(operand, Region) and (var := variable_of(operand)):  # a name bound to a point
        operand = definition_of(var)
    return operand if isinstance(operand, Region) else None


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


HANDLERS: dict[str, Callable[[Builder, Call], object]] = {
    **dict.fromkeys(OPERATIONS, _operation),
    **dict.fromkeys(ALLOCATORS, _allocate),
    **FRAMES,
    "alloc_var": allocate_variable,
    "view": view,
    "reshape": view,
    "annotate_address": annotate_address,
    "evaluate": evaluate,
    **dict.fromkeys(_ANNOTATIONS, lambda *_: None),
}
