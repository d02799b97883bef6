"""Operations that change only metadata, and `reshape`, which does so when the strides allow."""

from __future__ import annotations

from collections.abc import Sequence

from tl_lint.ir.symbolic import Expr, Index, ceildiv, floordiv, product
from tl_lint.python.containers import few_elements
from tl_lint.python.values import Unknown
from tl_lint.readers.torch.call import Call, Model, Size, size_of
from tl_lint.readers.torch.dtypes import Dtype, ElementType, unknown_dtype
from tl_lint.readers.torch.records import Effect
from tl_lint.readers.torch.shapes import OpenShape
from tl_lint.readers.torch.strides import (
    MAX_RANK,
    Shape,
    axis_of,
    is_other_shape,
    must_copy,
    replaced,
    unknown_size,
    viewed_strides,
)
from tl_lint.readers.torch.tensor import Layout, Tensor

_MAX_PARTS = 64


def shape_with_rank(call: Call, tensor: Tensor, rank: int) -> Shape | None:
    """Its shape, in an operation that only this rank allows."""
    shape = tensor.size.with_rank(call.machine, rank) if isinstance(tensor.size, OpenShape) else tensor.size
    return shape if len(shape) == rank else None


def reshaped(call: Call, tensor: Tensor, target: Size, may_copy: bool = True) -> Tensor:
    effect = Effect.RESHAPE if may_copy else Effect.VIEW
    merges_all = isinstance(target, tuple) and (len(target) == 1 or (len(target) == 2 and -1 in target))
    if isinstance(target, tuple) and -1 in target:
        axis = target.index(-1)
        rest = product(replaced(target, axis))
        target = replaced(target, axis, floordiv(tensor.count, rest) if rest else unknown_size())
    if tensor.layout is Layout.DENSE:
        return call.view(tensor, target, Layout.DENSE, effect=effect)
    shape, strides = tensor.shape, tensor.strides
    sizes = target.sizes if isinstance(target, OpenShape) else target
    if shape is not None and strides is not None and sizes is not None:
        if (viewed := viewed_strides(shape, strides, sizes)) is not None:
            return call.view(tensor, sizes, viewed, effect=effect)
        copies = must_copy(shape, strides, sizes)
    elif tensor.layout is Layout.CROPPED:
        copies = sizes is not None and len(sizes) == 1
    else:
        copies = tensor.layout is Layout.TRANSPOSED and merges_all
    if copies and may_copy:
        return call.new(effect, (tensor,), target, tensor.element, contents=tensor.values(), follows_layout=False)
    return call.view(tensor, target, None, None, effect, None if may_copy else False)


def _view(call: Call) -> Tensor:
    tensor = call.subject
    given = call.args[1] if len(call.args) == 2 else call.keywords.get("dtype")
    if isinstance(given, Dtype) or (isinstance(given, Unknown) and "type" in given.name):
        return _reinterpreted(call, tensor, given)
    return reshaped(call, tensor, call.sizes(1), may_copy=False)


def _reinterpreted(call: Call, tensor: Tensor, element: ElementType) -> Tensor:
    old, shape = tensor.element, tensor.shape
    size: Size | None = None
    if old is element or (isinstance(old, Dtype) and isinstance(element, Dtype) and old.bytes == element.bytes):
        size = tensor.size
    elif shape:
        last: Index = unknown_size()
        if isinstance(old, Dtype) and isinstance(element, Dtype):
            last = floordiv(shape[-1] * old.bytes, element.bytes)
        size = (*shape[:-1], last)
    keeps_layout = size is tensor.size or tensor.layout is Layout.DENSE
    result = call.view(tensor, size, tensor.layout if keeps_layout else None, None)
    result.element = element
    return result


def _unshaped(call: Call, tensor: Tensor, effect: Effect = Effect.VIEW) -> Tensor:
    """The same elements in the same order, in a shape that is unknown."""
    is_dense = tensor.layout is Layout.DENSE
    copies = None if effect is Effect.RESHAPE and not is_dense else False
    return call.view(tensor, None, Layout.DENSE if is_dense else None, None, effect, copies)


