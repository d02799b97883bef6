"""Where each buffer is used, and how long the planner keeps it. Source: `src/transform/ascend_memory_planning.cc`."""

from bisect import bisect_right
from collections.abc import Sequence
from typing import NamedTuple

from tl_lint.analysis.regions import are_apart, certainly_overlap
from tl_lint.ir.buffers import Buffer, Form, Region
from tl_lint.ir.kernel import Kernel, Loop, Op
from tl_lint.ir.symbolic import Kind, bounds

_USES_FOLLOWED = 32  # so that the work stays linear


class Lifetime(NamedTuple):
    """Inclusive, in `Op.order`."""

    first: int
    last: int


def buffer_uses(kernel: Kernel) -> dict[Buffer, list[Op]]:
    """The operations that touch each storage, in order. The compiler drops an allocation that has none."""
    uses: dict[Buffer, list[Op]] = {}
    for op in kernel.ops:
        for region in op.reads + op.writes:
            storage = region.buffer.storage
            if storage not in uses:
                uses[storage] = [op]
            elif uses[storage][-1] is not op:
                uses[storage].append(op)
    return uses


def is_unconditional(op: Op) -> bool:
    """False if an argument that the model does not know may leave it out of the kernel."""
    return not op.context.guards or not any(guard.involves(Kind.ARGUMENT) for guard in op.context.guards)


def lifetime(kernel: Kernel, users: Sequence[Op]) -> Lifetime:
    """From first use to last, or to the end of a loop that the buffer enters alive. The planner's is no shorter."""
    first, last = users[0], users[-1]
    if kernel.toolchain.is_950:
        return _scheduled_lifetime(kernel, users)
    if last.context.loops == first.context.loops[: len(last.context.loops)]:
        return Lifetime(first.order, last.order)
    around_first, around_last = _emitted_loops(first), _emitted_loops(last)
    if len(around_last) <= len(around_first):
        return Lifetime(first.order, last.order)
    entered = next(loop for loop in around_last if loop not in around_first)
    return Lifetime(first.order, kernel.analysis(_spans)[entered].last)


def scheduled_loops(op: Op) -> tuple[Loop, ...]:
    """The loops around it that are not inside a vector function."""
    return tuple(loop for loop in op.context.loops if not loop.context.vector_function)


def _scheduled_lifetime(kernel: Kernel, users: Sequence[Op]) -> Lifetime:
    """On the 950 a vector function is one task, and a copy may overlap any task of the loop that it is in."""
    spans = kernel.analysis(_spans)
    around: list[object] = [op.context.vector_function for op in users]
    around += [loops[-1] for op in users if op.pipe not in ("v", "s") and (loops := scheduled_loops(op))]
    entered = [loop for loop in users[-1].context.loops if loop not in users[0].context.loops]
    parts = [spans[each] for each in (*around, *entered[:1]) if each]
    return Lifetime(
        min([users[0].order, *[each.first for each in parts]]), max([users[-1].order, *[each.last for each in parts]])
    )


def _spans(kernel: Kernel) -> dict[object, Lifetime]:
    """Of each loop and section."""
    spans: dict[object, Lifetime] = {}
    for op in kernel.ops:
        for block in (*op.context.loops, op.context.section):
            spans[block] = Lifetime(spans[block].first if block in spans else op.order, op.order)
    return spans


def _emitted_loops(op: Op) -> list[Loop]:
    return [loop for loop in op.context.loops if loop.kind not in ("Parallel", "unroll") and loop.extents != (1,)]


def _written_in_loops(kernel: Kernel) -> set[tuple[Loop, Buffer]]:
    return {(loop, each.buffer.storage) for op in kernel.ops for each in op.writes for loop in op.context.loops}


def next_reader(kernel: Kernel, op: Op, region: Region) -> Op | None:
    """An operation that certainly reads `region` after `op`, with no write between. It may be on the next trip."""
    storage, guards, loops = region.buffer.storage, op.context.guards, op.context.loops
    users = kernel.analysis(buffer_uses)[storage]
    following = bisect_right(users, op.order, key=lambda each: each.order)
    for other in users[following : following + _USES_FOLLOWED]:
        runs_too = other.context.guards == guards[: len(other.context.guards)]
        if runs_too and any(certainly_overlap(region, read) for read in other.reads):
            return other
        if not all(are_apart(region, written) for written in other.writes):
            break
    repeats = loops and guards == loops[-1].context.guards and bounds(loops[-1].trips)[0] > 1
    if repeats and region.form is Form.WHOLE and (loops[-1], storage) not in kernel.analysis(_written_in_loops):
        return op
    return None
