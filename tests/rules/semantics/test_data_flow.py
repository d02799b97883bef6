"""Values that reach no output, and stale lanes and padding that do."""

import pytest

from tests.harness import SAMPLES, by_rule, findings
from tests.rules.semantics.test_coverage import script, specialised
from tl_lint.rules._examples import AUTOMATIC

TILES = "a = ub(32, 128); b = ub(32, 128); c = ub(32, 128); s = ub(32, 1); T.copy(X[vid * 32, 0], a); "
ROWS = "a = ub(128); b = ub(128); t = ub(128); "
SLOTS = "a = ub(2, 128); t = ub(128); "
EACH_ROW = "for k in T.serial(64):; >T.copy(X[k, 0], a); "
MINUS_INFINITY = '-T.infinity("float32")'


def tiles(body, stored="b", **options):
    return script(f"{TILES}{body}; T.copy({stored}, Y[vid * 32, 0])", **options)


def rows(body, stored="t", buffers=ROWS):
    return script(f"{buffers}{body}; T.copy({stored}, Y[vid, 0])")


def ragged(body, pad=None, mark="", width=104):
    """`body` takes the tile `a`, of which the last columns are padding, to one value a row in `s`."""
    load = f"{mark}T.copy(X[vid * 32, 0], a{f', pad_value={pad}' if pad else ''})"
    buffers = "a = ub(32, 128); b = ub(32, 128); s = ub(32, 1); m = ub(32, 1)"
    return script(f"{buffers}; {load}; {body}; T.copy(s, Y[vid * 32, 0])", X=(64, width), Y=(64, 1))


def padded(body, pad=None):
    return ragged(body, pad, "!")


def chunks(start, body, end="T.reduce_sum(t, s)", load="T.copy(X[vid, k * 128], a)", loop="for k in T.serial(100):"):
    """A row of 100 tiles, of which the last is ragged."""
    text = f"{ROWS}s = ub(1); T.tile.fill(t, {start}); {loop}; >{load}; {body}; {end}; T.copy(s, Y[vid, 0])"
    return script(text, X=(2, 12744), Y=(2, 1))


def spare_trip(body, trips=5, mark=""):
    """A row of four whole tiles."""
    loop = f"for k in T.serial({trips}):; >{mark}T.copy(X[vid, k * 128], a); {body}"
    return script(f"{ROWS}T.tile.fill(t, 0.0); {loop}; T.copy(t, Y[vid, 0])", X=(2, 512), Y=(2, 128))


def attention(mask, mark=""):
    """Scores against 104 keys, in tiles of 64, pass from the Cube core to the Vector cores."""
    return script(
        "q = l1(64, 64); key = l1(64, 64); p = l0c(64, 64); a = ub(32, 64); s = ub(32); T.tile.fill(s, 0.0);"
        f"T.copy(Q, q); for k in T.serial(2):; >{mark}T.copy(K[k * 64, 0], key);"
        ">T.gemm_v0(q, key, p, transpose_B=True, init=True); >T.copy(p, workspace[0, 0]);"
        f">T.copy(workspace[vid * 32, 0], a); {mask} >T.tile.exp(a, a); >T.reduce_sum(a, s, clear=False);"
        "T.copy(s, Y[vid * 32])",
        out="[-1], workspace_idx=[2]",
        Q=(64, 64),
        K=(104, 64),
        workspace=(64, 64),
        Y=(64,),
    )


def slotted_product(depth, mark=""):
    return script(
        "a = l1(2, 64, 64); b = l1(2, 64, 64); p = l0c(64, 64); for k in T.serial(2):;"
        f">{mark}T.copy(A[0, k * 64], a[k % 2, :, :]); >T.copy(B[k * 64, 0], b[k % 2, :, :]);"
        ">T.gemm_v0(a[k % 2, :, :], b[k % 2, :, :], p, init=(k == 0)); T.copy(p, Y)",
        A=(64, depth),
        B=(depth, 64),
        Y=(64, 64),
    )


