from collections.abc import Iterator

from tl_lint.analysis.regions import indexed_regions, shape_text
from tl_lint.targets.toolchain import FORK_AND_950

from .._kernels import Kernel, in_kernel, is_compiled, kernels
from .._rule import Report, Rule, Severity


def check(kernel: Kernel) -> Iterator[Report]:
    for op, region in kernel.analysis(indexed_regions):
        shape, given = region.buffer.shape, len(region.starts)
        if shape and given != len(shape) and is_compiled(kernel, op.context):
            advice = "Write `:` for each dimension that is taken whole." if given < len(shape) else "Drop the rest."
            yield Report(
                region.site if region.site.source is op.site.source else op.site,
                f"`{region.buffer.name}` is {shape_text(shape)}, so its index needs {len(shape)} "
                f"{'part' if len(shape) == 1 else 'parts'}, not {given}. {advice}",
            )


RULE = Rule(
    code="TL421",
    name="wrong-index-count",
    severity=Severity.ERROR,
    summary="A buffer has more or fewer indexes than dimensions",
    reason="""
        Unlike a NumPy array, a buffer takes one index or slice for every dimension. `tile[i]` is not a row.
    """,
    evidence="""
        The parser of tilelang-ascend 0.1.4 rejects the kernel.
    """,
    bad=in_kernel(
        """
        row_ub = T.alloc_ub((128,), "float32")
        T.copy(X[vid], row_ub)
        T.copy(row_ub, Y[vid, :])
        """,
    ),
    good=in_kernel(
        """
        row_ub = T.alloc_ub((128,), "float32")
        T.copy(X[vid, :], row_ub)
        T.copy(row_ub, Y[vid, :])
        """,
    ),
    subjects=kernels,
    holds_for=FORK_AND_950,
    check=check,
)
