"""What `explain` and `--fix` offer in place of work on the NPU."""

import pytest

from tests.harness import findings
from tests.rules.host.cures import CALLS, script
from tests.rules.host.programs import program, wrapper
from tl_lint.base.findings import Safety, Severity
from tl_lint.rules import all_rules
from tl_lint.rules.host import _cures

SAFE, UNSAFE = Safety.SAFE, Safety.UNSAFE


def test_every_cure_is_run():
    assert {cure.title for rule in all_rules() for cure in rule.cures} == {getattr(_cures, n).title for n in CALLS}


@pytest.mark.parametrize("name", CALLS)
def test_a_cure_leaves_nothing_to_report(project, name):
    codes = {rule.code for rule in all_rules() if getattr(_cures, name) in rule.cures}
    assert codes & {each.code for each in findings("TL1", script(name, "before"))}
    assert [each for each in findings("TL", script(name, "after")) if each.severity is not Severity.ADVICE] == []
    assert getattr(_cures, name).after.shown in project.run("explain", min(codes)).output


def test_both_forms_give_the_same_result(project):
    pytest.importorskip("torch")
    for name in CALLS:
        for form in ("before", "after"):
            project.write(f"{name}_{form}.py", script(name, form))
        project.write(f"{name}_odd.py", script(name, "after", rows=5))
    project.write("both.py", "".join(f"import {name}_before, {name}_after, {name}_odd\n" for name in CALLS))
    result = project.spawn("run", "both.py")
    assert result.status == 0, result.output + result.errors


@pytest.mark.parametrize(
    ("before", "after", "safety"),
    [
        ("run(x).contiguous()", "run(x)", SAFE),
        ("torch.zeros(8, device='npu').contiguous()", "torch.zeros(8, device='npu')", SAFE),
        ("torch.zeros_like(x).contiguous()", "torch.zeros_like(x)", UNSAFE),
        ("run(x).view(-1).unsqueeze(0).contiguous()", "run(x).view(-1).unsqueeze(0)", SAFE),
        ("run(x)[:2].contiguous()", "run(x)[:2]", UNSAFE),
        ("x.contiguous()", None, None),
        ("torch.Tensor.contiguous(run(x))", None, None),
        ("torch.Tensor.npu(torch.ones(8, 8)).tril()", None, None),
        ("run(x).t().contiguous()", None, None),
        ("torch.zeros(8, device='npu').half()", "torch.zeros(8, device='npu', dtype=torch.float16)", SAFE),
        ("x.new_ones(8).to(torch.int32)", "x.new_ones(8, dtype=torch.int32)", SAFE),
        ("torch.ones_like(x, dtype=torch.bool).to(x.dtype)", "torch.ones_like(x, dtype=x.dtype)", SAFE),
        ("torch.arange(8, device='npu').float()", "torch.arange(8, device='npu', dtype=torch.float32)", UNSAFE),
        (
            "torch.zeros(\n    8,\n    device='npu',  # 设备 :)\n).half()",
            "torch.zeros(\n    8,\n    device='npu',  # 设备 :)\n    dtype=torch.float16,\n)",
            SAFE,
        ),
        ("x.new_ones(\n    8  # why\n).to(torch.int32)", "x.new_ones(\n    8, dtype=torch.int32  # why\n)", SAFE),
        (
            "torch.ones(\n    (8, 8),\n    device='npu',  # why\n).triu()",
            'torch.ones(\n    (8, 8),\n    device="cpu",  # why\n).triu().npu()',
            UNSAFE,
        ),
        ("x.new_ones(8).half()", None, None),
        ("torch.zeros(8, device='npu').to(run(x).half())", None, None),
        ("torch.ones(8, 8, device=x.device).triu()", "torch.ones(8, 8).triu().to(x.device)", UNSAFE),
        ("torch.ones(8, 8, device='npu').triu() * 2", "(torch.ones(8, 8).triu() * 2).npu()", UNSAFE),
        ("-torch.eye(8, device='npu') + torch.ones(8, device='npu')", "(-torch.eye(8) + torch.ones(8)).npu()", UNSAFE),
        ("torch.ones(8, device='npu') * run(x)", None, None),
        ("torch.ones(8, device='npu') * y", None, None),
        ("torch.ones(8).npu() * 2", None, None),
        ("torch.ones(8, 8).npu().tril()", "torch.ones(8, 8).tril().npu()", SAFE),
        ("torch.arange(8).to(x.device).half()", "torch.arange(8).half().to(x.device)", SAFE),
        ("torch.ones(8).npu().to(x)", None, None),
        ("y.cpu().npu().half()", None, None),
        ("torch.arange(8).npu().index_select(0, y)", None, None),
        ("(run(x)\n    .contiguous()\n    .view(-1))", "(run(x)\n    .view(-1))", SAFE),
        ("(run(x)  # why\n    .contiguous())", None, None),
    ],
)
def test_fixes(project, before, after, safety):
    before, after = (each and each.replace("\n", "\n    ") for each in (before, after))
    text = wrapper("return run(x), HERE").replace("HERE", before)
    found = findings("TL10", text)
    assert {each.fix and each.fix.safety for each in found} == {safety}
    if after:
        project.write("op.py", text)
        assert project.findings("--fix", "--unsafe-fixes", "--select", "TL10") == []
        assert project.read("op.py") == text.replace(before, after)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("out = out.contiguous()\n", ""),
        ("out.contiguous()\n", ""),
        ("out = out.contiguous()  # 连续\n", "# 连续\n"),
        ("if y:\n    out = out.contiguous()\n", "if y:\n    pass\n"),
        ("other = out.contiguous()\nrun(other)\n", "other = out\nrun(other)\n"),
    ],
)
@pytest.mark.parametrize("save", [str.encode, lambda text: text.replace("\n", "\r\n").encode("utf-8-sig")])
def test_no_idle_statement_is_left(project, before, after, save):
    old, new = (save(wrapper(f"out = run(x)\n{each}return out")) for each in (before, after))
    path = project.write("op.py", old)
    project.run("check", "--fix", "--select", "TL101")
    assert path.read_bytes() == new


