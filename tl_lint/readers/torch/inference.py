"""Tells from its use that an unknown value is a tensor, and merges tensors where paths meet."""

import ast
import re

from tl_lint.python.expressions import PartlyKnownText
from tl_lint.python.machine import Machine
from tl_lint.python.values import Unknown
from tl_lint.readers.torch.devices import Device, either
from tl_lint.readers.torch.dtypes import unknown_dtype
from tl_lint.readers.torch.records import Effect, Operation
from tl_lint.readers.torch.shapes import OpenShape
from tl_lint.readers.torch.strides import Shape, unknown_size
from tl_lint.readers.torch.tensor import Layout, Storage, Tensor, TensorModel, known_tensor

TENSOR_ANNOTATION = r"""["']?((typing\.)?Optional\[|None \| )?(torch\.)?Tensor(\]| \| None)?["']?"""
_SHARED_WITH_OTHER_TYPES = frozenset({"sort", "data", "itemsize", "is_floating_point", "item", "numpy"})
_NAMES_A_SEQUENCE = r"shape|size|stride|perm|dims|axes|args|argv|cases|configs|name|text|list"
_OPERATORS = frozenset({"+", "-", "*", "/", "//", "%", "**", "@", "&", "|", "^", "<<", ">>", "neg", "~"})


def attribute_implies_tensor(machine: Machine, value: Unknown, name: str, is_property: bool) -> bool:
    """For a name that tensors have. `config.dim` is a number, where `x.dim()` is a method."""
    if name in _SHARED_WITH_OTHER_TYPES or isinstance(value, PartlyKnownText):
        return False
    node = machine.node
    if is_property or not isinstance(node, ast.Attribute) or node.end_lineno is None:
        return is_property
    line = machine.activation.source.lines[node.end_lineno - 1].encode()
    following = line[node.end_col_offset :].lstrip()
    return following.startswith(b"(") and (name != "split" or following[1:2] not in b"\"')")


def index_implies_tensor(value: Unknown, key: object) -> bool:
    if isinstance(key, tuple):
        return any(part is ... or isinstance(part, slice) for part in key)
    if isinstance(key, slice):
        return value.name != "?" and not re.search(_NAMES_A_SEQUENCE, value.name)
    tensor = known_tensor(key)
    return key is ... or isinstance(key, list) or (tensor is not None and tensor.shape != ())


def from_outside(name: str, is_parameter: bool) -> Tensor:
    """A tensor about which nothing is known. A parameter is assumed to be contiguous."""
    layout = Layout.DENSE if is_parameter else Layout.UNKNOWN
    tensor = Tensor(OpenShape(0, name), unknown_dtype(), Device(), Storage(0), layout)
    tensor.assumed = is_parameter
    return tensor


def replayed(tensors: TensorModel, value: Unknown, depth: int) -> Tensor | None:
    """`x * mask` on unknowns, now that its result proves to be a tensor."""
    machine, derivation = tensors.machine, value.derivation
    if derivation is None or derivation.op not in _OPERATORS or not depth:
        return None
    operands = derivation.operands
    if not any(map(known_tensor, operands)):
        candidates = [each for each in operands if isinstance(each, Unknown) and each.index is None]
        if not candidates:
            return None
        tensors.as_tensor(candidates[0], depth - 1)
    name = "bitwise_not" if derivation.op == "~" else derivation.op
    if isinstance(derivation.site.node, ast.AugAssign) and known_tensor(operands[0]) and name != "@":
        name += "=in place"
    here = machine.activation, machine.node
    machine.activation, machine.node = derivation.activation, derivation.site.node
    try:
        return known_tensor(machine.libraries.operate(name, operands, {}))
    finally:
        machine.activation, machine.node = here


def _common_shape(first: Shape | None, second: Shape | None) -> Shape | None:
    if first is None or second is None or len(first) != len(second):
        return None
    return tuple(one if one == other else unknown_size() for one, other in zip(first, second, strict=True))


def merged(machine: Machine, first: Tensor, second: Tensor) -> Tensor:
    size = first.size if first.size is second.size else _common_shape(first.shape, second.shape)
    is_alike = first.layout == second.layout and (size is not None or not isinstance(first.layout, tuple))
    return _standing_for(
        machine,
        (first, second),
        Tensor(
            OpenShape(machine.now()) if size is None else size,
            first.element if first.element is second.element else unknown_dtype(),
            either(first.device, second.device),
            Storage(machine.now()),
            first.layout if is_alike else Layout.UNKNOWN,
        ),
    )


def widened(machine: Machine, tensor: Tensor) -> Tensor:
    """Only the device is taken to last through a loop."""
    now = machine.now()
    return _standing_for(
        machine, (tensor,), Tensor(OpenShape(now), unknown_dtype(), tensor.device, Storage(now), Layout.UNKNOWN)
    )


def _standing_for(machine: Machine, options: tuple[Tensor, ...], tensor: Tensor) -> Tensor:
    for option in options:
        tensor.assumed |= option.assumed
        option.storage.forget_contents()  # a write to the merged tensor may change them
    origin = Operation(Effect.OPAQUE, "either", options, tensor, False, machine.node, machine.activation)
    tensor.origin = tensor.storage.origin = origin
    tensor.storage.launch = origin.launch
    return tensor
