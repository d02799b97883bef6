"""Elements that no block, core or trip reaches, or that several write."""

import re

import pytest

from tests.harness import SAMPLES, findings
from tl_lint.rules._examples import AUTOMATIC, in_kernel

ALLOCATORS = {"ub": "T.alloc_ub", "l1": "T.alloc_L1", "l0c": "T.alloc_L0C"}


def script(body, grid=1, out="[-1]", threads=False, tail="", **shapes):
    """`;` ends a line, `>` indents it, and `!` marks the one to report. `ub(...)` allocates float32."""
    shapes = shapes or {"X": (64, 128), "Y": (64, 128)}
    body = re.sub(r"\b(ub|l1|l0c)\((.*?)\)", lambda found: f'{ALLOCATORS[found[1]]}(({found[2]},), "float32")', body)
    lines = [re.fullmatch(r"(>*)(!?)(.*)", line.strip(), re.S).groups() for line in body.split(";")]
    text = in_kernel(
        "\n".join(f"{'    ' * len(depth)}{code}{'  # HERE' * len(mark)}" for depth, mark, code in lines),
        parameters=", ".join(f'{name}: T.Tensor({shape}, "float32")' for name, shape in shapes.items()),
        options=f"out_idx={out}, pass_configs={AUTOMATIC}",
        launch=f"{grid}, threads=2" if threads else str(grid),
        ids="cid" if threads else "(cid, vid)",
    ).text
    return text.replace("\n@tilelang", 'import torch\nM = T.symbolic("M")\n\n@tilelang') + tail


def specialised(text, values):
    """One specialisation for each value of `n`."""
    calls = "\n".join(f"build({value})" for value in values)
    return text.replace("def build():", "def build(n):").replace("kernel = build()", calls)


def move(load, store=None, tile="16, 128", loop=""):
    indent = ">" if loop else ""
    copies = f"{indent}T.copy(X[{load}], a); {indent}!T.copy(a, Y[{store or load}])"
    return f"a = ub({tile}); {loop} {copies}"


def at_load(body):
    return body.replace("!", "").replace("T.copy(X", "!T.copy(X", 1)


def at_loop(body):
    return body.replace("!", "").replace("for ", "!for ", 1)


def gemm(trips=4, a="bx * 32, k * 32", b="k * 32, by * 32", c="bx * 32, by * 32"):
    return f"""a = l1(32, 32); b = l1(32, 32); c = l0c(32, 32); bx = cid // 4; by = cid % 4;
        for k in T.serial({trips}):; >T.copy(X[{a}], a); >T.copy(W[{b}], b); >T.gemm_v0(a, b, c, init=k == 0);
        T.copy(c, Y[{c}])"""


def passes(first="k * 32", trips=4):
    return f"""a = ub(32, 32); s = ub(32, 32); T.tile.fill(s, 0.0);
        for k in T.serial({trips}):; >T.copy(X[vid * 32, {first}], a); >T.tile.add(s, s, a);
        for k in T.serial(4):; >T.copy(X[vid * 32, k * 32], a); >T.tile.div(a, a, s); >T.copy(a, Y[vid * 32, k * 32])"""


def handoff(write="cid, 0, 0", read="cid, vid * 16, 0"):
    return f"""a = l1(32, 128); b = l1(128, 128); c = l0c(32, 128); u = ub(16, 128);
        T.copy(X[cid * 32, 0], a); T.copy(W, b); T.gemm_v0(a, b, c, init=True); T.copy(c, workspace[{write}]);
        T.copy(workspace[{read}], u); T.copy(u, Y[cid * 32 + vid * 16, 0])"""


def rows(loop):
    return f"a = ub(32, 128); m = ub(32); T.copy(X[vid * 32, 0], a); T.reduce_max(a, m, dim=-1); {loop}; {STORE}"


def persistent(waves=3, limit=8, row="t // 2"):
    tile = f"({row}) * 16 + vid * 8, t % 2 * 64"
    loop = f"for w in T.serial({waves}):; >t = w * 3 + cid; >if t < {limit}:"
    return f"a = ub(8, 64); {loop}; >>T.copy(X[{tile}], a); >>!T.copy(a, Y[{tile}])"


def scaled(index, mark=""):
    start = "a = ub(32, 128); g = ub(128); T.copy(X[vid * 32, 0], a); T.copy(G, g)"
    return f"{start}; for i, j in T.Parallel(32, 128):; >{mark}a[i, j] *= g[{index}]; {STORE}"


def guarded(store, load):
    return move(f"{load}, 0", f"{store}, 0", loop="row = cid * 32 + vid * 16; if row < 80:;")


