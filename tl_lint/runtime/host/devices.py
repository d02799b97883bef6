"""`npu` tensors: CPU tensors whose memory remembers its device."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any, Protocol

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._device import _device_constructors

from tl_lint.readers.torch.operations import ALLOCATIONS
from tl_lint.runtime.host.arithmetic import AS_ON_NPU

NPU = "npu"
_NOTES = "_tl_lint"
_SEQUENCES = (tuple, list)
_QUERIES = frozenset({"shape", "dtype", "ndim", "dim", "size", "numel", "stride", "is_contiguous", "item", "_parse_to"})
_SPECIAL = ALLOCATIONS | {"to", "type_as", "cpu", "pin_memory", "backward", "grad"}
_TORCH_PACKAGES = frozenset({"torch", "torch.nn", "torch.nn.modules", "tl_lint.runtime.stand_ins"})
_TRIPS = 8
_IN_PLACE_OPERATORS = frozenset(
    f"__i{name}__" for name in ("add", "sub", "mul", "div", "truediv", "floordiv", "mod", "pow", "and", "or", "xor")
)
_EXPOSE_MEMORY = frozenset({"__setitem__", "numpy", "data_ptr", "untyped_storage", *_IN_PLACE_OPERATORS})


class Notes:
    """What is known of a block of memory. Its views share it."""

    __slots__ = ("is_blank", "is_npu", "origin")

    def __init__(self) -> None:
        self.is_npu = False
        self.is_blank = False  # from `torch.empty`, and not written since
        self.origin: Any = None  # the launch that its elements come from


class Observer(Protocol):
    def __call__(
        self, name: str, function: Any, args: Sequence[Any], keywords: Mapping[str, Any], result: object
    ) -> None: ...


def unobserved() -> AbstractContextManager[None]:
    """Inside it, torch is as it is without tl-lint."""
    context: AbstractContextManager[None] = torch._C.DisableTorchFunction()
    return context


def notes_of(tensor: torch.Tensor) -> Notes:
    """To be called `unobserved`, or by an observer."""
    try:
        storage = tensor.untyped_storage()
    except RuntimeError:  # a sparse tensor has no memory of its own
        return Notes()
    return getattr(storage, _NOTES, None) or notes_on(storage)


def notes_on(storage: object) -> Notes:
    notes: Notes | None = getattr(storage, _NOTES, None)
    if notes is None:
        setattr(storage, _NOTES, notes := Notes())
    return notes


def tensors_among(values: Iterable[object]) -> Iterator[torch.Tensor]:
    for value in values:
        if isinstance(value, torch.Tensor):
            yield value
        elif isinstance(value, _SEQUENCES) and value and not isinstance(value[0], float):
            yield from tensors_among(value)


def names_npu(device: object) -> bool:
    """A bare index is the accelerator's."""
    return isinstance(device, int) or str(device).startswith(NPU)


def is_write(name: str, keywords: Mapping[str, object]) -> bool:
    is_in_place = name[-1] == "_" and not name.endswith("__") and name != "requires_grad_"
    return is_in_place or name in _EXPOSE_MEMORY or "out" in keywords


