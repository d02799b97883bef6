"""Registers, masks and pointers, as the evaluator handles them."""

from __future__ import annotations

from tl_lint.base.source import Site
from tl_lint.ir.buffers import Buffer, Form, Region
from tl_lint.ir.symbolic import Index, Kind, variable
from tl_lint.python.machine import Machine
from tl_lint.python.values import Arguments, Keywords, Native, Unknown, Value
from tl_lint.readers.tilelang.buffers import BufferValue, RegionValue
from tl_lint.readers.tilelang.mainline.names import dtype_named
from tl_lint.targets.hardware import Memory


class Register(RegionValue):
    """The lanes of one register. A result has a buffer of its own, which nothing writes again."""

    is_result = False

    def attribute(self, machine: Machine, name: str) -> object:
        if name == "dtype":
            return dtype_named(f"{self.dtype}x{self.lanes}")
        return super().attribute(machine, name)

    @property
    def lanes(self) -> Index | None:
        return self.extents[-1] if self.extents else None


def new_register(dtype: str | None, lanes: Index | None, site: Site, *, is_result: bool) -> Register:
    shape = None if lanes is None else (lanes,)
    register = Register(Buffer("", shape, dtype, Memory.REGISTER, site), (0,), shape, Form.WHOLE, site)
    register.is_result, register.is_variable = is_result, not is_result
    return register


class RegisterArray(BufferValue):
    """Its last dimension is the lanes."""

    def item(self, machine: Machine, key: object) -> object:
        row = super().item(machine, (*(key if isinstance(key, tuple) else (key,)), slice(None)))
        return Register(self, row.starts, row.extents, Form.SLICE, row.site) if isinstance(row, Region) else row


class Mask(Value):
    """The first `lanes` elements of `bits` each. Any other mask is a `Register`."""

    def __init__(self, bits: int | None, lanes: Index) -> None:
        self.bits, self.lanes = bits, lanes

    def attribute(self, machine: Machine, name: str) -> object:
        return dtype_named("boolx256") if name == "dtype" else Unknown()


class Pointer(RegionValue):
    """Through it, any part of the buffer may be reached. One that `moves` is a variable, which is advanced."""

    moves = False

    def call(self, machine: Machine, args: Arguments, keywords: Keywords) -> object:
        """`buffer.access_ptr(...)`, which may add an offset."""
        self.moves = True
        return self


class TileScheduler(Value):
    """`T.AscendTileScheduler` and its kin. Which tiles it hands out is not followed."""

    def __init__(self, name: str) -> None:
        self.results = {"tile": 4, "coord": 2, "group": 4 if "KGrouped" in name else 1, "init": 0, "next_block": 0}

    def attribute(self, machine: Machine, name: str) -> object:
        values = tuple(variable(name, Kind.DATA, low=0, origin=machine.site) for _ in range(self.results.get(name, 1)))
        if name.endswith(("_idx", "_flag")) and not name.startswith("get_"):
            return values  # a variable, which is read as `m_idx[0]`
        return Native(lambda *_: values[0] if len(values) == 1 else values or None)

    def truth(self) -> bool:
        return True


def pointer_to(region: Region, site: Site) -> Pointer:
    return Pointer(region.buffer, region.starts, None, Form.CORNER, site)
