"""What a `T.` call does inside a kernel of this dialect."""

from __future__ import annotations

from collections.abc import Callable
from math import inf
from typing import Any

from tl_lint.ir import symbolic
from tl_lint.ir.buffers import Buffer, Form, Region
from tl_lint.ir.calls import Call
from tl_lint.ir.kernel import Op
from tl_lint.ir.scalars import Calculation, is_element, regions_in
from tl_lint.ir.symbolic import Index
from tl_lint.python.values import Unknown
from tl_lint.readers.tilelang import arithmetic, frames, intrinsics
from tl_lint.readers.tilelang.builder import Builder
from tl_lint.readers.tilelang.mainline import blocks, storage, vectors
from tl_lint.readers.tilelang.mainline.values import TileScheduler, pointer_to
from tl_lint.readers.tilelang.options import Options
from tl_lint.targets.dtypes import is_float, value_range
from tl_lint.targets.hardware import Memory
from tl_lint.targets.mainline import OPERATIONS
from tl_lint.targets.mainline.frames import HINTS
from tl_lint.targets.operations import OpKind
from tl_lint.targets.pass_configs import AUTO_SCHEDULE

_FOLDS = {"sum": "+", "max": "max", "min": "min", "bitand": "&", "bitor": "|", "bitxor": "^"}
_SAME_CALLS = {"Serial": "serial", "Unroll": "unroll", "Vectorized": "vectorized", "break_loop": "loop_break"}
_SAME_CALLS |= {"cdiv": "ceildiv", "bind": "meta_var"}


def _operation(builder: Builder, call: Call) -> Op:
    return intrinsics.operation(builder, call, OPERATIONS[call.name])


def _at_once(builder: Builder, call: Call) -> None:
    """A reduction is a macro: it takes effect even where its value is thrown away."""
    builder.emit(_operation(builder, call))


def _copy(builder: Builder, call: Call) -> Op:
    op = _operation(builder, call)
    source, target = op.source, op.target
    if source and target and source.form is target.form is Form.CORNER:  # one element to another
        return _with_sides(op, *[_resized(each, (1,) * len(each.starts)) for each in (source, target)])
    return op


def _resized(region: Region, extents: tuple[Index, ...], starts: tuple[Index, ...] | None = None) -> Region:
    return Region(region.buffer, starts or region.starts, extents, Form.SLICE, region.site)


def _with_sides(op: Op, source: Region, target: Region) -> Op:
    op.reads, op.writes = [source if each is op.source else each for each in op.reads], [target]
    op.arguments["src"], op.arguments["dst"] = op.source, op.target = source, target
    return op


def _dual_copy(builder: Builder, call: Call) -> Op:
    """Its side in GM becomes this core's half. The Cube core sees both halves, so a side in its memories stays."""
    op = _operation(builder, call)
    source, target = op.source, op.target
    if not source or not target:
        return op
    half, whole = (source, target) if source.buffer.memory is Memory.UB else (target, source)
    op.arguments["axis"] = axis = _halved_axis(half, whole)
    core = blocks.vector_id(builder, call)
    if axis is None or not whole.extents or not half.extents:
        whole = pointer_to(whole, whole.site)
    elif whole.buffer.memory is Memory.GM:
        starts, extents = list(whole.starts), list(whole.extents)
        if whole.form is Form.CORNER or extents[axis] == 2 * half.extents[axis]:
            starts[axis], extents[axis] = starts[axis] + core * half.extents[axis], half.extents[axis]
            whole = _resized(whole, tuple(extents), tuple(starts))
        else:  # a tail, which the compiler shares out
            whole = pointer_to(whole, whole.site)
    return _with_sides(op, *((half, whole) if half is source else (whole, half)))


def _halved_axis(half: Region, whole: Region) -> int | None:
    """The one of the last two in which the regions differ by a factor of 2, or else the buffers."""
    written = [each.buffer.shape if each.form is Form.CORNER else each.extents for each in (half, whole)]
    for small, large in (written, (half.buffer.shape, whole.buffer.shape)):
        axes = [-at for at in (2, 1) if small and large and at <= min(len(small), len(large))]
        halved = [axis for axis in axes if small and large and small[axis] * 2 == large[axis]]
        if len(halved) == 1:
            return halved[0]
    return None


def _fold_of(reducer: Buffer) -> str | None:
    allocation = reducer.storage.allocation
    name = allocation and allocation.arguments.get("op")
    return _FOLDS.get(name) if isinstance(name, str) else None


def _reducer_init(builder: Builder, call: Call) -> Op:
    op = _operation(builder, call)
    if op.writes and op.arguments["init"] is None:
        dtype = op.writes[0].dtype or "float32"
        least, most = (-inf, inf) if is_float(dtype) else value_range(dtype)
        op.arguments["init"] = {"max": least, "min": most, "&": -1}.get(_fold_of(op.writes[0].buffer) or "", 0)
    op.arguments["value"] = op.arguments["init"]
    return op


def _reducer_update(builder: Builder, call: Call) -> Op:
    given = call.bind(("target", "value"))
    target = given.get("target")
    if not isinstance(target, Region) or not (fold := _fold_of(target.buffer)):
        return builder.unknown_operation(call)
    earlier = Region(target.buffer, target.starts, target.extents, target.form, target.site)
    value = Calculation(fold, (earlier, builder.scalar(given.get("value"))), target.dtype)
    op = Op(OPERATIONS[call.name], {"dst": target, "value": value}, builder.site(call.site), call)
    op.reads, op.writes = list(regions_in(value)), [target]
    return op