def grouped_products(init, mark=""):
    return script(
        "a = l1(64, 64); b = l1(64, 64); p = l0c(64, 64); for i in T.serial(2):; >for k in T.serial(2):;"
        f">>T.copy(A[i * 64, k * 64], a); >>T.copy(B[k * 64, 0], b); >>{mark}T.gemm_v0(a, b, p, init={init});"
        ">T.copy(p, Y[i * 64, 0])",
        A=(128, 128),
        B=(128, 64),
        Y=(128, 64),
    )


def online_softmax(rescale, mark="", maximum="T.tile.max(m, m, old)"):
    return script(
        "a = ub(128); m = ub(1); old = ub(1); part = ub(1); s = ub(1); T.tile.fill(m, -1e30); T.tile.fill(s, 0.0);"
        f"{EACH_ROW}>T.copy(m, old); >T.reduce_max(a, m); >{maximum}; {rescale} >T.tile.sub(a, a, m[0]);"
        f">T.tile.exp(a, a); >T.reduce_sum(a, part); >{mark}T.tile.add(s, s, part); T.copy(s, Y[vid, 0])",
        X=(64, 128),
        Y=(2, 1),
    )


def flash_attention(rescale, mark=""):
    """The weighted values come back from the Cube core, which has a loop of its own."""
    return script(
        "w = l1(64, 64); v = l1(64, 64); p = l0c(64, 64); a = ub(32, 64); b = ub(32, 64); o = ub(32, 64);"
        "m = ub(32); old = ub(32); for k in T.serial(4):; >T.copy(workspace_1[0, 0], w); >T.copy(X[0, k * 64], v);"
        ">T.gemm_v0(w, v, p, init=True); >T.copy(p, workspace_2[0, 0]); T.tile.fill(m, -1e30); T.tile.fill(o, 0.0);"
        "for k in T.serial(4):; >T.copy(X[vid * 32, k * 64], a); >T.copy(m, old); >T.reduce_max(a, m);"
        ">T.tile.max(m, m, old); >for i, j in T.Parallel(32, 64):; >>a[i, j] = T.exp(a[i, j] - m[i]);"
        f">T.copy(a, workspace_1[vid * 32, 0]); >T.copy(workspace_2[vid * 32, 0], b); {rescale}"
        f">{mark}T.tile.add(o, o, b); T.copy(o, Y[vid * 32, 0])",
        X=(64, 256),
        **dict.fromkeys(("workspace_1", "workspace_2", "Y"), (64, 64)),
    )


def launched(width, mark=""):
    """A sum of exponentials over rows of a symbolic width."""
    return script(
        f"{ROWS}s = ub(1); T.tile.fill(s, 0.0); for k in T.serial(T.ceildiv(M, 128)):;"
        f">{mark}T.copy(X[vid, k * 128], a); >T.tile.exp(a, a); >T.reduce_sum(a, s, clear=False); T.copy(s, Y[vid, 0])",
        tail=f"kernel(torch.randn(2, {width}).npu())" if width else "",
        X="(2, M)",
        Y=(2, 1),
    )


def with_macro(macro, body, stored="b"):
    lines = "".join(f"\n    {line}" for line in macro.split("; "))
    return tiles(body, stored).replace("\n@tilelang", f"\n@T.macro\ndef step(first, second, x):{lines}\n\n@tilelang")


SOFTMAX = "T.reduce_max(a, m); T.tile.broadcast(b, m); T.tile.sub(a, a, b); T.tile.exp(a, a); "
CENTRED = "T.reduce_sum(a, m); T.tile.div(m, m, 104.0); T.tile.broadcast(b, m); T.tile.sub(a, a, b); "
GROUPS = "for g in T.serial(4):; {} >for k in T.serial(8):; >>T.copy(X[g * 8 + k, 0], a); >>{}T.tile.add(t, t, a); "
STORE_GROUP = ">T.copy(t, Y[vid * 4 + g, 0])"
FACTOR = ">T.tile.sub(old, old, m); >T.tile.exp(old, old);"
RESCALE = f"{FACTOR} >T.tile.mul(s, s, old);"
TO_HALF = 'h = T.alloc_ub((32, 128), "float16"); {}T.tile.cast(h, a, "CAST_RINT", {}); T.copy(h, b)'

