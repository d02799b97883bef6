"""`--set` reaches the kernel, its inputs and the reference, wherever the size is written."""

import pytest

from tl_lint.fixers import Refusal

from .scripts import SCALE, SHIFT, case_of, convert, function, scaled

CHECK = "torch.testing.assert_close(scale(M, N)(x), x * 2)\n"
USE = f"x = torch.randn(M, N).npu()\n{CHECK}"
WRAPPED = "def wrapper(x):\n    M, N = x.shape\n    return scale(M, N)(x)\n"


@pytest.mark.parametrize(
    "host",
    [
        f"M = 32 * 32\nN = 1024\n{USE}",
        f"M = N = 1024\n{USE}",
        f"SIZE = 1024\nM = SIZE\nN = 1024\n{USE}",
        "for M, N in [(1024, 1024), (1024, 64)]:\n    x = torch.randn(M, N).npu()\n    " + CHECK,
        "import argparse\np = argparse.ArgumentParser()\np.add_argument('--m', type=int, default=1024)\n"
        f"args = p.parse_args()\nM, N = args.m, 1024\n{USE}",
        "import argparse\np = argparse.ArgumentParser()\np.add_argument('--m', type=int, required=True)\n"
        f"args = p.parse_args()\nM, N = args.m, 1024\n{USE}",
        f"import os\nM, N = int(os.environ['ROWS']), 1024\n{USE}",
        f"{WRAPPED}rows = 1024\nx = torch.randn(rows, 1024).npu()\ntorch.testing.assert_close(wrapper(x), x * 2)",
        "x = torch.randn(1024, 1024).npu()\ntorch.testing.assert_close(scale(1024, 1024)(x), x * 2)",
    ],
)
def test_one_size_changes_and_the_other_stays(host):
    generated = convert(scaled(host), values={"M": 6})
    assert "X: T.Tensor((6, 1024), 'float32')" in function(generated, "make_kernel")
    assert "verify_close" in case_of(generated)
    assert any(each in case_of(generated) for each in ("M = 6", "(6, 1024)", "m=6", "SIZE = 6", "rows = 6"))
    assert '# options: ["--set", "M=6"]' in generated.text


def test_a_factory_that_nothing_calls():
    generated = convert(SCALE, values={"M": 4, "N": 32, "dtype": "float16"})
    assert "small_values((4, 32), torch.float16)" in case_of(generated)


def test_a_default_and_a_module_constant():
    generated = convert(scaled("scale(4, 32)"), values={"dtype": "float16", "FACTOR": -0.5})
    assert "dtype = 'float16'" in function(generated, "make_kernel")
    assert "FACTOR = -0.5" in generated.text


def test_a_symbolic_size_and_a_scalar():
    assert "B = 4" in case_of(convert(SHIFT.replace("(2, 3, 64)", "(B, 3, 64)") + "B = 2\n", values={"B": 4}))
    assert "torch.randn(4, 64)" in case_of(convert(SHIFT.replace("(2, 3, 64)", "(6, 64)"), values={"rows": 4}))
    never_launched = SHIFT[: SHIFT.index("def shift(")] + "shift_kernel(64)"
    assert "[small_values((4, 64), torch.float32), 0.5]" in case_of(
        convert(never_launched, values={"rows": 4, "amount": 0.5})
    )


def test_sizes_that_must_change_together():
    text = scaled(f"M, N = 64, 64\nassert M == N\n{USE}")
    assert "T.Tensor((32, 32)" in function(convert(text, values={"M": 32, "N": 32}), "make_kernel")


@pytest.mark.parametrize(
    ("values", "reason"),
    [({"Q": 4}, "nothing named `Q`"), ({"M": "big"}, "not an integer"), ({"M": 1}, "no blocks"), ({"N": 0}, "shape")],
)
def test_values_that_cannot_work_are_refused(values, reason):
    with pytest.raises(Refusal, match=reason):
        convert(scaled(f"M, N = 8, 64\n{USE}"), values=values)


def test_a_value_that_the_script_rejects_is_refused():
    with pytest.raises(Refusal, match="assert M % 4 == 0") as refused:
        convert(scaled(f"M, N = 8, 64\nassert M % 4 == 0\n{USE}"), values={"M": 6})
    assert refused.value.line == 32


def test_a_constant_that_is_none():
    text = SCALE.replace("FACTOR = 2.0", "FACTOR = None").replace("row, FACTOR)", "row, FACTOR or 2.0)")
    assert "FACTOR = 3.0" in convert(f"{text}scale(4, 32)\n", values={"FACTOR": 3.0}).text
