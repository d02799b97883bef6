"""Routes a function's name to its model, and models the functions that take no tensor."""

import re

from tl_lint.python.library.records import namespace
from tl_lint.python.machine import Machine
from tl_lint.python.values import Arguments, Keywords, Native, Unknown, Value
from tl_lint.readers.torch import (
    arithmetic,
    comparisons,
    conversion,
    creation,
    einops,
    in_place,
    indexing,
    queries,
    rearrangement,
    views,
)
from tl_lint.readers.torch.call import Call, Model
from tl_lint.readers.torch.comparisons import COMPARERS
from tl_lint.readers.torch.devices import CPU, Device, device_of
from tl_lint.readers.torch.dtypes import Dtype, element_type, unknown_dtype
from tl_lint.readers.torch.state import Tensors
from tl_lint.readers.torch.tensor import tensors_in

MODELS: dict[str, Model] = {
    **arithmetic.MODELS,
    **comparisons.MODELS,
    **conversion.MODELS,
    **creation.MODELS,
    **in_place.MODELS,
    **indexing.MODELS,
    **queries.MODELS,
    **rearrangement.MODELS,
    **views.MODELS,
}
_FUNCTIONAL = "torch.nn.functional"
_TENSOR_MODULES = frozenset(
    {"torch", "torch.Tensor", _FUNCTIONAL, "torch.nn.init", "torch.nn.utils.rnn", "torch.testing", "torch_npu"}
    | {"torch.linalg", "torch.special", "torch.fft", "torch.ops.aten", "torch.ops.npu"}
)
_NOT_COMPUTATIONS = (
    r"[A-Z]|(set|get|is|use|can)_|(compile|device|load|manual_seed|[fi]info|autocast|promote_types|no_grad|_assert)$"
)
_REARRANGING_LAYERS = r"Pad|Upsampl|Shuffle|Unshuffle|Fold|Unfold"
_VIEWING_LAYERS = ("Flatten", "Unflatten", "Identity", "Dropout", "Module", "Sequential", "Parameter")
RETURN_THE_MODULE = ("npu", "to", "eval", "train", "half", "float")
_AS_IN_MATH = frozenset({"prod", "sqrt", "log2", "gcd"})


class Layer(Value):
    """A module of `torch.nn`, which acts as the named function with unknown parameters."""

    __slots__ = ("function",)

    def __init__(self, function: str) -> None:
        self.function = function

    def attribute(self, machine: Machine, name: str) -> object:
        return Native(lambda *_: self) if name in RETURN_THE_MODULE else Unknown(name)

    def call(self, machine: Machine, args: Arguments, keywords: Keywords) -> object:
        return machine.libraries.operate(self.function, [*args[:1], Unknown()], {})


def call(tensors: Tensors, path: str, args: Arguments, keywords: Keywords) -> object:
    """For a dotted name under torch, torch_npu, numpy or einops."""
    module, _, name = path.rpartition(".")
    if path == "torch.embedding" and len(args) > 1:  # the functional one takes the table second
        args = (args[1], args[0])
    if name in MODELS and (module in _TENSOR_MODULES or path == "torch.nn.Parameter"):
        return tensors.apply("im2col" if path == f"{_FUNCTIONAL}.unfold" else name, args, keywords)
    first = args[0] if args else next(iter(keywords.values()), None)
    if module in _TENSOR_MODULES:
        takes_tensor = module == _FUNCTIONAL or name.startswith("npu_") or tensors.is_parameter(first)
        if args and not re.match(_NOT_COMPUTATIONS, name) and (takes_tensor or name.endswith("_") or tensors_in(args)):
            return tensors.apply(name, args, keywords)
    if module.startswith("numpy"):
        return _numpy(tensors, module, name, args, keywords)
    if module == "torch.nn" and name[:1].isupper() and not name.startswith(_VIEWING_LAYERS):
        return Layer("pad" if "Pad" in name else "upsample" if re.search(_REARRANGING_LAYERS, name) else "layer")
    if path == "einops.rearrange":
        return einops.rearrange(Call(tensors, name, args, keywords))
    if path == "einops.repeat":
        return tensors.apply("repeat", [first, Unknown()], {})
    return _global(tensors, path, first, args, keywords)


def _global(tensors: Tensors, path: str, first: object, args: Arguments, keywords: Keywords) -> object:
    defaults = tensors.defaults
    if path in ("torch.npu.is_available", "torch_npu.npu.is_available"):
        return True
    if path == "torch.npu.get_device_properties":  # its members are unknown, but a probe's own fallback is taken
        return namespace(tensors.machine, (), {})
    if path == "torch.device":
        return device_of(first)
    if path == "torch.Size":
        return tensors.machine.call_external("tuple", args, {})
    if path in ("torch.no_grad", "torch.inference_mode", "torch.enable_grad") and not args:
        return _transparent_decorator()
    if path == "torch.compile":
        return first if args else _transparent_decorator()
    if path == "torch.get_default_dtype":
        return defaults.dtype()
    if path == "torch.set_default_device":
        defaults.set_device(CPU if first is None else device_of(first))
    elif path == "torch.set_default_dtype":
        defaults.set_dtype(element_type(first))
    elif path == "torch.set_default_tensor_type":
        defaults.set_device(Device())
        defaults.set_dtype(unknown_dtype())
    elif path in ("torch.finfo", "torch.iinfo") and isinstance(first, Dtype):
        limits = Unknown()
        limits.parts = {"bits": 8 * first.bytes}
        return limits
    return tensors.call_unknown(None, args, keywords)


def _transparent_decorator() -> Native:
    return Native(lambda machine, args, keywords: args[0] if args else Unknown())


def _numpy(tensors: Tensors, module: str, name: str, args: Arguments, keywords: Keywords) -> object:
    if name in COMPARERS:
        return tensors.apply(name, args, keywords)
    if module.startswith("numpy.random"):
        tensors.draws_random_numbers.add(tensors.machine.activation)
    elif name in _AS_IN_MATH and not keywords and all(isinstance(each, (int, float, tuple, list)) for each in args):
        return tensors.machine.call_external(f"math.{name}", args, {})
    return tensors.opaque(tensors.sources_of(args))
