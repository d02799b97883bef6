"""What the host code did with tensors."""

from typing import NamedTuple

from tl_lint.base.source import Site
from tl_lint.python.trace import Activation
from tl_lint.readers.torch.tensor import Effect, Launch, Operation, Tensor

__all__ = ["Comparison", "Effect", "Launch", "Operation"]  # three are part of a tensor, and defined with it


class Comparison(NamedTuple):
    """A check of one tensor against another. `actual` is the side that depends on a launch, if either does.

    `name` is the function's, or "-" and "==" for a check written by hand.
    """

    name: str
    actual: Tensor
    expected: Tensor
    launch: Launch | None
    site: Site
    activation: Activation
    tolerances: tuple[float, float] | None = None  # rtol and atol