FAULTY = {
    "TL580": [
        tiles("T.tile.exp(b, a); !T.tile.abs(c, a)"),
        tiles("T.tile.exp(b, a); !T.copy(X[0, 0], c)"),
        tiles("T.tile.exp(b, a); T.reduce_max(a, s); !T.tile.broadcast(c, s)"),  # the end of the chain alone
        tiles("T.tile.exp(b, a); !T.tile.fill(c, 0.5)"),
        tiles("T.tile.exp(b, a); for i, j in T.Parallel(32, 128):; >!c[i, j] = a[i, j] + 1.0"),
        rows(f"T.tile.fill(t, 0.0); T.copy(X[0, 0], b); {EACH_ROW}>!T.tile.add(t, t, a)", "b"),
        rows("T.copy(X[0, 0], a[0, :]); !T.copy(X[1, 0], a[1, :]); T.tile.exp(t, a[0, :])", buffers=SLOTS),
        script(
            f"{TILES}!T.copy(a, W[vid * 32, 0]); T.copy(a, Y[vid * 32, 0])",
            out="[-1], workspace_idx=[1]",
            **dict.fromkeys("XWY", (64, 128)),
        ),
        specialised(tiles("T.tile.exp(b, a); !T.tile.abs(c, a); if n:; >T.tile.relu(b, b)"), [True, False]),
        with_macro("T.tile.exp(first, x)", "step(b, b, a); !step(c, c, a)"),
    ],
    "TL581": [
        tiles("!T.tile.abs(b, a); T.tile.exp(b, a)"),
        tiles("!T.tile.abs(b, a); for i in T.serial(32):; >T.tile.exp(b[i, :], a[i, :])"),
        tiles("!T.tile.abs(b, a); for i, j in T.Parallel(32, 128):; >b[i, j] = a[i, j]"),
        tiles("!T.tile.abs(b, a); if vid == 0:; >T.tile.exp(b, a); else:; >T.tile.relu(b, a)"),
        tiles("for i in T.serial(32):; >!T.tile.abs(b[i, :], a[i, :]); >T.tile.exp(b[i, :], a[i, :])"),
        rows(f"T.tile.fill(t, 0.0); {EACH_ROW}>!T.tile.add(t, a, a)"),
        chunks(0.0, ">!T.reduce_sum(a, s)", end="T.tile.sqrt(s, s)"),
        online_softmax(f"{FACTOR} >T.tile.mul(s, m, old);", "!"),
    ],
    "TL582": [
        rows(f"{EACH_ROW}>!T.tile.fill(t, 0.0); >T.tile.add(t, t, a)"),
        rows(f"{EACH_ROW}>!T.tile.fill(t, {MINUS_INFINITY}); >T.tile.max(t, a, t)"),
        rows(f"{EACH_ROW}>!T.tile.clear(t); >T.tile.axpy(t, a, 0.5)"),
        rows(f"{EACH_ROW}>if k < 50:; >>!T.tile.clear(t); >>T.tile.add(t, t, a)"),
        rows("T.copy(X[0, 0], t); for j in T.serial(128):; >!a[0] = 0.0; >a[0] = a[0] + t[j]; t[0] = a[0]"),
        rows(GROUPS.format(">!T.tile.fill(t, 0.0);", "") + "T.tile.abs(t, t)"),
    ],
    "TL583": [
        tiles(TO_HALF.format("!", 128)),
        tiles('T.tile.exp(b, a); T.tile.add(a, a, b); !T.tile.cast(b, a, "CAST_NONE", 128)'),
        tiles("!T.tile.exp(b[0:16, :], a[0:16, :])"),
        rows("!T.copy(X[0, 0:64], a[0:64]); T.tile.exp(t, a)"),
        rows(
            "T.tile.fill(t, 0.0); !T.copy(X[0, 0], a[0, :]); for k in T.serial(64):; >T.tile.add(t, t, a[k % 2, :])",
            buffers=SLOTS,
        ),
        rows(f"!T.tile.fill(t[0:64], 0.0); {EACH_ROW}>T.tile.add(t, t, a)"),
        ragged("!T.tile.exp(b[0:16, :], a[0:16, :]); T.reduce_sum(b, s)", width=128),
        chunks(0.0, ">T.tile.add(t, t, a)", load="!T.copy(X[vid, k * 64:k * 64 + 64], a[0:64])"),
    ],
    "TL584": [
        script(f"{TILES}!T.copy(a, Y[vid * 32, 0]); T.tile.exp(a, a)"),
        script(f"{ROWS}{EACH_ROW}>!T.copy(a, Y[k, 0]); >T.tile.mul(a, a, 2.0); >T.tile.exp(a, a)"),
    ],
    "TL585": [
        padded("T.tile.exp(a, a); T.reduce_sum(a, s)"),
        padded(f"{SOFTMAX}T.reduce_sum(a, s)"),
        padded("T.reduce_max(a, s)"),
        padded("T.tile.abs(a, a); T.reduce_min(a, s)"),
        padded("T.reduce_sum(a, s)", MINUS_INFINITY),
        padded("T.reduce_sum(a, s); T.tile.div(s, s, 128.0)"),
        padded("T.reduce_sum(a, s); T.tile.mul(s, s, 1 / 128)"),
        padded(f"{CENTRED}T.tile.mul(a, a, a); T.reduce_sum(a, s)"),
        padded("for i, j in T.Parallel(32, 128):; >b[i, j] = a[i, j] + 1.0; T.reduce_sum(b, s)"),
        padded(
            "T.reduce_sum(a, m); for i in T.serial(32):; >T.tile.sub(a[i, :], a[i, :], m[i, 0]); T.reduce_sum(a, s)"
        ),
        chunks(0.0, ">T.tile.sigmoid(b, a); >T.tile.add(t, t, b)", load="!T.copy(X[vid, k * 128], a)"),
        chunks(MINUS_INFINITY, ">T.tile.max(t, t, a)", "T.reduce_max(t, s)", "!T.copy(X[vid, k * 128], a)"),
        chunks(
            0.0,
            ">T.tile.add(t, t, a)",
            load="if k < 99:; >>T.copy(X[vid, k * 128], a); >else:; >>!T.copy(X[vid, 12672:12744], a[0:72])",
        ),
        script(
            "a = ub(64, 128); s = ub(128); !T.copy(X[0, 0], a); T.tile.exp(a, a); T.reduce_sum(a, s, dim=0);"
            "T.copy(s, Y)",
            X=(50, 128),
            Y=(128,),
        ),
        attention("", "!"),
        launched(1000, "!"),
        slotted_product(104, "!"),
        spare_trip(">T.tile.exp(a, a); >T.tile.add(t, t, a)", mark="!"),
        spare_trip(">T.tile.add(a, a, 1.0); >T.tile.add(t, t, a)", 6, "!"),
        padded("T.tile.ln(b, a); T.tile.mul(b, b, a); T.reduce_sum(b, s)"),
        padded("T.tile.abs(b, a); T.tile.div(b, a, b); T.reduce_sum(b, s)"),
    ],
    "TL586": [
        script(f"{ROWS}T.tile.fill(t, 0.0); {GROUPS.format('', '!')}{STORE_GROUP}"),
        grouped_products("T.And(i == 0, k == 0)", "!"),
    ],
    "TL587": [
        rows(f"T.tile.fill(t, 0.0); {EACH_ROW}>T.tile.add(t, t, a); !T.tile.div(t, a, t)"),
        rows(f"T.tile.fill(t, 0.0); {EACH_ROW}>T.tile.exp(b, a); >T.tile.add(t, t, b); !T.tile.mul(t, t, b)"),
        script(
            f"{ROWS}T.tile.fill(t, 1.0); {EACH_ROW}>T.tile.div(a, a, t); >T.tile.add(t, t, a);"
            "for k in T.serial(64):; >!T.tile.mul(b, a, t); >T.copy(b, Y[k, 0])"
        ),
    ],
    "TL588": [
        online_softmax("", "!"),
        online_softmax(RESCALE.replace("old, old, m", "old, m, old"), "!"),
        online_softmax(f"{RESCALE} >T.tile.mul(s, s, old);", "!"),
        flash_attention("", "!"),
    ],
}

