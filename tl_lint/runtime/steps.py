"""What an operation's model is given, and what it hands back.

A model is called once for each place that its operands take, not each time that the operation runs. It computes
nothing itself: it returns steps, whose `run` does the work in place, as often as needed. A step's class says which
elements of the result depend on which of the sources. Its arrays must be views of the operands, never copies: the
executor finds their shadow state by their addresses and strides.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, NamedTuple, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from tl_lint.targets.toolchain import BackEnd

Array: TypeAlias = NDArray[Any]
Run: TypeAlias = Callable[[], object]


class NotModelled(Exception):
    """Raised by a model, or by a step, with the reason."""


class Tile(Protocol):
    """An on-chip operand. As on the device, it is an address: a slice is one flat run from its first element."""

    dtype: str
    shape: tuple[int, ...]  # the extents as written, after `threads=2` has halved them
    buffer_shape: tuple[int, ...]
    size: int
    offset: int  # elements from the start of the buffer

    def flat(self, count: int | None = None, dtype: str | None = None) -> Array:
        """`count` elements, `size` by default. More than the buffer holds is allowed here, and is reported."""

    def strided(self, shape: Sequence[int], strides: Sequence[int], dtype: str | None = None) -> Array:
        """Strides count elements, and may be 0."""

    def rest(self, dtype: str | None = None) -> Array:
        """Up to the end of the buffer."""


class Invocation(NamedTuple):
    """`arguments` has every parameter of the signature, with its default if it was left out.

    A buffer or a slice is a `Tile`, and so is `buffer[i]` where the operation wants a tile. A number or an element
    given for a parameter marked `:r` is a 0-d array, whose value may change between runs: read it in `run`. Any other
    number is a Python int, float or bool. Strings, None and tuples are as written.
    """

    arguments: Mapping[str, Any]
    back_end: BackEnd
    scratch: Array = np.empty(0, np.uint8)  # bytes with a shadow, which the next operation may use too
    unwritten: Array = np.empty(0, np.uint8)  # bytes that count as never written
    hf32_mode: Callable[[], str | None] = lambda: None


class Elementwise(NamedTuple):
    """out[i] depends on each source[i], as NumPy broadcasts them. With strided views, also a transposition."""

    run: Run
    out: Array
    sources: Sequence[Array] = ()  # with `out` among them if it is read
    kind: Literal["mul", "max", "min", ""] = ""  # lets a zero factor, or the winner, hide the other source


class Reduction(NamedTuple):
    """`out` has the shape of `source` without `axis`."""

    run: Run
    out: Array
    source: Array
    axis: int
    kind: Literal["sum", "max", "min"]
    accumulates: bool = False


class Product(NamedTuple):
    """out (M, N) = left (M, K) @ right (K, N)."""

    run: Run
    out: Array
    left: Array
    right: Array
    accumulates: bool


class Comparison(NamedTuple):
    """Bit i of `out`, a flat uint8 array with the lowest bit first, depends on each flat source[i]."""

    run: Run
    out: Array
    sources: Sequence[Array]


class Selection(NamedTuple):
    """out[i] is chosen[i] where bit i of `mask` is set, and else otherwise[i]. All are flat or 0-d."""

    run: Run
    out: Array
    mask: Array  # uint8, repeated if it is too short; or bool, with an element for each of `out`
    chosen: Array
    otherwise: Array


class Gathering(NamedTuple):
    """`out` is `source[places()]`, for a flat `source`. `places` is called before `run`, which must clip them."""

    run: Run
    out: Array
    source: Array
    places: Callable[[], Array]  # one outside `source` is reported
    offsets: Array | None = None  # what they are worked out from


class Mixture(NamedTuple):
    """Any element of `out` may depend on any of the sources, as in a sort."""

    run: Run
    out: Array
    sources: Sequence[Array]


Step: TypeAlias = Elementwise | Reduction | Product | Comparison | Selection | Gathering | Mixture
Model: TypeAlias = Callable[[Invocation], Sequence[Step]]
