from __future__ import annotations

from collections.abc import Iterator

from tl_lint.analysis.regions import flat_offset
from tl_lint.ir.buffers import Form, Region
from tl_lint.ir.symbolic import Index, bounds, product
from tl_lint.targets.operations import OpKind

from .._kernels import Kernel, Op, in_kernel, is_compiled, kernel_variants, report_on, unless_tuned_away
from .._rule import Report, Rule, Severity


def check(kernel: Kernel) -> Iterator[Report]:
    for op in kernel.ops_of(OpKind.TILE):
        if (fault := _unequal(op) or _too_short(op)) and is_compiled(kernel, op.context):
            yield report_on(kernel, op.site_of(fault[0]), fault[1])


def _unequal(op: Op) -> tuple[str, str] | None:
    target = op.target if op.spec.same_size else None
    for name in ("src0", "src1") if target else ():
        source = op.region(name)
        if not target or not source or Form.ELEMENT in (source.form, target.form):
            continue
        if source.form is Form.WHOLE and name not in op.spec.same_size:
            continue
        if source.extents != target.extents and _differ(source.size, target.size):
            return name, (
                f"`T.{op.name}` needs operands of one size, but it is given {source.size} elements of "
                f"`{source.buffer.name}` and {target.size} of `{target.buffer.name}`. "
                "Slice them alike, or use `T.tile.broadcast` first."
            )
    return None


def _differ(first: Index | None, second: Index | None) -> bool:
    return isinstance(first, int) and isinstance(second, int) and first != second


def _too_short(op: Op) -> tuple[str, str] | None:
    if not op.spec.length:
        return None
    measure, operands, factor = op.spec.length
    given = op.arguments.get(measure)
    length = given.size if isinstance(given, Region) and given.form is not Form.ELEMENT else given
    for name in operands if isinstance(length, int) else ():
        region = op.region(name)
        if region and region.form is not Form.ELEMENT and isinstance(length, int):
            room = _room(region, is_counted=not isinstance(given, Region))
            if room is not None and room < length * factor:
                advice = (
                    "Use `T.tile.broadcast` first, or loop over the rows." if name == "src1" else "Make them agree."
                )
                return name, (
                    f"`T.{op.name}` works on {length * factor} elements, going by its `{measure}`, but "
                    f"`{region.buffer.name}` has only {room} here. {advice}"
                )
    return None


def _room(region: Region, is_counted: bool) -> int | None:
    """With a count, a slice only marks where to start."""
    size, offset = region.size, flat_offset(region)
    if is_counted:
        size = product(region.buffer.shape or ()) - int(max(bounds(offset)[0], 0)) if offset is not None else None
    return size if isinstance(size, int) else None


RULE = Rule(
    code="TL440",
    name="operand-size-mismatch",
    severity=Severity.ERROR,
    summary="The operands of a tile operation differ in size",
    reason="""
        Tile operations do not broadcast. The front end rejects most operands of unequal size. It does not check a whole
        buffer as the second source, or a `count`, so the operation runs past the end of the buffer.
    """,
    evidence="""
        `tilelang/language/ascend_tile.py` of tilelang-ascend 0.1.4 asserts "size must be same". Where it does not, the
        generated call carries one count for all operands. On `pto`, adding a row to a tile does not build.
    """,
    bad=in_kernel(
        """
        x_ub = T.alloc_ub((32, 128), "float32")
        bias_ub = T.alloc_ub((128,), "float32")
        T.copy(X[vid * 32, 0], x_ub)
        T.copy(X[0, 0], bias_ub)
        T.tile.add(x_ub, x_ub, bias_ub)
        T.copy(x_ub, Y[vid * 32, 0])
        """,
    ),
    good=in_kernel(
        """
        x_ub = T.alloc_ub((32, 128), "float32")
        bias_ub = T.alloc_ub((128,), "float32")
        T.copy(X[vid * 32, 0], x_ub)
        T.copy(X[0, 0], bias_ub)
        for row in T.serial(32):
            T.tile.add(x_ub[row, :], x_ub[row, :], bias_ub)
        T.copy(x_ub, Y[vid * 32, 0])
        """,
    ),
    subjects=kernel_variants,
    check=unless_tuned_away(check),
)
