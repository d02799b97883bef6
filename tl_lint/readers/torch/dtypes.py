"""`torch.float16` and its like. A dtype that is not known is an `Unknown` named "dtype"."""

from collections.abc import Hashable

from tl_lint.python.machine import Machine
from tl_lint.python.values import Native, Unknown, Value
from tl_lint.readers.torch.operations import DTYPE_ALIASES, DTYPES
from tl_lint.targets.dtypes import BITS, is_integer


class Dtype(Value):
    """There is one object for each dtype. `name` is TileLang's spelling."""

    __slots__ = ("bytes", "is_float", "is_integer", "name", "torch_name")

    def __init__(self, torch_name: str, name: str) -> None:
        self.torch_name, self.name = torch_name, name
        self.is_float, self.is_integer = "float" in name, is_integer(name)
        self.bytes = (BITS.get(name) or int(name.removeprefix("complex"))) // 8

    def __repr__(self) -> str:
        return f"torch.{self.torch_name}"

    def attribute(self, machine: Machine, name: str) -> object:
        if name == "__str__":
            return Native(lambda *_: repr(self))
        return {"is_floating_point": self.is_float, "itemsize": self.bytes}.get(name, Unknown())

    def binary(self, machine: Machine, op: str, other: object, reflected: bool) -> object:
        if op in ("==", "!=") and isinstance(other, (Dtype, str)):
            return (self is other) == (op == "==")
        return NotImplemented

    def is_instance(self, class_name: str) -> bool:
        return class_name == "torch.dtype"

    def join(self, machine: Machine, other: object) -> object:
        return unknown_dtype()

    def identity(self) -> Hashable:
        return repr(self)


ElementType = Dtype | Unknown

BY_NAME = {name: Dtype(torch_name, name) for torch_name, name in DTYPES.items()}
BY_TORCH_NAME = {dtype.torch_name: dtype for dtype in BY_NAME.values()}
BY_TORCH_NAME |= {alias: BY_TORCH_NAME[name] for alias, name in DTYPE_ALIASES.items()}
BOOL, INT64, FLOAT32 = BY_NAME["bool"], BY_NAME["int64"], BY_NAME["float32"]


def unknown_dtype() -> Unknown:
    return Unknown("dtype")


def element_type(value: object) -> ElementType:
    """The value of a `dtype=` argument."""
    return value if isinstance(value, (Dtype, Unknown)) else unknown_dtype()


def category(dtype: Dtype) -> int:
    return 0 if dtype is BOOL else 1 if dtype.is_integer else 2 if dtype.is_float else 3


def promoted(first: ElementType, second: ElementType) -> ElementType:
    """The dtype of an element-wise operation on two tensors of rank one or more."""
    if first is second:
        return first
    if isinstance(first, Unknown) or isinstance(second, Unknown) or 3 in (category(first), category(second)):
        return unknown_dtype()
    if first.bytes != second.bytes or category(first) != category(second):
        return max(first, second, key=lambda dtype: (category(dtype), dtype.bytes))
    return FLOAT32 if first.is_float and first.bytes == 2 else unknown_dtype()
