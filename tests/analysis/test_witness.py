from itertools import product

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.rules.memory.snippets import kernel_of
from tl_lint.analysis.witness import find_witness
from tl_lint.ir.symbolic import compare

_SMALL = st.integers(1, 5)
_TERMS = st.recursive(
    st.sampled_from(["cid", "i", "j", "3"]),
    lambda inner: st.one_of(
        st.builds("({} {} {})".format, inner, st.sampled_from("+-*"), inner),
        st.builds("({} {} {})".format, inner, st.sampled_from(["//", "%"]), _SMALL),
        st.builds("T.{}({}, {})".format, st.sampled_from(["min", "max"]), inner, inner),
    ),
    max_leaves=5,
)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(index=_TERMS, guard=_TERMS, test=st.sampled_from(["<", ">=", "==", "!="]), limit=_SMALL)
def test_a_witness_is_found_just_when_running_the_loops_finds_one(index, guard, test, limit):
    body = f"for i in range(1, 4):; >for j in range(i):; >>if {guard} {test} 2:; >>>Y[{index}, 0] = 0.0"
    kernel = kernel_of(body, launch=3)
    code = f"j < i and {guard} {test} 2 and {index} >= {limit}".replace("T.", "")
    points = [{"cid": cid, "i": i, "j": j} for cid, i, j in product(range(3), range(1, 4), range(3))]
    reached = [point for point in points if eval(code, {}, point)]
    witnesses = [find_witness(kernel, op, compare(">=", op.writes[0].starts[0], limit)) for op in kernel.ops]
    found = [{var.name: value for var, value in each.items() if var.name != "vid"} for each in witnesses if each]
    assert bool(found) == bool(reached)
    assert all(point in reached for point in found)
