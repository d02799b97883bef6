import pytest

from tests.harness import SAMPLES, by_rule, findings
from tests.rules.host.programs import codes, operator_test, program, wrapper
from tl_lint.rules import Example

REPORTED = [
    ("return run(x.contiguous())", "TL101"),
    ("return run(x).t().contiguous()", "TL101"),
    ("return run(x).contiguous()", "TL101"),
    ("if not x.is_contiguous():\n    x = x.contiguous()\nreturn run(x)", "TL101"),
    ("x = x if x.is_contiguous() else x.contiguous()\nreturn run(x)", "TL101"),
    ("x, y = (t.contiguous() for t in (x, y))\nreturn run(x)", "TL101"),
    ("return [run(t.contiguous()) for t in y]", "TL101"),
    ("return run(y['q'].contiguous())", "TL101"),
    ("return run(y.weight.contiguous())", "TL101"),
    ("assert x.device.type == 'npu'\nreturn run(x.contiguous())", "TL101"),
    ("return run(torch.Tensor.contiguous(x))", "TL101"),
    ("return run(x.clone())", "TL102"),
    ("return run(torch.clone(x))", "TL102"),
    ("return run(x.detach().clone())", "TL102"),
    ("y.copy_(run(x))", "TL102"),
    ("y.copy_(run(x))\nreturn y", "TL102"),
    ("return run(x.float())", "TL103"),
    ("return run(x.to(torch.float32))", "TL103"),
    ("return run(x.to(dtype=torch.float32))", "TL103"),
    ("return run(x.to(x.device, torch.float32))", "TL103"),
    ("return run(x.type(torch.float32))", "TL103"),
    ("return run(x).to(x.dtype)", "TL103"),
    ("kind = x.dtype\nreturn run(x).to(kind)", "TL103"),
    ("return run(x).type_as(x)", "TL103"),
    ("out_dtype = y.contiguous() if torch.is_tensor(y) else y\nreturn run(x).to(out_dtype)", "TL103"),
    ("return run(x).to(x)", "TL103"),
    ("return run(x.npu().float())", "TL103"),
    ("return run(x).half().cpu()", "TL103"),
    ("return run(torch.cat([x, y]))", "TL104"),
    ("return run(torch.cat(y, dim=1))", "TL104"),
    ("return run(torch.cat(tensors=[x, y]))", "TL104"),
    ("from torch import stack as pile\nreturn run(pile((x, y)))", "TL104"),
    ("return run(F.pad(x, (0, 1)))", "TL104"),
    ("return run(F.pad(input=x, pad=(0, 1)))", "TL104"),
    ("from torch.nn.functional import interpolate\nreturn run(interpolate(x, scale_factor=2))", "TL104"),
    ("from torch import nn\nreturn run(nn.functional.pad(x, (0, 1)))", "TL104"),
    ("return run(torch.nn.ZeroPad2d(1)(x))", "TL104"),
    ("return run(x.repeat(2, 1))", "TL104"),
    ("return run(x.repeat_interleave(2, dim=1))", "TL104"),
    ("return run(x[[0, 2]])", "TL104"),
    ("return run(x[:, y.view(-1)])", "TL104"),
    ("return run(x[torch.arange(4, device=x.device)])", "TL104"),
    ("out = run(x)\nreturn out[out > 0]", "TL104 TL107"),
    ("return torch.cat([run(part) for part in x.split(64)])", "TL104"),
    ("parts = []\nfor part in y:\n    parts.append(run(part))\nreturn torch.stack(parts)", "TL104"),
    ("return run(x.t().reshape(-1))", "TL105"),
    ("return run(x.permute(y).reshape(-1))", "TL105"),
    ("return run(x.movedim(y, -1).reshape(-1, 256))", "TL105"),
    ("return run(x.transpose(0, 1).reshape(-1, 256))", "TL105"),
    ("return run(x.permute(0, 2, 1).flatten(1))", "TL105"),
    ("b, s, h, d = x.shape\nreturn run(x.transpose(1, 2).reshape(b * h, s, d))", "TL105"),
    ("b, s, h = x.size()\nreturn run(torch.reshape(x[:, :, ::2][:, 1:], (-1, h // 2)))", "TL105"),
    ("return run(x)[:, :200].reshape(-1)", "TL105"),
    ("return run(x)[:, :y].flatten()", "TL105"),
    ("n = x.shape[1]\nreturn build(64, n + 8)(x)[:, :n].reshape(-1)", "TL105"),
    ("m, n = x.shape\nreturn run(x[:, None].expand(m, 4, n).reshape(m * 4, n))", "TL105"),
    ("import einops\nreturn run(einops.rearrange(x, 'b s h d -> (b h) (s d)'))", "TL105"),
    ("x[:, 0] = 0\nreturn run(x)", "TL106"),
    ("x[:] = y\nreturn run(x)", "TL106"),
    ("x.add_(1)\nreturn run(x)", "TL106"),
    ("x.zero_()\nreturn run(x)", "TL106"),
    ("x += 1\nreturn run(x)", "TL106"),
    ("out = run(x)\nout *= 2\nreturn out", "TL106"),
    ("out = run(x)\nout[:, 0] += 2\nreturn out", "TL106"),
    ("torch.mul(x, 2, out=x)\nreturn run(x)", "TL106"),
    ("return F.relu(run(x), inplace=True)", "TL106"),
    ("return run(x * y)", "TL107"),
    ("return run(2 * x + 1)", "TL107"),
    ("return run(-x)", "TL107"),
    ("x = x.add(1)\nreturn run(x)", "TL107"),
    ("return run(x) + y", "TL107"),
    ("return y * run(x)", "TL107"),
    ("return run(x).sum(0)", "TL107"),
    ("return torch.relu(run(x))", "TL107"),
    ("return run(x @ y)", "TL107"),
    ("return run(torch.erfinv(x))", "TL107"),
    ("return run(torch.lgamma(x))", "TL107"),
    ("buffer = torch.zeros(64, 256, device=x.device)\nbuffer[:, :200] = x\nreturn run(buffer)", "TL108"),
    ("buffer = torch.zeros(64, 256, device='npu')\nbuffer[:, :200] = x\nreturn run(buffer)", "TL108"),
    ("out = torch.empty_like(x)\nout[:64] = run(x)\nreturn out", "TL108"),
]

