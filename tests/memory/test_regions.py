import pytest

from .snippets import ON_PTO, TWO_THREADS, check_case

A = "a = ub(8, 128);"
AB = "a = ub(8, 128); b = ub(8, 128);"
UNCALLED = {"arguments": "n", "call": ""}
CUBE = {"x": (8, 8, 32)}
TAIL = "rows = T.min(N, 8);"
EXP = "@T.macro; def each(tile, count):; >for r in T.serial(count):; >>T.tile.exp(tile[r, :], tile[r, :])"

ALIGNMENT = [
    ("TL410", "Rows of `a` are 48 bytes", "a = ub(4, 12); T.copy(X[0, 0], a); T.tile.exp(a, a)"),
    ("TL410", "Pad the last dimension to 16", "a = ub(4, 12); T.tile.fill(a[1, :], 0.0); T.copy(a, Y[0:4, 0:12])"),
    (
        "TL410",
        "are 16 bytes",
        f'a = T.alloc_shared((8, 4), "float"); {TAIL} T.copy(X[:rows, :4], a); Y[0, 0] = a[1, 0]',
    ),
    ("TL410", None, "a = ub(4, 12); T.copy(X[0, 0], a); T.copy(a, Y[0, 0])"),
    ("TL410", None, "a = ub(1, 12); T.copy(X[0, 0], a); T.tile.exp(a, a)"),
    ("TL410", None, "a = ub(4, 16); T.copy(X[0:4, 0:12], a); T.tile.exp(a, a)"),
    ("TL410", None, "a = ub(4, 12); T.tile.fill(a, 0.0); T.tile.exp(a, a)"),
    ("TL410", None, "a = ub(4, n); T.copy(X[0, 0], a); T.tile.exp(a, a)", UNCALLED),
    (
        "TL410",
        None,
        f'{A} m = ub(8, 16, dtype="uint8"); T.copy(X[0, 0], m); T.tile.select(a, m, a, a, "VSEL_CMPMASK_SPR")',
    ),
    ("TL411", "starts 4 bytes into `a`", "a = ub(128); T.copy(X[0, 0:8], a[1:9])"),
    ("TL411", "starts 48 bytes into `a` when r=1", "a = ub(2, 12); for r in range(2):; >T.tile.fill(a[r, :], 0.0)"),
    ("TL411", "when vid=1", "a = ub(8); b = ub(4); T.copy(a[vid * 4], b)"),
    ("TL411", None, "a = ub(4, 12); for r in range(2):; >T.tile.fill(a[r * 2, :], 0.0)"),
    ("TL411", None, "a = ub(4, 12); for r in range(4):; >if r % 2 == 0:; >>T.tile.fill(a[r, :], 0.0)"),
    ("TL411", None, "a = ub(8); T.copy(X[0, 3], a); Y[0, 0] = a[3]"),
    ("TL411", None, "a = ub(128); T.copy(X[0, 0:8], a[N : N + 8])"),
]

