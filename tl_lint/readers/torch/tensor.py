"""A tensor: its metadata, the memory that it looks at, and the operation or launch that made it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from enum import Enum
from itertools import product as combinations
from math import prod
from typing import Any, cast

from tl_lint.base.source import Positioned, Site
from tl_lint.ir.buffers import Buffer, ScalarParameter
from tl_lint.ir.symbolic import Expr, Index, Var, product
from tl_lint.python.machine import Library, Machine
from tl_lint.python.trace import Activation
from tl_lint.python.values import SCALARS, Arguments, Keywords, Unknown, Value
from tl_lint.readers.tilelang.specialisation import Specialisation
from tl_lint.readers.torch.devices import Device
from tl_lint.readers.torch.dtypes import Dtype, ElementType
from tl_lint.readers.torch.shapes import OpenShape
from tl_lint.readers.torch.strides import Shape, dense_strides, is_dense, is_static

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

    def set_attribute(self, machine: Machine, name: str, value: object) -> None:
        if name == "data":
            machine.libraries.operate("data=", (self, value), {})

    def item(self, machine: Machine, key: object) -> object:
        return machine.libraries.operate("[]", (self, key), {})

    def set_item(self, machine: Machine, key: object, value: object) -> None:
        machine.libraries.operate("[]=", (self, key, value), {})

    def binary(self, machine: Machine, op: str, other: object, reflected: bool) -> object:
        if other is None or isinstance(other, (str, tuple, list, dict)):
            return NotImplemented
        return machine.libraries.operate(op, (other, self) if reflected else (self, other), {})

    def in_place(self, machine: Machine, op: str, other: object) -> object:
        return NotImplemented if op == "@" else machine.libraries.operate(f"{op}=in place", (self, other), {})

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


class Effect(Enum):
    VIEW = "view"
    RESHAPE = "reshape"  # a view or a copy, as the strides decide
    CONTIGUOUS = "contiguous"
    COPY = "copy"  # `clone` and `copy_`
    CAST = "cast"
    TRANSFER = "transfer"
    REARRANGE = "rearrange"  # `cat`, `pad`, indexing by a tensor and their like
    WRITE = "write"  # slice assignment, an in-place method or `out=`
    COMPUTE = "compute"
    ALLOCATE = "allocate"
    FILL = "fill"  # a new tensor with set contents: `zeros`, `arange`, `tensor`
    RANDOM = "random"
    LAUNCH = "launch"
    OPAQUE = "opaque"  # a call that the model cannot see into, or the meeting of two paths


class Operation:
    """`name` is PyTorch's, an operator's spelling, `[]` or `[]=`. A write's `result` is the tensor written to.

    `copies` is whether elements move; it is None where that depends on what the model cannot see.
    `launch` is the latest launch whose result it depends on.
    """

    __slots__ = ("activation", "copies", "effect", "inputs", "launch", "name", "node", "result")

    def __init__(
        self,
        effect: Effect,
        name: str,
        inputs: tuple[Tensor, ...],
        result: Tensor,
        copies: bool | None,
        node: Positioned,
        activation: Activation,
    ) -> None:
        self.effect, self.name, self.inputs, self.result, self.copies = effect, name, inputs, result, copies
        self.node, self.activation = node, activation
        self.launch: Launch | None = None
        for tensor in inputs:
            self.launch = tensor.storage.launch or self.launch

    def __repr__(self) -> str:
        return f"<{self.effect.value} {self.name} at line {self.site.line}>"

    @property
    def site(self) -> Site:
        return Site(self.activation.source, self.node)

    @property
    def device(self) -> Device:
        return self.result.device


class Launch:
    """A call of a compiled kernel.

    `expected` are the parameters that the call must supply, or None if `out_idx` is unknown. `bound` pairs them with
    the arguments, as far as both go. `outputs` are the tensors returned; `written` are the arguments that the kernel
    seems meant to fill. `sizes` has the symbolic sizes that the arguments fix.
    """

    def __init__(
        self, kernel: Specialisation, args: Arguments, keywords: Keywords, site: Site, activation: Activation
    ) -> None:
        self.kernel, self.args, self.keywords, self.site, self.activation = kernel, args, keywords, site, activation
        self.expected: list[Buffer | ScalarParameter] | None = None
        self.bound: list[tuple[Buffer | ScalarParameter, object]] = []
        self.inputs: tuple[Tensor, ...] = ()
        self.outputs: list[Tensor] = []
        self.written: list[Tensor] = []
        self.blank: list[Tensor] = []  # arguments fresh from `empty` or `zeros`
        self.untouched: list[Tensor] = []  # arguments whose memory nothing has written yet
        self.has_spread = False  # some arguments come from a `*` or `**` of unknown length
        self.sizes: dict[Var, Index] = {}
        self.order = 0  # how many operations came before it
        self.expects_failure = False  # made by a test of illegal input
        self.is_doubtful = False  # on a path that may not be taken

    def __repr__(self) -> str:
        return f"<launch of {self.kernel.name} at line {self.site.line}>"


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
