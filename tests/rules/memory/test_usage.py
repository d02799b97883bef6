import pytest

from tests.harness import findings
from tl_lint.analysis.sizes import buffer_sizes
from tl_lint.analysis.usage import memory_usage
from tl_lint.engine.apply import apply_rule
from tl_lint.readers.program import program_of
from tl_lint.readers.tilelang.dsl import Dsl
from tl_lint.rules import all_rules
from tl_lint.targets.hardware import Memory

from .snippets import ON_PTO, PLANNED, TWO_THREADS, check_case, document_of, kernel_of, program

TWO = "a = ub(128, 256); b = ub(128, 256);"
TOGETHER = f"{TWO} T.tile.fill(a, 0.0); T.tile.exp(b, a)"
IN_TURN = f"{TWO} T.tile.fill(a, 0.0); T.tile.fill(b, 0.0)"
SIZED = "a = ub(64, width); b = ub(64, width); T.tile.fill(a, 0.0); T.tile.exp(b, a)"
REDUCED = "a = ub(128, 256); b = ub(128); T.tile.fill(a, 0.0); T.reduce_sum(a, b)"
FULL = "a = ub(192, 256); T.tile.fill(a, 0.0)"


def gemm(m, n, k, more=""):
    return f'a = l1({m}, {k}); b = l1({k}, {n}); c = T.alloc_L0C(({m}, {n}), "float"); T.gemm_v0(a, b, c{more})'


def tuned(*widths):
    return {"decorators": f"@tilelang.autotune(configs={[{'width': each} for each in widths]})", "arguments": "width"}


@pytest.mark.parametrize(
    ("body", "parts", "data_bytes", "reserved"),
    [
        ("a = ub(4, 12)", {}, 192, 256),
        ("a = ub(9, 1)", {}, 36, 64),
        ("a = ub(2, 3, 16, dtype='float16')", {}, 192, 192),
        ("a = l1(4, 12)", {}, 96, 96),
        ("a = ub(33, 8)", TWO_THREADS, 512, 512),
        ("a = ub(1, 8)", TWO_THREADS, 32, 32),
        ("a = l1(32, 16)", TWO_THREADS, 1024, 1024),
        ("a = ub(128); i = ub(8, dtype='int32'); T.copy(X[i[0], :], a)", TWO_THREADS, 512, 512),
        (
            "a = ub(128); for k in T.Pipelined(8, num_stages=3):; >T.copy(X[k, 0], a); >T.copy(a, Y[k, 0])",
            {},
            1536,
            1536,
        ),
        ("a = ub(128); for k in T.Pipelined(8):; >T.copy(X[k, 0], a); >T.copy(a, Y[k, 0])", {}, 512, 512),
        (
            "a = ub(128); for k in T.Pipelined(8, num_stages=3):; >T.tile.fill(a, 0.0); >T.copy(a, Y[k, 0])",
            {},
            512,
            512,
        ),
    ],
)
def test_sizes(body, parts, data_bytes, reserved):
    size = next(iter(kernel_of(body, **parts).analysis(buffer_sizes).values()))
    assert (size.data_bytes, size.bytes) == (data_bytes, reserved)


def test_a_pipeline_over_both_cores_copies_only_what_a_later_stage_needs():
    cube = ">T.copy(X[0, 0], m); >T.gemm_v0(m, m, c, init=True);"
    body = (
        'kept = ub(16); local = ub(16); m = l1(16, 16); c = T.alloc_L0C((16, 16), "float");'
        f"for k in T.Pipelined(4, num_stages=2):; >T.tile.fill(kept, 0.0); >T.tile.fill(local, 0.0); {cube}"
        ">T.tile.fill(local, 1.0); >T.tile.add(local, local, kept)"
    )
    sizes = kernel_of(body).analysis(buffer_sizes)
    assert {buffer.name: size.copies for buffer, size in sizes.items()} == {"kept": 2, "local": 1, "m": 1, "c": 1}


