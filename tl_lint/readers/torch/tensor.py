"""A tensor: its metadata, the memory that it looks at, and the operation that made it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from enum import Enum
from itertools import product as combinations
from math import prod
from typing import TYPE_CHECKING, Any, cast

from tl_lint.ir.symbolic import Expr, Index, product
from tl_lint.python.machine import Library, Machine
from tl_lint.python.values import SCALARS, Arguments, Keywords, Unknown, Value
from tl_lint.readers.torch.devices import Device
from tl_lint.readers.torch.dtypes import Dtype, ElementType
from tl_lint.readers.torch.shapes import OpenShape
from tl_lint.readers.torch.strides import Shape, dense_strides, is_dense, is_static

if TYPE_CHECKING:
    from tl_lint.readers.torch.records import Launch, Operation

MAX_CONTENTS = 256  # elements of an integer tensor whose values are followed


_NEVER_TENSORS = SCALARS | {Expr, slice, Dtype, Device}


class Layout(Enum):
    """What is known in place of the strides."""

    DENSE = "dense"
    TRANSPOSED = "transposed"  # of unknown rank
    CROPPED = "cropped"  # of unknown rank, and cut along an inner dimension
    UNKNOWN = "unknown"


class Storage:
    """`origin` is None for memory that came from outside. `launch` is the latest that its contents depend on."""

    __slots__ = ("born", "contents", "is_untouched", "launch", "origin", "writes")

    def __init__(self, born: int) -> None:
        self.born = born
        self.origin: Operation | None = None
        self.writes: tuple[Operation, ...] = ()
        self.launch: Launch | None = None
        self.contents: list[Any] | None = None
        self.is_untouched = False  # allocated, and certainly not written since

    def forget_contents(self) -> None:
        self.contents, self.is_untouched = None, False


class Tensor(Value):
    """It is `assumed` when its layout rests on a caller passing a contiguous tensor."""

    __slots__ = ("assumed", "device", "element", "layout", "offset", "origin", "size", "storage")

    def __init__(
        self, size: Shape | OpenShape, element: ElementType, device: Device, storage: Storage, layout: Shape | Layout
    ) -> None:
        self.size, self.element, self.device, self.storage, self.layout = size, element, device, storage, layout
        self.offset: Index | None = 0
        self.assumed = False
        self.origin: Operation | None = None

    def __repr__(self) -> str:
        return f"<tensor {self.shape} {self.dtype} on {self.device}>"

    @property
    def shape(self) -> Shape | None:
        size = self.size
        return size if isinstance(size, tuple) else size.sizes

    @property
    def dtype(self) -> str | None:
        """By TileLang's name."""
        return self.element.name if isinstance(self.element, Dtype) else None

    @property
    def count(self) -> Index:
        return self.size.count() if isinstance(self.size, OpenShape) else product(self.size)

    @property
    def strides(self) -> Shape | None:
        shape = self.shape
        return None if shape is None else self.strides_given(shape)

    def strides_given(self, shape: Shape) -> Shape | None:
        if isinstance(self.layout, tuple):
            return self.layout
        return dense_strides(shape) if self.layout is Layout.DENSE else None

    @property
    def is_contiguous(self) -> bool | None:
        """None unless it holds for every caller and every value of the symbolic sizes."""
        if self.layout is Layout.DENSE:
            return None if self.assumed else True
        is_certain = isinstance(self.layout, tuple) and not self.assumed
        return False if is_certain and is_static((*(self.shape or ()), *(self.strides or ()))) else None

    @property
    def is_scattered(self) -> bool:
        """Whether it is not contiguous, apart from special cases such as a size of one."""
        return self.layout is not Layout.DENSE and self.layout is not Layout.UNKNOWN

    def set_layout(self, layout: Shape | Layout) -> None:
        self.layout = Layout.DENSE if isinstance(layout, tuple) and is_dense(self.shape or (), layout) else layout

    def places(self) -> list[int] | None:
        """Where its elements lie in the storage's contents, in row-major order."""
        contents = self.storage.contents
        if contents is None or not isinstance(self.offset, int):
            return None
        shape, strides = cast("tuple[tuple[int, ...] | None, ...]", (self.shape, self.strides))
        if shape is None or strides is None or not is_static(shape + strides) or max(shape, default=0) > MAX_CONTENTS:
            return None
        if prod(shape) > MAX_CONTENTS:
            return None
        if self.layout is Layout.DENSE:
            places = list(range(self.offset, self.offset + prod(shape)))
        else:
            steps = [[at * stride for at in range(size)] for size, stride in zip(shape, strides, strict=True)]
            places = [self.offset + sum(parts) for parts in combinations(*steps)]
        return places if not places or (min(places) >= 0 and max(places) < len(contents)) else None

    def values(self) -> list[Any] | None:
        contents = self.storage.contents
        places = None if contents is None else self.places()
        return None if contents is None or places is None else list(map(contents.__getitem__, places))

    def attribute(self, machine: Machine, name: str) -> object:
        return TensorModel.of(machine).member(self, name)

    def item(self, machine: Machine, key: object) -> object:
        return machine.libraries.operate("[]", (self, key), {})

    def set_item(self, machine: Machine, key: object, value: object) -> None:
        machine.libraries.operate("[]=", (self, key, value), {})

    def binary(self, machine: Machine, op: str, other: object, reflected: bool) -> object:
        if other is None or isinstance(other, (str, tuple, list, dict)):
            return NotImplemented
        return machine.libraries.operate(op, (other, self) if reflected else (self, other), {})

    def in_place(self, machine: Machine, op: str, other: object) -> object:
        return machine.libraries.operate(f"{op}=in place", (self, other), {})

    def unary(self, machine: Machine, op: str) -> object:
        return (
            Unknown()
            if op == "not"
            else machine.libraries.operate("neg" if op == "neg" else "bitwise_not", (self,), {})
        )

    def length(self, machine: Machine) -> object:
        return machine.item(self.size, 0)

    def elements(self, machine: Machine) -> Sequence[object] | None:
        shape = self.shape
        if not shape or not isinstance(shape[0], int) or self.places() is None:
            return None
        return [self.item(machine, at) for at in range(shape[0])]

    def unpack(self, machine: Machine, count: int) -> Sequence[object] | None:
        return [self.item(machine, at) for at in range(count)]

    def is_instance(self, class_name: str) -> bool | None:
        return True if class_name == "torch.Tensor" else None if "." in class_name else False

    def join(self, machine: Machine, other: object) -> object:
        return TensorModel.of(machine).join(self, other)

    def widened(self, machine: Machine) -> Value:
        return TensorModel.of(machine).widened(self)

    def forget(self, machine: Machine) -> None:
        if not machine.is_doubtful(self.storage.born):
            self.storage.forget_contents()


