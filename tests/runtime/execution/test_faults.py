"""Each kernel here differs in one statement from a correct one."""

import pytest

from tests.harness import document_of
from tl_lint.readers.subjects import kernels
from tl_lint.rules import all_rules

from .bench import launch, line_of, read, run, tensor

# The rows of X have 40 elements, so `x` ends in 24 of padding. The statements under test start on line 6.
ROW_RESULTS = """x = T.alloc_ub((8, 64), "float32")
t = T.alloc_ub((8, 64), "float32")
mask = T.alloc_ub((64,), "uint8")
y = T.alloc_ub((8,), "float32")
T.copy(X[vid * 8, 0], x{padding})
{statements}
T.copy(y, Y[vid * 8])"""
SELECT = 'T.tile.select(t, mask, x, t, "VSEL_TENSOR_TENSOR_MODE")'


def on_rows(statements, padding="", values=None):
    body = ROW_RESULTS.format(statements=statements, padding=padding)
    return run(body, None if values is None else {"X": values}, X=tensor(16, 40), Y=tensor(16))


@pytest.mark.parametrize(
    ("statements", "code"),
    [
        ("T.reduce_sum(x, y)", None),
        ("T.tile.exp(x, x); T.reduce_sum(x, y)", "TL585"),
        ("T.tile.add(x, x, 1.0); T.reduce_sum(x, y)", "TL585"),
        ("T.tile.abs(x, x); T.reduce_max(x, y)", None),
        ("T.tile.abs(x, x); T.tile.add(x, x, 1.0); T.tile.mul(x, x, -1.0); T.tile.exp(x, x); T.reduce_min(x, y)", None),
        ("T.tile.fill(t, 1.0); T.tile.add(t, t, x); T.reduce_sum(t, y)", None),
        ("T.tile.fill(t, 1.0)\nfor i, j in T.Parallel(8, 64): t[i, j] = t[i, j] + x[i, j]\nT.reduce_sum(t, y)", None),
        ("for i, j in T.Parallel(8, 64): t[i, j] = T.exp(x[i, j])\nT.reduce_sum(t, y)", "TL585"),
        ("for i, j in T.Parallel(8, 64): t[i, j] = T.Select(j < 40, T.exp(x[i, j]), 0.0)\nT.reduce_sum(t, y)", None),
        ("T.tile.clear(y)\nfor i, j in T.grid(8, 64): y[i] = y[i] + x[i, j]", None),
        ("T.tile.clear(y)\nfor i, j in T.grid(8, 64): y[i] = y[i] + T.exp(x[i, j])", "TL585"),
        ("T.reduce_sum(t, y)", "TL540"),
        ("T.copy(x[0, :], t[0, :]); T.reduce_sum(t, y)", "TL583"),
        ("T.tile.exp(t, t); T.reduce_sum(x, y)", None),
        ("T.reduce_sum(x, y, clear=False)", "TL540"),
        ("T.tile.mul(t, t, 0.0); T.reduce_sum(t, y)", None),
        (f'T.tile.compare(mask, x, 99.0, "LT"); {SELECT}; T.reduce_sum(t, y)', None),
        (f'T.tile.compare(mask, x, 0.0, "LT"); {SELECT}; T.reduce_sum(t, y)', "TL540"),
        ("T.tile.mul(x, x, t[0, 0]); T.reduce_sum(x, y)", "TL540"),
    ],
)  # fmt: skip
def test_only_a_doubtful_value_that_changes_the_output_is_reported(statements, code):
    assert on_rows(statements).found == ([(code, 7 + statements.count("\n"))] if code else [])


def test_padding_that_wins_a_maximum():
    assert on_rows("T.reduce_max(x, y)", values=-1).found == [("TL585", 7)]
    assert on_rows("T.reduce_max(x, y)", ', pad_value=-T.infinity("float32")', -1).found == []
    assert on_rows("T.reduce_max(x, y); T.tile.exp(y, y)", values=-1).found == []


def test_zeros_do_not_change_a_sum_that_is_nan():
    assert on_rows("T.tile.fill(t, x[0, 0]); T.tile.add(t, t, x); T.reduce_sum(t, y)", values=float("nan")).found == []


def test_zeros_do_not_change_a_sum_that_an_operation_made_infinite():
    statements = "T.tile.fill(t, 1e30); T.tile.mul(t, t, t); T.tile.add(t, t, x); T.reduce_sum(t, y)"
    assert on_rows(statements).found == [("TL590", 6)]


