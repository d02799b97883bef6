"""Correct kernels give the right numbers, and no finding."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from tl_lint.runtime.execution.results import Unsupported, Watch

from .bench import AUTOMATIC, COMBINED, file_line, launch, line_of, read, run, tensor

PRODUCT = {"A": tensor(64, 40, dtype="float16"), "B": tensor(40, 32, dtype="float16"), "Y": tensor(64, 32)}
TILES = """
a = T.alloc_L1((32, 16), "float16")
b = T.alloc_L1((16, 32), "float16")
c = T.alloc_L0C((32, 32), "float32")
"""
MULTIPLY = f"""{TILES}
for k in T.serial(3):
    T.copy(A[cid * 32, k * 16], a)
    T.copy(B[k * 16, 0], b)
    T.gemm_v0(a, b, c, init=k == 0)
"""


def product(result):
    return result.A.astype("float32") @ result.B.astype("float32")


def on_tile(statements, dtype="float32", **options):
    """Each Vector core turns its rows `x` into `y`."""
    allocations = "".join(f'{name} = T.alloc_ub((8, 64), "{dtype}")\n' for name in "xy")
    body = f"{allocations}T.copy(X[vid * 8, 0], x)\n{statements}\nT.copy(y, Y[vid * 8, 0])"
    return run(body, X=tensor(16, 64, dtype=dtype), Y=tensor(16, 64, dtype=dtype), **options)


@pytest.mark.parametrize("n", [1, 16, 37])
def test_tails_are_clamped_for_a_symbolic_size(n):
    body = """
        x = T.alloc_ub((8, 64), "float32")
        T.copy(X[cid * 16 + vid * 8, 0], x)
        T.tile.mul(x, x, scale)
        T.copy(x, Y[cid * 16 + vid * 8, 0])
    """
    shapes = {"X": tensor("n", 50), "Y": tensor("n", 50), "scale": "T.float32"}
    result = run(body, {"scale": 0.5}, n, blocks="T.ceildiv(n, 16)", **shapes)
    assert_array_equal(result.Y, result.X / 2)
    assert result.found == []


def test_a_product_with_a_tail_of_zeros_and_who_stored_it():
    result = run(f"{MULTIPLY}T.copy(c, Y[cid * 32, 0], enable_relu=True)", blocks=2, **PRODUCT)
    assert_array_equal(result.Y, np.maximum(product(result), 0))
    (stores,) = result.stores.values()
    numbers, places = stores.owners()
    assert (result.found, str(stores.at((40, 3))), places[numbers[0, 0]].block) == ([], "block 1, Cube core", 0)


def test_two_threads_share_a_tile_that_comes_from_the_cube():
    rest = 'y = T.alloc_ub((32, 32), "float32")\nT.copy(c, y)\nT.tile.abs(y, y)\nT.copy(y, Y[cid * 32, 0])'
    result = run(MULTIPLY + rest, blocks=2, threads=2, passes=AUTOMATIC, **PRODUCT)
    assert_array_equal(result.Y, abs(product(result)))
    assert result.found == []
    assert run(MULTIPLY + rest, blocks=2, threads=2, passes=COMBINED, **PRODUCT).found[0][0] == "TL606"


def test_a_tile_goes_from_two_threads_to_the_cube():
    body = f"""{TILES}
u = T.alloc_ub((32, 16), "float16")
T.copy(A[cid * 32, 0], u)
T.tile.abs(u, u)
T.copy(u, a)
T.copy(B[0, 0], b)
T.gemm_v0(a, b, c, init=True)
T.copy(c, Y[cid * 32, 0])"""
    result = run(body, blocks=2, threads=2, passes=AUTOMATIC, **PRODUCT)
    assert_array_equal(result.Y, abs(result.A[:, :16]).astype("float32") @ result.B[:16].astype("float32"))
    assert result.found == []


@pytest.mark.parametrize(("trips", "depth"), [(2, 32), (3, 32)])
def test_a_pipeline_across_cores_has_a_workspace_for_each_stage_and_no_remainder(trips, depth):
    body = f"""{TILES}
