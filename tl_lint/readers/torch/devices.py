"""Where a tensor lives."""

from __future__ import annotations

from collections.abc import Hashable

from tl_lint.python.expressions import PartlyKnownText
from tl_lint.python.machine import Machine
from tl_lint.python.values import Native, Unknown, Value


class Device(Value):
    """`kind` is "npu", "cpu", another type, or None when unknown.

    Tensors derived without a transfer share one unknown device, so a later launch proves where they all were.
    """

    __slots__ = ("is_proven", "is_questioned", "is_uploaded", "kind", "sources")

    def __init__(self, kind: str | None = None, sources: tuple[Device, ...] = ()) -> None:
        self.kind = kind
        self.sources = sources  # devices that are the NPU if this one is
        self.is_proven = False
        self.is_uploaded = False  # a tensor was moved from here to a device, so this may be the CPU
        self.is_questioned = False  # the program asks for its type, so some path may run elsewhere

    def __repr__(self) -> str:
        return "npu" if self.is_npu else self.kind or "unknown"

    @property
    def is_npu(self) -> bool:
        return self.kind == "npu" or self.is_proven

    def prove_npu(self) -> None:
        pending = [self]
        while pending:
            device = pending.pop()
            if device.kind is None and not device.is_proven:
                device.is_proven = True
                pending += [source for source in device.sources if not source.is_uploaded]

    def type(self) -> object:
        self.is_questioned = self.kind is None
        return self.kind or Unknown("type")

    def attribute(self, machine: Machine, name: str) -> object:
        if name == "__str__":
            self.type()
            return Native(lambda *_: PartlyKnownText([self.kind, None]))
        return self.type() if name == "type" else Unknown()

    def binary(self, machine: Machine, op: str, other: object, reflected: bool) -> object:
        if op not in ("==", "!=") or not isinstance(other, Device):
            return NotImplemented
        if self is other or (self.kind and other.kind):
            return (self.kind == other.kind) == (op == "==")
        if self.kind or other.kind:
            (other if self.kind else self).type()
        return Unknown()

    def is_instance(self, class_name: str) -> bool:
        return class_name == "torch.device"

    def join(self, machine: Machine, other: object) -> object:
        return either(self, device_of(other))

    def identity(self) -> Hashable:
        return self.kind or "?"


NPU, CPU = Device("npu"), Device("cpu")
IMPLICIT_CPU = Device("cpu")  # no device was named, and no default device was seen to be set
_BY_KIND = {"npu": NPU, "cpu": CPU, "cuda": Device("cuda"), "meta": Device("meta")}


def either(first: Device, second: Device) -> Device:
    return first if first is second or (first.kind and first.kind == second.kind) else Device(None, (first, second))


def device_of(value: object) -> Device:
    """The value of a `device=` argument. One unknown names the same device each time."""
    if isinstance(value, Device):
        return value
    text = value.text if isinstance(value, PartlyKnownText) else value
    if isinstance(text, str) and (known := _BY_KIND.get(text.partition(":")[0])):
        return known
    if not isinstance(value, Unknown):
        return Device()
    if value.parts is None:
        value.parts = {}
    found = value.parts.setdefault(Device, Device())
    return found if isinstance(found, Device) else Device()