class TensorModel(Library, ABC):
    """What a tensor asks of the model that it belongs to."""

    @abstractmethod
    def as_tensor(self, value: object, depth: int = 8) -> Tensor: ...

    @abstractmethod
    def member(self, tensor: Tensor, name: str) -> object: ...

    @abstractmethod
    def join(self, tensor: Tensor, other: object) -> object: ...

    @abstractmethod
    def widened(self, tensor: Tensor) -> Value: ...


class Method(Value):
    __slots__ = ("name", "tensor")

    def __init__(self, tensor: Tensor, name: str) -> None:
        self.tensor, self.name = tensor, name

    def call(self, machine: Machine, args: Arguments, keywords: Keywords) -> object:
        return machine.libraries.operate(self.name, (self.tensor, *args), keywords)


def known_tensor(value: object) -> Tensor | None:
    """The tensor that a value is already known to be."""
    if type(value) is Tensor:
        return value
    if type(value) is int:
        return None
    found = value.implied if isinstance(value, Unknown) else None
    return found if type(found) is Tensor else None


def tensors_in(values: Sequence[object], depth: int = 2) -> list[Tensor]:
    """The known tensors among some values, and in their lists and dicts."""
    found: list[Tensor] = []
    for value in values[:MAX_CONTENTS]:
        if type(value) is Tensor:
            found.append(value)
        elif type(value) in _NEVER_TENSORS:
            continue
        elif isinstance(value, Unknown):
            if type(value.implied) is Tensor:
                found.append(value.implied)
        elif depth and isinstance(value, (tuple, list, dict)):
            found += tensors_in(list(value.values()) if isinstance(value, dict) else value, depth - 1)
    return found
