"""How many elements of each operand an `ascendc` instruction or helper certainly covers.

Sources: src/target/codegen_ascend.cc and src/tl_templates/ascend/common.h. Where a layout pads, this is the least.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from tl_lint.ir.symbolic import Index, all_of, compare, select

_HALVES_PER_BLOCK = 16


class Numbers(NamedTuple):
    """A call's integers, by position. An array stands as its product. What is not an integer is unknown."""

    templates: Mapping[int, Index]
    arguments: Mapping[int, Index]
    arity: int

    @property
    def last(self) -> Index:
        return self.arguments[self.arity - 1]


def by_position(values: Sequence[Index | None], unknown: Callable[[], Index]) -> Mapping[int, Index]:
    return defaultdict(unknown, {at: value for at, value in enumerate(values) if value is not None})


Extents = Callable[[Numbers], Mapping[int, Index]]  # by the operand's position


def span(rows: Index, columns: Index, pitch: Index) -> Index:
    return select(all_of(compare(">", rows, 0), compare(">", columns, 0)), (rows - 1) * pitch + columns, 0)


def _counted(names: str, *operands: int) -> dict[str, Extents]:
    return dict.fromkeys(names.split(), lambda call: dict.fromkeys(operands, call.last))


def _reduction(call: Numbers) -> dict[int, Index]:
    rows, columns = call.templates[1], call.templates[2]
    return {0: select(compare("==", call.templates[3], -1), rows, columns), 1: rows * columns}


def _half_sum(call: Numbers) -> dict[int, Index]:
    columns, rows, blocks = (call.arguments[at] for at in (2, 3, 4))
    return {0: rows, 1: span(rows, columns, blocks * _HALVES_PER_BLOCK)}


def _ub_copy(call: Numbers) -> dict[int, Index]:
    whole = call.templates[2]
    if call.arity == 2:
        return {0: whole, 1: whole}
    rows, columns, source_pitch, _, target_columns, target_pitch = (call.arguments[at] for at in range(2, 8))
    is_dense = all_of(compare("==", columns, source_pitch), compare("==", target_columns, target_pitch))
    pitches = (target_pitch, source_pitch)
    return {at: select(is_dense, whole, span(rows, columns, pitch)) for at, pitch in enumerate(pitches)}


def _product(call: Numbers, depth: Index) -> dict[int, Index]:
    rows, columns = call.templates[2], call.templates[3]
    return {0: rows * depth, 1: depth * columns, 2: rows * columns}


EXTENTS: dict[str, Extents] = {
    **_counted("Fill ArithProgression CreateVecIndex", 0),
    **_counted("Abs Exp Ln Sqrt Rsqrt Reciprocal Relu LeakyRelu Not Sin Cos Sigmoid Silu Round Cast", 0, 1),
    **_counted("Adds Muls Maxs Mins Axpy ShiftLeft ShiftRight Clamp ClampMax ClampMin CompareScalar", 0, 1),
    **_counted("Add Sub Mul Div Max Min And Or MulAddDst Compare", 0, 1, 2),
    **_counted("Select", 0, 1, 2, 3),
    **_counted("Gather", 0, 2),
    **dict.fromkeys(("reduce_sum", "reduce_max", "reduce_min"), _reduction),
    **dict.fromkeys(
        ("copy_l1_to_l0a", "copy_l1_to_l0b"), lambda call: dict.fromkeys((0, 1), call.arguments[2] * call.arguments[3])
    ),
    "reduce_sum_half": _half_sum,
    "copy_ub_to_ub": _ub_copy,
    "Broadcast": lambda call: {0: call.arguments[call.arity - 2], 1: call.last},
    "transpose": lambda call: dict.fromkeys((0, 1), call.templates[1] * call.templates[2]),
    "gemm_v0": lambda call: _product(call, call.templates[4]),
    "mma": lambda call: _product(call, call.arguments[4]),
}
MASKS = {"Compare": 0, "CompareScalar": 0, "Select": 1}  # the operand that has one bit for each element
