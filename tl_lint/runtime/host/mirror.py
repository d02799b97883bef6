"""Repeats what the script does with tensors in the readers' model of torch, so that the host rules can judge it."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

import torch
from torch.utils.weak import WeakIdKeyDictionary

from tl_lint.python.machine import Machine
from tl_lint.python.trace import Raised
from tl_lint.python.values import SCALARS, Table, Unknown
from tl_lint.readers.tilelang.specialisation import CompiledKernel, Specialisation
from tl_lint.readers.torch.comparisons import COMPARERS
from tl_lint.readers.torch.devices import CPU, NPU
from tl_lint.readers.torch.dtypes import BY_TORCH_NAME, unknown_dtype
from tl_lint.readers.torch.records import Launch
from tl_lint.readers.torch.state import Tensors
from tl_lint.readers.torch.tensor import Layout, Storage, Tensor, known_tensor
from tl_lint.runtime.host.code import Scripts
from tl_lint.runtime.host.devices import names_npu, notes_of, tensors_among
from tl_lint.runtime.host.stack import Stack

_ITEMS = 64  # of a list or dict
_OPERATORS = {
    "__getitem__": "[]",
    "__setitem__": "[]=",
    "__invert__": "bitwise_not",
    **{f"__{side}{name}__": op for side in ("", "r") for name, op in {
        "sub": "-", "div": "/", "truediv": "/", "floordiv": "//", "mod": "%", "pow": "**", "matmul": "matmul",
        "and": "&", "or": "|", "xor": "^", "lshift": "<<", "rshift": ">>", "eq": "==", "ne": "!=",
    }.items()},
}  # fmt: skip
_BOOKKEEPING = frozenset({"grad", "_base", "__deepcopy__", "requires_grad_"})


class Mirror:
    def __init__(self, machine: Machine, scripts: Scripts) -> None:
        self._machine, self._tensors = machine, Tensors.of(machine)
        self.stack = Stack(machine, scripts, self._summary)
        self._models: Any = WeakIdKeyDictionary()

    def observe(
        self, name: str, function: object, args: Sequence[Any], keywords: Mapping[str, Any], result: object
    ) -> None:
        is_work = name == "__setitem__" or name in COMPARERS or any(True for _ in tensors_among([result]))
        if not is_work or name in _BOOKKEEPING or self._machine.parser:
            return
        self.stack.locate()
        given = {key: _device(each) if key == "device" else self._used(each) for key, each in keywords.items()}
        with suppress(Raised):
            made = self._tensors.apply(_OPERATORS.get(name, name), [*map(self._used, args)], given)
            self._pair(result, made)

    def launch(self, kernel: Specialisation, args: Sequence[object], keywords: Mapping[str, object]) -> Launch:
        self.stack.locate()
        for tensor in tensors_among(args):
            _describe(model := self._model(tensor), tensor)
            model.storage.is_untouched = notes_of(tensor).is_blank
        self._machine.call(CompiledKernel(kernel), [*map(self._used, args)], dict.fromkeys(keywords))
        launch = self._tensors.launches[-1]
        launch.expects_failure = self.stack.expects_failure()
        return launch

    def returned(self, launch: Launch, outputs: Sequence[torch.Tensor]) -> None:
        self._pair(outputs, launch.outputs)

    def _pair(self, result: object, made: object) -> None:
        if isinstance(result, (tuple, list)):
            for pair in zip(result[:_ITEMS], self._machine.elements(made) or (), strict=False):
                self._pair(*pair)
        elif isinstance(result, torch.Tensor) and result not in self._models and (model := known_tensor(made)):
            self._models[result] = model
            _describe(model, result)

    def _model(self, tensor: torch.Tensor) -> Tensor:
        model: Tensor | None = self._models.get(tensor)
        if model is None:
            self._models[tensor] = model = Tensor((), unknown_dtype(), CPU, Storage(0), Layout.DENSE)
            _describe(model, tensor)
        return model

    def _used(self, value: object) -> object:
        return self._summary(value, self._handed_over)

    def _handed_over(self, tensor: torch.Tensor) -> Tensor:
        """A tensor that is used after the call which made it has ended was a result of that call."""
        model, running = self._model(tensor), set(self._machine.activation.stack())
        for call in model.origin.activation.stack() if model.origin else ():
            if call in running:
                break
            if isinstance(call.result, list) and model not in call.result:
                call.result.append(model)
        return model

    def _summary(self, value: Any, model: Callable[[torch.Tensor], Tensor] | None = None, depth: int = 3) -> object:
        if isinstance(value, torch.Tensor):
            return (model or self._model)(value)
        if type(value) in SCALARS:
            return value
        if isinstance(value, torch.dtype):
            return BY_TORCH_NAME.get(str(value).removeprefix("torch.")) or unknown_dtype()
        if isinstance(value, torch.device):
            return _device(value)
        if isinstance(value, slice):
            return slice(*[each if isinstance(each, int | None) else Unknown() for each in _bounds(value)])
        if not depth or not isinstance(value, (tuple, list, dict)) or len(value) > _ITEMS:
            return Unknown()
        if isinstance(value, dict):
            pairs = [(key, self._summary(each, model, depth - 1)) for key, each in value.items() if type(key) is str]
            return Table(pairs, 0, vague=len(pairs) < len(value))
        parts = [self._summary(each, model, depth - 1) for each in value]
        return tuple(parts) if isinstance(value, tuple) else self._machine.items(parts)


def _bounds(part: slice) -> tuple[object, ...]:
    return part.start, part.stop, part.step


def _device(device: object) -> object:
    return None if device is None else NPU if names_npu(device) else CPU


def _describe(model: Tensor, tensor: torch.Tensor) -> None:
    """The real tensor has the last word."""
    model.size, model.assumed = tuple(tensor.shape), False
    model.element = BY_TORCH_NAME.get(str(tensor.dtype).removeprefix("torch.")) or unknown_dtype()
    model.device = NPU if notes_of(tensor).is_npu else CPU
    is_dense = tensor.layout is not torch.strided or tensor.is_contiguous()
    model.layout = Layout.DENSE if is_dense else tensor.stride()
    model.storage.contents = None
