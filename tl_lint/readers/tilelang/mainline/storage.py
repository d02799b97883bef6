"""The dialect's allocators and views, and the hints that say how many versions a buffer has, and where."""

from __future__ import annotations

from collections.abc import Callable

from tl_lint.ir.buffers import Buffer, Region
from tl_lint.ir.calls import Call
from tl_lint.ir.scalars import Reason
from tl_lint.ir.symbolic import Index
from tl_lint.python.values import External, Table, Unknown
from tl_lint.readers.tilelang import intrinsics
from tl_lint.readers.tilelang.arithmetic import dtype_of
from tl_lint.readers.tilelang.buffers import BufferValue
from tl_lint.readers.tilelang.builder import Builder
from tl_lint.readers.tilelang.mainline.names import dtype_named
from tl_lint.readers.tilelang.mainline.values import Pointer, RegisterArray, new_register
from tl_lint.readers.tilelang.mainline.vectors import lanes_of
from tl_lint.readers.tilelang.specialisation import shape_of
from tl_lint.targets.dtypes import vector_type
from tl_lint.targets.hardware import Memory
from tl_lint.targets.mainline import SIGNATURES

_MEMORIES = {
    **{f"alloc_{each.value}": each for each in (Memory.L1, Memory.L0A, Memory.L0B, Memory.L0C, Memory.SS)},
    **dict.fromkeys(("alloc_fragment", "alloc_local", "alloc_reducer"), Memory.REGISTER),
    "alloc_shared": Memory.UB,
}
_SCOPES = {f"shared.{each.value}": each for each in _MEMORIES.values()} | dict.fromkeys(
    ("shared", "shared.dyn"), Memory.UB
)


def _allocate(builder: Builder, call: Call) -> Buffer:
    signature = SIGNATURES[call.name]
    given = call.bind(signature.positional, signature.defaults)
    scope, memory = given.get("scope"), _MEMORIES[call.name]
    if memory is Memory.REGISTER and _vector_type(call, given.get("dtype")):
        return _allocate_registers(builder, call)
    shape, dtype = shape_of(builder.machine, given.get("shape")), dtype_of(given.get("dtype"))
    placed = memory if not scope or memory is Memory.REGISTER else _SCOPES.get(scope)
    return intrinsics.declared(builder, call, BufferValue("", shape, dtype, placed, builder.site(call.site)))


def _vector_type(call: Call, spelling: object) -> tuple[str | None, Index | None] | None:
    """The dtype and the lanes, if it allocates whole registers."""
    if call.name.startswith("simd."):
        return dtype_of(spelling), lanes_of(dtype_of(spelling))
    if call.name == "vmi.alloc_var":
        return dtype_of(spelling), size if isinstance(size := call.keywords.get("size"), int) else None
    return vector_type(spelling.path[2:] if isinstance(spelling, External) else spelling)


def _allocate_registers(builder: Builder, call: Call) -> Buffer:
    given = call.bind(("shape", "dtype"))
    dtype, lanes = _vector_type(call, given.get("dtype", given.get("vreg_type"))) or (None, None)
    shape = shape_of(builder.machine, given.get("shape"))
    shape = None if shape is None or lanes is None else (*shape, lanes)
    return intrinsics.declared(builder, call, RegisterArray("", shape, dtype, Memory.REGISTER, builder.site(call.site)))


def _allocate_variable(builder: Builder, call: Call) -> Region:
    given = call.bind(("dtype", "init"))
    first = given.get("init")
    kind = _vector_type(call, given.get("dtype"))
    if kind is None and isinstance(first, Region) and intrinsics.is_tile(first):
        kind = first.dtype, first.size
    if kind is None:
        return intrinsics.allocate_variable(builder, call)
    register = new_register(*kind, builder.site(call.site), is_result=False)
    intrinsics.declared(builder, call, register.buffer)
    if first is not None and not isinstance(first, str):
        builder.store(register, first, call.site)
    return register


