import pytest

from tests.harness import SAMPLES, findings
from tests.rules.host.programs import codes, operator_test, program, wrapper
from tl_lint.base.findings import Severity
from tl_lint.rules import Example

ERROR, WARNING = Severity.ERROR, Severity.WARNING
X = "x = torch.ones(64, 256).npu()\n"
CUSTOM = """
@tilelang.jit({options})
def custom():
    n = T.symbolic("n")
    @T.prim_func
    def main({parameters}):
        with T.Kernel(1, is_npu=True) as (cid, vid):
            row = T.alloc_ub((8,), "float32")
            T.copy(A[0, 0], row)
            {store}
    return main
def ones(*shape):
    return torch.ones(shape).npu()
"""
A, B, C = (f'{name}: T.Tensor((n, 8), "float32")' for name in "ABC")


def custom(code, parameters=(A, B, C), options="", store="T.copy(row, B[0, 0])"):
    return CUSTOM.format(options=options, parameters=", ".join(parameters), store=store) + code


def adding(code):
    return custom(code + "\ncustom()(ones(4, 8), out)", (A, B), store="T.tile.atomic_add(B[0, 0], row)")


@pytest.mark.parametrize(
    ("code", "expected", "severity"),
    [
        ("build()()", "TL550", ERROR),
        (X + "build()(X=x)", "TL550", ERROR),
        (X + "y = torch.empty_like(x)\nbuild()(x, y)\nprint(y)", "TL550", ERROR),
        (X + "y = torch.empty_like(x)\nbuild()(x, y)\ntorch.testing.assert_close(y, x)", "TL550", ERROR),
        ("def op(x, out):\n    build()(x, out)", "TL550", ERROR),
        (custom("y = custom()(ones(4, 8), ones(4, 8), ones(4, 8))", options="out_idx=[1]"), "TL550", ERROR),
        (custom("custom()(ones(4, 8), ones(4, 8))"), "TL550", ERROR),
        ("build()(torch.ones(64, 128).npu())", "TL551", ERROR),
        ("build(64, 128)(build()(torch.ones(64, 256).npu()))", "TL551", WARNING),
        ("build()(torch.ones(32, 256).npu())", "TL551", WARNING),
        ("build()(torch.ones(128, 256).npu())", "TL551", WARNING),
        ("build()(torch.ones(256, 64).npu())", "TL551", WARNING),
        (custom("custom()(ones(4, 8), ones(2, 8), ones(4, 8))"), "TL551", WARNING),
        ("build()(torch.ones(64, 256).half().npu())", "TL552", ERROR),
        ("build(dtype='int32')(torch.randint(0, 9, (64, 256)).npu())", "TL552", ERROR),
        (X + "x.resize_(64, 128)\nbuild()(x)\nx.resize_(64, 256)", "TL551", ERROR),
        ("build()(None)", "TL552", ERROR),
        ("build()(torch.ones(64, 256))", "TL553", ERROR),
        (X + "build()(x.cpu())", "TL553", ERROR),
        ("x = torch.ones(64, 256)\nx.npu()\nbuild()(x)", "TL553", ERROR),
        ("build()(torch.ones(64, 512).npu()[:, :256])", "TL554", ERROR),
        ("build()(torch.ones(256).npu().expand(64, 256))", "TL554", ERROR),
        ("def op(x):\n    return build()(x.transpose(0, 1))", "TL554", WARNING),
        (adding("out = torch.empty(4, 8).npu()"), "TL555", ERROR),
        (adding("out = ones(4, 8).new_empty(32).view(4, 8)"), "TL555", ERROR),
    ],
)
def test_faults(code, expected, severity):
    assert [(each.code, each.severity) for each in findings("TL55", program(code))] == [(expected, severity)]


