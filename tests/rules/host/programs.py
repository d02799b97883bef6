"""Host code around one small kernel."""

from textwrap import dedent, indent

from tests.harness import findings
from tl_lint.rules import Example

KERNEL = """\
import tilelang
import tilelang.language as T
import torch
import torch.nn.functional as F


@tilelang.jit(out_idx=[-1])
def build(M=64, N=256, dtype="float32"):
    @T.prim_func
    def main(X: T.Tensor((M, N), dtype), Y: T.Tensor((M, N), dtype)):
        with T.Kernel(M // 2, is_npu=True) as (cid, vid):
            row = T.alloc_ub((N,), dtype)
            T.copy(X[cid * 2 + vid, 0], row)
            T.copy(row, Y[cid * 2 + vid, 0])

    return main


"""


def program(code):
    return KERNEL + dedent(code).strip("\n") + "\n"


def wrapper(body, parameters="x, y"):
    """A wrapper that nothing calls. `run` is the kernel."""
    return program(f"def op({parameters}):\n    run = build()\n" + indent(dedent(body).strip("\n"), "    "))


def operator_test(body, operator=""):
    """`test_op.py` beside `op.py`. `run` is the kernel."""
    header = "import numpy as np\nimport torch\nfrom op import *\n\nrun = build()\n\n\ndef test_op_l0():\n"
    return Example(header + indent(dedent(body).strip("\n"), "    ") + "\n", "test_op.py", {"op.py": program(operator)})


def codes(subject, prefix=("TL10", "TL11")):
    return sorted(finding.code for finding in findings(prefix, subject))