@pytest.mark.parametrize(("width", "start", "found"), [(40, 0, []), (64, 24, [("TL585", 4)])])
def test_padding_may_fill_an_output_that_is_rounded_up(width, start, found):
    body = f'x = T.alloc_ub((16, 64), "float32")\nT.copy(X[0, {start}], x)\nT.tile.exp(x, x)\nT.copy(x, Y)'
    assert run(body, X=tensor(16, width), Y=tensor(16, 64)).found == found


@pytest.mark.parametrize(("target", "found"), [("pto", []), ("ascendc", [("TL583", 4)])])
def test_only_pto_loads_a_window_of_columns(target, found):
    halves = [f"T.copy(X[:, {part}], x[:, {part}])" for part in ("0:32", "32:64")]
    body = "\n".join(['x = T.alloc_ub((16, 64), "float32")', *halves, "T.copy(x, Y)"])
    assert run(body, target=target).found == found


def test_a_finding_names_the_element_the_place_and_the_source():
    body = """
        x = T.alloc_ub((64,), "float32")
        t = T.alloc_ub((64,), "float32")
        for row in T.serial(8):
            T.copy(X[vid * 8 + row, :], x)
            if vid == 1 and row == 5:
                x[9] = t[0]
            T.copy(x, Y[vid * 8 + row, :])
    """
    (fault,) = run(body).faults
    assert (fault.code, line_of(fault.site), fault.element) == ("TL540", 7, (13, 9))
    assert (str(fault.place), line_of(fault.related[0][0])) == ("block 0, Vector core 1, row=5", 6)


@pytest.mark.parametrize(
    ("statements", "found"),
    [
        ("if t[0, 0] > 0: T.tile.abs(x, x)", [("TL540", 6)]),
        ('T.copy(X[T.cast(t[0, 0], "int32"), :], t[1, :])', [("TL540", 6)]),
        ("for i in T.serial(9): x[i, 0] = 0.0", [("TL420", 6)]),
        ("for i, j in T.Parallel(8, 64): t[i, j] = x[i + 1, j]", [("TL420", 6)]),
        ('T.tile.cast(t, x, "CAST_RINT", 520)', [("TL420", 6)]),
        ("T.copy(X[vid - 1, :], t[0, :])", [("TL420", 6)]),
        ("for j in T.serial(64): t[0, j] = X[0, j]", []),  # the compiler guards it
    ],
)
def test_addresses_and_branches(statements, found):
    result = on_rows(f"{statements}\nT.tile.clear(y)")
    assert [each for each in result.found if each[1] == 6][:1] == found


@pytest.mark.parametrize(
    ("statements", "values", "found"),
    [
        ("T.reduce_max(x, y)\nT.tile.exp(y, y)\nT.tile.abs(y, y)", 100, [("TL590", 7)]),
        ("T.reduce_max(x, y)\nT.tile.exp(y, y)\nT.tile.reciprocal(y, y)", 100, []),
        ("T.reduce_sum(x, y)\nfor i in T.Parallel(8): y[i] = T.sqrt(y[i])", -1, [("TL590", 7)]),
        ("for i in T.serial(8):\n    T.barrier_all()\n    y[i] = 1.0 / x[i, 0]", 0, [("TL590", 8)]),
        ("T.tile.ln(x, x)\nfor i in T.Parallel(8): y[i] = x[i, 0]", 1, []),
        ("T.reduce_max(x, y)\nT.tile.sub(y, y, y)", float("inf"), []),
    ],
)
def test_the_first_operation_whose_nan_or_infinity_reaches_an_output(statements, values, found):
    assert on_rows(statements, values=values).found == found


@pytest.mark.parametrize(
    ("source", "target", "found"),
    [
        ("vid * 8", "vid * 8", []),
        ("0", "0", [("TL570", 3)]),
        ("vid * 8", "0", [("TL571", 3), ("TL570", 3)]),
    ],
)
def test_the_share_of_each_vector_core(source, target, found):
    assert (
        run(f'x = T.alloc_ub((8, 64), "float32")\nT.copy(X[{source}, 0], x)\nT.copy(x, Y[{target}, 0])').found == found
    )


def test_both_vector_cores_may_do_the_same_work():
    body = 'x = T.alloc_ub((16, 64), "float32")\nT.tile.clear(x)\nT.copy(x, Y)\nT.copy(X, x)\nT.copy(x, Y)'
    assert run(body).found == []


