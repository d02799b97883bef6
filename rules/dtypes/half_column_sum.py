from collections.abc import Iterator

from tl_lint.analysis.half_sums import half_sums
from tl_lint.targets.fork.revisions import HALF_SUMS_WIDEN
from tl_lint.targets.toolchain import Toolchains

from .._kernels import Kernel, in_kernel, kernels
from .._rule import Example, Report, Rule, Severity
from ._reports import with_dtype_arguments


def check(kernel: Kernel) -> Iterator[Report]:
    for op, source, extents in half_sums(kernel):
        if len(extents) > 1 and 1 not in extents[-2:] and op.arguments["dim"] in (0, -2):
            message = (
                f"On `ascendc`, a float16 `T.reduce_sum` down the columns of `{source.name}` adds neighbours in a row "
                "instead. Convert the tile to float32 with `T.tile.cast` first."
            )
            yield with_dtype_arguments(kernel, Report(op.site, message), "float16")


def _example(dtype: str) -> Example:
    body = f"""
        x_ub = T.alloc_ub((32, 64), "{dtype}")
        total_ub = T.alloc_ub((64,), "{dtype}")
        T.copy(X[0, vid * 64], x_ub)
        T.reduce_sum(x_ub, total_ub, dim=0)
        T.copy(total_ub, Y[vid * 64])
    """
    return in_kernel(body, parameters=f'X: T.Tensor((32, 128), "{dtype}"), Y: T.Tensor((128,), "{dtype}")')


RULE = Rule(
    code="TL330",
    name="half-column-sum",
    severity=Severity.ERROR,
    summary="A float16 `reduce_sum` along dimension 0 sums rows",
    reason="""
        For float16, `ascendc` uses one instruction that adds consecutive elements, whatever the dimension. That is
        mended in 0.1.4.post1724; where the version is not known, the finding is a warning.
    """,
    evidence="""
        tilelang-ascend 0.1.4 generates `reduce_sum_half`, which is `WholeReduceSum` with the two extents exchanged
        (`src/target/codegen_ascend.cc`). Upstream's issue 1683 reports the wrong sums on a device.
    """,
    bad=_example("float16"),
    good=_example("float32"),
    subjects=kernels,
    holds_for=Toolchains(target="ascendc", mended_in=HALF_SUMS_WIDEN),
    check=check,
    garbles=True,
)
