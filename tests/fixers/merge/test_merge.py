import ast
import re
import subprocess
import sys
from textwrap import indent

import pytest

from tests.fixers.merge.styles import CHECKER, HEAD, KEPT, OPERATOR, STYLES
from tests.harness import SAMPLES, document_of, findings
from tl_lint.base.findings import Severity
from tl_lint.fixers import Refusal, merge_into_example, regenerate_example
from tl_lint.rules import Example

FOLDERS = sorted([*(SAMPLES / "operators").iterdir(), *(SAMPLES / "merge").iterdir()])


def merged(test, operator=OPERATOR, others=(), **options):
    files = {"test_twice.py": test, **dict(others)}
    return merge_into_example(document_of(Example(operator, "twice.py", files)), **options)


def refusal(test, **options):
    with pytest.raises(Refusal) as caught:
        merged(test, **options)
    return caught.value


def rows(generated):
    (listed,) = (node for node in ast.parse(generated.text).body[-1].body if isinstance(node, ast.Assign))
    return ast.literal_eval(listed.value)


def definitions(text):
    return {node.name: ast.dump(node) for node in ast.parse(text).body if isinstance(node, ast.FunctionDef)}


def section_findings(operator, test, generated):
    name = generated.path.name.removeprefix("example_")
    example = Example(generated.text, generated.path.name, {name: operator, f"test_{name}": test})
    return [each.message for each in findings("TL7", example) if each.severity is not Severity.ADVICE]


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_a_sample_becomes_a_clean_example(folder, tmp_path):
    operator, test = (folder / f"{prefix}{folder.name}.py" for prefix in ("", "test_"))
    generated = merge_into_example(document_of(operator), output=tmp_path / f"example_{folder.name}.py")
    assert generated == merge_into_example(document_of(test), output=generated.path)
    assert definitions(operator.read_text()).items() <= definitions(generated.text).items()
    for banned in ("sys.path", "--level", "COVERAGE_", "L1_CASES", "check_precision", "assert_close", "argparse"):
        assert banned not in generated.text
    assert "noqa" not in generated.text
    generated.path.write_text(generated.text)
    for command in (["check"], ["format", "--check"]):
        ruff = [sys.executable, "-m", "ruff", *command, "--no-cache", generated.path]
        assert subprocess.run(ruff, cwd=tmp_path).returncode == 0
    beside = merge_into_example(document_of(operator))
    assert section_findings(operator.read_text(), test.read_text(), beside) == []


def test_the_guides_own_shape_gives_the_guides_example():
    generated = merge_into_example(document_of(SAMPLES / "operators/softsign/softsign.py"))
    assert rows(generated) == [
        ((512, 1024), "float16", (64, 128), None, "L0"),
        ((256, 512), "float16", (64, 128), (-8, 8), "L1"),
    ]
    in_order = [
        "import tilelang",
        "tilelang.cache.clear_cache()",
        "VEC_NUM = 2  # two vector units share one block",
        'def golden_softsign(x):\n    """Softsign evaluated in float32."""\n',
        'if __name__ == "__main__":\n    torch.manual_seed(0)',
        'f"Testing softsign {level} with shape={shape}, ',
        "kernel = softsign(*shape, *block, dtype=dtype)",
        'print("Init successful!")',
        "torch.npu.synchronize()",
        "ref = golden_softsign(x)",
        "abs_err <= 2**-14 + 2**-9 * ref_cpu[m].abs()",
        "assert ratio >= 0.99 and max_abs <= 0.1",
        'print(f"Test pass! matched_ratio={ratio:.4f} max_abs={max_abs:.3e}")',
        '\n    print("Kernel Output Match!")\n',
    ]
    places = [generated.text.index(part) for part in in_order]
    assert places == sorted(places)


@pytest.mark.parametrize("name", STYLES)
def test_a_style_of_test_merges(name):
    style = STYLES[name]
    generated = merged(style.test)
    notes = "\n".join(generated.notes)
    for note in style.notes:
        assert note in notes
    assert (KEPT in notes) == (KEPT in style.notes)
    assert definitions(generated.text)["twice_kernel"] == definitions(OPERATOR)["twice_kernel"]
    assert section_findings(OPERATOR, style.test, generated) == []
    for banned in ("importlib", "pytest", "unittest", "check_precision", "from twice", "import twice"):
        assert banned not in generated.text