RANGES = [
    (
        "TL420",
        "error: This reaches index 8 of dimension 0 of `a` (8 x 128) when r=8",
        f"{A} for r in range(9):; >T.tile.fill(a[r, :], 0.0)",
    ),
    (
        "TL420",
        "index 15 of dimension 0",
        f"{A} each(a, 8); each(a, 16)",
        {"prelude": EXP.replace("tile[r, :], tile[r, :]", "tile[r, :], tile[0, :]")},
    ),
    ("TL420", "error: This reaches index -1", "a = ub(8); for i in range(8):; >a[i] = a[i - 1]"),
    ("TL420", "error: This reaches index 64", "Y[64, 0] = 0.0"),
    ("TL420", "warning: This reaches index 128 of dimension 1", f"{A} a[0, 128] = 0.0"),
    ("TL420", "warning: This reaches index 4", "a = ub(4); a[4] = 0.0"),
    (
        "TL420",
        "when cid=2, i=3",
        "a = ub(10); for i in range(4):; >if cid * 4 + i < 12:; >>a[cid * 4 + i] = 0.0",
        {"launch": 4},
    ),
    ("TL420", "index 11 of dimension 0", f"{A} T.copy(X[0:8, :], a[4, 0])"),
    ("TL420", "index 8 of dimension 0 of `X`", "a = ub(8, 32); T.copy(X[cid, 0, 0], a)", {**CUBE, "launch": 9}),
    ("TL420", "index 64 of dimension 0 of `X`", "a = l1(16, 128); T.copy(X[cid * 16, 0], a)", {"launch": 5}),
    ("TL420", "index N of", "v = X[N]; Y[0] = v", {"x": "(N,)"}),
    ("TL420", "index 9", "a = ub(8); if X[0, 0] > 0:; >for i in range(10):; >>a[i] = 0.0"),
    ("TL420", None, f"{A} each(a, 8)", {"prelude": EXP}),
    ("TL420", None, "a = ub(10); for i in range(4):; >if cid * 4 + i < 10:; >>a[cid * 4 + i] = 0.0", {"launch": 4}),
    ("TL420", None, "a = ub(8); for i in range(8):; >if i > 0:; >>a[i] = a[i - 1]"),
    ("TL420", None, "a = ub(8); for i in range(8):; >a[i] = T.if_then_else(i > 0, a[i - 1], 0.0)"),
    ("TL420", None, "a = ub(8); for i in range(8):; >for j in range(8 - i):; >>a[i + j] = 0.0"),
    ("TL420", None, "a = ub(8); for i in range(64):; >a[i - i // 8 * 8] = 0.0"),
    ("TL420", None, "a = ub(8); for i in range(64):; >if i < N:; >>a[i] = 0.0"),
    ("TL420", None, "a = ub(8); for i in range(64):; >if X[i, 0] > 0:; >>a[i] = 0.0"),
    ("TL420", None, "a = ub(8); for i in range(N):; >a[i] = 0.0"),
    ("TL420", None, "a = ub(8); for i in range(64):; >if i == 8:; >>T.loop_break(); >a[i] = 0.0"),
    ("TL420", None, "a = ub(8); v = X[0, 0]; if v > 0:; >if v == 0:; >>a[9] = 0.0"),
    ("TL420", None, "a = ub(24, 128); T.copy(X[(cid * 2 + vid) * 24, 0], a)", {"launch": 2}),
    ("TL420", None, "for i in range(70):; >Y[i, 0] = 0.0"),
    ("TL420", None, "a = ub(n); a[100] = 0.0", UNCALLED),
    ("TL420", None, f"{A} each(a, 8)", {"prelude": EXP, **TWO_THREADS}),
    ("TL421", "needs 2 parts, not 1", f"{A} T.tile.fill(a[0], 0.0)"),
    ("TL421", "needs 2 parts, not 3", "Y[0, 0, 0] = 0.0"),
    ("TL421", None, f"{A} b = T.reshape(a, (1024,)); b[0] = 0.0"),
    ("TL421", None, "a = T.alloc_ub(n, 'float'); a[0, 0] = 0.0", UNCALLED),
    ("TL422", "both bounds", f"{A} T.tile.fill(a[0, 8:16], 0.0)"),
    ("TL422", None, f"{A} T.tile.fill(a[0, :16], 0.0); T.copy(X[0, 0:8], a[0, 8:16])"),
]

LAYOUT = [
    ("TL430", "takes 8 x 64 of `a` (8 x 128)", f"{A} T.tile.exp(a[:, :64], a[:, :64])"),
    ("TL430", "`T.reduce_sum`", f"{A} b = ub(8); T.reduce_sum(a[:, 64:], b)"),
    ("TL430", "takes 2 x 1 x 128", "a = ub(2, 8, 128); part = a[:, 0, :]; T.tile.fill(part, 0.0)"),
    ("TL430", None, f"{A} T.tile.exp(a[:4, :], a[4:, :]); T.tile.fill(a[0, :64], 0.0)"),
    ("TL430", None, "a = ub(8, 1); T.tile.fill(a[:, 0], 0.0)"),
    ("TL430", None, f"{A} b = ub(8, 64); T.copy(a[:, :64], b)"),
    ("TL430", None, "a = ub(8, n); T.tile.fill(a[:, :64], 0.0)", UNCALLED),
    ("TL431", "a column of 32 elements of `X`", "a = ub(32); T.copy(X[0:32, 5], a)"),
    ("TL431", "Declare `Y` without its last dimension", "a = ub(8, 1); T.copy(a, Y[0, 0])", {"y": (64, 1)}),
    ("TL431", "a column of min(", f"a = ub(8); {TAIL} T.copy(a, Y[:rows, 3:4])"),
    ("TL431", None, "a = ub(32, 8); T.copy(X[0:32, 5:6], a)"),
    ("TL431", None, "a = ub(8, 1); T.copy(a, Y[0:8])", {"y": (64,)}),
    ("TL431", None, "a = ub(1); T.copy(X[0:1, 5], a)"),
    ("TL432", "256 bytes apart, but rows of `a` are 512", f"{A} T.copy(X[0, 0], a[:, 0:64])"),
    ("TL432", None, f"{A} T.copy(X[0, 0], a[:, 0:64])", {"options": ON_PTO}),
    ("TL432", None, f"{AB} T.copy(X[0, 0], a[:, 0:64]); T.tile.exp(b, a); T.copy(b[:, 0:64], Y[0, 0])"),
    ("TL432", None, f"{A} T.copy(X[0:8, 0:64], a); T.copy(X[0, 0], a[1, 0:64])"),
    ("TL433", "moves only the first 8 x 32", "a = ub(4, 8, 32); T.copy(X[0, 0, 0], a)", CUBE),
    ("TL433", "names 4 x 8 x 1", "a = ub(4, 8); T.copy(X[0:4, 0:8, 3], a)", CUBE),
    ("TL433", None, "a = ub(4, 32); T.copy(X[0:4, 2, :], a)", CUBE),
    ("TL433", None, "a = ub(1, 8, 32); T.copy(X[0, 0, 0], a)", CUBE),
]

