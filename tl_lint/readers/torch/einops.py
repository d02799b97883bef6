"""`einops.rearrange`, which is a view, a permutation and a reshape."""

from __future__ import annotations

import re

from tl_lint.ir.symbolic import Index, floordiv, product
from tl_lint.readers.torch.call import Call, size_of
from tl_lint.readers.torch.records import Effect
from tl_lint.readers.torch.strides import MAX_RANK, unknown_size
from tl_lint.readers.torch.tensor import Tensor
from tl_lint.readers.torch.views import permuted, reshaped, shape_with_rank

_GROUP = r"\(([^()]*)\)|(\S+)"


def _groups(side: str) -> list[list[str]]:
    return [[name for name in (inner or single).split() if name != "1"] for inner, single in re.findall(_GROUP, side)]


def rearrange(call: Call) -> Tensor:
    tensor, pattern = call.subject, call.arg(1, "pattern")
    left, _, right = pattern.partition("->") if isinstance(pattern, str) and "." not in pattern else ("", "", "")
    before, after = _groups(left), _groups(right)
    names = [name for group in before for name in group]
    order = [name for group in after for name in group]
    is_followed = 0 < len(names) <= MAX_RANK and sorted(names) == sorted(order)
    shape = shape_with_rank(call, tensor, len(before)) if is_followed else None
    if shape is None:
        return call.view(tensor, None, None, None, Effect.RESHAPE, None)
    sizes: dict[str, Index] = {name: size_of(call.keywords[name]) for name in names if name in call.keywords}
    for group, extent in zip(before, shape, strict=True):
        given, left_out = product(sizes.get(name, 1) for name in group), [name for name in group if name not in sizes]
        sizes |= {
            name: floordiv(extent, given) if len(left_out) == 1 and given else unknown_size() for name in left_out
        }
    split = reshaped(call, tensor, tuple(sizes[name] for name in names), may_copy=False)
    moved = permuted(call, split, [names.index(name) for name in order])
    return reshaped(call, moved, tuple(product(sizes[name] for name in group) for group in after))
