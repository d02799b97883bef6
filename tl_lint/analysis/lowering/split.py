"""The statements of each kind of core, with the flags that the compiler puts between them.

Source: `src/transform/ascend_combinecv.cc`.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Sequence
from copy import copy
from itertools import accumulate, count
from operator import mul

from tl_lint.analysis.cores import likely_placements
from tl_lint.analysis.handoffs import has_automatic_sync, is_workspace
from tl_lint.analysis.lowering.trees import Rejected, new_op, ops_in
from tl_lint.ir.buffers import Buffer
from tl_lint.ir.kernel import Branch, Kernel, Loop, Op, Section, Statement
from tl_lint.ir.scalars import sources_of, variable_of
from tl_lint.ir.symbolic import Index
from tl_lint.targets.hardware import Core, Memory
from tl_lint.targets.operations import OpKind

Programs = dict[Core, list[Statement]]


def programs(kernel: Kernel) -> Programs:
    """They hold no sections, and nothing that has no effect."""
    flags = _automatic_flags(kernel) if has_automatic_sync(kernel) else {}
    placements = kernel.analysis(likely_placements)
    return {core: Half(kernel.body, placements, core, flags.get(core, {})).program() for core in Core}


class Half:
    """What one kind of core runs. `placements` has the cores of each operation, by its order."""

    def __init__(
        self,
        body: list[Statement],
        placements: Sequence[Collection[Core]],
        core: Core,
        flags: dict[Statement, list[Op]],
    ) -> None:
        self.body, self.placements, self.core, self.flags = body, placements, core, flags
        self.needed: set[object] = set()  # the names and `T.alloc_var`s that something with an effect reads

    def program(self) -> list[Statement]:
        while True:  # a loop may carry a variable backwards
            known, body = len(self.needed), self._kept(self.body)
            if len(self.needed) == known:
                return body

    def _need(self, *values: object) -> None:
        self.needed.update(getattr(source, "buffer", source) for source in sources_of(values))

    def _kept(self, body: list[Statement]) -> list[Statement]:
        kept: list[Statement] = []
        for statement in reversed(body):
            flags = self.flags.get(statement, [])
            kept += [flag for flag in flags if flag.kind is OpKind.SET_CROSS_FLAG]
            kept += reversed(self._own(statement))
            kept += [flag for flag in flags if flag.kind is OpKind.WAIT_CROSS_FLAG]
        return kept[::-1]

    def _own(self, statement: Statement) -> list[Statement]:
        if isinstance(statement, Section):
            return self._kept(statement.body)
        if isinstance(statement, Op):
            if self.core not in self.placements[statement.order] or not self._has_effect(statement):
                return []
            self._need(*statement.arguments.values())
            return [statement]
        statement = copy(statement)
        if isinstance(statement, Branch):
            statement.then, statement.otherwise = self._kept(statement.then), self._kept(statement.otherwise)
            if not statement.then and not statement.otherwise:
                return []
            self._need(statement.condition)
            return [statement]
        statement.body = self._kept(statement.body)
        if all(op.name == "loop_break" for op in ops_in(statement.body)):
            return []
        self._need(statement.starts, statement.extents)
        return [statement]

    def _has_effect(self, op: Op) -> bool:
        if op.kind is OpKind.LOAD:
            return variable_of(op.arguments.get("result")) in self.needed
        if op.kind is OpKind.STORE and op.writes[0].buffer.memory is Memory.VAR:
            return op.writes[0].buffer in self.needed
        return op.name != "reinterpretcast"


def _automatic_flags(kernel: Kernel) -> dict[Core, dict[Statement, list[Op]]]:
    """The copies of each workspace are paired in order. A set follows its statement, and a wait precedes it."""
    copies: dict[Buffer, dict[Core | None, list[Op]]] = defaultdict(lambda: defaultdict(list))
    for op in kernel.moves:
        for region in (op.source, op.target):
            if region and is_workspace(region.buffer):
                copies[region.buffer.storage][op.core].append(op)
    flags: dict[Core, dict[Statement, list[Op]]] = {core: defaultdict(list) for core in Core}
    numbers = count(-1, -1)  # apart from the author's own
    for workspace, by_core in copies.items():
        on_cube, on_vector = by_core[Core.CUBE], by_core[Core.VECTOR]
        if on_cube and list(map(_stores, on_cube)) != [not _stores(op) for op in on_vector]:
            raise Rejected(on_cube[0].site, f"the two cores' copies of `{workspace.name}` do not pair up")
        for pair, number in zip(zip(on_cube, on_vector, strict=False), numbers, strict=False):
            for core, op, statement in zip(Core, pair, _equally_often(*pair), strict=True):
                name = "set_cross_flag" if _stores(op) else "wait_cross_flag"
                flags[core][statement].append(new_op(name, op.site, pipe=op.pipe, flag=number))
    return flags


def _stores(op: Op) -> bool:
    return bool(op.target and op.target.buffer.memory is Memory.GM)


def _equally_often(first: Op, second: Op) -> tuple[Statement, Statement]:
    """The innermost statements around two operations that run as many times as each other."""
    counts = [_runs(first), _runs(second)]
    return next((one, other) for one, runs in counts[0] for other, others in counts[1] if runs == others)


def _runs(op: Op) -> list[tuple[Statement, Index]]:
    loops: tuple[Loop, ...] = op.context.loops
    nest: list[Statement] = [*loops, op]
    return list(zip(nest, accumulate([1, *(loop.trips for loop in loops)], mul), strict=True))[::-1]