part = T.alloc_ub((16, 32), "float32")
total = T.alloc_ub((16, 32), "float32")
T.tile.fill(total, 0.0)
for k in T.Pipelined({trips}, num_stages=2):
    T.copy(A[cid * 32, k * 16], a)
    T.copy(B[k * 16, 0], b)
    T.gemm_v0(a, b, c, init=True)
    T.copy(c, workspace[cid * 32, 0])
    T.copy(workspace[cid * 32 + vid * 16, 0], part)
    T.tile.add(total, total, part)
T.copy(total, Y[cid * 32 + vid * 16, 0])"""
    result = run(body, blocks=2, passes=AUTOMATIC, **PRODUCT, workspace=tensor(64, 32))
    assert_array_equal(result.Y, result.A[:, :depth].astype("float32") @ result.B[:depth].astype("float32"))
    assert result.found == []


ROWS, COLUMNS = np.indices((16, 64))


@pytest.mark.parametrize("loop", ["T.Parallel(8, 64)", "T.grid(8, 64)"])
@pytest.mark.parametrize(
    ("statements", "expected"),
    [
        ("y[i, j] = x[i, j] * x[i, 0] + 1.5", lambda x: x * x[:, :1] + 1.5),
        ("y[i, j] = x[i, 63 - j]", lambda x: x[:, ::-1]),
        ("y[i, j] = x[i, j // 2]", lambda x: x[:, COLUMNS[0] // 2]),
        ("y[i, j] = T.if_then_else(j < 63, x[i, j + 1], 0.0)", lambda x: np.roll(x, -1, 1) * (COLUMNS < 63)),
        ("t = x[i, j]; x[i, j] = 0.0; y[i, j] = T.max(t, 0.0)", lambda x: np.maximum(x, 0)),
        ("y[i, j] = 1.0\n    if j > i and x[i, j] > 0:\n        y[i, j] = 2.0",
         lambda x: 1 + ((COLUMNS > ROWS % 8) & (x > 0))),
        ("y[i, j] = x[i, j]\n    if j > 0:\n        y[i, j] = y[i, j] + y[i, j - 1]", lambda x: x.cumsum(1)),
        ("y[i, j] = X[vid * 8 + i, j] - x[i, j] * 2.0", lambda x: -x),
    ],
)  # fmt: skip
def test_loops_over_elements(loop, statements, expected):
    result = on_tile(f"for i, j in {loop}:\n    {statements}")
    assert_array_equal(result.Y, expected(result.X))
    assert result.found == []


@pytest.mark.parametrize("loop", ["for i, j in T.Parallel(8, 64):", "for i, j in T.grid(8, 64):\n    T.barrier_all()"])
@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("v // 3", lambda x: np.trunc(x / 3)),
        ("v % 3", lambda x: np.fmod(x, 3)),
        ("v >> 1", lambda x: x >> 1),
        ("v & 3", lambda x: x & 3),
        ('T.cast(x[i, j] * 40, "int8")', lambda x: (x * 40).astype("int8")),
        ('T.cast(T.cast(v, "float32") * 0.75, "int32")', lambda x: np.trunc(x * 0.75)),
        ("(j - 1) % 2", lambda x: (COLUMNS + 1) % 2),
    ],
)
def test_integers_behave_as_in_c(loop, expression, expected):
    result = on_tile(f"{loop}\n    v = x[i, j]\n    y[i, j] = {expression}", "int32")
    assert_array_equal(result.Y, expected(result.X))


def test_a_while_loop_with_a_counter_and_a_break():
    result = on_tile(
        """T.tile.fill(y, 0.0)
