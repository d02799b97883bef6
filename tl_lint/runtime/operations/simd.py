"""`T.simd.*`. Sources: `tilelang/ascend/language/simd.py`, `src/tl_templates/ascend/simd_inst.h` and upstream's tests.

A mask has an element for each byte of a register, and a lane is active if that of its first byte is set. Under a mask,
an instruction works on all lanes in scratch space, and the active ones are then selected.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from tl_lint.runtime.operations.dtypes import bits_of, convert, holds_floats, saturated, store, widen
from tl_lint.runtime.operations.filling import filled
from tl_lint.runtime.operations.operands import BLOCK_BYTES, Kind, Steps, computed, copied, scalar_as
from tl_lint.runtime.operations.reductions import Kind as Fold
from tl_lint.runtime.operations.reductions import reduction
from tl_lint.runtime.steps import (
    Array,
    Elementwise,
    Gathering,
    Invocation,
    Model,
    NotModelled,
    Reduction,
    Selection,
    Tile,
)
from tl_lint.targets.mainline.simd import REGISTER_BYTES

_ZERO = np.zeros((), np.int8)
_ROUNDINGS = {"R": "RINT", "A": "ROUND", "F": "FLOOR", "C": "CEIL", "Z": "TRUNC", "O": "ODD"}
_TESTS = {"eq": np.equal, "ne": np.not_equal, "gt": np.greater, "ge": np.greater_equal, "lt": np.less}
_TESTS["le"] = np.less_equal


def _lanes(operand: Any) -> Array:
    """Of a register. A scalar stays as it is, and a mask of the first lanes is spelled out."""
    if isinstance(operand, np.ndarray):
        return operand
    if operand is not None and not isinstance(operand, tuple):
        return np.asarray(operand.flat())
    bits, count = operand or (8, REGISTER_BYTES)
    mask = np.zeros(REGISTER_BYTES, bool)
    mask[:: bits // 8][:count] = True
    return mask


def _active(call: Invocation, lane_bytes: int, first_byte: int = 0) -> Array | None:
    """None if every lane always is."""
    mask = call.arguments.get("mask")
    lanes = _lanes(mask)[first_byte::lane_bytes]
    return None if _is_fixed(mask) and lanes.all() else lanes


def _is_fixed(mask: object) -> bool:
    return mask is None or isinstance(mask, tuple)


def _selected(out: Array, active: Array, chosen: Array, otherwise: Array) -> Selection:
    return Selection(lambda: store(out, np.where(active, chosen, otherwise)), out, active, chosen, otherwise)


def _spare(call: Invocation, like: Array) -> Array:
    return call.scratch[: like.nbytes].view(like.dtype)


def _masked(call: Invocation, out: Array, work: Callable[[Array], Steps], active: Array | None) -> Steps:
    if active is None:
        return work(out)
    result, merges = _spare(call, out), call.arguments.get("mode") == "MODE_MERGING"
    return [*work(result), _selected(out, active, result, out if merges else _ZERO.astype(out.dtype))]


def _result(call: Invocation, work: Callable[[Array], Steps]) -> Steps:
    out = _lanes(call.arguments["dst"])
    return _masked(call, out, work, _active(call, out.itemsize))


def _lane_by_lane(function: Callable[..., Array], names: str, kind: Kind = "") -> Model:
    def model(call: Invocation) -> Steps:
        sources = [_lanes(call.arguments[name]) for name in names.split()]
        return _result(call, lambda out: [computed(function, out, *sources, kind=kind)])

    return model


def _fused(first: Array, second: Array, addend: Array) -> Array:
    """With one rounding."""
    return np.asarray((first.astype(np.float64) if holds_floats(first.dtype) else first) * second + addend)


def _shifted(shift: np.ufunc, opposite: np.ufunc, values: Array, counts: Array) -> Array:
    counts = np.asarray(counts).view(f"i{counts.itemsize}")
    sizes = np.abs(counts).astype(values.dtype)
    return np.asarray(np.where(counts < 0, opposite(values, sizes), shift(values, sizes)))


def _divided(dividend: Array, divisor: Array) -> Array:
    if not holds_floats(dividend.dtype):
        raise NotModelled("only floats are divided")
    return np.asarray(dividend / divisor)


def _bitwise(function: np.ufunc, names: str) -> Model:
    def model(call: Invocation) -> Steps:
        sources = [_raw(_lanes(call.arguments[name])) for name in names.split()]
        return _result(call, lambda out: [computed(function, _raw(out), *sources)])

    return model


def _in_units(lanes: Array, width: int) -> Array:
    """Their own dtype is kept where it fits: a NaN is followed only as long as it is a float."""
    return lanes if lanes.itemsize == width else lanes.view(f"u{width}")


def _raw(lanes: Array) -> Array:
    return lanes if lanes.dtype == bool else bits_of(lanes)


# Memory


def _width(dist: str, tile: Tile) -> int:
    """The bytes of the elements that a distribution is named after."""
    found = re.search(r"_B(\d+)$", dist)
    return int(found[1]) // 8 if found else tile.flat(0).itemsize


def _require_aligned(address: Tile, unit: int) -> None:
    if address.offset * address.flat(0).itemsize % unit:
        raise NotModelled(f"its address is not a multiple of {unit} bytes, so the result is not defined")


def _fetched(call: Invocation, size: int) -> tuple[Steps, Array]:
    """The bytes from the address on. Reading past the buffer's end is harmless until those lanes are used."""
    address: Tile = call.arguments["addr"]
    if call.arguments.get("post_inc") is not None or call.arguments.get("off") is not None:
        raise NotModelled("an address register is not modelled")
    _require_aligned(address, min(size, BLOCK_BYTES))
    room = address.rest("uint8").size
    if room >= size or not room:
        return [], address.flat(size, "uint8")
    whole = call.scratch[:size]
    return [copied(whole[:room], address.flat(room, "uint8")), copied(whole[room:], call.unwritten[room:size])], whole


