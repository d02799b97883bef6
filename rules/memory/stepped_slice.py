from collections.abc import Iterator

from tl_lint.targets.operations import OpKind
from tl_lint.targets.toolchain import FORK_AND_950

from .._kernels import Kernel, in_kernel, is_compiled, kernels
from .._rule import Example, Report, Rule, Severity


def check(kernel: Kernel) -> Iterator[Report]:
    for op in kernel.ops_by_kind[OpKind.COPY]:
        for parameter, region in (("src", op.source), ("dst", op.target)):
            if not region or not region.steps or not is_compiled(kernel, op.context):
                continue
            for axis, (step, extent) in enumerate(zip(region.steps, region.extents or (), strict=False)):
                if isinstance(step, int) and step != 1 and extent != 1:
                    what = f"the step of {step} in this slice of `{region.buffer.name}`"
                    message = (
                        f"`T.copy` ignores {what}. Copy whole rows, and pick the elements in UB with `T.tile.gather`."
                        if axis == len(region.steps) - 1 and not kernel.toolchain.is_950
                        else f"The parser refuses {what}. Copy row by row, or give the tensor a dimension for the step."
                    )
                    yield Report(op.site_of(parameter), message)
                    break


def _example(load: str) -> Example:
    body = f'x_ub = T.alloc_ub((64,), "float32")\n{load}\nT.copy(x_ub, Y[vid, :])'
    return in_kernel(body, parameters='X: T.Tensor((2, 128), "float32"), Y: T.Tensor((2, 64), "float32")')


RULE = Rule(
    code="TL453",
    name="stepped-slice",
    severity=Severity.ERROR,
    summary="A slice in `T.copy` has a step",
    reason="""
        A slice with a step becomes a vector of indexes. In the last dimension `T.copy` keeps only its start, and moves
        neighbouring elements. In any other, the parser refuses it.
    """,
    evidence="""
        `Buffer.__getitem__` in the TVM of tilelang-ascend 0.1.4 makes the slice a `Ramp`, and the copy that is
        generated has no stride for it.
    """,
    bad=_example("T.copy(X[vid, 0:128:2], x_ub)"),
    good=_example(
        'row_ub = T.alloc_ub((128,), "float32")\nT.copy(X[vid, :], row_ub)\nT.tile.gather_mask(x_ub, row_ub, "P0101")'
    ),
    subjects=kernels,
    holds_for=FORK_AND_950,
    check=check,
)
