"""The calls of torch that behave otherwise on an NPU than on a CPU."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import torch

Keywords = Mapping[str, Any]
_PRODUCTS = """matmul __matmul__ __rmatmul__ mm bmm addmm baddbmm einsum linear conv1d conv2d conv3d
    scaled_dot_product_attention""".split()  # noqa: SIM905


def _in_float32(func: Any, args: Sequence[Any], keywords: Keywords) -> Any:
    """The Cube accumulates in float32. A CPU may do so too, but in 16 bits it is often a hundred times slower."""
    dtypes = set()

    def widened(value: Any) -> Any:
        if type(value) in (tuple, list):
            return type(value)(map(widened, value))
        if not isinstance(value, torch.Tensor) or not value.is_floating_point():
            return value
        dtypes.add(value.dtype)
        return value.float() if value.element_size() == 2 else value

    wide_args, wide_keywords = widened(args), {name: widened(value) for name, value in keywords.items()}
    return func(*wide_args, **wide_keywords).to(*dtypes) if len(dtypes) == 1 else func(*args, **keywords)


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
    **dict.fromkeys(_PRODUCTS, _in_float32),
    **dict.fromkeys(("cross_entropy", "nll_loss"), _with_long_targets),
    "exp": _exp,
    "__setitem__": _store,
}
