from collections.abc import Iterator

from tl_lint.ir.buffers import Form
from tl_lint.ir.kernel import Loop
from tl_lint.ir.symbolic import bounds, variables_of
from tl_lint.targets.operations import OpKind

from .._kernels import Kernel, Op, in_kernel, kernels
from .._rule import Report, Rule, Severity

_ARITHMETIC = frozenset(f"tile.{name}" for name in ("add", "sub", "mul", "div", "max", "min"))
_FEWEST_ROWS = 8


def check(kernel: Kernel) -> Iterator[Report]:
    for loop in kernel.loops:
        ops = [each for each in loop.body if isinstance(each, Op)]
        is_plain = len(ops) == len(loop.body) and not any(op.kind is OpKind.COPY for op in ops)
        if not is_plain or bounds(loop.trips)[1] < _FEWEST_ROWS:
            continue
        if op := next((op for op in ops if op.name in _ARITHMETIC and _works_on_own_row(op, loop)), None):
            rows = f"{loop.trips} rows" if isinstance(loop.trips, int) else "rows"
            message = (
                f"`T.{op.name}` is issued once for each of the {rows}. If UB has room, spread the other operand "
                "with `T.tile.broadcast` and apply the operation to the whole tile."
            )
            yield Report(op.site, message, weight=loop.trips if isinstance(loop.trips, int) else 0)


def _works_on_own_row(op: Op, loop: Loop) -> bool:
    """An iteration that reads another row of its target carries a dependency, and cannot be merged with the rest."""
    target = op.target
    if not target or target.form is not Form.SLICE:
        return False
    moves = any(not variables_of(start).isdisjoint(loop.variables) for start in target.starts)
    return moves and all(each.starts == target.starts for each in op.reads if each.buffer is target.buffer)


_BODY = """
    x = T.alloc_ub((32, 128), "float32")
    peak = T.alloc_ub((32,), "float32")
    T.copy(X[vid * 32, 0], x)
    T.reduce_max(x, peak, dim=-1)
    {}
    T.copy(x, Y[vid * 32, 0])
"""

RULE = Rule(
    code="TL213",
    name="operation-per-row",
    severity=Severity.ADVICE,
    summary="A loop applies a tile operation to one row at a time",
    reason="""
        Each row costs an instruction, its address arithmetic and, with a scalar operand from UB, a barrier. One
        operation on the whole tile is faster, at the price of a tile of UB for the broadcast operand.
    """,
    bad=in_kernel(_BODY.format("for r in T.serial(32):\n        T.tile.sub(x[r, :], x[r, :], peak[r])")),
    good=in_kernel(
        _BODY.format(
            'peaks = T.alloc_ub((32, 128), "float32")\n'
            "    T.tile.broadcast(peaks, peak, axis=1)\n"
            "    T.tile.sub(x, x, peaks)"
        )
    ),
    subjects=kernels,
    check=check,
)
