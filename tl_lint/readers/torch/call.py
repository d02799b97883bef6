"""One call of a PyTorch function, as the functions that model it see it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from tl_lint.ir.symbolic import Expr, Index, product
from tl_lint.python.containers import few_elements
from tl_lint.python.expressions import SPREAD_KEYWORD, has_spread
from tl_lint.python.machine import Machine
from tl_lint.python.operators import index_of
from tl_lint.python.values import Arguments, External, Keywords, Unknown
from tl_lint.readers.torch.devices import Device
from tl_lint.readers.torch.dtypes import Dtype, ElementType
from tl_lint.readers.torch.records import Effect
from tl_lint.readers.torch.shapes import OpenShape
from tl_lint.readers.torch.state import Tensors
from tl_lint.readers.torch.strides import MAX_RANK, Shape, unknown_size
from tl_lint.readers.torch.tensor import MAX_CONTENTS, Layout, Storage, Tensor, known_tensor, tensors_in

Size = Shape | OpenShape

ROW_MAJOR, AS_IT_IS = External("torch.contiguous_format"), External("torch.preserve_format")


class Call:
    """A method's receiver is its first argument."""

    __slots__ = ("args", "keywords", "machine", "name", "tensors")

    def __init__(self, tensors: Tensors, name: str, args: Arguments, keywords: Keywords) -> None:
        self.tensors: Tensors = tensors
        self.machine: Machine = tensors.machine
        self.name: str = name
        self.args: Arguments = args
        self.keywords: Keywords = keywords

    def arg(self, position: int | None, name: str, default: object = None) -> Any:
        if position is not None and position < len(self.args):
            return self.args[position]
        if name in self.keywords:
            return self.keywords[name]
        return Unknown(name) if SPREAD_KEYWORD in self.keywords else default

    @property
    def subject(self) -> Tensor:
        first = self.args[0] if self.args else self.keywords.get("input", self.keywords.get("data"))
        return first if type(first) is Tensor else self.tensors.as_tensor(first)

    @property
    def memory_format(self) -> object:
        return self.keywords.get("memory_format") or AS_IT_IS

    def operands(self) -> list[Tensor]:
        if not self.keywords:
            return tensors_in(self.args)
        return tensors_in([*self.args, *[value for name, value in self.keywords.items() if name != "out"]])

    def listed(self, start: int, name: str) -> Sequence[object] | None:
        """Arguments that may be written one by one, or as one sequence."""
        given = self.args[start:] or [self.keywords.get(name, ())]
        if len(given) == 1 and not isinstance(given[0], (int, Expr)):
            tensor = known_tensor(given[0])
            if tensor is None or tensor.shape != ():
                return few_elements(self.machine, given[0]) if tensor is None else None
        return None if has_spread(given) else given

    def sizes(self, start: int, name: str = "size") -> Size:
        given = self.args[start] if len(self.args) == start + 1 else self.keywords.get(name)
        return given if isinstance(given, OpenShape) else self.shape_from(self.listed(start, name))

    def shape_from(self, sizes: Sequence[object] | None) -> Size:
        return self.open_shape() if sizes is None or len(sizes) > MAX_RANK else tuple(map(size_of, sizes))

    def open_shape(self) -> OpenShape:
        return OpenShape(self.machine.now())

    def new(
        self,
        effect: Effect,
        inputs: Sequence[Tensor],
        size: Size | None,
        element: ElementType,
        device: Device | None = None,
        contents: list[Any] | None = None,
        copies: bool | None = True,
        follows_layout: bool = True,
    ) -> Tensor:
        """A result in memory of its own. Most operations lay it out as their inputs are laid out."""
        size = self.open_shape() if size is None else size
        storage, dense = Storage(self.machine.now()), Layout.DENSE
        tensor = Tensor(size, element, device or shared_device(inputs), storage, dense)
        if self.keywords and self.memory_format != AS_IT_IS:
            tensor.layout, follows_layout = dense if self.memory_format == ROW_MAJOR else Layout.UNKNOWN, False
        for source in inputs if follows_layout else ():
            tensor.assumed |= source.assumed
            if source.layout is not dense and (source.shape is None or len(source.shape) > 1):
                tensor.layout = Layout.UNKNOWN
        if contents is not None and tensor.layout is dense and _can_hold(tensor, contents):
            storage.contents = contents
        storage.origin = tensor.origin = operation = self.tensors.record(effect, self.name, inputs, tensor, copies)
        storage.launch = operation.launch
        storage.is_untouched = (
            inputs[0].storage.is_untouched if effect is Effect.TRANSFER else effect is Effect.ALLOCATE
        )
        return tensor

    def view(
        self,
        source: Tensor,
        size: Size | None,
        layout: Shape | Layout | None,
        shift: Index | None = 0,
        effect: Effect = Effect.VIEW,
        copies: bool | None = False,
    ) -> Tensor:
        """A result that looks at the source's memory, `shift` elements further on."""
        size = self.open_shape() if size is None else size
        tensor = Tensor(size, source.element, source.device, source.storage, Layout.UNKNOWN)
        if layout is not None:
            tensor.set_layout(layout)
        tensor.offset = None if shift is None or source.offset is None else source.offset + shift
        tensor.assumed = source.assumed
        tensor.origin = self.tensors.record(effect, self.name, (source,), tensor, copies)
        return tensor

    def write(
        self, target: Tensor, sources: Sequence[Tensor], values: list[Any] | None = None, effect: Effect = Effect.WRITE
    ) -> Tensor:
        """Changes the target's elements, to `values` if those are known."""
        storage = target.storage
        operation = self.tensors.record(effect, self.name, (target, *sources), target, True)
        storage.writes = (*storage.writes[-MAX_CONTENTS:], operation)
        storage.launch, storage.is_untouched = operation.launch, False
        places = target.places() if values and not self.machine.is_doubtful(storage.born) else None
        if places is None or values is None or storage.contents is None or len(values) not in (1, len(places)):
            storage.contents = None
        elif fits(target.element, values):
            for at, place in enumerate(places):
                storage.contents[place] = values[at % len(values)]
        else:
            storage.contents = None
        return target


