"""The calls of torch that behave otherwise on an NPU than on a CPU."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import torch

Keywords = Mapping[str, Any]
_MATRIX_PRODUCTS = ("matmul", "__matmul__", "__rmatmul__", "mm", "bmm", "addmm", "baddbmm", "einsum", "linear")
_OTHER_PRODUCTS = ("conv1d", "conv2d", "conv3d", "scaled_dot_product_attention")
_SMALL_FACTOR = 1 << 19  # elements


def _product(func: Any, args: Sequence[Any], keywords: Keywords, if_small: torch.dtype = torch.float32) -> Any:
    """The Cube accumulates in float32. A CPU may do so too, but in 16 bits it is often a hundred times slower."""
    given = [each for value in (*args, *keywords.values()) for each in _listed(value)]
    factors = list(filter(_holds_floats, given))
    dtypes = {each.dtype for each in factors}
    if len(dtypes) != 1 or not dtypes <= {torch.float16, torch.bfloat16, torch.float32}:
        return func(*args, **keywords)
    wide = if_small if all(each.numel() <= _SMALL_FACTOR for each in factors) else torch.float32

    def widened(value: Any) -> Any:
        if type(value) in (tuple, list):
            return type(value)(map(widened, value))
        return value.to(wide) if _holds_floats(value) else value

    wide_keywords = {name: widened(value) for name, value in keywords.items() if name != "out"}
    result = func(*widened(args), **wide_keywords).float().to(*dtypes)
    return result if keywords.get("out") is None else keywords["out"].resize_as_(result).copy_(result)


def _listed(value: Any) -> Sequence[Any]:
    return value if type(value) in (tuple, list) else [value]


def _holds_floats(value: object) -> bool:
    return isinstance(value, torch.Tensor) and value.is_floating_point()


def _exp(func: Any, args: Sequence[Any], keywords: Keywords) -> Any:
    """A device has one `exp` for torch and for kernels, and scripts count on equal bits. Ours is NumPy's."""
    if keywords or args[0].dtype is not torch.float32 or args[0].requires_grad:
        return func(*args, **keywords)
    result = torch.empty_like(args[0])
    with np.errstate(all="ignore"):
        np.exp(args[0].numpy(), out=result.numpy())
    return result


def _with_long_targets(func: Any, args: Sequence[Any], keywords: Keywords) -> Any:
    scores, targets, *rest = args
    return func(scores, targets.long() if targets.dtype is torch.int32 else targets, *rest, **keywords)


def _store(func: Any, args: Sequence[Any], keywords: Keywords) -> Any:
    """A CPU refuses a number that int8 cannot hold, and a source that overlaps its target."""
    tensor, key, value = args
    if type(value) is int and tensor.dtype is torch.int8:
        value = (value + 128) % 256 - 128
    elif isinstance(value, torch.Tensor) and value.untyped_storage() is tensor.untyped_storage():
        value = value.clone()
    return func(tensor, key, value)


AS_ON_NPU: dict[str, Callable[[Any, Sequence[Any], Keywords], Any]] = {
    # In float64, as a kernel's small products are, so that the two agree whatever the order of their additions.
    **dict.fromkeys(_MATRIX_PRODUCTS, partial(_product, if_small=torch.float64)),
    **dict.fromkeys(_OTHER_PRODUCTS, _product),
    **dict.fromkeys(("cross_entropy", "nll_loss"), _with_long_targets),
    "exp": _exp,
    "__setitem__": _store,
}