def _flatten(call: Call) -> Tensor:
    tensor, start, end = call.subject, call.arg(1, "start_dim", 0), call.arg(2, "end_dim", -1)
    if (start, end) == (0, -1):
        return reshaped(call, tensor, (tensor.count,))
    shape = tensor.shape or ()
    first, last = axis_of(start, len(shape)), axis_of(end, len(shape))
    if first is None or last is None:
        return _unshaped(call, tensor, Effect.RESHAPE)
    return reshaped(call, tensor, (*shape[:first], product(shape[first : last + 1]), *shape[last + 1 :]))


def _unflatten(call: Call) -> Tensor:
    tensor, sizes = call.subject, call.sizes(2, "sizes")
    axis = axis_of(call.arg(1, "dim"), len(tensor.shape or ()))
    if axis is None or tensor.shape is None or not isinstance(sizes, tuple):
        return _unshaped(call, tensor)
    return reshaped(call, tensor, replaced(tensor.shape, axis, *sizes), may_copy=False)


def _reordered(call: Call, tensor: Tensor) -> Tensor:
    """In an order that is unknown. Where the caller chooses the tensor or the order, some choice transposes it."""
    is_transposed = tensor.layout is Layout.DENSE and call.machine.activation.generic
    return call.view(tensor, None, Layout.TRANSPOSED if is_transposed else None, None)


def permuted(call: Call, tensor: Tensor, order: Sequence[object] | None) -> Tensor:
    shape = shape_with_rank(call, tensor, len(order)) if order is not None and len(order) <= MAX_RANK else None
    axes = [axis for each in order or () if (axis := axis_of(each, len(order or ()))) is not None]
    if shape is None or len(set(axes)) != len(shape):
        return _reordered(call, tensor)
    strides = tensor.strides_given(shape)
    return call.view(tensor, tuple(shape[axis] for axis in axes), strides and tuple(strides[axis] for axis in axes))


def _swapped(call: Call, tensor: Tensor, first: object, second: object) -> Tensor:
    order: list[int] = list(range(len(tensor.shape or ())))
    one, other = axis_of(first, len(order)), axis_of(second, len(order))
    if one is None or other is None:
        return call.view(tensor, tensor.size, tensor.layout) if first == second else _reordered(call, tensor)
    order[one], order[other] = other, one
    return permuted(call, tensor, order)


def _reversed(call: Call) -> Tensor:
    tensor = call.subject
    if tensor.shape is None and tensor.origin is not None and not tensor.assumed:
        return call.view(tensor, None, None, None)
    return permuted(call, tensor, range(2 if tensor.shape is None else len(tensor.shape))[::-1])


def _move_axis(call: Call) -> Tensor:
    tensor = call.subject
    order = list(range(len(tensor.shape or ())))
    source, destination = axis_of(call.arg(1, "source"), len(order)), axis_of(call.arg(2, "destination"), len(order))
    if source is None or destination is None:
        return _reordered(call, tensor)
    order.insert(destination, order.pop(source))
    return permuted(call, tensor, order)


def _unsqueeze(call: Call) -> Tensor:
    tensor = call.subject
    shape = tensor.shape
    axis = None if shape is None or len(shape) >= MAX_RANK else axis_of(call.arg(1, "dim"), len(shape) + 1)
    if shape is None or axis is None:
        return _unshaped(call, tensor)
    layout = tensor.layout
    if isinstance(layout, tuple):
        layout = (*layout[:axis], shape[axis] * layout[axis] if axis < len(shape) else 1, *layout[axis:])
    return call.view(tensor, (*shape[:axis], 1, *shape[axis:]), layout)


