"""Collects what the readers find in one kernel."""

from __future__ import annotations

from math import inf
from typing import TYPE_CHECKING, NamedTuple

from tl_lint.ir.symbolic import Expr, Index, Kind, Var, bounds, variable
from tl_lint.ir.symbolic.addresses import varying_divisions
from tl_lint.ir.workload import Access, Context, Divisions, Grid, Repeat, ScalarAccess, Transfer, Workload
from tl_lint.readers.cpp import CppFile, children_of, text_of
from tl_lint.readers.cpp.generated.dialect import TILE_VIEW
from tl_lint.readers.cpp.generated.model import OnChipBuffer, Tensor, TileWork
from tl_lint.targets.dtypes import BITS, byte_size, is_integer

if TYPE_CHECKING:
    from tree_sitter import Node


def unknown(name: str = "?") -> Expr:
    return variable(name, Kind.DATA)


class Element(NamedTuple):
    """An access to one element, on chip or in GM."""

    node: Node
    context: Context
    buffer: str
    offset: Index
    value: Node | None = None  # of a store


class Recorder:
    def __init__(self, file: CppFile, target: str, platform: str, blocks: Index) -> None:
        self.file, self.target, self.platform, self.blocks = file, target, platform, blocks
        self.block_id = Var("cid", Kind.BLOCK, (0, max(bounds(blocks)[1] - 1, 0)))
        self.vector_id = Var("vid", Kind.VECTOR_ID, (0, 1))
        self.vector_cores = 2
        self.matrices: Index | None = 1  # that the next copy to L1 moves, on mainline
        self.tensors: dict[str, Tensor] = {}  # by the C++ variable
        self.buffers: dict[str, OnChipBuffer] = {}
        self.elements: dict[Repeat, list[Element]] = {}  # by innermost loop
        self.busy_loops: set[Repeat] = set()  # those that hold more than element accesses
        self.scalar_accesses: list[ScalarAccess] = []
        self.transfers: list[Transfer] = []
        self.tile_work: list[TileWork] = []
        self.accesses: list[Access] = []
        self.loops_left_early: set[Repeat] = set()
        self.reinterpreted: set[str] = set()  # names of buffers that are declared again, over other storage
        self._reached: dict[str, float] = {}  # elements from a tensor's start to the last one accessed

    def knows(self, name: str) -> bool:
        return name in self.tensors or name in self.buffers

    def is_view(self, name: str) -> bool:
        return self.target == "pto" and TILE_VIEW.search(name) is not None

    def item_bytes(self, name: str) -> int:
        """Of an on-chip buffer. 0 if it is unknown, or less than a byte."""
        buffer = self.buffers.get(name)
        return BITS[buffer.dtype] // 8 if buffer and buffer.dtype else 0

    def cover(self, node: Node, context: Context, instruction: str, name: str, start: Index, size: Index) -> None:
        """`start` and `size` are in bytes."""
        item = self.item_bytes(name)
        if item and (room := self.buffers[name].size) and name not in self.reinterpreted and not self.is_view(name):
            self.accesses.append(Access(self.file.at(node), context, instruction, name, room, item, start, size))

    def is_pointer(self, node: Node | None) -> bool:
        """Whether it is a tensor that is a plain pointer, under any casts."""
        while node and node.type in ("parenthesized_expression", "cast_expression") and children_of(node):
            node = children_of(node)[-1]
        return self.target != "ascendc" and text_of(node) in self.tensors

    def load(self, node: Node, buffer: str, offset: Index, context: Context, *, is_stored: bool) -> Index | None:
        dtype = (self.tensors.get(buffer) or self.buffers[buffer]).dtype
        holds_integers = dtype is not None and is_integer(dtype)
        self._element(Element(node, context, buffer, offset), is_store=False, is_index=holds_integers and not is_stored)
        return unknown(buffer) if holds_integers else None

    def store(self, node: Node, buffer: str, offset: Index, value: Node | None, context: Context) -> None:
        self._element(Element(node, context, buffer, offset, value), is_store=True, is_index=False)

    def _element(self, element: Element, *, is_store: bool, is_index: bool) -> None:
        context = element.context
        if loop := context.loop:
            self.elements.setdefault(loop, []).append(element)
        if tensor := self.tensors.get(element.buffer):
            size = byte_size(tensor.dtype) if tensor.dtype else None
            place = self.file.at(element.node)
            self.scalar_accesses.append(ScalarAccess(place, context, tensor.name, size, is_store, is_index))
            self.reach(tensor, element.offset + 1, context)
        else:
            item, instruction = self.item_bytes(element.buffer), "SetValue" if is_store else "GetValue"
            self.cover(element.node, context, instruction, element.buffer, element.offset * item, item)

    def reach(self, tensor: Tensor, end: Index | None, context: Context) -> None:
        """Under a condition, the last address that the loops could form may never be used."""
        is_guarded = len(context.loops) < len(context.frames)
        last = inf if end is None or is_guarded else bounds(end)[1]
        self._reached[tensor.name] = max(self._reached.get(tensor.name, 0), last)

    def workload(self, *, complete: bool) -> Workload:
        sizes: dict[str, Index | None] = {}
        for tensor in self.tensors.values():
            reached = self._reached.get(tensor.name, inf)
            sizes[tensor.name] = byte_size(tensor.dtype, int(reached)) if tensor.dtype and reached < inf else None
        divisions = [
            Divisions(elements[0].context, number)
            for loop, elements in self.elements.items()
            if (number := varying_divisions([element.offset for element in elements], loop.var))
        ]
        grid = Grid(self.blocks, self.block_id, self.vector_id, self.vector_cores)
        return Workload(grid, self.platform, self.scalar_accesses, self.transfers, divisions, sizes, complete)
