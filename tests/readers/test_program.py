"""Which specialisations are checked, and the record of those that a budget leaves out."""

import pytest

from tests.harness import SAMPLES, document_of, findings
from tl_lint.python import limits
from tl_lint.python.trace import Dropped
from tl_lint.readers.program import program_of
from tl_lint.rules import Example

ALLOCATION = 9
KERNEL = """\
import tilelang
import tilelang.language as T
import pytest, sys, threading
@tilelang.jit(out_idx=[0])
def build(n):
    @T.prim_func
    def main(X: T.Tensor((n,), "float32")):
        with T.Kernel(1, is_npu=True) as (cid, vid):
            u = T.alloc_ub((n,), "float32")
            T.copy(u, X)
    return main
"""
AFTER = KERNEL.count("\n")
TOO_LARGE = "build(1 << 20)"


def overflows(subject):
    return [each.span.line for each in findings("TL401", subject)]


def cutoffs(text, **beside):
    program = program_of(document_of(Example(KERNEL + text, beside=beside)))
    return [(each.kind, each.site.line - AFTER, each.limit) for each in program.cutoffs]


@pytest.mark.parametrize(("name", "line"), [("polynomial.py", 33), ("squares.py", 17)])
def test_an_overflow_is_hidden_neither_by_other_cases_nor_by_a_name(name, line):
    assert overflows(SAMPLES / "faults" / name) == [line]


def test_every_case_of_a_long_list_is_checked():
    sizes = list(range(8, 8 * 60, 8))
    program = program_of(document_of(f"{KERNEL}for n in {sizes}:\n    build(n)"))
    assert [kernel.tensors[0].shape[0] for kernel in program.kernels] == sizes
    assert program.cutoffs == []


def test_cases_that_differ_in_a_global_are_both_checked():
    text = KERNEL.replace("@tilelang.jit(out_idx=[0])", "").replace("alloc_ub((n,)", "alloc_ub((TILE,)")
    assert overflows(f"{text}for TILE in (64, 1 << 20):\n    tilelang.compile(build(64))") == [ALLOCATION]


def attempt(handler, after="", caught="Exception"):
    return f"try:\n    {TOO_LARGE}\nexcept {caught} as error:\n    {handler}\n{after}"


TOLERANT = "def attempt(level, action):\n    try:\n        action()\n    except Exception:\n        print(level)\n"


@pytest.mark.parametrize(
    "text",
    [
        f"with pytest.raises(RuntimeError):\n    {TOO_LARGE}",
        attempt("print('[BOUNDARY_PASS]')"),
        attempt("pass  # expected"),
        attempt("pass", caught="ValueError"),
        attempt("pass", "else:\n    raise AssertionError"),
        attempt("pass", "else:\n    assert False"),
        attempt("pass", "else:\n    pytest.fail('accepted')"),
        attempt("pass", "else:\n    sys.exit(1)"),
        attempt("print('[WARN] l2', error)"),
        f"{TOLERANT}attempt('l2', lambda: {TOO_LARGE})",
        f"with pytest.raises(RuntimeError):\n    {TOO_LARGE.replace('build', 'build.__wrapped__')}",
    ],
)
def test_illegal_input_is_not_reported(text):
    assert overflows(KERNEL + text) == []


@pytest.mark.parametrize(
    "text",
    [
        f"def norm_l2():\n    {TOO_LARGE}\nnorm_l2()",
        f"def test_norm_l2():\n    {TOO_LARGE}",
        attempt("print(error)"),
        attempt("print('[FAIL] expected a kernel')"),
        attempt("print('expected a kernel')\n    raise"),
        attempt("print('BYPASS')"),
        attempt("build(64)", caught="ValueError"),
        attempt("pass", "else:\n    sys.exit(0)"),
        f"{TOLERANT}attempt('l1', lambda: {TOO_LARGE})",
    ],
)
def test_any_other_failure_is_reported(text):
    assert overflows(KERNEL + text) == [ALLOCATION]


def test_a_kernel_that_only_a_test_of_illegal_input_builds_is_checked_unspecialised():
    text = KERNEL.replace("alloc_ub((n,)", "alloc_ub((1 << 20,)")
    assert overflows(f"{text}with pytest.raises(ValueError):\n    build(0)") == [ALLOCATION]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "tuned = tilelang.autotune(configs=[{'n': 8 * n} for n in range(1, 9)])(build)\ntuned()",
            (Dropped.CASE, 2, 4),
        ),
        ("for n in range(1, 900):\n    build(8 * n)", (Dropped.TRIPS, 1, 16)),
        ("[build(8 * n) for n in range(1, 900)]", (Dropped.TRIPS, 1, 16)),
        ("n = 0\nwhile n < 9999:\n    n += 1\n    if n > 9000:\n        build(n)", (Dropped.TRIPS, 2, 1500)),
        ("def down(n):\n    return down(n - 1) if n else build(8)\ndown(20)", (Dropped.CALL, 2, 8)),
        ("".join(f"f{n} = lambda: f{n + 1}(); " for n in range(30)) + "f0()", (Dropped.CALL, 1, 24)),
        (
            "def run(n):\n    build(n)\nfor n in (8, 16, 24):\n    threading.Thread(target=run, args=(n,))",
            (Dropped.RANK, 4, 2),
        ),
        (f"table = {{{', '.join(f'{n}: lambda: {n}' for n in range(9))}}}\ntable[sys.argv[1]]()", (Dropped.CALL, 2, 8)),
    ],
)
def test_a_budget_that_ends_the_work_is_recorded(text, expected):
    assert cutoffs(text) == [expected]


