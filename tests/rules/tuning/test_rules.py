import pytest

from tests.harness import findings
from tests.rules.cost.test_rules import RECORDS
from tl_lint.rules._examples import in_kernel


@pytest.mark.parametrize(
    ("name", "body", "reported"),
    [
        ("Meta", "T.copy(X[vid * Meta[0]], x)", True),
        ("Meta", "T.copy(Meta, m)\nstep = m[1]\nT.copy(X[vid * step], x)", True),
        ("in_strides", "T.copy(in_strides, m)", True),
        ("Meta", "T.copy(X[Meta[vid] * 64], x)", False),
        ("Meta", "T.copy(X[Meta[0] + vid * 64], x)", False),
        ("in_strides", "T.copy(X[0], x)", False),
        ("out_shape", "T.copy(m, out_shape)", False),
    ],
)
def test_strides_in_a_tensor(name, body, reported):
    allocations = 'x = T.alloc_ub((64,), "float32")\nm = T.alloc_ub((8,), "int32")\n'
    tensors = f'X: T.Tensor((8192,), "float32"), {name}: T.Tensor((8,), "int32")'
    assert bool(findings("TL205", in_kernel(allocations + body, parameters=tensors))) == reported


TILES = "".join(f'{name} = T.alloc_ub((32, 128), "float32")\n' for name in "abc") + 's = T.alloc_ub((32,), "float32")\n'
EACH_ROW = "for r in T.serial(32):\n    "
STREAM = "T.copy(X[r, :], a[0, :])\n    T.tile.exp(b, a)\n    T.copy(b[0, :], Y[r, :])"


@pytest.mark.parametrize(
    ("code", "body", "reported"),
    [
        ("TL213", EACH_ROW + "T.tile.mul(a[r, :], a[r, :], s[r])", True),
        ("TL213", EACH_ROW + "T.tile.add(a[r, :], a[r, :], a[r - 1, :])", False),
        ("TL213", EACH_ROW + "T.tile.add(a[0, :], a[0, :], b[r, :])", False),
        ("TL213", "for r in T.serial(2):\n    T.tile.mul(a[r, :], a[r, :], s[r])", False),
        ("TL214", EACH_ROW + "T.barrier_all()\n    T.tile.exp(a, a)\n    T.barrier_all()", True),
        ("TL214", EACH_ROW + 'T.pipe_barrier("v")', False),
        ("TL214", "T.barrier_all()", False),
        ("TL215", "T.tile.max(a, a, 0.0)", True),
        ("TL215", "T.tile.mul(b, a, a)\nT.tile.add(c, c, b)", True),
        ("TL215", "T.tile.sqrt(b, a)\nT.tile.reciprocal(b, b)", True),
        ("TL215", "T.tile.max(a, a, 1.0)", False),
        ("TL215", "T.tile.mul(b, a, a)\nT.tile.add(c, c, b)\nT.copy(b, Y[0, 0])", False),
        ("TL215", EACH_ROW + "T.tile.exp(a, b)\n    T.tile.mul(b, a, a)\n    T.tile.add(c, c, b)", False),
        ("TL215", "T.tile.mul(b, a, a)\nT.tile.add(c, a, b)", False),
        ("TL215", "T.tile.sqrt(b, a)\nT.tile.div(c, b, c)", False),
        ("TL216", "T.copy(X[0, 0], a)", False),
        ("TL217", EACH_ROW + STREAM, True),
        ("TL217", EACH_ROW + STREAM.replace("a[0, :]", "a[r % 2, :]"), False),
        ("TL217", "for r in T.serial(2):\n    " + STREAM, False),
        (
            "TL218",
            "for q in T.Pipelined(4, num_stages=2):\n  for r in T.Pipelined(4, num_stages=2):\n    " + STREAM,
            True,
        ),
        ("TL218", "for q in T.Pipelined(4, num_stages=2):\n  for r in T.Pipelined(4):\n    " + STREAM, False),
    ],
)
def test_advice(code, body, reported):
    assert len(findings(code, in_kernel(TILES + body))) == reported


@pytest.mark.parametrize(("blocks", "reported"), [("97", True), ("96", False), ('T.symbolic("n")', False)])
def test_too_many_blocks(blocks, reported):
    assert len(findings("TL211", in_kernel(TILES, launch=blocks))) == reported


@pytest.mark.parametrize(("tasks", "reported"), [(5, True), (24, False), (100, False)])
def test_idle_blocks(tasks, reported):
    body = TILES + f"for k in T.serial(5):\n    if k * 24 + cid < {tasks}:\n        T.copy(X[0, 0], a)"
    found = findings("TL212", in_kernel(body, launch="24"))
    assert ["first 5" in finding.message for finding in found] == [True] * reported


@pytest.mark.parametrize(("rows", "steps", "reported"), [(1, 100, True), (4, 100, False), (1, 4, False)])
def test_small_tiles(rows, steps, reported):
    body = f"""
        tile = T.alloc_ub(({rows}, 2048), "float32")
        for step in T.serial({steps}):
            T.copy(X[step, cid, 0], tile)
    """
    assert len(findings("TL216", in_kernel(body, parameters=RECORDS.format(2048), launch="24"))) == reported