# Under the rule that each comes nearest to breaking.
ACCEPTED = {
    "TL101": [
        "return run(x)",
        "return run(x.float().contiguous().npu())",
        "x = x.t().contiguous()\nif x.device.type != 'npu':\n    x = x.npu()\nreturn run(x)",
        "if not x.is_npu:\n    return torch.relu(x.contiguous())\nreturn run(x)",
        "return run(x).cpu().to(torch.float16).contiguous()",
        "assert x.is_contiguous()\nreturn run(x)",
        "y.t().contiguous()\nreturn run(x)",
        "return x.contiguous()",
        "out = run(x)\ntorch.testing.assert_close(out.half(), y.contiguous())",
        "out = run(x.contiguous())\nreturn (out - y.float()).abs().max().item() < 1e-3",
        "return run(torch.randn_like(x).contiguous())",
        "if not x.is_contiguous():\n    raise ValueError('pass x.contiguous()')\nreturn run(x)",
        "return run(x.contiguous().npu())",
        "return run(x.cpu().t().contiguous().to(x.device))",
        "return run(x).cpu().t().contiguous()",
        "return run(torch.eye(256)[:64].t().contiguous().t().npu())",
        "return run(torch.empty_like(x, memory_format=torch.contiguous_format))",
        "return run(x), x.t().is_contiguous()",
        "return build(*x.stride())(x.as_strided((64, 256), (256, 1)))",
        "if x.device.type == 'cpu':\n    x = x.contiguous().npu()\nreturn run(x)",
        "if x.numel() == 0:\n    return x.contiguous()\nreturn run(x)",
        "assert x.stride(-1) == 1\nreturn run(x)",
        "import numpy as np\nreturn run(x), np.ascontiguousarray(y.cpu().numpy())",
    ],
    "TL102": [
        "if x.device.type == 'cpu':\n    return x.float().clone()\nreturn run(x)",
        "if x.numel() == 0:\n    return x.clone()\nreturn run(x)",
        "return run(x.clone().npu())",
        "return run(x).cpu().clone()",
        "return run(x.detach())",
        "return run(x.data)",
        "options = {'rows': 64}.copy()\nreturn build(options['rows'])(x)",
        "host = torch.empty(64, 256, device='cpu')\nhost.copy_(run(x))\nreturn host",
    ],
    "TL103": [
        "return run(x.view(torch.float32)).view(torch.int32)",
        "return run(x.to('npu'))",
        "return run(x.to(y))",
        "device_type = y\nreturn run(x.to(device_type))",
        "return run(x.to(y.device))",
        "return run(x.to(device=y, non_blocking=True))",
        "return run(x.to('npu', torch.float32))",
        "return run(x).float()",
        "return run(x.to(x.dtype))",
        "mask = torch.ones(4, device='cpu').int()\nprint(x.shape)\nreturn run(mask.npu())",
        "return run(x.half().to('npu:0'))",
        "return run(x).to('cpu', torch.float16)",
        "return run(x).cpu().type(torch.int32)",
        "return build(dtype=str(x.dtype).removeprefix('torch.'))(x)",
        "return run(torch.empty_like(x, dtype=torch.float32))",
        "return build(int(x.shape[0]), int(float(x.shape[1])))(x)",
    ],
    "TL104": [
        "return run(torch.cat([x, y]).to(f'npu:{y}'))",
        "mask = torch.arange(256).to(torch.float32).repeat(64, 1)\nmask[0::2] = 1\nreturn run((mask * 4).to(x.device))",
        "import numpy as np\nreturn run(torch.from_numpy(np.pad(np.stack(x.cpu().numpy()), 1).copy()).npu())",
        "return run(x[y])",
        "return run(x[1:, None, ..., 0])",
        "return run(torch.stack([x, y]).npu())",
        "return run(F.pad(x.cpu(), (0, 1)).npu())",
        "return torch.cat([run(part).cpu() for part in x.split(64)])",
        "return run(x.expand(64, 256))",
        "return run(x.narrow(1, 0, 256))",
        "return run(x.select(0, 1))",
        "return [run(part) for part in x.chunk(2)]",
        "return [run(part) for part in x.unbind(0)]",
        "return run(x[0][::2])",
        "return run(x[:, x.shape[1] // 2])",
        "pair = [x, y]\nreturn run(pair[0])",
        "return run(torch.arange(256).repeat(64, 1).npu())",
        "return run(x).cpu()[[0, 2]]",
        "def pad(n):\n    return n + -n % 8\nreturn build(64, pad(x.shape[1]))(x)",
    ],
    "TL105": [
        "return run(x.view(-1, 256)).view(x.shape)",
        "return run(x.reshape(-1, 256)).reshape(x.shape)",
        "return run(x.flatten(0, 1)).unflatten(0, (8, 8))",
        "return run(x).permute(1, 0)",
        "return run(x).t().reshape(16, 16, 64)",
        "return run(x)[:, :200].reshape(8, 8, 200)",
        "return run(x)[:32].reshape(-1)",
        "return run(x)[:, ::2].flatten()",
        "return run(x)[:, :256].flatten()",
        "return run(x).t().t().flatten()",
        "return run(x.transpose(0, 1).transpose(0, 1).reshape(-1))",
        "return run(x[..., :y].reshape(-1, y).unsqueeze(0).squeeze(0))",
        "b, s, h, d = x.shape\nreturn run(x).view(b, s, h, d).permute(2, 3, 0, 1).reshape(h * d, b * s)",
        "return run(x)[:, :y].reshape(x.shape)",
    ],
    "TL106": [
        "out = torch.empty_like(x)\nout.zero_()\nreturn run(out)",
        "return run(x.requires_grad_(False).unsqueeze_(0).detach())",
        "sizes = list(x.shape)\nsizes[0] = 1\nsizes += [2]\nreturn run(x).view(sizes)",
        "y[:] = [1, 2]\nreturn run(x)",
        "sizes = {}\nsizes['rows'] = x.shape[0]\nreturn build(sizes['rows'])(x)",
        "rows = x.shape[0]\nrows += rows % 2\nreturn build(rows)(x)",
        "out = torch.empty_like(x).fill_(1.0)\nreturn run(out)",
        "out = run(x).cpu()\nout[:, 0] = 0\nreturn out",
        "table = torch.ones(64, 256)\ntable.mul_(2)\nreturn run(table.npu())",
        "return run(x).squeeze_(0)",
    ],
    "TL107": [
        "assert (x > 0).all()\nreturn run(x)",
        "return build(x.max().item())(x)",
        "shape = x.shape[:-1] + (4,)\nreturn run(x).view(shape)",
        "print(run(x).half().mean())",
        "return build(x.shape[0] * 2, x.numel() // 64)(x)",
        "return run((x * 2).npu())",
        "return run(x).cpu() + 1",
        "return run(x).cpu().sum(0)",
        "return run(torch.arange(256).exp().to(x.device))",
        "if torch.isnan(x).any():\n    raise ValueError\nreturn run(x)",
        "import math\nreturn run(x), 1 / math.sqrt(x.shape[-1])",
        "return build(int(y.sum()))(x)",
        "return run(x).T",
    ],
    "TL108": [
        "return run(torch.zeros(64, 256, device=x.device))",
        "buffer = torch.zeros(64, 256)\nbuffer[:, :200] = x.cpu()\nreturn run(buffer.npu())",
        "out = torch.empty(2, 64, 256, device=x.device)\nreturn run(out[0])",
        "parts = [None]\nparts[0] = run(x)\nreturn parts",
    ],
}


