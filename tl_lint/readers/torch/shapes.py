"""The shape of a tensor whose rank is not known yet."""

from __future__ import annotations

from collections.abc import Sequence

from tl_lint.ir.symbolic import Index, product
from tl_lint.python.machine import Machine
from tl_lint.python.values import Native, Unknown, Value
from tl_lint.readers.torch.strides import MAX_RANK, Shape, unknown_size


class OpenShape(Value):
    """Each size is a symbol. Unpacking it, or any other use that only one rank allows, settles `sizes`."""

    __slots__ = ("born", "name", "sizes", "symbols")

    def __init__(self, born: int, name: str = "?") -> None:
        self.born, self.name = born, name
        self.sizes: Shape | None = None
        self.symbols: dict[int | str, Index] = {}

    def _symbol(self, key: int | str) -> Index:
        if key not in self.symbols:
            spelling = f"shape[{key}]" if isinstance(key, int) else key
            self.symbols[key] = unknown_size("?" if self.name == "?" else f"{self.name}.{spelling}")
        return self.symbols[key]

    def with_rank(self, machine: Machine, rank: int) -> Shape:
        if self.sizes is not None and len(self.sizes) == rank:
            return self.sizes
        sizes = tuple(self.symbols.get(axis - rank) or self._symbol(axis) for axis in range(rank))
        if self.sizes is None and not machine.is_doubtful(self.born):
            self.sizes = sizes
        return sizes

    def count(self) -> Index:
        return self._symbol("numel()") if self.sizes is None else product(self.sizes)

    def attribute(self, machine: Machine, name: str) -> object:
        return Native(lambda *_: self.count()) if name == "numel" else Unknown()

    def item(self, machine: Machine, key: object) -> object:
        if self.sizes is not None:
            return machine.item(self.sizes, key)
        if isinstance(key, slice) and key.step is None:
            if key.start is None and isinstance(key.stop, int) and 0 <= key.stop < MAX_RANK:
                return tuple(map(self._symbol, range(key.stop)))
            if key.stop is None and isinstance(key.start, int) and -MAX_RANK < key.start < 0:
                return tuple(map(self._symbol, range(key.start, 0)))
        return self._symbol(key) if isinstance(key, int) else Unknown("shape")

    def length(self, machine: Machine) -> object:
        return self._symbol("ndim") if self.sizes is None else len(self.sizes)

    def elements(self, machine: Machine) -> Sequence[object] | None:
        return self.sizes

    def unpack(self, machine: Machine, count: int) -> Sequence[object] | None:
        return self.with_rank(machine, count)