SIZES = [
    ("TL440", "given 128 elements of `b` and 1024 of `a`", f"{A} b = ub(128); T.tile.exp(a, b)"),
    ("TL440", "given 128 elements of `b`", f"{AB} T.tile.add(a, a, b[0, :])"),
    ("TL440", "`b` has only 8 here", f"{A} b = ub(8, 1); T.tile.div(a, a, b)"),
    ("TL440", "2048 elements, going by its `count`", f'{AB} T.tile.cast(a, b, "CAST_NONE", 2048)'),
    ("TL440", "`b` has only 128", "a = ub(128); b = ub(128); T.tile.sort(b, a, 128)"),
    ("TL440", None, f"{A} b = ub(1024); T.tile.add(a, b, b)"),
    ("TL440", None, f"{A} b = ub(128); T.tile.add(b, b, a)"),
    ("TL440", None, f"{A} b = ub(8); T.tile.add(a, a, b[0])"),
    ("TL440", None, f'{AB} T.tile.cast(a[0, :], b[0, :], "CAST_NONE", 256)'),
    ("TL440", None, f"{A} b = ub(n); T.tile.exp(a, b)", UNCALLED),
    ("TL441", "whole buffers must have the same shape", f"{A} T.copy(X, a)"),
    ("TL441", "error: This copy moves 16 x 128", f"{A} T.copy(a, Y[0:16, :])"),
    ("TL441", "error: This copy moves 32 x 128", "a = l1(16, 128); T.copy(X[0:32, :], a)"),
    ("TL441", "warning: This copy moves 1 x 64", "a = ub(128); T.copy(X[0, 0:64], a[0:32])"),
    ("TL441", "does not reshape them to 64 of `a`", "a = ub(64); T.copy(X[0:4, 0:16], a)"),
    ("TL441", "does not reshape them to 16 x 8", "a = ub(16, 8); T.copy(X[0:8, 0:16], a)"),
    ("TL441", "does not reshape them to 4 x 16", "a = ub(4, 16); T.copy(X[0, 0:64], a)", {"options": ON_PTO}),
    ("TL441", "moves only 1 of its 8 x 1", "a = ub(8, 1); T.copy(a, Y[0])", {"y": (64,)}),
    ("TL441", "Both sides are point indexes", f"{A} T.copy(X[0, 0], a[0, 0])"),
    ("TL441", "from only 128 of `b`", f"{A} b = ub(128); T.copy(b, a[:, :])"),
    ("TL441", None, f"{A} T.copy(X[0:4, 0:100], a); T.copy(a, Y[0:4, 0:100])"),
    ("TL441", None, f"{A} T.copy(X[56:72, :], a)"),
    ("TL441", None, f"{A} T.copy(X[0:N, :], a)"),
    ("TL441", None, "a = ub(4, 16); T.copy(X[0, 0:64], a)"),
    ("TL441", None, "a = ub(8, 1); T.copy(a, Y[0:8])", {"y": (64,), "options": ON_PTO}),
    ("TL441", None, "a = l1(16, 128); T.copy(X[0], a)", {"x": (1024,)}),
    ("TL441", None, f"{A} b = ub(128); T.copy(a[1, :], b); T.copy(b, a[2, :])"),
    ("TL441", None, 'a = l1(16, 32); b = T.alloc_L0A((32, 16), "float16"); T.copy(a, b, transpose=True)'),
    ("TL441", None, "a = ub(8, 16, dtype='float16'); b = l1(16, 16); T.copy(a, b)"),
    ("TL441", None, "a = ub(n, 128); T.copy(X, a)", UNCALLED),
    ("TL442", "gives (8,) or (8, 1)", f"{A} b = ub(128); T.reduce_max(a, b)"),
    ("TL442", "gives (1,)", "a = ub(128); b = ub(8); T.reduce_max(a, b)"),
    ("TL442", "`dim=2` is not valid", "a = ub(2, 8, 128); b = ub(8); T.reduce_max(a, b, dim=2)"),
    ("TL442", None, f"{A} b = ub(1, 128); T.reduce_max(a, b, dim=0); T.reduce_max(a, b, dim=-2)"),
    ("TL442", None, f"{A} b = ub(2, 1, 8); T.reduce_max(a, b[0, :, :])"),
    ("TL442", None, f"{A} b = ub(4); T.reduce_max(a, b, -1, [4, 128])"),
    ("TL443", "cannot expand to 8 x 128.", f"{A} b = ub(1); T.tile.broadcast(a, b)"),
    ("TL443", "along axis 0", f"{A} b = ub(8, 1); T.tile.broadcast(a, b, axis=0)"),
    ("TL443", None, f"{A} b = ub(8); T.tile.broadcast(a, b)"),
    ("TL443", None, f"{AB} T.tile.broadcast(a, b[0, :])"),
]

