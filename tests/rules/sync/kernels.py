"""Kernels for the sync tests. A body may hold several statements on a line, and marks expected findings `# !`."""

from textwrap import dedent, indent

from tests.harness import findings
from tl_lint.base.findings import Severity

SYNC = "tl.ascend_auto_sync"
COMBINE = "tl.ascend_auto_cv_combine"
CV_SYNC = "tl.ascend_auto_cross_core_sync"

PROGRAM = """\
import tilelang
import tilelang.language as T

@T.macro
def handshake(src, dst, event=0):
    T.set_flag(src, dst, event)
    T.wait_flag(src, dst, event)

@tilelang.jit(out_idx=[3], workspace_idx=[4, 5], {options})
def build(trips=16):
    rows = T.symbolic("rows")

    @T.prim_func
    def main(
        X: T.Tensor((4096, 64), "float32"),
        A: T.Tensor((4096, 64), "float16"),
        Index: T.Tensor((rows,), "int32"),
        Y: T.Tensor((4096, 64), "float32"),
        workspace: T.Tensor((4096, 64), "float32"),
        scratch: T.Tensor((4096, 64), "float32"),
    ):
        with T.Kernel(1, is_npu=True) as (cid, vid):
            x = T.alloc_ub((32, 64), "float32")
            y = T.alloc_ub((32, 64), "float32")
            slots = T.alloc_ub((2, 32, 64), "float32")
            a = T.alloc_L1((64, 64), "float16")
            b = T.alloc_L1((64, 64), "float16")
            acc = T.alloc_L0C((64, 64), "float32")
{body}

    return main

build()
"""


def program(body, *keys, scope=None, options=""):
    body = dedent(body).strip("\n")
    if scope:
        body = f'with T.Scope("{scope}"):\n{indent(body, "    ")}'
    options = options or f"pass_configs={dict.fromkeys(keys, True)}"
    return PROGRAM.format(options=options, body=indent(body, " " * 12))


def assert_marked_lines(code, text):
    """The rule reports by default on the lines marked `# !`, and on no other."""
    marked = [number for number, line in enumerate(text.splitlines(), 1) if line.endswith("# !")]
    reported = [each for each in findings(code, text) if each.severity is not Severity.ADVICE]
    assert [each.span.line for each in reported] == marked, reported
