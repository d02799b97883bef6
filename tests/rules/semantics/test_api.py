import pytest

from tests.harness import SAMPLES, UNSAVED_ROOT, findings
from tests.rules.dtypes.programs import assert_marked, fixed, only, program
from tl_lint.rules import Example

LINES = """
    T.tile.log(u, u)  #! TL510
    T.tile.tanh(u, u)  #! TL510
    T.fill(u, 0)  #! TL510
    T.add(u, u, u)  #! TL510
    T.exp(u, u)  #! TL510
    x = T.alloc_local((1,), "int32")  #! TL510
    u[0, 0] = T.exp(u[0, 1])
    u[0, 0] = T.max(u[0, 1], T.float32(0))
    T.tile.exp_experiment(u, u)
    T.tile.future_experiment(u)
    T.annotate_layout({})
    T.gemm(u, u, u)  #! TL511
    T.atomic_add(Y[0, 0], u[0, 0])  #! TL511
    T.tile.atomic_add(Y, u)
    T.tile.cast(u, u)  #! TL512
    T.tile.add(u, u)  #! TL512
    T.tile.sigmoid(u, u, u)  #! TL512
    T.tile.exp(u, src=u)  #! TL512
    T.copy(X, u, coalesced_width=4)  #! TL512
    T.reduce_sum(u, u, u, dim=-1)  #! TL512
    T.barrier_all("v")  #! TL512
    v = T.alloc_ub((8,))  #! TL512
    for i in range(0, 8, 2): pass  #! TL512
    for i in T.serial(0, 8, step=2): pass  #! TL512
    for i in T.Pipelined(8, num_stages=2, cross_interval=2): pass
    T.tile.sigmoid(u, u, tmp=u)
    T.tile.exp(src0=u, dst=u)
    T.tile.add(*unknown)
    T.copy(X, u, **unknown)
    T.copy(X, u, pad_value=0.0, real_k=16)
    T.reduce_sum(u, u, -1, [4, 4], False)
    T.printf("%d %d", cid, vid)
    z = T.alloc_var("int32", 0, "local.var")
"""


def calling(line, **options):
    return program(['u = T.alloc_ub((64, 128), "float32")', line], **options)


@pytest.mark.parametrize("line", [line.strip() for line in LINES.strip().split("\n")])
def test_calls(line):
    assert_marked(calling(line, before="from elsewhere import unknown"), "TL5")


def test_a_call_outside_the_kernel():
    assert 'T.symbolic("n")' in fixed("TL510", calling("pass", before='n = T.dynamic("n")'))


def test_a_function_that_the_file_probes_for():
    assert findings("TL510", calling('if hasattr(T.tile, "tanh"):\n    T.tile.tanh(u, u)')) == []


def test_other_dialects_have_other_names():
    assert findings("TL5", calling("T.clear(u)\nT.gemm(u, u, u)", options='target="npuir"')) == []


@pytest.mark.parametrize(
    ("written", "wanted"),
    [("T.tile.log(u, u)", "T.tile.ln(u, u)"), ("T.clear(u)", "T.tile.clear(u)"), ("T.exp(u, u)", "T.tile.exp(u, u)")],
)
def test_fix_keeps_the_alias(written, wanted):
    def text(line):
        return calling(line).replace("as T", "as dsl").replace("T.", "dsl.")

    assert fixed("TL510", text(written)) == text(wanted)


def test_fix_through_an_imported_tile_module():
    assert "vector.ln(u, u)" in fixed("TL510", calling("vector.log(u, u)", before="vector = T.tile"))


def test_no_fix_when_the_arguments_differ():
    assert only("TL510", calling("y = T.tile.log(u)")).fix is None


def test_a_near_miss():
    assert "Did you mean `T.tile.sigmoid`?" in only("TL510", calling("T.tile.sigmod(u, u)")).message


def installation(root):
    files = {
        "__init__.py": """
            from tvm.script.parser.tir import *
            from .parts import Kernel, Tensor, prim_func, alloc_ub, npu_copy as copy
            from .ascend import *
            from . import ascend_tile as tile
        """,
        "parts.py": """
            def Kernel(*blocks, is_npu=False): ...
            class Tensor: ...
            def prim_func(function): ...
            def alloc_ub(shape, dtype): ...
            def npu_copy(src, dst, *, burst=1): ...
        """,
        "ascend.py": "__all__ = ['fence']\ndef fence(): ...\ndef hidden(): ...",
        "ascend_tile.py": "def foo(dst, src, scale=1): ...\n@wrapped\ndef bar(dst): ...",
    }
    return {f"{root}/tilelang/language/{name}": text for name, text in files.items()}


def codes(line, root, path="kernel.py", **settings):
    return [each.code for each in findings("TL51", Example(calling(line), path, installation(root)), **settings)]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("T.tile.foo(u, u, scale=2)", []),
        ("T.tile.bar(u, u, u)", []),
        ("T.fence()", []),
        ("T.copy(X, u, burst=2)", []),
        ("z = T.And(cid == 0, vid == 0)", []),
        ("T.tile.foo(u)", ["TL512"]),
        ("T.copy(X, u, pad_value=0)", ["TL512"]),
        ("T.hidden()", ["TL510"]),
        ("T.tile.exp(u, u)", ["TL510"]),
    ],
)
@pytest.mark.parametrize("setting", ["vendor", "vendor/tilelang"])
def test_a_configured_api_replaces_the_table(line, expected, setting):
    assert codes(line, "vendor", tilelang_path=UNSAVED_ROOT / setting) == expected


def test_a_virtual_environment():
    assert codes("T.tile.foo(u, u)", "env/lib/python3.11/site-packages", tilelang_path=UNSAVED_ROOT / "env") == []


@pytest.mark.parametrize("line", ["T.tile.foo(u, u)", "T.tile.exp(u, u)", "T.copy(X, u, burst=2)"])
def test_a_surrounding_checkout_adds_to_the_table(line):
    assert codes(line, "checkout", "checkout/examples/kernel.py") == []


def test_a_checkout_elsewhere_does_not_count():
    assert codes("T.tile.foo(u, u)", "checkout") == ["TL510"]


def test_a_path_with_no_tilelang_is_named():
    finding = only("TL513", calling("T.tile.exp(u, u)"), tilelang_path=UNSAVED_ROOT / "empty")
    assert "empty" in finding.message


def test_raw_code_uses_a_parameter_that_it_names():
    text = (SAMPLES / "faults" / "raw.py").read_text()
    assert findings("TL532", text) == []
    assert len(findings("TL532", text.replace("Counter_handle", "other_handle"))) == 1
