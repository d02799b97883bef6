"""Reads that come too early, and parts of tensors that a kernel leaves out."""

import pytest

from tests.harness import findings

from .snippets import TWO_THREADS, check_case, program

AB = "a = ub(128); b = ub(128);"
ADD = "T.tile.add(a, a, 1.0)"
ROW = "a = ub(128); T.copy(X[0, 0], a);"
TILES = "a = ub(tile, 128); T.copy(X[cid * tile, 0], a); T.copy(a, Y[cid * tile, 0])"


def tiled(size, tile, **parts):
    return {"arguments": "M, tile", "x": "(M, 128)", "launch": "M // tile", "call": f"build({size}, {tile})", **parts}


CASES = [
    ("TL540", "Nothing writes `a`", f"{AB} T.copy(a, Y[0, 0])"),
    ("TL540", "before anything has written it", f"{AB} for k in range(N):; >{ADD}"),
    ("TL540", "when k=0", f"{AB} for k in range(4):; >if k == 1:; >>T.tile.fill(a, 0.0); >{ADD}"),
    ("TL540", "when k=0", f"{AB} for k in range(4):; >if k < 3:; >>T.tile.exp(b, a); >T.copy(X[k, 0], a)"),
    ("TL540", "reads `a`", f"{AB} T.annotate_address({{a: 0, b: 512}}); T.tile.fill(b, 0.0); {ADD}"),
    ("TL540", "when vid=1", f"{AB} if vid == 0:; >T.tile.fill(a, 0.0); {ADD}"),
    ("TL540", "this part of `a`", "a = ub(2, 128); T.copy(X[0, :], a[0, :]); T.copy(a[1, :], Y[0, :])"),
    ("TL540", "reads `b`", f"{ROW} b = ub(1); T.reduce_sum(a, b, clear=False)"),
    ("TL540", "this part of `a`", f"{AB} for i in T.Parallel(128):; >a[i] += 1.0"),
    ("TL540", "Load it first", 'a = l1(16, 16); c = T.alloc_L0C((16, 16), "float"); T.gemm_v0(a, a, c, init=True)'),
    ("TL540", None, f"{AB} for k in range(4):; >if k == 0:; >>T.tile.fill(a, 0.0); >{ADD}"),
    ("TL540", None, f"{AB} for k in range(4):; >if k > 0:; >>{ADD}; >else:; >>T.tile.fill(a, 0.0)"),
    ("TL540", None, f"{AB} for k in range(N):; >if k > 0:; >>T.tile.exp(b, a); >T.copy(X[k, 0], a)"),
    ("TL540", None, f"{AB} if cid == 0:; >T.tile.fill(a, 0.0); else:; >T.tile.fill(a, 1.0); {ADD}", {"launch": 2}),
    ("TL540", None, f"{AB} if X[0, 0] > 0:; >T.tile.fill(a, 0.0); {ADD}"),
    ("TL540", None, f"{AB} if fast:; >T.tile.fill(a, 0.0); {ADD}", {"arguments": "fast", "call": ""}),
    ("TL540", None, f"{AB} for i in range(128):; >a[i] = T.if_then_else(i > 0, a[i - 1], 0.0)"),
    ("TL540", None, f"{AB} for i in range(128):; >a[i] = 0.0; {ADD}"),
    ("TL540", None, f"{AB} T.annotate_address({{a: 0, b: 0}}); T.tile.fill(b, 0.0); {ADD}"),
    ("TL540", "`a`", f"{AB} T.annotate_address({{a: 0, b: 0}}); T.copy(a, Y[0, 0]); T.tile.fill(b, 0.0)"),
    ("TL540", None, f"{AB} v = T.view(a, (2, 64)); T.tile.fill(v, 0.0); {ADD}"),
    ("TL540", None, f"{AB} mystery(a); {ADD}"),
    ("TL540", None, f"{AB} T.dump_tensor(a, 1, 8)"),
    ("TL540", None, 'a = l1(16, 16); c = T.alloc_L0C((16, 16), "float"); T.copy(X[0, 0], a); T.gemm_v0(a, a, c)'),
    (
        "TL540",
        None,
        'a = l1(16, 16); b = ub(16, 16); c = T.alloc_L0C((16, 16), "float"); T.gemm_v0(a, a, c);'
        " T.tile.fill(b, 0.0); T.copy(b, a)",
    ),
    ("TL541", "adds to `Y`", f"{ROW} T.tile.atomic_add(Y[0, 0], a)"),
    ("TL541", "reads `Y`", f"{AB} for k in range(4):; >T.copy(Y[0, 0], a); >{ADD}; >T.copy(a, Y[0, 0])"),
    ("TL541", "`workspace_idx` makes", "Y[0, 0] += 1.0", {"options": "workspace_idx=[1]"}),
    ("TL541", None, f"{ROW} T.tile.atomic_add(Y[0, 0], a)", {"options": ""}),
    ("TL541", None, f"{ROW} T.copy(a, Y[0, 0]); T.tile.atomic_add(Y[0, 0], a)"),
    (
        "TL541",
        None,
        f"{ROW} if cid == 0:; >T.copy(a, Y[0, 0]); T.sync_all(); T.tile.atomic_add(Y[0, 0], a)",
        {"launch": 2},
    ),
    ("TL541", None, f'{AB} c = T.alloc_L0C((16, 16), "float"); T.copy(Y[0, 0], a); T.copy(c, Y[0, 0])'),
    ("TL541", None, f"{AB} T.copy(Y[0, 0], a)"),
    ("TL542", "error: 40 // 16 rounds down to 2 with M=40, tile=16", TILES, tiled(40, 16)),
    ("TL542", "the last 8 of 8 in dimension 0 of `Y` are never written", TILES, tiled(8, 16)),
    ("TL542", "warning: 40 // 16", TILES, tiled(40, 16, options="")),
    ("TL542", "40 // 16", TILES, tiled(40, 16, launch="count", prelude="count = M // tile")),
    (
        "TL542",
        "40 // 16",
        TILES,
        tiled(
            40, 16, launch="count", arguments="M, tile, count", call="def run(m):\n    build(m, 16, m // 16)\nrun(40)"
        ),
    ),
    (
        "TL542",
        "of `X` are never read",
        "a = ub(48); for k in range(128 // 48):; >T.copy(X[0, k * 48], a); T.copy(a, Y)",
        {"y": (48,)},
    ),
    (
        "TL542",
        "64 // 24",
        "a = ub(128); per_core = 64 // 24; for i in range(per_core):; >T.copy(a, Y[cid * per_core + i, 0])",
        {"launch": 24},
    ),
    ("TL542", None, TILES, tiled(48, 16)),
    ("TL542", None, TILES, tiled(40, 16, launch="-(-M // tile)")),
    ("TL542", None, TILES, tiled(40, 16, launch="T.ceildiv(M, tile)")),
    ("TL542", None, TILES, tiled(40, 16, launch="(M + tile - 1) // tile")),
    ("TL542", None, TILES, tiled(40, 16, launch=2)),
    ("TL542", None, TILES, tiled("N", 16)),
    ("TL542", None, f"{TILES}; T.copy(X[32, 0], a); T.copy(a, Y[32, 0])", tiled(40, 16)),
    (
        "TL542",
        None,
        "a = ub(tile, 128); T.copy(X[cid * tile, 0], a); T.copy(a[0, :], Y[cid, :])",
        tiled(40, 16, y="(M // tile, 128)"),
    ),
    (
        "TL542",
        None,
        TILES,
        tiled(40, 16, call="build(40)", decorators="@tilelang.autotune(configs=[{'tile': 16}, {'tile': 8}])"),
    ),
    ("TL543", "16 of the 33 rows of `a`", "a = ub(33, 128); T.copy(X[0, 0], a)", TWO_THREADS),
    ("TL543", "of the 3 rows", 'a = T.alloc_shared((3, 8, 128), "float"); T.tile.fill(a, 0.0)', TWO_THREADS),
    ("TL543", None, "a = ub(33, 128); T.copy(X[0, 0], a)"),
    ("TL543", None, "a = ub(1, 128); b = l1(33, 128); T.copy(X[0, 0], a); T.copy(X[0, 0], b)", TWO_THREADS),
    ("TL543", None, "a = ub(33); i = ub(8, dtype='int32'); T.copy(X[i[0], 0:33], a)", TWO_THREADS),
]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case[0])
def test_rules(case):
    check_case(*case)


def test_the_fix_rounds_up_every_use_in_the_alias_of_the_file(project):
    body = "a = ub(64, 48); column = cid % (128 // 48); T.copy(a, Y[0, column * 48])"
    text = program(body, launch="128 // 48").replace("T.", "lang.").replace(" as T", " as lang")
    project.write("kernel.py", text)
    assert project.codes("--select", "TL542", "--fix") == ["TL542"]
    assert project.codes("--select", "TL542", "--fix", "--unsafe-fixes") == []
    assert project.read("kernel.py") == text.replace("128 // 48", "lang.ceildiv(128, 48)")


def test_a_division_in_host_code_has_no_fix():
    parts = tiled(40, 16, launch="count", arguments="M, tile, count", call="build(40, 16, 40 // 16)")
    assert [finding.fix for finding in findings("TL542", program(TILES, **parts))] == [None]
