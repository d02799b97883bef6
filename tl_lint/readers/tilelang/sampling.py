"""Tells which of a kernel's many specialisations could show a fault that the others do not."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from math import gcd

from tl_lint.ir.buffers import Buffer
from tl_lint.python.values import identity_of
from tl_lint.readers.tilelang.specialisation import Specialisation
from tl_lint.targets.hardware import BLOCK_BYTES

Sizes = dict[Hashable, int]


def telling(specialisations: Sequence[Specialisation], traced: int) -> set[Specialisation]:
    """Capacity fails at the largest sizes, minimums at the smallest, and alignment and tails by remainders.

    So one is left out only if another is at least as large in every size, and the chosen ones have all of its traits.
    The first `traced` are chosen already.
    """
    sizes = [_sizes(each) for each in specialisations]
    smallest = {name: min(each.get(name, value) for each in sizes) for name, value in sizes[0].items()}
    chosen, traits = set(specialisations[:traced]), {}
    for specialisation, own in zip(specialisations, sizes, strict=True):
        least = {name for name, value in own.items() if value == smallest.get(name)}
        traits[specialisation] = _traits(specialisation, own) | least
        if not any(_exceeds(other, own) for other in sizes):
            chosen.add(specialisation)
    unseen = set[Hashable]().union(*traits.values()).difference(*map(traits.__getitem__, chosen))
    while unseen:
        richest = max(traits, key=lambda each: len(traits[each] & unseen))
        chosen.add(richest)
        unseen -= traits[richest]
    return chosen


def _sizes(specialisation: Specialisation) -> Sizes:
    arguments = specialisation.arguments
    sizes: Sizes = {name: value for name, value in arguments.items() if type(value) is int}
    for tensor in specialisation.prim_func.parameters:
        shape = (tensor.shape or ()) if isinstance(tensor, Buffer) else ()
        sizes.update({(tensor.name, axis): extent for axis, extent in enumerate(shape) if type(extent) is int})
    return sizes


def _exceeds(larger: Sizes, smaller: Sizes) -> bool:
    return larger != smaller and all(larger.get(name, 0) >= value for name, value in smaller.items())


def _traits(specialisation: Specialisation, sizes: Sizes) -> set[Hashable]:
    numbers = {name: value for name, value in sizes.items() if isinstance(name, str) and value}
    others = [identity_of(value) for value in specialisation.arguments.values() if type(value) is not int]
    dtypes = [parameter.dtype for parameter in specialisation.prim_func.parameters]
    return {
        (specialisation.options.identity, specialisation.tuned, *others, *dtypes),
        *[(name, gcd(value, BLOCK_BYTES)) for name, value in sizes.items()],
        *[(name, other, value % divisor == 0) for name, value in numbers.items() for other, divisor in numbers.items()],
    }
