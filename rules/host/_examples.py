"""Builds whole programs around the few lines that a host rule's example is about."""

from .._rule import BODY, Example

IMPORTS = """\
import tilelang
import tilelang.language as T
import torch
"""
OPERATOR = f"""\
{IMPORTS}
PASS_CONFIGS = {{"tl.ascend_auto_sync": True, "tl.ascend_auto_cv_combine": True}}


@tilelang.jit(out_idx=[1], pass_configs=PASS_CONFIGS)
def negate(rows, columns, dtype="float32"):
    @T.prim_func
    def main(X: T.Tensor((rows, columns), dtype), Y: T.Tensor((rows, columns), dtype)):  # type: ignore
        with T.Kernel(rows // 2, is_npu=True) as (cid, vid):
            row = T.alloc_ub((columns,), dtype)
            T.copy(X[cid * 2 + vid, 0], row)
            T.tile.mul(row, row, -1.0)
            T.copy(row, Y[cid * 2 + vid, 0])

    return main
"""


def beside_kernel(code: str) -> Example:
    """`code` follows `negate(rows, columns, dtype="float32")`, whose kernel takes one matrix and returns another."""
    return Example(code, excerpt=code, frame=f"{OPERATOR}\n\n{BODY}\n")


def in_test(body: str) -> Example:
    """`body` is a test in `test_negate.py`, beside `negate.py`."""
    frame = f"import torch\nfrom negate import negate\n\n\ndef test_negate_l0():\n    {BODY}\n"
    return Example(body, "test_negate.py", {"negate.py": OPERATOR}, body, frame)
