"""Copies between GM and a core: rows of consecutive elements, clamped to the tensor.

Sources: `src/op/ascend.cc`, `src/tl_templates/ascend/common.h`, and `GMCopyCall` in `src/target/codegen_ascend_pto.cc`.
"""

from __future__ import annotations

from math import prod
from operator import ge, mul
from typing import Any, NamedTuple

import numpy as np

from tl_lint.analysis.sizes import round_up
from tl_lint.analysis.transfers import moving_axes, row_pitch
from tl_lint.ir.buffers import Region
from tl_lint.ir.kernel import Op
from tl_lint.ir.symbolic import Expr
from tl_lint.runtime.execution.chip import Span
from tl_lint.runtime.execution.instructions import MOST_PLANS, Operand, Position
from tl_lint.runtime.execution.marks import CHOSEN, PADDING, Origin, merged
from tl_lint.runtime.execution.pipes import Access
from tl_lint.runtime.execution.processor import Processor
from tl_lint.runtime.execution.tensors import Box, View
from tl_lint.runtime.operations.dtypes import convert, widen
from tl_lint.runtime.steps import Array
from tl_lint.targets.hardware import Memory
from tl_lint.targets.pipes import PADDING_SYNC
from tl_lint.targets.toolchain import BackEnd


class _Plan(NamedTuple):
    tile: Span
    padded: Span | None  # what is filled first, if the tile is not full
    access: Access | None


class Transfer:
    def __init__(self, core: Processor, op: Op, gm: Region, tile: Region, view: View) -> None:
        self.core, self.op, self.site, self.tile, self.view = core, op, op.site, tile, view
        self.is_load, self.in_ub = gm is op.source, tile.buffer.memory is Memory.UB
        self.row_axis, _ = moving_axes(gm.extents or ())
        self.row_step = 0 if self.row_axis is None else view.steps[self.row_axis]
        self.matrix = (1, *core.chip.slots[tile.buffer].shape)[-2:]
        self.plans: dict[tuple[Position, tuple[int, ...]], _Plan] = {}
        kind = PADDING if op.arguments.get("pad_value") is None or not self.in_ub else CHOSEN
        self.padding = Origin(
            kind, op.site, tile.buffer, cut=tuple(zip(view.shape[::-1], self.matrix[::-1], strict=False))
        )

    def _box(self, position: Position) -> Box | None:
        """None if it leaves the tensor's memory."""
        copy, starts, extents = position
        view, row_axis, shape = self.view, self.row_axis, self.view.shape
        columns = max(min(extents[-1], shape[-1] - starts[-1]), 0)
        rows = 1 if row_axis is None else max(min(extents[row_axis], shape[row_axis] - starts[row_axis]), 0)
        if not self.in_ub:  # the Cube core takes a tail of 0 for a whole tile
            is_past_end = not rows or not columns
            rows, columns = min(rows or self.matrix[0], self.matrix[0]), min(columns or self.matrix[1], self.matrix[1])
        elif (not rows or not columns) and not (view.is_cut and starts[0] >= shape[0]):
            return Box(0, (0, 0), (0, 1))
        else:
            is_past_end = False
        offset = sum(map(mul, starts, view.steps))
        box = Box(offset + copy * view.tensor.size, (rows, columns), (self.row_step, 1))
        is_outside = min(starts) < 0 or any(map(ge, starts, shape))
        if is_outside or is_past_end:
            if is_outside:
                self.core.out_of_bounds(self.site, view.buffer, shape, starts)
            if not 0 <= offset < view.data.size or box.offset + (rows - 1) * self.row_step + columns > view.data.size:
                return None
        return box

    def _plan(self, position: Position, rows: int, columns: int) -> _Plan:
        core, tile = self.core, Operand(self.core, self.op, self.tile, position)
        item, width, padded = tile.slot.dtype.itemsize, tile.shape[-1], None
        if self.in_ub and core.shared.back_end is not BackEnd.ASCENDC:
            # `pto` keeps the buffer's own rows, stores a column as one, and does not pad a slice.
            is_column = self.matrix[1] == 1 and not self.is_load
            pitch = 1 if is_column else round_up(self.matrix[1] * item) // item
            if self.is_load and tile.shape == tile.buffer_shape and rows * columns < prod(self.matrix):
                padded = tile.flat(prod(self.matrix))
        elif self.in_ub:
            pitch = row_pitch(columns, max(width, columns), item) // item
            varies = len(tile.shape) > 1 and isinstance((self.tile.extents or ())[-2], Expr)
            height = self.matrix[0] if varies else min(self.matrix[0], (1, *tile.shape)[-2])
            if self.is_load and (rows, columns) != (height, width) and item in (2, 4):
                padded = tile.flat(min(height * width, tile.rest().size))
        else:
            pitch = self.matrix[1]
            if self.is_load and (rows, columns) != self.matrix and not any(self.tile.starts):
                padded = tile.flat(self.matrix[0] * pitch)
        span = Span(core.chip, tile.strided((rows, columns), (pitch, 1)), tile.slot)
        filled = None if padded is None else Span(core.chip, padded, tile.slot)
        reads, writes = (0, span.bits) if self.is_load else (span.bits, 0)
        if len(self.plans) >= MOST_PLANS:
            self.plans.clear()
        plan = _Plan(span, filled, core.pipes.access(self.site, self.op.pipe or "", reads, writes))
        self.plans[position, (rows, columns)] = plan
        return plan

    def load(self, gm: Position, tile: Position, pad_value: Any = 0) -> None:
        core = self.core
        steering = core.steer(self.site, "address") if core.seen else 0
        if (box := self._box(gm)) is None:
            Span(core.chip, Operand(core, self.op, self.tile, tile).flat(), None).mark(None)  # reported already
            return
        span, padded, access = self.plans.get((tile, box.shape)) or self._plan(tile, *box.shape)
        if padded:
            padded.values[...] = np.asarray(pad_value if self.in_ub else 0).astype(padded.values.dtype)
            padded.mark(core.origins.mark(self.padding))
            core.pipes.sync(PADDING_SYNC if self.in_ub else ())
            core.seen = 0
        if not span.bits:
            return
        values = box.get(self.view.data)
        if access:
            core.pipes.touch(access, lambda: span.marks() is None and np.array_equal(span.values, values))
        convert(span.values, values)
        marks = self.view.tensor.note_load(core, self.site, box)
        if steering:
            marks = merged(marks, np.asarray(steering, np.uint8))
        span.mark(core.result_marks(self.site, span.values, marks) if core.seen else marks)

    def store(self, gm: Position, tile: Position) -> None:
        core = self.core
        if core.seen:
            core.steer(self.site, "address", minds_padding=True)
        if (box := self._box(gm)) is None or not box.shape[0]:
            return
        span, _, access = self.plans.get((tile, box.shape)) or self._plan(tile, *box.shape)
        if access:
            core.pipes.touch(access)
        values: Array = span.values
        marks = core.read_marks(span, self.site)
        if self.op.arguments.get("enable_relu") and not self.in_ub:
            values = np.maximum(widen(values), 0)
        if values.dtype != self.view.data.dtype:
            exact, values = values, np.empty(values.shape, self.view.data.dtype)
            convert(values, exact)
            marks = core.result_marks(self.site, values, marks)
        self.view.tensor.store(core, self.site, box, values, marks, None if self.op.name == "copy" else np.add)
