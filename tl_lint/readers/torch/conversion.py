"""Casts, transfers and plain copies."""

import ast
import re

from tl_lint.python.expressions import PartlyKnownText
from tl_lint.python.values import Unknown
from tl_lint.readers.torch.call import AS_IT_IS, ROW_MAJOR, Call, Model
from tl_lint.readers.torch.devices import CPU, NPU, Device, device_of
from tl_lint.readers.torch.dtypes import BY_TORCH_NAME, Dtype, element_type, unknown_dtype
from tl_lint.readers.torch.operations import CAST_METHODS
from tl_lint.readers.torch.records import Effect
from tl_lint.readers.torch.tensor import Layout, Tensor, known_tensor

_NAMES_DTYPE = r"(?i)dtype|(?<!device)(?<!dev)_type|(^|[_\W])dt($|[_\W])"
_NAMES_DEVICE = r"(?i)dev|npu"


def converted(call: Call, tensor: Tensor, dtype: object, device: object) -> Tensor:
    """None leaves the dtype or the device as it is."""
    element = tensor.element if dtype is None else element_type(dtype)
    target = tensor.device if device is None else device_of(device)
    is_there = (target.is_npu and tensor.device.is_npu) or (target.kind and target.kind == tensor.device.kind)
    if target is not tensor.device and not is_there:
        if tensor.device.kind is None and target.kind != "cpu":
            tensor.device.is_uploaded = True
        # Moving between two unknown devices is most likely no move at all; it is a cast only if the source is the NPU.
        copies = True if target.kind and tensor.device.kind else None
        return call.new(Effect.TRANSFER, (tensor,), tensor.size, element, target, tensor.values(), copies)
    if element is tensor.element and call.memory_format not in (AS_IT_IS, ROW_MAJOR):
        return _contiguous(call)
    if element is tensor.element:
        return tensor
    copies = True if isinstance(element, Dtype) and tensor.dtype else None
    return call.new(Effect.CAST, (tensor,), tensor.size, element, contents=tensor.values(), copies=copies)


def _to(call: Call) -> Tensor:
    tensor, dtype, device = call.subject, call.arg(None, "dtype"), call.arg(None, "device")
    like = [call.keywords[name] for name in ("other", "tensor") if name in call.keywords]
    for position, value in enumerate(call.args[1:3] or like):
        if isinstance(value, bool):
            break
        spelling = _spelling(call, value) if isinstance(value, Unknown) else ""
        if isinstance(value, Dtype) or position == 1 or re.search(_NAMES_DTYPE, spelling):
            dtype = value
        elif other := known_tensor(value):
            dtype, device = other.element, other.device
        elif isinstance(value, (str, int, Device, PartlyKnownText)) or len(call.args) > 2 or dtype is not None:
            device = value
        elif device is not None:
            dtype = value
        else:
            device, dtype = value, None if re.search(_NAMES_DEVICE, spelling) else unknown_dtype()
    result = converted(call, tensor, dtype, device)
    return _clone(call) if result is tensor and call.keywords.get("copy") is True else result


def _spelling(call: Call, value: Unknown) -> str:
    """Only its name says whether the unknown argument of `to` is a dtype or a device."""
    node = call.machine.node
    written = call.machine.site.at(node.args[0]).text if isinstance(node, ast.Call) and node.args else ""
    return value.name if value.name == "dtype" else f"{value.name} {written}"


def _type(call: Call) -> object:
    dtype = call.arg(1, "dtype")
    if not isinstance(dtype, (Dtype, Unknown)):  # a query, or a tensor class, which names a device too
        return Unknown() if dtype is None else converted(call, call.subject, unknown_dtype(), Device())
    return converted(call, call.subject, dtype, None)


def _type_as(call: Call) -> Tensor:
    """It takes the device too. Two tensors that are not known to be on the CPU most likely share one."""
    tensor, other = call.subject, call.tensors.as_tensor(call.arg(1, "other"))
    moves = "cpu" in (tensor.device.kind, other.device.kind)
    return converted(call, tensor, other.element, other.device if moves else None)


def _contiguous(call: Call) -> Tensor:
    tensor = call.subject
    if call.arg(None, "memory_format") not in (None, ROW_MAJOR):
        result = call.new(Effect.CONTIGUOUS, (tensor,), tensor.size, tensor.element, copies=None)
        result.layout = Layout.UNKNOWN
    elif tensor.is_scattered:
        contents = tensor.values()
        result = call.new(Effect.CONTIGUOUS, (tensor,), tensor.size, tensor.element, None, contents, True, False)
    else:
        copies = False if tensor.is_contiguous else None
        shift = 0 if tensor.layout is Layout.DENSE else None
        result = call.view(tensor, tensor.size, Layout.DENSE, shift, Effect.CONTIGUOUS, copies)
        result.assumed = False
    return result


def _clone(call: Call) -> Tensor:
    tensor = call.subject
    return call.new(Effect.COPY, (tensor,), tensor.size, tensor.element, contents=tensor.values())


def _copy_into(call: Call) -> Tensor:
    source = call.tensors.as_tensor(call.arg(1, "src"))
    return call.write(call.subject, (source,), source.values(), Effect.COPY)


MODELS: dict[str, Model] = {
    **dict.fromkeys(
        CAST_METHODS, lambda call: converted(call, call.subject, BY_TORCH_NAME[CAST_METHODS[call.name]], None)
    ),
    "to": _to,
    "type": _type,
    "npu_dtype_cast": _type,
    "type_as": _type_as,
    "npu": lambda call: converted(call, call.subject, None, NPU),
    "cpu": lambda call: converted(call, call.subject, None, CPU),
    "cuda": lambda call: converted(call, call.subject, None, "cuda"),
    "contiguous": _contiguous,
    "clone": _clone,
    "copy_": _copy_into,
}
