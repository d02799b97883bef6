"""The DSL's blocks: `T.Kernel`, `T.Scope`, `T.If` and the loops."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from tl_lint.base.source import Site
from tl_lint.ir import symbolic
from tl_lint.ir.calls import Call
from tl_lint.ir.kernel import Branch, Context, Loop, Section, Wave
from tl_lint.ir.scalars import Reason
from tl_lint.ir.symbolic import Expr, Index, Kind, Var, bounds
from tl_lint.python.containers import few_elements
from tl_lint.python.machine import Machine
from tl_lint.python.operators import truth
from tl_lint.python.values import Unknown, Value
from tl_lint.readers.tilelang.builder import Builder
from tl_lint.targets.hardware import VECTOR_CORES_PER_BLOCK, Core

RANGE_LOOPS = ("serial", "range", "unroll", "vectorized", "parallel", "Pipelined")
GRID_LOOPS = ("Parallel", "grid")


class Frame(Value):
    """Opened by `with` or `for`. Entering gives what the statement binds."""

    def __init__(self, builder: Builder, call: Call) -> None:
        self.builder, self.call_made = builder, call

    def leave(self, machine: Machine) -> None:
        self.builder.close()


def counter(name: str, kind: Kind, start: Index, extent: Index, origin: object) -> Var:
    if type(start) is int and type(extent) is int:
        return Var(name, kind, (start, start + max(extent - 1, 0)), origin)
    low = bounds(start)[0]
    return Var(name, kind, (low, max(low, bounds(start + extent - 1)[1])), origin)


class KernelFrame(Frame):
    def enter(self, machine: Machine) -> object:
        builder, call, kernel = self.builder, self.call_made, self.builder.kernel
        builder.open(builder.body, builder.context)
        grid = tuple(map(builder.index_of, call.args))
        threads = call.keywords.get("threads")
        if isinstance(threads, (tuple, list)) and len(threads) == 1:
            threads = threads[0]
        ids = [counter("cid", Kind.BLOCK, 0, extent, call) for extent in grid]
        if call.keywords.get("is_npu") and threads is None:
            ids.append(counter("vid", Kind.VECTOR_ID, 0, VECTOR_CORES_PER_BLOCK, call))
        if kernel.launch:
            builder.emit(builder.gap(call.site, Reason.STATEMENT, "a second T.Kernel"))
        else:
            kernel.launch, kernel.grid = call, grid
            kernel.threads = None if threads is None else builder.index_of(threads)
            kernel.block_ids = tuple(ids[: len(grid)])
            kernel.vector_id = ids[-1] if len(ids) > len(grid) else None
        return Expr.of(ids[0]) if len(ids) == 1 else tuple(map(Expr.of, ids))


class ScopeFrame(Frame):
    def enter(self, machine: Machine) -> object:
        name = self.call_made.bind(("name",)).get("name")
        if isinstance(name, str):  # the compiler takes every name but "V" to mean the Cube core
            open_section(self.builder, Section(name, self.call_made, Core.VECTOR if name == "V" else Core.CUBE))
        else:
            open_section(self.builder, Section(None, self.call_made, None))
        return None


def open_section(builder: Builder, section: Section) -> None:
    builder.add(section)
    builder.kernel.sections.append(section)
    builder.open(section.body, builder.context._replace(section=section))


def branch_on(builder: Builder, test: object, site: Site) -> Branch | bool:
    condition = builder.index_of(test) if (known := truth(test)) is None else known
    builder.finish_reads(site)
    if not isinstance(condition, Expr):
        return bool(condition)
    branch = Branch(condition, site)
    builder.add(branch)
    return branch


def open_arm(builder: Builder, branch: Branch | bool, arm: bool) -> None:
    if isinstance(branch, bool):
        builder.open(builder.body, builder.context, is_live=branch == arm)
        return
    guard = branch.condition if arm else symbolic.negate(branch.condition)
    loops, guards, section, macro_calls = builder.context
    guards = (*guards, guard) if isinstance(guard, Expr) else guards
    builder.open(branch.then if arm else branch.otherwise, Context(loops, guards, section, macro_calls))


class IfFrame(Frame):
    def enter(self, machine: Machine) -> object:
        test = self.call_made.bind(("condition",)).get("condition", Unknown())
        self.builder.conditions.append(branch_on(self.builder, test, self.call_made.site))
        return None

    def leave(self, machine: Machine) -> None:
        self.builder.conditions.pop()


class ArmFrame(Frame):
    def enter(self, machine: Machine) -> object:
        conditions = self.builder.conditions
        open_arm(self.builder, conditions[-1] if conditions else True, self.call_made.name == "Then")
        return None


def open_loop(builder: Builder, loop: Loop) -> tuple[Expr, ...]:
    builder.finish_reads(loop.site)
    loop.context = builder.context
    runs = True
    for axis, extent in enumerate(loop.extents):
        loop.variables += (counter("?", Kind.LOOP, loop.starts[axis], extent, loop),)
        runs = runs and bounds(extent)[1] > 0
    builder.add(loop)
    if builder.is_live:
        builder.kernel.loops.append(loop)
    loops, guards, section, macro_calls = builder.context
    builder.open(loop.body, Context((*loops, loop), guards, section, macro_calls), runs)
    return tuple(map(Expr.of, loop.variables))


class LoopFrame(Frame):
    def enter(self, machine: Machine) -> object:
        call, index_of = self.call_made, self.builder.index_of
        if call.name in GRID_LOOPS:
            loop = Loop(call.name, (0,) * len(call.args), tuple(map(index_of, call.args)), call.site)
            return self._open(loop)
        given = call.bind(("start", "stop", "num_stages" if call.name == "Pipelined" else "step"))
        first, second = index_of(given.get("start", 0)), given.get("stop")
        start, stop = (0, first) if second is None else (first, index_of(second))
        step = index_of(given.get("step") or 1)
        if step != 1:
            return start + self._open(Loop(call.name, (0,), (symbolic.ceildiv(stop - start, step),), call.site)) * step
        loop = Loop(call.name, (start,), (stop - start,), call.site)
        loop.num_stages = index_of(given.get("num_stages", 0))
        return self._open(loop)

    def _open(self, loop: Loop) -> Any:
        loop.call = self.call_made
        counters = open_loop(self.builder, loop)
        return counters[0] if len(counters) == 1 else counters


class PersistentFrame(LoopFrame):
    """The loop over waves that `src/ir.cc` builds."""

    parameters: tuple[str, ...] = ("domain", "wave_size", "index", "group_size")

    def enter(self, machine: Machine) -> object:
        builder, call = self.builder, self.call_made
        given = call.bind(self.parameters, {"group_size": 8})
        domain = [builder.index_of(extent) for extent in few_elements(machine, given.get("domain")) or [Unknown()]]
        wave_size, index, group = (builder.index_of(given.get(name, Unknown())) for name in call.parameters[1:4])
        group = self.group(domain, group)
        waves = symbolic.ceildiv(self.tasks(domain, group), wave_size)
        loop = Loop("Persistent", (0,), (waves,), call.site)
        loop.wave = Wave(symbolic.product(domain), wave_size, index)
        loop.num_stages = builder.index_of(given.get("num_stages", 0)) if "num_stages" in self.parameters else 0
        task = self._open(loop) * wave_size + index
        coordinates = _coordinates(task, domain, group)
        open_arm(builder, branch_on(builder, self.guard(task, domain, group, waves, coordinates[-1]), call.site), True)
        return coordinates[0] if len(coordinates) == 1 else coordinates

    def group(self, domain: Sequence[Index], asked: Index) -> Index:
        return symbolic.minimum(asked, domain[-1])

    def tasks(self, domain: Sequence[Index], group: Index) -> Index:
        return symbolic.product(domain)

    def guard(self, task: Index, domain: Sequence[Index], group: Index, waves: Index, last: Index) -> Index:
        return symbolic.compare("<", task, self.tasks(domain, group)) if bounds(waves)[0] >= 2 else True

    def leave(self, machine: Machine) -> None:
        self.builder.close()
        self.builder.close()


def _coordinates(task: Index, domain: Sequence[Index], group: Index) -> tuple[Index, ...]:
    digits: list[Index] = []
    for extent in reversed([*domain[:-1], group]):
        digits.insert(0, symbolic.mod(task, extent))
        task = symbolic.floordiv(task, extent)
    return (*digits[:-1], task * group + digits[-1])


FRAMES: dict[str, type[Frame]] = {
    "Kernel": KernelFrame,
    "MixedKernel": KernelFrame,
    "Scope": ScopeFrame,
    "If": IfFrame,
    "Then": ArmFrame,
    "Else": ArmFrame,
    "Persistent": PersistentFrame,
    **dict.fromkeys(RANGE_LOOPS + GRID_LOOPS, LoopFrame),
}
