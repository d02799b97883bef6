from collections.abc import Iterator

from tl_lint.analysis.half_sums import half_sums
from tl_lint.targets.fork.revisions import HALF_SUMS_WIDEN
from tl_lint.targets.fork.vector import REPEAT_BYTES
from tl_lint.targets.toolchain import Toolchains

from .._kernels import Kernel, in_kernel, kernels, report_on
from .._rule import Example, Report, Rule, Severity

_LANES = REPEAT_BYTES // 2


def check(kernel: Kernel) -> Iterator[Report]:
    for op, source, extents in half_sums(kernel):
        width = extents[-1]
        if op.arguments["dim"] in (-1, len(extents) - 1) and isinstance(width, int) and width > _LANES:
            yield report_on(
                kernel,
                op.site,
                f"On `ascendc`, a float16 `T.reduce_sum` adds at most {_LANES} elements a row, and the rows of "
                f"`{source.name}` have {width:,}{{arguments}}. Convert the tile to float32 with `T.tile.cast` first.",
            )


def _example(dtype: str) -> Example:
    body = f"""
        x_ub = T.alloc_ub((32, 256), "{dtype}")
        total_ub = T.alloc_ub((32,), "{dtype}")
        T.copy(X[vid * 32, 0], x_ub)
        T.reduce_sum(x_ub, total_ub, dim=-1)
        T.copy(total_ub, Y[vid * 32])
    """
    return in_kernel(body, parameters=f'X: T.Tensor((64, 256), "{dtype}"), Y: T.Tensor((64,), "{dtype}")')


RULE = Rule(
    code="TL333",
    name="half-sum-too-wide",
    severity=Severity.ERROR,
    summary="A float16 `reduce_sum` has rows of more than 128 elements",
    reason="""
        For float16, `ascendc` sums each row in one repeat of an instruction, and a repeat covers 256 bytes. That is
        mended in 0.1.4.post1724; where the version is not known, the finding is a warning.
    """,
    evidence="""
        For rows of 256, tilelang-ascend 0.1.4 generates `reduce_sum_half` with 256 as the mask of `WholeReduceSum`. It
        was not run on a device.
    """,
    bad=_example("float16"),
    good=_example("float32"),
    subjects=kernels,
    holds_for=Toolchains(target="ascendc", mended_in=HALF_SUMS_WIDEN),
    check=check,
    garbles=True,
)