@pytest.mark.parametrize(("body", "expected"), REPORTED)
def test_reported(body, expected):
    assert codes(wrapper(body)) == expected.split()


@pytest.mark.parametrize(("code", "body"), by_rule(ACCEPTED))
def test_accepted(code, body):
    assert codes(wrapper(body)) == [], code


WAYS_TO_LAUNCH = {
    "helper": "def prepare(t):\n    return t.contiguous()\ndef op(x):\n    return build()(prepare(x))",
    "closure": "def op(x):\n    def prepare():\n        return x.contiguous()\n    return build()(prepare())",
    "cache": """
        CACHE = {}
        def op(x):
            if x.shape not in CACHE:
                CACHE[x.shape] = build(*x.shape)
            return CACHE[x.shape](x.contiguous())
        """,
    "lru_cache": """
        import functools
        @functools.lru_cache(maxsize=None)
        def get(n):
            return build(64, n)
        def op(x):
            return get(x.size(1))(x.contiguous())
        """,
    "module": """
        class Op(torch.nn.Module):
            def __init__(self, n):
                super().__init__()
                self.kernel = build(64, n)
            def forward(self, x):
                return self.kernel(x.contiguous())
        """,
    "autograd": """
        class Op(torch.autograd.Function):
            @staticmethod
            def backward(ctx, grad):
                (x,) = ctx.saved_tensors
                return build()(x.contiguous())
        """,
    "decorator": """
        def guard(function):
            def guarded(*args):
                return function(*[each.contiguous() for each in args])
            return guarded
        @guard
        def op(x):
            return build()(x)
        op(torch.randn(64, 256).npu())
        """,
    "no_grad": "@torch.no_grad()\ndef op(x):\n    return build()(x.contiguous())",
    "passed factory": "def op(make, x):\n    return make()(x.contiguous())\nop(build, torch.randn(64, 256).npu())",
    "branch that no call takes": """
        def op(x, transposed=False):
            if transposed:
                x = x.t().contiguous()
            return build()(x)
        op(torch.randn(64, 256).npu())
        """,
    "only call fails early": """
        def op(x):
            if x.shape[0] == 8:
                return x
            return build()(x.contiguous())
        op(torch.randn(8, 256).npu())
        """,
    "optional": """
        def op(x, bias=None):
            bias = torch.zeros_like(x) if bias is None else bias.contiguous()
            return build()(bias)
        """,
    "named like a check": "def checkpointed_op(x):\n    return build()(x.contiguous())",
    "validating helper": """
        def check_inputs(x, y):
            assert torch.equal(x, y)
        def op(x, y):
            check_inputs(x, y)
            return build()(x.contiguous())
        """,
}


