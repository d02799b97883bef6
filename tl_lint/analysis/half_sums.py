"""The float16 sums that `ascendc` does with one `WholeReduceSum` (`ReduceOpCodegen` in codegen_ascend.cc)."""

from collections.abc import Iterator
from typing import NamedTuple

from tl_lint.analysis.operands import named, tile
from tl_lint.ir.buffers import Buffer
from tl_lint.ir.kernel import Kernel, Op
from tl_lint.ir.scalars import truth
from tl_lint.ir.symbolic import Index


class HalfSum(NamedTuple):
    op: Op
    source: Buffer
    extents: tuple[Index, ...]


def half_sums(kernel: Kernel) -> Iterator[HalfSum]:
    for op in named(kernel, "reduce_sum") if not kernel.toolchain.target_is_assumed else ():
        source = tile(op, "buffer")
        if source and source.dtype == "float16" and truth(op.arguments["clear"]):
            extents = op.arguments["real_shape"] or source.extents
            if extents and isinstance(extents, tuple):
                yield HalfSum(op, source.buffer, extents)
