import pytest

from tests.rules.dtypes.programs import MATRICES, assert_marked, fixed, only, program
from tl_lint.base.findings import Severity

TILES = """
    a = T.alloc_L1((64, 64), "float16")
    acc = T.alloc_L0C((64, 64), "float32")
    T.copy(A[0, 0], a)
"""
STEP = """
    @T.macro
    def step(A, a, acc, k, first):
        T.copy(A[0, k * 64], a)
        T.gemm_v0(a, a, acc, init=first){}
"""


def product(a, b, c, call="T.gemm_v0(a, b, c, init=True)", **options):
    allocations = [f"{name} = T.alloc_{text}" for name, text in zip("abc", (a, b, c), strict=True)]
    return program([*allocations, call], **options)


def l1(rows, columns, dtype="float16"):
    return f'L1(({rows}, {columns}), "{dtype}")'


def l0c(rows, columns, dtype="float32"):
    return f'L0C(({rows}, {columns}), "{dtype}")'


def marked(code, call="T.gemm_v0(a, b, c, init=True)"):
    return f"{call}  #! {code}"


L0A, L0B = 'L0A((64, 64), "float16")', 'L0B((64, 64), "float16")'
FP8 = l1(64, 64, "e4m3_float8")
MMA = "T.mma(a, b, c, init=True)"

OPERANDS = {
    "unequal inputs": product(l1(64, 64), l1(64, 64, "bfloat16"), l0c(64, 64), marked("TL302")),
    "int32 inputs": product(l1(64, 64, "int32"), l1(64, 64, "int32"), l0c(64, 64, "int32"), marked("TL302")),
    "fp8 on ascendc": product(FP8, FP8, l0c(64, 64), marked("TL302")),
    "fp8 on A3": product(FP8, FP8, l0c(64, 64), marked("TL302"), options='target="pto", platform="A3"'),
    "fp8 on A5": product(FP8, FP8, l0c(64, 64), options='target="pto", platform="A5"'),
    "fp8 on a detected platform": product(FP8, FP8, l0c(64, 64), options='target="pto"'),
    "int4 is unverified": product(l1(64, 64, "int4"), l1(64, 64, "int4"), l0c(64, 64, "int32")),
    "float is float32": product(l1(64, 64, "float"), l1(64, 64, "float32"), l0c(64, 64)),
    "K": product(l1(64, 32), l1(64, 64), l0c(64, 64), marked("TL303")),
    "M": product(l1(32, 64), l1(64, 64), l0c(64, 64), marked("TL303")),
    "N": product(l1(64, 64), l1(64, 128), l0c(64, 64), marked("TL303")),
    "transposed": product(l1(32, 64), l1(128, 32), l0c(64, 128), "T.gemm_v0(a, b, c, True, True, True)"),
    "a slot": product('L1((2, 64, 32), "float16")', l1(32, 64), l0c(64, 64), "T.gemm_v0(a[1, :, :], b, c, init=True)"),
    "unknown sizes": product(l1("m", 64), l1(64, 64), l0c("n", 64), signature="m, n", after=""),
    "sizes of a call": product(l1("m", 64), l1(64, 64), l0c(64, 64), marked("TL303"), signature="m", after="build(32)"),
    "unknown transpose": product(
        l1(64, 32), l1(64, 32), l0c(64, 64), "T.gemm_v0(a, b, c, transpose_B=t, init=True)", signature="t", after=""
    ),
    "part of L0A": product(L0A, L0B, l0c(32, 64), MMA),
    "past L0A": product(L0A, L0B, l0c(128, 64), marked("TL303", MMA)),
    "shallow": product(l1(64, 16, "int8"), l1(16, 64, "int8"), l0c(64, 64, "int32"), marked("TL304")),
    "deep enough": product(l1(16, 8, "float32"), l1(8, 16, "float32"), l0c(16, 16)),
    "one row": product(l1(1, 64), l1(64, 64), l0c(1, 64)),
    "UB input": product('ub((64, 64), "float16")', l1(64, 64), l0c(64, 64), marked("TL307")),
    "fragment input": product('fragment((64, 64), "float16")', l1(64, 64), l0c(64, 64), marked("TL307")),
    "shared accumulator": product(l1(64, 64), l1(64, 64), 'shared((64, 64), "float32")', marked("TL307")),
    "swapped L0": product(L0B, L0A, l0c(64, 64), marked("TL307 TL307", MMA)),
    "fragments": product(*[f'fragment((64, 64), "float{bits}")' for bits in (16, 16, 32)], MMA),
}