SOUND = {
    "TL580": [
        tiles("T.tile.exp(b, a); T.tile.fill(c, 0.0)"),
        tiles("T.tile.exp(b, a); T.tile.abs(c, a); T.dump_tensor(c, 1, 8)"),
        tiles("T.tile.exp(b, a); T.tile.abs(c, a); T.something_new(c)"),
        tiles("T.tile.exp(b, a); T.reduce_max(a, s); if s[0, 0] > 0:; >T.tile.abs(b, b)"),
        tiles("T.tile.exp(c, a); v = T.reshape(c, (4096,)); T.tile.abs(b, v)"),
        tiles("T.annotate_address({a: 0, b: 16384, c: 16384}); T.tile.exp(c, a)"),
        tiles("T.tile.exp(b, a); T.tile.add(b, b, c); T.tile.abs(s, s)"),  # TL540 names the cause
        rows(f"T.tile.fill(t, 0.0); T.tile.fill(b, 1.0); {EACH_ROW}>T.tile.add(t, t, b); >T.tile.exp(b, a)"),
        specialised(tiles("T.tile.exp(b, a); T.tile.abs(c, a); if n:; >T.tile.add(b, b, c)"), [True, False]),
        specialised(tiles("T.tile.exp(b, a); T.tile.abs(c, a); if n:; >T.tile.add(b, b, c)"), [False]),
        specialised(tiles("other = c if n else a; T.tile.abs(c, a); T.tile.exp(b, other)"), [False]),
        with_macro("T.tile.exp(first, x); T.tile.abs(second, x)", "step(b, c, a); step(a, c, b); T.tile.add(b, a, c)"),
    ],
    "TL581": [
        tiles("T.tile.fill(b, 0.0); T.tile.exp(b, a)"),
        tiles("T.tile.abs(b, a); T.tile.exp(b[0:16, :], a[0:16, :])"),
        tiles("T.tile.abs(b, a); if vid == 0:; >T.tile.exp(b, a)"),
        tiles("T.tile.abs(b, a); for i in T.serial(vid):; >T.tile.exp(b, a)"),
        tiles("T.tile.abs(b, a); for i in T.serial(32):; >if i > 3:; >>T.tile.exp(b[i, :], a[i, :])"),
        tiles("T.tile.abs(b, a); T.reduce_sum(b, s); T.reduce_sum(a, s, clear=False); T.tile.broadcast(b, s)"),
        rows(f"{EACH_ROW}>if k == 63:; >>T.tile.exp(t, a)"),
        rows("for k in T.serial(8):; >T.copy(X[0, 0], a); >T.tile.exp(t, a)"),  # it only repeats its work
        rows(
            "T.tile.fill(t, 0.0); T.copy(X[0, 0], a[0, :]); for k in T.serial(63):;"
            ">T.copy(X[k + 1, 0], a[(k + 1) % 2, :]); >T.tile.add(t, t, a[k % 2, :])",
            buffers=SLOTS,
        ),
    ],
    "TL582": [
        rows(f"T.tile.fill(t, 0.0); {EACH_ROW}>T.tile.add(t, t, a)"),
        rows(f"{EACH_ROW}>if k == 0:; >>T.tile.fill(t, 0.0); >T.tile.add(t, t, a)"),
        rows(f"{EACH_ROW}>if k < 1:; >>T.tile.fill(t, 0.0); >>T.tile.add(t, t, a)"),
        rows(f"{EACH_ROW}>if k > 62:; >>T.tile.fill(t, 0.0); >>T.tile.add(t, t, a)"),
        rows(f"T.tile.fill(t, 0.0); {EACH_ROW}>T.tile.fill(b, 0.0); >T.tile.add(b, b, a); >T.tile.add(t, t, b)"),
        script(f"{ROWS}{GROUPS.format('>T.tile.fill(t, 0.0);', '')}{STORE_GROUP}"),
    ],
    "TL583": [
        tiles(TO_HALF.format("", 4096)),
        tiles(TO_HALF.format("", 128)).replace(f"pass_configs={AUTOMATIC}", f'target="pto", pass_configs={AUTOMATIC}'),
        tiles(TO_HALF.format("", 2048), threads=True).replace("vid * 32", "0"),
        tiles("T.tile.exp(b[0:16, :], a[0:16, :]); T.tile.abs(b[16:32, :], a[16:32, :])"),
        tiles("T.tile.fill(b, 0.0); T.tile.exp(b[0:16, :], a[0:16, :])"),
        tiles("T.tile.exp(b[0:16, :], a[0:16, :]); T.tile.abs(b, b)", "b[0:16, :]"),
        tiles("T.tile.exp(b[0, :], a[0, :]); for i in T.serial(1, 32):; >T.tile.add(b[i, :], b[i - 1, :], a[i, :])"),
        script(f"{ROWS}T.copy(X[0, 0:64], a[0:64]); T.tile.exp(t, a); T.copy(t, Y[0])", X=(2, 128), Y=(64,)),
    ],
    "TL584": [
        script(f"{TILES}T.copy(a, Y[vid * 64, 0]); T.tile.exp(a, a); T.copy(a, Y[vid * 64 + 32, 0])"),
        script(f"{ROWS}T.tile.fill(t, 0.0); {EACH_ROW}>T.copy(t, Y[k, 0]); >T.tile.add(t, t, a)"),
    ],
    "TL585": [
        ragged("T.tile.exp(a, a); T.reduce_sum(a, s)", width=128),
        ragged("T.tile.exp(a, a); T.reduce_sum(a, s)", MINUS_INFINITY),
        ragged(f"T.tile.mul(a, a, 0.125); {SOFTMAX}T.reduce_sum(a, s)", MINUS_INFINITY),
        ragged(f"{SOFTMAX}T.reduce_sum(a, s)", "-1e30"),
        ragged("T.tile.mul(a, a, a); T.reduce_sum(a, s); T.tile.div(s, s, 104.0)"),
        ragged("T.tile.abs(a, a); T.reduce_max(a, s)"),
        ragged("T.reduce_max(a, s, real_shape=[32, 104])"),
        ragged("T.tile.exp(b, a); T.tile.mul(b, b, a); T.reduce_sum(b, s)"),
        ragged("T.tile.exp(a, a); T.reduce_sum(a, s); T.tile.sub(s, s, 24.0)"),
        ragged("T.tile.exp(a, a); T.reduce_sum(a, s); T.tile.add(s, s, -24.0)"),
        ragged(f"{SOFTMAX}for i in T.serial(32):; >T.tile.fill(a[i, 104:128], 0.0); T.reduce_sum(a, s)"),
        ragged("T.tile.exp(a, a); for i, j in T.Parallel(32, 24):; >a[i, 104 + j] = 0.0; T.reduce_sum(a, s)"),
        ragged(
            "for i, j in T.Parallel(32, 128):; >b[i, j] = T.if_then_else(j < 104, a[i, j], -9.0); T.reduce_max(b, s)"
        ),
        ragged(
            "for i in T.serial(32):; >for j in T.serial(128):; >>if j > 103:; >>>a[i, j] = -1e9; T.reduce_max(a, s)"
        ),
        ragged("for i, j in T.Parallel(10**10, 128):; >b[i, j] = a[0, j]; T.reduce_sum(b, s)"),
        chunks(0.0, ">T.tile.add(t, t, a)"),
        chunks(0.0, ">T.tile.exp(a, a); >if k == 99:; >>T.tile.fill(a[72:128], 0.0); >T.tile.add(t, t, a)"),
        script(
            "a = ub(32, 128); s = ub(32); T.copy(X[vid * 32, 0], a); T.tile.exp(a, a); T.reduce_sum(a, s);"
            "T.copy(s, Y[vid * 32])",
            X=(50, 128),
            Y=(50,),
        ),
        attention(">if k == 1:; >>for i in T.serial(32):; >>>T.tile.fill(a[i, 40:64], -1e9);"),
        slotted_product(128),
        launched(1024),
        launched(None),
        ragged("T.tile.ln(b, a); T.tile.mul(b, b, a); T.tile.max(b, b, 0.0); T.reduce_sum(b, s)"),
        spare_trip(">T.tile.exp(a, a); >T.tile.add(t, t, a)", trips=4),
        spare_trip(">T.tile.add(t, t, a)"),
        spare_trip(">T.tile.exp(a, a); >if k < 4:; >>T.tile.add(t, t, a)"),
        spare_trip(">if k > 0:; >>T.tile.add(t, t, b); >T.tile.exp(b, a)"),
        ragged("T.tile.ln(b, a); T.tile.mul(b, b, a); T.reduce_sum(b, s)", "1.0"),
        ragged("T.tile.add(b, a, 1e-9); T.tile.ln(b, b); T.tile.mul(b, b, a); T.reduce_sum(b, s)"),
        ragged("T.tile.abs(b, a); T.tile.div(b, a, b); T.reduce_sum(b, s, real_shape=[32, 104])"),
    ],
    "TL586": [
        script(f"{ROWS}T.tile.fill(t, 0.0); {EACH_ROW}>T.tile.add(t, t, a); >T.copy(t, Y[k, 0])"),
        script(f"{ROWS}T.tile.fill(t, 0.0); {GROUPS.format('>T.tile.mul(t, t, 0.5);', '')}{STORE_GROUP}"),
        rows(f"T.tile.fill(t, 0.0); {GROUPS.format('', '')}T.tile.abs(t, t)"),
        grouped_products("(k == 0)"),
    ],
    "TL587": [
        rows(f"T.tile.fill(t, 0.0); {EACH_ROW}>T.tile.add(b, t, a); >T.copy(b, t); T.tile.mul(t, t, b)"),
        rows(f"T.tile.fill(t, 0.0); {EACH_ROW}>T.tile.add(t, t, a); T.copy(X[0, 0], a); T.tile.div(t, a, t)"),
        rows(f"T.tile.fill(t, 1.0); {EACH_ROW}>T.tile.add(a, a, t); >T.copy(a, t); T.tile.mul(t, t, a)"),
        rows(
            "T.tile.fill(t, 0.0); T.copy(X[0, 0], a); for k in T.serial(63):; >T.tile.add(t, t, a);"
            ">T.copy(X[k + 1, 0], a); T.tile.add(t, t, a)"
        ),
        rows(  # loaded and converted one trip ahead
            "T.tile.fill(t, 0.0); T.copy(X[0, 0], b); for k in T.serial(63):; >T.copy(X[k + 1, 0], a);"
            ">T.tile.add(t, t, b); >T.tile.exp(b, a); T.tile.add(t, t, b)"
        ),
    ],
    "TL588": [
        online_softmax(RESCALE),
        online_softmax(RESCALE, maximum="T.tile.max(m, old, m)"),
        online_softmax(">if k > 0:; " + RESCALE.replace(">", ">>")),
        online_softmax(">if m[0] > old[0]:; " + RESCALE.replace(">", ">>")),
        online_softmax(">T.tile.sub(old, m, old); >T.tile.exp(old, old); >T.tile.div(s, s, old);"),
        flash_attention(f"{FACTOR} >for i in T.serial(32):; >>T.tile.mul(o[i, :], o[i, :], old[i]);"),
    ],
}


