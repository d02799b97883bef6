"""The libtorch calls of a wrapper: what each returns, and whether it moves device memory."""

import re
from enum import Enum
from typing import NamedTuple

from tl_lint.readers.xllm.cpp_values import (
    Device,
    Opaque,
    Options,
    Tensor,
    Value,
    reshape_copies,
    sliced,
    with_rank_changed,
)


class Effect(Enum):
    CONTIGUOUS = "contiguous"
    IDLE_CONTIGUOUS = "contiguous, on a tensor that already is"
    COPY = "copy"
    CAST = "cast"
    ASSEMBLY = "a new tensor made from others"
    RESHAPE = "a reshape that copies"
    REARRANGEMENT = "a view in another axis order"


class Shape(NamedTuple):
    """The braced list that is a call's first argument."""

    rank: int | None = None
    merges_leading_axes: bool = False  # it starts with -1 or a product


Result = tuple[Value, Effect | None]


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


FACTORIES = _names("empty zeros ones full arange tensor from_blob rand randn randint eye linspace empty_strided")
_LIKE = _names("empty_like zeros_like ones_like full_like new_empty new_zeros new_ones new_full")
_REARRANGING = _names("permute transpose transpose_ t t_ mT movedim moveaxis swapaxes swapdims")
_ASSEMBLING = _names(
    "cat concat concatenate stack hstack vstack pad constant_pad_nd repeat repeat_interleave tile"
    " index_select flip roll"
)
_SAME = _names("value value_or at front back get detach zero_ fill_ pin_memory")
_CASTING = _names("toType type_as")
_SCALARS = _names(
    "size sizes stride strides dim numel item data_ptr const_data_ptr mutable_data_ptr defined has_value nbytes"
    " element_size storage storage_offset get_device accessor empty"
)
# An argument on which one of these is called must be a tensor.
_TENSORS_ONLY = _names("contiguous copy_ permute unsqueeze narrow reshape flatten to toType type_as options")

_DTYPE = re.compile(r"k(?:B?Float\w*|Half|Double|U?Int\d*|Long|Short|Char|Byte|Bool|[FIU]\d+)|ScalarType::\w+")
_CPU = re.compile(r"(?:^|::)k?CPU$")
_NPU = re.compile(r"(?:^|::)k?(?:PrivateUse1|NPU)$")


def named_constant(name: str) -> Value:
    """`torch::kFloat32`, `torch::kCPU` and the like."""
    if _CPU.search(name) or name == '"cpu"':
        return Options(Device.CPU, False)
    if _NPU.search(name) or name.startswith('"npu'):
        return Options(Device.NPU, False)
    is_dtype = "::" in name and (_DTYPE.fullmatch(name.partition("::")[2]) or _DTYPE.fullmatch(name))
    return Options(None, True) if is_dtype else None


def merged(values: list[Value], base: Options | None = None) -> Options:
    device, has_dtype = base or (None, False)
    for value in values:
        if isinstance(value, Options):
            device, has_dtype = value.device or device, has_dtype or value.has_dtype
    return Options(device, has_dtype)


def create(arguments: list[Value], shape: Shape) -> Tensor:
    """Without options a factory makes a CPU tensor, but an unknown last argument may be the options."""
    is_certain = len(arguments) < 2 or isinstance(arguments[-1], Options | int)
    return Tensor(merged(arguments).device or (Device.CPU if is_certain else Device.UNKNOWN), shape.rank, True)


def call_method(receiver: Value, name: str, arguments: list[Value], shape: Shape) -> Result:
    if receiver is Opaque.ARGUMENT:
        if name not in _TENSORS_ONLY:
            return (receiver if name in _SAME else None), None
        receiver = Tensor(Device.NPU)
    if isinstance(receiver, Options):
        return _set_option(receiver, name, arguments), None
    if not isinstance(receiver, Tensor):
        return (Options(None, True) if name == "scalar_type" else None), None
    result, effect = _tensor_method(receiver, name, arguments, shape)
    return result, effect if receiver.device is Device.NPU else None