Model = Callable[[Call], object]


def size_of(value: object) -> Index:
    if type(value) is int or type(value) is Expr:
        return value
    tensor = known_tensor(value)
    values = tensor.values() if tensor else None
    index = index_of(values[0] if values and len(values) == 1 else value)
    return unknown_size() if index is None else index


def shared_device(inputs: Sequence[Tensor]) -> Device:
    """The device of an operation on these. A CPU scalar may join tensors of any device."""
    if len(inputs) == 1 or (len(inputs) == 2 and inputs[0].device is inputs[1].device):
        return inputs[0].device
    devices = [tensor.device for tensor in inputs if tensor.shape != () or tensor.device.kind != "cpu"]
    devices = list(dict.fromkeys(devices or [tensor.device for tensor in inputs]))
    if len(devices) == 1:
        return devices[0]
    known = [device for device in devices if device.is_npu] or [device for device in devices if device.kind]
    return known[0] if known else Device(None, tuple(devices))


def fits(element: ElementType, values: Sequence[object]) -> bool:
    """Whether the dtype holds these integers exactly."""
    if not isinstance(element, Dtype) or not element.is_integer:
        return False
    limit = 1 << (8 * element.bytes - 1)
    lowest = 0 if element.name[0] == "u" else -limit
    numbers: Sequence[Any] = values
    return not numbers or (set(map(type, numbers)) == {int} and min(numbers) >= lowest and max(numbers) < limit)


def _can_hold(tensor: Tensor, contents: list[Any]) -> bool:
    shape = tensor.shape
    return shape is not None and product(shape) == len(contents) <= MAX_CONTENTS and fits(tensor.element, contents)