def reported(subject):
    return {(each.code, each.span.line) for each in findings("TL58", subject)}


def case_id(value):
    return value if len(value) == len("TL580") else ""


@pytest.mark.parametrize(("code", "text"), by_rule(FAULTY), ids=case_id)
def test_a_fault_is_reported_once_at_its_line(code, text):
    line = next(number for number, line in enumerate(text.splitlines(), 1) if "# HERE" in line)
    assert reported(text) == {(code, line)}


@pytest.mark.parametrize(("code", "text"), by_rule(SOUND), ids=case_id)
def test_code_that_is_meant_stays_silent(code, text):
    assert not reported(text)
    assert not findings("TL001", text)


@pytest.mark.parametrize(
    ("name", "code", "line"),
    [("cast_count_short", "TL583", 23), ("wrong_buffer_stored", "TL580", 30), ("zero_pad_exp_sum", "TL585", 24)],
)
def test_slips_in_whole_operators(name, code, line):
    assert reported(SAMPLES / "faults" / f"{name}_bad.py") == {(code, line)}
    assert not reported(SAMPLES / "faults" / f"{name}_good.py")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (FAULTY["TL585"][0], "104 of the 128 columns of `a`, and the others are padded with 0"),
        (FAULTY["TL585"][0], "adds them, by then 1, to a sum, which changes `Y`"),
        (FAULTY["TL585"][5], "Divide by 104, not by 128."),
        (FAULTY["TL585"][17], "past the tensor's end: correct the loop's bound"),
        (FAULTY["TL585"][19], "adds them, by then nan, to a sum"),
        (FAULTY["TL583"][0], "writes 128 of the 4096 elements of `h`"),
    ],
    ids=["padding", "value", "mean", "spare trip", "NaN", "count"],
)
def test_messages_give_the_numbers(text, words):
    assert words in findings("TL58", text)[0].message