@pytest.mark.parametrize(
    ("body", "parts", "needed"),
    [
        (IN_TURN, {}, 262_144),
        (IN_TURN, {"options": PLANNED}, 131_072),
        (f"{TWO} T.tile.fill(a, 0.0)", {}, 131_072),
        (
            f"{TWO} T.tile.fill(a, 0.0); for i in range(4):; >T.copy(a, Y[0, 0]); >T.tile.fill(b, 0.0)",
            {"options": PLANNED},
            262_144,
        ),
        (f"{TWO} for i in range(4):; >T.tile.fill(a, 0.0); >T.tile.fill(b, 0.0)", {"options": PLANNED}, 131_072),
        (f"{IN_TURN}; T.annotate_address({{a: 0, b: 64}})", {}, 131_136),
        (f"{IN_TURN}; T.annotate_address({{a: 64}})", {}, 262_208),
        ("a = ub(128, 256); b = T.view(a, (256, 128)); T.tile.fill(b, 0.0)", {}, 131_072),
        (REDUCED, {}, 262_656),
        (REDUCED, {"options": ON_PTO}, 197_120),
        (REDUCED, TWO_THREADS, 131_328),
    ],
)
def test_ub_usage(body, parts, needed):
    usage = kernel_of(body, **parts).analysis(memory_usage)[Memory.UB]
    assert (usage.needed, usage.is_complete) == (needed, True)


def test_an_unknown_size_leaves_a_lower_bound():
    usage = kernel_of(f"{FULL}; b = ub(n); T.tile.fill(b, 0.0)", arguments="n", call="").analysis(memory_usage)
    assert (usage[Memory.UB].needed, usage[Memory.UB].is_complete, usage[Memory.L1].is_complete) == (
        196_608,
        False,
        True,
    )


