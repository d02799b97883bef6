import pytest

from tests.harness import by_rule, findings
from tests.rules.host.programs import codes, operator_test, program
from tl_lint.base.findings import Safety, Severity
from tl_lint.rules import Example

CHECK = "\ntorch.testing.assert_close(run(x).cpu(), x.cpu())"
GOLDEN = "def golden(x):\n    return torch.relu(x.float()).contiguous() * 2\n"


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("x = torch.randn(64, 256, device='npu')" + CHECK, "TL120"),
        ("x = torch.empty(64, 256).npu().uniform_()" + CHECK, "TL120"),
        ("x = torch.rand_like(torch.ones(64, 256).npu())" + CHECK, "TL120"),
        ("torch.set_default_device('npu')\nx = torch.randn(64, 256)" + CHECK, "TL120"),
        ("with torch.device('npu'):\n    x = torch.randn(64, 256)" + CHECK, "TL120"),
        ("d = 'npu' if torch.npu.is_available() else 'cpu'\nx = torch.randn(64, 256, device=d)" + CHECK, "TL120"),
        ("x = torch.ones(64, 256).half().npu().float()" + CHECK, "TL121"),
        ("x = torch.ones(64, 256)\ntorch.testing.assert_close(run(x.npu()).half().cpu(), x.half())", "TL121"),
        ("x = torch.randn(256, 64).npu().t().contiguous()" + CHECK, "TL122"),
        ("x = torch.randn(64, 256).npu() * 2 - 1" + CHECK, "TL122"),
        ("x = torch.randn(64, 256).npu()\nx[0, 0] = float('nan')" + CHECK, "TL122"),
        ("x = torch.cat([torch.ones(32, 256).npu()] * 2)" + CHECK, "TL122"),
        ("x = torch.randn(64, 256).npu()\ntorch.testing.assert_close(run(x), golden(x))", "TL123"),
        ("x = torch.randn(64, 256).npu()\nwant = golden(x).cpu()\nassert torch.equal(want, run(x).cpu())", "TL123"),
        ("x = torch.randn(64, 256).npu()\nwant = x.exp() + 1\nassert (run(x) - want).abs().max() < 1", "TL123"),
        (
            "x = torch.ones(64, 256).npu()\nnp.testing.assert_allclose(run(x).cpu().numpy(), (-x).cpu().numpy())",
            "TL123",
        ),
    ],
)
def test_work_on_the_npu(body, expected):
    found = findings("TL12", operator_test(body, GOLDEN))
    assert [(finding.code, finding.severity) for finding in found] == [(expected, Severity.WARNING)]


# Under the rule that each comes nearest to breaking.
ACCEPTED = {
    "TL120": [
        "x = torch.randint(0, 9, (64, 256)).float().to('npu:0')" + CHECK,
        "x = torch.randn(64, 256).npu()" + CHECK,
        "x = torch.randn(64, 256).to('npu')" + CHECK,
        "torch.set_default_device('npu')\nx = torch.randn(64, 256, device='cpu').npu()" + CHECK,
        "torch.set_default_device('npu')\nwith torch.device('cpu'):\n    x = torch.randn(64, 256).npu()" + CHECK,
        "x = torch.from_numpy(np.random.rand(64, 256)).float().npu()" + CHECK,
        "x = torch.empty(64, 256).uniform_().npu()" + CHECK,
        "x = torch.rand_like(torch.ones(64, 256)).npu()" + CHECK,
        "x = torch.ones_like(torch.randn(64, 256).npu())" + CHECK,
        "torch.npu.manual_seed(0)\nx = torch.full((64, 256), 0.5, device='npu')" + CHECK,
        "x = torch.randn(64, 256, device=device_from_settings()).npu()" + CHECK,
        "x = torch.randn_like(torch.ones(64, 256).npu(), device='cpu').npu()" + CHECK,
    ],
    "TL121": [
        "x = torch.ones(64, 256).type(torch.half).npu()" + CHECK,
        "x = torch.ones(64, 256).npu()\nprint(run(x).cpu().double())" + CHECK,
        "x = torch.randn(64, 256).half().to('npu', torch.float32)" + CHECK,
        "x = torch.randn(64, 256).npu().float()" + CHECK,
        "x = torch.randn(64, 256)\ntorch.testing.assert_close(run(x.npu()).cpu().half(), golden(x).half())",
        "x = torch.ones(64, 256).half().float().npu()" + CHECK,
        "x = torch.ones(64, 256, dtype=torch.half).npu().half()" + CHECK,
        "x = torch.ones(64, 256).int().npu().view(torch.float32)" + CHECK,
        "x = torch.zeros(64, 256, device='npu', dtype=torch.float16)" + CHECK,
        "x = torch.ones(64, 256).npu().to('npu:0')" + CHECK,
        "x = torch.ones(64, 256).npu()\nprint(x.to(x.dtype))" + CHECK,
        "x = torch.ones(64, 256).npu()\nprint(run(x).to('cpu', torch.float16))" + CHECK,
    ],
    "TL122": [
        "x = (torch.rand(256, 64) * 2 - 1).t().contiguous().float().npu()" + CHECK,
        "x = torch.randn(64, 256).npu().contiguous()" + CHECK,
        "x = torch.randn(64 * 256).npu().reshape(64, 256)" + CHECK,
        "x = torch.zeros(64, 256, device='npu')" + CHECK,
        "x = torch.empty(64, 256, device='npu').zero_()" + CHECK,
        "x = torch.empty(64, 256, device='npu')\nx.copy_(torch.randn(64, 256))" + CHECK,
    ],
    "TL123": [
        "x = torch.randn(64, 256).npu()\ntorch.testing.assert_close(run(x), golden(x.cpu()).npu())",
        "x = torch.randn(64, 256)\nassert (run(x.npu()).cpu() - golden(x)).abs().max() < 1",
        "x = torch.randn(64, 256).npu()\ntorch.testing.assert_close(run(x), x)",
        "x = torch.randn(64, 256).npu()\ntorch.testing.assert_close(run(x), run(x))",
        "x = torch.randn(64, 256).npu()\nnp.testing.assert_allclose(run(x).cpu().numpy(), np.exp(x.cpu().numpy()))",
    ],
}


