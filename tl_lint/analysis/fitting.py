"""Which value of a factory's argument makes a kernel fit, found by evaluating the factory again."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from tl_lint.base.workspace import Document
from tl_lint.ir.buffers import Buffer
from tl_lint.ir.kernel import Kernel
from tl_lint.readers.program import Program, program_of
from tl_lint.readers.respecialising import respecialise
from tl_lint.readers.tilelang.specialisation import Specialisation
from tl_lint.readers.tilelang.traced import TracedKernel
from tl_lint.targets.dtypes import BITS
from tl_lint.targets.hardware import BLOCK_BYTES, FRACTAL_ROWS, Memory

_ARGUMENTS_TRIED = 6
_VALUES_LISTED = 4096
_LARGEST_TRIED = 1 << 40
_STEPS_PER_FILE = 12_000  # no further argument is tried past this


class Fit(NamedTuple):
    argument: str
    value: int  # the largest aligned one that fits
    dividing: int | None  # if `value` leaves a tail where the present value leaves none: the largest that does not
    grows: bool = False  # `value` is above the present one instead: the first doubling that fits


def fitting_values(kernel: TracedKernel, buffers: Sequence[Buffer], fits: Callable[[TracedKernel], bool]) -> list[Fit]:
    """For the arguments that size `buffers` and no tensor, or failing that, for those that size a tensor too.

    An argument that counts blocks or parts shrinks the buffers as it grows.
    """
    tiles: list[Fit] = []
    problem_sizes: list[Fit] = []
    for name, step in list(_candidates(kernel, buffers))[:_ARGUMENTS_TRIED]:
        if kernel.document.model(_Trials).is_spent or (tiles and _is_extent_of_input(kernel, name, step)):
            continue
        if found := _fit(kernel, name, step, fits):
            (tiles if found[1] else problem_sizes).append(found[0])
    return tiles or list(_counts_that_fit(kernel, fits)) or problem_sizes


def _counts_that_fit(kernel: TracedKernel, fits: Callable[[TracedKernel], bool]) -> Iterator[Fit]:
    """Doubling keeps a division exact for as long as any value can."""
    trials = kernel.document.model(_Trials)
    numbers = sorted((value, name) for name, value in kernel.arguments.items() if type(value) is int and value > 0)
    for value, name in numbers[:_ARGUMENTS_TRIED]:
        previous = kernel
        while not trials.is_spent and (other := trials.kernel(kernel, name, value := value * 2)):
            shrinks = 0 < _elements(other) < _elements(previous)
            if not shrinks or _known_extents(other) != _known_extents(kernel) or other.complete != kernel.complete:
                break
            if fits(other):
                yield Fit(name, value, None, grows=True)
                break
            previous = other


def _elements(kernel: Kernel) -> int:
    return sum(buffer.static_size or 0 for buffer in kernel.on_chip)


def _candidates(kernel: Kernel, buffers: Sequence[Buffer]) -> Iterator[tuple[str, int]]:
    """Arguments that are a multiple or a factor of some extent, smallest first, each with its alignment."""
    extents = {extent for buffer in buffers for extent in buffer.static_shape or () if extent > 1}
    per_block = max([BLOCK_BYTES * 8 // BITS[buffer.dtype] for buffer in buffers if buffer.dtype], default=1)
    step = per_block if all(buffer.memory is Memory.UB for buffer in buffers) else max(per_block, FRACTAL_ROWS)
    numbers = {name: value for name, value in kernel.arguments.items() if type(value) is int}
    for name, value in sorted(numbers.items(), key=lambda pair: pair[1]):
        if value > 1 and value in extents:
            yield name, step if value > step else 1
        elif value > 1 and value % 2 == 0 and value // 2 in extents:  # shared by the two Vector cores
            yield name, 2 * step if value > 2 * step else 2
        elif value > 1 and any(extent % value == 0 for extent in extents):
            yield name, step if value > step and value % step == 0 else 1


def _is_extent_of_input(kernel: TracedKernel, name: str, step: int) -> bool:
    """One trial, which spares a search whose result would give way to a tile's."""
    value = kernel.arguments[name]
    extents = _known_extents(kernel)
    other = kernel.document.model(_Trials).kernel(kernel, name, step) if value in extents and value != step else None
    return other is not None and (value, step) in zip(extents, _known_extents(other), strict=False)


def _fit(kernel: TracedKernel, name: str, step: int, fits: Callable[[TracedKernel], bool]) -> tuple[Fit, bool] | None:
    """With whether the tensors stay as they are."""
    value = kernel.arguments[name]

    def variant(candidate: int) -> Kernel | None:
        other = kernel.document.model(_Trials).kernel(kernel, name, candidate)
        return other if other and other.complete == kernel.complete and fits(other) else None

    def largest(candidates: Sequence[int]) -> int | None:
        fitting = bisect_left(candidates, True, key=lambda candidate: variant(candidate) is None)
        return candidates[fitting - 1] if fitting else None

    aligned = range(step, min(value, _LARGEST_TRIED), step)
    tiled = [
        size for each in kernel.tensors for size in each.shape or () if isinstance(size, int) and size % value == 0
    ]
    divisors = [each for each in aligned[:_VALUES_LISTED] if all(size % each == 0 for size in tiled)]
    dividing = largest(divisors) if tiled else None
    best = max(largest(aligned) or 0, dividing or 0)  # a factory may refuse values that do not divide
    other = variant(best) if best else None
    if other is None:
        return None
    keeps_tensors = _known_extents(other) == _known_extents(kernel)
    return Fit(name, best, dividing if keeps_tensors and dividing != best else None), keeps_tensors


def _known_extents(kernel: Kernel) -> list[int | None]:
    """Of the caller's tensors, one after another."""
    shapes = [tensor.shape or () for tensor in kernel.tensors if "workspace" not in tensor.name]
    return [extent if isinstance(extent, int) else None for shape in shapes for extent in shape]


class _Trials:
    """Trial calls are made in a second evaluation, so that no rule takes them for the file's own."""

    def __init__(self, document: Document) -> None:
        original, self.program = program_of(document), Program(document)
        self.twins = dict(zip(original.specialisations if original else (), self.program.specialisations, strict=False))
        self.step_limit = self.program.machine.steps + _STEPS_PER_FILE
        self.kernel = cache(self._respecialise)

    @property
    def is_spent(self) -> bool:
        return self.program.machine.steps > self.step_limit

    def _respecialise(self, kernel: TracedKernel, name: str, value: int) -> TracedKernel | None:
        twin = self.twins.get(kernel.specialisation)
        built = twin and respecialise(self.program.machine, twin, {name: value})
        if not isinstance(built, Specialisation) or built.prim_func.function.node is not kernel.site.node:
            return None
        return self.program.kernel(built)
