"""A progress bar that appears on a terminal once a run has taken a while, and leaves no trace."""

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
    if not enabled or not sys.stderr.isatty() or os.environ.get("TERM") == "dumb":
        yield None
        return
    due, drawn = time.monotonic() + _DELAY_SECONDS, False

    def show(done: int, total: int) -> None:
        nonlocal due, drawn
        if time.monotonic() >= due:
            due, drawn = time.monotonic() + _INTERVAL_SECONDS, True
            bar = "#" * (_BAR_WIDTH * done // total)
            print(
                f"{_ERASE_LINE}Checking [{bar:<{_BAR_WIDTH}}] {done:,}/{total:,}", end="", file=sys.stderr, flush=True
            )

    try:
        yield show
    finally:
        if drawn:
            print(_ERASE_LINE, end="", file=sys.stderr, flush=True)
