"""An audit for reading on a terminal."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Sequence

from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from tl_lint.analysis.cost.summary import Cost
from tl_lint.apps.audit.record import Audit, Fill
from tl_lint.apps.audit.wording import UNKNOWN, cost_phrases, location, number, title
from tl_lint.apps.output.text import display_path, wants_colour
from tl_lint.base.wording import printable
from tl_lint.ir.symbolic import Index
from tl_lint.readers.host.places import sizes_text

_BAR_WIDTH = 30
_PIPE_WIDTH = 160
_NEARLY_FULL = 0.9


def render_tables(audits: Sequence[Audit]) -> str:
    width = None if sys.stdout.isatty() else _PIPE_WIDTH
    console = Console(width=width, highlight=False, color_system="standard" if wants_colour() else None)
    with console.capture() as capture:
        for audit in audits:
            console.print(Text(printable(title(audit)), "bold"), soft_wrap=True)
            console.print(Text(printable(f"  {_setting(audit)}"), "dim"), soft_wrap=True)
            for part in _parts(audit, plain=not console.encoding.startswith("utf")):
                console.print(Padding(part, (1, 0, 0, 2), expand=False))
            console.print()
    return "".join(f"{line.rstrip()}\n" for line in capture.get().splitlines())


def _setting(audit: Audit) -> str:
    parts = [location(audit)]
    if call := audit.called_at:
        parts.append(f"called at {display_path(call.source.path)}:{call.line}")
    if audit.cost:
        parts.append(f"{audit.target or 'any target'} on {audit.platform or 'any platform'}")
    else:
        parts.append(f"{audit.dialect}, whose memory and cost are not modelled")
    return ", ".join(parts)


def _table(headers: Sequence[str], rows: Sequence[Sequence[str | Text]], numeric: Sequence[int] = ()) -> Table:
    table = Table(box=None, pad_edge=False, header_style="bold cyan")
    for position, header in enumerate(headers):
        table.add_column(header, justify="right" if position in numeric else "left", overflow="fold")
    for row in rows:
        table.add_row(*(cell if isinstance(cell, Text) else Text(printable(cell)) for cell in row))
    return table


def _shape(shape: tuple[Index, ...] | None) -> str:
    return UNKNOWN if shape is None else sizes_text(shape)


def _parts(audit: Audit, *, plain: bool) -> Iterator[RenderableType]:
    if audit.tensors:
        rows = [(each.name, _shape(each.shape), each.dtype or UNKNOWN) for each in audit.tensors]
        yield _table(("Tensor", "Shape", "Dtype"), rows)
    if audit.on_chip:
        has_offsets = any(each.offset is not None for each in audit.on_chip)
        buffers = [
            [each.name, each.memory.label if each.memory else UNKNOWN, _shape(each.shape), each.dtype or UNKNOWN]
            + [number(value) for value in (each.size, each.offset)[: 1 + has_offsets]]
            for each in audit.on_chip
        ]
        yield _table(("Buffer", "Memory", "Shape", "Dtype", "Bytes", "Offset")[: 5 + has_offsets], buffers, (4, 5))
    if audit.usage:
        bars = [(memory.label, _bar(fill, plain), *_amounts(fill)) for memory, fill in audit.usage.items()]
        yield _table(("Memory", "", "Used", "Bytes", "Capacity", ""), bars, (2, 3, 4))
    if audit.cost:
        yield _table(("Cost of one launch", ""), _cost_rows(audit.cost, audit.faults))


def _bar(fill: Fill, plain: bool) -> Text:
    share = fill.needed / fill.capacity
    filled = min(max(round(share * _BAR_WIDTH), fill.needed > 0), _BAR_WIDTH)
    colour = "red" if share > 1 else "yellow" if share > _NEARLY_FULL else "green"
    full, empty = ("#", ".") if plain else ("█", "░")
    return Text.assemble((full * filled, colour), (empty * (_BAR_WIDTH - filled), "dim"))


def _amounts(fill: Fill) -> tuple[str, str, str, Text]:
    excess = fill.needed - fill.capacity
    remark = Text(f"{excess:,} over", "bold red") if excess > 0 else Text()
    if not fill.is_complete and not fill.needed:
        return "", UNKNOWN, f"{fill.capacity:,}", remark
    prefix = "" if fill.is_complete else "at least "
    return f"{fill.needed / fill.capacity:.0%}", f"{prefix}{fill.needed:,}", f"{fill.capacity:,}", remark


def _cost_rows(cost: Cost, faults: list[str]) -> list[tuple[str, str | Text]]:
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