def _set_option(options: Options, name: str, arguments: list[Value]) -> Value:
    if not arguments:
        return None
    if name == "device":
        return options._replace(device=merged(arguments).device or Device.UNKNOWN)
    return options._replace(has_dtype=True) if name == "dtype" else options


def _tensor_method(tensor: Tensor, name: str, arguments: list[Value], shape: Shape) -> Result:
    fresh = Tensor(tensor.device, tensor.rank, is_dense=True)
    first = arguments[0] if arguments else None
    if name in _SAME:
        return tensor, None
    if name in _SCALARS or name.startswith("is_"):
        return None, None
    if name in _REARRANGING:
        return Tensor(tensor.device, tensor.rank, is_rearranged=True), Effect.REARRANGEMENT
    if name in _ASSEMBLING:
        return Tensor(tensor.device), Effect.ASSEMBLY
    if name in _CASTING:
        return Tensor(tensor.device, tensor.rank), Effect.CAST
    if name in _LIKE:
        is_certain = name.startswith("new_") or None not in arguments
        return Tensor(merged(arguments).device or (tensor.device if is_certain else Device.UNKNOWN)), None
    match name:
        case "options":
            return Options(tensor.device, True), None
        case "device":
            return Options(tensor.device, False), None
        case "scalar_type" | "dtype":
            return Options(None, True), None
        case "cpu":
            return fresh._replace(device=Device.CPU, is_dense=False), None
        case "to":
            return _to(tensor, arguments)
        case "contiguous":
            return fresh, Effect.IDLE_CONTIGUOUS if tensor.is_dense else Effect.CONTIGUOUS
        case "clone":
            return Tensor(tensor.device, tensor.rank), Effect.COPY
        case "copy_" | "index_put_" | "index_copy_":
            source = first if name == "copy_" else arguments[-1] if arguments else None
            is_on_device = source is Opaque.ARGUMENT or (isinstance(source, Tensor) and source.device is Device.NPU)
            return tensor, Effect.COPY if is_on_device else None
        case "reshape" | "reshape_as" | "flatten" | "ravel":
            return _reshape(tensor, name, arguments, shape)
        case "view":
            return (tensor if isinstance(first, Options) else Tensor(tensor.device, shape.rank, tensor.is_dense)), None
        case "slice" | "narrow":
            return sliced(tensor, first), None
        case "expand" | "expand_as" | "broadcast_to":
            return Tensor(tensor.device, shape.rank, is_rearranged=True), None
        case "unsqueeze":
            return with_rank_changed(tensor, 1), None
        case "squeeze":
            return with_rank_changed(tensor, None), None
    return Tensor(tensor.device), None


def _to(tensor: Tensor, arguments: list[Value]) -> Result:
    """A cast on the device. An upload or a download is not one, whatever it does to the dtype."""
    target = merged([Options(item.device, True) if isinstance(item, Tensor) else item for item in arguments])
    device = target.device or (tensor.device if target.has_dtype and arguments[0] is not None else Device.UNKNOWN)
    return Tensor(device, tensor.rank), Effect.CAST if target.has_dtype and device is Device.NPU else None


def _reshape(tensor: Tensor, name: str, arguments: list[Value], shape: Shape) -> Result:
    if name in ("flatten", "ravel"):
        start, end = [*arguments, *(0, -1)[len(arguments) :]][:2]
        if (start, end) == (0, -1):
            shape = Shape(1, True)
        elif start == 0 and isinstance(end, int) and tensor.rank:
            shape = Shape(tensor.rank - end % tensor.rank, True)
        else:
            return Tensor(tensor.device), None
    copies = reshape_copies(tensor, shape.rank, shape.merges_leading_axes)
    return Tensor(tensor.device, shape.rank, copies or tensor.is_dense), Effect.RESHAPE if copies else None
