import operator

from hypothesis import given, settings
from hypothesis import strategies as st

from tl_lint.ir import symbolic
from tl_lint.ir.symbolic import Kind, bounds, render, substitute, variable

I = variable("i", Kind.LOOP, 0, 15)  # noqa: E741
J = variable("j", Kind.LOOP, -3, 4)
N = variable("n", Kind.SIZE, low=1)

# Each operation on expressions, and on plain integers.
OPERATIONS = {
    "+": (operator.add, operator.add),
    "-": (operator.sub, operator.sub),
    "*": (operator.mul, operator.mul),
    "//": (symbolic.floordiv, operator.floordiv),
    "%": (symbolic.mod, operator.mod),
    "min": (symbolic.minimum, min),
    "max": (symbolic.maximum, max),
    "<": (lambda a, b: symbolic.compare("<", a, b), operator.lt),
    "!=": (lambda a, b: symbolic.compare("!=", a, b), operator.ne),
    "nand": (lambda a, b: symbolic.negate(symbolic.compare(">=", a, b)), operator.lt),
}
TREES = st.recursive(
    st.integers(-8, 40) | st.sampled_from("ijn"),
    lambda inner: st.tuples(st.sampled_from(sorted(OPERATIONS)), inner, inner),
    max_leaves=8,
)


def value_of(tree, leaves, side):
    if isinstance(tree, tuple):
        op, left, right = tree
        return OPERATIONS[op][side](value_of(left, leaves, side), value_of(right, leaves, side))
    return leaves.get(tree, tree)


@settings(derandomize=True, max_examples=400, deadline=None, database=None)
@given(TREES, st.integers(0, 15), st.integers(-3, 4), st.integers(1, 70))
def test_folding_keeps_the_value_and_bounds_hold_it(tree, i, j, n):
    try:
        expected = value_of(tree, {"i": i, "j": j, "n": n}, 1)
    except ZeroDivisionError:
        return
    expression = value_of(tree, {"i": I, "j": J, "n": N}, 0)
    assert substitute(expression, {I.var: i, J.var: j, N.var: n}) == expected
    low, high = bounds(expression)
    assert low <= expected <= high


def test_a_constant_difference_is_an_int():
    start = symbolic.floordiv(I, 3) * N
    assert (start + 64) - start == 64


def test_division_splits_off_whole_multiples():
    assert symbolic.floordiv(N * 32 + I, 16) == N * 2
    assert symbolic.mod(N * 32 + I, 16) == I


def test_rendering_reads_as_python():
    assert render(symbolic.floordiv(N, 2)) == "n // 2"
    assert render(N * 4 - symbolic.mod(I, 3) + 1) == "n * 4 - (i % 3) + 1"