@pytest.mark.parametrize(("load", "is_reported"), [("", True), (">>T.copy(X[cid + i * 4, 0], a);", False)])
def test_a_buffer_that_nothing_writes_is_reported_whatever_the_sizes(load, is_reported):
    loop = "a = ub(128); for i in T.serial(T.ceildiv(M, 4)):; >if cid + i * 4 < M:;"
    text = script(f"{loop} {load} >>T.copy(a, Y[cid + i * 4, 0])", 4, X="(M, 128)", Y="(M, 128)")
    assert [each.span.line for each in findings("TL540", text)] == [15] * is_reported


def pipeline(prologue, ahead="(k + 1) % 2", mark=""):
    body = f"""{SLOTS}{prologue} for k in T.serial(32):; >if k < 31:;
        >>T.copy(X[vid * 32 + k + 1, :], a[{ahead}, :]); >{mark}T.tile.exp(t, a[k % 2, :]);
        >T.copy(t, Y[vid * 32 + k, 0])"""
    return script(body)


def test_a_pipeline_needs_its_prologue():
    text = pipeline("", mark="!")
    assert [each.span.line for each in findings("TL540", text)] == [text.split("# HERE")[0].count("\n") + 1]


@pytest.mark.parametrize(
    "text", [pipeline("T.copy(X[vid * 32, :], a[0, :]);"), pipeline("T.tile.fill(a, 0.0);"), pipeline("", "k % 2")]
)
def test_a_pipeline_whose_first_slot_is_written(text):
    assert findings("TL540", text) == []


