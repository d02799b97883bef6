"""Whole scripts for the Ascend 950: eager calls, the host stub's checks, and the stand-ins."""

import pytest

from tests.fixers.merge.test_merge import merged

EAGER = """\
import torch
import tilelang
from tilelang.ascend import language as T

DTYPE = T.float32


@tilelang.jit(pass_configs={tilelang.PassConfigKey.TL_ENABLE_FAST_MATH: True})
def scale(x, factor, cores: int = 2):
    rows = T.dynamic("rows")
    width, pitch = T.const("width, pitch")
    x: T.StridedTensor((rows, width), (pitch, 1), DTYPE)
    factor: T.float32
    y = T.empty((rows, width), DTYPE)
    with T.Kernel(cores) as core:
        row = T.alloc_shared((width,), DTYPE)
        for i in T.Persistent([rows], cores, core):
            T.copy(x[i, :], row)
            with T.SimtVF(threads=32):
                for j in T.Parallel(width):
                    row[j] = row[j] * factor
            T.copy(row, y[i, :])
    return y


x = torch.randn(6, 64).npu()
"""
LAZY = """\
import torch
import tilelang
import tilelang.ascend.language as T


@T.prim_func
def main(X: T.Tensor((4, 64), "float32"), Y: T.Tensor((4, 64), torch.float32)):
    with T.Kernel(4) as core:
        row = T.alloc_shared((64,), "float32")
        T.copy(X[core, :], row)
        T.copy(row, Y[core, :])


kernel = tilelang.compile(main, out_idx=-1)
x = torch.randn(4, 64).npu()
"""


def test_an_eager_call_follows_its_arguments(passes):
    ran = passes(
        """
        for part, factor in [(x, 2.0), (x, 3.0), (x[:3], 2.0), (x[:, 8:40], 2.0), (x[::2, :32], -1.0)]:
            torch.testing.assert_close(scale(part, factor), part * factor)
        torch.testing.assert_close(scale(factor=2.0, cores=3, x=x), x * 2)
        torch.testing.assert_close(scale.compile(width=64, pitch=64)(x, 4.0), x * 4)
        assert DTYPE == "float32" and f"{DTYPE}" == "float32" and DTYPE.bits == 32 and T.dtype(x.dtype) == DTYPE
        """,
        kernel=EAGER,
    )
    assert ran.report["launches"] == 7


def test_a_tuned_eager_call_is_launched(passes):
    tuned = EAGER.replace("@tilelang.jit", '@tilelang.autotune(configs=[{"cores": 3}, {"cores": 4}])\n@tilelang.jit')
    assert passes("torch.testing.assert_close(scale(x, 2.0), x * 2)", kernel=tuned).report["launches"] == 1


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        ("x[:3]", "dimension 0 of `X` must be 4, and is 3"),
        ("x.view(-1)", "`X` must have 2 dimensions, and has 1"),
        ("torch.randn(4, 128).npu()[:, :64]", "stride 0 of `X` must be 64, and is 128"),
        ("x.half()", "`X` must be torch.float32, and is torch.float16"),
        ("x.cpu()", "`X` must be on the NPU"),
        ("x, x", "takes 1 argument but gets 2"),
    ],
)
def test_the_host_stub_refuses_a_tensor_that_is_not_as_declared(run, arguments, error):
    ran = run(f"kernel({arguments})", kernel=LAZY)
    assert (ran.status, ran.report["launches"]) == (1, 0)
    assert error in ran.errors


def test_what_is_not_modelled_gives_status_3_even_if_it_is_caught(run):
    kernel = EAGER.replace("row[j] * factor", "T.rng_rand_float()")
    ran = run("try:\n    scale(x, 2.0)\nexcept Exception:\n    pass", kernel=kernel)
    assert (ran.status, ran.lines(ran.report["unsupported"])) == (3, ["row[j] = T.rng_rand_float()"])


def test_a_merged_example_runs(passes):
    test = """
        import pytest
        import torch
        from twice import scale

        @pytest.mark.parametrize("width", [64, 96])
        def test_scale(width):
            x = torch.randn(6, width).npu()
            torch.testing.assert_close(scale(x, 2.0), x * 2, rtol=1e-4, atol=1e-4)
    """
    example = merged(test, operator=EAGER[: EAGER.rindex("x = ")])
    assert passes("", kernel=example.text).report["launches"] == 2
