"""Launches a kernel that is given as the text of its body."""

from textwrap import dedent, indent
from types import SimpleNamespace

import numpy as np

from tests.harness import document_of
from tl_lint.ir.symbolic import substitute
from tl_lint.readers.subjects import kernels
from tl_lint.runtime.execution.launch import execute
from tl_lint.runtime.execution.results import Options
from tl_lint.runtime.operations.dtypes import numpy_dtype

SYNC = ("auto_sync",)
COMBINED = (*SYNC, "auto_cv_combine")
AUTOMATIC = (*COMBINED, "auto_cross_core_sync")
_TEXT = """import tilelang, tilelang.language as T
@tilelang.jit(out_idx={outputs}, workspace_idx={workspaces}, pass_configs={passes}, target={target!r})
def build():
    n = T.symbolic("n")
    @T.prim_func
    def main({parameters}):
        with T.Kernel({blocks}, is_npu=True{threads}) as {ids}:
{body}
    return main
build()
"""
_LINES_BEFORE = 7


def tensor(*shape, dtype="float32"):
    return f"T.Tensor({shape}, {dtype!r})".replace("'n'", "n")


def read(body, blocks=1, passes=SYNC, threads=None, outputs=("Y",), target="ascendc", **parameters):
    parameters = parameters or {"X": tensor(16, 64), "Y": tensor(16, 64)}
    text = _TEXT.format(
        outputs=[at for at, name in enumerate(parameters) if name in outputs],
        workspaces=[at for at, name in enumerate(parameters) if name in ("workspace", "scratch")],
        passes={f"tl.ascend_{name}": True for name in passes},
        parameters=", ".join(f"{name}: {annotation}" for name, annotation in parameters.items()),
        blocks=blocks,
        target=target,
        threads=f", threads={threads}" if threads else "",
        ids="cid" if threads else "(cid, vid)",
        body=indent(dedent(body).strip("\n"), " " * 12),
    )
    (kernel,) = kernels(document_of(text))
    return kernel


def launch(kernel, given=None, n=None, **options):
    """Inputs hold small whole numbers, so that sums are exact. Lines count from the body's first."""
    random, values = np.random.default_rng(0), dict(given or {})
    for buffer in kernel.tensors:
        shape = [substitute(each, dict.fromkeys(getattr(each, "variables", ()), n)) for each in buffer.shape]
        data = values.get(buffer.name, 0 if buffer.position in kernel.outputs else random.integers(-8, 9, shape))
        values[buffer.name] = np.broadcast_to(data, shape).astype(numpy_dtype(buffer.dtype), order="C")
    outcome = execute(kernel, [values[each.name] for each in kernel.parameters], {"n": n}, None, Options(**options))
    found = [(fault.code, line_of(fault.site)) for fault in outcome.faults]
    return SimpleNamespace(**values, found=found, **outcome._asdict())


def run(body, given=None, n=None, **shape):
    return launch(read(body, **shape), given, n)


def line_of(site):
    return site.line - _LINES_BEFORE


def file_line(line):
    return line + _LINES_BEFORE
