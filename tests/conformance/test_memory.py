"""The compiler's own verdict on what the memory rules report, and on the sizes that they count."""

import json
import re

import pytest

from tests.harness import SAMPLES, findings
from tests.rules.memory.snippets import ON_PTO, PLANNED, TWO_THREADS, kernel_of, program
from tl_lint.analysis.sizes import buffer_sizes
from tl_lint.analysis.usage import memory_usage
from tl_lint.targets.hardware import Memory

# Code, faulty lines, sound lines, and the values meant for the top left of Y. One build runs them all.
COMPUTED = [
    (
        "TL410",
        "a = ub(4, 12); T.copy(X[0, 0], a); T.tile.mul(a, a, 2.0); T.copy(a, Y[0, 0])",
        "a = ub(4, 16); T.copy(X[0, 0], a); T.tile.mul(a, a, 2.0); T.copy(a, Y[0, 0])",
        "x[:4, :12] * 2",
    ),
    (
        "TL430",
        "a = ub(8, 32); T.copy(X[0, 0], a); T.tile.mul(a[:, :8], a[:, :8], 2.0); T.copy(a, Y[0, 0])",
        "a = ub(8, 8); T.copy(X[0, 0], a); T.tile.mul(a, a, 2.0); T.copy(a, Y[0, 0])",
        "x[:8, :8] * 2",
    ),
    (
        "TL431",
        "a = ub(8); T.copy(X[0:8, 3], a); T.copy(a, Y[0, 0])",
        "a = ub(8); for i in T.serial(8):; >a[i] = X[i, 3]; T.copy(a, Y[0, 0])",
        "x[None, :8, 3]",
    ),
    (
        "TL441",
        "a = ub(32); T.copy(X[0:4, 0:8], a); T.copy(a, Y[0, 0])",
        "a = ub(32); for i in T.serial(4):; >T.copy(X[i, 0:8], a[i * 8 : i * 8 + 8]); T.copy(a, Y[0, 0])",
        "x[:4, :8].reshape(1, 32)",
    ),
    (
        "TL450",
        "a = ub(8, 32); b = ub(8, 32); T.copy(X[0, 0], a); T.tile.mul(b, a, a[2, 0]); T.copy(b, Y[0, 0])",
        "a = ub(8, 32); b = ub(8, 32); T.copy(X[0, 0], a); s = a[2, 0]; T.tile.mul(b, a, s); T.copy(b, Y[0, 0])",
        "x[:8] * x[2, 0]",
    ),
    (
        "TL451",
        "a = ub(32, 32); T.copy(X, a); T.tile.transpose(a, a); T.copy(a, Y)",
        "a = ub(32, 32); b = ub(32, 32); T.copy(X, a); T.tile.transpose(b, a); T.copy(b, Y)",
        "x.T",
    ),
    (
        "TL452",
        "a = ub(8, 32); b = ub(8, 32); T.copy(X[0, 0], a); T.tile.sigmoid(b, a); T.copy(a, Y[0, 0])",
        "a = ub(8, 32); b = ub(8, 32); T.copy(X[0, 0], a); T.tile.exp(b, a); T.copy(a, Y[0, 0])",
        "x[:8]",
    ),
    (
        "TL540",
        "a = ub(32); b = ub(32); T.copy(X[0, 0], b); T.tile.mul(a, a, b); T.copy(a, Y[0, 0])",
        "a = ub(32); b = ub(32); T.copy(X[0, 0], b); T.tile.fill(a, 1.0); T.tile.mul(a, a, b); T.copy(a, Y[0, 0])",
        "x[:1]",
    ),
    (
        "TL542",
        "a = ub(12, 32); for i in T.serial(32 // 12):; >T.copy(X[i * 12, 0], a); >T.copy(a, Y[i * 12, 0])",
        "a = ub(12, 32); for i in T.serial(T.ceildiv(32, 12)):; >T.copy(X[i * 12, 0], a); >T.copy(a, Y[i * 12, 0])",
        "x",
    ),
]

LOAD = "a = ub(8, 128); T.copy(X[0, 0], a);"
OVERFLOW = "a = ub(128, 256); b = ub(128, 256); T.copy(X[0, 0], a); T.tile.exp(b, a); T.copy(b, Y[0, 0])"

# Code, lines, parts of the program, and a pattern in the `ascendc` source. None means that lowering fails.
LOWERED = [
    ("TL401", OVERFLOW, {}, r"GetWithOffset<float>\(32768, 131072\)"),
    ("TL401", OVERFLOW, {"options": PLANNED}, None),
    ("TL405", "a = ub(N); T.copy(X[0], a); T.copy(a, Y[0])", {"x": "(N,)"}, None),
    ("TL406", "a = ub(128); T.copy(X[:N], a[:N])", {"x": "(N,)"}, r"copy_gm_to_ub<float, N>"),
    ("TL420", f"{LOAD} T.tile.fill(a[9, :], 0.0)", {}, r"Fill<float>\(a\[1152\]"),
    ("TL421", f"{LOAD} T.copy(a[0], Y[0, :])", {}, None),
    ("TL422", f"{LOAD} T.tile.exp(a[0, 0:64], a[0, 0:64])", {}, None),
    ("TL432", "a = ub(8, 128); T.copy(X[0, 0], a[:, 0:64])", {}, r"copy_gm_to_ub<float, 64, 8>"),
    (
        "TL433",
        "a = ub(2, 4, 16); T.copy(X, a)",
        {"x": (2, 4, 16)},
        r"gm_to_ub<float, 16, 4>\(a\[0\], X\[0\], 16, 4, 16,",
    ),
    ("TL440", f"{LOAD} b = ub(128); T.tile.exp(a, b)", {}, None),
    ("TL440", f"{LOAD} b = ub(128); T.tile.add(a, a, b)", {}, r"Add\(a\[0\], a\[0\], b\[0\], 1024\)"),
    ("TL441", "a = ub(8, 128); T.copy(X, a)", {}, None),
    ("TL441", "a = ub(8, 128); T.copy(X[0, 0], a[0, 0])", {}, None),
    ("TL442", f"{LOAD} b = ub(128); T.reduce_max(a, b)", {}, None),
    ("TL443", f"{LOAD} b = ub(64); T.tile.broadcast(a, b)", {}, None),
    ("TL543", "a = ub(33, 128); T.copy(X[0, 0], a)", TWO_THREADS, r"GetWithOffset<float>\(2048, 0\)"),
]