SUM_OF_SLOT = "a = ub(128); t = ub(2, 128); T.tile.fill(t, 0.0); "
ADD_TO_SLOT = "T.tile.add(t[0, :], t[0, :], a)"
# Each with values of `n` for which it is sound, and one for which it is not.
BY_SPECIALISATION = {
    "TL582": (
        script(
            f"{SUM_OF_SLOT}{EACH_ROW}>!T.tile.fill(t[n, :], 0.0); >{ADD_TO_SLOT}; T.copy(t[0, :], Y[vid, 0])",
            X=(64, 128),
            Y=(2, 128),
        ),
        [1],
        0,
    ),
    "TL583": (
        script(
            "a = ub(128); t = ub(128); T.copy(X[vid, 0], a); !T.tile.fill(t[0:64], 1.0); T.tile.add(a, a, t);"
            "T.copy(a[0:n], Y[vid, 0:n])",
            X=(2, 128),
            Y="(2, n)",
        ),
        [16, 32, 64],
        96,
    ),
    "TL585": (
        ragged("T.tile.sub(a, a, n); T.reduce_sum(a, s)", pad="4.0", mark="!"),
        [4, 4.0],
        5,
    ),
    "TL586": (
        script(
            f"{SUM_OF_SLOT}for i in T.serial(4):; >T.tile.fill(t[n, :], 0.0); >for k in T.serial(8):;"
            f">>T.copy(X[vid * 32 + i * 8 + k, 0], a); >>!{ADD_TO_SLOT}; >T.copy(t[0, :], Y[vid * 4 + i, 0])",
            X=(64, 128),
            Y=(8, 128),
        ),
        [0],
        1,
    ),
}


@pytest.mark.parametrize("code", BY_SPECIALISATION)
def test_sound_specialisations_do_not_hide_a_faulty_one(code):
    text, sound, faulty = BY_SPECIALISATION[code]
    line = text.split("# HERE")[0].count("\n") + 1
    assert reported(specialised(text, sound)) == set()
    assert reported(specialised(text, [faulty])) == {(code, line)}
    assert reported(specialised(text, [*sound, faulty])) == {(code, line)}
