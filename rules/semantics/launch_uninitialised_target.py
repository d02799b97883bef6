from collections.abc import Iterator

from tl_lint.readers.host.arguments import Launches, launches, uninitialised_accumulations
from tl_lint.targets.toolchain import ASCEND

from .._rule import Example, Report, Rule, Severity
from ._launches import reports, what

_KERNEL = """\
import tilelang
import tilelang.language as T
import torch


@tilelang.jit(pass_configs={"tl.ascend_auto_sync": True, "tl.ascend_auto_cv_combine": True})
def column_totals(rows, columns):
    @T.prim_func
    def main(X: T.Tensor((rows, columns), "float32"), Totals: T.Tensor((columns,), "float32")):
        with T.Kernel(rows // 2, is_npu=True) as (cid, vid):
            row = T.alloc_ub((columns,), "float32")
            T.copy(X[cid * 2 + vid, 0], row)
            T.tile.atomic_add(Totals[0], row)

    return main


x = torch.randn(32, 256).npu()
"""


def _launched(allocate: str) -> Example:
    lines = f'totals = torch.{allocate}(256, device="npu")\ncolumn_totals(32, 256)(x, totals)\n'
    return Example(_KERNEL + lines, excerpt=lines)


def check(subject: Launches) -> Iterator[Report]:
    for argument, allocation, addition in uninitialised_accumulations(subject.program):
        message = (
            f"{what(argument)} is uninitialised (line {allocation.site.line}), and the kernel only adds into "
            f"`{argument.parameter.name}`. Allocate it with `torch.zeros`."
        )
        for report in reports(subject, argument, message):
            yield report._replace(related=(*report.related, (addition, "the kernel adds here")))


RULE = Rule(
    code="TL555",
    name="launch-uninitialised-target",
    severity=Severity.ERROR,
    summary="A launch passes uninitialised memory to a kernel that adds into it",
    reason="""
    `T.tile.atomic_add` adds to whatever GM holds, and `torch.empty` leaves there whatever the last owner wrote. Fresh
    memory is often zero, so the first run may well pass. Use `torch.zeros`, or call `zero_()` before the launch. In the
    950 dialect the same goes for a copy under `T.set_atomic`, and for `T.atomic_add`.
    """,
    evidence="""
    In tilelang-ascend 0.1.4, `T.tile.atomic_add` is a copy from UB to GM in atomic-add mode
    (`tl_templates/ascend/common.h`), and the launcher passes a caller's tensor on as it is.
    """,
    bad=_launched("empty"),
    good=_launched("zeros"),
    subjects=launches,
    holds_for=ASCEND,
    check=check,
)
