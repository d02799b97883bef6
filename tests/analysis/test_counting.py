from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tl_lint.analysis.cost.counting import executions, executions_at_most, is_doubtful
from tl_lint.ir.symbolic import Expr, Kind, Var, bounds, compare, floordiv, minimum, mod, substitute, variable
from tl_lint.ir.workload import BOTH_CORES, Context, Grid, Repeat
from tl_lint.targets.hardware import Core

VECTOR = frozenset({Core.VECTOR})


def grid_of(blocks):
    return Grid(blocks, Var("cid", Kind.BLOCK, (0, bounds(blocks)[1] - 1)), Var("vid", Kind.VECTOR_ID, (0, 1)))


def loop(stop, start=0):
    low = bounds(start)[0]
    return Repeat(Var("i", Kind.LOOP, (low, max(low, bounds(stop)[1] - 1))), start, stop, None)


@pytest.mark.parametrize(("cores", "expected"), [(VECTOR, 80), (frozenset({Core.CUBE}), 40), (BOTH_CORES, 120)])
def test_a_block_has_one_cube_core_and_two_vector_cores(cores, expected):
    assert executions(grid_of(4), Context((loop(10),), cores)).value == expected


def test_a_task_guard_is_counted_without_walking_the_tasks():
    grid, tasks = grid_of(24), loop(10**9)
    guard = compare("<", Expr.of(tasks.var) * 24 + Expr.of(grid.block_id), 10**10 + 7)
    assert executions(grid, Context((tasks, guard), VECTOR)).value == 2 * (10**10 + 7)


def test_too_many_points_give_a_bound():
    steps = loop(10**7)
    count = executions(grid_of(1), Context((steps, compare("==", mod(Expr.of(steps.var), 3), 0)), VECTOR))
    assert (count.value, str(count)) == (None, "up to 20,000,000")


def test_a_run_time_size_gives_a_formula():
    count = executions(grid_of(4), Context((loop(variable("N", Kind.SIZE, 1)),), VECTOR))
    assert (count.value, str(count)) == (None, "N * 8")


def test_a_trip_count_from_memory_is_unknown_unless_it_is_clamped():
    length = variable("length", Kind.DATA)
    assert str(executions(grid_of(4), Context((loop(length),), VECTOR))) == "unknown"
    assert str(executions(grid_of(4), Context((loop(minimum(length, 8)),), VECTOR))) == "up to 64"


def test_a_bounds_check_is_likely_and_its_tail_is_not():
    grid, rows, size = grid_of(4), loop(10), variable("N", Kind.SIZE, 1)
    doubts = [is_doubtful(grid, Context((rows, compare(op, Expr.of(rows.var), size)))) for op in ("<", ">=", "==")]
    assert doubts == [False, True, True]


@st.composite
def affine(draw, variables):
    value = draw(st.integers(-3, 6))
    for var in variables:
        value = value + Expr.of(var) * draw(st.integers(-2, 3))
    return draw(st.sampled_from([value, value, mod(value, 3), floordiv(value, 2), minimum(value, 4)]))


def by_running(frames, values, weight):
    if not frames:
        return substitute(weight, values)
    frame, *rest = frames
    if isinstance(frame, Repeat):
        steps = range(substitute(frame.start, values), substitute(frame.stop, values))
        return sum(by_running(rest, {**values, frame.var: step}, weight) for step in steps)
    return by_running(rest, values, weight) if substitute(frame, values) else 0


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.data())
def test_counts_equal_those_of_running_the_loops(data):
    grid = grid_of(data.draw(st.integers(1, 4)))
    variables, frames = [grid.block_id, grid.vector_id], []
    for is_loop in data.draw(st.lists(st.booleans(), max_size=4)):
        if is_loop:
            frames.append(loop(data.draw(affine(variables)), data.draw(st.just(0) | affine(variables))))
            variables.append(frames[-1].var)
        else:
            frames.append(compare(data.draw(st.sampled_from(["<", ">=", "==", "!="])), data.draw(affine(variables)), 2))
    weight = data.draw(st.just(1) | affine(variables))
    starts = [{grid.block_id: cid, grid.vector_id: vid} for cid, vid in product(range(grid.blocks), range(2))]
    context = Context(tuple(frames), VECTOR)
    count = executions(grid, context, weight)
    assert count.value == sum(by_running(frames, values, weight) for values in starts)
    assert executions_at_most(grid, context) >= executions(grid, context).value
