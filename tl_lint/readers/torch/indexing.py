"""`x[key]` and `x[key] = value`."""

from __future__ import annotations

import re
from collections.abc import Sequence
from types import EllipsisType, NoneType
from typing import Any

from tl_lint.ir.symbolic import Expr, Index, ceildiv, minimum
from tl_lint.python.values import Unknown
from tl_lint.readers.torch.call import Call, Model, size_of
from tl_lint.readers.torch.records import Effect
from tl_lint.readers.torch.strides import MAX_RANK, Shape, broadcast, unknown_size
from tl_lint.readers.torch.tensor import Layout, Tensor, known_tensor, tensors_in

_WHOLE = slice(None)
_NAMES_A_NUMBER = r"(?i)val|fill|pad|scal|num|count|len|size|offset|^[nm]$"


def _parts(key: object) -> Sequence[Any]:
    return key if isinstance(key, tuple) else (key,)


def _gathers(part: object) -> bool:
    """A tensor of rank zero acts as an integer."""
    if type(part) is slice or type(part) is int:
        return False
    tensor = known_tensor(part)
    return (
        isinstance(part, (list, tuple, range, bool)) if tensor is None else tensor.shape != () or tensor.dtype == "bool"
    )


def _position(value: object, extent: Index) -> Index:
    index = size_of(value)
    is_negative = index < 0 if isinstance(index, int) else all(factor < 0 for factor in index.terms.values())
    return index + extent if is_negative else index


def _sliced(part: slice, extent: Index) -> tuple[Index, Index, Index]:
    """Start, length and step. A symbolic bound is taken to lie within the extent."""
    first, last, stride = part.start, part.stop, part.step
    if first is None and last is None and stride is None:
        return 0, extent, 1
    step = 1 if stride is None else size_of(stride)
    start = 0 if first is None else _position(first, extent)
    stop = extent if last is None else _position(last, extent)
    if isinstance(step, int) and step <= 0:
        return start, unknown_size(), step
    if isinstance(stop, int):
        stop = minimum(stop if stop > 0 else 0, extent)
    if isinstance(start, int) and start < 0:
        start = 0
    length = stop - start if step == 1 else ceildiv(stop - start, step)
    return start, 0 if isinstance(length, int) and length < 0 else length, step


def _spelled_out(parts: Sequence[Any], rank: int) -> list[Any] | None:
    """With a slice in place of `...` and of every dimension left out."""
    kinds = list(map(type, parts))
    ellipses = kinds.count(EllipsisType)
    missing = rank - len(parts) + kinds.count(NoneType) + ellipses
    if missing < 0 or ellipses > 1 or len(parts) + missing > MAX_RANK:
        return None
    at = kinds.index(EllipsisType) if ellipses else len(parts)
    return [*parts[:at], *[_WHOLE] * missing, *parts[at + 1 :]]


def _basic(call: Call, tensor: Tensor, given: Sequence[Any]) -> Tensor:
    shape, strides = tensor.shape, tensor.strides
    parts = None if shape is None else _spelled_out(given, len(shape))
    if shape is None or parts is None:
        return call.view(tensor, None, _layout_of_unknown_rank(tensor, given), None)
    sizes: list[Index] = []
    steps: list[Index] = []
    shift: Index = 0
    extents, spacings = iter(shape), iter(strides or shape)
    for part in parts:
        extent, stride = (1, 1) if part is None else (next(extents), next(spacings))
        if part is None or isinstance(part, slice):
            start, length, step = _sliced(part or _WHOLE, extent)
            sizes.append(length)
            steps.append(stride if step == 1 else stride * step)
        elif isinstance(part, (int, Expr)) or known_tensor(part) or (isinstance(part, Unknown) and part.index):
            start = _position(part, extent) if tensor.storage.contents else 0
        else:  # an integer, a slice or a tensor
            return call.view(tensor, None, None, None, copies=None)
        shift = shift + start * stride if tensor.storage.contents else 0
    layout = None if strides is None else tuple(steps)
    return call.view(tensor, tuple(sizes), layout, shift if tensor.storage.contents else None)


def _layout_of_unknown_rank(tensor: Tensor, parts: Sequence[Any]) -> Layout | None:
    if tensor.layout is not Layout.DENSE or not all(part is ... or isinstance(part, slice) for part in parts):
        return None
    if any(part is not ... and part != _WHOLE for part in parts[1:]):
        return Layout.CROPPED
    return Layout.DENSE if not parts or parts[0] is ... or parts[0].step is None else None


def _gathered_shape(tensor: Tensor, given: Sequence[Any]) -> Shape | None:
    """Known when the indexes are integer tensors that stand side by side, among slices."""
    shape = tensor.shape
    parts = None if shape is None else _spelled_out(given, len(shape))
    if shape is None or parts is None or len(parts) != len(shape):
        return None
    axes = [axis for axis, part in enumerate(parts) if not isinstance(part, slice)]
    if axes[-1] - axes[0] >= len(axes):
        return None
    picked: Shape = ()
    for axis in axes:
        index = known_tensor(parts[axis])
        if index is None or index.shape is None or index.dtype not in ("int32", "int64"):
            return None
        picked = broadcast(picked, index.shape)
    kept = [_sliced(part, size)[1] for part, size in zip(parts, shape, strict=True) if isinstance(part, slice)]
    return (*kept[: axes[0]], *picked, *kept[axes[0] :])


def _item(call: Call) -> Tensor:
    tensor, parts = call.subject, _parts(call.args[1])
    if not any(map(_gathers, parts)):
        return _basic(call, tensor, parts)
    inputs = [tensor, *tensors_in(parts)]
    result = call.new(Effect.REARRANGE, inputs, _gathered_shape(tensor, parts), tensor.element, tensor.device)
    if not _gathers(parts[0]):
        result.layout = Layout.UNKNOWN
    return result


def values_of(value: object) -> list[Any] | None:
    tensor = known_tensor(value)
    return tensor.values() if tensor else [value] if type(value) is int else None


def _set_item(call: Call) -> None:
    tensor, parts, value = call.subject, _parts(call.args[1]), call.args[2]
    if call.tensors.is_parameter(value) and not re.search(_NAMES_A_NUMBER, value.name):
        call.tensors.as_tensor(value)
    sources = tensors_in([value, *parts])
    if tensor.storage.contents is None or any(map(_gathers, parts)):
        call.write(tensor, sources)
        return
    target = _basic(Call(call.tensors, "[]", call.args, {}), tensor, parts)
    call.write(target, sources, values_of(value))


MODELS: dict[str, Model] = {"[]": _item, "[]=": _set_item}
