"""Where an output differs from what the script expects."""

import pytest

from tests.runtime.host.conftest import KERNEL

OUTPUT = "y, expected = negate(4, 64)(x.npu()), -x\n"


@pytest.mark.parametrize(
    "comparison",
    [
        "torch.testing.assert_close(y.cpu(), expected)",
        "torch.testing.assert_close(expected.double(), y.double().cpu(), rtol=0, atol=0.5)",
        "assert torch.allclose(y.cpu().t().contiguous(), expected.t())",
        "assert torch.equal(y.cpu().flatten(), expected.flatten())",
        "assert torch.isclose(y.cpu(), expected).all()",
        "import numpy; numpy.testing.assert_allclose(y.cpu().numpy(), expected.numpy())",
        "assert (y.cpu()[x >= 0] - expected[x >= 0]).abs().max() < 0.1",
    ],
)
def test_any_comparison_is_traced_to_the_store(run, comparison):
    ran = run(f"{OUTPUT}expected[1::2, 8:16] = 1\n{comparison}")
    assert ran.status == 1
    assert f"script.py:{len(ran.text.splitlines())}:" in ran.errors.partition("mismatch: ")[0].splitlines()[-1]
    assert "16 of 256 elements from `Y` of `build` differ" in ran.errors
    assert "Where: rows 1, 3 of 4; columns 8-15 of 64." in ran.errors
    assert "The first is Y[1, 8]: -72 in place of 1." in ran.errors
    assert "Stored by every block and only on Vector core 1." in ran.errors
    assert "script.py:15:13: stored here: T.copy(row, Y[cid * 2 + vid, 0])" in ran.errors


def test_a_slice_is_placed_in_the_whole_output(run):
    ran = run(f"{OUTPUT}torch.testing.assert_close(y[2:].cpu(), x[2:])")
    assert "Where: rows 2-3 of 4; columns all 64." in ran.errors
    assert "Stored by block 1 of 2." in ran.errors


def test_a_tail_is_named(run):
    kernel = (
        KERNEL.replace("height // 2", "2").replace("(width,)", "(64,)").replace("cid * 2 + vid, 0", "vid, cid * 64")
    )
    body = "x = torch.ones(2, 80)\ny = negate(2, 80)(x.npu())\nx[:, 70:] = 5\ntorch.testing.assert_close(y.cpu(), -x)"
    assert "Stored by block 1 of 2 and only in tail tiles." in run(body, kernel=kernel).errors


def test_the_map_is_drawn_on_a_terminal_alone(run):
    body = f"{OUTPUT}expected[1, 60:] = 1\ntorch.testing.assert_close(y.cpu(), expected)"
    assert "Each mark" not in run(body).errors
    shown = run(f"import sys; sys.stderr.isatty = lambda: True\n{body}").errors
    assert f"  0 {'.' * 64}\n  1 {'.' * 60}####\n" in shown


@pytest.mark.parametrize(
    "body",
    [
        "torch.testing.assert_close(y.cpu(), expected)",
        "print((y.cpu() - x).sum())",
        "import pytest\nwith pytest.raises(AssertionError):\n    torch.testing.assert_close(y.cpu(), x)",
        "assert not torch.equal(x, expected)",
    ],
)
def test_nothing_is_said_of_a_script_whose_outputs_pass(passes, body):
    assert "mismatch" not in passes(OUTPUT + body).errors
