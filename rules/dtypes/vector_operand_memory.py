from collections.abc import Iterator
from itertools import chain

from tl_lint.analysis.operands import tile, vector_operations
from tl_lint.base.wording import listed
from tl_lint.ir.buffers import Buffer
from tl_lint.targets.hardware import Memory

from .._kernels import Kernel, Op, in_kernel, kernels
from .._rule import Report, Rule, Severity
from ._reports import described


def check(kernel: Kernel) -> Iterator[Report]:
    for op in chain(*vector_operations(kernel).values()):
        for parameter in op.spec.signature.access:
            region, needed = tile(op, parameter), op.spec.memories.get(parameter, (Memory.UB,))
            if region and region.buffer.memory and region.buffer.memory not in needed:
                places = listed(each.label for each in needed)
                message = f"`T.{op.name}` needs `{parameter}` in {places}, but gets {described(region.buffer)}. "
                yield Report(
                    op.site_of(parameter), message + _advice(op, region.buffer), group=(region.buffer.site, needed)
                )


def _advice(op: Op, buffer: Buffer) -> str:
    if op.name == "tile.atomic_add":
        return "It adds an on-chip tile into a tensor; `T.tile.add` adds within UB."
    if op.name in ("tile.fill", "tile.clear") and buffer.memory is Memory.L0C:
        return "Allocate a vector tile with `T.alloc_ub`; clear an accumulator with `init` on its first product."
    return "Use a buffer from `T.alloc_ub`, and `T.copy` the data there."


_EXAMPLE = """
    x_tile = T.{}((64, 128), "float32")
    T.tile.fill(x_tile, 1.0)
    T.copy(x_tile, Y)
"""

RULE = Rule(
    code="TL308",
    name="vector-operand-memory",
    severity=Severity.ERROR,
    summary="An operand of `T.tile.*` or of a reduction is not in UB",
    reason="""
        The Vector core sees only UB. Unlike on a GPU, `T.alloc_fragment` is never a place for element-wise work: it
        lands in L0A, L0B or L0C. A `T.alloc_shared` buffer that also feeds a matrix product lands in L1.
    """,
    evidence="""
        `src/transform/ascend_infer_buffer_scope.cc`. tilelang-ascend 0.1.4 emits the vector instruction on the L0C
        or GM tensor without a message on `ascendc`; on `pto` a GM operand stops it with "Buffer address not found".
    """,
    bad=in_kernel(_EXAMPLE.format("alloc_fragment")),
    good=in_kernel(_EXAMPLE.format("alloc_ub")),
    subjects=kernels,
    check=check,
)