def peeled(index="k", trips="1, 8", guard=""):
    """A maximum over rows, which starts from the first."""
    indent = ">>" if guard else ">"
    return f"""a = ub(128); m = ub(128); T.copy(X[0, 0], m); for k in T.serial({trips}):; {guard}
        {indent}T.copy(X[{index}, 0], a); {indent}T.tile.max(m, m, a); T.copy(m, Y)"""


def window(taps=3, tap="k", guard="row >= 0 and row < 16"):
    """A filter along the rows, whose ends a guard keeps in range."""
    return f"""a = ub(128); w = ub(128); s = ub(128); T.tile.fill(s, 0.0); for k in T.serial({taps}):;
        >row = cid + k - 1; >if {guard}:; >>T.copy(X[row, 0], a); >>T.copy(W[{tap}, 0], w);
        >>T.tile.mul(a, a, w); >>T.tile.add(s, s, a); T.copy(s, Y[cid, 0])"""


def inner_passes(trips=4, first="k * 32"):
    """A third pass follows the loop that holds the first two."""
    return f"""a = ub(32); s = ub(32); T.tile.fill(s, 0.0); for i in T.serial(64):;
        >for k in T.serial({trips}):; >>T.copy(X[i, {first}], a); >>T.tile.add(s, s, a);
        >for k in T.serial(4):; >>T.copy(X[i, k * 32], a); >>T.tile.max(s, s, a);
        for i, k in T.grid(64, 4):; >T.copy(X[i, k * 32], a); >T.tile.div(a, a, s); >T.copy(a, Y[i, k * 32])"""


def pooled(taps=2):
    """Weighted sums of pairs of rows, of which the odd last one is left over."""
    return f"""a = ub(128); w = ub(128); s = ub(128); T.tile.fill(s, 0.0); for k in T.serial(2):;
        >T.copy(X[cid * 2 + k, 0], a); >T.tile.add(s, s, a);
        for j in T.serial({taps}):; >T.copy(W[j, 0], w); >T.tile.mul(s, s, w); T.copy(s, Y[cid, 0])"""


def sliding(taps, stride, rows, dilation=1, padding=0, count=None, channels=1):
    """Sums of windows, and the shapes for `count` of them: by default, as many as fit."""
    count = count or (rows + 2 * padding - dilation * (taps - 1) - 1) // stride + 1
    guard = f"row >= 0 and row < {rows}" if padding else "True"
    body = f"""a = ub(128); s = ub(128); T.tile.fill(s, 0.0); for k in T.serial({taps}):;
        >row = cid % {count} * {stride} + k * {dilation} - {padding}; >if {guard}:; >>T.copy(X[row, 0], a);
        >>T.tile.add(s, s, a); T.copy(s, Y[cid // {count}, cid % {count}, 0])"""
    return body, {"grid": channels * count, "X": (rows, 128), "Y": (channels, count, 128)}


def changed(case, old, new):
    body, parts = case
    return body.replace(old, new), parts


def two_windows(rows=6):
    """The mean of a filter's results, and then the results."""
    taps = ">for k in T.serial(3):; >>T.copy(X[i + k, 0], a); >>T.copy(W[k, 0], w); >>T.tile.mul_add_dst({}, a, w)"
    return f"""a = ub(128); w = ub(128); s = ub(128); t = ub(128); T.tile.fill(s, 0.0);
        for i in T.serial({rows}):; {taps.format("s")};
        for i in T.serial(6):; >T.copy(s, t); {taps.format("t")}; >T.copy(t, Y[i, 0])"""


def gathered(column="k * 32"):
    """A row's sum, less one of its elements."""
    return f"""a = ub(32); s = ub(32); T.tile.fill(s, 0.0); for k in T.serial(4):; >T.copy(X[cid, {column}], a);
        >T.tile.add(s, s, a); T.tile.sub(s, s, X[cid, T.int32(W[cid])]); T.copy(s, Y[cid, 0])"""


def in_range(plane):
    return f"""a = ub(128); T.tile.fill(a, 0.0); for i in T.serial(4):;
        >if i < 3:; >>T.copy(a, Y[{plane}, cid % 3, i, 0])"""


def items(load):
    """More blocks than `T.Persistent` is told of, so its items are no digits of one counter."""
    return move(load, "i * 16, j * 64", "16, 64", "for i, j in T.Persistent([4, 2], 3, cid):;")


def halves(step=16):
    return f"""a = ub(16, 64); b = ub(16, 64); T.copy(X[cid * 16, 0], a); !T.copy(X[cid * {step}, 64], b);
        T.tile.mul(a, a, b); T.copy(a, Y[cid * 16, 0])"""


def first_half(whole):
    """It is divided by the sum of the whole row."""
    return f"""a = ub(16); s = ub(1); T.tile.fill(s, 0.0); {whole}; for k in T.serial(4):;
        >T.copy(X[cid, k * 16], a); >T.tile.div(a, a, s[0]); >T.copy(a, Y[cid, k * 16])"""


