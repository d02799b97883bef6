"""Short kernels, written on a line or two. `;` starts a line, and each leading `>` indents it."""

from tests.harness import document_of, findings
from tl_lint.readers.subjects import kernels

AUTOMATIC = '"tl.ascend_auto_sync": True, "tl.ascend_auto_cv_combine": True'
PLANNED = f'out_idx=[-1], pass_configs={{{AUTOMATIC}, "tl.ascend_memory_planning": True}}'
ON_PTO = f'out_idx=[-1], target="pto", pass_configs={{{AUTOMATIC}}}'
TWO_THREADS = {"launch": "1, threads=2", "ids": "cid"}

_PROGRAM = """\
import tilelang
import tilelang.language as T

N = T.symbolic("N")


def ub(*shape, dtype="float32"):
    return T.alloc_ub(shape, dtype)


def l1(*shape, dtype="float16"):
    return T.alloc_L1(shape, dtype)


{decorators}
@tilelang.jit({options})
def build({arguments}):
{prelude}

    @T.prim_func
    def main(X: T.Tensor({x}, "{dtype}"), {more}Y: T.Tensor({y}, "float32")):
        with T.Kernel({launch}, is_npu=True) as {ids}:
{body}

    return main


{call}
"""


def _lines(text, depth):
    lines = [line.strip() for line in text.split(";")]
    return "\n".join("    " * (depth + len(line) - len(line.lstrip(">"))) + line.lstrip("> ") for line in lines)


def program(body, prelude="pass", **parts):
    defaults = {
        "decorators": "",
        "options": f"out_idx=[-1], pass_configs={{{AUTOMATIC}}}",
        "arguments": "",
        "x": (64, 128),
        "y": parts.get("x", (64, 128)),
        "dtype": "float32",
        "more": "",
        "launch": 1,
        "ids": "(cid, vid)",
        "call": "kernel = build()",
    }
    return _PROGRAM.format(**defaults | parts, body=_lines(body, 3), prelude=_lines(prelude, 1))


def kernel_of(body, **parts):
    return kernels(document_of(program(body, **parts)))[0]


def check_case(code, expected, body, parts=None):
    """`expected` is a part of the one message, after "warning: " for a warning. None is silence."""
    text = program(body, **parts or {})
    assert all(kernel.complete for kernel in kernels(document_of(text))) or "mystery" in body
    found = [f"{finding.severity.value}: {finding.message}" for finding in findings(code, text)]
    if expected is None:
        assert found == []
    else:
        assert len(found) == 1, found
        assert expected in found[0]