def layered(l0, l1, factory="twice_kernel(shape[0], 16)"):
    return f"""
import torch
from twice import twice_kernel

def run(name, shape, value_range=(-1, 1), tags=()):
    x = torch.empty(shape).uniform_(*value_range)
    assert torch.equal({factory}(x.npu()).cpu(), x * 2), name

def test_twice_l0():
    for case in {l0}:
        run(*case)

def test_twice_l1():
    for case in {l1}:
        run(*case)
"""


ALIGNED = ["D-SHAPE-ALIGNED"]


@pytest.mark.parametrize(
    ("l0", "chosen"),
    [
        ([("small", (16, 64)), ("l0_standard", (32, 64)), ("big", (64, 64))], "l0_standard (its name says"),
        ([("small", (16, 64)), ("big", (64, 64)), ("same", (64, 64))], "big (the largest shape, 4,096 elements)"),
        ([("small", (16, 64)), ("big_nan", (64, 64))], "small (the largest shape, 1,024 elements, leaving out 1"),
        ([("small", (16, 64)), ("zero range", (64, 64), (0, 0)), ("wide", (64, 64), (-6e4, 6e4))], "small"),
        ([("one", (1, 64)), ("column", (128, 1))], "column"),
    ],
)
def test_the_l0_case_follows_the_guide(l0, chosen):
    assert merged(layered(l0, [("b", (16, 64))])).notes[0].startswith(f"L0: {chosen}")


@pytest.mark.parametrize(
    ("l1", "chosen"),
    [
        ([("a", (32, 64)), ("b", (16, 64), (-1, 1), ALIGNED)], "b (the first tagged"),
        ([("a", (33, 64)), ("b", (32, 64))], "b (the first whose shape the block divides)"),
        ([("a", (33, 64)), ("b", (35, 64))], "a (no rule favours another)"),
        ([("a", (16, 64), (-1000, 1000), ALIGNED), ("b", (17, 64))], "b"),
    ],
)
def test_the_l1_case_follows_the_guide(l1, chosen):
    assert merged(layered([("a", (16, 64))], l1)).notes[1].startswith(f"L1: {chosen}")


def test_cases_can_be_chosen_by_name_or_position():
    test = layered([("a", (16, 64)), ("b", (64, 64))], [("c", (32, 64)), ("d", (1, 64))])
    generated = merged(test, l0="a", l1="2")
    assert [row[0] for row in rows(generated)] == [(16, 64), (1, 64)]
    assert '# options: ["--l0", "a", "--l1", "2"]' in generated.text
    example = Example(
        generated.text + "edited = True\n", "example_twice.py", {"twice.py": OPERATOR, "test_twice.py": test}
    )
    assert regenerate_example(document_of(example)).text == generated.text
    refused = refusal(test, l1="e")
    assert "there are 2 cases: c, d" in refused.reason
    assert refused.flag.startswith("--l1")


def test_a_checker_with_other_numbers_keeps_them():
    test = STYLES["and_assign"].test.replace("0.01, 0.98", "0.25, 0.5").replace("2**-16", "3e-7")
    assert "atol, rtol, max_abs_limit, required_ratio = 3e-07, 2**-10, 0.25, 0.5" in merged(test).text


@pytest.mark.parametrize(
    "change",
    [
        ("a, g = actual.cpu().float(), golden.cpu().float()", "a, g = actual.cpu().half(), golden.cpu().half()"),
        ("error = (a - g).abs()", "a[0] = g[0]\n    error = (a - g).abs()"),
        ("error = (a - g).abs()", "error = (a - g).abs().clamp(max=1)"),
        ("rtol * g.abs()", "rtol * g.abs().max()"),
        ("ratio >= needed and", "ratio >= needed or"),
        ("<= limit,", "<= limit and error.mean() < atol,"),
        ("    return ratio", "    if a.std() > g.std():\n        return False, 0, 0\n    return ratio"),
        ("    return ratio", "    assert other_check(a, g)\n    return ratio"),
    ],
)
def test_a_checker_that_differs_from_the_two_gates_is_carried_over(change):
    generated = merged("from elsewhere import other_check\n" + STYLES["and_assign"].test.replace(*change))
    assert "def compare_outputs(" in generated.text
    assert KEPT in "".join(generated.notes)
    assert "Check of" not in "".join(generated.notes)


