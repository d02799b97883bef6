"""A live kernel reaches the reader with whatever it closes over."""

import pytest

from tests.runtime.host.conftest import KERNEL

SCRIPT = """
{before}

@tilelang.jit(out_idx=-1, pass_configs=AUTO)
def scale(height, width):
    @T.prim_func
    def main(X: T.Tensor((height, width), "float"), Y: T.Tensor((height, width), "float")):
        with T.Kernel(2, is_npu=True) as (cid, vid):
            row = T.alloc_ub((64,), "float")
            T.copy(X[cid * 2 + vid, 0], row)
            {statement}
            T.copy(row, Y[cid * 2 + vid, 0])

    return main

assert torch.equal(scale(4, 64)(x.npu()).cpu(), 3 * x)
"""


@pytest.mark.parametrize(
    ("before", "factor"),
    [
        ("import numpy; factor = numpy.float32(3)", "factor"),
        ("import math", "math.sqrt(9)"),
        ("table = {torch.float32: [1.0, 3.0]}", "table[x.dtype][-1]"),
        ("import types; settings = types.SimpleNamespace(factor=3.0)", "settings.factor"),
        ("import collections; pair = collections.namedtuple('Pair', 'a b')(1.0, 3.0)", "pair.b * pair[0]"),
        (
            "class S:\n    base = 2.0\n    def more(self, by=1): return self.base + by\ns = S()",
            "s.more()",
        ),
        ("import functools\n@functools.cache\ndef factor(): return 3.0", "factor()"),
        ("def factor(): return float(torch.ones(3).sum())", "factor()"),
        ("from tilelang import DataType", "DataType('int8').bits - 5.0"),
        ("", "tilelang.next_power_of_2(3) - 1.0"),
    ],
)
def test_values_from_outside(passes, before, factor):
    passes(SCRIPT.format(before=before, statement=f"T.tile.mul(row, row, {factor})"))


@pytest.mark.parametrize(
    ("before", "statement"),
    [
        ("@T.macro\ndef triple(tile):\n    T.tile.mul(tile, tile, 3.0)", "triple(row)"),
        ("by = 3.0\n@T.macro(hygienic=False)\ndef triple():\n    T.tile.mul(row, row, by)", "triple()"),
        ("def triple(tile): return T.tile.mul(tile, tile, 3.0)", "triple(row)"),
        ("import helpers", "helpers.triple(row)"),
        ("from tilelang.language import *", "tile.mul(row, row, 3.0)"),
    ],
)
def test_macros_and_helpers(passes, project, before, statement):
    project.write("helpers.py", "import tilelang.language as L\n@L.macro\ndef triple(t):\n    L.tile.mul(t, t, 3.0)\n")
    passes(SCRIPT.format(before=before, statement=statement))


def test_postponed_annotations(passes):
    passes(
        "assert torch.equal(negate(4, 64)(x.npu()).cpu(), -x)", kernel=f"from __future__ import annotations\n{KERNEL}"
    )


def test_symbolic_sizes_workspaces_and_scalars(passes):
    passes("""
        n = T.symbolic("n")

        @T.prim_func
        def main(
            Y: T.Tensor((n // 2 * 2, 64), "float"), X: T.Tensor((n, 64), "float"), by: T.float32,
            workspace: T.Tensor((n + 1,), "int32"),
        ):
            with T.Kernel(n // 2, is_npu=True) as (cid, vid):
                row = T.alloc_ub((64,), "float")
                T.copy(X[cid * 2 + vid, 0], row)
                T.tile.mul(row, row, by)
                T.copy(row, Y[cid * 2 + vid, 0])

        kernel = tilelang.compile(main, [0], [-1], pass_configs=AUTO)
        assert torch.equal(kernel(x.npu(), 2.0).cpu(), 2 * x)
        assert torch.equal(kernel(x[:3].npu(), 0.5).cpu(), x[:2] / 2)
    """)


def test_a_file_as_users_save_it(project, passes):
    text = f"\ufeff# 取反\n{KERNEL}assert torch.equal(negate(4, 64)(x.npu()).cpu(), -x)\n"
    passes("", kernel=text.replace("    ", "\t").replace("\n", "\r\n"))