def _squeeze(call: Call) -> Tensor:
    tensor, given = call.subject, call.listed(1, "dim")
    shape = tensor.shape
    takes_all = len(call.args) < 2 and call.arg(None, "dim") is None
    axes = [axis_of(each, len(shape or ())) for each in (range(len(shape or ())) if takes_all else given or ())]
    if shape is None or given is None or any(axis is None or isinstance(shape[axis], Expr) for axis in axes):
        return _unshaped(call, tensor)
    kept = [axis for axis, size in enumerate(shape) if size != 1 or axis not in axes]
    layout = tensor.layout
    if isinstance(layout, tuple):
        layout = tuple(layout[axis] for axis in kept)
    return call.view(tensor, tuple(shape[axis] for axis in kept), layout)


def _expanded(call: Call, target: Size) -> Tensor:
    tensor = call.subject
    shape, strides = tensor.shape, tensor.strides
    sizes = target.sizes if isinstance(target, OpenShape) else target
    if sizes is None:
        return call.view(tensor, target, None, None)
    if shape is None or len(shape) > len(sizes):
        return call.view(tensor, tuple(unknown_size() if size == -1 else size for size in sizes), None, None)
    added = len(sizes) - len(shape)
    old = (*(1,) * added, *shape)
    new = tuple(before if size == -1 else size for before, size in zip(old, sizes, strict=True))
    if strides is None or any(
        isinstance(before, Expr) and before != size for before, size in zip(old, new, strict=True)
    ):
        return call.view(tensor, new, None, None)
    steps = zip(old, (*(0,) * added, *strides), strict=True)
    return call.view(tensor, new, tuple(0 if before == 1 else step for before, step in steps))


def narrowed(call: Call, tensor: Tensor, dim: object, start: Index, length: Index | None) -> Tensor:
    """A length of None selects one position, and drops the dimension."""
    shape, strides = tensor.shape, tensor.strides
    axis = axis_of(dim, len(shape or ()))
    if shape is None or axis is None:
        is_inner = isinstance(dim, int) and dim != 0 and tensor.layout is Layout.DENSE
        return call.view(tensor, None, Layout.CROPPED if is_inner and length is not None else None, None)
    if isinstance(start, int) and start < 0:
        start = start + shape[axis]
    shift = start * strides[axis] if strides else None
    if length is None:
        return call.view(tensor, replaced(shape, axis), strides and replaced(strides, axis), shift)
    return call.view(tensor, replaced(shape, axis, length), strides, shift)


def _narrow(call: Call) -> Tensor:
    length = size_of(call.arg(3, "length")) if call.name == "narrow" else None
    start = size_of(call.arg(2, "start" if call.name == "narrow" else "index"))
    return narrowed(call, call.subject, call.arg(1, "dim"), start, length)


def _lengths(call: Call, extent: Index) -> Sequence[Index | None] | None:
    """Of the parts that `chunk`, `split` or `unbind` cuts."""
    if call.name == "unbind":
        return [None] * extent if isinstance(extent, int) and extent <= _MAX_PARTS else None
    if not call.name.startswith(("chunk", "split")):
        return None
    given = call.arg(1, "chunks" if call.name == "chunk" else "split_size")
    if isinstance(given, (tuple, list)):
        listed = few_elements(call.machine, given)
        return None if listed is None else [size_of(each) for each in listed]
    if not isinstance(given, int) or given <= 0:
        return None
    length = ceildiv(extent, given) if call.name == "chunk" else given
    if isinstance(extent, int) and isinstance(length, int):
        is_few = 0 < extent <= length * _MAX_PARTS
        return [min(length, extent - start) for start in range(0, extent, length)] if is_few else None
    return [length] * given if call.name == "chunk" and given <= _MAX_PARTS else None


def _parts(call: Call) -> object:
    tensor, dim = call.subject, call.arg(1 if call.name == "unbind" else 2, "dim", 0)
    axis = axis_of(dim, len(tensor.shape or ()))
    lengths = _lengths(call, unknown_size() if axis is None or tensor.shape is None else tensor.shape[axis])
    if lengths is None:
        return call.tensors.standing_for(call.view(tensor, None, None, None))
    parts = []
    start: Index = 0
    for length in lengths:
        parts.append(narrowed(call, tensor, dim, start, length))
        start = start + (1 if length is None else length)
    return tuple(parts)