@pytest.mark.parametrize("change", ["out = out.t()", "out.t_()", "out, _ = out.t(), 0", "out.data = out.t()"])
def test_a_branch_that_is_not_taken_makes_the_removal_unsafe(change):
    body = f"    out = build()(x)\n    if SWAP:\n        {change}\n    return out.contiguous()"
    (found,) = findings("TL101", program(f"SWAP = False\ndef op(x):\n{body}"))
    assert found.fix.safety is UNSAFE


def test_a_tensor_that_requires_grad_gets_no_dtype():
    (found,) = findings("TL103", wrapper("return run(x), torch.zeros(8, device='npu', requires_grad=True).int()"))
    assert not found.fix or found.fix.safety is UNSAFE


@pytest.mark.parametrize(
    ("body", "remedy"),
    [
        ("mask = torch.ones(8, 8, device='npu')\nreturn run(x), mask.triu()", "build it on the CPU and upload it."),
        ("return run(x), run(torch.ones(64, 256).npu() * 2)", "build it on the CPU and upload it."),
        ("return run(x), run(torch.ones(64, 256).npu() * y)", "Move the arithmetic into the kernel."),
        ("return run(x), run(torch.ones(64, 256).npu()) * 2", "Move the arithmetic into the kernel."),
        ("return run(x.t().contiguous())", "Transpose it in the kernel."),
        ("return run(x.view(256, 64).t().contiguous())", "Transpose it in the kernel."),
        ("return run(x.view(2, 32, 256).transpose(0, 1).contiguous())", "Pass the strides to the kernel."),
        ("return run(x.view(64, 512)[:, :256].contiguous())", "Pass the strides to the kernel."),
    ],
)
def test_the_remedy_suits_the_tensor(body, remedy):
    (found,) = findings("TL10", wrapper(body))
    assert found.message.endswith(remedy)