def _allocate_scales(builder: Builder, call: Call) -> Buffer:
    given = call.bind(("buf", "sf_dtype", "sf_shape"), SIGNATURES[call.name].defaults)
    shape = None if given["sf_shape"] is None else shape_of(builder.machine, given["sf_shape"])
    buffer = BufferValue("", shape, dtype_of(given["sf_dtype"]), Memory.SF, builder.site(call.site))
    return intrinsics.declared(builder, call, buffer)


def _view(builder: Builder, call: Call) -> object:
    view = intrinsics.view(builder, call)
    strides = call.bind(("src", "shape", "dtype", "strides")).get("strides")
    if isinstance(view, Buffer) and strides is not None:
        view.strides = shape_of(builder.machine, strides) or ()
    return view


def _tensor_at(builder: Builder, call: Call) -> object:
    """A buffer at a pointer: a view if that is another buffer's `data`, or else a tensor that the host passes so."""
    orders = {"Tensor": ("shape", "dtype", "data"), "StridedTensor": ("shape", "strides", "dtype")}
    given = call.bind(orders.get(call.name, ("data", "shape", "dtype", "strides")), {"dtype": "float32"})
    pointer, machine = given.get("data", given.get("ptr")), builder.machine
    buffer = BufferValue("", shape_of(machine, given.get("shape")), dtype_of(given["dtype"]), Memory.GM, call.site)
    if given.get("strides") is not None:
        buffer.strides = shape_of(machine, given["strides"]) or ()
    owner = pointer.buffer if isinstance(pointer, Pointer) and not any(pointer.starts) else pointer
    if isinstance(owner, Buffer):
        buffer.storage, buffer.memory = owner.storage, owner.memory
    elif isinstance(pointer, (Pointer, Unknown)) or not call.name.startswith("make_tensor"):
        buffer.memory = None
        builder.emit(builder.gap(call.site, Reason.OUTSIDE, call.name))
    else:
        builder.index_of(pointer)
        builder.finish_reads(call.site)
    builder.kernel.views.append(buffer)
    return buffer


def _annotate_versions(builder: Builder, call: Call) -> None:
    table = call.bind(("buffer_versions_map",)).get("buffer_versions_map")
    for buffer, versions in table.items() if isinstance(table, Table) and builder.is_live else ():
        count = versions[0] if isinstance(versions, tuple) and versions else versions
        if isinstance(buffer, Buffer) and not isinstance(count, str):
            is_certain = builder.context.guards == builder.kernel.context_of(buffer.storage).guards
            buffer.storage.versions = builder.index_of(count if is_certain else Unknown("versions"))


def _annotate_layouts(builder: Builder, call: Call) -> None:
    table = call.bind(("layout_map",)).get("layout_map")
    for buffer in table if isinstance(table, Table) else ():
        if isinstance(buffer, Buffer):
            buffer.has_layout = True


def _annotate_host_mapped(builder: Builder, call: Call) -> None:
    for buffer in call.args:
        if isinstance(buffer, Buffer):
            buffer.may_be_on_host = True


def _register_type(builder: Builder, call: Call) -> object:
    given = call.bind(("lanes", "dtype_like"), {"dtype_like": "bool"})
    return dtype_named(f"{dtype_of(given['dtype_like'])}x{given.get('lanes')}")


HANDLERS: dict[str, Callable[[Builder, Call], object]] = {
    **dict.fromkeys(_MEMORIES, _allocate),
    **dict.fromkeys(("simd.alloc_local", "vmi.alloc_local"), _allocate_registers),
    **dict.fromkeys(("alloc_var", "simd.alloc_var", "vmi.alloc_var"), _allocate_variable),
    **dict.fromkeys(("alloc_l0a_sf", "alloc_l0b_sf"), _allocate_scales),
    **dict.fromkeys(("view", "reshape"), _view),
    **dict.fromkeys(("Tensor", "StridedTensor", "make_tensor", "make_tensor_from_addr"), _tensor_at),
    **dict.fromkeys(("vmi.vreg", "vmi.mask"), _register_type),
    "annotate_host_mapped_buffers": _annotate_host_mapped,
    "annotate_layout": _annotate_layouts,
    "annotate_buffer_versions": _annotate_versions,
    "annotate_buffer_addresses": intrinsics.annotate_address,
}