CASES = [
    ("TL401", "error: UB needs 262,144 of 196,352 bytes; the largest buffers are `a` (131,072) and `b`", IN_TURN),
    ("TL401", "bytes at its peak", TOGETHER, {"options": PLANNED}),
    ("TL401", "196,608 of 196,352", FULL, {"options": PLANNED}),
    ("TL401", "of 196,352", TOGETHER, {"options": f"{PLANNED}, platform='A5'"}),
    ("TL401", "pass `--platform A5`", TOGETHER, {"options": ON_PTO}),
    ("TL401", "L1 needs 1,048,576", "a = l1(1024, 512); T.copy(X[0, 0], a)"),
    ("TL401", "L0C needs 262,144", 'a = l1(256, 16); c = T.alloc_fragment((256, 256), "float"); T.gemm_v0(a, a, c)'),
    ("TL401", "with padded rows", "a = ub(8192, 2); T.tile.fill(a, 0.0)"),
    ("TL401", "at address 196,000", "a = ub(256); T.annotate_address({a: 196000}); T.tile.fill(a, 0.0)"),
    ("TL401", "fits is width=376.", SIZED, {"arguments": "width, other=2", "call": "build(64); build(512)"}),
    (
        "TL401",
        "fits is width=32.",
        "a = ub(rows, width); b = ub(rows, width); T.tile.fill(a, 0.0); T.tile.exp(b, a)",
        {"arguments": "width, rows", "call": "build(64, 640)", "x": "(rows, 32)"},
    ),
    (
        "TL401",
        "fits is rows=376.",
        "a = ub(rows, width); b = ub(rows, width); T.tile.fill(a, 0.0); T.tile.exp(b, a)",
        {"arguments": "width, rows", "call": "build(64, 640)", "x": "(N, width)"},
    ),
    ("TL401", None, f"{TOGETHER}; T.annotate_address({{a: 0, b: 65536}})"),
    ("TL401", "needs 196,640 of", f"{TOGETHER}; T.annotate_address({{a: 0, b: 65568}})"),
    ("TL401", "width=376 (256 to leave no tail)", SIZED, {"arguments": "width", "call": "build(512)", "x": (64, 1024)}),
    (
        "TL401",
        "fits is width=256.",
        SIZED,
        {"arguments": "width", "call": "build(512)", "x": (64, 1024), "prelude": "assert 1024 % width == 0"},
    ),
    (
        "TL401",
        "Use smaller tiles",
        f"{IN_TURN}; c = ub(width); T.tile.fill(c, 0.0)",
        {"arguments": "width", "call": "build(64)"},
    ),
    ("TL401", "with width=512", SIZED, tuned(1024, 512)),
    ("TL401", None, SIZED, tuned(512, 128)),
    ("TL401", None, IN_TURN, {"options": PLANNED}),
    ("TL401", None, IN_TURN, {"options": "**unknown_options()"}),
    ("TL401", None, TOGETHER, TWO_THREADS),
    ("TL401", None, TOGETHER, {"options": f"{ON_PTO}, platform='A5'"}),
    ("TL401", None, TOGETHER, {"options": f"{ON_PTO}, platform=chosen()"}),
    ("TL401", None, FULL),
    ("TL401", None, REDUCED),
    ("TL401", None, f"{TWO} T.tile.fill(a, 0.0)"),
    ("TL401", None, f"{IN_TURN}; T.annotate_address({{a: 0, b: 0}})"),
    ("TL401", None, f'{TWO} T.reinterpretcast(b, a, "int32_t"); T.tile.fill(b, 0.0)'),
    (
        "TL401",
        None,
        f"{TWO} if fast:; >T.tile.fill(a, 0.0); else:; >T.tile.fill(b, 0.0)",
        {"arguments": "fast", "call": ""},
    ),
    ("TL401", None, SIZED, {"arguments": "width", "call": ""}),
    ("TL401", None, SIZED, {"arguments": "width", "call": "build(376)"}),
    ("TL402", "warning: `T.reduce_sum` takes 131,072 bytes of hidden scratch, so UB needs 262,656", REDUCED),
    ("TL402", "`T.tile.sin` takes 131,072", "a = ub(64, 256); b = ub(64, 256); T.tile.sin(b, a)"),
    ("TL402", None, REDUCED, TWO_THREADS),
    ("TL402", None, f"{TOGETHER}; T.tile.sigmoid(b, a)"),
    ("TL402", None, "a = ub(128, 256); T.tile.sigmoid(a, a)", {"options": ON_PTO}),
    ("TL403", "Free 256 bytes", FULL),
    ("TL403", None, FULL, {"options": PLANNED}),
    ("TL403", None, FULL, {"options": f"{ON_PTO}, platform='A5'"}),
    ("TL403", None, IN_TURN),
    ("TL404", "131,072 bytes (N=512 by 128 of K), but L0B holds 65,536", gemm(16, 512, 128)),
    ("TL404", "(M=256 by 256 of K), but L0A", gemm(256, 16, 512)),
    ("TL404", "fits is width=256", gemm(16, "width", 128), {"arguments": "width", "call": "build(512)"}),
    ("TL404", None, gemm(256, 16, 512), {"options": ON_PTO}),
    ("TL404", None, gemm(256, 16, 512, ", kL0Size=64")),
    ("TL404", None, gemm(128, 256, 64)),
    ("TL404", None, gemm(16, "width", 128), tuned(512, 128)),
    ("TL405", "`a` has the extent `N`", "a = ub(N); T.tile.fill(a, 0.0)"),
    ("TL405", "the extent `min(", "a = ub(4, T.min(N, 64)); T.tile.fill(a, 0.0)"),
    ("TL405", "`n * 2`", "a = ub(n * 2); T.tile.fill(a, 0.0)", {"more": "n: T.int32, "}),
    ("TL405", None, "a = ub(n); T.tile.fill(a, 0.0)", {"arguments": "n", "call": ""}),
    ("TL405", None, "a = ub(T.ceildiv(100, 8)); T.tile.fill(a, 0.0)"),
    ("TL405", None, "a = ub(n * 2); T.tile.fill(a, 0.0)", {"arguments": "n", "call": "build(64)"}),
    ("TL405", None, "a = ub(N - N + 8); T.tile.fill(a, 0.0)"),
    ("TL406", "warning: This part of `a` is `N` wide", "a = ub(128); T.copy(X[0, :N], a[:N])"),
    ("TL406", None, "a = ub(128); T.copy(X[0, :N], a)"),
    ("TL406", None, "a = ub(64, 128); T.copy(X[:N, :], a[:N, :])"),
]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case[0])
def test_rules(case):
    check_case(*case)


def test_the_platform_setting_raises_the_limit():
    assert findings("TL401", program(TOGETHER), platform="A5") == []


def test_the_search_for_a_fitting_value_leaves_the_model_alone():

    document = document_of(program(SIZED, arguments="width", call="build(512)"))
    machine = program_of(document).machine
    before = len(machine.roots), len(Dsl.of(machine).prim_funcs)
    assert apply_rule(next(rule for rule in all_rules() if rule.code == "TL401"), document)
    assert (len(machine.roots), len(Dsl.of(machine).prim_funcs)) == before