OPERANDS = [
    ("TL450", "flat position `2` of `b`, not `256`", f"{AB} T.tile.mul(a, a, b[2, 0])"),
    ("TL450", "`T.tile.compare`", f'{AB} T.tile.compare(a, a, X[0, N], "GT")'),
    ("TL450", "not `r`", "a = ub(n); b = ub(1, n); for r in range(n):; >T.tile.add(a, a, b[0, r])", UNCALLED),
    ("TL450", None, f"{A} b = ub(8, 1); for r in range(8):; >T.tile.mul(a, a, b[r, 0])"),
    ("TL450", None, f"{AB} T.tile.mul(a, a, b[0, 0]); T.tile.axpy(a, a, b[2, 1])"),
    ("TL450", None, f"{AB} scale = b[2, 1]; T.tile.mul(a, a, scale); T.tile.mul(a, a, b[2, 1] * 2.0)"),
    ("TL450", None, f"{AB} for r in range(8):; >if r == 0:; >>T.tile.mul(a, a, b[0, r])"),
    ("TL451", "`T.tile.silu` cannot work in place", f"{A} for r in range(8):; >T.tile.silu(a[r, :], a[r, :])"),
    ("TL451", "reads and writes `a`", f"{A} b = T.reshape(a, (128, 8)); T.tile.transpose(b, a)"),
    ("TL451", None, f"{A} T.tile.silu(a[0, :], a[1, :]); T.tile.exp(a, a)"),
    ("TL451", None, "a = ub(16, 16, dtype='float16'); T.tile.transpose(a, a)"),
    ("TL452", "overwrites its source `a`", f"{AB} T.tile.silu(b, a); T.copy(a, Y[0, 0])", {"options": ON_PTO}),
    ("TL452", "`T.tile.pow`", f"{AB} for r in range(2):; >T.tile.pow(b, a, b)", {"options": ON_PTO}),
    ("TL452", None, f"{AB} T.tile.silu(b, a); T.copy(a, Y[0, 0])"),
    ("TL452", None, f"{AB} for r in range(2):; >T.copy(X[0, 0], a); >T.tile.sigmoid(b, a)", {"options": ON_PTO}),
    (
        "TL452",
        None,
        f"{AB} if cid == 0:; >T.tile.silu(b, a); else:; >T.tile.exp(b, a)",
        {"options": ON_PTO, "launch": 2},
    ),
    ("TL452", None, f"{A} T.tile.sigmoid(a, a); T.copy(a, Y[0, 0])", {"options": ON_PTO}),
]


@pytest.mark.parametrize("case", ALIGNMENT + RANGES + LAYOUT + SIZES + OPERANDS, ids=lambda case: case[0])
def test_rules(case):
    check_case(*case)
