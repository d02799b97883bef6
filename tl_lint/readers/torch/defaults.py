"""The device and dtype of a tensor that names neither."""

from tl_lint.base.source import SourceFile
from tl_lint.python.machine import Machine
from tl_lint.readers.torch.devices import IMPLICIT_CPU, Device
from tl_lint.readers.torch.dtypes import FLOAT32, ElementType, unknown_dtype


class Defaults:
    """Each script has its own: an operator's `__main__` block does not run before its test file."""

    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        self._devices: dict[SourceFile, Device] = {}
        self._dtypes: dict[SourceFile, ElementType] = {}

    def _script(self) -> SourceFile:
        return self.machine.document.source if self.machine.activation.generic else self.machine.script

    def set_device(self, device: Device) -> None:
        self._devices[self._script()] = device

    def set_dtype(self, dtype: ElementType) -> None:
        self._dtypes[self._script()] = dtype

    def device(self) -> Device:
        if entered := [each for each in self.machine.contexts if isinstance(each, Device)]:
            return entered[-1]
        if self._devices and (chosen := self._devices.get(self._script())):
            return chosen
        return Device() if self.machine.activation.generic else IMPLICIT_CPU

    def dtype(self) -> ElementType:
        if self._dtypes:
            return self._dtypes.get(self._script(), FLOAT32)
        activation = self.machine.activation
        return unknown_dtype() if activation.generic and "set_default_dtype" in activation.source.text else FLOAT32
