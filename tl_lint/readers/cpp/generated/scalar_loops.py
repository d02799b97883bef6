"""Tells loops that compute on a tile element by element from those that rearrange it, which have no vector form."""

from collections.abc import Iterator

from tl_lint.ir.symbolic import Kind, variables_of
from tl_lint.ir.symbolic.addresses import stride
from tl_lint.ir.workload import Repeat
from tl_lint.readers.cpp import walk
from tl_lint.readers.cpp.generated.model import TileWork
from tl_lint.readers.cpp.generated.recorder import Element, Recorder


def elementwise_loops(recorder: Recorder) -> Iterator[TileWork]:
    for loop, elements in recorder.elements.items():
        trips = loop.trips
        if loop in recorder.busy_loops or not isinstance(trips, int):
            continue
        if any(element.buffer in recorder.tensors for element in elements) or not _is_elementwise(loop, elements):
            continue
        if store := next((element for element in elements if _computes(loop, element, elements)), None):
            yield TileWork(recorder.file.at(store.node), store.context, store.buffer, None, (trips,))


def _is_elementwise(loop: Repeat, elements: list[Element]) -> bool:
    """Every access walks its buffer in order or stays put, and no iteration reads what another wrote."""
    written = {element.buffer: element.offset for element in elements if element.value}
    return all(
        stride(element.offset, loop.var) in ((1,) if element.value else (0, 1))
        and not any(var.kind is Kind.DATA for var in variables_of(element.offset))
        and written.get(element.buffer, element.offset) == element.offset
        for element in elements
    )


def _computes(loop: Repeat, store: Element, elements: list[Element]) -> bool:
    """Whether it stores arithmetic on an element of the same iteration. A plain copy may be there to realign data."""
    if store.value is None or store.context.frames[-1] is not loop:
        return False
    start, end = store.value.byte_range
    operands = [each for each in elements if start <= each.node.start_byte < end and stride(each.offset, loop.var)]
    return bool(operands) and any(
        node.type in ("binary_expression", "unary_expression", "conditional_expression", "call_expression")
        and not any(
            each.node.start_byte <= node.start_byte and node.end_byte <= each.node.end_byte
            for each in elements
            if each is not store
        )
        for node in walk(store.value)
    )
