"""An audit for reading on a terminal."""

from __future__ import annotations

from functools import partial

from rich.table import Table
from rich.text import Text

from tl_lint.analysis.cost.summary import Cost
from tl_lint.apps.audit.drawing import draw_layout
from tl_lint.apps.audit.record import Audit, Fill
from tl_lint.apps.audit.terminal import Cell, Page, remark, table
from tl_lint.apps.audit.wording import UNKNOWN, cost_phrases, missing_sizes, number, percent, setting, title
from tl_lint.ir.symbolic import Index
from tl_lint.readers.host.places import sizes_text

_BAR_LENGTH = 30


def show_audit(page: Page, audit: Audit, *, layout: bool) -> None:
    page.heading(title(audit), setting(audit))
    if audit.tensors:
        rows = [(each.name, _shape(each.shape), each.dtype or UNKNOWN) for each in audit.tensors]
        page.paragraph(table(("Tensor", "Shape", "Dtype"), rows))
    if audit.on_chip:
        buffers = [
            (
                each.name,
                each.memory.label if each.memory else UNKNOWN,
                _shape(each.shape),
                each.dtype or UNKNOWN,
                number(each.size),
                "" if each.offset is None else number(each.offset),
            )
            for each in audit.on_chip
        ]
        page.paragraph(table(("Buffer", "Memory", "Shape", "Dtype", "Bytes", "Offset"), buffers, (4, 5)))
    if audit.usage:
        page.paragraph(page.widest_bars(_BAR_LENGTH, partial(_memories, page, audit)))
    if layout:
        draw_layout(page, audit)
    if audit.cost:
        page.paragraph(table(("Cost of one launch", ""), _cost_rows(audit.cost, audit.faults)))
    if hint := missing_sizes(audit):
        page.paragraph(remark(hint))


def _shape(shape: tuple[Index, ...] | None) -> str:
    return UNKNOWN if shape is None else sizes_text(shape)


def _memories(page: Page, audit: Audit, length: int) -> Table:
    bars = [(memory.label, page.bar(fill, length), *_amounts(fill)) for memory, fill in audit.usage.items()]
    return table(("Memory", "", "Used", "Bytes", "Capacity", ""), bars, (2, 3, 4))


def _amounts(fill: Fill) -> tuple[str, str, str, Text]:
    excess = fill.needed - fill.capacity
    if fill.fits is False:
        note = Text(f"{excess:,} over", "bold red")
    else:
        note = Text(f"{excess:,} reserved" if excess > 0 and fill.fits else "", "yellow")
    if not fill.is_complete and not fill.needed:
        return "", UNKNOWN, f"{fill.capacity:,}", note
    prefix = "" if fill.is_complete else "at least "
    return percent(fill), f"{prefix}{fill.needed:,}", f"{fill.capacity:,}", note


def _cost_rows(cost: Cost, faults: list[str]) -> list[tuple[str, Cell]]:
    phrases = cost_phrases(cost)
    return [
        ("GM passes", phrases.gm_passes),
        ("DMA transactions", phrases.dma_transactions),
        ("Average DMA bytes", phrases.average_dma_bytes),
        ("GM scalar accesses", phrases.gm_scalar_accesses),
        ("Div/mod per element", phrases.div_mod_per_element),
        ("Blocks", str(cost.blocks)),
        ("Active cores", phrases.active_cores),
        ("Serial tasks per core", phrases.serial_tasks_per_core),
        *(("Slow", Text(fault, "bold red")) for fault in faults),
    ]