def _atomic(builder: Builder, call: Call) -> object:
    op = _operation(builder, call)
    if not op.arguments["return_prev"] or not op.target:
        return op
    builder.emit(op)
    return arithmetic.named(symbolic.Var("previous", symbolic.Kind.DATA, origin=call, dtype=op.target.dtype))


def _post_copy(builder: Builder, call: Call) -> Op:
    """Its two addresses stand for tiles in the Cube's layout."""
    call.args = [pointer_to(each, each.site) if is_element(each) else each for each in call.args[:2]] + [*call.args[2:]]
    return _operation(builder, call)


def _synchronise(builder: Builder, call: Call) -> Op:
    """The arguments get the names that the analyses know, and pipes are in lower case."""
    op = _operation(builder, call)
    given = op.arguments
    if op.kind in (OpKind.SET_FLAG, OpKind.WAIT_FLAG):
        event = given.get("hard_event")
        source, _, target = event.lower().partition("_") if isinstance(event, str) else (event, "", event)
        op.arguments = {"src": source, "dst": target, "eventId": given.get("event_id")}
    elif op.kind is OpKind.BARRIER:
        op.arguments = {"pipe": _pipe(given.get("pipe_t"))}
    else:
        op.arguments = {"pipe": _pipe(given.get("pipe")), "flag": given.get("flag_id"), "mode": given.get("mode_id", 0)}
    return op


def _pipe(name: object) -> object:
    return name.removeprefix("PIPE_").lower() if isinstance(name, str) else name


def annotate_passes(builder: Builder, configs: object) -> None:
    """Those in the body give way to those of `jit`."""
    kernel, own = builder.kernel, Options("body", {"pass_configs": configs}, None)
    if own.pass_configs is None or kernel.passes is None:
        kernel.passes = None
    else:
        kernel.passes = {key: own.is_on(key) for key in own.pass_configs} | dict(kernel.passes)


def settle_passes(builder: Builder) -> None:
    """Scheduling is on unless it is turned off."""
    if (passes := builder.kernel.passes) is not None:
        given = dict(passes)
        builder.kernel.passes = {AUTO_SCHEDULE: given.pop("PassConfigKey.TL_ENABLE_AUTO_SCHEDULE", True)} | given


def _same_call(builder: Builder, call: Call) -> object:
    call.name = _SAME_CALLS[call.name]
    return intrinsics.handle(builder, call)


def _align_up(builder: Builder, call: Call) -> object:
    value, unit = (*call.args, *call.keywords.values(), Unknown(), Unknown())[:2]
    return builder.calculate("*", [builder.calculate("ceildiv", [value, unit]), unit])


def _ramp(builder: Builder, call: Call) -> slice:
    """As an index, it picks several elements."""
    given = call.bind(("base", "stride", "lanes"))
    start, step, count = (builder.index_of(given.get(name, Unknown())) for name in call.parameters)
    return slice(start, start + step * count, step)


def _on_lanes(builder: Builder, call: Call) -> object:
    """A scalar function also takes a slice, as a vector."""
    return arithmetic.apply(builder.machine, call.name, call.args, call.keywords)


def _scheduler(builder: Builder, call: Call) -> object:
    if isinstance(call.keywords.get("grouped_layout"), Buffer):
        builder.emit(builder.unknown_operation(call))
    return TileScheduler(call.name)


_SYNCHRONISING = (OpKind.SET_FLAG, OpKind.WAIT_FLAG, OpKind.SET_CROSS_FLAG, OpKind.WAIT_CROSS_FLAG, OpKind.BARRIER)
_BY_KIND: dict[OpKind, Callable[[Builder, Call], Any]] = {OpKind.REDUCE: _at_once}
_BY_KIND |= dict.fromkeys(_SYNCHRONISING, _synchronise)

HANDLERS: dict[str, Callable[[Builder, Call], object]] = {
    **{name: frame for name, frame in frames.FRAMES.items() if name not in ("Scope", "range")},
    **blocks.FRAMES,
    **{name: _BY_KIND.get(spec.kind, _atomic if spec.is_atomic else _operation) for name, spec in OPERATIONS.items()},
    **storage.HANDLERS,
    **vectors.HANDLERS,
    **dict.fromkeys(HINTS, lambda *_: None),
    **dict.fromkeys(_SAME_CALLS, _same_call),
    **{f"get_thread_{what}": blocks.thread_query for what in ("binding", "bindings", "extent", "extents")},
    **{f"get_block_{what}": blocks.block_query for what in ("binding", "extent")},
    **dict.fromkeys(("print", "device_assert", "rng_init"), _at_once),
    **dict.fromkeys(("cast", "Cast", "min", "max", "abs", "Select", "if_then_else"), _on_lanes),
    **{f"Ascend{kind}TileScheduler": _scheduler for kind in ("", "Batched", "MGrouped", "KGrouped")},
    "copy": _copy,
    "dual_copy": _dual_copy,
    "reducer_init": _reducer_init,
    "reducer_update": _reducer_update,
    "ascend_nd2nz_post_copy": _post_copy,
    "annotate_pass_configs": lambda builder, call: annotate_passes(builder, call.bind(("configs",)).get("configs")),
    "align_up": _align_up,
    "Ramp": _ramp,
    "evaluate": intrinsics.evaluate,
}
