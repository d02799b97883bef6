import ast
from collections.abc import Iterator

from tl_lint.analysis.regions import ub_slices
from tl_lint.ir.buffers import Region
from tl_lint.targets.operations import OpKind

from .._kernels import Kernel, in_kernel, kernels
from .._rule import Report, Rule, Severity

_TURN_IT_BACK = ("tile.row_expand", "tile.atomic_add")


def _has_both_bounds(region: Region) -> bool:
    node = region.site.node
    if not isinstance(node, ast.Subscript):
        return False
    parts = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
    return any(isinstance(part, ast.Slice) and part.lower and part.upper for part in parts)


def check(kernel: Kernel) -> Iterator[Report]:
    for op, name, region in kernel.analysis(ub_slices):
        is_positional = isinstance(op.site.node, ast.Call) and region.site.node in op.site.node.args
        if (
            op.kind is not OpKind.COPY
            and not op.name.startswith(_TURN_IT_BACK)
            and is_positional
            and _has_both_bounds(region)
        ):
            yield Report(
                op.site_of(name),
                f"tilelang-ascend 0.1.4 does not take a slice with both bounds as an operand of `T.{op.name}`. "
                "Leave a bound out, as in `[:n]`, or give the buffer one more dimension and index that.",
            )


RULE = Rule(
    code="TL422",
    name="bounded-slice-operand",
    severity=Severity.ADVICE,
    summary="A tile operation is given `buffer[a:b]`, which the parser of 0.1.4 takes for a vector of elements",
    reason="""
        In the positional arguments of any `T.` call but `T.copy`, the parser that ships with tilelang-ascend 0.1.4
        turns a slice with both bounds into a load. The call then fails with "BufferLoad has no attribute access_ptr".
        `[:n]`, `[n:]` and `[:]` work. Select this rule if the kernel must compile on that release.
    """,
    bad=in_kernel(
        """
        x_ub = T.alloc_ub((128,), "float32")
        T.copy(X[vid, 0], x_ub)
        T.tile.exp(x_ub[0:64], x_ub[0:64])
        T.copy(x_ub, Y[vid, 0])
        """
    ),
    good=in_kernel(
        """
        x_ub = T.alloc_ub((128,), "float32")
        T.copy(X[vid, 0], x_ub)
        T.tile.exp(x_ub[:64], x_ub[:64])
        T.copy(x_ub, Y[vid, 0])
        """
    ),
    subjects=kernels,
    check=check,
)
