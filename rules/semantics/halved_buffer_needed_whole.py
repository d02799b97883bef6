from collections.abc import Iterator

from tl_lint.analysis.lowering.halving_faults import needed_whole

from .._kernels import Kernel, in_kernel, kernels
from .._rule import Example, Report, Rule, Severity


def check(kernel: Kernel) -> Iterator[Report]:
    for buffer, op in needed_whole(kernel).items():
        share = "another row in" if (buffer.static_shape or (0,))[0] == 1 else "its own half of"
        yield Report(
            buffer.site,
            f"`threads=2` gives each Vector core {share} `{buffer.name}`, but at line {op.site.line} both "
            "need the same whole one. Pass `threads=1`, or leave `threads` out and split the rows by `vid`.",
            related=((op.site, "all of it is needed here"),),
        )


def _example(threads: int) -> Example:
    body = f"""
        # in T.Kernel(1, threads={threads}, is_npu=True)
        x_ub = T.alloc_ub((64, 128), "float32")
        bias_ub = T.alloc_ub((128,), "float32")
        T.copy(X, x_ub)
        T.copy(Bias, bias_ub)
        for i, j in T.Parallel(64, 128):
            x_ub[i, j] = x_ub[i, j] + bias_ub[j]
        T.copy(x_ub, Y)
    """
    tile = 'T.Tensor((64, 128), "float32")'
    parameters = f'X: {tile}, Bias: T.Tensor((128,), "float32"), Y: {tile}'
    return in_kernel(body, parameters=parameters, launch=f"1, threads={threads}", ids="cid")


RULE = Rule(
    code="TL544",
    name="halved-buffer-needed-whole",
    severity=Severity.ERROR,
    summary="Under `threads=2`, a buffer that both Vector cores need whole is split between them",
    reason="""
        With `threads=2` the compiler halves the first dimension of every UB buffer, and moves each core's copies on by
        its half. That suits a tile of rows. A bias, a scale or a column sum runs along the columns, and is halved too.
    """,
    evidence="""
        The source that tilelang-ascend 0.1.4 generates loads `Bias[vid * 64]` into 64 elements, for rows of 128
        (`src/transform/ascend_vid_reduction.cc`). A buffer of one row keeps its size, and core 1 loads the next row.
    """,
    bad=_example(2),
    good=_example(1),
    subjects=kernels,
    check=check,
)
