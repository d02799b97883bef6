"""Results of instructions that only estimate, and the tensors that they reach as they are."""

from collections.abc import Iterator

from tl_lint.analysis.certainty import is_compiled
from tl_lint.ir.buffers import Buffer
from tl_lint.ir.kernel import Kernel, Op


def unrefined_estimates(kernel: Kernel) -> Iterator[tuple[Op, set[Buffer]]]:
    """Each with what is computed from it. Newton's method reads an estimate twice or more, and so is left out."""
    for op in kernel.ops:
        if op.spec.is_estimate and op.target and is_compiled(kernel, op.context):
            estimate, reached, uses = op.target.buffer.storage, {op.target.buffer.storage}, 0
            is_held = True
            for later in kernel.ops[op.order + 1 :]:
                read = [each.buffer.storage for each in later.reads]
                written = {each.buffer.storage for each in later.writes}
                uses += read.count(estimate) if is_held else 0
                is_held = is_held and estimate not in written
                reached = reached - written if reached.isdisjoint(read) else reached | written
            if uses == 1:
                yield op, reached