def patched(column):
    return f"a = ub(128); T.tile.fill(a, 0.0); T.copy(a, Y[cid, 0]); for k in range(64):; >Y[cid, {column}] = X[cid, k]"


FIRST_HALF = {"grid": 4, "X": (4, 128), "Y": (4, 64)}
PATCHED = {"grid": 8, "X": (8, 64), "Y": (8, 128)}
HALVES = {"grid": 4, "X": (64, 128), "Y": (64, 64)}
GATHERED = {"grid": 4, "X": (4, 128), "W": (4,), "Y": (4, 32)}
PLANES = {"grid": 12, "Y": (4, 3, 3, 128)}
POOLED = {"grid": "9 // 2", "X": (9, 128), "W": (2, 128), "Y": (4, 128)}
TWO_WINDOWS = {"X": (8, 128), "W": (3, 128), "Y": (6, 128)}
PEELED = {"X": (8, 128), "Y": (128,)}
WINDOW = {"grid": 16, "X": (16, 128), "W": (3, 128), "Y": (16, 128)}
SCALED = {"X": (64, 128), "G": (128,), "Y": (64, 128)}
TABLE = {"grid": 32, "X": (16, 128), "Y": (64, 128)}
RAGGED_ROWS = {"grid": 3, "X": (80, 128), "Y": (80, 128)}
STORE = "T.copy(a, Y[vid * 32, 0])"
TILES = "cid // 2 * 32 + vid * 16, cid % 2 * 64"
GEMM = {"grid": 8, "X": (64, 128), "W": (128, 128), "Y": (64, 128)}
HANDOFF = {"grid": 2, "X": (64, 128), "W": (128, 128), "workspace": (4, 32, 128), "Y": (64, 128)}
SUMS = "a = ub(16, 128); s = ub(128); T.copy(X[cid * 32 + vid * 16, 0], a); T.reduce_sum(a, s, dim=0)"
EXCHANGE = "T.copy(s, W[vid, 0]); T.sync_all(); w = ub(2, 128); T.copy(W, w); T.reduce_sum(w, s, dim=0)"
COLUMNS = "a = ub(32, 32); s = ub(32); t = ub(32); T.tile.fill(t, 0.0); for k in T.serial(4):"
COLUMNS += "; >T.copy(X[vid * 32, k * 32], a); >T.reduce_sum(a, s, dim=-1)"
SQUARE = {"grid": 4, "X": (128, 128), "Y": (128, 128)}
SYMBOLIC = {"grid": "T.ceildiv(M, 32)", "X": "(M, 128)", "Y": "(M, 128)", "tail": "kernel(torch.ones(96, 128).npu())"}
HUGE = {"X": (1 << 24, 4096), "Y": (1 << 24, 4096), "grid": 1 << 15}
ODD_ROW = "T.tile.abs(a[i * 2 + 1, :], a[i * 2 + 1, :])"
IN_PLACE = {"grid": 2, "out": None}
SWIZZLE = "t = T.use_swizzle(w * 3 + cid, 64, 128, 64, 16, 64, off=3)"

