"""Operations that compute new values, or change values in place."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import reduce
from itertools import accumulate
from math import prod
from typing import Any

from tl_lint.ir.symbolic import COMPARISONS, Expr, Index, maximum
from tl_lint.python.containers import few_elements
from tl_lint.python.objects import Class, Instance
from tl_lint.python.values import External, Unknown
from tl_lint.readers.torch import comparisons
from tl_lint.readers.torch import operations as facts
from tl_lint.readers.torch.call import Call, Model, Size, size_of
from tl_lint.readers.torch.dtypes import (
    BOOL,
    BY_NAME,
    INT64,
    Dtype,
    ElementType,
    category,
    element_type,
    promoted,
    unknown_dtype,
)
from tl_lint.readers.torch.indexing import values_of
from tl_lint.readers.torch.records import Effect
from tl_lint.readers.torch.references import names_a_reference
from tl_lint.readers.torch.strides import axis_of, broadcast, replaced
from tl_lint.readers.torch.tensor import Layout, Tensor, known_tensor, tensors_in

_SCALAR_CATEGORIES: dict[type, int] = {bool: 0, int: 1, Expr: 1, float: 2}
_FOLDS: dict[str, Callable[[list[int]], int]] = {"sum": sum, "prod": prod, "max": max, "min": min}


def broadcast_size(call: Call, operands: Sequence[object]) -> Size | None:
    size: Size = ()
    for operand in operands:
        tensor = known_tensor(operand)
        if tensor is None:
            if type(operand) in _SCALAR_CATEGORIES or _is_number(operand):
                continue
            return None
        if size == () or size is tensor.size:
            size = tensor.size if tensor.shape is None else tensor.shape
        elif isinstance(size, tuple) and tensor.shape is not None:
            size = broadcast(size, tensor.shape)
        elif tensor.shape != ():
            return None
    return size


def _is_number(value: object) -> bool:
    return isinstance(value, Unknown) and (value.index is not None or value.name in ("scale", "eps", "alpha"))


def _result_type(call: Call, left: object, right: object) -> ElementType:
    """A number, or a tensor of rank zero, counts only if it is of a higher kind than the other operand."""
    first, second = known_tensor(left), known_tensor(right)
    if first and second and (first.element is second.element or (first.shape and second.shape)):
        return promoted(first.element, second.element)
    if first is None or (second and second.shape):
        first, second, right = second, first, left
    if first is None or (second and (second.shape is None or not first.shape)):
        return unknown_dtype()
    if not isinstance(first.element, Dtype):
        return first.element if type(right) in (int, Expr) else unknown_dtype()
    if second:
        is_lower = isinstance(second.element, Dtype) and category(second.element) <= category(first.element)
        return first.element if is_lower else unknown_dtype()
    kind = _SCALAR_CATEGORIES.get(type(right), 2 if _is_number(right) and first.element.is_float else None)
    if kind is None:
        return unknown_dtype()
    return first.element if kind <= category(first.element) else INT64 if kind == 1 else call.tensors.defaults.dtype()


def _as_float(call: Call, element: ElementType) -> ElementType:
    if not isinstance(element, Dtype):
        return unknown_dtype()
    return element if category(element) > 1 else call.tensors.defaults.dtype()


def _combined(call: Call, op: str, left: object, right: object) -> list[Any] | None:
    first, second = values_of(left), values_of(right)
    if not first or not second or 1 not in (len(first), len(second), len(first) - len(second) + 1):
        return None
    pairs = [(first[at % len(first)], second[at % len(second)]) for at in range(max(len(first), len(second)))]
    return [_FOLDS[op](list(pair)) if op in _FOLDS else call.machine.binary(op, *pair) for pair in pairs]


def _binary(call: Call) -> Tensor:
    op = facts.BINARY.get(call.name, call.name)
    left, right = call.arg(0, "input"), call.arg(1, "other")
    for side in (left, right):
        if isinstance(side, Unknown) and names_a_reference(side.name):
            call.tensors.as_tensor(side)
    inputs = tensors_in((left, right)) or [call.subject]
    element = BOOL if op in COMPARISONS else _result_type(call, left, right)
    if op == "/":
        element = unknown_dtype() if "rounding_mode" in call.keywords else _as_float(call, element)
    contents = None if call.keywords else _combined(call, op, left, right)
    if op in ("==", "!=") and len(inputs) == 2:
        comparisons.note_by_hand(call, "==", inputs)
    return call.new(Effect.COMPUTE, inputs, broadcast_size(call, (left, right)), element, contents=contents)


def _in_place_operator(call: Call) -> Tensor:
    target, operand = call.subject, call.args[1]
    return call.write(target, tensors_in([operand]), _combined(call, call.name.partition("=")[0], target, operand))


def in_place(call: Call) -> Tensor:
    """A method whose name ends in an underscore."""
    target = call.subject
    if call.name in facts.RANDOM_IN_PLACE:
        return call.write(target, (), effect=Effect.RANDOM)
    values = [0] if call.name == "zero_" else values_of(call.arg(1, "value")) if call.name == "fill_" else None
    return call.write(target, call.operands()[1:], values)


def _same_shape(call: Call) -> Tensor:
    tensor, name = call.subject, call.name
    element = BOOL if name in facts.PREDICATES else tensor.element
    size: Size | None = tensor.size
    if name == "dropout" and (call.arg(1, "p") == 0 or call.arg(2, "training", call.keywords.get("train")) is False):
        return tensor
    if name in facts.FLOATING:
        element = _as_float(call, element)
    elif name.startswith(("clamp", "clip", "lerp", "addc", "masked_fill")):
        operands = [each for each in (*call.args, *call.keywords.values()) if each is not None and each is not False]
        size = size if len(call.operands()) < 2 else broadcast_size(call, operands)
        if name != "masked_fill" and any(_result_type(call, tensor, each) is not element for each in operands[1:]):
            element = (
                _as_float(call, element)
                if len(call.operands()) < 2 and float in map(type, operands)
                else unknown_dtype()
            )
    elif name == "masked_scatter":
        size = broadcast_size(call, (tensor, call.arg(1, "mask")))
    elif name == "abs" and tensor.dtype in facts.REAL_PARTS:
        element = BY_NAME[facts.REAL_PARTS[tensor.dtype]]
    elif name == "square" and element is BOOL:
        element = INT64
    elif "softmax" in name and call.arg(2, "dtype") is not None:
        element = element_type(call.arg(2, "dtype"))
    origin = tensor.origin
    if name == "abs" and origin and facts.BINARY.get(origin.name, origin.name) == "-" and len(origin.inputs) == 2:
        comparisons.note_by_hand(call, "-", origin.inputs)
    return call.new(Effect.COMPUTE, call.operands() or [tensor], size, element)


def _where(call: Call) -> Tensor:
    if len(call.args) != 3:
        return unshaped(call)
    inputs = call.operands() or [call.subject]
    condition, chosen = (known_tensor(each) for each in call.args[:2])
    # The method takes its condition second, so a mask in second place leaves the order open.
    is_function = (condition and condition.dtype == "bool") or (chosen and chosen.dtype not in ("bool", None))
    element = _result_type(call, call.args[1], call.args[2]) if is_function else unknown_dtype()
    return call.new(Effect.COMPUTE, inputs, broadcast_size(call, call.args), element)


def _summed_type(call: Call, element: ElementType) -> ElementType:
    if call.keywords.get("dtype") is not None:
        return element_type(call.keywords["dtype"])
    return unknown_dtype() if not isinstance(element, Dtype) else element if category(element) > 1 else INT64


def _reduced_size(call: Call, tensor: Tensor, dim: object) -> Size | None:
    shape, keeps = tensor.shape, call.arg(2, "keepdim", False)
    if dim is None and keeps is False:
        return ()
    dims = [dim] if isinstance(dim, int) else few_elements(call.machine, dim)
    axes = [axis_of(each, len(shape or ())) for each in dims or [None]]
    if shape is None or None in axes or not isinstance(keeps, bool):
        return None
    return tuple(1 if axis in axes else size for axis, size in enumerate(shape) if keeps or axis not in axes)


def _with_indexes(call: Call, tensor: Tensor, size: Size | None) -> Instance:
    """The `(values, indices)` pair of `max`, `sort` and `topk`."""
    members = {
        "values": call.new(Effect.COMPUTE, (tensor,), size, tensor.element),
        "indices": call.new(Effect.COMPUTE, (tensor,), size, INT64),
    }
    pair = Class(call.name, None, [External("typing.NamedTuple")], {})
    pair.fields = list(members)
    return Instance(pair, call.machine.now(), members)


def _reduction(call: Call) -> object:
    tensor, name, dim = call.subject, call.name, call.arg(1, "dim")
    if "other" in call.keywords:
        return _binary(call)
    if name in ("max", "min") and len(call.args) > 1 and not isinstance(dim, int):
        return _binary(call) if known_tensor(dim) else unshaped(call)
    size = _reduced_size(call, tensor, dim)
    if name in ("max", "min") and dim is not None:
        return _with_indexes(call, tensor, size)
    element = INT64 if name.startswith("arg") else BOOL if name in ("any", "all") else tensor.element
    if name in ("sum", "prod", "mean"):
        element = _summed_type(call, element)
    elif name == "logsumexp":
        element = _as_float(call, element)
    elif name in ("any", "all") and tensor.dtype in ("uint8", None):
        element = tensor.element
    values = tensor.values() if size == () and name in _FOLDS else None
    return call.new(Effect.COMPUTE, (tensor,), size, element, contents=[_FOLDS[name](values)] if values else None)


def _cumulative_sum(call: Call) -> Tensor:
    tensor = call.subject
    values = tensor.values() if len(tensor.shape or ()) == 1 else None
    contents = None if values is None else list(accumulate(values))
    return call.new(Effect.COMPUTE, (tensor,), tensor.size, _summed_type(call, tensor.element), contents=contents)


def _difference(call: Call) -> Tensor:
    tensor = call.subject
    if not tensor.shape or len(call.args) > 1 or call.keywords:
        return unshaped(call)
    values = tensor.values() if len(tensor.shape) == 1 else None
    contents = None if values is None else [values[at + 1] - values[at] for at in range(len(values) - 1)]
    shape = (*tensor.shape[:-1], maximum(tensor.shape[-1] - 1, 0))
    return call.new(Effect.COMPUTE, (tensor,), shape, tensor.element, contents=contents)


def _sorted(call: Call) -> object:
    tensor = call.subject
    if call.name == "argsort":
        return call.new(Effect.COMPUTE, (tensor,), tensor.size, INT64)
    if call.name == "sort":
        return _with_indexes(call, tensor, tensor.size)
    shape, count = tensor.shape, size_of(call.arg(1, "k"))
    axis = axis_of(call.arg(2, "dim", -1), len(shape or ()))
    return _with_indexes(call, tensor, None if shape is None or axis is None else replaced(shape, axis, count))


def _matrix_product(call: Call) -> Tensor:
    left, right = call.subject, call.tensors.as_tensor(call.arg(1, "other"))
    first, second = left.shape or (), right.shape or ()
    shape = (*broadcast(first[:-2], second[:-2]), first[-2], second[-1]) if min(len(first), len(second)) > 1 else None
    return call.new(Effect.COMPUTE, (left, right), shape, left.element, follows_layout=False)


def _einsum(call: Call) -> Tensor:
    operands = [call.tensors.as_tensor(each) for each in call.listed(1, "operands") or call.args[1:]]
    equation = call.arg(0, "equation")
    terms, arrow, output = equation.replace(" ", "").partition("->") if isinstance(equation, str) else ("", "", "")
    sizes: dict[str, Index] = {}
    for term, operand in zip(terms.split(","), operands, strict=False):
        if "." not in term and len(term) == len(operand.shape or ()):
            pairs = zip(term, operand.shape or (), strict=True)
            sizes |= {letter: size for letter, size in pairs if sizes.get(letter, 1) == 1}
    shape = tuple(sizes[letter] for letter in output) if arrow and set(output) <= set(sizes) else None
    element = reduce(promoted, [each.element for each in operands]) if operands else unknown_dtype()
    if isinstance(element, Dtype) and category(element) < 2:  # a sum widens integers, and a product does not
        element = unknown_dtype()
    # With one operand and no sum, it is a view.
    result = call.new(Effect.COMPUTE, operands, shape, element, copies=len(operands) > 1 or None)
    result.layout = Layout.UNKNOWN
    return result


def unshaped(call: Call) -> Tensor:
    """Any other computation."""
    subject = call.subject
    result = call.new(Effect.COMPUTE, call.operands() or [subject], None, unknown_dtype())
    result.layout = Layout.UNKNOWN
    return result


MODELS: dict[str, Model] = {
    **dict.fromkeys((*facts.BINARY, *facts.BINARY.values()), _binary),
    **{f"{op}=in place": _in_place_operator for op in {*facts.BINARY.values()} - {*COMPARISONS, *_FOLDS}},
    **dict.fromkeys((*(facts.SAME_SHAPE - facts.REARRANGEMENTS), *facts.FLOATING, *facts.PREDICATES), _same_shape),
    **dict.fromkeys(facts.REDUCTIONS, _reduction),
    **dict.fromkeys(facts.OTHER_COMPUTATIONS, unshaped),
    **dict.fromkeys(("@", "matmul", "mm", "bmm"), _matrix_product),
    **dict.fromkeys(("sort", "argsort", "topk"), _sorted),
    "where": _where,
    "cumsum": _cumulative_sum,
    "diff": _difference,
    "einsum": _einsum,
}
