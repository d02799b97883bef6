"""What is known of a value in a wrapper, and how libtorch's views change it."""

from enum import Enum
from typing import NamedTuple


class Device(Enum):
    NPU = "npu"
    CPU = "cpu"
    UNKNOWN = "unknown"


class Tensor(NamedTuple):
    """Also stands for an optional, a list or a tuple of such tensors."""

    device: Device
    rank: int | None = None
    is_dense: bool = False  # known to be contiguous
    is_rearranged: bool = False  # transposed, permuted or expanded
    gaps: frozenset[int] = frozenset()  # axes that cannot merge with the one before; negative if the rank is unknown


class Options(NamedTuple):
    """A `TensorOptions`, a device or a dtype: what `to` and the factories take."""

    device: Device | None
    has_dtype: bool


class Opaque(Enum):
    ARGUMENT = "argument"  # something that the caller passed, or a member of it
    UNSET = "unset"  # declared, and not yet given a value


Value = Tensor | Options | Opaque | int | None


def join(first: Value, second: Value) -> Value:
    """What holds on both paths."""
    if first is Opaque.UNSET or first == second:
        return second
    if second is Opaque.UNSET:
        return first
    if isinstance(first, Tensor) and isinstance(second, Tensor):
        device = first.device if first.device is second.device else Device.UNKNOWN
        return Tensor(device, first.rank if first.rank == second.rank else None)
    return None


def sliced(tensor: Tensor, axis: Value) -> Tensor:
    if not isinstance(axis, int):
        return tensor._replace(is_dense=False)
    if axis < 0 and tensor.rank:
        axis += tensor.rank
    return tensor if axis == 0 else tensor._replace(is_dense=False, gaps=tensor.gaps | {axis})


def with_rank_changed(tensor: Tensor, change: int | None) -> Tensor:
    rank = None if tensor.rank is None or change is None else tensor.rank + change
    return tensor._replace(rank=rank, gaps=frozenset())


def reshape_copies(tensor: Tensor, rank: int | None, merges_leading_axes: bool) -> bool:
    """Splitting an axis is always a view. Merging axes is one only if there is no gap between them."""
    if rank is not None and tensor.rank is not None and rank > tensor.rank:
        return False
    if tensor.is_rearranged:
        return True
    if rank is None or not tensor.gaps:
        return False
    if tensor.rank is None:
        return rank == 1 and any(gap > 0 or gap == -1 for gap in tensor.gaps)
    return len(tensor.gaps) >= rank or (merges_leading_axes and min(tensor.gaps) <= tensor.rank - rank)
