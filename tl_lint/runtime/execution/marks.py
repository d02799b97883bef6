"""What the shadow of an element says: 0 for data, and else a byte that names where a doubtful value came from.

A greater mark is a graver one, so the mark of a result is the maximum of its sources' marks.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from tl_lint.base.source import Site
from tl_lint.ir.buffers import Buffer
from tl_lint.runtime.execution.results import Place
from tl_lint.runtime.steps import Array

# The first mark of each kind.
OVERFLOWED = 1  # NumPy has just raised a floating-point flag; never stored
NON_FINITE = 2  # NaN or infinity that an operation made
CHOSEN = 48  # padding with the author's `pad_value`
PADDING = 64  # padding by default
RAISED = 104  # a maximum that padding won: harmless as the shift of an exponential
SPOILED = 120  # any other result that padding changed
UNWRITTEN = 160  # read from memory that nothing had written
FRESH = 255  # such memory itself
_KINDS = (NON_FINITE, CHOSEN, PADDING, RAISED, SPOILED, UNWRITTEN, FRESH)
_IS_PADDING = bytes(CHOSEN <= mark < UNWRITTEN for mark in range(256))


class Origin(NamedTuple):
    kind: int
    site: Site
    buffer: Buffer | None = None
    through: Site | None = None  # the operation whose result padding changed
    cut: tuple[tuple[int, int], ...] = ()  # of padding: the size of the tensor and of the tile, last axis first
    is_partial: bool = False  # other elements of the buffer had been written
    passed_over: Site | None = None  # a copy into the buffer that went to the other Vector core alone


class Origins:
    """The marks of one launch."""

    def __init__(self) -> None:
        self.known: dict[int, Origin] = {}
        self.places: dict[int, Place] = {}  # where each `NON_FINITE` mark was first made
        self._marks: dict[Origin, int] = {}

    def mark(self, origin: Origin) -> int:
        """Once a kind has run out of marks, its last one is shared."""
        if origin not in self._marks:
            marks = range(origin.kind, _KINDS[_KINDS.index(origin.kind) + 1])
            self._marks[origin] = mark = next((each for each in marks if each not in self.known), marks[-1])
            self.known.setdefault(mark, origin)
        return self._marks[origin]

    def spoil(self, marks: Array, kind: int, site: Site) -> Array:
        """The marks of results that lanes with these marks have changed."""
        is_padding = (marks >= CHOSEN) & (marks < RAISED)
        if not is_padding.any():
            return marks
        padding = self.known[int(marks[is_padding].max())]
        return np.where(is_padding, np.uint8(self.mark(padding._replace(kind=kind, through=site))), marks)


def merged(*marks: Array | None) -> Array | None:
    result = None
    for each in marks:
        if each is not None:
            result = each if result is None else np.maximum(result, each)
    return result


def same(first: Any, second: Any) -> Any:
    """As `==`, but NaN is the same as NaN."""
    return (first == second) | ((first != first) & (second != second))


def padded(marks: Array) -> Array:
    return (marks >= CHOSEN) & (marks < UNWRITTEN)


def has_padding(marks: Array) -> bool:
    """Through bytes, which is quicker than NumPy on a small tile."""
    return 1 in marks.tobytes().translate(_IS_PADDING)


def without_padding(marks: Array, where: Array) -> Array:
    return np.asarray(marks * ~(where & padded(marks)))


def still_non_finite(marks: Array, values: Array) -> Array:
    """NaN or infinity that has led to a finite value is forgotten."""
    is_suspect = marks - np.uint8(1) < CHOSEN - 1
    return np.asarray(marks * ~(is_suspect & np.isfinite(values))) if is_suspect.any() else marks
