import inspect

import numpy as np
import pytest

from tests.runtime.operations.bench import perform
from tl_lint.runtime.operations import FUNCTIONS, MODELS, UNMODELLED
from tl_lint.runtime.steps import NotModelled
from tl_lint.targets.fork import OPERATIONS
from tl_lint.targets.operations import OpKind
from tl_lint.targets.toolchain import BackEnd

COMPUTING = {
    name
    for name, spec in OPERATIONS.items()
    if spec.kind in (OpKind.TILE, OpKind.REDUCE, OpKind.GEMM) and not spec.is_transfer
}


def test_each_computing_operation_has_a_function_or_a_reason_and_nothing_else_has():
    assert set(MODELS) == COMPUTING
    assert not set(FUNCTIONS) & set(UNMODELLED)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function_takes_the_parameters_of_its_operation(name):
    assert inspect.signature(FUNCTIONS[name]).bind(BackEnd.ASCENDC, *OPERATIONS[name].signature.positional)


@pytest.mark.parametrize(
    ("statement", "back_end", "reason"),
    [
        ("T.tile.exp_experiment(d, a)", BackEnd.ASCENDC, "after tilelang-ascend 0.1.4"),
        ("T.tile.sin(d, a)", BackEnd.PTO, "generates no code"),
        ("T.tile.row_expand_mul(d, a, a)", BackEnd.ASCENDC, "generates no code"),
        ("T.tile.bitwise_and(d, a, 3)", BackEnd.ASCENDC, "no scalar form"),
        ("T.reduce_sum(a, d)", BackEnd.ASCENDC, "16 repeats of 256 elements"),
        ("T.tile.transpose(a, a)", BackEnd.ASCENDC, "in place"),
        ("T.tile.merge_sort(d, a[0], a[1])", BackEnd.ASCENDC, "float32"),
        ("T.tile.topk(d, a, 8, 4096)", BackEnd.ASCENDC, "only 288 elements"),
        ("T.tile.wholereducesum(d, a, 128, 2, 1, 2, 8)", BackEnd.ASCENDC, "block stride"),
        ("T.mma(a, a, d, n_actual=16)", BackEnd.ASCENDC, "n_actual"),
    ],
)
def test_what_is_not_modelled_says_why(statement, back_end, reason):
    tile = np.zeros((16, 256), "float16")
    with pytest.raises(NotModelled, match=reason):
        perform(statement, back_end, d=tile, a=tile)
