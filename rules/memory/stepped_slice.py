from collections.abc import Iterator

from tl_lint.targets.operations import OpKind

from .._kernels import Kernel, in_kernel, is_compiled, kernels
from .._rule import Example, Report, Rule, Severity


def check(kernel: Kernel) -> Iterator[Report]:
    for op in kernel.ops_by_kind[OpKind.COPY]:
        for parameter, region in (("src", op.source), ("dst", op.target)):
            if not region or not region.steps or not is_compiled(kernel, op.context):
                continue
            axes = zip(region.steps, region.extents or (), strict=False)
            if steps := [step for step, extent in axes if isinstance(step, int) and step != 1 and extent != 1]:
                yield Report(
                    op.site_of(parameter),
                    f"`T.copy` ignores the step of {steps[0]} in this slice of `{region.buffer.name}`. Copy row by "
                    "row, give the tensor a dimension for the step, or pick the elements in UB with `T.tile.gather`.",
                )


def _example(load: str) -> Example:
    body = f'x_ub = T.alloc_ub((16, 128), "float32")\n{load}\nT.copy(x_ub, Y[vid * 16, 0])'
    return in_kernel(body, parameters='X: T.Tensor((64, 128), "float32"), Y: T.Tensor((32, 128), "float32")')


RULE = Rule(
    code="TL453",
    name="stepped-slice",
    severity=Severity.ERROR,
    summary="A slice in `T.copy` has a step, which is ignored",
    reason="The parser keeps a slice's start and stop and drops its step, so the copy moves neighbouring elements.",
    evidence="For `X[0:32:2, :]`, tilelang-ascend 0.1.4 generates a copy of consecutive rows, with no message.",
    bad=_example("T.copy(X[vid * 32 : vid * 32 + 32 : 2, :], x_ub)"),
    good=_example("for row in T.serial(16):\n    T.copy(X[vid * 32 + row * 2, :], x_ub[row, :])"),
    subjects=kernels,
    check=check,
)
