"""Operations that move elements into new memory."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from typing import Any

from tl_lint.ir.symbolic import Index
from tl_lint.python.containers import few_elements
from tl_lint.python.values import Unknown
from tl_lint.readers.torch.call import Call, Model, Size, size_of
from tl_lint.readers.torch.dtypes import promoted, unknown_dtype
from tl_lint.readers.torch.operations import REARRANGEMENTS, SAME_SHAPE
from tl_lint.readers.torch.records import Effect
from tl_lint.readers.torch.strides import MAX_RANK, Shape, axis_of, replaced, unknown_size
from tl_lint.readers.torch.tensor import Layout, Tensor, known_tensor


def _moved(call: Call, size: Size | None, contents: list[Any] | None = None) -> Tensor:
    tensor = call.subject
    inputs = call.operands() or [tensor]
    return call.new(
        Effect.REARRANGE, inputs, size, tensor.element, tensor.device, contents, True, call.name != "repeat"
    )


def _joined_shape(call: Call, shapes: Sequence[Shape | None]) -> Shape | None:
    dim = call.arg(1, "dim", 0)
    known = [shape for shape in shapes if shape is not None and shape != (0,)]
    if not known or len({len(shape) for shape in known}) > 1 or len(known[0]) >= MAX_RANK:
        return None
    first = known[0]
    if call.name == "stack":
        axis = axis_of(dim, len(first) + 1)
        return None if axis is None else (*first[:axis], len(shapes), *first[axis:])
    axis = axis_of(dim, len(first)) if call.name.startswith(("cat", "concat")) else None
    if axis is None:
        return None
    total: Index = unknown_size() if None in shapes else sum((shape[axis] for shape in known), start=0)
    return replaced(first, axis, total)


def _join(call: Call) -> Tensor:
    given = call.arg(0, "tensors")
    listed = few_elements(call.machine, given) if isinstance(given, (tuple, list)) else None
    members = [call.tensors.as_tensor(each) for each in (given if isinstance(given, (tuple, list)) else [given])]
    if not listed:
        return call.new(Effect.REARRANGE, members, None, unknown_dtype())
    shape = _joined_shape(call, [member.shape for member in members])
    parts = [member.values() for member in members] if shape is not None and len(shape) == 1 else [None]
    contents = None if None in parts else [value for part in parts for value in part or ()]
    element = reduce(promoted, [member.element for member in members])
    result = call.new(Effect.REARRANGE, members, shape, element, contents=contents)
    if shape is not None and len(shape) < 4:  # only a channels-last input makes another layout
        result.layout, result.assumed = Layout.DENSE, False
    return result


def _pad(call: Call) -> Tensor:
    tensor, widths = call.subject, few_elements(call.machine, call.arg(1, "pad"))
    if tensor.shape is None or widths is None or len(widths) % 2 or len(widths) > 2 * len(tensor.shape):
        return _moved(call, None)
    sizes = list(tensor.shape)
    for at, width in enumerate(widths):
        sizes[-1 - at // 2] += size_of(width)
    values, fill = tensor.values(), call.arg(3, "value", 0)
    before, after = widths if len(widths) == 2 else (None, None)
    is_plain = len(sizes) == 1 and call.name == "pad" and call.arg(2, "mode", "constant") == "constant"
    if values is not None and is_plain and before in (0, 1) and after in (0, 1):
        return _moved(call, tuple(sizes), [fill] * (before == 1) + values + [fill] * (after == 1))
    return _moved(call, tuple(sizes))


def _repeat(call: Call) -> Tensor:
    shape, times = call.subject.shape, call.sizes(1, "dims" if call.name == "tile" else "repeats")
    if shape is None or not isinstance(times, tuple):
        return _moved(call, None)
    rank = max(len(shape), len(times))
    padded = [(*(1,) * (rank - len(each)), *each) for each in (shape, times)]
    return _moved(call, tuple(size * count for size, count in zip(*padded, strict=True)))


def _resized(call: Call, dim: object, size: Index | None, times: Index = 1) -> Tensor:
    """One dimension takes a new size, or is multiplied."""
    shape = call.subject.shape
    axis = axis_of(dim, len(shape or ()))
    if shape is None or axis is None:
        return _moved(call, None)
    return _moved(call, replaced(shape, axis, shape[axis] * times if size is None else size))


def _repeat_interleave(call: Call) -> Tensor:
    repeats, dim = call.arg(1, "repeats"), call.arg(2, "dim")
    is_uneven = repeats is None or known_tensor(repeats) or (isinstance(repeats, Unknown) and not repeats.index)
    if dim is None:
        return _moved(call, (unknown_size() if is_uneven else call.subject.count * size_of(repeats),))
    return _resized(call, dim, unknown_size()) if is_uneven else _resized(call, dim, None, size_of(repeats))


def _rotated(call: Call) -> Tensor:
    result = _moved(call, None)
    result.layout = Layout.UNKNOWN
    return result


def _index(call: Call) -> Tensor:
    return call.tensors.as_tensor(call.arg(2, "index"))


def _embedding(call: Call) -> Tensor:
    indexes, table = call.subject, call.tensors.as_tensor(call.arg(1, "weight"))
    shape = None if indexes.shape is None or not table.shape else (*indexes.shape, table.shape[-1])
    return call.new(Effect.REARRANGE, (table, indexes), shape, table.element)


MODELS: dict[str, Model] = {
    **dict.fromkeys(REARRANGEMENTS, lambda call: _moved(call, call.subject.size if call.name in SAME_SHAPE else None)),
    **dict.fromkeys(
        ("cat", "concat", "concatenate", "stack", "hstack", "vstack", "dstack", "column_stack", "pad_sequence"), _join
    ),
    "pad": _pad,
    "constant_pad_nd": _pad,
    "repeat": _repeat,
    "tile": _repeat,
    "repeat_interleave": _repeat_interleave,
    "gather": lambda call: _moved(call, _index(call).size),
    "index_select": lambda call: _resized(call, call.arg(1, "dim"), _index(call).count),
    "embedding": _embedding,
    "rot90": _rotated,
}
