"""A progress bar that appears on a terminal once a run has taken a while, and leaves no trace."""

import math
import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_DELAY_SECONDS = 0.5
_INTERVAL_SECONDS = 0.1
_BAR_WIDTH = 20
_ERASE_LINE = "\r\x1b[K"


@contextmanager
def progress_bar(*, enabled: bool = True) -> Iterator[Callable[[int, int], None] | None]:
    with _bar("Checking", enabled) as draw:
        yield (lambda done, total: draw(done / total, f"{done:,}/{total:,}")) if draw else None


@contextmanager
def estimating_bar(label: str) -> Iterator[Callable[[float], None] | None]:
    """For work that knows only the share that is done."""
    start = time.monotonic()

    def estimate(share: float) -> str:
        seconds = math.ceil((time.monotonic() - start) * (1 - share) / share) if share else None
        return "" if seconds is None else f"{share:.0%}, about {seconds // 60}:{seconds % 60:02} left"

    with _bar(label, True) as draw:
        yield (lambda share: draw(share, estimate(share))) if draw else None


@contextmanager
def _bar(label: str, enabled: bool) -> Iterator[Callable[[float, str], None] | None]:
    if not enabled or not sys.stderr.isatty() or os.environ.get("TERM") == "dumb":
        yield None
        return
    due, drawn = time.monotonic() + _DELAY_SECONDS, False

    def draw(share: float, detail: str) -> None:
        nonlocal due, drawn
        if time.monotonic() >= due:
            due, drawn = time.monotonic() + _INTERVAL_SECONDS, True
            bar = "#" * int(_BAR_WIDTH * share)
            print(f"{_ERASE_LINE}{label} [{bar:<{_BAR_WIDTH}}] {detail}", end="", file=sys.stderr, flush=True)

    try:
        yield draw
    finally:
        if drawn:
            print(_ERASE_LINE, end="", file=sys.stderr, flush=True)
