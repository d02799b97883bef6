from collections.abc import Iterator
from math import prod
from typing import NamedTuple

from tl_lint.analysis.regions import flat_offset, has_full_rank, is_gapped, shape_text
from tl_lint.analysis.transfers import Misplacement, Transfer, misplaced_transfers, transfers
from tl_lint.ir.buffers import Form, Region
from tl_lint.ir.symbolic import bounds, product
from tl_lint.targets.hardware import Memory
from tl_lint.targets.operations import OpKind
from tl_lint.targets.toolchain import FORK_AND_950

from .._kernels import Kernel, Op, in_kernel, is_compiled, kernel_variants, report_on, unless_tuned_away
from .._rule import Report, Rule, Severity


class _Fault(NamedTuple):
    message: str
    is_certain: bool = True


def check(kernel: Kernel) -> Iterator[Report]:
    moves = kernel.analysis(transfers)
    misplaced = () if kernel.toolchain.is_950 else kernel.analysis(misplaced_transfers)
    reshaped = {each.transfer.op for each in misplaced if each.kind is Misplacement.RESHAPE}
    for op in kernel.ops_of(OpKind.COPY):
        source, target = op.source, op.target
        if not source or not target or not is_compiled(kernel, op.context):
            continue
        if kernel.toolchain.is_950:
            fault = _unequal_halves(op, source, target) if op.name == "dual_copy" else _unequal(op, source, target)
        elif not (fault := _rejected(op, source, target)) and op in moves:
            fault = _partial(moves[op]) or _oversized(moves[op], op in reshaped, kernel.toolchain.target)
        elif not fault and source.buffer.memory is target.buffer.memory is Memory.UB:
            fault = _short_source(source, target)
        if fault:
            yield report_on(kernel, op.site, fault.message, severity=None if fault.is_certain else Severity.WARNING)


def _part(region: Region) -> str:
    return f"{shape_text(region.extents)} of `{region.buffer.name}`"


def _unequal(op: Op, source: Region, target: Region) -> _Fault | None:
    """The 950 counts the elements of whole buffers, and of a transfer between GM and UB."""
    for point, other in ((source, target), (target, source)):
        if point.form is Form.CORNER and has_full_rank(point) and len(point.starts) < len(other.extents or ()):
            return _Fault(
                f"`{point.buffer.name}` has fewer dimensions than `{other.buffer.name}`, so this point index cannot "
                "take its extents from there. Write it as a slice."
            )
    given, room = source.size, target.size
    if not isinstance(given, int) or not isinstance(room, int) or given == room:
        return None
    message = f"This copies {_part(source)} to {_part(target)}, but the two sides must have as many elements. "
    memories, is_padded = {source.buffer.memory, target.buffer.memory}, op.arguments["pad_value"] is not None
    is_transfer = memories == {Memory.GM, Memory.UB} and not (op.context.vector_function or is_padded)
    if is_transfer or source.form is target.form is Form.WHOLE:
        return _Fault(f"{message}Slice the larger one.")
    gm, tile = (given, room) if source.buffer.memory is Memory.GM else (room, given)
    return _Fault(f"{message}The rest is left out.", False) if Memory.GM in memories and gm > tile else None


def _unequal_halves(op: Op, source: Region, target: Region) -> _Fault | None:
    if op.arguments.get("axis") is not None or not (source.buffer.static_shape and target.buffer.static_shape):
        return None
    return _Fault(
        f"One side of `T.dual_copy` must be half of the other in exactly one of the last two dimensions, and "
        f"`{source.buffer.name}` and `{target.buffer.name}` are not. Give each Vector core half of the tile."
    )


def _rejected(op: Op, source: Region, target: Region) -> _Fault | None:
    if source.form is target.form is Form.CORNER:
        return _Fault("Both sides are point indexes, so the copy has no size. Write one side as a slice.")
    if not source.form is target.form is Form.WHOLE or op.arguments["transpose"] not in (False, None):
        return None
    first, second = source.buffer.static_shape, target.buffer.static_shape
    if not first or not second or first == second or op.core is None:  # later, a Vector core may take half of a tile
        return None
    return _Fault(
        f"`{source.buffer.name}` is {shape_text(first)} and `{target.buffer.name}` is {shape_text(second)}, but whole "
        "buffers must have the same shape. Index the larger one where the tile starts, or slice it."
    )


