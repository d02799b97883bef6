"""What `explain` and `--fix` offer in place of work on the NPU."""

import pytest

from tests.harness import findings
from tests.rules.host.programs import wrapper
from tl_lint.base.findings import Safety, Severity
from tl_lint.rules import all_rules
from tl_lint.rules.host import _cures

SAFE, UNSAFE = Safety.SAFE, Safety.UNSAFE
# The operator's arguments, and what it must return for them.
CALLS = {
    "TRANSPOSE": ("torch.randn(4, 3, 64),", "-x.transpose(0, 1)"),
    "CAST": ("torch.randn(4, 64).half(),", "-x.float()"),
    "PAD": ("torch.randn(4, 50), 64", "-torch.nn.functional.pad(x, (0, 14))"),
    "CROP": ("torch.randn(4, 64), 50", "-x[:, :50]"),
    "JOIN": ("torch.randn(4, 64), torch.randn(4, 64)", "-torch.cat(arguments, 1)"),
}
CHECK = """
arguments = {}
x = arguments[0]
result = negate_op(*[each.npu() if torch.is_tensor(each) else each for each in arguments])
torch.testing.assert_close(result.cpu(), {}, rtol=0, atol=0)
"""


def script(name, form):
    return getattr(getattr(_cures, name), form).text + CHECK.format(*CALLS[name])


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
    project.write("both.py", "".join(f"import {name}_before, {name}_after\n" for name in CALLS))
    result = project.spawn("run", "both.py")
    assert result.status == 0, result.output + result.errors


@pytest.mark.parametrize(
    ("before", "after", "safety"),
    [
        ("run(x).contiguous()", "run(x)", SAFE),
        ("torch.zeros(8, device='npu').contiguous()", "torch.zeros(8, device='npu')", SAFE),
        ("torch.zeros_like(x).contiguous()", "torch.zeros_like(x)", UNSAFE),
        ("x.contiguous()", None, None),
        ("run(x).t().contiguous()", None, None),
        ("torch.zeros(8, device='npu').half()", "torch.zeros(8, device='npu', dtype=torch.float16)", SAFE),
        ("x.new_ones(8).to(torch.int32)", "x.new_ones(8, dtype=torch.int32)", SAFE),
        ("torch.ones_like(x, dtype=torch.bool).to(x.dtype)", "torch.ones_like(x, dtype=x.dtype)", SAFE),
        ("torch.arange(8, device='npu').float()", "torch.arange(8, device='npu', dtype=torch.float32)", UNSAFE),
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
