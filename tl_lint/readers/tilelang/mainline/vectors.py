"""Reads `T.simd.*` and `T.vmi.*`. Each call is an operation, and each result a buffer of one register."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from math import prod
from typing import Any

from tl_lint.ir import symbolic
from tl_lint.ir.buffers import Buffer, Form, Region
from tl_lint.ir.calls import Call
from tl_lint.ir.kernel import Op
from tl_lint.ir.scalars import Reason, regions_in
from tl_lint.ir.symbolic import Index, Kind, bounds
from tl_lint.python.values import Unknown
from tl_lint.readers.tilelang import arithmetic, intrinsics
from tl_lint.readers.tilelang.arithmetic import dtype_of
from tl_lint.readers.tilelang.builder import Builder
from tl_lint.readers.tilelang.mainline.values import Mask, Pointer, Register, new_register, pointer_to
from tl_lint.targets.dtypes import BITS, vector_type
from tl_lint.targets.hardware import Memory
from tl_lint.targets.mainline import OPERATIONS
from tl_lint.targets.mainline.simd import LOAD_BYTES, MASK_BYTES, MIXES, MOVE, REGISTER_BYTES, STORE_BYTES
from tl_lint.targets.operations import OpSpec

_REGISTER_BITS = REGISTER_BYTES * 8
_ADDRESSES = ("addr", "base", "source", "destination")
_NO_REGISTERS = (*_ADDRESSES, "scalar", "alpha", "index", "value", "slope")


def lanes_of(dtype: str | None) -> int | None:
    return _REGISTER_BITS // BITS[dtype] if dtype else None


def instruction(builder: Builder, call: Call) -> object:
    """It is emitted at once, since a result must be there before the operation that takes it."""
    spec = OPERATIONS[call.name]
    given = call.bind(spec.signature.positional + spec.signature.keyword_only, spec.signature.defaults).copy()
    name = next((name for name in _ADDRESSES if _takes_address(spec, name)), None)
    address = given.get(name or "")
    if name and isinstance(address, (Buffer, Region)):
        given[name] = _reached(builder, call, given, address)
    elif name:
        builder.gap(call.site, Reason.OUTSIDE, getattr(address, "name", name))
    results = [_result(call, kind, given) for kind in spec.returns]
    _emit(builder, call, spec if _is_lane_by_lane(given, results) else _mixing(spec), given, results)
    if given.get("post_inc") is not None or given.get("update"):
        return (*results, address) if results else address
    return results[0] if len(results) == 1 else tuple(results) or None


def _takes_address(spec: OpSpec, name: str) -> bool:
    is_vmi_value = (
        name in ("source", "base") and spec.name.startswith("vmi.") and spec.name[4:] not in ("vload", "vgather")
    )
    return name in spec.signature.access and not is_vmi_value


def _mixing(spec: OpSpec) -> OpSpec:
    return spec._replace(computes=MIXES) if spec.computes else spec


def _emit(builder: Builder, call: Call, spec: OpSpec, given: Mapping[str, object], results: list[Register]) -> None:
    access = spec.signature.access
    arguments = {name: _argument(builder, call, value, name in access) for name, value in given.items()}
    outputs = dict(zip(("dst", "dst1"), results, strict=False))
    op = Op(spec, arguments | outputs, builder.site(call.site), call)
    for name, value in arguments.items():
        mode = access.get(name, "r")
        if (
            name in access
            and isinstance(given[name], Unknown)
            and name not in _NO_REGISTERS
            and spec.computes != "fill"
        ):
            builder.gap(call.site, Reason.OUTSIDE, getattr(value, "name", name))  # it may be any register
        op.reads += regions_in(value) if "r" in mode else ()
        op.writes += [value] if "w" in mode and isinstance(value, Region) else ()
    op.writes += results
    builder.emit(op)


def _argument(builder: Builder, call: Call, value: object, is_operand: bool) -> object:
    """A mask of the first lanes is a pair: the bits of a lane, and the count."""
    if isinstance(value, Mask):
        return value.bits, value.lanes
    return intrinsics.argument(builder, call, value, is_operand)


def _first_operand(spec: OpSpec, given: Mapping[str, object]) -> Region | None:
    operands = (given.get(name) for name in spec.signature.access)
    return next((each for each in operands if isinstance(each, Region)), None)


def _result(call: Call, kind: str, given: Mapping[str, Any]) -> Register:
    first = _first_operand(OPERATIONS[call.name], given)
    dtype = {"same": first.dtype if first else None, "mask": "bool", "other": None}.get(kind, dtype_of(given.get(kind)))
    if call.name.startswith("simd."):
        dtype = dtype if _keeps_dtype(call.name, given, dtype) else None
        lanes: Index | None = lanes_of(dtype)
    else:
        like = first.lanes if isinstance(first, Register) and kind not in ("mask", "other") else None
        lanes = size if isinstance(size := given.get("size"), int) else like
    return new_register(dtype, lanes, call.site, is_result=True)


def _keeps_dtype(name: str, given: Mapping[str, object], dtype: str | None) -> bool:
    """A broadcast of several elements, a gather of bytes and a sum of 16-bit integers widen."""
    dist = given.get("dist")
    if isinstance(dist, str) and dist.startswith("BRC_"):
        return _width(dist) == BITS.get(dtype or "")
    return dtype not in {"simd.vgather2": ("int8", "uint8"), "simd.vcadd": ("int16", "uint16")}.get(name, ())


def _is_lane_by_lane(given: Mapping[str, object], results: list[Register]) -> bool:
    """Whether each lane of what it writes comes from the same lane of its operands. Others are not followed."""
    mask, dist = given.get("mask"), given.get("dist", "NORM")
    if not isinstance(dist, str) or not dist.startswith("NORM"):
        return False
    tiles = [each for each in (*given.values(), *results) if isinstance(each, Region) and each.form is not Form.ELEMENT]
    if not results and "dst" not in given:  # a store: its mask has already set how far it reaches
        return len({each.dtype for each in tiles}) == 1
    is_full = mask is None or (isinstance(mask, Mask) and all(_covers(mask, each) for each in tiles))
    return is_full and len({(each.dtype, each.size) for each in tiles}) == 1


def _covers(mask: Mask, tile: Region) -> bool:
    bits, lanes = BITS.get(tile.dtype or "", 0), tile.size
    width = mask.bits or bits
    return lanes is not None and width <= bits and bounds(mask.lanes * width - lanes * bits)[0] >= 0


# Addresses


def _reached(builder: Builder, call: Call, given: Mapping[str, Any], address: Buffer | Region) -> Region:
    """The elements that a load or a store takes from its address on."""
    region = address.whole(call.site) if isinstance(address, Buffer) else address
    if isinstance(address, Pointer) and address.moves:
        return address
    shape, is_plain = region.buffer.static_shape, not region.buffer.has_layout and region.buffer.strides is None
    count = _element_count(builder, call.name, given, BITS[region.dtype]) if region.dtype and is_plain else None
    if count is None or not region.starts or len(region.starts) != len(region.buffer.shape or ()):
        return pointer_to(region, region.site)
    # A register takes consecutive elements, whatever rows they are in.
    rows: list[Index] = [1] * len(region.starts)
    if shape and len(shape) > 1 and bounds(count)[1] > shape[-1]:
        if type(count) is not int or region.starts[-1] != 0 or count % shape[-1] or count > prod(shape[-2:]):
            return pointer_to(region, region.site)
        rows[-2], count = count // shape[-1], shape[-1]
    elif shape and len(shape) > 1 and _is_across_rows(region.starts[-1], count, shape[-1]):
        return pointer_to(region, region.site)
    return Region(region.buffer, region.starts, (*rows[:-1], count), Form.SLICE, region.site)


def _is_across_rows(start: Index, count: Index, row: int) -> bool:
    """Only a constant start is taken as meant: a computed one that leaves its row is a slip."""
    return type(start) is int and start < row < bounds(start + count)[1]


def _element_count(builder: Builder, name: str, given: Mapping[str, Any], bits: int) -> Index | None:
    """None if they are not consecutive, or not known."""
    if name in ("vmi.vload", "vmi.vstore"):
        return _vmi_count(builder, given)
    dist = given.get("dist")
    if name == "simd.vst2":
        return 2 * _REGISTER_BITS // bits
    if not isinstance(dist, str) or given.get("off") is not None:
        return None
    table = {"simd.pld": MASK_BYTES, "simd.pst": MASK_BYTES, "simd.vsts": STORE_BYTES}.get(name, LOAD_BYTES)
    size = next((size for start, size in table.items() if dist.startswith(start)), None)
    if not size:
        return None if size is None else max(_width(dist) // bits, 1)
    full, mask = size * 8 // bits, given.get("mask")
    if mask is None or name != "simd.vsts":
        return full
    if not isinstance(mask, Mask) or not mask.bits or mask.bits > (bits if dist.startswith("NORM") else _width(dist)):
        return _some_of(full)
    return symbolic.minimum(symbolic.ceildiv(mask.lanes * mask.bits * full, _REGISTER_BITS), full)


def _vmi_count(builder: Builder, given: Mapping[str, Any]) -> Index | None:
    if any(given.get(name) not in (None, 0) for name in ("offset", "stride", "block_stride", "group")):
        return None
    if "size" in given:
        return builder.index_of(given["size"])
    values, mask = given.get("values"), given.get("mask")
    lanes = values.lanes if isinstance(values, Register) else None
    if lanes is None or mask is None:
        return lanes
    return symbolic.minimum(mask.lanes, lanes) if isinstance(mask, Mask) else _some_of(bounds(lanes)[1])


def _some_of(count: float) -> Index:
    return symbolic.variable("masked lanes", Kind.DATA, 0, count)


def _width(dist: str) -> int:
    """The bits that `NORM_B16` and its like name; 32 if there are none."""
    found = re.search(r"_B(\d+)$", dist)
    return int(found[1]) if found else 32


# Masks and moves


def _pattern_mask(builder: Builder, call: Call) -> object:
    given = call.bind(("elem_width", "dist"), {"dist": "PAT_ALL"})
    bits, pattern = given.get("elem_width"), given["dist"]
    found = re.fullmatch(r"PAT_(?:ALL|VL(\d+))", pattern) if isinstance(pattern, str) else None
    if not found or bits not in (8, 16, 32):
        return instruction(builder, call)
    return Mask(bits, int(found[1] or _REGISTER_BITS // bits))


def _counted_mask(builder: Builder, call: Call) -> object:
    is_vmi = call.name.startswith("vmi.")
    given = call.bind(("active_lanes",) if is_vmi else ("value", "width"), {"width": 32})
    if given["width"] not in (8, 16, 32) or given.get("group") is not None:
        return instruction(builder, call)
    lanes = builder.index_of(given.get(call.parameters[0], Unknown()))
    return Mask(None if is_vmi else given["width"], symbolic.maximum(lanes, 0))


def move(builder: Builder, call: Call, source: object, target: Register) -> Register:
    is_alike = isinstance(source, Region) and (source.dtype, source.size) == (target.dtype, target.size)
    _emit(builder, call, MOVE if is_alike else _mixing(MOVE), {"src": source}, [target])
    return target


def _reinterpret(builder: Builder, call: Call) -> object:
    """It takes its two arguments in either order."""
    given = [*call.args, *call.keywords.values()]
    value, spelling = given[::-1] if len(given) == 2 and isinstance(given[0], str) else (*given, None, None)[:2]
    if isinstance(value, Region) and value.buffer.memory is Memory.REGISTER and value.form is not Form.ELEMENT:
        dtype, lanes = vector_type(spelling) or (None, None)
        return move(builder, call, value, new_register(dtype, lanes, call.site, is_result=True))
    return arithmetic.apply(builder.machine, "reinterpret", [spelling, value], {})


def _pair_get(builder: Builder, call: Call) -> object:
    given = call.bind(("pair", "index"))
    return builder.machine.item(given.get("pair", Unknown()), given.get("index"))


def _pointer(builder: Builder, call: Call) -> object:
    base = next(iter([*call.args, *call.keywords.values()]), None)
    if not isinstance(base, (Buffer, Region)):
        return builder.unknown_operation(call)
    pointer = pointer_to(base.whole(call.site) if isinstance(base, Buffer) else base, call.site)
    pointer.moves = call.name == "simd.make_ubuf_ptr" or call.keywords.get("offset", 0) != 0
    return pointer


HANDLERS: dict[str, Callable[[Builder, Call], object]] = {
    **{name: instruction for name in OPERATIONS if name.startswith(("simd.", "vmi."))},
    **dict.fromkeys(("simd.pset", "simd.pge"), _pattern_mask),
    **dict.fromkeys(("simd.update_mask", "vmi.create_mask"), _counted_mask),
    **dict.fromkeys(("simd.pair_get", "vmi.pair_get"), _pair_get),
    **dict.fromkeys(("access_ptr", "address_of", "simd.make_ubuf_ptr"), _pointer),
    "reinterpret": _reinterpret,
}
