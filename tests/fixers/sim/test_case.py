"""Recovering the inputs, the reference and the comparison from host code."""

import ast
import re
from textwrap import dedent

import pytest

from tl_lint.fixers import Refusal

from .scripts import MATCH, PLAIN, SCALE, case_of, convert, function, scaled

LAUNCH = "x = torch.randn(8, 64).npu()\ny = scale(8, 64)(x)\n"
RUN = """\
def run(M, N):
    x = torch.randn(M, N).npu()
    torch.testing.assert_close(scale(M, N)(x), x * 2)
    return True
"""


def after_launch(text):
    return convert(scaled(LAUNCH + dedent(text)))


def test_a_plain_script():
    expected = dedent(
        """\
        def run_case():
            M, N = (8, 64)
            kernel = SIMULATED_KERNEL
            x = torch.randn(M, N)
            y = kernel(x)
            verify_close(y.cpu(), torch.as_tensor(as_float32(x) * 2), rtol=0.001, atol=0.0001)"""
    )
    assert function(convert(SCALE + PLAIN), "run_case") == ast.unparse(ast.parse(expected))


@pytest.mark.parametrize(
    "driver",
    [
        "run(8, 64)\nrun(16, 128)",
        "for case in [(8, 64), (16, 128)]:\n    try:\n        run(*case)\n    except Exception:\n        continue",
        "failures = [case for case in [(8, 64), (16, 128)] if not run(*case)]",
        "if __name__ == '__main__':\n    assert all(run(**case) for case in [dict(M=8, N=64), dict(M=16, N=128)])",
        "import pytest\n@pytest.mark.parametrize('M,N', [(8, 64), (16, 128)])\ndef test_it(M, N):\n    run(M, N)",
        "class TestIt:\n    def test_it(self):\n        run(8, 64)\n        run(16, 128)",
        "for M in (7, 8, 16):\n    if M % 2:\n        continue\n    run(M, 64)",
    ],
)
def test_only_the_first_case_is_kept(driver):
    case = case_of(generated := convert(scaled(f"{RUN}{driver}\n")))
    assert generated.notes[0].startswith("kernel: scale(M=8, N=64")
    assert "verify_close(SIMULATED_KERNEL(x), " in case
    assert not re.search(r"\b(16|128|7|for|except|pytest)\b", case)


def test_kernel_chooses_a_later_case():
    other = SCALE[SCALE.index("@tilelang.jit") :].replace("def scale", "def twice")
    text = SCALE + other + RUN + RUN.replace("run", "again").replace("scale", "twice") + "run(8, 64)\nagain(4, 32)\n"
    assert "--kernel chooses twice" in convert(text).notes[0]
    generated = convert(text, kernel="twice")
    assert generated.notes[0].startswith("kernel: twice(M=4, N=32")
    assert function(generated, "run_case") == "def run_case():\n    again(4, 32)"


def test_other_kernels_of_the_case_run_on_the_simulator_too():
    other = SCALE[SCALE.index("@tilelang.jit") :].replace("def scale", "def twice")
    case = case_of(convert(SCALE + other + LAUNCH + "torch.testing.assert_close(twice(8, 64)(y), x * 4)\n"))
    assert "@on_simulator(out_idx=[-1], pass_configs=CONFIGS)\ndef twice(" in case


def test_index_tensors_are_built_as_the_original_builds_them():
    host = """\
        order = torch.zeros(8, dtype=torch.int64, device="npu:0")
        first = order[:4]
        for at in range(4):
            first[at] = at
        unused = torch.ones(1024, 1024)
        x = torch.randn(8, 64, device=f"npu:{0}")[order]
        torch.testing.assert_close(scale(8, 64)(x), x * 2)
        """
    case = function(convert(scaled(host)), "run_case")
    assert "device='cpu')\n    first = order[:4]\n    for at in range(4):\n        first[at] = at" in case
    assert "unused" not in case
    assert "npu" not in case


def test_a_global_of_the_reference_keeps_its_place_in_the_order():
    host = "def gold():\n    return x.cumsum(0)\ntorch.set_default_dtype(torch.float32)\n"
    generated = convert(scaled(f"{host}{LAUNCH}assert torch.equal(y, gold())\n"))
    assert "global x\n    torch.set_default_dtype(torch.float32)\n    x = " in function(generated, "run_case")


