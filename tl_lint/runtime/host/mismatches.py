"""Says where a kernel's output differs from what the script expects, and what stored those elements."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from math import prod
from typing import Any, NamedTuple

import numpy as np
import torch

from tl_lint.base.source import Site
from tl_lint.base.wording import counted, listed
from tl_lint.readers.torch.comparisons import COMPARERS, Outcome
from tl_lint.readers.torch.operations import CAST_METHODS
from tl_lint.runtime.execution.results import Place, Stores
from tl_lint.runtime.host.devices import notes_of
from tl_lint.runtime.steps import Array

_KEEP_PLACES = frozenset({"cpu", "to", "type", "type_as", "clone", "contiguous", *CAST_METHODS})
_MOVE_ELEMENTS = frozenset({"__getitem__", "reshape", "flatten", "ravel"})
_SUBTRACTIONS = frozenset({"sub", "subtract", "__sub__", "__rsub__"})
_CHUNK = 1 << 20  # elements that are compared at a time
_MAP_ROWS, _MAP_COLUMNS = 16, 64
_MOST_LISTED = 4


class Output(NamedTuple):
    """A tensor parameter, after a launch."""

    kernel: str
    name: str
    shape: tuple[int, ...]
    dtype: torch.dtype
    stores: Stores


class Origin(NamedTuple):
    """`indexes` gives, for each element of a block of memory, its flat index in the output, or -1."""

    output: Output
    element_size: int
    indexes: Callable[[], torch.Tensor]

    @classmethod
    def of(cls, tensor: torch.Tensor, output: Output) -> Origin:
        start, size = int(tensor.storage_offset()), min(tensor.numel(), prod(output.shape))
        after = tensor.untyped_storage().nbytes() // tensor.element_size() - start - size
        pad = torch.nn.functional.pad
        return cls(output, tensor.element_size(), lambda: pad(torch.arange(size), (start, after), value=-1))

    def seen_through(self, tensor: torch.Tensor) -> Callable[[], torch.Tensor]:
        layout = tensor.shape, tensor.stride(), tensor.storage_offset()
        return lambda: self.indexes().as_strided(*layout)


class Mismatch(NamedTuple):
    site: Site  # the comparison
    output: Output
    indexes: Callable[[], torch.Tensor]
    wrong: torch.Tensor  # in the shape that was compared
    first: tuple[float, float]  # the value, and the expected one
    assumed_tolerance: float | None  # for a check written by hand, whose own is not known

    @property
    def share(self) -> float:
        return float(self.wrong.count_nonzero() / self.wrong.numel())


class Explanation(NamedTuple):
    site: Site
    sentences: list[str]
    stored_at: list[Site]
    picture: list[str]


def _origin(value: object) -> Origin | None:
    origin: Origin | None = notes_of(value).origin if isinstance(value, torch.Tensor) else None
    return (
        origin if origin and isinstance(value, torch.Tensor) and origin.element_size == value.element_size() else None
    )


class Mismatches:
    """Follows outputs through copies and casts to their comparisons. It keeps the worst mismatch of each line."""

    def __init__(self, locate: Callable[[], Site | None]) -> None:
        self._locate = locate  # gives None where a failure is expected
        self._worst: dict[object, Mismatch] = {}

    def observe(
        self, name: str, function: Any, args: Sequence[Any], keywords: Mapping[str, Any], result: object
    ) -> None:
        if name in _KEEP_PLACES or name in _MOVE_ELEMENTS:
            if args and isinstance(result, torch.Tensor) and (origin := _origin(args[0])):
                move = (lambda each: each) if name in _KEEP_PLACES else _moving(function, args[1:], keywords)
                _follow(origin, args[0], result, move)
        elif name in _SUBTRACTIONS and len(args) == 2:
            self.compare(args[0], args[1], None)
        elif name in COMPARERS and len(args) >= 2 and (COMPARERS[name].outcome is Outcome.MASK or result is False):
            comparer = COMPARERS[name]
            given = dict(zip(comparer.positional, args[2:], strict=False)) | dict(keywords)
            rtol, atol = comparer.defaults or (None, None)
            tolerances = given.get("rtol", rtol), given.get("atol", atol)
            self.compare(args[0], args[1], tolerances, is_verdict=comparer.outcome is not Outcome.MASK)

    def compare(
        self, first: object, second: object, tolerances: tuple[Any, Any] | None, is_verdict: bool = True
    ) -> None:
        actual, expected = (first, second) if _origin(first) else (second, first)
        origin = _origin(actual)
        if not (origin and isinstance(actual, torch.Tensor) and isinstance(expected, torch.Tensor)):
            return
        if actual.shape != expected.shape or (tolerances is None and _origin(expected)):
            return
        assumed = None if tolerances and is_verdict else _loose_tolerance(origin.output.dtype)
        rtol, atol = tolerances or (assumed, assumed)
        wrong = _differing(actual.detach(), expected.detach(), rtol or 0, atol or 0)
        if not wrong.any() or not (site := self._locate()):
            return
        at = tuple(map(int, np.unravel_index(int(wrong.numpy().argmax()), wrong.shape)))
        values = actual[at].item(), expected[at].item()
        mismatch = Mismatch(site, origin.output, origin.seen_through(actual), wrong, values, assumed)
        if site.node not in self._worst or mismatch.share > self._worst[site.node].share:
            self._worst[site.node] = mismatch

    def explanations(self, script_failed: bool) -> list[Explanation]:
        """A check written by hand gives no verdict of its own, so it counts only if nothing else explains a failure."""
        certain = [each for each in self._worst.values() if each.assumed_tolerance is None]
        return list(map(_explain, certain or (self._worst.values() if script_failed else ())))


def _moving(function: Any, args: Sequence[Any], keywords: Mapping[str, Any]) -> Callable[[torch.Tensor], torch.Tensor]:
    return lambda indexes: function(indexes, *args, **keywords)


def _follow(
    origin: Origin, source: torch.Tensor, result: torch.Tensor, move: Callable[[torch.Tensor], torch.Tensor]
) -> None:
    notes = notes_of(result)
    if notes.origin is not None:  # a view
        return
    before, shape, strides = origin.seen_through(source), result.shape, result.stride()

    def indexes() -> torch.Tensor:
        laid_out = torch.empty_strided(shape, strides, dtype=torch.int64).copy_(move(before()))
        return laid_out.as_strided((prod(shape),), (1,))

    notes.origin = Origin(origin.output, result.element_size(), indexes)


def _loose_tolerance(dtype: torch.dtype) -> float:
    return 0 if not dtype.is_floating_point else 1e-2 if dtype.itemsize <= 2 else 1e-3


def _differing(actual: torch.Tensor, expected: torch.Tensor, rtol: float, atol: float) -> torch.Tensor:
    is_single = actual.is_floating_point() and torch.float64 not in (actual.dtype, expected.dtype)
    wide = torch.float32 if is_single else torch.float64
    parts = zip(actual.reshape(-1).split(_CHUNK), expected.reshape(-1).split(_CHUNK), strict=True)
    close = [torch.isclose(one.to(wide), other.to(wide), rtol, atol, equal_nan=True) for one, other in parts]
    return torch.cat(close).logical_not_().view(actual.shape)


def _explain(mismatch: Mismatch) -> Explanation:
    output = mismatch.output
    indexes = mismatch.indexes()[mismatch.wrong].numpy()
    indexes = indexes[indexes >= 0]
    wrong = np.zeros(output.shape, bool)
    wrong.reshape(-1)[indexes] = True
    tolerance = f" by more than {mismatch.assumed_tolerance:g}" if mismatch.assumed_tolerance else ""
    sentences = [
        f"{int(mismatch.wrong.count_nonzero()):,} of {counted(mismatch.wrong.numel(), 'element')} "
        f"from `{output.name}` of `{output.kernel}` differ from the expected values{tolerance}."
    ]
    if not indexes.size:
        return Explanation(mismatch.site, sentences, [], [])
    first, (value, expected) = [*map(int, np.unravel_index(indexes[0], output.shape))], mismatch.first
    sentences += [_extent(wrong), f"The first is {output.name}{first}: {value:.6g} in place of {expected:.6g}."]
    owners, places = output.stores.owners()
    counts = np.bincount(owners[wrong] + 1, minlength=len(places) + 1)
    if counts[0]:
        sentences.append(
            f"The kernel never stored {'them' if counts[0] == counts.sum() else f'{counts[0]:,} of them'}."
        )
    sizes = np.bincount(owners.reshape(-1) + 1, minlength=len(places) + 1)[1:]
    culprits = {place: int(size) for place, size, count in zip(places, sizes, counts[1:], strict=True) if count}
    others = {place: int(size) for place, size in zip(places, sizes, strict=True) if size and place not in culprits}
    sentences += _pattern(culprits, others, _lies_at_an_end(wrong))
    return Explanation(mismatch.site, sentences, [*dict.fromkeys(each.site for each in culprits)], _picture(wrong))


def _along(wrong: Array, axis: int) -> Array:
    return np.flatnonzero(wrong.any(axis=tuple(each for each in range(wrong.ndim) if each != axis)))


def _lies_at_an_end(wrong: Array) -> bool:
    """A tail follows at least one whole tile, so it begins past the middle of a dimension."""
    return any(2 * _along(wrong, axis)[0] > size for axis, size in enumerate(wrong.shape))


def _extent(wrong: Array) -> str:
    names = {1: ["elements"], 2: ["rows", "columns"]}.get(wrong.ndim) or [
        f"dimension {axis}:" for axis in range(wrong.ndim)
    ]
    parts = []
    for axis, name in enumerate(names):
        found, size = _along(wrong, axis), wrong.shape[axis]
        parts.append(f"{name} {f'all {size:,}' if found.size == size else f'{_runs(found)} of {size:,}'}")
    return f"Where: {'; '.join(parts)}."


def _runs(numbers: Array) -> str:
    """Such as "0-7, 16-23, 32-39, ... (every 16)"."""
    breaks = np.flatnonzero(np.diff(numbers) > 1)
    starts, ends = numbers[np.r_[0, breaks + 1]], numbers[np.r_[breaks, -1]]
    runs = [str(start) if start == end else f"{start}-{end}" for start, end in zip(starts, ends, strict=True)]
    if len(runs) <= _MOST_LISTED:
        return ", ".join(runs)
    periods = set(np.diff(starts))
    regular = f" (every {periods.pop()})" if len(periods) == 1 else ""
    return f"{', '.join(runs[: _MOST_LISTED - 1])}, ... {runs[-1]}{regular}"


def _pattern(culprits: Mapping[Place, int], others: Mapping[Place, int], at_an_end: bool) -> list[str]:
    """Each maps a store to how many elements it left. `culprits` left some wrong ones."""
    if not culprits:
        return []
    blocks = {each.block for each in culprits}
    every_block = blocks | {each.block for each in others}
    if blocks != every_block:
        found = [
            f"{'block' if len(blocks) == 1 else 'blocks'} {_runs(np.array(sorted(blocks)))} of {len(every_block):,}"
        ]
    else:
        found = ["every block" if len(blocks) > 1 else f"block {blocks.pop()}"]
    cores = {each.vector_id for each in culprits}
    if len(cores) == 1 and None not in cores and {each.vector_id for each in others} - cores - {None}:
        found.append(f"only on Vector core {cores.pop()}")
    sites = {each.site for each in culprits}
    whole = max((size for each, size in others.items() if each.site in sites), default=0)
    if at_an_end and max(culprits.values()) < whole:
        found.append("only in tail tiles")
    return [f"Stored by {listed(found, 'and')}."]


def _picture(wrong: Array) -> list[str]:
    plane = wrong.reshape(-1, wrong.shape[-1] if wrong.ndim else 1)
    height, width = -(-plane.shape[0] // _MAP_ROWS), -(-plane.shape[1] // _MAP_COLUMNS)
    lines = [f"Each mark is {height:,} x {width:,} elements: # all wrong, + some, . none"]
    for top in range(0, plane.shape[0], height):
        cells = (plane[top : top + height, left : left + width] for left in range(0, plane.shape[1], width))
        marks = "".join("#" if cell.all() else "+" if cell.any() else "." for cell in cells)
        lines.append(f"{top:>{len(str(plane.shape[0]))}} {marks}")
    return lines
