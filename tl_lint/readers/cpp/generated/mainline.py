"""What is particular to mainline TileLang's source for the Ascend 950. Source: src/ascend/codegen/codegen_ascend.cc.

It states neither the grid nor the buffers' sizes. Each VF is a function of its own, in which nothing is scalar work or
a transfer, so only the entry function is read.
"""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from tl_lint.ir.symbolic import Index, ceildiv
from tl_lint.ir.workload import BOTH_CORES, Context, Transfer
from tl_lint.readers.cpp import children_of, declared_name, text_of, walk
from tl_lint.readers.cpp.generated.dialect import dtype_of
from tl_lint.readers.cpp.generated.helpers import Operands, largest
from tl_lint.readers.cpp.generated.model import OnChipBuffer, Tensor
from tl_lint.readers.cpp.generated.recorder import Recorder
from tl_lint.targets.dtypes import BITS
from tl_lint.targets.hardware import Core, Memory

if TYPE_CHECKING:
    from tree_sitter import Node

SCALAR_LOAD = "read_gm_bypass_dcache"
_PRODUCTS = ("asc_mmad", "ascend_gemm", "ascend_blockscaled_gemm")
CALL_NAMES = ("asc_copy_", "asc_set_gm2l1", "_bypass_dcache", *_PRODUCTS)

_MEMORIES = {b"ubuf": Memory.UB, b"cbuf": Memory.L1, b"ca": Memory.L0A, b"cb": Memory.L0B, b"cc": Memory.L0C}
_MEMORIES[b"ssbuf"] = Memory.SS
_QUALIFIER = re.compile(rb"__(%b)__\s*$" % b"|".join(_MEMORIES))
# Whether it stores, and where it takes the two numbers whose product it moves. To and from UB, the second counts bytes.
_COPIES = {
    "asc_copy_gm2ub_align": (False, 2),
    "asc_copy_ub2gm_align": (True, 2),
    "asc_copy_gm2l1_nd2nz": (False, 4),
    "asc_copy_gm2l1_dn2nz": (False, 4),
    "asc_copy_l0c2gm": (True, 2),
}


def read_entry(recorder: Recorder, function: Node, original: bytes) -> Context:
    """Records the parameters and memories of a kernel function, and gives the context of its body."""
    declarator = function.child_by_field_name("declarator") or function
    for parameter in children_of(declarator.child_by_field_name("parameters")):
        if original.startswith(b"__gm__", parameter.start_byte):
            name = declared_name(parameter.child_by_field_name("declarator"))
            recorder.tensors[name] = Tensor(name, dtype_of(parameter.child_by_field_name("type")))
    for node in walk(function, skip=("declaration", "expression_statement")):
        dtype = node.child_by_field_name("type") if node.type == "declaration" else None
        if dtype and (qualifier := _QUALIFIER.search(_line_before(dtype, original))):
            name, memory = declared_name(node.child_by_field_name("declarator")), _MEMORIES[qualifier[1]]
            recorder.buffers[name] = OnChipBuffer(recorder.file.at(node), name, memory, dtype_of(dtype), None, None)
    heading = _line_before(declarator, original)
    if b"__mix__" in heading:
        return Context(cores=BOTH_CORES)
    recorder.vector_cores = 1
    return Context(cores=frozenset({Core.CUBE if b"__cube__" in heading else Core.VECTOR}))


def _line_before(node: Node, original: bytes) -> bytes:
    return original[original.rfind(b"\n", 0, node.start_byte) + 1 : node.start_byte]


def read_mainline_call(reader: Operands, node: Node, word: str, arguments: list[Node], context: Context) -> None:
    """Reads each argument once, since that records the elements in it."""
    recorder = reader.recorder
    addresses = [reader.address(each, context) if _is_pointer(each) else None for each in arguments]
    values = [None if at else reader.read(each, context) for each, at in zip(arguments, addresses, strict=True)]
    if word == "asc_set_gm2l1_nz_para" and values:
        recorder.matrices = values[0]
    elif word.startswith(_PRODUCTS) and arguments and addresses[0]:
        _note_accumulator(recorder, addresses[0][0], arguments[0])
        for memory in (Memory.L0A, Memory.L0B) if "_l1" in word else ():  # the helper's own tiles
            staging = OnChipBuffer(recorder.file.at(node), word, memory, None, None, None)
            recorder.buffers.setdefault(f"{word} in {memory.label}", staging)
    elif word in _COPIES and len(arguments) > 5:
        is_store, at = _COPIES[word]
        address = addresses[not is_store]
        tensor = recorder.tensors.get(address[0]) if address else None
        dtype = "uint8" if "ub" in word else _cast_dtype(arguments[not is_store]) or (tensor and tensor.dtype)
        extents = [*values[at : at + 2], recorder.matrices if "l1" in word else 1]
        tile, moved = _bytes(extents, dtype, whole=True), _bytes(extents, dtype, whole=False)
        name = tensor.name if tensor else text_of(arguments[not is_store])
        recorder.transfers.append(Transfer(recorder.file.at(node), context, name, is_store, tile, lambda: moved))


def _is_pointer(node: Node) -> bool:
    """As opposed to an element, such as a count that is read from a tensor."""
    while node.type in ("parenthesized_expression", "cast_expression") and children_of(node):
        node = children_of(node)[-1]
    if node.type == "binary_expression":
        return _is_pointer(children_of(node)[0])
    return node.type == "identifier" or text_of(node).startswith("&")


def _cast_dtype(pointer: Node) -> str | None:
    while pointer.type in ("parenthesized_expression", "binary_expression") and children_of(pointer):
        pointer = children_of(pointer)[0]
    return dtype_of(pointer.child_by_field_name("type")) if pointer.type == "cast_expression" else None


def _bytes(extents: list[Index | None], dtype: str | None, *, whole: bool) -> Index | None:
    bits: Index = BITS[dtype] if dtype else 0
    for extent in extents:
        if extent is None or not dtype:
            return None
        bits = bits * (largest(extent, None) if whole else extent)
    return ceildiv(bits, 8)


def _note_accumulator(recorder: Recorder, name: str, pointer: Node) -> None:
    """Buffers that share a memory are declared as one array of bytes, and get their dtypes where they are used."""
    declared, dtype = recorder.buffers.get(name), _cast_dtype(pointer)
    if declared and dtype and dtype != declared.dtype:
        recorder.buffers.setdefault(
            f"{name} as {dtype}", declared._replace(place=recorder.file.at(pointer), dtype=dtype)
        )