FLAG = 'T.set_flag("{0}", "{1}", 0); T.wait_flag("{0}", "{1}", 0)'


@pytest.mark.parametrize(
    ("loaded", "stored", "found"),
    [
        (FLAG.format("mte2", "v"), FLAG.format("mte3", "mte2"), []),
        ("T.barrier_all()", "T.barrier_all()", []),
        ("pass", "T.barrier_all()", [("TL613", 5)]),
        (FLAG.format("mte2", "mte3"), "T.barrier_all()", [("TL613", 5)]),
        ("T.barrier_all()", "pass", [("TL613", 3)]),
        ('T.wait_flag("mte2", "v", 0)', "T.barrier_all()", [("TL612", 4)]),
    ],
)
def test_pipes(loaded, stored, found):
    body = f"""
        x = T.alloc_ub((4, 64), "float32")
        for i in T.serial(2):
            T.copy(X[vid * 8 + i * 4, 0], x)
            {loaded}
            T.tile.abs(x, x)
            {FLAG.format("v", "mte3")}
            T.copy(x, Y[vid * 8 + i * 4, 0])
            {stored}
    """
    assert run(body, passes=()).found == found


@pytest.mark.parametrize("count", [4, 64])
@pytest.mark.parametrize(("loop", "found"), [("Parallel", []), ("serial", [("TL613", 3)])])
def test_a_serial_loop_runs_on_the_scalar_pipe(loop, count, found):
    body = f'x = T.alloc_ub((64,), "float32")\nT.tile.clear(x)\nfor i in T.{loop}({count}): x[i] = x[i] + 1.0'
    assert run(body, passes=(), outputs=()).found == found


@pytest.mark.parametrize(("row", "found"), [("0", []), ("i", [("TL613", 3)])])
def test_a_load_of_the_same_values_disturbs_no_reader(row, found):
    load = f"T.copy(X[{row}, :], x); {FLAG.format('mte2', 'v')}"
    body = f'x, y = T.alloc_ub((64,), "float32"), T.alloc_ub((64,), "float32")\nfor i in T.serial(2):\n    {load}'
    assert run(f"{body}; T.tile.abs(y, x)", passes=(), outputs=()).found == found


@pytest.mark.parametrize(
    ("on_cube", "waits", "on_vector", "found"),
    [
        ("T.wait_cross_flag(1)", "T.wait_cross_flag(0)", 'T.set_cross_flag("MTE2", 1)', []),
        ("pass", "T.wait_cross_flag(0)", "pass", [("TL614", 10)]),
        ("pass", "pass", "pass", [("TL606", 16), ("TL614", 10)]),
        ("T.wait_cross_flag(1)", "T.wait_cross_flag(0)", 'if vid == 0: T.set_cross_flag("MTE2", 1)', [("TL612", 12)]),
    ],
)
def test_a_workspace_between_the_cores(on_cube, waits, on_vector, found):
    body = f"""
        a = T.alloc_L1((16, 16), "float16")
        c = T.alloc_L0C((16, 16), "float32")
        x = T.alloc_ub((8, 16), "float32")

        with T.Scope("C"):
            for i in T.serial(2):

                T.copy(X[i * 16, 0], a)
                T.gemm_v0(a, a, c, init=True)
                T.copy(c, workspace)
                T.set_cross_flag("FIX", 0)
                {on_cube}
        with T.Scope("V"):
            for i in T.serial(2):
                {waits}
                T.copy(workspace[vid * 8, 0], x)
                {on_vector}
                T.copy(x, Y[i * 16 + vid * 8, 0])
    """
    assert run(body, X=tensor(32, 16, dtype="float16"), Y=tensor(32, 16), workspace=tensor(16, 16)).found == found


@pytest.mark.parametrize("step", ["pass", "count -= 1"])
def test_an_endless_loop(step):
    kernel = read(f'count = T.alloc_var("int32")\nwhile count < 3:\n    Y[0, 0] = 1.0\n    {step}')
    result = launch(kernel, most_trips=50)
    assert (result.found, result.finished) == ([("TL591", 2)], False)


@pytest.mark.parametrize("rule", [rule for rule in all_rules() if rule.code[:4] == "TL59"], ids=lambda rule: rule.code)
def test_the_examples_of_the_rules_that_need_a_run(rule):
    bad, good = (launch(*kernels(document_of(each)), {"X": 100}) for each in (rule.bad, rule.good))
    assert ([code for code, _ in bad.found], good.found) == ([rule.code], [])