@pytest.mark.parametrize(
    "code",
    [
        X + "build()(x)",
        X + "build()(x, stream=0)",
        X + "build()(torch.ones(64, 256).half().type_as(x))",
        X + "build()(x)\nx.unsqueeze_(0)\nx.data = x.data.half().cpu()",
        X + "y = x.detach()\ny.t_()\nbuild()(x)",
        "x = torch.empty(64, 256)\nx.data = x.data.npu()\nbuild()(x)",
        X + "y = build()(x, torch.empty_like(x))",
        X + "build()(x, torch.empty_like(x))",
        "def op(args):\n    return build()(*args)",
        "build()(torch.ones(8, 8, 256).npu())",
        "build()(torch.ones(128, 128).npu())",
        "build()(torch.ones(128, 256).npu()[:64])",
        "build(1, 256)(torch.ones(256, 1).npu().t())",
        "build(dtype='float')(torch.ones(64, 256, dtype=torch.float).npu())",
        "torch.set_default_dtype(torch.half)\nbuild(dtype='float16')(torch.ones(64, 256).npu())",
        "torch.set_default_device('npu')\nbuild()(torch.ones(64, 256))",
        "def setup():\n    torch.set_default_device('npu')\ndef test_it():\n    build()(torch.ones(64, 256))",
        "from torch_npu.contrib import transfer_to_npu\nbuild()(torch.ones(64, 256).cuda())",
        "def op(x):\n    return build()(torch.ones(64, 256))",
        "def op(x):\n    return build()(x.t())\nop(torch.ones(64, 256).npu().t())",
        "import pytest\nwith pytest.raises(ValueError):\n    build()(torch.ones(3, 3).half())",
        "try:\n    build()(torch.ones(3, 3))\nexcept Exception:\n    print('[BOUNDARY_PASS]')",
        X + "import os\n(build(dtype='float16') if os.getpid() else build())(x)",
        custom("custom()(ones(5, 8), ones(5, 8), ones(5, 8))"),
        custom("custom()(ones(5, 8), ones(5, 8), ones(1))"),
        custom("custom()(ones(5, 8), ones(5, 8), torch.empty(99, 99).npu())"),
        custom("y = custom()(ones(4, 8))", options="out_idx=[1], workspace_idx=[2]"),
        custom("custom()(ones(5, 8), ones(2, 8), 2)", (A, B, "count: T.int32")),
        custom("custom()(ones(4, 16), ones(1, 8), 2)", ('A: T.Tensor((1, 9999), "float32")', B, "count: T.int32")),
        adding("out = torch.zeros(4, 8).npu()"),
        adding("out = torch.empty(4, 8).npu()\nout.zero_()"),
        adding("out = torch.empty(4, 8).npu()\nout[:] = 0"),
        adding("import helpers\nout = torch.empty(4, 8).npu()\nhelpers.clear(out)"),
        custom("custom()(ones(4, 8), torch.empty(4, 8).npu())", (A, B)),
    ],
)
def test_sound_launches(code):
    assert codes(program(code), "TL55") == []


def test_the_sample_pair():
    (finding,) = findings("TL55", SAMPLES / "cases" / "launch_shape_bad.py")
    assert (finding.code, finding.span.line) == ("TL551", 30)
    assert "(64, 128)" in finding.message
    assert "(64, 256)" in finding.message
    others = [
        path for path in SAMPLES.glob("[co]*/**/*.py") if path.name.endswith("_good.py") or "cases" not in path.parts
    ]
    assert [path.name for path in others if codes(path, "TL55")] == []


def test_a_conftest_may_set_the_default_device():
    beside = {"conftest.py": "import torch\ntorch.set_default_device('npu')\n"}
    assert codes(Example(program("build()(torch.ones(64, 256))"), "tests/kernel.py", beside), "TL55") == []


def test_a_test_that_feeds_a_wrapper_wrongly_is_reported_once():
    test = operator_test("op(torch.ones(64, 256).half().npu())", "def op(x):\n    return build()(x)")
    assert codes(test, "TL55") == []
    assert codes(Example(test.beside["op.py"], "op.py", {"test_op.py": test.text}), "TL55") == ["TL552"]


def test_other_dialects_have_other_launchers():
    text = wrapper("return run()").replace("out_idx=[-1]", "out_idx=[-1], target='npuir'")
    assert codes(text, "TL55") == []
