from collections.abc import Iterator

from tl_lint.analysis.liveness import next_reader
from tl_lint.targets.operations import OpKind
from tl_lint.targets.toolchain import FORK_ON_PTO

from .._examples import AUTOMATIC
from .._kernels import Kernel, in_kernel, kernels
from .._rule import Report, Rule, Severity

_ON_PTO = f'out_idx=[-1], target="pto", pass_configs={AUTOMATIC}'


def check(kernel: Kernel) -> Iterator[Report]:
    for op in kernel.ops_of(OpKind.TILE):
        source = op.region(op.spec.overwrites_on_pto or "")
        if not source or any(each.buffer.storage is source.buffer.storage for each in op.writes):
            continue
        if kernel.is_followed(source.buffer) and (reader := next_reader(kernel, op, source)):
            yield Report(
                op.site,
                f"On `pto`, `T.{op.name}` overwrites its source `{source.buffer.name}`, and line {reader.site.line} "
                "reads it afterwards. Give the operation a copy.",
                related=((reader.site, f"{source.buffer.name} is read here"),),
            )


RULE = Rule(
    code="TL452",
    name="overwritten-source",
    severity=Severity.ERROR,
    summary="On `pto`, the source of `sigmoid`, `silu` or `pow` is read after the operation has overwritten it",
    reason="""
        The `pto` back end computes these operations in their first source, which holds an intermediate result
        afterwards. `ascendc` leaves the source alone, so the same kernel can pass there.
    """,
    evidence="""
        `TSIGMOID`, `TSILU` and `pow` in `src/tl_templates/pto/common.h` of tilelang-ascend 0.1.4 write to their source.
        Multiplying `sigmoid(x)` by `x` gives wrong values on pto-isa's CPU back end.
    """,
    bad=in_kernel(
        """
        x_ub = T.alloc_ub((32, 128), "float32")
        y_ub = T.alloc_ub((32, 128), "float32")
        T.copy(X[vid * 32, 0], x_ub)
        T.tile.sigmoid(y_ub, x_ub)
        T.tile.mul(y_ub, y_ub, x_ub)
        T.copy(y_ub, Y[vid * 32, 0])
        """,
        options=_ON_PTO,
    ),
    good=in_kernel(
        """
        x_ub = T.alloc_ub((32, 128), "float32")
        y_ub = T.alloc_ub((32, 128), "float32")
        T.copy(X[vid * 32, 0], x_ub)
        T.copy(x_ub, y_ub)
        T.tile.sigmoid(y_ub, y_ub)
        T.tile.mul(y_ub, y_ub, x_ub)
        T.copy(y_ub, Y[vid * 32, 0])
        """,
        options=_ON_PTO,
    ),
    subjects=kernels,
    holds_for=FORK_ON_PTO,
    check=check,
)
