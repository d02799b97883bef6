"""A float lies between the integers, so no condition on one is decided by reasoning about whole numbers."""

import pytest

from tests.harness import findings
from tl_lint.rules._examples import in_kernel

PARAMETERS = 'X: T.Tensor((64,), "float32"), s: T.float32, n: T.int32, Y: T.Tensor((64,), "float32")'
BODY = """
    x = T.alloc_ub((64,), "float32")
    y = T.alloc_ub((64,), "float32")
    T.copy(X, x)
    named = x[0]
    held = T.alloc_var("float32", init=0.5)
    if {}:
        T.tile.mul(y, x, 0.5)
    T.copy(y, Y)
"""


def lines_of_early_reads(condition):
    return [each.span.line for each in findings("TL540", in_kernel(BODY.format(condition), parameters=PARAMETERS))]


@pytest.mark.parametrize("value", ["s", "x[0]", "named", "held", "n * 0.5", 'T.cast(n, "float32")', "T.sqrt(s)"])
@pytest.mark.parametrize("condition", ["2 * ({0}) == 1", "T.And({0} > 0, {0} < 1)"])
def test_a_branch_on_a_float_may_be_taken(value, condition):
    assert lines_of_early_reads(condition.format(value)) == []


@pytest.mark.parametrize("value", ["n", "cid", 'T.cast(n, "int64")'])
def test_the_same_branch_on_an_integer_never_is(value):
    assert lines_of_early_reads(f"2 * {value} == 1") == [17]
