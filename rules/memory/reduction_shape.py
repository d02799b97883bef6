from __future__ import annotations

from collections.abc import Iterator

from tl_lint.analysis.regions import shape_text
from tl_lint.ir.buffers import Form, Region
from tl_lint.ir.symbolic import Index
from tl_lint.targets.operations import OpKind
from tl_lint.targets.toolchain import FORK_AND_950

from .._kernels import Kernel, Op, in_kernel, is_compiled, kernel_variants, report_on, unless_tuned_away
from .._rule import Report, Rule, Severity

_DIMS = {1: (0, -1), 2: (0, 1, -1, -2), 3: (0, 1, -1, -2)}


def check(kernel: Kernel) -> Iterator[Report]:
    for op in kernel.ops_of(OpKind.REDUCE):
        source, out, dim = op.region("buffer"), op.region("out"), op.arguments["dim"]
        if (
            not source
            or not source.extents
            or not out
            or not isinstance(dim, int)
            or not is_compiled(kernel, op.context)
        ):
            continue
        rank, name = len(source.extents), source.buffer.name
        if kernel.toolchain.is_950:
            if -rank <= dim < rank and (wanted := _wanted(source.extents, out, dim)):
                yield _mismatch(kernel, op, source, out, wanted)
        elif rank not in _DIMS:
            yield Report(op.site_of("buffer"), f"`{name}` has {rank} dimensions, and `T.{op.name}` takes at most 3.")
        elif dim not in _DIMS[rank]:
            yield Report(op.site_of("dim"), f"`dim={dim}` is not valid for `{name}`. Use -1 for its last dimension.")
        elif rank < 3 and op.arguments["real_shape"] is None and (wanted := _wanted(source.extents, out, dim)):
            yield _mismatch(kernel, op, source, out, wanted)


def _mismatch(kernel: Kernel, op: Op, source: Region, out: Region, wanted: str) -> Report:
    return report_on(
        kernel,
        op.site_of("out"),
        f"Reducing {shape_text(source.extents)} along dim {op.arguments['dim']} gives {wanted}, but the output is "
        f"{shape_text(out.extents)} of `{out.buffer.name}`. Change its shape or `dim`; the source comes first.",
    )


def _wanted(extents: tuple[Index, ...], out: Region, dim: int) -> str | None:
    """The shapes that would do, if the output certainly has none of them."""
    axis, given = dim % len(extents), out.extents
    dropped, kept = extents[:axis] + extents[axis + 1 :], (*extents[:axis], 1, *extents[axis + 1 :])
    if not given or given in (dropped, kept) or not all(isinstance(each, int) for each in dropped + given):
        return None
    if out.form is not Form.WHOLE and [each for each in given if each != 1] == [each for each in dropped if each != 1]:
        return None
    return f"{dropped} or {kept}" if dropped else str(kept)


RULE = Rule(
    code="TL442",
    name="reduction-shape",
    severity=Severity.ERROR,
    summary="The output or `dim` of a reduction does not match its source",
    reason="""
        Reducing an `(M, N)` tile along its last dimension gives `(M,)` or `(M, 1)`. Along dimension 0 it gives `(N,)`
        or `(1, N)`. A 1-D source gives `(1,)`. `dim` names one of the last two dimensions, and the source has at most
        three; the 950 dialect takes any dimension of any rank.
    """,
    evidence="""
        `tilelang/language/reduce_ascend.py` of tilelang-ascend 0.1.4 raises `ValueError`.
    """,
    bad=in_kernel(
        """
        x_ub = T.alloc_ub((32, 128), "float32")
        sums_ub = T.alloc_ub((128,), "float32")
        T.copy(X[vid * 32, 0], x_ub)
        T.reduce_sum(x_ub, sums_ub, dim=-1)
        T.copy(sums_ub, Y[vid, 0])
        """,
    ),
    good=in_kernel(
        """
        x_ub = T.alloc_ub((32, 128), "float32")
        sums_ub = T.alloc_ub((128,), "float32")
        T.copy(X[vid * 32, 0], x_ub)
        T.reduce_sum(x_ub, sums_ub, dim=0)
        T.copy(sums_ub, Y[vid, 0])
        """,
    ),
    subjects=kernel_variants,
    holds_for=FORK_AND_950,
    check=unless_tuned_away(check),
)