@pytest.mark.parametrize("name", WAYS_TO_LAUNCH)
def test_wrappers_are_found_however_they_launch(name):
    assert codes(program(WAYS_TO_LAUNCH[name])) == ["TL101"]


NOT_WRAPPERS = {
    "golden": "def golden(x):\n    return x.float().contiguous()\ngolden(torch.randn(4).npu())",
    "top level": "build()(torch.randn(256, 64).npu().t().contiguous())",
    "driver": "def run(n):\n    return build()(torch.ones(n, 256).npu().half().float())\nrun(64)",
    "driver that calls a reference": """
        def golden(x):
            return x
        def both(x):
            return build()(x.contiguous()), golden(x)
        """,
    "driver by name": "def _check_case(x):\n    return build()(x.contiguous())",
    "weight named kernel": "def op(x, kernel):\n    return F.conv2d(x.npu().contiguous(), kernel)",
    "unknown callee": "def op(x, kernel):\n    return kernel(x.contiguous())",
    "inputs on the CPU": """
        def op(x):
            return build()(x.t().contiguous().npu())
        op(torch.randn(256, 64))
        """,
    "CPU context": """
        torch.set_default_device("npu")
        def op(x):
            with torch.device("cpu"):
                table = torch.arange(256).float()
            return build()(x), table
        """,
}


@pytest.mark.parametrize("name", NOT_WRAPPERS)
def test_other_code_is_not_held_to_the_wrapper_rules(name):
    assert codes(program(NOT_WRAPPERS[name])) == []


