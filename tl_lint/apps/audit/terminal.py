"""Tables and bars that fit the terminal."""

from __future__ import annotations

import shutil
import sys
from collections.abc import Callable, Collection, Sequence
from math import ceil

from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from tl_lint.apps.audit.record import Fill
from tl_lint.apps.output.text import wants_colour
from tl_lint.base.wording import printable

Cell = str | Text

_PIPE_WIDTH, _PROSE_WIDTH, _UNBOUNDED = 160, 118, 1 << 16
_INDENT = 2
_GAUGE = " ▁▂▃▄▅▆▇█"  # one cell that stands for a bar, in a narrow terminal
_NEARLY_FULL = 0.9


class Page:
    """Text that is built up, and printed once. Users' words reach it as `Text`, never as markup."""

    def __init__(self) -> None:
        width = shutil.get_terminal_size().columns if sys.stdout.isatty() else _PIPE_WIDTH
        self._console = Console(width=width, highlight=False, color_system="standard" if wants_colour() else None)
        self._full, self._empty = "█░" if self._console.encoding.startswith("utf") else "#."
        self._lines: list[str] = []
        self._room = width - _INDENT

    def __str__(self) -> str:
        return "".join(f"{line.rstrip()}\n" for line in self._lines)

    def heading(self, title: str, subtitle: str) -> None:
        self._lines += [""] * bool(self._lines)
        self._print(Text(printable(title), "bold"), _UNBOUNDED)
        self._print(Text(printable(f"  {subtitle}"), "dim"), _UNBOUNDED)  # a path stays in one piece

    def paragraph(self, *parts: RenderableType) -> None:
        self._lines.append("")
        for part in parts:
            needed = part.width if isinstance(part, Table) else None
            self._print(Padding(part, (0, 0, 0, _INDENT), expand=False), needed or min(self._room, _PROSE_WIDTH))

    def _print(self, part: RenderableType, width: int) -> None:
        self._console.width = width + _INDENT
        with self._console.capture() as capture:
            self._console.print(part)
        self._lines += capture.get().splitlines()

    def widest_bars(self, most: int, build: Callable[[int], Table]) -> Table:
        """What `build` makes for the longest bars that fit. Length 1 is a gauge, and 0 asks for the narrowest table.

        That one may overrun the terminal, which is better than a number folded in two.
        """
        unbounded = self._console.options.update_width(_UNBOUNDED)
        for length in (*range(most, 2, -1), 1, 0):
            built = build(length)
            built.width = self._console.measure(built, options=unbounded).maximum
            if built.width <= self._room:
                break
        return built

    def stretch(self, start: float, end: float, length: int, style: str) -> Text:
        """A bar that is filled between two shares of its length. What is not empty takes at least one cell."""
        first = min(round(start * length), length - 1)
        last = min(max(round(end * length), first + (end > start)), length)
        before, after = self._empty * first, self._empty * (length - last)
        return (
            Text.assemble((before, "dim"), (self._full * (last - first), style), (after, "dim")) if length else Text()
        )

    def bar(self, fill: Fill, length: int) -> Text:
        share = fill.needed / fill.capacity
        colour = "red" if fill.fits is False else "yellow" if share > _NEARLY_FULL else "green"
        if length <= 1 and self._full != "#":
            return Text(_GAUGE[min(ceil(share * 8), 8)], colour)
        return self.stretch(0, min(share, 1), length * (length > 1), colour)


def table(headers: Sequence[str], rows: Sequence[Sequence[Cell]], numeric: Collection[int] = ()) -> Table:
    """A column with nothing in it is left out."""
    shown = [at for at in range(len(headers)) if any(row[at] for row in rows)]
    built = Table(box=None, pad_edge=False, header_style="bold cyan")
    for at in shown:
        built.add_column(Text(printable(headers[at])), justify="right" if at in numeric else "left", overflow="fold")
    for row in rows:
        built.add_row(*(cell if isinstance(cell := row[at], Text) else Text(printable(cell)) for at in shown))
    return built


def remark(text: str, style: str = "dim") -> Text:
    return Text(printable(text), style)