def _load(call: Invocation) -> Steps:
    dist, out = call.arguments["dist"], _lanes(call.arguments["dst"])
    name, width = dist.partition("_")[0], _width(dist, call.arguments["addr"])
    lanes, blocks = _in_units(out, width), REGISTER_BYTES // BLOCK_BYTES
    # The lanes that get elements, in the shape that those are spread over; and the bytes that are read.
    spreads = {
        "NORM": (out, REGISTER_BYTES),
        "BRC": (lanes, width),
        "BLK": (lanes.reshape(blocks, -1), BLOCK_BYTES),
        "E2B": (lanes.reshape(blocks, -1).T, blocks * width),
        "US": (lanes.reshape(-1, 2).T, REGISTER_BYTES // 2),
        "DS": (lanes, REGISTER_BYTES * 2),
        "UNPK": (lanes[::2], REGISTER_BYTES // 2),
        "UNPK4": (lanes[::4], REGISTER_BYTES // 4),
    }
    if name not in spreads:
        raise NotModelled(f"the distribution {dist} is not modelled")
    target, size = spreads[name]
    steps, source = _fetched(call, size)
    cleared = [filled(lanes, _ZERO)] if name.startswith("UNPK") else []
    return [*steps, *cleared, copied(target, source.view(target.dtype)[:: 2 if name == "DS" else 1])]


def _load_pair(call: Invocation) -> Steps:
    steps, source = _fetched(call, REGISTER_BYTES * 2)
    width = _width(call.arguments["dist"], call.arguments["addr"])
    outs = [_in_units(_lanes(call.arguments[name]), width) for name in ("dst", "dst1")]
    return [*steps, *(copied(out, source.view(out.dtype)[at::2]) for at, out in enumerate(outs))]


def _room(address: Tile, count: int, like: Array) -> Array:
    return address.flat(count * like.itemsize, "uint8").view(like.dtype)


def _store(call: Invocation) -> Steps:
    address, dist, lanes = call.arguments["addr"], call.arguments["dist"], _lanes(call.arguments["src"])
    name = dist.partition("_")[0]
    if name not in ("NORM", "ONEPT", "PK", "PK4"):
        raise NotModelled(f"the distribution {dist} is not modelled")
    width, parts = lanes.itemsize if name == "NORM" else _width(dist, address), {"PK": 2, "PK4": 4}.get(name, 1)
    source = _in_units(lanes, width // parts)[::parts][: 1 if name == "ONEPT" else None]
    active = None if name == "ONEPT" else _active(call, width)
    _require_aligned(address, min(source.nbytes, BLOCK_BYTES))
    if active is None:
        return [copied(_room(address, source.size, source), source)]
    count = address.rest("uint8").size // source.itemsize
    if _is_fixed(call.arguments["mask"]):
        count = int(np.flatnonzero(active).max(initial=-1)) + 1
    out = _room(address, min(count, source.size), source)
    step = _selected(out, active[: out.size], source[: out.size], out)

    def run() -> None:
        if (beyond := np.flatnonzero(active[out.size :])).size:
            _room(address, out.size + int(beyond[-1]) + 1, source)  # which reports it
        step.run()

    return [step._replace(run=run)]


def _store_pair(call: Invocation) -> Steps:
    address, sources = call.arguments["addr"], [_lanes(call.arguments[name]) for name in ("src0", "src1")]
    _require_aligned(address, BLOCK_BYTES)
    out = _room(address, 2 * sources[0].size, sources[0])
    return [copied(out[at::2], source) for at, source in enumerate(sources)]


def _gathered(out: Array, source: Array, places: Callable[[], Array], offsets: Array) -> Gathering:
    return Gathering(lambda: store(out, source.take(places(), mode="clip")), out, source, places, offsets)


def _gather(call: Invocation) -> Steps:
    source, offsets = call.arguments["base"].rest(), bits_of(_lanes(call.arguments["index"]))
    if offsets.itemsize != source.itemsize:
        raise NotModelled("the offsets are not as wide as the elements")
    active = _active(call, source.itemsize)

    def places() -> Array:
        return offsets.astype(np.int64) * (1 if active is None else active)

    return _result(call, lambda out: [_gathered(out, source, places, offsets)])


# Across lanes


def _permute(call: Invocation) -> Steps:
    out, source, offsets = (_lanes(call.arguments[name]) for name in ("dst", "src", "index"))
    if offsets.size != source.size:
        raise NotModelled("the indexes are not as wide as the elements")
    return [_gathered(out, source, lambda: offsets.astype(np.int64) % source.size, offsets)]


def _interleave(call: Invocation, undoes: bool = False) -> Steps:
    first, second, *outs = (_lanes(call.arguments[name]) for name in ("src0", "src1", "dst", "dst1"))
    halves = slice(first.size // 2), slice(first.size // 2, None)
    return [
        copied(out[halves[side]], source[at::2]) if undoes else copied(out[side::2], source[halves[at]])
        for at, out in enumerate(outs)
        for side, source in enumerate((first, second))
    ]


def _fold(kind: Fold, group_bytes: int | None, call: Invocation) -> Steps:
    """A result for each group, or pair, in the first lanes. The extreme of a register is followed by its lane."""
    out, source = _lanes(call.arguments["dst"]), _lanes(call.arguments["src"])
    if call.arguments["mode"] == "MODE_MERGING":
        raise NotModelled("what it leaves in the other lanes under MODE_MERGING is not modelled")
    values, active = _spare(call, source), _active(call, source.itemsize)
    least, most = (-np.inf, np.inf) if holds_floats(out.dtype) else (np.iinfo(out.dtype).min, np.iinfo(out.dtype).max)
    neutral = np.array({"sum": 0, "max": least, "min": most}[kind], out.dtype)
    steps = [
        copied(values, source) if active is None else _selected(values, active, source, neutral),
        filled(out, _ZERO),
    ]
    groups = values.reshape(-1, group_bytes // out.itemsize if group_bytes else 2)
    results = [reduction(kind, out[: len(groups)], groups, 1)]
    if group_bytes == REGISTER_BYTES and kind != "sum":
        lane, find = bits_of(out)[1:2], np.argmax if kind == "max" else np.argmin
        results.append(Reduction(lambda: store(lane, find(widen(groups), 1)), lane, groups, 1, kind))
    return [*steps, *results]


def _spread_lane(call: Invocation) -> Steps:
    source = _lanes(call.arguments["src"])
    lane = source[:1] if call.arguments["pos"] == "POS_LOWEST" else source[-1:]
    return _result(call, lambda out: [copied(out, lane)])


def _count(call: Invocation) -> Steps:
    out, first = _lanes(call.arguments["dst"]), call.arguments["index"]
    ramp = np.arange(out.size) * (1 if call.arguments["order"] == "INC_ORDER" else -1)
    return [Elementwise(lambda: store(out, widen(scalar_as(first, out)) + ramp), out, (first,))]


# Conversions and masks


def _convert(call: Invocation) -> Steps:
    """Of the narrower side, every second or fourth lane takes part, from `part` on."""
    given = call.arguments
    out, source, part = _lanes(given["dst"]), _lanes(given["src"]), given["part"]
    narrow, wide = sorted((out.itemsize, source.itemsize))
    ratio, rounding = wide // narrow, _ROUNDINGS.get(given["round"].removeprefix("ROUND_"))
    part = part if ratio > 1 else 0
    active, by_part = _active(call, wide), _active(call, wide, part * narrow)
    is_clear = not part or out.itemsize < wide or (_is_fixed(given["mask"]) and np.array_equal(active, by_part))  # type: ignore[arg-type]
    if not rounding or not is_clear:
        raise NotModelled("this rounding, or this mask with this `part`, is not modelled")
    target, values = (out[part::ratio], source) if out.itemsize < wide else (out, source[part::ratio])

    def work(result: Array) -> Steps:
        def run() -> None:
            within = saturated(values, result.dtype) if given["sat"] and result.itemsize < wide else values
            convert(result, within, f"CAST_{rounding}", saturates=bool(given["sat"]))

        return [Elementwise(run, result, (values,))]

    steps = [*_masked(call, target, work, active)]
    if target is not out and given["mode"] != "MODE_MERGING":
        steps += [filled(bits_of(out)[at::ratio], _ZERO) for at in range(ratio) if at != part]
    return steps


def _compare(other: str, call: Invocation) -> Steps:
    out, first, second = (_lanes(call.arguments[name]) for name in ("dst", "src" + "0" * (other == "src1"), other))
    test, width = _TESTS[call.arguments["op"]], first.itemsize

    def work(result: Array) -> Steps:
        def run() -> None:
            store(result, test(widen(first), widen(second if second.ndim else scalar_as(second, first))))

        return [Elementwise(run, result, (first, second))]

    others = [filled(out[at::width], _ZERO) for at in range(1, width)]
    return [*_masked(call, out[::width], work, _active(call, width)), *others]


def _select(call: Invocation) -> Steps:
    out, chosen, otherwise = (_lanes(call.arguments[name]) for name in ("dst", "src0", "src1"))
    return [_selected(out, _lanes(call.arguments["mask"])[:: out.itemsize], chosen, otherwise)]


def _pattern(call: Invocation) -> Steps:
    out, width, dist = _lanes(call.arguments["dst"]), call.arguments["elem_width"] // 8, call.arguments["dist"]
    count = REGISTER_BYTES // width
    lanes = {"ALLF": slice(0), "H": slice(count // 2), "Q": slice(count // 4), "M3": slice(0, None, 3)}
    lanes["M4"] = slice(0, None, 4)
    if (chosen := lanes.get(dist.removeprefix("PAT_"))) is None:
        raise NotModelled(f"the pattern {dist} is not modelled")
    return [filled(out, _ZERO), filled(out[::width][chosen], _ZERO + 1)]


def _move(call: Invocation) -> Steps:
    out, source = _lanes(call.arguments["dst"]), _lanes(call.arguments["src"])
    if source.nbytes != out.nbytes:
        raise NotModelled("it is not given a whole register")
    return [copied(out, source.view(out.dtype))]


_WITH_TWO_FORMS: dict[str, tuple[Callable[..., Array], Kind]] = {
    "vadd": (np.add, ""),
    "vmul": (np.multiply, "mul"),
    "vmax": (np.maximum, "max"),
    "vmin": (np.minimum, "min"),
    "vshl": (partial(_shifted, np.left_shift, np.right_shift), ""),
    "vshr": (partial(_shifted, np.right_shift, np.left_shift), ""),
}
_UNARY = {"vabs": np.abs, "vneg": np.negative, "vexp": np.exp, "vln": np.log, "vsqrt": np.sqrt}
_BITWISE = {"and": np.bitwise_and, "or": np.bitwise_or, "xor": np.bitwise_xor}
_FOLDS: dict[str, Fold] = {"add": "sum", "max": "max", "min": "min"}
_TWO = "src0 src1"

_INSTRUCTIONS: dict[str, Model] = {
    **{name: _lane_by_lane(function, _TWO, kind) for name, (function, kind) in _WITH_TWO_FORMS.items()},
    **{f"{name}s": _lane_by_lane(function, "src scalar", kind) for name, (function, kind) in _WITH_TWO_FORMS.items()},
    **{name: _lane_by_lane(function, "src") for name, function in _UNARY.items()},
    **{f"{prefix}{name}": _bitwise(function, _TWO) for name, function in _BITWISE.items() for prefix in "vp"},
    **dict.fromkeys(("vnot", "pnot"), _bitwise(np.invert, "src")),
    **{f"vc{name}": partial(_fold, kind, REGISTER_BYTES) for name, kind in _FOLDS.items()},
    **{f"vcg{name}": partial(_fold, kind, BLOCK_BYTES) for name, kind in _FOLDS.items()},
    **dict.fromkeys(("vsel", "psel"), _select),
    **dict.fromkeys(("pset", "pge"), _pattern),
    "vsub": _lane_by_lane(np.subtract, _TWO),
    "vdiv": _lane_by_lane(_divided, _TWO),
    "vrelu": _lane_by_lane(lambda x: np.maximum(x, 0), "src"),
    "vlrelu": _lane_by_lane(lambda x, slope: np.where(x < 0, x * slope, x), "src alpha"),
    "vprelu": _lane_by_lane(lambda x, slope: np.where(x < 0, x * slope, x), _TWO),
    "vabsdif": _lane_by_lane(lambda x, y: np.abs(x - y), _TWO),
    "vexpdif": _lane_by_lane(lambda x, y: np.exp(x - y), _TWO),
    "vmula": _lane_by_lane(_fused, "src0 src1 dst"),
    "vaxpy": _lane_by_lane(_fused, "src scalar dst"),
    "vmadd": _lane_by_lane(_fused, "dst src0 src1"),
    "vdup": lambda call: _result(call, lambda out: [filled(out, call.arguments["src"])]),
    "vdupv": _spread_lane,
    "vci": _count,
    "vcpadd": partial(_fold, "sum", None),
    "vcmp": partial(_compare, "src1"),
    "vcmps": partial(_compare, "scalar"),
    "vcvt": _convert,
    "vselr": _permute,
    "vintlv": _interleave,
    "vdintlv": partial(_interleave, undoes=True),
    "vld": _load,
    "vld2": _load_pair,
    "vsts": _store,
    "vst2": _store_pair,
    "vgather2": _gather,
}
MODELS: dict[str, Model] = {"move": _move, **{f"simd.{name}": model for name, model in _INSTRUCTIONS.items()}}