def test_a_wrapper_that_pads_is_kept():
    host = """\
        import argparse
        def wrapper(x):
            if x.device.type != "npu":
                raise ValueError("not on the NPU")
            padded = torch.nn.functional.pad(x, (0, 64 - x.shape[1]))
            return scale(*padded.shape)(padded)[:, :width]
        if __name__ == "__main__":
            parser = argparse.ArgumentParser()
            parser.add_argument("--width", type=int, default=60)
            width = parser.parse_args().width
            x = torch.randn(8, width).npu()
            torch.testing.assert_close(wrapper(x), x * 2)
        """
    generated = convert(scaled(host))
    assert "return SIMULATED_KERNEL(padded)[:, :width]" in function(generated, "wrapper")
    assert "\nwidth = parser.parse_args([]).width" in case_of(generated)


@pytest.mark.parametrize(
    ("reference", "numpy"),
    [
        ("expected = torch.sigmoid(x).half().float()", None),
        ("expected = x * torch.sigmoid(x)", "as_float32(x) * (1 / (1 + np.exp(-as_float32(x))))"),
        ("expected = torch.matmul(x, x.T.cpu()) @ x", "as_float32(x) @ as_float32(x).T @ as_float32(x)"),
        ("def gold(a):\n    b = a.float().abs()\n    return (a - b).to(a.dtype)\nexpected = gold(x)", "np.abs("),
        ("expected = (x.half() * 2).float()", None),
        ("expected = torch.softmax(x, dim=1) * 2", None),
        ("soft = torch.softmax(x, dim=1)\nexpected = soft * 2", None),
    ],
)
def test_the_reference_is_numpy_where_that_is_exact(reference, numpy):
    generated = after_launch(f"{reference}\ntorch.testing.assert_close(y, expected)")
    assert ("reference: NumPy" in generated.notes[2]) == bool(numpy)
    assert (numpy or reference.splitlines()[-1]) in case_of(generated)


@pytest.mark.parametrize(
    ("comparison", "written"),
    [
        ("torch.testing.assert_close(r, y, atol=0.5, rtol=0.25)", "verify_close(y, r, rtol=0.25, atol=0.5)"),
        ("torch.testing.assert_close(actual=y, expected=r)", "verify_close(y, r)"),
        ("assert torch.equal(y, r)", "verify_close(y, r, rtol=0, atol=0)"),
        ("assert y.allclose(r, 0.25, 0.5)", "verify_close(y, r, rtol=0.25, atol=0.5)"),
        ("if not torch.allclose(y, r, atol=0.5):\n    print('bad')", "verify_close(y, r, rtol=1e-05, atol=0.5)"),
        ("try:\n    torch.testing.assert_close(y, r)\nexcept AssertionError:\n    pass", "verify_close(y, r)"),
        ("import numpy\nnumpy.testing.assert_allclose(y.numpy(), r.numpy(), 0.25)", "r.numpy(), rtol=0.25, atol=0)"),
        ("worst = (y - r).abs().max().item()\nassert worst < 0.5", "verify_true(worst < 0.5, 'worst < 0.5')"),
        (
            "if (y != r).sum() > 3:\n    raise SystemExit(1)",
            "verify_true(not (y != r).sum() > 3, 'not ((y != r).sum() > 3)')",
        ),
        ("print((y - r).abs().max())", "verify_close(y, r)"),
        ("def fine(a, b):\n    return (a - b).abs().max() < 1\nprint(fine(y, r))", "fine(output, reference), y, r))"),
    ],
)
def test_the_comparison_must_hold(comparison, written):
    generated = after_launch(f"r = x.cumsum(1)\n{comparison}")
    assert function(generated, "run_case").endswith(written)
    assert MATCH in generated.text


@pytest.mark.parametrize(
    "ending",
    [
        "print('Kernel Output Match!')",
        "torch.testing.assert_close(x * 2, x + x)",
        "torch.testing.assert_close(torch.empty_like(y), x)",
        "import torch_npu\ntorch.testing.assert_close(y, torch_npu.npu_swiglu(x))",
    ],
)
def test_without_a_sound_check_the_match_line_is_never_printed(ending):
    generated = after_launch(ending)
    assert generated.notes[2].startswith("warning: no reference")
    assert "output match" not in generated.text.lower()
    assert function(generated, "run_case").endswith("x = torch.randn(8, 64)\n    y = SIMULATED_KERNEL(x)")


@pytest.mark.parametrize(
    "ending",
    [
        "assert y.shape == x.shape and not torch.isnan(y).any()",
        "torch.testing.assert_close(y, y.clone())",
        "assert not torch.equal(y, x)",
        "assert torch.equal(torch.isnan(y), torch.isnan(x))",
    ],
)
def test_a_check_without_a_reference_is_kept_but_proves_no_match(ending):
    generated = after_launch(ending)
    assert generated.notes[2].startswith("warning: no reference")
    assert "output match" not in generated.text.lower()
    assert function(generated, "run_case").endswith("compares=False)")