@pytest.mark.parametrize("text", OPERANDS.values(), ids=OPERANDS)
def test_operands(text):
    assert_marked(text)


def test_suggests_the_transpose():
    assert "`transpose_B=True`" in only("TL303", product(l1(64, 32), l1(128, 32), l0c(64, 128))).message


def summing(body, **options):
    return program([TILES, body, "T.copy(acc, C[0, 0])"], parameters=MATRICES, **options)


def k_loop(init, loop="T.serial(4)"):
    return f"for k in {loop}:\n    T.copy(A[0, k * 64], a)\n    T.gemm_v0(a, a, acc{init}"


NEST = """
    for g in T.serial(2):
        for k in T.serial(4):
            T.copy(A[g * 64, k * 64], a)
            T.gemm_v0(a, a, acc, init={}
        {}
"""
ARMS = """
    for k in T.serial(4):
        T.copy(A[0, k * 64], a)
        if {}:
            T.gemm_v0(a, a, acc, init={}
        else:
            T.gemm_v0(a, a, acc, init={}
"""
CALL_STEP = "for k in T.serial(4):\n    step(A, a, acc, k, {})"

INITS = {
    "none": summing(k_loop(")  #! TL305")),
    "second trip": summing(k_loop(", init=k == 1)  #! TL305")),
    "loop starts later": summing(k_loop(", init=k == 0)  #! TL305", "range(1, 4)")),
    "inverted": summing(k_loop(", init=k > 0)  #! TL305")),
    "inverted arms": summing(ARMS.format("k == 0", "False)  #! TL305", "True)")),
    "none in a macro": summing(CALL_STEP.format("False"), before=STEP.format("  #! TL305")),
    "constant": summing(k_loop(", init=True)  #! TL306")),
    "constant in a pipeline": summing(k_loop(", init=True)  #! TL306", "T.Pipelined(4, num_stages=2)")),
    "constant in a macro": summing(CALL_STEP.format("True"), before=STEP.format("  #! TL306")),
    "inner loop only": summing(NEST.format("k == 0)  #! TL306", "pass")),
    "outer loop only": summing(NEST.format("g == 0)  #! TL306", "pass")),
    "twice": summing("T.gemm_v0(a, a, acc, init=True)\nT.gemm_v0(a, a, acc, init=True)  #! TL306"),
    "first trip": summing(k_loop(", init=k == 0)")),
    "first trip in a macro": summing(CALL_STEP.format("k == 0"), before=STEP.format("")),
    "arms": summing(ARMS.format("k == 0", "True)", "False)")),
    "arms the other way": summing(ARMS.format("k > 0", "False)", "True)")),
    "both loops": summing(NEST.format("T.And(g == 0, k == 0))", "pass")),
    "stored each time": summing(NEST.format("k == 0)", "T.copy(acc, C[g * 64, 0])")),
    "peeled": summing("T.gemm_v0(a, a, acc, init=True)\n" + k_loop(")", "range(1, 4)")),
    "one trip": summing(k_loop(", init=True)", "T.serial(n // 64)"), signature="n", after="build(64)"),
    "repeated for timing": summing("for _ in T.serial(9):\n    T.gemm_v0(a, a, acc, init=True)"),
    "flag in a variable": summing(
        'first = T.alloc_var("int32", init=1)\n' + k_loop(", init=first == 1)\n    first = 0")
    ),
    "unknown flag": summing(k_loop(", init=flag)"), signature="flag", after=""),
    "unseen code": summing("prepare(acc)\n" + k_loop(")"), before="from elsewhere import prepare"),
    "run-time start": summing(k_loop(", init=k == 0)", "T.serial(cid, 4)")),
    "read in between": summing(
        "T.gemm_v0(a, a, acc, init=True)\nT.copy(acc, C[64, 0])\nT.gemm_v0(a, a, acc, init=True)"
    ),
    "slots": summing("""
        both = T.alloc_L0C((2, 64, 64), "float32")
        for k in T.serial(2):
            T.copy(A[0, k * 64], a)
            T.gemm_v0(a, a, both[k, :, :], init=True)
        T.copy(both[0, :, :], C[0, 0])
    """),
}


