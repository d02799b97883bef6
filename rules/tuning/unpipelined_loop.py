from collections.abc import Iterator

from tl_lint.ir.kernel import Loop
from tl_lint.ir.symbolic import bounds
from tl_lint.targets.hardware import Core
from tl_lint.targets.operations import OpKind

from .._kernels import Kernel, Op, in_kernel, kernels
from .._rule import Report, Rule, Severity

_FEWEST_TRIPS = 4


def check(kernel: Kernel) -> Iterator[Report]:
    if any(loop.num_stages for loop in kernel.loops):  # pipelines do not nest
        return
    bodies: dict[Loop, list[Op]] = {}
    for op in kernel.ops:
        if op.context.loops and op.kind in (OpKind.COPY, OpKind.TILE, OpKind.REDUCE, OpKind.GEMM, OpKind.SET_FLAG):
            bodies.setdefault(op.context.loops[-1], []).append(op)
    for loop, ops in bodies.items():
        if loop.kind not in ("serial", "range", "Pipelined") or bounds(loop.trips)[1] < _FEWEST_TRIPS:
            continue
        if not _rotates_buffers(ops) and (waiting := _who_waits(ops)):
            message = f"In this loop {waiting}. Overlap the iterations with `T.Pipelined(..., num_stages=2)`."
            yield Report(loop.site, message)


def _rotates_buffers(ops: list[Op]) -> bool:
    """A load into a part of a buffer, or a flag, is the sign of a pipeline written by hand."""
    loads = [region for op in ops if op.pipe == "mte2" for region in op.writes]
    moving = any(not isinstance(start, int) for region in loads for start in region.starts)
    return moving or any(op.kind is OpKind.SET_FLAG for op in ops)


def _who_waits(ops: list[Op]) -> str | None:
    if {Core.CUBE, Core.VECTOR} <= {op.core for op in ops}:
        return "the Cube and Vector cores take turns"
    if {"mte2", "v", "mte3"} <= {op.pipe for op in ops}:
        return "the load, the arithmetic and the store take turns"
    return None


_BODY = """
    row = T.alloc_ub((128,), "float32")
    result = T.alloc_ub((128,), "float32")
    for r in {}:
        T.copy(X[vid * 32 + r, 0], row)
        T.tile.exp(result, row)
        T.copy(result, Y[vid * 32 + r, 0])
"""

RULE = Rule(
    code="TL217",
    name="unpipelined-loop",
    severity=Severity.ADVICE,
    summary="A load-compute-store or Cube/Vector loop is not pipelined",
    reason="""
        Without a pipeline the arithmetic waits for each load, and the Vector cores for the Cube core. A second stage
        hides that, and doubles the buffers that it loads into. Short loops may not gain, so measure.
    """,
    bad=in_kernel(_BODY.format("T.serial(32)")),
    good=in_kernel(_BODY.format("T.Pipelined(32, num_stages=2)")),
    subjects=kernels,
    check=check,
)