count = T.alloc_var("int32", init=0)
while count < 10:
    T.tile.add(y, y, x)
    count += 1
    if count == 3:
        T.loop_break()"""
    )
    assert_array_equal(result.Y, result.X * 3)


@pytest.mark.parametrize(("statement", "row"), [("T.tile.fill(y, x)", 0), ("T.tile.fill(y, x[1, 0])", 1)])
def test_an_element_or_a_whole_buffer_as_a_scalar(statement, row):
    result = on_tile(statement)
    assert_array_equal(result.Y, result.X[ROWS // 8 * 8 + row, 0])


def test_buffers_at_one_address_and_views_share_their_bytes():
    result = on_tile('T.annotate_address({x: 0, y: 0})\nbits = T.view(x, (512,), "int32")\nbits[0] = 0')
    assert_array_equal(result.Y, result.X * ((ROWS % 8 > 0) | (COLUMNS > 0)))
    assert result.found == []


def test_atomic_additions_of_all_blocks_do_not_race():
    body = 'x = T.alloc_ub((1, 64), "float32")\nT.copy(X[cid * 2 + vid, 0], x)\nT.tile.atomic_add(Y[0, 0], x)'
    shapes = {"blocks": 8, "X": tensor(16, 64), "Y": tensor(1, 64)}
    result = run(body, {"Y": 0}, outputs=(), **shapes)
    assert_array_equal(result.Y[0], result.X.sum(0))
    assert (result.found, run(body, **shapes).found) == ([], [("TL541", 3)])


@pytest.mark.parametrize("meeting", ["T.sync_all()", 'T.set_cross_flag("MTE3", 1, 0); T.wait_cross_flag(1)', "pass"])
def test_blocks_exchange_rows_only_if_they_meet(meeting):
    body = f"""
        x = T.alloc_ub((1, 64), "float32")
        T.copy(X[cid * 2 + vid, 0], x)
        T.copy(x, scratch[cid * 2 + vid, 0])
        {meeting}
        T.copy(scratch[15 - cid * 2 - vid, 0], x)
        T.copy(x, Y[cid * 2 + vid, 0])
    """
    result = run(body, blocks=8, **dict.fromkeys(("X", "Y", "scratch"), tensor(16, 64)))
    is_right = np.array_equal(result.Y, result.X[::-1])
    assert (is_right, {code for code, _ in result.found}) == (
        (False, {"TL571"}) if meeting == "pass" else (True, set())
    )


def test_printing_watching_and_progress():
    kernel = read(
        """
        x = T.alloc_ub((16, 64), "float32")
        T.copy(X[0, :], x[0, :])
        if vid == 1 and cid == 0:
            T.printf("%d: %5.1f%%\\n", vid, x[0, 0])
            T.dump_tensor(x, 7, 2)
        """,
        blocks=2,
        outputs=(),
    )
    printed, shown, shares = [], [], []
    watch = Watch(
        "x", file_line(2), 1, lambda place, values, blank: shown.append((str(place), values[0, 0], blank.sum()))
    )
    launch(kernel, {"X": 2}, write=printed.append, watches=[watch], progress=shares.append)
    assert printed == ["1:   2.0%\n", "DumpTensor: desc=7, x (float32), block 0, Vector core 1\n[2., 2.]\n"]
    assert shown == [(f"block 1, Vector core {each}", 2, 15 * 64) for each in (0, 1)]
    assert shares[0] == 0


def test_progress_moves_inside_one_long_block(monkeypatch):
    monkeypatch.setattr("tl_lint.runtime.execution.control._PROGRESS_SECONDS", 0)
    inner = "\n    for k in T.serial(9): T.tile.clear(x)"
    shares = []
    loops = f"for i in T.serial(1):{inner}\nfor j in T.serial(3):{inner}"
    launch(read(f'x = T.alloc_ub((8,), "float32")\n{loops}'), progress=shares.append)
    assert sorted(set(shares)) == pytest.approx(np.arange(8) / 8)


@pytest.mark.parametrize("statement", ["T.tile.mystery(x)", "x[0, 0] = missing", "T.shmem_put_nbi(Y, X, 1, 0)"])
def test_what_is_not_modelled_stops_at_its_line(statement):
    with pytest.raises(Unsupported) as raised:
        on_tile(f"{statement}\nT.copy(x, y)")
    assert line_of(raised.value.site) == 4


def test_the_reader_of_a_copy_between_cores_may_be_written_before_it():
    body = f"""{TILES}
part = T.alloc_ub((32, 32), "float32")
T.copy(part, Y[cid * 32, 0])
T.copy(A[cid * 32, 0], a)
T.copy(B[0, 0], b)
T.gemm_v0(a, b, c, init=True)
T.copy(c, part)"""
    result = run(body, blocks=2, passes=AUTOMATIC, **PRODUCT)
    assert_array_equal(result.Y, result.A[:, :16].astype("float32") @ result.B[:16].astype("float32"))