@pytest.mark.parametrize("text", INITS.values(), ids=INITS)
def test_init(text):
    assert_marked(text)


@pytest.mark.parametrize(
    ("code", "body", "wanted"),
    [
        ("TL305", k_loop(")"), "acc, init=(k == 0))"),
        ("TL305", k_loop(",)", "range(1, 4)"), "acc, init=(k == 1),)"),
        ("TL305", "T.gemm_v0(a, a, acc, init=False)", "acc, init=True)"),
        ("TL306", k_loop(", init=(True))"), "acc, init=(k == 0))"),
        ("TL306", NEST.format("(k == 0))", "pass"), "acc, init=T.And(g == 0, k == 0))"),
    ],
)
def test_init_fix(code, body, wanted):
    assert wanted in fixed(code, summing(body))


def copy(source, target, mark="", **options):
    return program([f"s = T.alloc_{source}", f"d = T.alloc_{target}", f"T.copy(s, d)  {mark}"], **options)


def ub(dtype):
    return f'ub((64, 128), "{dtype}")'


COPIES = {
    "load": program([f"d = T.alloc_{ub('float16')}", "T.copy(X, d)  #! TL310"]),
    "store": program([f"s = T.alloc_{ub('int32')}", "T.copy(s, Y[0, 0])  #! TL310"]),
    "to L1": program([f"d = T.alloc_{l1(64, 128)}", "T.copy(X, d)  #! TL310"]),
    "to L0A": copy(l1(64, 64, "bfloat16"), L0A, "#! TL310"),
    "int32 out of L0C": program([f"s = T.alloc_{l0c(64, 128, 'int32')}", "T.copy(s, Y)  #! TL310"]),
    "float32 out of L0C": copy(l0c(64, 128), ub("bfloat16")),
    "within UB": copy(ub("float16"), ub("float32")),
    "unknown dtype": program(["d = T.alloc_ub((64, 128), t)", "T.copy(X, d)"], signature="t", after=""),
    "arm of an unknown flag": program(
        ["d = T.alloc_ub((64, 128), t)", "if direct:\n    T.copy(X, d)"],
        signature="t, direct",
        after='build("float16", outside.flag)',
        before="import outside",
    ),
    "through a view": program([f"d = T.alloc_{ub('int32')}", 'T.copy(X, T.view(d, dtype="float32"))']),
    "GM to GM": program("T.copy(X, Y)  #! TL311"),
    "GM to a fragment": program(['d = T.alloc_fragment((64, 128), "float32")', "T.copy(X, d)  #! TL311"]),
    "L1 to UB": copy(l1(64, 128), ub("float16"), "#! TL311"),
    "UB to L1": copy(ub("float16"), l1(64, 128)),
    "int8 to float32": copy(ub("int8"), ub("float32"), "#! TL312"),
    "int8 to float32 on A5": copy(ub("int8"), ub("float32"), options='target="pto", platform="A5"'),
    "int8 to float16": copy(ub("int8"), ub("float16")),
    "half": program('x = T.alloc_ub((8,), "half")  #! TL313'),
    "torch name": program("x = T.alloc_ub((8,), t)  #! TL313", signature="t", after='build("torch.float16")'),
    "a dtype that the table lacks": program('x = T.alloc_ub((8,), "float4_e2m1")'),
}


@pytest.mark.parametrize("text", COPIES.values(), ids=COPIES)
def test_copies(text):
    assert_marked(text)


@pytest.mark.parametrize(
    ("dtype", "target", "severity"),
    [("int32", "ascendc", Severity.ERROR), ("int32", "pto", Severity.WARNING), ("float16", "pto", Severity.ERROR)],
)
def test_pto_converts_in_place_if_there_is_room(dtype, target, severity):
    assert only("TL310", program([f"d = T.alloc_{ub(dtype)}", "T.copy(X, d)"]), target=target).severity is severity