REPORTED = [
    ("TL570 error", "`Y[16:32, :]` is never written (4,096 of 8,192", move("cid * 32, 0"), {"grid": 2}),
    ("TL570 error", "add `cid * 32` in dimension 0", move("vid * 16, 0"), {"grid": 2}),
    ("TL570 error", "add `(cid % 2) * 64`", move(TILES, "cid // 2 * 32 + vid * 16, 0", "16, 64"), {"grid": 4}),
    ("TL570 error", "add `by * 32`", gemm(c="bx * 32, 0").replace("T.copy(c", "!T.copy(c"), GEMM),
    ("TL570 error", "overlap or lie outside", move(TILES.replace("%", "//"), tile="16, 64"), {"grid": 4}),
    ("TL570 error", "overlap or lie outside", move("cid * 32 + vid * 8, 0"), {"grid": 2}),
    ("TL570 error", "overlap or lie outside", move("cid * 64 + vid * 16, 0"), {"grid": 2}),
    ("TL570 error", "overlap or lie outside", persistent(row="t % 2"), {"grid": 3}),
    ("TL570 error", "(4,200 of 9,000", move("cid * 32, 0"), {"grid": 3, "X": (90, 100), "Y": (90, 100)}),
    ("TL570 error", "when M=96", move("cid * 32, 0"), SYMBOLIC),
    ("TL570 error", "add `vid * 16`", move("cid * 512 + k * 32, 0", None, "16, 4096", "for k in range(16):;"), HUGE),
    ("TL570 warning", "add `vid * 16`", move("cid * 32, 0"), {"grid": 2, "out": None}),
    ("TL570 warning", "add `vid * 16`", move("cid * 32, 0").replace("Y[", "X["), {"grid": 2, "out": None}),
    ("TL570 warning", "`Y[48:64, 64:128]`", persistent(limit=7), {"grid": 3}),
    ("TL570 warning", "3 trips, not 2", at_loop(persistent(waves=2)), {"grid": 3}),
    ("TL570 warning", "3 trips, not 2", at_loop(persistent(waves=2)).replace("t = w * 3 + cid", SWIZZLE), {"grid": 3}),
    ("TL570 warning", "4 trips, not 3", at_loop(move("k * 16, 0", loop="for k in range(3):;")), {}),
    ("TL570 warning", "A condition stops", move("cid * 20, 0", None, "20, 128", "if cid * 20 + 20 <= 64:;"),
     {"grid": 4}),
    ("TL570 warning", "starts at 1", at_loop(move("k * 16, 0", loop="for k in range(1, 4):;")), {}),
    ("TL570 warning", "`Y[:, 64:128]`", move("cid * 32 + vid * 16, 0", tile="16, 64"), {"grid": 2}),
    ("TL570 warning", "lacks `cid`", handoff(write="0, 0, 0").replace("T.copy(c", "!T.copy(c"),
     HANDOFF | {"workspace": (2, 32, 128)}),
    ("TL571 warning", "The two Vector cores", f"{SUMS}; !T.copy(s, Y[cid, 0])",
     {"grid": 2, "X": (64, 128), "Y": (2, 128)}),
    ("TL571 warning", "as `cid` changes", f"{SUMS}; !T.copy(s, Y[vid, 0])", {"grid": 2, "X": (64, 128), "Y": (2, 128)}),
    ("TL571 warning", "parts of `Y` that overlap", f"{SUMS}; !T.copy(s, Y[cid * 128 + vid * 64])",
     {"grid": 2, "X": (64, 128), "Y": (256,)}),
    ("TL571 warning", "as `cid` changes", handoff("0, 0, 0", "0, vid * 16, 0").replace("T.copy(c", "!T.copy(c"),
     HANDOFF),
    ("TL572 warning", "`X[16:32, :]` is never read", at_load(move("cid * 32, 0", "cid * 32 + vid * 16, 0")),
     {"grid": 2}),
    ("TL572 warning", "add `cid * 32 + vid * 16`", at_load(move("0, 0", "cid * 32 + vid * 16, 0")), {"grid": 2}),
    ("TL572 warning", "4 trips, not 1", at_loop(passes(trips=1)), {}),
    ("TL570 warning", "`X[16:32, 64:128]`", move("cid * 32, 64", tile="16, 64").replace("Y[", "X["), IN_PLACE),
    ("TL572 warning", "add `by * 32`", gemm(b="k * 32, 0").replace("T.copy(W", "!T.copy(W"), GEMM),
    ("TL572 warning", "overlap or lie outside", at_load(gemm(a="bx * 32, k * 16")), GEMM),
    ("TL572 warning", "4 trips, not 3", at_loop(gemm(trips=3)), GEMM),
    ("TL572 warning", "4 trips, not 2", at_loop(gemm(trips=2)), GEMM),
    ("TL572 warning", "This loop never reads `X[:, 96:128]`", at_loop(passes(trips=3)), {}),
    ("TL572 warning", "add `vid * 16`", handoff(read="cid, 0, 0").replace("T.copy(work", "!T.copy(work"), HANDOFF),
    ("TL573 warning", "reads the same tile: add `k * 32` in dimension 1", at_load(gemm(a="bx * 32, 0")), GEMM),
    ("TL573 warning", "This loop never reads `X[:, 32:128]`", at_load(passes(first="0")), {}),
    ("TL573 error", "writes the same tile", move("k * 16, 0", "0, 0", loop="for k in range(4):;"), {}),
    ("TL573 warning", "only the last", f"{COLUMNS}; >!T.copy(s, Y[vid * 32])", {"X": (64, 128), "Y": (64,)}),
    ("TL574 warning", "never writes `a[31, :]`", rows("!for i in range(31):; >T.tile.sub(a[i, :], a[i, :], m[i])"), {}),
    ("TL575 warning", "is `16:64` when vid=1", at_load(move("vid * 16 : vid * 32 + 32, :", "vid * 32, 0", "32, 128")),
     {}),
    ("TL575 warning", "is `32:32` when vid=1", move("vid * 32, 0", "vid * 32 : 32, :", "32, 128"), {}),
    ("TL574 warning", "add `i * 2`", rows(f"for i in range(16):; >!T.tile.exp(a[0, :], a[i * 2, :]); >{ODD_ROW}"), {}),
    ("TL574 warning", "32 trips, not 16", rows("!for i, j in T.Parallel(16, 128):; >a[i, j] -= m[i]"), {}),
    ("TL572 warning", "lie outside", at_load(move("(cid * 32 + vid * 16) % 64, 0", "cid * 2 + vid, 0", "1, 128")),
     TABLE),
    ("TL574 warning", "Put `j` in place of `i`", scaled("i", "!"), SCALED),
    ("TL570 warning", "add `vid * 16`", guarded("cid * 32", "row"), RAGGED_ROWS),
    ("TL570 warning", "`Y[1:4, :]` is never written", move("0, vid * 64", tile="1, 64"),
     {"X": (1, 128), "Y": (4, 128)}),
    ("TL575 warning", "is `32:48` when vid=1", at_load(move("vid * 32 : vid * 16 + 32, :", "vid * 32, 0", "32, 128")),
     {}),
    ("TL574 warning", "starts at 1", rows("!for i in range(1, 32):; >T.tile.sub(a[i, :], a[i, :], m[i])"), {}),
    ("TL574 warning", "never reads `m[1:32]`", rows("for i in range(32):; >!T.tile.sub(a[i, :], a[i, :], m[0])"), {}),
    ("TL573 warning", "add `k` in dimension 0", peeled("0").replace(">T.copy(X", ">!T.copy(X"), PEELED),
    ("TL573 warning", "add `k` in dimension 0", peeled("1", 8, ">if k < 7:;").replace(">T.copy(X", ">!T.copy(X"),
     PEELED),
    ("TL572 warning", "16 trips, not 7", at_loop(peeled(trips="1, 8")), PEELED | {"X": (17, 128)}),
    ("TL572 warning", "3 trips, not 2", at_loop(window(taps=2)), WINDOW),
    ("TL573 warning", "add `k` in dimension 0", window(tap="0").replace("T.copy(W", "!T.copy(W"), WINDOW),
    ("TL572 warning", "4 trips, not 3", inner_passes(3).replace(">for", ">!for", 1), {}),
    ("TL573 warning", "add `k * 32`", at_load(inner_passes(first="0")), {}),
    ("TL570 error", "add `cid * 64`", move("0, cid // 2 * 64", tile="64, 64"),
     {"grid": 2, "X": (64, 96), "Y": (64, 96)}),
    ("TL572 warning", "`W[2, :]` is never read", pooled().replace("for j", "!for j"), POOLED | {"W": (3, 128)}),
    ("TL572 warning", "6 trips, not 5", at_loop(two_windows(5)), TWO_WINDOWS),
    ("TL573 warning", "add `k * 32`", at_load(gathered("0")), GATHERED),
    ("TL572 warning", "add `cid` in dimension 0", at_load(window(guard="True").replace("cid + k - 1", "k")),
     WINDOW | {"X": (18, 128)}),
    ("TL570 error", "overlap or lie outside", in_range("cid // 9").replace("T.copy", "!T.copy"), PLANES),
    ("TL572 warning", "is always 0: give it that of `Y` in dimension 0", at_load(items("0, j * 64")), {"grid": 8}),
    ("TL572 warning", "`X[22:64, 64:128]` is never read", halves(2), HALVES),
    ("TL572 warning", "4 trips, not 3", *changed(sliding(4, 4, 16), "for k in T.serial(4)", "!for k in T.serial(3)")),
    ("TL572 warning", "2 trips, not 1", *changed(sliding(2, 2, 16), "for k in T.serial(2)", "!for k in T.serial(1)")),
    ("TL573 warning", "add `k`", *changed(changed(sliding(4, 4, 16), "k * 1", "0"), "T.copy(X", "!T.copy(X")),
    ("TL572 warning", "`X[9:16, :]` is never read", *changed(sliding(3, 1, 16, count=7), "T.copy(X", "!T.copy(X")),
]  # fmt: skip

