"""The rules for hand-written simulator scripts."""

import pytest

from tests.harness import findings
from tl_lint.rules import Example, all_rules

GOOD = next(rule.good for rule in all_rules() if rule.code == "TL753")
TEXT, ORIGINAL = GOOD.text, GOOD.beside["double.py"]
CONTEXT = next(line for line in TEXT.splitlines() if "PassContext" in line)
BARE = (CONTEXT, "if True:")
PARAMETERS = 'Y: T.Tensor((2, 64), "float32")'
ARGTYPES = "[ctypes.c_void_p] * 3"
CALL = "library.call(x, y, ctypes.c_void_p())"
SYMBOLIC = [("def make_kernel():\n", "def make_kernel():\n    n = T.symbolic('n')\n"), ("(2, 64)", "(n, 64)")]
SCALAR = [(PARAMETERS, f"{PARAMETERS}, k: T.float32"), ("call(x, y,", "call(x, y, 0.5,")]
HIDDEN = [("T.tile.mul(row, row, 2.0)", 'T.copy(T.alloc_L0C((64,), "float32"), row)')]


def copying(*sizes):
    return (CALL, "".join(f"runtime.rtMemcpy(x, 512, host, {size}, 1)\n" for size in sizes) + CALL)


def found(*changes, original=ORIGINAL, name="double_sim.py"):
    text = TEXT
    for old, new in changes:
        assert old in text
        text = text.replace(old, new)
    return findings("TL75", Example(text, name, {"double.py": original} if original else {}))


@pytest.mark.parametrize(
    ("code", "changes", "message"),
    [
        ("TL751", [("def make_kernel", "@tilelang.jit\ndef make_kernel")], "gets a compiled kernel"),
        ("TL752", [BARE], "`tl.ascend_auto_sync`, `tl.ascend_auto_cv_combine`, which double.py"),
        ("TL752", [('"tl.ascend_auto_sync": True, ', "")], "without `tl.ascend_auto_sync`, which"),
        ("TL753", SYMBOLIC, "has 3 entries, but `call` takes 4 arguments (X, Y, n, stream)"),
        ("TL753", [(CALL, "library.call(x, y)")], "passes 2 arguments"),
        ("TL753", [*SCALAR, ("* 3", "* 4")], "It must be `ctypes.c_float`"),
        ("TL753", [*HIDDEN, ("* 3", "* 2")], "at least 3"),
        ("TL754", [("x = allocate(2 * 64 * 4)", "x = allocate(256)")], "256 bytes, but `X` is 2 x 64 float32"),
        ("TL754", [('"float32"', '"bfloat16"'), copying(512)], "copies 512 bytes"),
    ],
)
def test_reported(code, changes, message):
    (finding,) = found(*changes)
    assert finding.code == code
    assert message in finding.message


def test_a_table_that_nothing_reads():
    table = ("def make_kernel", "CONFIGS = {tilelang.PassConfigKey.TL_ASCEND_AUTO_SYNC: True}\ndef make_kernel")
    (finding,) = found(BARE, table, original=None)
    assert "the unused `CONFIGS`" in finding.message


def test_the_size_is_reported_where_it_is_written():
    (finding,) = found(("y = allocate(2 * 64 * 4)", "y = allocate(8)"))
    assert TEXT.splitlines()[finding.span.line - 1].startswith("y = allocate")


@pytest.mark.parametrize(
    "changes",
    [
        [],
        [("def make_kernel", "@tilelang.jit\ndef make_kernel"), ("make_kernel(),", "make_kernel.__wrapped__(),")],
        [('"tl.ascend_auto_sync": True', '"tl.ascend_auto_sync": False')],
        [(CONTEXT, "with tilelang.tvm.transform.PassContext(config=load()):")],
        [BARE, ("X", "Other")],
        [*SYMBOLIC, (ARGTYPES, "[ctypes.c_void_p] * 2 + [ctypes.c_int64, ctypes.c_void_p]"), ("(x, y,", "(x, y, 2,")],
        [*SCALAR, (ARGTYPES, "[ctypes.c_void_p, ctypes.c_void_p, ctypes.c_float, ctypes.c_void_p]")],
        [*HIDDEN, ("* 3", "* 4"), ("(x, y,", "(x, y, allocate(64),")],
        [("* 3", "* (len(artifact.params) + 1)"), (CALL, "library.call(*blocks, stream)")],
        [("y = allocate(2 * 64 * 4)", "y = allocate(4096)")],
        [("y = allocate(2 * 64 * 4)", "y = allocate(host.nbytes)")],
        [copying(512)],
        [copying(256, 256)],
    ],
)
def test_silent(changes):
    assert found(*changes) == []


JIT = ("def make_kernel", "@tilelang.jit\ndef make_kernel")
UNLOWERED = ("tilelang.lower(make_kernel(), ", "prepare(make_kernel(), ")
TABLE = "CONFIGS = {tilelang.PassConfigKey.TL_ASCEND_AUTO_SYNC: True}\n"


@pytest.mark.parametrize(
    ("code", "changes", "original"),
    [
        ("TL751", [(JIT[0], '@tilelang.jit(target="pto", platform="A5")\ndef make_kernel'), UNLOWERED], ORIGINAL),
        ("TL751", [(JIT[0], "@functools.cache\ndef make_kernel")], ORIGINAL),
        ("TL752", [BARE], ORIGINAL.replace("True,", "False,", 1).replace("True}", "False}")),
        ("TL752", [BARE, (JIT[0], f"{TABLE}print(CONFIGS)\ndef make_kernel")], None),
        ("TL752", [BARE, (JIT[0], 'SIZES = {"rows": 2}\ndef make_kernel')], None),
        ("TL752", [BARE], f"{ORIGINAL}\ntilelang.compile(double.__wrapped__(), out_idx=[-1])\n"),
        ("TL753", [(ARGTYPES, "(ctypes.c_void_p, ctypes.c_void_p, ctypes.c_void_p)")], ORIGINAL),
        ("TL753", [(ARGTYPES, "[ctypes.c_uint64, ctypes.c_uint64, ctypes.c_void_p]")], ORIGINAL),
        ("TL753", [(f"library.call.argtypes = {ARGTYPES}\n", "")], ORIGINAL),
        ("TL753", [(ARGTYPES, "signature_of(artifact.kernel_source)")], ORIGINAL),
        ("TL753", [(CALL, f"{CALL}\nruntime.rtStreamSynchronize(stream)")], ORIGINAL),
        ("TL754", [('"float32"', '"float16"'), ("64 * 4", "64 * 2"), copying(256)], ORIGINAL),
        ("TL754", [(CALL, f"scratch = allocate(8)\n{CALL}")], ORIGINAL),
        ("TL754", [copying("host.nbytes")], ORIGINAL),
        ("TL754", [copying(512), (CALL, f"{CALL}\nruntime.rtMemcpy(host, 4096, y, 512, 2)")], ORIGINAL),
    ],
)
def test_a_near_miss_is_not_reported(code, changes, original):
    assert [each.message for each in found(*changes, original=original) if each.code == code] == []


def test_only_simulator_scripts_are_subjects():
    assert found(BARE, ("* 3", "* 4"), name="double_runner.py") == []
    assert found(BARE, original=None) == []