@pytest.mark.parametrize(
    ("limit", "value", "text", "expected"),
    [
        ("STEPS_PER_FILE", 0, "def test_it():\n    pass", (Dropped.ENTRY, 1, 0)),
        ("STEPS_PER_ENTRY", 20, "build(8)\n" + "pass; " * 20 + "build(16)", (Dropped.CALL, 2, 20)),
        ("STEPS_FOR_KERNELS", 1, "build(8)\nbuild(16)", (Dropped.SPECIALISATION, 2, 1)),
        ("STEPS_FOR_MORE_CASES", 0, "for n in [*range(1, 66)]:\n    build(8 * n)", (Dropped.SPECIALISATION, 2, 64)),
        (
            "STEPS_FOR_MORE_CASES",
            0,
            "@pytest.mark.parametrize('n', range(99))\ndef test_it(n):\n    build(8)",
            (Dropped.CASE, 2, 64),
        ),
        ("STEPS_PER_KERNEL", 1, "build(8)", (Dropped.TRACE, 7 - AFTER, 1)),
    ],
)
def test_running_out_of_steps_is_recorded(monkeypatch, limit, value, text, expected):
    monkeypatch.setattr(limits, limit, value)
    assert expected in cutoffs(text)


def test_an_import_that_is_too_deep_is_recorded():
    chain = {f"m{n}.py": f"import m{n + 1}" for n in range(8)}
    (cutoff,) = program_of(document_of(Example(f"{KERNEL}import m0", beside=chain))).cutoffs
    assert (cutoff.kind, cutoff.site.source.path.name, cutoff.limit) == (Dropped.IMPORT, "m4.py", 6)


@pytest.mark.parametrize(
    "text",
    [
        "for _ in range(9999):\n    build(8)",
        "total = 0\nfor n in range(9999):\n    total += n\nbuild(8)",
        "def again(n):\n    return again(n) if sys.argv else build(8)\nagain(1)",
        "for n in sys.argv:\n    build(n)",
    ],
)
def test_work_that_loses_no_kernel_is_not_recorded(text):
    assert cutoffs(text) == []


def codes_and_lines(path):
    return [(each.code, each.span.line) for prefix in ("TL40", "TL55") for each in findings(prefix, path)]


@pytest.mark.parametrize("path", sorted(SAMPLES.glob("faults/spellings/*.py")), ids=lambda path: path.stem)
def test_a_fault_is_found_however_the_sizes_are_passed(path):
    line = next(at for at, text in enumerate(path.read_text().splitlines(), 1) if "# FAULT" in text)
    assert codes_and_lines(path) == [(path.name[:5], line)]


@pytest.mark.parametrize(
    "path",
    [*sorted(SAMPLES.glob("faults/missed_assignment/*.py")), SAMPLES / "faults/star_arguments.py"],
    ids=lambda path: path.stem,
)
def test_a_right_script_is_passed_however_it_sets_its_sizes(path):
    assert codes_and_lines(path) == []
    assert 256 in [kernel.arguments.get("width") for kernel in program_of(document_of(path)).kernels]


@pytest.mark.parametrize("name", ["op.py", "sweep.py"])
def test_cheap_cases_are_all_checked(name):
    path = SAMPLES / "faults/case_65" / name
    assert ("TL401", 12) in codes_and_lines(path)
    assert program_of(document_of(path)).cutoffs == []


SETTINGS = """\
import tilelang
import tilelang.language as T
import tuning
WIDTH, TABLE = 8, {"width": 8}
class Config:
    width = 8
config = Config()
def width():
    return max(WIDTH, TABLE["width"], config.width, tuning.WIDTH)
@T.macro
def stage(X):
    u = T.alloc_ub((width(),), "float32")
    T.copy(u, X)
def build():
    @T.prim_func
    def main(X: T.Tensor((8,), "float32")):
        with T.Kernel(1, is_npu=True) as (cid, vid):
            stage(X)
    return tilelang.compile(main)
"""


@pytest.mark.parametrize("setting", ["WIDTH", "TABLE['width']", "config.width", "Config.width", "tuning.WIDTH"])
def test_a_kernel_has_the_settings_that_its_helpers_read_when_it_was_built(setting):
    def after(script):
        return overflows(Example(SETTINGS + script, beside={"tuning.py": "WIDTH = 8"}))

    assert after(f"for n in (8, 1 << 20, 16):\n    {setting} = n\n    build()") == [12]
    assert after(f"build()\n{setting} = 1 << 20") == []


@pytest.mark.parametrize(
    ("data", "cause"), [(b"\nWIDTH = (", "line 2: '(' was never closed"), ("# 宽\nWIDTH = 8".encode("gbk"), "UTF-8")]
)
def test_an_import_that_cannot_be_read_is_recorded(tmp_path, data, cause):
    (tmp_path / "sizes.py").write_bytes(data)
    (tmp_path / "op.py").write_text(f"{KERNEL}from sizes import WIDTH\nbuild(WIDTH)")
    [cutoff] = program_of(document_of(tmp_path / "op.py")).cutoffs
    assert (cutoff.kind, cutoff.site.line) == (Dropped.UNREADABLE, AFTER + 1)
    assert cutoff.reason.startswith("sizes.py cannot be read") and cause in cutoff.reason