SHARED_SCRATCH = """a = ub(16, 128); b = ub(16, 32); T.copy(X[cid * 32 + vid * 16, 0], a); T.tile.fill(b, 0.0);
    if cid < 3:; >T.copy(a, W[cid, vid * 16, 0]); >T.copy(W[cid, vid * 16, 0], a);
    else:; >T.copy(b, W[cid, vid * 16, 0]); >T.copy(W[cid, vid * 16, 0], b);
    T.copy(a, Y[cid * 32 + vid * 16, 0])"""
SILENT = {
    "one row shared after a barrier of the grid": (
        """a = ub(1, 128); T.copy(X[0, 0], a); T.copy(a, Y[cid, 0]); T.sync_all();
        T.copy(Y[0, 0], a); T.copy(a, Z[cid, 0])""",
        {"grid": 4, "X": (1, 128), "Y": (4, 128), "Z": (4, 128)},
    ),
    "scratch used unequally": (SHARED_SCRATCH, {"grid": 4, "X": (128, 128), "W": (4, 32, 128), "Y": (128, 128)}),
    "tiles": (move(TILES, tile="16, 64"), {"grid": 4}),
    "ragged tiles": (move(TILES, tile="16, 64"), {"grid": 4, "X": (40, 100), "Y": (40, 100)}),
    "more blocks than tiles": (move(TILES, tile="16, 64"), {"grid": 7}),
    "huge": (move("cid * 512 + k * 32 + vid * 16, 0", None, "16, 4096", "for k in range(16):;"), HUGE),
    "symbolic": (move("cid * 32 + vid * 16, 0"), SYMBOLIC),
    "symbolic and never launched": (move("cid * 32, 0"), SYMBOLIC | {"tail": ""}),
    "two threads": (move("cid * 32, 0", tile="32, 128"), {"grid": 2, "threads": True}),
    "both cores store one value": (move("cid * 16, 0"), {"grid": 4}),
    "one core works": (move("cid * 16, 0", loop="if vid == 0:;"), {"grid": 4}),
    "reversed": (move("48 - cid * 32 - vid * 16, 0"), {"grid": 2}),
    "tiles larger than their step": (move("cid * 32 + vid * 16, 0", tile="32, 128"), {"grid": 2}),
    "last tile moved back": (move("T.min(cid * 24, 40), 0", tile="24, 128"), {"grid": 3}),
    "waves": (persistent(), {"grid": 3}),
    "swizzled": (persistent().replace("t = w * 3 + cid", SWIZZLE), {"grid": 3}),
    "T.Persistent": (move("i * 16, j * 64", None, "16, 64", "for i, j in T.Persistent([4, 2], 3, cid):;"), {"grid": 3}),
    "gemm": (gemm(), GEMM),
    "two passes": (passes(), {}),
    "roomy workspace": (handoff(), HANDOFF),
    "workspace slots": (handoff("cid % 2, 0, 0", "cid % 2, vid * 16, 0"),
     HANDOFF | {"grid": 4, "X": (128, 128), "Y": (128, 128)}),
    "triangle by bound": (move("cid * 32, k * 32", None, "32, 32", "for k in range(cid + 1):;"), SQUARE),
    "triangle by guard": (move("cid // 4 * 32, cid % 4 * 32", None, "32, 32", "if cid % 4 <= cid // 4:;"),
     SQUARE | {"grid": 16}),
    "strict triangle": (move("cid * 32, k * 32", None, "32, 32", "for k in range(cid):;"), SQUARE),
    "other triangle": ("a = ub(32, 32); for k in range(4):; >if cid + k < 4:; >>T.copy(a, Y[cid * 32, k * 32])",
     SQUARE),
    "first tiles only": (move("cid * 16, 0", loop="if cid < 2:;"), {"grid": 4}),
    "first tile skipped": (move("cid * 16, 0", loop="if cid > 0:;"), {"grid": 4}),
    "one lane of a row": ("a = ub(8); T.tile.fill(a, 1.0); Y[cid, 0] = a[0]", {"grid": 4, "Y": (4, 2)}),
    "total on both cores": (f"{SUMS}; {EXCHANGE}; T.copy(s, Y)", {"X": (32, 128), "W": (2, 128), "Y": (128,)}),
    "signs": (rows("T.tile.fill(m, 1.0); for i in range(16):; >m[i] = -1.0; T.tile.exp(m, m)"), {}),
    "diagonal": (move("cid * 32, cid * 32", tile="32, 32"), SQUARE),
    "masked": (move("cid * 16, 0", loop="if X[cid * 16, 0] > 0:;"), {"grid": 4}),
    "gathered": (move("T.int32(W[cid]), 0", "cid, 0", "128"), {"grid": 4, "X": (64, 128), "W": (4,), "Y": (4, 128)}),
    "scattered": (move("cid, 0", "T.int32(W[cid]), 0", "128"), {"grid": 4, "X": (4, 128), "W": (4,), "Y": (64, 128)}),
    "in place, in part": (move("cid * 16, 64", tile="16, 64").replace("Y[", "X["), {"grid": 4, "out": None}),
    "one half of the caller's tensor": (move("cid * 16, 0", "cid * 16, 128"),
     {"grid": 4, "out": None, "X": (64, 128), "Y": (64, 256)}),
    "first rows": (move("cid * 32 + vid * 16, 0"), {"grid": 2, "X": (128, 128), "Y": (64, 128)}),
    "first third of the columns": (move(TILES, tile="16, 64"), {"grid": 4, "X": (64, 384), "Y": (64, 128)}),
    "every other row": (move("cid * 2, 0", "cid, 0", "128"), {"grid": 32, "X": (64, 128), "Y": (32, 128)}),
    "padded output": (move("cid * 32 + vid * 16, 0"), {"grid": 2, "X": (64, 128), "Y": (80, 128)}),
    "shifted": (move("cid * 16 + 1, 0", "cid * 16, 0"), {"grid": 4}),
    "atomic": (f"{SUMS}; T.tile.atomic_add(Y, s)", {"grid": 2, "out": None, "X": (64, 128), "Y": (128,)}),
    "running sum": (f"{COLUMNS}; >T.tile.add(t, t, s); >T.copy(t, Y[vid * 32])", {"X": (64, 128), "Y": (64,)}),
    "last trip stores": (f"{COLUMNS}; >if k == 3:; >>T.copy(s, Y[vid * 32])", {"X": (64, 128), "Y": (64,)}),
    "weights loaded again": (move("k * 16, 0", loop="w = ub(128); for k in range(4):; >T.copy(W, w);"),
     {"X": (64, 128), "W": (128,), "Y": (64, 128)}),
    "repeated for timing": (move("cid * 16, 0", loop="for k in range(4):;"), {"grid": 4}),
    "unknown call": (move("cid * 32, 0") + "; mystery(X, Y)", {"grid": 2}),
    "dropped tail is another rule's": (move("cid * 24, 0", tile="24, 128"), {"grid": "64 // 24"}),
    "lost update is another rule's": ("r = 0; " + move("r, 0", loop="for k in range(4):;") + "; >r += 16", {}),
    "growing prefix": (move("0 : k * 16 + 16, :", "0 : k * 16 + 16, :", "64, 128", "for k in range(4):;"), {}),
    "tail by T.min": (move(*["cid * 24 : T.min(cid * 24 + 24, 64), :"] * 2, "24, 128"), {"grid": 4}),
    "tail under a guard": (move(*["cid * 24 : 64, :"] * 2, "24, 128", "if cid == 2:;"), {"grid": 3, "out": None}),
    "no data and no blocks": (move("cid * 16, 0"), {"grid": 0, "X": (0, 128), "Y": (0, 128)}),
    "smaller than a tile": (move("cid * 128, 0", tile="128, 128"), {"grid": "64 // 128"}),
    "a scale for each column": (scaled("j"), SCALED),
    "a scale for each row, in a padded buffer": (scaled("vid * 32 + i"), SCALED | {"G": (64,)}),
    "a row of a table for every four": (move("(cid * 32 + vid * 16) // 64, 0", "cid * 2 + vid, 0", "1, 128"), TABLE),
    "rows under a guard": (guarded("row", "row"), RAGGED_ROWS),
    "a padded scalar for each row": (move("vid * 32, 0", tile="32, 1"), {"X": (64, 1), "Y": (64, 8)}),
    "a suffix that shrinks": (move(*["vid * 32 : 64, :"] * 2, "64, 128"), {}),
    "all rows": (rows("for i in range(32):; >T.tile.sub(a[i, :], a[i, :], m[i])"), {}),
    "scan": (rows("for i in range(1, 32):; >T.tile.add(a[i, :], a[i, :], a[i - 1, :])"), {}),
    "scan ahead": (rows("for i in range(31):; >T.tile.add(a[i + 1, :], a[i + 1, :], a[i, :])"), {}),
    "last row apart": (rows("for i in range(31):; >T.tile.exp(a[i, :], a[i, :]); T.tile.abs(a[31, :], a[31, :])"), {}),
    "halves swapped": (rows("for i, j in T.Parallel(32, 64):; >a[i, j] = a[i, j + 64]"), {}),
    "padded buffer": (rows("for i, j in T.Parallel(32, 100):; >a[i, j] -= m[i]"), {"X": (64, 100), "Y": (64, 100)}),
    "first row apart": (peeled(), PEELED),
    "loaded one trip ahead": (peeled("k + 1", 8, ">if k < 7:;"), PEELED),
    "first rows, the first apart": (
        peeled().replace("; T.copy(m, Y)", "; >T.copy(m, Y[k - 1, 0])"), {"X": (64, 128), "Y": (7, 128)}),
    "a window": (window(), WINDOW),
    "a window that only looks back": (window(guard="row >= 0 and row <= cid"), WINDOW),
    "one weight for the whole window": (window(tap="0"), WINDOW | {"W": (1, 128)}),
    "one row of a table for the whole window": (window(tap="0"), WINDOW | {"W": (40, 128)}),
    "pooling": (pooled(), POOLED),
    "two inputs pooled": (pooled().replace("for j", ">T.copy(V[cid * 2 + k, 0], a); >T.tile.add(s, s, a); for j"),
     {"V": (9, 128)} | POOLED),
    "a half after the whole": (first_half("w = ub(128); T.copy(X[cid, 0], w); T.reduce_sum(w, s)"), FIRST_HALF),
    "a half after a whole pass": (
        first_half("for k in T.serial(8):; >T.copy(X[cid, k * 16], a); >T.reduce_sum(a, s, clear=False)"), FIRST_HALF),
    "cleared, then a half stored": (patched("k"), PATCHED),
    "cleared, then every other stored": (patched("2 * k"), PATCHED),
    "every row against the first": (
        """a = ub(128); b = ub(128); T.copy(X[cid, 0], a); for k in T.serial(3):; >T.copy(X[0, 0], b);
        >T.tile.mul(a, a, b); T.copy(a, Y[cid, 0])""", {"grid": 64}),
    "padded windows that stop short": (window().replace("cid + k", "cid * 3 + k").replace("< 16", "< 9"),
     {"grid": 3, "X": (9, 128), "W": (3, 128), "Y": (3, 128)}),
    "windows that overlap and leave a row": sliding(3, 2, 16),
    "windows that touch and leave a row": sliding(2, 2, 15),
    "windows that leave two rows": sliding(5, 4, 15),
    "windows with gaps": sliding(2, 3, 11),
    "windows with gaps and a tail": sliding(2, 3, 16),
    "windows with gaps of their own size": sliding(2, 4, 14),
    "dilated windows": sliding(3, 2, 17, dilation=2),
    "dilated windows that end in the padding": sliding(2, 2, 15, dilation=2, padding=1),
    "padded windows with gaps": sliding(2, 3, 18, padding=1),
    "dilated windows for two channels": sliding(3, 2, 17, dilation=2, channels=2),
    "windows with a weight for each": (
        """a = ub(128); w = ub(128); s = ub(128); T.tile.fill(s, 0.0); for i, k in T.grid(4, 2):;
        >T.copy(X[i * 2 + k, 0], a); >T.copy(W[i, 0], w); >T.tile.mul_add_dst(s, a, w); T.copy(s, Y)""",
        {"X": (9, 128), "W": (4, 128), "Y": (128,)}),
    "two windows": (two_windows(), TWO_WINDOWS),
    "a pass and a gather": (gathered(), GATHERED),
    "a guard that keeps an index in range": (in_range("cid // 3"), PLANES),
    "a guard that leaves out planes": (in_range("cid // 3").replace("i < 3", "i < 3 and cid < 6"), PLANES),
    "a window with no padding": (window(guard="True").replace("k - 1", "k"), WINDOW | {"X": (18, 128)}),
    "items": (items("i * 16, j * 64"), {"grid": 8}),
    "one tile for all items": (items("0, j * 64"), {"grid": 8, "X": (16, 128), "Y": (64, 128)}),
    "the first tile of a longer table": (items("0, j * 64"), {"grid": 8, "X": (96, 128), "Y": (64, 128)}),
    "two halves": (halves(), HALVES),
    "passes inside a loop": (inner_passes(), {}),
    "a ragged second block": (move("0, cid * 64", tile="64, 64"), {"grid": 2, "X": (64, 96), "Y": (64, 96)}),
}  # fmt: skip


