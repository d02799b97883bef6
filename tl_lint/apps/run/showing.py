"""`--show`: prints an on-chip buffer after a line."""

from __future__ import annotations

import numpy as np

from tl_lint.runtime.execution.results import Place, Watch
from tl_lint.runtime.steps import Array


class Shown:
    def __init__(self, buffer: str, line: int, block: int) -> None:
        self.watch = Watch(buffer, line, block, self._print)
        self.was_reached = False

    def _print(self, place: Place, values: Array, unwritten: Array) -> None:
        self.was_reached = True
        numbers = values if values.dtype.kind in "biuf" else values.astype(np.float32)
        legend = " (-- was never written)" if unwritten.any() else ""
        print(f"{self.watch.buffer} {values.dtype}{list(values.shape)} after line {self.watch.line}, {place}{legend}:")
        with np.printoptions(linewidth=120, suppress=True, precision=5):
            print(np.ma.masked_array(numbers, unwritten) if legend else numbers)
