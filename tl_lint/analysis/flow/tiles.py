"""Tiles of lanes. A lane is one byte, the number of its content, so that whole tiles go through `bytes` at once."""

from collections.abc import Callable, Sequence
from math import prod
from typing import NamedTuple, TypeAlias

from tl_lint.analysis.flow.accesses import Axes
from tl_lint.analysis.flow.contents import UNKNOWN, Content

Tile: TypeAlias = "int | bytes"  # an int stands for a tile with that number in every lane

_NUMBERS = 256


class Window(NamedTuple):
    """Lanes of a buffer, in order."""

    offset: int
    axes: Axes

    @property
    def size(self) -> int:
        return prod([count for count, _ in self.axes])

    def lies_within(self, size: int) -> bool:
        low = high = self.offset
        for count, stride in self.axes:
            if count < 1:
                return False
            low, high = low + (count - 1) * min(stride, 0), high + (count - 1) * max(stride, 0)
        return low >= 0 and high < size


def _joined(axes: Axes) -> Axes:
    joined: list[tuple[int, int]] = []
    for count, stride in axes:
        if joined and joined[-1][1] == count * stride:
            joined[-1] = (joined[-1][0] * count, stride)
        elif count != 1:
            joined.append((count, stride))
    return tuple(joined) or ((1, 1),)


def _runs(window: Window) -> tuple[list[int], int, int]:
    """Where each run along its last axis starts, with their length and stride."""
    *outer, (length, step) = _joined(window.axes)
    if step < 0:
        outer, length, step = [*outer, (length, step)], 1, 1
    starts = [window.offset]
    for count, stride in outer:
        starts = [start + at * stride for start in starts for at in range(count)]
    return starts, length, step


def simplified(lanes: bytes) -> Tile:
    return lanes[0] if lanes == lanes[:1] * len(lanes) else lanes


def spelt_out(tile: Tile, size: int) -> bytes:
    return bytes([tile]) * size if isinstance(tile, int) else tile


def take(tile: Tile, window: Window) -> Tile:
    if isinstance(tile, int):
        return tile
    starts, length, step = _runs(window)
    if not step:
        return simplified(b"".join([tile[start : start + 1] * length for start in starts]))
    return simplified(b"".join([tile[start : start + length * step : step] for start in starts]))


def put(tile: Tile, size: int, window: Window, part: Tile) -> Tile:
    if isinstance(part, int) and (part == tile or window.size == size):
        return part
    lanes, new = bytearray(spelt_out(tile, size)), spelt_out(part, window.size)
    starts, length, step = _runs(window)
    for at, start in enumerate(starts):
        lanes[start : start + length * step : step] = new[at * length : (at + 1) * length]
    return simplified(bytes(lanes))


def rows_of(tile: Tile, rows: int, columns: int, is_transposed: bool = False) -> list[bytes]:
    """Of a tile that is stored as `columns` x `rows` if it is transposed."""
    lanes = spelt_out(tile, rows * columns)
    if is_transposed:
        return [lanes[row::rows] for row in range(rows)]
    return [lanes[row * columns : (row + 1) * columns] for row in range(rows)]


class Palette:
    """Numbers the contents. Once it is full, new ones count as unknown, which is number 0."""

    def __init__(self) -> None:
        self.contents = [UNKNOWN]
        self._numbers = {UNKNOWN: 0}

    def number(self, content: Content) -> int:
        if content not in self._numbers and len(self.contents) < _NUMBERS:
            self._numbers[content] = len(self.contents)
            self.contents.append(content)
        return self._numbers.get(content, 0)

    def numbers_in(self, tile: Tile) -> list[int]:
        return [tile] if isinstance(tile, int) else [each for each in range(len(self.contents)) if each in tile]

    def contents_of(self, tile: Tile) -> list[Content]:
        return [self.contents[number] for number in self.numbers_in(tile)]

    def combine(self, function: Callable[[Sequence[Content]], Content], tiles: Sequence[Tile]) -> Tile:
        """`function` of the tiles' contents, lane by lane."""
        uniform = [self.contents[tile] for tile in tiles if isinstance(tile, int)]
        if len(uniform) == len(tiles):
            return self.number(function(uniform))
        cases: list[tuple[tuple[Content, ...], int]] = [((), -1)]  # each with a mask of the lanes that have them
        size = 0
        for tile in tiles:
            if isinstance(tile, int):
                cases = [((*contents, self.contents[tile]), lanes) for contents, lanes in cases]
                continue
            size = len(tile)
            masks = [(self.contents[number], _lanes_with(tile, number)) for number in self.numbers_in(tile)]
            cases = [((*some, one), both) for some, lanes in cases for one, mask in masks if (both := lanes & mask)]
        numbers = [self.number(function(contents)) for contents, _ in cases]
        if len(set(numbers)) == 1:
            return numbers[0]
        return sum(lanes * number for number, (_, lanes) in zip(numbers, cases, strict=True)).to_bytes(size, "little")


def _lanes_with(tile: bytes, number: int) -> int:
    """A 1 in the byte of each."""
    return int.from_bytes(tile.translate(bytes(number) + b"\1" + bytes(_NUMBERS - 1 - number)), "little")