def summary(subject):
    return [(f"{each.code} {each.severity.value}", each.span.line) for each in findings("TL57", subject)]


@pytest.mark.parametrize(("verdict", "words", "body", "parts"), REPORTED, ids=[" ".join(row[:2]) for row in REPORTED])
def test_reported(verdict, words, body, parts):
    text = script(body, **parts)
    [found] = findings("TL57", text)
    assert words in found.message
    assert (f"{found.code} {found.severity.value}", found.span.line) == (
        verdict,
        text.split("# HERE")[0].count("\n") + 1,
    )


@pytest.mark.parametrize(("body", "parts"), SILENT.values(), ids=SILENT)
def test_silent(body, parts):
    assert [each.message for each in findings("TL57", script(body, **parts))] == []


def test_a_grid_that_is_one_short_is_reported_at_the_launch():
    text = script(gemm(), **GEMM | {"grid": 7})
    [found] = findings("TL57", text)
    assert "T.Kernel" in text.split("\n")[found.span.line - 1]
    assert found.message.startswith("`Y[32:64, 96:128]` is never written")
    assert "8 blocks, not 7" in found.message


@pytest.mark.parametrize(("taps", "expected"), [("n", []), ("n - 1", ["TL572 warning"])])
def test_a_window_may_be_narrower_than_its_stride_if_an_argument_says_so(taps, expected):
    body, parts = changed(sliding(3, 4, 16), "serial(3)", f"serial({taps})")
    text = specialised(script(body, **parts), [3])
    assert [verdict for verdict, _ in summary(text)] == expected


def test_an_empty_grid():
    text = script(move("cid * 16, 0"), grid="64 % 16")
    assert summary(text) == [("TL576 warning", text.split("T.Kernel")[0].count("\n") + 1)]


@pytest.mark.parametrize(("name", "line"), [("vid_missing_in_offset", 32), ("grid_split_swapped", 25)])
def test_sample_slips(name, line):
    assert summary(SAMPLES / "faults" / f"{name}_bad.py") == [("TL570 error", line)]
    assert summary(SAMPLES / "faults" / f"{name}_good.py") == []
