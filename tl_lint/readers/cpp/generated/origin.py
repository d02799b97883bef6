"""Finds the Python line that a part of the generated source came from. The source keeps the buffers' names."""

import re

from tl_lint.base.source import Place
from tl_lint.ir.buffers import Buffer, Form
from tl_lint.ir.kernel import Kernel, Op
from tl_lint.ir.workload import Context
from tl_lint.targets.hardware import Memory
from tl_lint.targets.operations import OpKind

_NUMBERED = re.compile(r"_\d+$")  # the generators number a name that is taken


class PythonOrigin:
    def __init__(self, kernel: Kernel) -> None:
        self.kernel = kernel
        self._blamed: set[tuple[Op, str]] = set()

    def place(self, name: str | None, role: str, context: Context) -> Place:
        """`name` is a buffer's. `role` is "allocation", "read", "store", "transfer" or a tile operation."""
        buffer = self._buffer(name)
        candidates = [buffer]
        if role == "store" and buffer not in self.kernel.tensors:
            # The compiler may have given the target another buffer's storage and name.
            candidates += self.kernel.on_chip
        uses = [(op, place) for each in candidates for op in self.kernel.ops if (place := _use_in(op, each, role))]
        if not uses:
            return buffer.site if buffer else self.kernel.site.header
        generated_loops = [_NUMBERED.sub("", loop.var.name) for loop in context.loops]

        def likeness(op: Op) -> tuple[bool, int, bool, bool]:
            loops = [_NUMBERED.sub("", var.name) for loop in op.context.loops for var in loop.variables]
            unlike = len({*loops} ^ {*generated_loops})
            trips = [loop.trips for loop in op.context.loops[-1:]] == [loop.trips for loop in context.loops[-1:]]
            return loops[-1:] == generated_loops[-1:], -unlike, trips, (op, role) not in self._blamed

        op, place = max(uses, key=lambda each: likeness(each[0]))
        self._blamed.add((op, role))
        return place

    def name_in(self, memory: Memory, dtype: str | None, name: str) -> str:
        """The kernel's own name for a buffer. Mainline's source has one name for all that share a memory."""
        alike = [each.name for each in self.kernel.on_chip if (each.memory, each.dtype) == (memory, dtype)]
        return alike[0] if alike and not self._buffer(name) else name

    def _buffer(self, name: str | None) -> Buffer | None:
        """A temporary of `T.Parallel` or a view on `pto` is named after the buffer that it serves."""
        buffers = {buffer.name: buffer for buffer in (*self.kernel.tensors, *self.kernel.on_chip)}
        while name and name not in buffers:
            name = name.rpartition("_")[0]
        return buffers.get(name) if name else None


def _use_in(op: Op, buffer: Buffer | None, role: str) -> Place | None:
    if role in ("read", "store"):
        regions = op.reads if role == "read" else op.writes
        return next((each.site for each in regions if each.buffer is buffer and each.form is Form.ELEMENT), None)
    touches = buffer is None or any(region.buffer is buffer for region in (*op.reads, *op.writes))
    is_transfer = role == "transfer" and (op.kind is OpKind.COPY or op.name == "tile.atomic_add")
    spellings = [each.replace("_", "") for each in (op.name.removeprefix("tile."), *op.spec.spellings)]
    return op.site if touches and (is_transfer or role.replace("_", "") in spellings) else None
