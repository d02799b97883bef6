"""Copies on the Ascend 950: a box of elements from any memory to any other, clipped where it meets a tensor's end.

Sources: `src/ascend/op/{copy.cc,oob_padding.cc,ascend_mte_plan.h}`.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from math import prod
from operator import mul
from typing import Any

import numpy as np

from tl_lint.analysis.regions import dense_steps
from tl_lint.analysis.sizes import round_up
from tl_lint.analysis.transfers import pads_rows
from tl_lint.ir.buffers import Buffer, Form, Region
from tl_lint.ir.kernel import Op
from tl_lint.runtime.execution.chip import Span
from tl_lint.runtime.execution.instructions import MOST_PLANS, Operand, Position
from tl_lint.runtime.execution.marks import CHOSEN, PADDING, Origin, merged
from tl_lint.runtime.execution.processor import Processor
from tl_lint.runtime.execution.results import Unsupported
from tl_lint.runtime.execution.tensors import Box, View
from tl_lint.runtime.operations.dtypes import cast, numpy_dtype
from tl_lint.runtime.steps import Array
from tl_lint.targets.hardware import CUBE_MEMORIES, Core, Memory

Counts = tuple[int, ...]  # along the axes of a side that are not of one element


class _Side:
    def __init__(self, core: Processor, op: Op, region: Region, view: Callable[[Buffer], View]) -> None:
        self.op, self.region, self.memory = op, region, region.buffer.storage.memory
        self.view = view(region.buffer) if self.memory is Memory.GM else None
        self.shape = self.view.shape if self.view else core.chip.slots[region.buffer].shape
        self.steps = self.view.steps if self.view else dense_steps(self.shape)
        self.axes = [axis for axis, extent in enumerate(region.extents or ()) if extent != 1]
        self._spans: dict[tuple[Processor, tuple[int, ...], Counts], Span] = {}

    def room(self, starts: Sequence[int]) -> list[int]:
        """Up to the end of each axis. There is none if another axis has been left."""
        is_inside = all(starts[axis] < size for axis, size in enumerate(self.shape) if axis not in self.axes)
        return [max(self.shape[axis] - starts[axis], 0) * is_inside for axis in self.axes] or [int(is_inside)]

    def _strides(self) -> tuple[int, ...]:
        return tuple(self.steps[axis] for axis in self.axes) or (1,)

    def box(self, core: Processor, starts: tuple[int, ...], counts: Counts) -> Box | None:
        """Of a tensor. None, and a finding, if it leaves it."""
        if min(starts, default=0) < 0 or any(map(int.__gt__, counts, self.room(starts))):
            last = dict(zip(self.axes, counts, strict=False))
            element = [start if start < 0 else start + last.get(axis, 1) - 1 for axis, start in enumerate(starts)]
            core.out_of_bounds(self.op.site, self.region.buffer, self.shape, element)
            return None
        return Box(sum(map(mul, starts, self.steps)), counts, self._strides())

    def span(self, owner: Processor, starts: tuple[int, ...], counts: Counts) -> Span:
        key = owner, starts, counts
        if key not in self._spans:
            if len(self._spans) >= MOST_PLANS:
                self._spans.clear()
            tile = Operand(owner, self.op, self.region, (0, starts, counts))
            self._spans[key] = Span(owner.chip, tile.strided(counts, self._strides()), tile.slot)
        return self._spans[key]


class Move:
    def __init__(self, core: Processor, op: Op, view: Callable[[Buffer], View]) -> None:
        assert op.source and op.target
        self.core, self.op, self.site = core, op, op.site
        self.source, self.target = source, target = [_Side(core, op, each, view) for each in (op.source, op.target)]
        self.dtype = numpy_dtype(op.target.dtype)
        self.in_vf = op.context.vector_function is not None
        self.is_dma = not self.in_vf and {source.memory, target.memory} == {Memory.GM, Memory.UB}
        self.transposes = bool(op.arguments.get("transpose")) and target.memory in CUBE_MEMORIES
        self.pads_rows = pads_rows(op) and self.is_dma and target.memory is Memory.UB
        self.zeroes_tail = bool(source.view) and not target.view and not self.is_dma
        self.padding = Origin(
            PADDING, op.site, op.target.buffer, cut=tuple(zip(source.shape[::-1], target.shape[::-1], strict=False))
        )

    def run(self, source: Position, target: Position, pad_value: Any, receiver: int | None) -> None:
        core = self.core
        steering = core.steer(self.site, "address", minds_padding=bool(self.target.view)) if core.seen else 0
        if pad_value is not None:
            core.pad_value = pad_value
        if self.op.arguments.get("unit_flag_ctrl"):  # the hardware then orders it with the products
            core.pipes.sync([("m", "fix")])
        for vector_id in self._vector_ids(receiver):
            taken, given = self._share(self.source, source, vector_id), self._share(self.target, target, vector_id)
            self._move(taken, given, vector_id, steering)
        if self.op.arguments.get("unit_flag_ctrl"):
            core.pipes.sync([("fix", "m")])

    def _vector_ids(self, receiver: int | None) -> Sequence[int | None]:
        """The Vector cores that it is done for."""
        if self.core.kind is Core.VECTOR:
            is_for_another = self.source.memory is Memory.L0C and receiver not in (None, self.core.vector_id)
            if is_for_another:
                self.core.passed_over[self.target.region.buffer] = self.site
            return () if is_for_another else (self.core.vector_id,)
        if self.target.memory is not Memory.UB:
            return (None,)
        return (0, 1) if self.op.name == "dual_copy" else (receiver or 0,)

    def _share(self, side: _Side, position: Position, vector_id: int | None) -> Position:
        """One Vector core's half of a side of `T.dual_copy` that the Cube core holds whole."""
        if self.op.name != "dual_copy" or side.memory not in CUBE_MEMORIES:
            return position
        axis, starts, extents = self.op.arguments["axis"], list(position[1]), list(position[2])
        extents[axis] //= 1 if side.region.form is Form.CORNER else 2
        starts[axis] += (vector_id or 0) * extents[axis]
        return 0, tuple(starts), tuple(extents)

    def _owner(self, side: _Side, vector_id: int | None) -> Processor:
        owner = self.core.neighbours.get(None if side.memory in CUBE_MEMORIES else vector_id)
        if owner is None:
            raise Unsupported(self.site, f"the core that holds `{side.region.buffer.name}` does not run")
        return owner

    def _turned(self, counts: Sequence[int]) -> Counts:
        return (*counts[:-2], *counts[:-3:-1]) if self.transposes else tuple(counts)

    def _counts(self, source: Position, target: Position) -> tuple[Counts, Counts]:
        """How much it takes from each axis of the source, and gives to each of the target."""
        taken = tuple(max(source[2][axis], 0) for axis in self.source.axes) or (1,)
        given = self._turned([max(target[2][axis], 0) for axis in self.target.axes] or (1,))
        if taken != given and prod(taken) == prod(given):
            return taken, self._turned(given)  # one shape is poured into another, and nothing is clipped
        if len(taken) != len(given) or (self.is_dma and taken != given):
            raise Unsupported(self.site, f"its sides hold {prod(taken):,} and {prod(given):,} elements")
        counts = tuple(map(min, taken, given))
        if self.source.view or self.target.view:
            counts = tuple(map(min, counts, self.source.room(source[1]), self._turned(self.target.room(target[1]))))
        return counts, self._turned(counts)

    def _move(self, source: Position, target: Position, vector_id: int | None, steering: int) -> None:
        core, (taken, given) = self.core, self._counts(source, target)
        if self.pads_rows or (self.zeroes_tail and prod(taken) < prod(source[2])):
            self._pad(self._owner(self.target, vector_id), target, given)
        if not prod(taken) or not (found := self._read(source[1], taken, vector_id)):
            return
        values, marks = found
        if self.transposes and len(taken) > 1:
            values, marks = values.swapaxes(-1, -2), None if marks is None else marks.swapaxes(-1, -2)
        values, marks = values.reshape(given), None if marks is None else marks.reshape(given)
        if steering:
            marks = merged(marks, np.full(given, steering, np.uint8))
        if values.dtype != self.dtype:
            values = cast(values, self.dtype)
            marks = core.result_marks(self.site, values, marks)
        if view := self.target.view:
            if box := self.target.box(core, target[1], given):
                view.tensor.store(core, self.site, box, values, marks, None if self.in_vf else self._fold())
        else:
            span = self._touched(self.target, target[1], given, vector_id)
            span.values[...] = values
            span.mark(marks)

    def _read(
        self, starts: tuple[int, ...], counts: Counts, vector_id: int | None
    ) -> tuple[Array, Array | None] | None:
        if view := self.source.view:
            box = self.source.box(self.core, starts, counts)
            return box and (box.get(view.data), view.tensor.note_load(self.core, self.site, box))
        span = self._touched(self.source, starts, counts, vector_id)
        return span.values, self._owner(self.source, vector_id).read_marks(span, self.site)

    def _touched(self, side: _Side, starts: tuple[int, ...], counts: Counts, vector_id: int | None) -> Span:
        owner = self._owner(side, vector_id)
        span = side.span(owner, starts, counts)
        reads, writes = (span.bits, 0) if side is self.source else (0, span.bits)
        if owner is self.core and (access := owner.pipes.access(self.site, self.op.pipe or "v", reads, writes)):
            owner.pipes.touch(access)
        return span

    def _pad(self, owner: Processor, target: Position, given: Counts) -> None:
        """Rows in UB are filled up to 32 bytes if that is asked for. Elsewhere, all that was clipped off is zero."""
        if self.pads_rows:
            counts = (*given[:-1], round_up(given[-1] * self.dtype.itemsize) // self.dtype.itemsize)
            value, origin = self.core.pad_value, self.padding._replace(kind=CHOSEN)
        else:
            counts, value, origin = tuple(target[2][axis] for axis in self.target.axes) or (1,), 0, self.padding
            if self.target.memory is Memory.L1:  # a matrix of a batch that is left out stays as it is
                counts = (*given[:-2], *counts[-2:])
        if value is None:
            raise Unsupported(self.site, "nothing has set the value that `data_select=True` pads with")
        span = self.target.span(owner, target[1], counts)
        span.values[...] = np.asarray(value).astype(self.dtype)
        span.mark(self.core.origins.mark(origin))
        self.core.seen = 0

    def _fold(self) -> np.ufunc | None:
        if not self.core.atomic:
            return None
        fold, dtype = self.core.atomic
        if dtype != self.dtype:
            raise Unsupported(self.site, f"`T.set_atomic` names {dtype}, so its result in {self.dtype} is not defined")
        return fold
