import json
import sys
from textwrap import dedent
from typing import NamedTuple

import pytest

KERNEL = """\
import torch
import tilelang
import tilelang.language as T

AUTO = {tilelang.PassConfigKey.TL_ASCEND_AUTO_SYNC: True, tilelang.PassConfigKey.TL_ASCEND_AUTO_CV_COMBINE: True}


def build(height, width, dtype="float32"):
    @T.prim_func
    def main(X: T.Tensor((height, width), dtype), Y: T.Tensor((height, width), dtype)):
        with T.Kernel(height // 2, is_npu=True) as (cid, vid):
            row = T.alloc_ub((width,), dtype)
            T.copy(X[cid * 2 + vid, 0], row)
            T.tile.mul(row, row, -1.0)
            T.copy(row, Y[cid * 2 + vid, 0])

    return main


negate = tilelang.jit(out_idx=[1], pass_configs=AUTO)(build)
x = torch.arange(4 * 64.0).view(4, 64)
"""


class Ran(NamedTuple):
    status: int
    output: str
    errors: str
    report: dict
    text: str

    def lines(self, entries):
        return [self.text.splitlines()[each["line"] - 1].strip() for each in entries]

    @property
    def found(self):
        """Each finding's code, and the text of its line."""
        findings = self.report["findings"]
        return list(zip([each["code"] for each in findings], self.lines(findings), strict=True))


@pytest.fixture
def run(project):
    """Runs a script that follows `KERNEL`, in this process."""
    pytest.importorskip("torch")

    def run_script(body, *options, kernel=KERNEL, arguments=()):
        text = kernel + dedent(body)
        project.write("script.py", text)
        result = project.run("run", "--report", "report.json", *options, "script.py", *arguments)
        return Ran(result.status, result.output, result.errors, json.loads(project.read("report.json")), text)

    yield run_script
    for name, module in list(sys.modules.items()):
        if str(getattr(module, "__dict__", {}).get("__file__")).startswith(str(project.root)):
            del sys.modules[name]


@pytest.fixture
def passes(run):
    """The same, for a script that must succeed with nothing to report."""

    def run_clean(*arguments, **options):
        ran = run(*arguments, **options)
        assert (ran.status, ran.found) == (0, []), ran.errors
        return ran

    return run_clean
