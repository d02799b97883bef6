"""Arithmetic on shapes and strides. A symbolic size is taken to be above one, and unlike any other size."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import zip_longest

from tl_lint.ir.symbolic import Expr, Index, Kind, product, variable, variables_of

Shape = tuple[Index, ...]
MAX_RANK = 32


def unknown_size(name: str = "?") -> Expr:
    return variable(name, Kind.ARGUMENT, low=1)


def is_static(sizes: Sequence[Index]) -> bool:
    return Expr not in map(type, sizes)


def is_other_shape(first: Shape | None, second: Shape | None) -> bool:
    """Whether they are known to differ."""
    return first is not None and second is not None and is_static((*first, *second)) and first != second


def dense_strides(shape: Shape) -> Shape:
    strides: list[Index] = []
    step: Index = 1
    for size in reversed(shape):
        strides.append(step)
        step = step * (size or 1)
    return tuple(reversed(strides))


def runs(shape: Shape, strides: Shape) -> list[tuple[Index, Index]]:
    """The (length, step) of each evenly spaced run that neighbouring dimensions merge into, innermost first."""
    found: list[tuple[Index, Index]] = []
    for size, stride in zip(reversed(shape), reversed(strides), strict=True):
        if size == 1:
            continue
        if found and stride == found[-1][0] * found[-1][1]:
            found[-1] = (found[-1][0] * size, found[-1][1])
        else:
            found.append((size, stride))
    return found


def is_dense(shape: Shape, strides: Shape) -> bool:
    step: Index = 1
    for axis in range(len(shape) - 1, -1, -1):
        if shape[axis] != 1:
            if strides[axis] != step:
                return 0 in shape
            step = step * shape[axis] if axis else 0
    return True


def viewed_strides(shape: Shape, strides: Shape, target: Shape) -> Shape | None:
    """The strides of a view with the target shape. None if some dimension would have to span two runs."""
    if 0 in shape:
        return dense_strides(target)
    pending = runs(shape, strides)
    result: list[Index] = []
    covered: Index = 1
    for size in reversed(target):
        if not pending and size != 1:
            return None
        result.append(covered * pending[0][1] if pending else 1)
        covered = covered * size
        if pending and covered == pending[0][0]:
            del pending[0]
            covered = 1
    return None if pending else tuple(reversed(result))


def must_copy(shape: Shape, strides: Shape, target: Shape) -> bool:
    """Whether a failure of `viewed_strides` is real, rather than two names for one size."""
    if sum(size != 1 for size in target) < len(runs(shape, strides)):
        return True
    variables = frozenset().union(*map(variables_of, shape))
    is_plain = all(atom in variables for size in target if isinstance(size, Expr) for m in size.terms for atom in m)
    return is_plain and product(shape) == product(target)


def broadcast(first: Shape, second: Shape) -> Shape:
    if first == second:
        return first
    sizes: list[Index] = []
    for one, other in zip_longest(reversed(first), reversed(second), fillvalue=1):
        takes_other = one == 1 or (isinstance(one, Expr) and isinstance(other, int) and other != 1)
        sizes.append(other if takes_other else one)
    return tuple(reversed(sizes))


def axis_of(value: object, rank: int) -> int | None:
    return value % rank if isinstance(value, int) and -rank <= value < rank else None


def replaced(sizes: Shape, axis: int, *new: Index) -> Shape:
    return (*sizes[:axis], *new, *sizes[axis + 1 :])