def _partial(transfer: Transfer) -> _Fault | None:
    gm, tile = transfer.gm, transfer.tile
    ignored = product((tile.extents or ())[: -len(gm.starts)]) if gm.form is Form.CORNER else 1
    if ignored == 1 or not isinstance(ignored, int) or tile.buffer.memory is not Memory.UB:
        return None
    return _Fault(
        f"`{gm.buffer.name}` has fewer dimensions than `{tile.buffer.name}`, so this point index moves only "
        f"{shape_text(gm.extents)} of its {shape_text(tile.extents)} elements. Give both the same rank, or use a slice."
    )


def _oversized(transfer: Transfer, is_reshaped: bool, target: str | None) -> _Fault | None:
    tile, rows, columns = transfer.tile, transfer.rows, transfer.columns
    in_ub, shape = tile.buffer.memory is Memory.UB, tile.buffer.static_shape
    extents = tile.extents if in_ub else shape and shape[-2:]
    if tile.form is Form.CORNER or not shape or not extents or transfer.planes != 1:
        return None
    height, width = product(extents[:-1]), extents[-1]
    if not (isinstance(rows, int) and isinstance(columns, int) and isinstance(height, int) and isinstance(width, int)):
        return None
    if (rows, columns) == (height, width) and not is_reshaped:
        return None
    moved = f"This copy moves {rows} x {columns} elements of `{transfer.gm.buffer.name}`"
    if rows * columns > height * width:
        last = bounds(flat_offset(tile) or 0)[0] + rows * columns
        message = f"{moved}, but its other side is only {_part(tile)}. Make both sides the same size."
        return _Fault(message, last > prod(shape) or rows > 1)
    is_one_run = rows == 1 and in_ub and (target != "pto" or width == 1)
    if is_reshaped or (not is_one_run and (columns > width or (rows > height and columns > 1))):
        return _Fault(f"{moved}, and does not reshape them to {_part(tile)}. Give both sides the same shape.")
    return None


def _short_source(source: Region, target: Region) -> _Fault | None:
    have, need = source.size, target.size
    if not isinstance(have, int) or not isinstance(need, int) or have >= need or is_gapped(source) or is_gapped(target):
        return None
    message = (
        f"This copy fills {_part(target)} from only {_part(source)}, so it reads past that. Slice the destination."
    )
    return _Fault(message, source.form is Form.WHOLE)


RULE = Rule(
    code="TL441",
    name="copy-size-mismatch",
    severity=Severity.ERROR,
    summary="The two sides of a copy do not match",
    reason="""
        Two whole buffers must have the same shape. Slices are not compared: a copy between GM and a core moves what its
        GM side names, and one inside UB moves what its destination names. A copy does not reshape rows, and a point
        index takes only as many extents from the other side as it has dimensions.

        A GM slice that is smaller than the tile is a tail, and is not reported. A copy that passes the end of a slice
        but stays inside its buffer is a warning.

        In the 950 dialect, whole buffers and the two sides of a copy between GM and UB must have as many elements, in
        any shape. One side of a `T.dual_copy` is half of the other.
    """,
    evidence="""
        `tilelang/language/copy.py` of tilelang-ascend 0.1.4 asserts equal shapes for whole buffers, and
        `src/op/ascend.cc` takes the rows and columns from the GM side. The generated call shows the larger size.
    """,
    bad=in_kernel(
        """
        x_ub = T.alloc_ub((32, 128), "float32")
        T.copy(X[0:64, :], x_ub)
        T.copy(x_ub, Y[vid * 32, 0])
        """,
    ),
    good=in_kernel(
        """
        x_ub = T.alloc_ub((32, 128), "float32")
        T.copy(X[vid * 32 : vid * 32 + 32, :], x_ub)
        T.copy(x_ub, Y[vid * 32, 0])
        """,
    ),
    subjects=kernel_variants,
    holds_for=FORK_AND_950,
    check=unless_tuned_away(check),
)
