"""The threads of a `T.SimtVF`. Most of its statements mean the same whatever their number, and simply run once.

A stretch that names its threads runs for each in turn. That is right while they exchange nothing within the stretch,
and keep nothing of their own beyond it.
"""

from __future__ import annotations

from collections import defaultdict
from copy import copy
from itertools import groupby

from tl_lint.analysis.lowering.trees import NotFollowed, ops_in, rewritten
from tl_lint.ir.buffers import Buffer, Form, Region
from tl_lint.ir.kernel import Branch, Kernel, Loop, Op, Section, Statement, walk
from tl_lint.ir.scalars import sources_of, variable_of
from tl_lint.ir.symbolic import Index
from tl_lint.targets.hardware import Memory
from tl_lint.targets.operations import OpKind


def over_threads(kernel: Kernel) -> list[Statement]:
    """The kernel's body, with a loop over the threads wherever they have to be told apart."""
    for op in kernel.ops_of(OpKind.STORE):
        _require_independent_trips(kernel, op)

    def change(statement: Statement) -> list[Statement] | None:
        if not isinstance(statement, Section) or not statement.threads:
            return None
        section = copy(statement)
        section.body = _Threads(kernel, statement).spread(statement.body)
        return [section]

    return rewritten(kernel.body, change)


def is_reducer(buffer: Buffer) -> bool:
    return _allocator(buffer) == "alloc_reducer"


def _allocator(buffer: Buffer) -> str | None:
    return buffer.storage.allocation.name if buffer.storage.allocation else None


def _is_private(buffer: Buffer) -> bool:
    return buffer.memory is Memory.VAR or _allocator(buffer) == "alloc_local"


def _parallel_loop(op: Op) -> Loop | None:
    return next((loop for loop in op.context.loops if loop.kind == "Parallel"), None)


def _is_collective(statement: Statement) -> bool:
    """Whether it holds anything that the threads do together."""
    return any(
        _parallel_loop(op) or op.name == "sync_threads" or any(map(_is_spread, (*op.reads, *op.writes)))
        for op in ops_in([statement])
    )


def _is_spread(region: Region) -> bool:
    if _is_private(region.buffer) or (region.form is Form.ELEMENT and is_reducer(region.buffer)):
        return False
    return region.form is not Form.ELEMENT or region.buffer.memory is Memory.REGISTER


def _inputs(statement: Statement) -> list[object]:
    """Its own, without those of the statements inside it."""
    if isinstance(statement, Op):
        return [value for name, value in statement.arguments.items() if name != "result"]
    if isinstance(statement, Loop):
        return [statement.starts, statement.extents, statement.condition]
    return [statement.condition] if isinstance(statement, Branch) else []


class _Threads:
    def __init__(self, kernel: Kernel, section: Section) -> None:
        self.kernel, self.section = kernel, section

    def spread(self, body: list[Statement]) -> list[Statement]:
        result: list[Statement] = []
        for is_collective, statements in groupby(body, _is_collective):
            stretch = list(statements)
            if is_collective:
                result += map(self._collective, stretch)
            else:
                result += [self._for_each(stretch)] if any(map(self._names_threads, walk(stretch))) else stretch
        return result

    def _names_threads(self, statement: Statement) -> bool:
        """Or has each of them make one atomic update, or one contribution to a reducer."""
        if isinstance(statement, Op) and not _parallel_loop(statement):
            contributes = statement.kind is OpKind.STORE and is_reducer(statement.writes[0].buffer)
            if statement.spec.is_atomic or contributes:
                return True
        return not {*self.section.thread_ids}.isdisjoint(sources_of(_inputs(statement)))

    def _collective(self, statement: Statement) -> Statement:
        is_whole = isinstance(statement, Op) or (isinstance(statement, Loop) and statement.kind == "Parallel")
        for each in walk([statement]) if is_whole else [statement]:
            if self._names_threads(each):
                reason = "work that the threads share is not modelled where it depends on the thread"
                raise NotFollowed(getattr(each, "site", self.section.call.site), reason)
        if isinstance(statement, Op) or is_whole:
            return statement
        statement = copy(statement)
        if isinstance(statement, Branch):
            statement.then, statement.otherwise = self.spread(statement.then), self.spread(statement.otherwise)
        else:
            statement.body = self.spread(statement.body)
        return statement

    def _for_each(self, stretch: list[Statement]) -> Loop:
        ops = ops_in(stretch)
        _require_no_exchange(ops)
        self._require_nothing_kept(stretch, ops)
        loop = Loop("Parallel", (0,) * len(self.section.threads), self.section.threads, ops[0].site)
        loop.variables, loop.body = self.section.thread_ids, stretch
        return loop

    def _require_nothing_kept(self, stretch: list[Statement], ops: list[Op]) -> None:
        """For a later stretch, or for the next trip of a loop around this one."""
        own: set[object] = {each.buffer.storage for op in ops for each in op.writes if _is_private(each.buffer)}
        inner = {each.variables for each in walk(stretch) if isinstance(each, Loop)}
        around = {loop.variables for loop in ops[0].context.loops} - inner
        kept = [
            buffer.name
            for buffer in own
            if isinstance(buffer, Buffer)
            and not around <= {loop.variables for loop in self.kernel.context_of(buffer).loops}
        ]
        own.update(variable_of(op.arguments.get("result")) for op in ops if op.kind is OpKind.LOAD)
        inside = set(walk(stretch))
        later = sources_of(_inputs(each) for each in walk(self.section.body) if each not in inside)
        kept += [each.name for one in later if (each := one.buffer if isinstance(one, Region) else one) in own]
        for name in kept:
            reason = f"each thread keeps `{name}` across a barrier or work that they share, which is not modelled"
            raise NotFollowed(ops[0].site, reason)


def _require_no_exchange(ops: list[Op]) -> None:
    places: dict[Buffer, set[tuple[Index, ...]]] = defaultdict(set)
    written = {region.buffer.storage for op in ops for region in op.writes if not op.spec.is_atomic}
    read = {region.buffer.storage for op in ops for region in op.reads}
    for op in ops:
        for region in (*op.reads, *op.writes):
            buffer = region.buffer.storage
            if buffer in written and buffer in read and not _is_private(buffer) and not is_reducer(buffer):
                places[buffer].add(region.starts)
                if len(places[buffer]) > 1:
                    reason = f"threads that exchange values through `{buffer.name}` with no barrier are not modelled"
                    raise NotFollowed(op.site, reason)


def _require_independent_trips(kernel: Kernel, op: Op) -> None:
    """Run one after another, trips that add into one place would give a sum that threads do not."""
    loop, target = _parallel_loop(op), op.target
    if not loop or not target or is_reducer(target.buffer):
        return
    buffer = target.buffer
    if _is_private(buffer):
        readers = (each for each in kernel.ops if any(region.buffer is buffer for region in each.reads))
        is_shared = any(loop not in each.context.loops for each in readers)
    else:
        nest = [each for each in op.context.loops if each.kind == "Parallel"]
        varying = {var for each in nest for var, size in zip(each.variables, each.extents, strict=True) if size != 1}
        updates = any(region.buffer is buffer and region.starts == target.starts for region in op.reads)
        is_shared = updates and not varying <= {*sources_of([target.starts, op.context.guards])}
    if is_shared:
        reason = f"what trips of `T.Parallel` leave in `{buffer.name}` depends on the threads: use a reducer"
        raise NotFollowed(op.site, reason)
