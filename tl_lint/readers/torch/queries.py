"""Questions about a tensor, whose answers are Python values."""

from typing import Any

from tl_lint.python.machine import Machine
from tl_lint.python.values import Unknown
from tl_lint.readers.torch.call import Call, Model
from tl_lint.readers.torch.dtypes import Dtype
from tl_lint.readers.torch.operations import BOOKKEEPING
from tl_lint.readers.torch.strides import Shape, is_static
from tl_lint.readers.torch.tensor import Tensor, known_tensor

PROPERTIES = frozenset({"shape", "dtype", "device", "ndim", "is_npu", "is_cpu", "is_cuda", "itemsize"})
UNKNOWN_PROPERTIES = frozenset({"grad", "grad_fn", "requires_grad", "is_leaf", "is_sparse", "layout", "nbytes"})


def property_of(machine: Machine, tensor: Tensor, name: str) -> object:
    if name == "shape":
        return tensor.size if tensor.shape is None else tensor.shape
    if name == "dtype":
        return tensor.element
    if name == "device":
        return tensor.device
    if name == "ndim":
        return len(tensor.size) if isinstance(tensor.size, tuple) else tensor.size.length(machine)
    if name == "itemsize":
        return tensor.element.bytes if isinstance(tensor.element, Dtype) else Unknown()
    return machine.binary("==", tensor.device.type(), name.removeprefix("is_"))


def _picked(call: Call, values: object) -> object:
    dim = call.arg(1, "dim")
    return values if dim is None else call.machine.item(values, dim)


def _stride(call: Call) -> object:
    tensor = call.subject
    strides = tensor.strides
    if strides is None or tensor.assumed:
        return Unknown()
    # PyTorch's stride for a dimension of size one depends on how the tensor was made.
    is_fresh = tensor.origin is tensor.storage.origin
    pairs = zip(tensor.shape or (), strides, strict=True)
    return _picked(call, tuple(stride if is_fresh or size != 1 else Unknown() for size, stride in pairs))


def _or_unknown(answer: object) -> object:
    return Unknown() if answer is None else answer


def _item(call: Call) -> object:
    values = call.subject.values()
    if not values or len(values) > 1:
        return Unknown()
    return float(values[0]) if call.name == "__float__" else values[0]


def _nested(machine: Machine, values: list[Any], shape: Shape) -> object:
    if len(shape) < 2:
        return machine.items(values) if shape else values[0]
    rows = shape[0] if isinstance(shape[0], int) else 0
    step = len(values) // max(rows, 1)
    return machine.items(_nested(machine, values[at * step : (at + 1) * step], shape[1:]) for at in range(rows))


def _to_list(call: Call) -> object:
    values, shape = call.subject.values(), call.subject.shape
    return _nested(call.machine, values, shape) if values and shape is not None and is_static(shape) else Unknown()


def _is_tensor(call: Call) -> object:
    value = call.arg(0, "obj")
    return Unknown() if isinstance(value, Unknown) else known_tensor(value) is not None


MODELS: dict[str, Model] = {
    "size": lambda call: _picked(call, property_of(call.machine, call.subject, "shape")),
    "dim": lambda call: property_of(call.machine, call.subject, "ndim"),
    "ndimension": lambda call: property_of(call.machine, call.subject, "ndim"),
    "numel": lambda call: call.subject.count,
    "nelement": lambda call: call.subject.count,
    "element_size": lambda call: property_of(call.machine, call.subject, "itemsize"),
    "stride": _stride,
    "is_contiguous": lambda call: _or_unknown(None if call.keywords else call.subject.is_contiguous),
    "is_floating_point": lambda call: call.machine.attribute(call.subject.element, "is_floating_point"),
    "is_tensor": _is_tensor,
    **dict.fromkeys(("item", "__int__", "__float__"), _item),
    "tolist": _to_list,
    "numpy": lambda call: call.tensors.call_unknown(None, [call.subject], {}),
    **dict.fromkeys((*BOOKKEEPING, "__str__"), lambda call: Unknown()),
}
