"""Where each buffer is used, and how long the planner keeps it. Source: `src/transform/ascend_memory_planning.cc`."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from tl_lint.kernel.buffers import Buffer
from tl_lint.kernel.model import Kernel, Loop, Op
from tl_lint.symbolic import Kind


class Lifetime(NamedTuple):
    """Inclusive, in `Op.order`."""

    first: int
    last: int


def buffer_uses(kernel: Kernel) -> dict[Buffer, list[Op]]:
    """The operations that touch each storage, in order. The compiler drops an allocation that has none."""
    uses: dict[Buffer, list[Op]] = defaultdict(list)
    for op in kernel.ops:
        for region in op.reads + op.writes:
            users = uses[region.buffer.storage]
            if not users or users[-1] is not op:
                users.append(op)
    return dict(uses)


def is_compiled(op: Op) -> bool:
    """False if an argument that the model does not know may leave it out of the kernel."""
    return not any(guard.involves(Kind.ARGUMENT) for guard in op.context.guards)


def lifetime(kernel: Kernel, users: Sequence[Op]) -> Lifetime:
    """From first use to last, or to the end of a loop that the buffer enters alive. The planner's is no shorter."""
    first, last = users[0], users[-1]
    around_first, around_last = _emitted_loops(first), _emitted_loops(last)
    if len(around_last) <= len(around_first):
        return Lifetime(first.order, last.order)
    entered = next(loop for loop in around_last if loop not in around_first)
    return Lifetime(first.order, kernel.analysis(_loop_ends)[entered])


def _emitted_loops(op: Op) -> list[Loop]:
    return [loop for loop in op.context.loops if loop.kind not in ("Parallel", "unroll") and loop.trips != 1]


def _loop_ends(kernel: Kernel) -> dict[Loop, int]:
    return {loop: op.order for op in kernel.ops for loop in op.context.loops}