LAYERS = """
from torch import nn
def op(x):
    return build()(x)
class Op(nn.Module):
    def forward(self, x):
        return build()(x)
class Block({base}):
    def __init__(self):
        self.up, self.op = nn.Linear(8, 8), Op()
    def launch(self, x):
        return build()(x)
    def forward(self, x):
        def inner(y):
            return build()(y)
        return {call}(self.up(x.npu().float()) * 2).half()
def predict(x):
    return Block().forward(x.npu() + 1).softmax(-1)
"""


@pytest.mark.parametrize("base", ["nn.Module", "object"])
@pytest.mark.parametrize("call", ["op", "self.op"])
def test_a_network_that_calls_an_operator_is_neither_wrapper_nor_test(base, call):
    assert codes(program(LAYERS.format(base=base, call=call)), "TL1") == []


@pytest.mark.parametrize("call", ["build()", "self.launch", "inner"])
def test_a_layer_that_launches_its_own_kernel_is_a_wrapper(call):
    assert set(codes(program(LAYERS.format(base="nn.Module", call=call)))) == {"TL103", "TL107"}


@pytest.mark.parametrize("change", ["as_strided_((8,), (1,))", "resize_(8)", "swapaxes_(0, 1)", "set_(x)"])
def test_changing_sizes_in_place_writes_no_element(change):
    assert codes(wrapper(f"z = run(x)\nz.{change}\nreturn z")) == []


def test_a_default_device_set_further_down_counts():
    code = "def op(x):\n    return build()(x), torch.arange(4).float()\n"
    assert codes(program(code)) == []
    assert codes(program(code + "if __name__ == '__main__':\n    torch.set_default_device('npu')")) == ["TL103"]


def test_a_fallback_to_the_reference_is_one_finding_at_its_call():
    text = program("""
        def ref_op(x):
            return torch.flip(x.float(), [0]) * 2
        def op(x):
            if x.shape[0] % 2:
                return ref_op(x).half()
            return build()(x)
        """)
    found = findings("TL107", text)
    assert codes(text) == ["TL103", "TL107"]
    assert text.split("\n")[found[0].span.line - 1].strip() == "return ref_op(x).half()"


def test_the_message_has_the_strides_of_a_real_call():
    (finding,) = findings("TL10", SAMPLES / "cases" / "host_contiguous_bad.py")
    assert (finding.code, finding.span.line) == ("TL101", 28)
    assert "shape (8, 8, 256) with strides (256, 2048, 1)" in finding.message


def test_no_other_sample_has_a_wrapper_finding():
    paths = [path for path in SAMPLES.glob("[co]*/**/*.py") if path.name != "host_contiguous_bad.py"]
    assert len(paths) > 40
    assert [path.name for path in paths if codes(path)] == []


def test_a_chain_over_several_lines_is_reported_at_its_method():
    text = wrapper("return run(\n    x.t()\n    .contiguous()\n)")
    (finding,) = findings("TL101", text)
    assert text.split("\n")[finding.span.line - 1][finding.span.column - 1 :] == "contiguous()"


def test_a_helper_in_another_file_is_reported_at_its_call():
    helpers = {"helpers.py": "def prepare(t):\n    return t.contiguous()\n"}
    text = program("from helpers import prepare\ndef op(x):\n    return build()(prepare(x))")
    (finding,) = findings("TL101", Example(text, beside=helpers))
    assert "helpers.py:2" in finding.message
    assert finding.span.line == len(text.splitlines())
    assert codes(Example(helpers["helpers.py"], "helpers.py", {"kernel.py": text})) == []


def test_an_operators_wrapper_is_not_reported_again_in_its_test():
    test = operator_test("op(torch.randn(64, 256).npu())", "def op(x):\n    return build()(x.clone())")
    assert codes(test, "TL1") == []
    assert codes(Example(test.beside["op.py"], "op.py", {"test_op.py": test.text}), "TL1") == ["TL102"]


def test_a_wrapper_elsewhere_that_gets_its_kernel_from_here_is_reported_here():
    beside = {"launching.py": "def launch(kernel, x):\n    return kernel(x.clone())\n"}
    text = program("from launching import launch\nlaunch(build(), torch.ones(64, 256).npu())")
    assert codes(Example(text, beside=beside)) == ["TL102"]


def test_gpu_code_is_left_alone():
    text = wrapper("return run(x.contiguous())")
    assert codes(text.replace(", is_npu=True", "").replace("alloc_ub", "alloc_shared")) == []