LOOP = "for rows in (16, 32):\n    x = torch.randn(rows, 64)\n    y = twice(x.npu()).cpu()\n"


@pytest.mark.parametrize(
    ("test", "reason", "line"),
    [
        ("def test_nothing():\n    assert twice\n", "no case runs the operator", 1),
        (LOOP + "    print(y)\n", "nothing here fails", 10),
        (LOOP + "    assert y.shape == x.shape\n", "nothing here fails", 10),
        (LOOP + "    assert not y.isnan().any()\n", "no assertion fails", 10),
        (CHECKER + LOOP + "    assert check_precision(y, x, 'float32')\n", "no assertion fails", 31),
        ("for x in torch.load('cases'):\n    assert torch.equal(twice(x), x)\n", "cases of this loop", 8),
        ("for x in [torch.ones(n) for n in (4, 8)]:\n    assert torch.equal(twice(x), x)\n", "the value of `x`", 9),
        ("def f():\n    return rows\n" + LOOP + "    assert torch.equal(y, x * f())\n", "the global `rows`", 8),
        ("import pytest\n" + LOOP + "    assert y.sum() == pytest.approx(1)\n", "need `pytest`", 12),
    ],
)
def test_what_cannot_be_merged_is_refused_with_its_line(test, reason, line):
    refused = refusal(HEAD + test)
    assert reason in refused.reason
    assert (refused.path.name, refused.line) == ("test_twice.py", line)


def test_a_level_that_cannot_be_read_is_not_replaced_by_the_other():
    assert "cases of this loop" in refusal(layered([("a", (16, 64))], "torch.load('cases')")).reason


def test_the_operator_file_loses_its_test_code_and_keeps_its_settings():
    operator = (
        "# Licence\nimport os\nos.environ['CARD'] = '0'\nimport torch_npu\n"
        + OPERATOR
        + "torch.set_default_device('npu')\ntilelang.disable_cache()\n"
        + "for SCALE in (3,):\n    print(twice(torch.randn(16, 64)))\n"
    )
    text = merged(STYLES["equal"].test, operator).text
    assert text.index("# Licence") < text.index('os.environ["CARD"]') < text.index("import torch_npu")
    assert 'torch.set_default_device("npu")' in text
    assert "disable_cache" not in text
    assert "for SCALE" not in text


def test_kernels_in_a_third_file_come_along():
    kernel, wrapper = OPERATOR.split("def twice(x)")
    generated = merged(STYLES["equal"].test, f"from kernels import *\ndef twice(x){wrapper}", {"kernels.py": kernel})
    assert definitions(generated.text)["twice_kernel"] == definitions(OPERATOR)["twice_kernel"]
    assert '# sources: ["twice.py", "test_twice.py", "kernels.py"]' in generated.text


@pytest.mark.parametrize(
    "guarded",
    [
        "try:\n    import torch_npu\nexcept ImportError:\n    pass\n",
        "try:\n    import numpy\n    HAS_NUMPY = True\nexcept ImportError:\n    HAS_NUMPY = False\n",
        "try:\n    pass\nexcept OSError:\n    pass\n",
    ],
)
def test_an_optional_import_that_no_case_needs_changes_nothing(guarded):
    assert merged(guarded + STYLES["equal"].test).text == merged(STYLES["equal"].test).text


def test_an_optional_import_inside_a_test_moves_to_the_top():
    guarded = "try:\n    import math\n    found = True\nexcept ImportError:\n    math = None\n"
    body = guarded + LOOP + "    assert torch.equal(y, x * math.sqrt(4))\n"
    text = merged(f"{HEAD}def test_twice():\n{indent(body, '    ')}").text
    assert "\nimport math\n" in text
    assert "def golden_twice(x):\n    return x * math.sqrt(4)" in text


