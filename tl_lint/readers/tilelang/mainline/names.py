"""The names of `tilelang.ascend.language`. They are spelled `T.`, as the fork's are, but remember their module."""

from __future__ import annotations

from collections.abc import Hashable

from tl_lint.python.machine import Machine
from tl_lint.python.values import Arguments, External, Keywords, Native, Unknown, Value
from tl_lint.readers.tilelang.arithmetic import dtype_of
from tl_lint.targets.dtypes import BITS, canonical, vector_type


class Name(External):
    __slots__ = ("full_path",)

    def __init__(self, path: str, full_path: str) -> None:
        super().__init__(path)
        self.full_path = full_path

    def attribute(self, machine: Machine, name: str) -> object:
        return machine.external(f"{self.full_path}.{name}")

    def call(self, machine: Machine, args: Arguments, keywords: Keywords) -> object:
        if self.path == "T.dtype" and args:
            return dtype_named(args[0])
        return super().call(machine, args, keywords)


class DtypeName(Value, str):  # type: ignore[misc]  # `join` is the evaluator's
    """`T.float32`, which is a string here too."""

    __slots__ = ()

    def call(self, machine: Machine, args: Arguments, keywords: Keywords) -> object:
        return machine.call_external(f"T.{self}", args, keywords)

    def attribute(self, machine: Machine, name: str) -> object:
        dtype, lanes = vector_type(self) or (canonical(self) or "", 1)
        if name == "as_torch":
            return Native(lambda *_: machine.external(f"torch.{self}"))
        sizes = {"bits": BITS[dtype], "bytes": -(-BITS[dtype] * lanes // 8), "lanes": lanes}
        return sizes.get("bytes" if name == "itemsize" else name) or machine.attribute(str(self), name)

    def binary(self, machine: Machine, op: str, other: object, reflected: bool) -> object:
        if op in ("==", "!=") and (dtype := dtype_of(other)):
            return (dtype == canonical(self)) == (op == "==")
        return machine.binary(op, *((other, str(self)) if reflected else (str(self), other)))

    def truth(self) -> bool:
        return True

    def identity(self) -> Hashable:
        return str(self)


def resolve(path: str, full_path: str) -> object:
    name = path.removeprefix("T.")
    return DtypeName(name) if canonical(name) or vector_type(name) else Name(path, full_path)


def dtype_named(value: object) -> object:
    """`T.dtype(value)`, which also takes torch's."""
    name = value if isinstance(value, str) else dtype_of(value)
    return DtypeName(name) if name and (canonical(name) or vector_type(name)) else Unknown("dtype")
