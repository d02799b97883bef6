"""How the code generators spell things.

Sources: the fork's src/target/codegen_ascend.cc and codegen_ascend_pto.cc, and mainline's codegen_ascend.cc.
"""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, NamedTuple

from tl_lint.readers.cpp import children_of, text_of
from tl_lint.targets.hardware import Core, Memory

if TYPE_CHECKING:
    from tree_sitter import Node

DTYPES = {
    "half": "float16",
    "float": "float32",
    "double": "float64",
    "bfloat16_t": "bfloat16",
    "float8_e4m3_t": "e4m3_float8",
    "float8_e5m2_t": "e5m2_float8",
    "fp8_e4_t": "e4m3_float8",
    "fp8_e5_t": "e5m2_float8",
    "fp8_e8_t": "float8_e8m0fnu",
    "float4_e2m1x2_t": "float4_e2m1fn",
    "bool": "bool",
    "int": "int32",
    "uint": "uint32",
    "int4b_t": "int4",
    **{f"{sign}int{bits}_t": f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)},
}

POSITIONS = {"A2": Memory.L0A, "B2": Memory.L0B, "A1": Memory.L1, "CO1": Memory.L0C, "VECCALC": Memory.UB}
TILES = {
    "TileUbDataND": Memory.UB,
    "TileUbDataDN": Memory.UB,
    "TileMatL1": Memory.L1,
    "TileMatL1ZN": Memory.L1,
    "TileMatL0A": Memory.L0A,
    "TileMatL0B": Memory.L0B,
    "TileAcc": Memory.L0C,
}
TILE_VIEW = re.compile(r"_temp_\d+$")  # another shape for, or a slice of, a declared tile

BLOCK_ID = frozenset({"GetBlockIdx", "get_block_idx"})
VECTOR_ID = frozenset({"GetSubBlockIdx", "get_subblockid", "asc_get_sub_block_id"})
_CORE_TEST = re.compile(
    r"\(?\s*(?:ASC(?:END)?_IS_AI([CV])|(?:defined\s*\(?\s*)?__DAV_(?:C\d+_)?([CV])(?:UBE|EC)__)[\s)]*"
)


class Copy(NamedTuple):
    """Where a GM copy helper takes its arguments. `pto` adds `_dynamic` to the name and has one order for all."""

    is_store: bool
    gm_type: int  # among the template arguments on `ascendc`
    tile: tuple[int | None, int]  # the same, for a whole tile's rows and columns
    zero_is_whole: bool  # a valid extent of 0 means the whole tile


COPIES = {
    "copy_gm_to_ub": Copy(False, 0, (2, 1), False),
    "copy_ub_to_gm": Copy(True, 0, (2, 1), False),
    "atomic_add_ub_to_gm": Copy(True, 0, (2, 1), False),
    "copy_gm_to_l1": Copy(False, 0, (1, 2), True),
    "copy_l0c_to_gm": Copy(True, 1, (3, 4), True),
    "atomic_add_l0c_to_gm": Copy(True, 1, (3, 4), True),
}

_QUALIFIERS = "global|aicore|restrict|ubuf|cbuf|ca|cb|cc|ssbuf|grid_constant|vector|cube|simd_vf|simt_vf"
_ATTRIBUTES = rf"\b(?:(?:__(?:{_QUALIFIERS})__|AICORE)\b|__(?:mix|launch_bounds|schedmode)__\([\d, ]*\))"
_RESPELLINGS = [
    (re.compile(_ATTRIBUTES), lambda found: " " * len(found[0])),
    (re.compile(r"\b__gm__\b"), lambda _: "const "),
    (re.compile(r"\bif (ASC(?:END)?_IS_AI[CV]) "), lambda found: f"if({found[1]})"),
    (re.compile(r"<<<"), lambda _: "(  "),
    (re.compile(r">>>(?=\s*\()"), lambda _: "  )"),
]


def as_standard_cpp(text: str) -> str:
    """Respells the extensions in place, so that every position stays. A launch becomes `kernel(blocks, ...)(...)`."""
    for pattern, replacement in _RESPELLINGS:
        text = pattern.sub(replacement, text)
    return text


def core_tested_by(condition: Node | None) -> Core | None:
    found = _CORE_TEST.fullmatch(text_of(condition))
    return found and (Core.CUBE if "C" in found.groups() else Core.VECTOR)


class Name(NamedTuple):
    """A function or type without its namespaces."""

    word: str
    template_arguments: list[Node]
    receiver: Node | None = None  # of a method


def name_of(node: Node | None) -> Name:
    receiver = None
    while node is not None:
        if node.type == "qualified_identifier":
            node = node.child_by_field_name("name")
        elif node.type == "type_descriptor":
            node = node.child_by_field_name("type")
        elif node.type == "field_expression":
            receiver, node = node.child_by_field_name("argument"), node.child_by_field_name("field")
        elif node.type.startswith("template_"):
            word = text_of(node.child_by_field_name("name"))
            return Name(word, children_of(node.child_by_field_name("arguments")), receiver)
        else:
            break
    return Name(text_of(node), [], receiver)


def dtype_of(node: Node | None) -> str | None:
    return DTYPES.get(name_of(node).word)