class Devices(TorchFunctionMode):  # type: ignore[misc]
    """Sees every call of torch. Where devices are mixed, which torch_npu refuses, the result is on the NPU.

    A reference may make millions of tiny calls, so a plain one takes few steps here. `host` hears only of the first
    trips of a loop, and `outputs` only of calls on what a kernel has stored.
    """

    def __init__(self, host: Observer, outputs: Observer) -> None:
        super().__init__()
        self._host, self._outputs = host, outputs
        self.recorder: Observer | None = None  # hears of every call
        self.default: object = None
        self.differentiates_on_npu = False
        self.trips: dict[object, int] = {}  # by place in the code; cleared to hear of them again
        self._constructors = _device_constructors()

    def __torch_function__(
        self, func: Any, types: object, args: Sequence[Any] = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        keywords = kwargs or {}
        name = getattr(func, "__name__", "?")
        if name == "__get__":
            name = getattr(func.__self__, "__name__", "?")
        if name in _QUERIES or func is torch.device:
            return func(*args, **keywords)
        if self.default is not None and func in self._constructors and keywords.get("device") is None:
            keywords = {**keywords, "device": self.default}
        given = _notes_among((*args, *keywords.values()) if keywords else args)
        on_npu = has_origin = False
        for each in given:
            on_npu, has_origin = on_npu or each.is_npu, has_origin or each.origin is not None
        if on_npu and name in _PLACES:
            return _PLACES[name]()
        if on_npu and name in AS_ON_NPU and "out" not in keywords:
            result = AS_ON_NPU[name](func, args, keywords)
            _place(result, given)
        elif keywords or name in _SPECIAL:
            result = self._call(name, func, args, keywords, given)
        else:
            result = func(*args)
            if on_npu and result is not None:
                _place(result, given)
        if is_write(name, keywords):
            for each in given[:1] if name in ("copy_", "__setitem__") else given:
                each.is_blank = False
        if self._is_early_trip():
            self._host(name, func, args, keywords, result)
        if has_origin:
            self._outputs(name, func, args, keywords, result)
        if self.recorder:
            self.recorder(name, func, args, keywords, result)
        return result

    def _is_early_trip(self) -> bool:
        frame = sys._getframe(2)
        while frame.f_back and frame.f_globals.get("__package__") in _TORCH_PACKAGES:
            frame = frame.f_back
        caller = frame.f_back or frame
        place = id(frame.f_code), frame.f_lasti, id(caller.f_code), caller.f_lasti
        self.trips[place] = trips = self.trips.get(place, 0) + 1
        return trips <= _TRIPS

    def _call(self, name: str, func: Any, args: Sequence[Any], keywords: dict[str, Any], given: list[Notes]) -> Any:
        on_npu = any(each.is_npu for each in given)
        args, keywords, device = _without_device(name, args, keywords)
        if name in ("backward", "grad"):
            self.differentiates_on_npu = on_npu
        if name == "pin_memory":
            return args[0]
        result = func(*args, **keywords)
        if device is not None and isinstance(result, torch.Tensor) and "out" not in keywords:
            if (notes := notes_of(result)) in given and notes.is_npu != device:
                result = result.clone()
            on_npu = device
        if on_npu:
            _place(result, given)
        is_blank = name in ALLOCATIONS or (name == "to" and device is not None and given[0].is_blank)
        if is_blank and isinstance(result, torch.Tensor):
            notes_of(result).is_blank = True
        return result


def _notes_among(values: Iterable[object]) -> list[Notes]:
    found = []
    for value in values:
        if isinstance(value, torch.Tensor):
            found.append(notes_of(value))
        elif type(value) is not int and isinstance(value, _SEQUENCES):
            found += map(notes_of, tensors_among(value))
    return found


def _place(result: object, given: list[Notes]) -> None:
    """On the NPU, unless it is the memory of an argument."""
    for notes in _notes_among((result,)):
        if notes not in given:
            notes.is_npu = True


_PLACES: dict[str, Callable[[], object]] = {
    "device": lambda: torch.device(NPU, 0),
    "is_cpu": lambda: False,
    "get_device": lambda: 0,
}


def _without_device(
    name: str, args: Sequence[Any], keywords: dict[str, Any]
) -> tuple[Sequence[Any], dict[str, Any], bool | None]:
    """The arguments for the CPU, and whether the result is asked for on the NPU. None if no device is named."""
    if keywords.get("pin_memory"):
        keywords = {**keywords, "pin_memory": False}
    if (device := keywords.get("device")) is not None:
        return args, {**keywords, "device": "cpu"} if names_npu(device) else keywords, names_npu(device)
    if name == "cpu":
        return args, keywords, False
    if name in ("to", "type_as") and len(args) > 1:
        if isinstance(args[1], torch.Tensor):
            return args, keywords, notes_of(args[1]).is_npu
        if isinstance(args[1], (str, int, torch.device)):
            return (args[0], "cpu", *args[2:]) if names_npu(args[1]) else args, keywords, names_npu(args[1])
    return args, keywords, None
