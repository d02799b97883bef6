"""The device and dtype of a tensor that names neither."""

from __future__ import annotations

from typing import TYPE_CHECKING

from tl_lint.base.source import SourceFile
from tl_lint.readers.torch.devices import IMPLICIT_CPU, Device
from tl_lint.readers.torch.dtypes import FLOAT32, ElementType, unknown_dtype

if TYPE_CHECKING:
    from tl_lint.python.machine import Machine


class Defaults:
    """Each script has its own: an operator's `__main__` block does not run before its test file."""

    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        self.device_contexts: list[Device] = []
        self._devices: dict[SourceFile, Device] = {}
        self._dtypes: dict[SourceFile, ElementType] = {}

    def _script(self) -> SourceFile:
        machine = self.machine
        if not machine.activation.generic:
            for module in reversed(machine.modules_by_scope.values()):
                if module.scope.names.get("__name__") == "__main__":
                    return module.source
        return machine.document.source

    def set_device(self, device: Device) -> None:
        self._devices[self._script()] = device

    def set_dtype(self, dtype: ElementType) -> None:
        self._dtypes[self._script()] = dtype

    def device(self) -> Device:
        if self.device_contexts:
            return self.device_contexts[-1]
        if self._devices and (chosen := self._devices.get(self._script())):
            return chosen
        return Device() if self.machine.activation.generic else IMPLICIT_CPU

    def dtype(self) -> ElementType:
        if self._dtypes:
            return self._dtypes.get(self._script(), FLOAT32)
        activation = self.machine.activation
        return unknown_dtype() if activation.generic and "set_default_dtype" in activation.source.text else FLOAT32
