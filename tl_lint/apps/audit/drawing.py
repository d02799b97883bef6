"""Draws each buffer's place in its memory, and its lifetime."""

from functools import partial

from rich.table import Table

from tl_lint.apps.audit.layout import Layout, Slot
from tl_lint.apps.audit.record import Audit, Fill
from tl_lint.apps.audit.terminal import Cell, Page, remark, table
from tl_lint.base.wording import listed
from tl_lint.targets.hardware import Memory

_BAR_LENGTH = 32
_NAMED = 3


def draw_layout(page: Page, audit: Audit) -> None:
    for memory, layout in audit.layouts().items():
        fill = audit.usage[memory]
        drawing = page.widest_bars(_BAR_LENGTH, partial(_drawing, page, memory, layout, fill))
        page.paragraph(drawing, *map(remark, _captions(layout, fill)))


def _drawing(page: Page, memory: Memory, layout: Layout, fill: Fill, length: int) -> Table:
    top = max(fill.capacity, *(slot.start + slot.size for slot in layout.slots))
    length *= length > 1  # one cell shows no place
    rows: list[list[Cell]] = []
    for slot in layout.slots:
        end = slot.start + slot.size
        is_outside = fill.fits is False and end > fill.capacity
        colour = "red" if is_outside else "cyan" if slot.counts else "blue"
        name = slot.name + " *" * (slot.counts and _has_peak(layout)) + " !" * is_outside
        row: list[Cell] = [name, f"{slot.size:,}", f"{slot.start:,}"]
        row.append(page.stretch(slot.start / top, end / top, length, colour))
        row += [_lines(*slot.life.lines), page.stretch(*slot.life.shares, length, colour)] if slot.life else ["", ""]
        rows.append(row)
    return table((f"In {memory.label}", "Bytes", "Offset", "Place", "Lines", "Alive"), rows, (1, 2))


def _lines(first: int, last: int) -> str:
    return f"{first}" if first == last else f"{first}-{last}"


def _has_peak(layout: Layout) -> bool:
    return not all(slot.counts for slot in layout.slots)


def _captions(layout: Layout, fill: Fill) -> list[str]:
    captions = []
    if _has_peak(layout):
        captions.append(f"* is alive at the peak of {fill.needed:,} bytes. Only those count.")
    if fill.fits is False and any(slot.start + slot.size > fill.capacity for slot in layout.slots):
        largest = sorted((slot for slot in layout.slots if slot.counts), key=lambda slot: -slot.size)[:_NAMED]
        names = listed(slot.name for slot in largest)
        captions.append(f"! ends past {fill.capacity:,}. Take {fill.needed - fill.capacity:,} bytes from {names}.")
    if layout.reuses is False and (peak := _peak(layout.slots)) < fill.needed:
        captions.append(f"Memory planning is off. At most {peak:,} bytes are alive at once.")
    return captions + ["Buffers of unknown size are left out."] * (not fill.is_complete)


def _peak(slots: list[Slot]) -> int:
    lives = [(*slot.life.shares, slot.size) for slot in slots if slot.life]
    return max(sum(size for first, last, size in lives if first <= moment < last) for moment, _, _ in lives)
