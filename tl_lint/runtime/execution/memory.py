"""A launch's arguments, as its tensors in GM."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Mapping, Sequence
from math import prod

import numpy as np

from tl_lint.analysis.lowering.stages import copies_of
from tl_lint.analysis.regions import dense_steps
from tl_lint.ir.buffers import Buffer
from tl_lint.ir.kernel import Kernel
from tl_lint.runtime.execution.results import Unsupported
from tl_lint.runtime.execution.tensors import EVENT_NUMBER, Tensor, View, reach
from tl_lint.runtime.operations.dtypes import bits_of, numpy_dtype
from tl_lint.runtime.steps import Array
from tl_lint.targets.dtypes import byte_size

Shape = Callable[[Buffer], tuple[int, ...]]


def machine_bytes() -> float:
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") if hasattr(os, "sysconf") else float("inf")


def require_room(needed: int) -> None:
    if needed > machine_bytes():
        raise MemoryError(f"it needs {needed / 2**30:,.1f} GiB, and this machine has {machine_bytes() / 2**30:.1f}")


class GlobalMemory:
    def __init__(
        self,
        kernel: Kernel,
        arguments: Sequence[object],
        unwritten: Collection[int],
        rows: Mapping[Buffer, int],
        shape_of: Shape,
        steps_of: Shape,
    ) -> None:
        self._declared_shape, self._rows, self._steps, self.copies = shape_of, rows, steps_of, copies_of(kernel)
        self.written = {region.buffer.storage for op in kernel.ops for region in op.writes}
        self.read = {region.buffer.storage for op in kernel.ops for region in op.reads if region not in op.writes}
        self.hidden = [buffer for buffer in kernel.tensors if buffer.position is None]
        given = {each: arguments[each.position] for each in kernel.tensors if each.position is not None}
        self._given = {buffer: array for buffer, array in given.items() if array is not None}
        self._stored_as = {region.buffer.storage: region.dtype for op in kernel.ops for region in op.writes}
        require_room(self._needed_bytes())
        self.tensors = {buffer: self._tensor(buffer, buffer.position in unwritten) for buffer in self._given}

    def shape_of(self, buffer: Buffer) -> tuple[int, ...]:
        """Of its memory. That of a tensor with gaps is one row."""
        shape, steps = self._held_shape(buffer), self._steps(buffer)
        return shape if steps == dense_steps(shape) else (reach(shape, steps),)

    def _held_shape(self, buffer: Buffer) -> tuple[int, ...]:
        shape = self._declared_shape(buffer)
        return (self._rows[buffer], *shape[1:]) if buffer in self._rows else shape

    def _needed_bytes(self) -> int:
        needed = 0
        for buffer in self._given:
            size = prod(self.shape_of(buffer)) * self.copies.get(buffer, 1)
            shadows = (buffer in self.written) * (1 + (buffer in self.read))
            needed += byte_size(buffer.dtype or "", size) + size * shadows * EVENT_NUMBER.itemsize
        return needed

    def _bytes(self, buffer: Buffer) -> Array:
        given, size = self._given[buffer], byte_size(buffer.dtype or "", prod(self.shape_of(buffer)))
        if not isinstance(given, np.ndarray) or given.nbytes < size or not given.flags.c_contiguous:
            raise Unsupported(buffer.site, f"the argument for `{buffer.name}` is not a contiguous tensor of its size")
        return given.reshape(-1).view(np.uint8)[:size]

    def _tensor(self, buffer: Buffer, is_blank: bool) -> Tensor:
        shape, dtype = self.shape_of(buffer), numpy_dtype(buffer.dtype)
        data = self._bytes(buffer) if buffer in self._given else np.zeros(prod(shape) * dtype.itemsize, np.uint8)
        if buffer.dtype == "int4":
            data = np.stack([data & 15, data >> 4], axis=1).ravel()
        if (stored := numpy_dtype(self._stored_as.get(buffer, buffer.dtype))).itemsize != dtype.itemsize:
            # It is written through a view, so its shadow has an entry for each element of that.
            shape, dtype = (data.size // stored.itemsize,), stored
            data = data[: shape[0] * stored.itemsize]
        if buffer in self.copies:
            data = np.tile(data, self.copies[buffer])
        return Tensor(buffer, shape, data.view(dtype), is_blank, buffer in self.written, buffer in self.read)

    def for_a_block(self) -> dict[Buffer, Tensor]:
        """The compiler's hidden workspaces."""
        return {buffer: self._tensor(buffer, is_blank=True) for buffer in self.hidden}

    def view(self, own: Mapping[Buffer, Tensor], buffer: Buffer) -> View:
        tensor, dtype = own.get(buffer.storage) or self.tensors.get(buffer.storage), numpy_dtype(buffer.dtype)
        if tensor is None:
            raise Unsupported(buffer.site, "a tensor at a raw address is not modelled")
        if tensor.writers is not None and dtype.itemsize != tensor.data.itemsize:
            raise Unsupported(
                buffer.site, "a tensor that is written, and used with two sizes of element, is not modelled"
            )
        if buffer.strides and prod(self.shape_of(buffer)) * dtype.itemsize > tensor.data.nbytes:
            raise Unsupported(buffer.site, f"`{buffer.name}` reaches past the tensor that it is a view of")
        shape, is_cut = self._held_shape(buffer), buffer in self._rows
        return View(tensor, buffer, shape, tensor.data.view(dtype), self._steps(buffer), is_cut)

    def write_back(self) -> None:
        """For the tensors that were not worked on in place."""
        for buffer, tensor in self.tensors.items():
            if buffer in self.written and (buffer.dtype == "int4" or buffer in self.copies):
                data = bits_of(tensor.data[: tensor.size]).view(np.uint8)
                self._bytes(buffer)[...] = data[::2] & 15 | data[1::2] << 4 if buffer.dtype == "int4" else data
