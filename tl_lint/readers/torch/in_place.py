"""Operations that change a tensor's sizes, strides or memory in place, and none of its elements."""

from copy import copy
from typing import Any

from tl_lint.readers.torch import inference
from tl_lint.readers.torch.call import Call, Model
from tl_lint.readers.torch.state import Tensors
from tl_lint.readers.torch.tensor import Tensor, known_tensor

_VIEWS = ("unsqueeze", "squeeze", "transpose", "swapaxes", "swapdims", "t", "as_strided", "resize", "resize_as")


def become(tensors: Tensors, tensor: Tensor, other: Tensor) -> Tensor:
    """Every name of the tensor sees the change. What was done with it earlier does not."""
    if other is not tensor:
        before = _set_aside(tensors, tensor)
        if tensors.machine.is_doubtful(tensor.storage.born):
            other = inference.merged(tensors.machine, before, other)
        for field in Tensor.__slots__:
            setattr(tensor, field, getattr(other, field))
    return tensor


def _set_aside(tensors: Tensors, tensor: Tensor) -> Tensor:
    """Puts a copy in the tensor's place in the records."""
    before = copy(tensor)

    def kept(value: Any) -> Any:
        return before if known_tensor(value) is tensor else value

    for operation in reversed(tensors.operations):
        operation.inputs, operation.result = tuple(map(kept, operation.inputs)), kept(operation.result)
        if operation is tensor.origin:
            break
    for launch in tensors.launches:
        launch.args, launch.inputs = tuple(map(kept, launch.args)), tuple(map(kept, launch.inputs))
        launch.bound = [(parameter, kept(value)) for parameter, value in launch.bound]
        for listed in (launch.outputs, launch.written, launch.blank, launch.untouched):
            listed[:] = map(kept, listed)
    return before


def _viewed(call: Call) -> Tensor:
    view = call.tensors.apply(call.name.removesuffix("_"), call.args, call.keywords)
    return become(call.tensors, call.subject, call.tensors.as_tensor(view))


def _set(call: Call) -> Tensor:
    """With sizes or a bare storage as its source, only the device is followed."""
    source = known_tensor(call.arg(1, "source")) if len(call.args) + len(call.keywords) == 2 else None
    return become(call.tensors, call.subject, source or inference.widened(call.machine, call.subject))


MODELS: dict[str, Model] = {
    **{f"{name}_": _viewed for name in _VIEWS},
    "set_": _set,
    "data=": lambda call: become(call.tensors, call.subject, call.tensors.as_tensor(call.args[1])),
}
