"""Runs an operation's steps, and works out the marks of each result from those of its sources.

Padding counts only where it changes a value: zeros in a sum or a product, and the losers of a maximum, leave no mark.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from tl_lint.ir.kernel import Op
from tl_lint.runtime.execution.chip import Slot, Span
from tl_lint.runtime.execution.marks import (
    CHOSEN,
    RAISED,
    SPOILED,
    UNWRITTEN,
    has_padding,
    merged,
    padded,
    same,
    without_padding,
)
from tl_lint.runtime.execution.processor import Processor
from tl_lint.runtime.operations.dtypes import widen
from tl_lint.runtime.steps import (
    Array,
    Comparison,
    Elementwise,
    Gathering,
    Mixture,
    Product,
    Reduction,
    Selection,
    Step,
)

Marks = Sequence["Array | None"]
_NO_MARK = np.zeros((), np.uint8)


class Flow:
    """One step, bound to its operands."""

    def __init__(self, core: Processor, op: Op, step: Step, slots: Sequence[Slot]) -> None:
        self.core, self.op, self.step, self.run = core, op, step, step.run
        self.out, *self.sources = (self._span(each, slots) for each in (step.out, *_sources(step)))
        self.reads = 0
        for source in self.sources:
            self.reads |= source.bits
        self.bits = self.reads | self.out.bits

    def _span(self, array: Array, slots: Sequence[Slot]) -> Span:
        chip = self.core.chip
        address = chip.address_of(array)
        return Span(chip, array, None if address is None else chip.slot_at(address, slots) or slots[0])

    def __call__(self) -> None:
        core = self.core
        if core.chip.dirty & self.bits or type(self.step) is Gathering:
            self._run_with_marks()
        else:
            self.run()
            if core.seen:
                self.out.mark(core.result_marks(self.op.site, self.out.values, None))

    def _run_with_marks(self) -> None:
        core, site = self.core, self.op.site
        marks = [core.read_marks(source, site) for source in self.sources]
        if type(self.step) is Gathering or any(each is not None for each in marks):
            result = _RULES[type(self.step)](self, self.step, marks)
        else:
            self.run()
            result = None
        self.out.mark(core.result_marks(site, self.out.values, result))


def _sources(step: Step) -> Sequence[Array]:
    if isinstance(step, Reduction):
        return (step.source, step.out) if step.accumulates else (step.source,)
    if isinstance(step, Product):
        return (step.left, step.right, step.out) if step.accumulates else (step.left, step.right)
    if isinstance(step, Selection):
        return step.mask, step.chosen, step.otherwise
    if isinstance(step, Gathering):
        return (step.source,) if step.offsets is None else (step.source, step.offsets)
    return step.sources


def _or_none(marks: Array | None) -> Array:
    return _NO_MARK if marks is None else marks


def _is_zero(values: Array) -> Array:
    return np.asarray(widen(values) == 0)


def _elementwise(flow: Flow, step: Elementwise, marks: Marks) -> Array | None:
    result = _or_none(merged(*marks))
    sources = list(zip(step.sources, marks, strict=True))
    if step.kind == "mul":
        for values, own in sources:
            if np.count_nonzero(is_zero := _is_zero(values)):
                result = result * ~(is_zero & (_or_none(own) == 0))
    if not has_padding(result):
        step.run()
        return result
    tiles = [(values.copy(), own) for values, own in sources if values.ndim] if len(sources) > 1 else []
    step.run()
    for values, own in tiles if len(tiles) > 1 else ():
        is_unchanged = same(widen(values), widen(step.out)) & (_or_none(own) < CHOSEN)
        result = np.where(is_unchanged & padded(result), _or_none(own), result)
    return result * ((result < RAISED) | (result >= SPOILED)) if flow.op.spec.computes == "exp" else result


def _reduction(flow: Flow, step: Reduction, marks: Marks) -> Array | None:
    own, before = marks[0], marks[1] if step.accumulates else None
    if own is None:
        step.run()
        return before
    values, is_padding = widen(step.source), padded(own)
    if step.kind == "sum":
        counts = values != 0
    else:
        values = (values if step.kind == "max" else -values).astype(np.float64)
        best = np.where(is_padding, -np.inf, values).max(step.axis, keepdims=True)
        if step.accumulates:
            best = np.maximum(best, np.expand_dims(widen(step.out) * (1 if step.kind == "max" else -1), step.axis))
        counts = values > best
    step.run()
    changed = np.asarray(without_padding(own, ~counts).max(step.axis))
    changed = flow.core.origins.spoil(changed, RAISED if step.kind == "max" else SPOILED, flow.op.site)
    # A row of nothing but padding gives padding.
    only_padding = is_padding.all(step.axis) & ((_or_none(before) != 0) | (not step.accumulates))
    return merged(np.where(only_padding, own.max(step.axis), changed), before)


def _product(flow: Flow, step: Product, marks: Marks) -> Array | None:
    left, right, before = marks[0], marks[1], marks[2] if step.accumulates else None
    rows = _lines(flow, step.left, left, step.right, right, None if before is None else before.min(1), step.accumulates)
    columns = _lines(
        flow,
        step.right.T,
        None if right is None else right.T,
        step.left.T,
        None if left is None else left.T,
        None if before is None else before.min(0),
        step.accumulates,
    )
    step.run()
    return merged(None if rows is None else rows[:, None], columns, before)


def _lines(
    flow: Flow, values: Array, own: Array | None, other: Array, others: Array | None, before: Array | None, adds: bool
) -> Array | None:
    """The mark that each row of the left factor gives its row of the result."""
    if own is None:
        return None
    meets_something = (~_is_zero(other) | (_or_none(others) >= UNWRITTEN)).any(1)
    changed = (without_padding(own, _is_zero(values)) * meets_something).max(1)
    only_padding = padded(own).all(1) & ((_or_none(before) != 0) | (not adds))
    changed = flow.core.origins.spoil(changed * ~only_padding, SPOILED, flow.op.site)
    return np.where(only_padding, own.max(1), changed)


def _comparison(_: Flow, step: Comparison, marks: Marks) -> Array | None:
    """A byte has one mark for its eight lanes: the mildest, so that data is never blamed."""
    step.run()
    lanes = np.broadcast_to(_or_none(merged(*marks)), (max(each.size for each in step.sources),))
    return np.minimum.reduceat(lanes, np.arange(0, lanes.size, 8))


def _selection(_: Flow, step: Selection, marks: Marks) -> Array | None:
    mask, chosen, otherwise = marks
    size, is_packed = step.out.size, step.mask.dtype != bool
    bits = np.resize(np.unpackbits(step.mask, bitorder="little"), size) if is_packed else step.mask.copy()
    step.run()
    picked = np.where(bits, _or_none(chosen), _or_none(otherwise))
    return merged(picked, None if mask is None else np.resize(mask.repeat(8 if is_packed else 1), size))


def _gathering(flow: Flow, step: Gathering, marks: Marks) -> Array | None:
    places, steering = step.places(), marks[1] if len(marks) > 1 else None
    if steering is not None:
        fits = places.size % steering.size == 0
        steering = steering.ravel().repeat(places.size // steering.size).reshape(places.shape) if fits else None
    outside = places[((places < 0) | (places >= step.source.size)) & (_or_none(steering) == 0)]
    if outside.size and (slot := flow.sources[0].slot):
        flow.core.out_of_bounds(flow.op.site, slot.buffer, slot.shape, slot.element(int(outside[0])))
    step.run()
    return merged(None if marks[0] is None else marks[0].take(places, mode="clip"), steering)


def _mixture(_: Flow, step: Mixture, marks: Marks) -> Array | None:
    """Only a source with no data in it is sure to reach the result."""
    step.run()
    return merged(*(np.asarray(each.min()) for each in marks if each is not None))


_RULES: dict[type[Step], Callable[[Flow, Any, Marks], Array | None]] = {
    Elementwise: _elementwise,
    Reduction: _reduction,
    Product: _product,
    Comparison: _comparison,
    Selection: _selection,
    Gathering: _gathering,
    Mixture: _mixture,
}
