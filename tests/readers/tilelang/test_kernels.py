from textwrap import dedent

import pytest

from tests.harness import SAMPLES, document_of
from tl_lint.ir.buffers import Form
from tl_lint.ir.symbolic import render
from tl_lint.readers.program import program_of
from tl_lint.readers.subjects import kernels
from tl_lint.rules import Example
from tl_lint.targets.hardware import Core, Memory
from tl_lint.targets.toolchain import Dialect

IMPORTS = "import tilelang\nimport tilelang.language as T\nimport torch\n"
BUILDER = """
def build(M, N=64, dtype="float"):
    @T.prim_func
    def main(X: T.Tensor((M, N), dtype), Y: T.Tensor((M, N), dtype)):
        with T.Kernel(M // 2, is_npu=True) as (cid, vid):
            row = T.alloc_ub((N,), dtype)
            T.copy(X[cid * 2 + vid, 0], row)
    return main
"""
JIT = "@tilelang.jit(out_idx=[-1])" + BUILDER


def kernels_of(text):
    return kernels(document_of(text if isinstance(text, Example) else IMPORTS + dedent(text)))


def shapes(text):
    return [kernel.tensors[0].shape for kernel in kernels_of(text)]


def traced(body, before="", launch="T.Kernel(4, is_npu=True) as (cid, vid)"):
    lines = "\n".join(f"        {line}" for line in dedent(body).strip("\n").splitlines())
    head = '@T.prim_func\ndef main(X: T.Tensor((8, 64, 64), "float16"), n: T.int32):'
    (kernel,) = kernels_of(f"{dedent(before)}\n{head}\n    with {launch}:\n{lines}")
    return kernel


@pytest.mark.parametrize(
    "text",
    [
        JIT + "build(8)",
        BUILDER + "tilelang.jit(out_idx=[-1])(build)(8)",
        BUILDER + "tilelang.compile(build(8), [-1])",
        BUILDER + "@tilelang.jit(out_idx=-1)\ndef shim(rows):\n    return build(rows)\nshim(8)",
        JIT + "for _ in range(3):\n    build(M=8)",
        JIT + "def op(x):\n    return build(*x.shape)(x)\nop(torch.randn(8, 64).npu())",
        JIT + "made = {}\ndef get(m):\n    if m not in made:\n        made[m] = build(m)\n    return made[m]\nget(8)",
        JIT + "class Op:\n    def __init__(self, m):\n        self.kernel = build(m)\nOp(8)",
        JIT + "import pytest\n@pytest.mark.parametrize('m, n', [(8, 64)])\ndef test_it(m, n):\n    build(m, n)",
        JIT + "xs = []\nfor _ in range(20):\n    xs.append(torch.randn(8, 64).npu())\nbuild(*xs[-1].shape)",
        JIT + "xs, ends = [], torch.zeros(20, dtype=torch.int32)\nfor i in range(20):\n    ends[i] = 8 * i\n"
        "    xs.append(torch.randn(8, 64).npu())\nbuild(*xs[-1].shape)",
        JIT + "x = torch.empty(8, 64)\nfor i in range(64):\n    x[:, i] = torch.randn(8)\nbuild(*x.shape)",
        "@tilelang.autotune(configs=[{'N': 64}])\n" + JIT + "build(8)",
    ],
)
def test_ways_to_declare_and_call(text):
    (kernel,) = kernels_of(text)
    assert [(each.name, each.shape, each.dtype) for each in kernel.tensors] == [(n, (8, 64), "float32") for n in "XY"]
    assert kernel.outputs == [1]


@pytest.mark.parametrize(
    ("imports", "language", "package"),
    [
        ("import tilelang as tl\nfrom tilelang import language as L", "L.", "tl."),
        ("import tilelang.language", "tilelang.language.", "tilelang."),
        ("from tilelang import jit\nfrom tilelang.language import *", "", ""),
    ],
)
def test_any_import_alias(imports, language, package):
    text = JIT.replace("tilelang.", package).replace("T.", language)
    (kernel,) = kernels_of(Example(f"{imports}\n{text}build(8)"))
    assert [op.name for op in kernel.ops] == ["copy"]


def test_lowering_takes_the_surrounding_pass_context():
    text = "with tilelang.tvm.transform.PassContext(config={'tl.ascend_auto_sync': True}):\n"
    (kernel,) = kernels_of(BUILDER + text + "    tilelang.engine.lower(build(8), target='pto', platform='A5')")
    assert (kernel.is_on("tl.ascend_auto_sync"), kernel.toolchain.target, kernel.toolchain.platform) == (
        True,
        "pto",
        "A5",
    )


def test_each_distinct_case_is_one_kernel():
    assert shapes(JIT + "for m, n in [(8, 64), (16, 32), (8, 64)]:\n    build(m, n)") == [(8, 64), (16, 32)]


def test_a_loop_that_fills_a_tensor_with_drawn_data_is_not_followed_to_its_end():
    text = "x = torch.empty(60, 64)\nfor i in range(60):\n    x[i] = torch.randn(64)\n"
    assert len(program_of(document_of(IMPORTS + JIT + text)).tensors.operations) < 30