@pytest.mark.parametrize(("code", "body"), by_rule(ACCEPTED))
def test_one_copy_in_and_one_out(code, body):
    assert codes(operator_test(body, GOLDEN), "TL12") == [], code


def test_an_operators_main_block_does_not_set_the_tests_default_device():
    main = "if __name__ == '__main__':\n    torch.set_default_device('npu')"
    assert codes(operator_test("x = torch.randn(64, 256).npu()" + CHECK, main), "TL12") == []


def test_outside_the_two_file_layout_it_is_advice():
    (finding,) = findings("TL12", program("build()(torch.randn(64, 256, device='npu'))"))
    assert finding.severity is Severity.ADVICE


def test_data_made_by_another_file_is_reported_at_the_call():
    test = operator_test("x = make()" + CHECK, "def make():\n    return torch.randn(64, 256, device='npu')")
    (finding,) = findings("TL12", test)
    assert (finding.span.line, finding.fix) == (9, None)


SAFE, UNSAFE = Safety.SAFE, Safety.UNSAFE


@pytest.mark.parametrize(
    ("before", "after", "safety"),
    [
        ("torch.ones(8).npu().half()", "torch.ones(8).half().npu()", SAFE),
        ("torch.ones(8).to('npu').to(torch.bfloat16)", "torch.ones(8).to(torch.bfloat16).to('npu')", SAFE),
        ("torch.ones(8).npu().int()", "torch.ones(8).int().npu()", UNSAFE),
        ("torch.arange(8).npu().int()", "torch.arange(8).int().npu()", SAFE),
        ("torch.ones(8, 4).npu().T[1:].contiguous()", "torch.ones(8, 4).T[1:].contiguous().npu()", SAFE),
        ("('数', torch.ones(8).npu().half())", "('数', torch.ones(8).half().npu())", SAFE),
        ("run(x).half().cpu()", "run(x).cpu().half()", SAFE),
        ("torch.randn(8, device='npu')", "torch.randn(8).npu()", UNSAFE),
        ("torch.rand(8, device='npu:1', dtype=torch.half)", "torch.rand(8, dtype=torch.half).to('npu:1')", UNSAFE),
        ("torch.randn_like(x)", 'torch.randn_like(x, device="cpu").npu()', UNSAFE),
        ("torch.randn(8, device='npu').npu()", "torch.randn(8).npu()", UNSAFE),
        ("torch.randn(8, device='npu').to('npu')", "torch.randn(8).to('npu')", UNSAFE),
        ("torch.randn_like(x).npu()", 'torch.randn_like(x, device="cpu").npu()', UNSAFE),
        ("x.half()", None, None),
        ("torch.ones(8, 4).npu().t().half()", None, None),
        ("torch.ones(8).to('npu', torch.half).float()", None, None),
        ("torch.randn(8, device='npu', requires_grad=True)", None, None),
        ("(torch.ones(8)\n    .npu()  # upload\n    .half())", None, None),
    ],
)
def test_fixes(project, before, after, safety):
    test = operator_test(f"x = torch.ones(64, 256).npu()\nprint({before})" + CHECK)
    (finding,) = findings("TL12", test)
    assert (finding.fix and finding.fix.safety) == safety
    if after:
        for name, text in test.files.items():
            project.write(name, text)
        assert project.findings("--fix", "--unsafe-fixes", "--select", "TL12") == []
        assert project.read("test_op.py") == Example(test.text.replace(before, after)).files["kernel.py"]


def test_advice_is_shown_when_selected_and_still_uses_its_suppression(project):
    line = "build()(torch.randn(64, 256, device='npu'))"
    project.write("shown.py", program(line))
    project.write("suppressed.py", program(f"{line}  # tl-lint: ignore[TL120]"))
    assert project.findings("--ignore", "TL6") == []
    assert project.paths("--ignore", "TL6", "--extend-select", "TL120") == ["shown.py"]