def test_a_test_that_guards_its_import_of_torch_merges():
    guarded = "try:\n    import torch\nexcept ImportError:\n    torch = None\n"
    text = merged(STYLES["equal"].test.replace("import torch\n", guarded)).text
    assert "    import torch as torch_2\nexcept ImportError:\n    torch_2 = None\n" in text
    assert "torch_2.randn(" in text


def test_an_operator_named_like_a_builtin_does_not_hide_it_from_the_check():
    test = STYLES["equal"].test.replace("from twice import twice,", "from twice import print as twice,")
    text = merged(test, OPERATOR + "print = twice\n").text
    assert "from builtins import print as print_2" in text
    assert 'print_2("Kernel Output Match!")' in text


@pytest.mark.parametrize(
    ("last", "is_shared"),
    [("assert sum(errors) / len(errors) < 1e-4", True), ("assert len(errors) == 2", False), ("assert 1 < 2", False)],
)
def test_cases_under_one_bound_stay_together(last, is_shared):
    lines = [
        "def test_twice_l0():",
        "    errors = []",
        "    for rows in (16, 32):",
        "        x = torch.randn(rows, 64)",
        "        y = twice(x.npu()).cpu()",
        "        assert torch.allclose(y, golden_twice(x))",
        "        errors.append((y - golden_twice(x)).abs().max().item())",
        f"    {last}",
    ]
    generated = merged(HEAD + "\n".join(lines))
    assert (ast.unparse(ast.parse(last)) in generated.text) == is_shared
    assert len(rows(generated)) == (1 if is_shared else 2)


def with_records(finish):
    record = "from dataclasses import dataclass\n@dataclass\nclass Size:\n    rows: int\n"
    method = f"    def __post_init__(self):\n        {finish}\n" if finish else ""
    loop = LOOP.replace("rows in (16, 32)", "size in [Size(16), Size(32)]").replace("(rows,", "(size.rows,")
    return merged(HEAD + record + method + loop + "    assert torch.equal(y, x * 2)\n").text


@pytest.mark.parametrize("finish", ["", "assert self.rows > 0", "self.count = self.rows * 64"])
def test_each_record_is_a_case_of_its_own(finish):
    assert re.findall(r"Size\(.*?\)", with_records(finish)) == ["Size(rows=16)", "Size(rows=32)"]


@pytest.mark.parametrize("finish", ["self.rows *= 2", "object.__setattr__(self, 'rows', 2 * self.rows)"])
def test_a_record_that_changes_its_fields_is_made_as_the_test_makes_it(finish):
    assert re.findall(r"Size\(.*?\)", with_records(finish)) == ["Size(16)", "Size(32)"]


def test_each_lambda_is_a_case_of_its_own():
    makers = "MAKERS = [lambda: torch.randn(16, 64), lambda: torch.randn(32, 64)]\n"
    test = (
        "def test_twice():\n    for make in MAKERS:\n        x = make()\n        assert torch.equal(twice(x), x * 2)\n"
    )
    assert re.findall(r"lambda: torch.randn\((\d+)", merged(HEAD + makers + test).text) == ["16", "32"]


def test_a_starred_pattern_is_renamed_with_its_uses():
    matching = "match [rows, 64]:\n        case [*shape]:\n            x = torch.randn(shape)"
    test = LOOP.replace("x = torch.randn(rows, 64)", matching) + "    assert torch.equal(y, x * 2)\n"
    assert "case [*shape]:\n                x = torch.randn(shape)" in merged(HEAD + test).text


def test_what_the_operator_does_on_import_is_kept():
    test = f"{HEAD}def test_l0():\n    x = torch.randn(16, 64).npu()\n    torch.testing.assert_close(twice(x), x + x)\n"
    operator = f"{OPERATOR}\nif __name__ == '__main__':\n    SCALE = 3\nelse:\n    SCALE = 4\n"
    assert re.findall(r"SCALE = (\d)", merged(test, operator).text) == ["2", "4"]