LAID_OUT = (
    "a = ub(6, 12); b = ub(8, 64); c = ub(8, 1); unused = ub(64); last = ub(8); T.tile.fill(a, 0.0);"
    "for k in T.Pipelined(4, num_stages=2):; >T.copy(X[k * 8, 0], b); >T.reduce_max(b, c); T.tile.fill(last, 0.0)"
)

_COMPARE = """
import json, torch
x = torch.rand(32, 32).npu() + 1
wanted = [{wanted}]
results = [y[: len(want), : want.shape[1]] for y, want in zip(kernel(x), wanted)]
json.dump([torch.allclose(got, want, rtol=1e-3) for got, want in zip(results, wanted)], open(__file__ + ".out", "w"))
"""
_LOWER = """
def lowering(out_idx, pass_configs):
    def lower(build):
        with tilelang.tvm.transform.PassContext(opt_level=3, config=pass_configs):
            open(__file__ + ".out", "w").write(tilelang.lower(build(), target="ascendc", platform="A3").kernel_source)
    return lower
"""


def written_out(text):
    """The parser names a buffer after its variable only if the allocation is in the kernel."""
    return re.sub(r"= ub\(([^)]*)\)", r'= T.alloc_ub((\1,), "float32")', text)


def all_computed():
    bodies = [body for _, faulty, sound, _ in COMPUTED for body in (faulty, sound)]
    renamed = [re.sub(r"\b([absY])\b", rf"\g<1>{at}", body) for at, body in enumerate(bodies)]
    outputs = "".join(f'Y{at}: T.Tensor((32, 32), "float32"), ' for at in range(len(bodies)))
    options = ON_PTO.replace("[-1]", str(list(range(1, len(bodies) + 2))))
    wanted = ", ".join(want for *_, want in COMPUTED for _ in range(2))
    return program(";".join(renamed), x=(32, 32), more=outputs, options=options) + _COMPARE.format(wanted=wanted)


def lowered(body, parts):
    return program(body, **parts, decorators=_LOWER, call="").replace("@tilelang.jit", "@lowering")


@pytest.fixture(scope="module")
def ran(oracle, tmp_path_factory):
    """For each script, its exit status and what it saved."""
    folder = tmp_path_factory.mktemp("memory")
    texts = {
        "computed": all_computed(),
        "staging": (SAMPLES / "cases" / "gemm_l0_overflow_bad.py").read_text("utf-8"),
        "layout": lowered(LAID_OUT, {}),
        **{f"lowered_{at}": lowered(body, parts) for at, (_, body, parts, _) in enumerate(LOWERED)},
    }
    for name, text in texts.items():
        (folder / f"{name}.py").write_text(written_out(text), "utf-8")
    results = oracle.run_example([folder / f"{name}.py" for name in texts], seconds=600)
    saved = {path.name.removesuffix(".py.out"): path.read_text("utf-8") for path in folder.glob("*.out")}
    return {name: (result["exit"], saved.get(name, "")) for name, result in zip(texts, results, strict=True)}


@pytest.mark.parametrize("at", range(len(COMPUTED)), ids=[case[0] for case in COMPUTED])
def test_what_is_reported_computes_wrongly_and_its_twin_does_not(ran, at):
    code, faulty, sound, _ = COMPUTED[at]
    status, saved = ran["computed"]
    assert status == 0
    assert json.loads(saved)[2 * at : 2 * at + 2] == [False, True]
    assert [bool(findings(code, program(body, x=(32, 32), options=ON_PTO))) for body in (faulty, sound)] == [
        True,
        False,
    ]


@pytest.mark.parametrize("at", range(len(LOWERED)), ids=[case[0] for case in LOWERED])
def test_what_is_reported_is_refused_or_shows_in_the_source(ran, at):
    code, body, parts, pattern = LOWERED[at]
    status, source = ran[f"lowered_{at}"]
    assert findings(code, program(body, **parts))
    assert re.search(pattern, source) if pattern else status != 0 and not source, (status, source)


def test_a_gemm_that_overflows_l0_fails(ran):
    assert ran["staging"][0] != 0


def test_the_layout_is_the_compilers(ran):
    status, source = ran["layout"]
    assert status == 0
    placed = re.findall(r"auto (\w+) = ascend_ub.GetWithOffset<(\w+)>\((\d+), (\d+)\)", source)
    sizes = {name: int(count) * (4 if ctype == "float" else 1) for name, ctype, count, _ in placed}
    kernel = kernel_of(LAID_OUT)
    counted = {
        each.name: size.data_bytes for each, size in kernel.analysis(buffer_sizes).items() if each.name != "unused"
    }
    assert {**counted, "tmp_ub": 2048} == sizes
    assert kernel.analysis(memory_usage)[Memory.UB].needed == max(int(at) + sizes[name] for name, *_, at in placed)
