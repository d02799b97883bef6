"""Buffers and their parts as the evaluator handles them."""

from __future__ import annotations

from tl_lint.ir.buffers import Buffer, Form, Region
from tl_lint.ir.symbolic import Index, Kind, ceildiv, variable
from tl_lint.python.machine import Machine
from tl_lint.python.values import Unknown, Value
from tl_lint.readers.tilelang.arithmetic import ScalarValue


class BufferValue(Buffer, Value):
    def attribute(self, machine: Machine, name: str) -> object:
        known = {"shape": self.shape, "dtype": self.dtype, "name": self.name, "strides": self.strides or None}
        if name not in known and machine.parser:
            found = machine.parser.unknown_call(name, [self], {})  # such as `access_ptr`: the buffer escapes
            return found if isinstance(found, Region) else Unknown()
        return Unknown() if known.get(name) is None else known[name]

    def item(self, machine: Machine, key: object) -> object:
        if not machine.parser:
            return Unknown()
        index_of, form = machine.parser.index_of, Form.ELEMENT
        axes: list[tuple[Index, Index, Index]] = []
        for axis, part in enumerate(key if isinstance(key, (tuple, list)) else (key,)):
            if isinstance(part, slice):
                form = Form.SLICE
                start = 0 if part.start is None else index_of(part.start)
                stop = self._extent(axis) if part.stop is None else index_of(part.stop)
                step = 1 if part.step is None else index_of(part.step)
                axes.append((start, stop - start if step == 1 else ceildiv(stop - start, step), step))
            else:
                is_negative = type(part) is int and part < 0
                axes.append(
                    (machine.parser.place_in(part, self._extent(axis)) if is_negative else index_of(part), 1, 1)
                )
        starts, extents, steps = zip(*axes, strict=True) if axes else ((), (), ())
        return RegionValue(self, starts, extents, form, machine.site, steps if set(steps) - {1} else ())

    def _extent(self, axis: int) -> Index:
        return self.shape[axis] if self.shape and axis < len(self.shape) else variable("?", Kind.ARGUMENT)

    def truth(self) -> bool:
        return True


class RegionValue(Region, ScalarValue):
    is_variable = False  # an assignment to its name stores into it

    def item(self, machine: Machine, key: object) -> object:
        return self if self.is_variable and key == 0 else Unknown()

    def attribute(self, machine: Machine, name: str) -> object:
        return self.buffer if name == "buffer" else super().attribute(machine, name)