def _as_strided(call: Call) -> Tensor:
    size, strides = (
        call.shape_from(few_elements(call.machine, call.arg(at, name))) for at, name in ((1, "size"), (2, "stride"))
    )
    is_known = isinstance(size, tuple) and isinstance(strides, tuple) and len(size) == len(strides)
    return call.view(call.subject, size, strides if is_known and isinstance(strides, tuple) else None, None)


def _unfold(call: Call) -> Tensor:
    """The method makes windows; `torch.nn.functional.unfold` arrives as "im2col"."""
    tensor, size, step = call.subject, size_of(call.arg(2, "size")), size_of(call.arg(3, "step"))
    shape, strides = tensor.shape, tensor.strides
    axis = axis_of(call.arg(1, "dimension"), len(shape or ()))
    if shape is None or axis is None or not step or len(shape) >= MAX_RANK:
        return call.view(tensor, None, None, None)
    windows = (*replaced(shape, axis, floordiv(shape[axis] - size, step) + 1), size)
    return call.view(tensor, windows, strides and (*replaced(strides, axis, strides[axis] * step), strides[axis]))


def _other_view(call: Call) -> Tensor:
    result = call.view(call.subject, None, None, None)
    if call.name in ("view_as_real", "view_as_complex", "real", "imag"):
        result.element = unknown_dtype()
    return result


def _resized(call: Call, size: Size) -> Tensor:
    """The same memory, grown if need be, and dense unless the shape stays."""
    tensor = call.subject
    is_dense = tensor.layout is Layout.DENSE or (isinstance(size, tuple) and is_other_shape(tensor.shape, size))
    layout = Layout.DENSE if is_dense and "memory_format" not in call.keywords else None
    return call.view(tensor, size, layout, None, copies=False if tensor.layout is Layout.DENSE else None)


def _other_size(call: Call) -> Size:
    return call.tensors.as_tensor(call.arg(1, "other", next(iter(call.keywords.values()), None))).size


MODELS: dict[str, Model] = {
    "view": _view,
    "view_as": lambda call: reshaped(call, call.subject, _other_size(call), may_copy=False),
    "reshape": lambda call: reshaped(call, call.subject, call.sizes(1, "shape")),
    "reshape_as": lambda call: reshaped(call, call.subject, _other_size(call)),
    "resize": lambda call: _resized(call, call.sizes(1)),
    "resize_as": lambda call: _resized(call, _other_size(call)),
    "flatten": _flatten,
    "ravel": _flatten,
    "unflatten": _unflatten,
    "permute": lambda call: permuted(call, call.subject, call.listed(1, "dims")),
    **dict.fromkeys(
        ("transpose", "swapaxes", "swapdims"),
        lambda call: _swapped(call, call.subject, call.arg(1, "dim0"), call.arg(2, "dim1")),
    ),
    "mT": lambda call: _swapped(call, call.subject, -2, -1),
    "t": _reversed,
    "T": _reversed,
    "movedim": _move_axis,
    "moveaxis": _move_axis,
    "unsqueeze": _unsqueeze,
    "squeeze": _squeeze,
    "expand": lambda call: _expanded(call, call.sizes(1)),
    "broadcast_to": lambda call: _expanded(call, call.sizes(1)),
    "expand_as": lambda call: _expanded(call, _other_size(call)),
    "narrow": _narrow,
    "select": _narrow,
    **dict.fromkeys(
        ("chunk", "split", "split_with_sizes", "unbind", "tensor_split", "hsplit", "vsplit", "dsplit"), _parts
    ),
    "as_strided": _as_strided,
    "unfold": _unfold,
    **dict.fromkeys(("diagonal", "view_as_real", "view_as_complex", "real", "imag", "conj", "adjoint"), _other_view),
    **dict.fromkeys(("atleast_1d", "atleast_2d", "atleast_3d"), _other_view),
    **dict.fromkeys(("detach", "data"), lambda call: call.view(call.subject, call.subject.size, call.subject.layout)),
    **dict.fromkeys(("detach_", "requires_grad_", "pin_memory", "Parameter"), lambda call: call.subject),
}