def test_the_neighbouring_test_specialises_an_operator():
    found = kernels(document_of(SAMPLES / "operators/softsign/softsign.py"))
    assert {(512, 1024), (257, 512)} <= {kernel.tensors[0].shape for kernel in found}
    assert all(kernel.call_site.source.path.name == "test_softsign.py" for kernel in found)


def test_an_uncalled_factory_keeps_its_defaults():
    ((rows, columns),) = shapes(JIT)
    assert (render(rows), columns) == ("M", 64)


def test_illegal_input_is_not_a_specialisation():
    assert shapes(JIT + "build(8)\nimport pytest\nwith pytest.raises(ValueError):\n    build(-1)") == [(8, 64)]


def test_an_arm_that_no_call_takes_is_still_traced():
    text = JIT.replace(
        "            T.copy", "            if N > 64:\n                T.barrier_all()\n            T.copy"
    )
    called, unspecialised = kernels_of(text + "build(8)")
    assert [op.name for op in called.ops] == ["copy"]
    assert [op.name for op in unspecialised.ops] == ["barrier_all", "copy"]


def test_macros_and_helpers_are_expanded():
    before = """
        def tile(rows):
            return T.alloc_ub((rows, 64), "float16")

        def load(source, target):
            T.barrier_all()
            return T.copy(source, target)

        @T.macro
        def fetch(source, at, target):
            for r in T.serial(2):
                load(source[at + r, 0, 0], target)
    """
    kernel = traced("part = tile(16)\nfetch(X, cid * 2, part)", before)
    (copy,) = kernel.ops
    source = copy.region("src")
    assert (render(source.starts[0]), source.extents, source.form) == ("cid * 2 + r", (1, 16, 64), Form.CORNER)
    assert (copy.region("dst").buffer.name, copy.core, copy.pipe) == ("part", Core.VECTOR, "mte2")
    assert len(kernel.discarded) == 1


def test_a_block_is_a_scope():
    kernel = traced(
        'u = T.alloc_ub((64,), "float16")\nat = 1\nfor i in T.serial(4):\n    at = at + 1\nT.copy(X[at, 0, 0], u)'
    )
    assert kernel.ops[0].region("src").starts == (1, 0, 0)


def test_a_bound_element_is_read_once():
    kernel = traced('u = T.alloc_ub((64,), "float16")\nv = X[0, 0, 0]\nif n > 0:\n    u[0] = v + v')
    assert [len(op.element_accesses) for op in kernel.ops] == [1, 1]
    assert [render(guard) for guard in kernel.ops[1].context.guards] == ["n - 1 >= 0"]


def test_memories_are_inferred_from_use():
    kernel = traced("""
        a = T.alloc_shared((64, 64), "float16"); staged = T.alloc_shared((64, 64), "float16")
        v = T.alloc_shared((64,), "float16"); moved = T.alloc_shared((64,), "float16")
        left = T.alloc_fragment((64, 64), "float16"); right = T.alloc_fragment((64, 64), "float16")
        acc = T.alloc_fragment((64, 64), "float")
        T.gemm_v0(a, a, acc); T.copy(staged, left); T.mma(left, right, acc)
        T.tile.exp(v, v); T.copy(X[0, 0, 0], moved)
    """)
    expected = [Memory.L1, Memory.L1, Memory.UB, Memory.UB, Memory.L0A, Memory.L0B, Memory.L0C]
    assert [buffer.memory for buffer in kernel.on_chip] == expected


@pytest.mark.parametrize(
    ("body", "launch", "dialect"),
    [
        ("T.barrier_all()", "T.Kernel(1, is_npu=True) as (cid, vid)", Dialect.FORK),
        ("pass", "T.Kernel(1, threads=2, is_npu=True) as cid", Dialect.FORK),
        ("T.vadd(X, X, X)", "T.Kernel(1, is_npu=True) as (cid, _)", Dialect.NPUIR),
        ('c = T.alloc_l0c((16, 16), "float32")', "T.Kernel(1) as cid", Dialect.MAINLINE_950),
    ],
)
def test_dialects(body, launch, dialect):
    assert traced(body, launch=launch).toolchain.dialect is dialect


def test_an_import_of_mainlines_dialect_marks_its_own_file_alone():
    plain = "# is_npu\n" + BUILDER.replace(", is_npu=True) as (cid, vid)", ") as cid").replace("_ub", "_shared")
    for _ in range(2):
        (kernel,) = kernels_of("T = tilelang.ascend.language\n" + plain)
        assert kernel.toolchain.dialect is Dialect.MAINLINE_950
        assert kernels_of(plain) == []


def test_a_gpu_kernel_is_not_modelled():
    gpu = JIT.replace("is_npu=True) as (cid, vid)", "threads=128) as cid").replace("alloc_ub", "alloc_shared")
    assert kernels_of(f"# is_npu\n{gpu}build(8)") == []


@pytest.mark.parametrize("calls", ["again(at + 1)", "again(at); again(at); again(at); again(at); again(at); again(at)"])
def test_a_recursive_macro_ends(calls):
    assert not traced("again(0)", f"@T.macro\ndef again(at):\n    T.barrier_all()\n    {calls}").complete
