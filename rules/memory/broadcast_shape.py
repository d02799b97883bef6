from __future__ import annotations

from collections.abc import Iterator

from tl_lint.analysis.regions import shape_text
from tl_lint.base.wording import listed
from tl_lint.ir.symbolic import Index
from tl_lint.targets.operations import OpKind

from .._kernels import Kernel, in_kernel, is_compiled, kernel_variants, report_on, unless_tuned_away
from .._rule import Report, Rule, Severity


def check(kernel: Kernel) -> Iterator[Report]:
    for op in kernel.ops_of(OpKind.TILE):
        if op.name != "tile.broadcast" or not is_compiled(kernel, op.context):
            continue
        source, target, axis = op.source, op.target, op.arguments["axis"]
        if not source or not target or not source.extents or not target.extents or axis not in (None, 0, 1):
            continue
        have, want = source.extents[-2:], target.extents[-2:]
        if all(isinstance(extent, int) for extent in have + want) and have not in _sources(want, axis):
            along = "" if axis is None else f" along axis {axis}"
            yield report_on(
                kernel,
                op.site,
                f"`{source.buffer.name}` is {shape_text(have)} here, which cannot expand to {shape_text(want)}{along}. "
                f"Use a source of shape {listed(map(str, _sources(want, axis)[1:]))}.",
            )


def _sources(target: tuple[Index, ...], axis: int | None) -> list[tuple[Index, ...]]:
    if len(target) == 1:
        return [target, (1,)]
    rows, columns = target
    by_axis: dict[int | None, list[tuple[Index, ...]]] = {0: [(1, columns), (columns,)], 1: [(rows, 1), (rows,)]}
    return [target, *by_axis.get(axis, by_axis[0] + by_axis[1])]


RULE = Rule(
    code="TL443",
    name="broadcast-shape",
    severity=Severity.ERROR,
    summary="The source of `T.tile.broadcast` cannot expand to its destination",
    reason="""
        `T.tile.broadcast` expands one of the last two dimensions. An `(M, N)` destination takes an `(M, 1)`, `(1, N)`,
        `(M,)` or `(N,)` source, and `axis` must name the dimension that grows.
    """,
    evidence="""
        `broadcast` in `tilelang/language/ascend_tile.py` of tilelang-ascend 0.1.4 raises `ValueError`.
    """,
    bad=in_kernel(
        """
        row_ub = T.alloc_ub((1, 64), "float32")
        y_ub = T.alloc_ub((32, 128), "float32")
        T.copy(X[0, 0], row_ub)
        T.tile.broadcast(y_ub, row_ub)
        T.copy(y_ub, Y[vid * 32, 0])
        """,
    ),
    good=in_kernel(
        """
        row_ub = T.alloc_ub((1, 128), "float32")
        y_ub = T.alloc_ub((32, 128), "float32")
        T.copy(X[0, 0], row_ub)
        T.tile.broadcast(y_ub, row_ub)
        T.copy(y_ub, Y[vid * 32, 0])
        """,
    ),
    subjects=kernel_variants,
    check=unless_tuned_away(check),
)