def test_warm_ups_are_passed_over():
    warm_up = "x = torch.randn(8, 64).npu()\nkernel = scale(8, 64)\nfor _ in range(20):\n    kernel(x)\n"
    case = function(convert(scaled(f"{warm_up}torch.testing.assert_close(kernel(x), x * 2)\n")), "run_case")
    assert "verify_close(kernel(x), " in case
    assert "range" not in case


@pytest.mark.parametrize("request_", ["2", "wide"])
def test_a_case_is_chosen_by_position_or_name(request_):
    text = scaled(f"{RUN}for name, M, N in [('small', 8, 64), ('wide', 4, 256), ('tall', 32, 64)]:\n    run(M, N)\n")
    generated = convert(text, case=request_)
    assert "name, M, N = ('wide', 4, 256)" in function(generated, "run_case").replace("(name, M, N)", "name, M, N")
    assert f'["--case", "{request_}"]' in generated.text
    assert convert(text, case=request_, values={"M": 6}).notes[0].startswith("kernel: scale(M=6, N=256")


@pytest.mark.parametrize(
    ("request_", "missing", "example"),
    [("4", "there is no case 4", "small"), ("WIDER", "no case is called `WIDER`", "wide")],
)
def test_a_missing_case_lists_the_others_by_position(request_, missing, example):
    rows = "run(32, 64)\nfor name, M in [('small', 8), ('wide', 4)]:\n    run(M, 64)\n"
    with pytest.raises(Refusal) as refused:
        convert(scaled(RUN + rows), case=request_)
    assert refused.value.reason == f"{missing}; the script runs 3 cases: 1 (M=32), 2 (small), 3 (wide)"
    assert refused.value.flag == f"--case {example}, or any position from 1 to 3"


def test_inputs_that_need_an_npu_are_replaced():
    generated = convert(scaled("import torch_npu\nx = torch_npu.npu_random(8)\ny = scale(8, 64)(x)\n"))
    assert "small_values((8, 64), torch.float32)" in function(generated, "run_case")
    assert "torch_npu" not in generated.text


def test_the_case_may_be_in_the_test_file_and_names_may_clash():
    test = """\
        import torch as th
        import op
        from helpers import main
        def verify_close(x):
            return main(x).cumsum(0)
        def test_scale():
            x = th.randn(8, 64).npu()
            th.testing.assert_close(op.scale(8, 64)(x), verify_close(x))
        """
    generated = convert(SCALE, {"test_op.py": test, "helpers.py": "FACTOR = 3\ndef main(x):\n    return x * FACTOR\n"})
    assert "verify_close(SIMULATED_KERNEL(x), verify_close_2(x))" in function(generated, "test_scale")
    assert function(generated, "main_2") == "def main_2(x):\n    return x * FACTOR_2"
    assert "FACTOR = 2.0" in generated.text


def test_synchronising_through_another_name():
    generated = after_launch("sync = torch.npu.synchronize\nsync()\ntorch.testing.assert_close(y, x * 2)")
    assert "npu" not in case_of(generated)
    assert MATCH in generated.text


def test_one_call_with_several_sets_of_arguments_is_refused():
    host = "def twice(x):\n    return scale(*x.shape)(x)\nx = torch.randn(8, 64).npu()\n"
    with pytest.raises(Refusal, match="several sets of arguments"):
        convert(scaled(f"{host}assert torch.equal(twice(twice(x).view(4, 128)), (x * 4).view(4, 128))\n"))


def test_a_fallback_for_a_missing_tilelang_is_dropped():
    guarded = "try:\n    import tilelang\n    import tilelang.language as T\nexcept ImportError:\n    T = None\n"
    generated = convert(SCALE.replace("import tilelang\nimport tilelang.language as T\n", guarded) + PLAIN)
    assert "ImportError" not in generated.text


def test_the_environment_is_set_before_the_kernel_is_built():
    generated = convert(scaled(f"import os\nos.environ['TL_PTO_DEBUG'] = '1'\n{PLAIN}"))
    assert "\nos.environ['TL_PTO_DEBUG'] = '1'\n" in case_of(generated)


@pytest.mark.parametrize("value", ["nan", "-inf"])
def test_a_special_constant_of_an_inlined_reference_is_spelled_out(value):
    helper = f"OFFSET = float('{value}')\ndef golden(x):\n    return x + OFFSET\n"
    generated = convert(scaled(helper + PLAIN.replace("x.cpu() * 2", "golden(x.cpu())")))
    assert f"as_float32(x) + float('{value}')" in case_of(generated)


def test_a_faulty_call_that_never_runs_is_no_obstacle():
    assert case_of(convert(scaled(f"def unused():\n    hasattr()\n{PLAIN}"))) == case_of(convert(scaled(PLAIN)))
