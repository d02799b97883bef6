"""The dialect's own blocks. Sources: `tilelang/ascend/language/{kernel,frame}.py`, and `src/ir.cc`."""

from __future__ import annotations

from collections.abc import Sequence

from tl_lint.ir import symbolic
from tl_lint.ir.calls import Call
from tl_lint.ir.kernel import Section
from tl_lint.ir.symbolic import Expr, Index, Kind, Var
from tl_lint.python.machine import Machine
from tl_lint.python.values import Unknown
from tl_lint.readers.tilelang import frames
from tl_lint.readers.tilelang.builder import Builder
from tl_lint.targets.hardware import VECTOR_CORES_PER_BLOCK, Core


def vector_id(builder: Builder, call: Call, count: object = VECTOR_CORES_PER_BLOCK) -> Index:
    """The number of the Vector core. A kernel has one only if something tells its two apart."""
    kernel = builder.kernel
    if count == 1:
        return 0
    kernel.vector_id = kernel.vector_id or frames.counter("sid", Kind.VECTOR_ID, 0, VECTOR_CORES_PER_BLOCK, call)
    return Expr.of(kernel.vector_id)


class MixedKernelFrame(frames.KernelFrame):
    def enter(self, machine: Machine) -> object:
        return super().enter(machine), vector_id(self.builder, self.call_made, self.call_made.keywords.get("sids"))


class SectionFrame(frames.Frame):
    def enter(self, machine: Machine) -> object:
        builder, call = self.builder, self.call_made
        section = Section(call.name, call, Core.CUBE if call.name == "Cube" else Core.VECTOR)
        if call.name == "SimtVF":
            threads = call.bind(("threads", "latency"), {"threads": 128})["threads"]
            section.threads = tuple(map(builder.index_of, threads if isinstance(threads, (tuple, list)) else [threads]))
            section.thread_ids = tuple(frames.counter("?", Kind.THREAD, 0, each, section) for each in section.threads)
        frames.open_section(builder, section)
        return vector_id(builder, call, call.bind(("vector",)).get("vector")) if call.name == "Vector" else None


class HintFrame(frames.Frame):
    """It only groups statements for the scheduler."""

    def enter(self, machine: Machine) -> object:
        return None

    def leave(self, machine: Machine) -> None:
        pass


class PersistentFrame(frames.PersistentFrame):
    """The last dimension is padded to whole groups here, and each item is guarded."""

    parameters = ("domain", "wave_size", "index", "group_size", "num_stages")

    def tasks(self, domain: Sequence[Index], group: Index) -> Index:
        return symbolic.product([*domain[:-1], symbolic.ceildiv(domain[-1], group), group])

    def group(self, domain: Sequence[Index], asked: Index) -> Index:
        """With one dimension, groups do not change the order."""
        return 1 if len(domain) == 1 or asked == 1 else super().group(domain, asked)

    def guard(self, task: Index, domain: Sequence[Index], group: Index, waves: Index, last: Index) -> Index:
        in_padded = symbolic.compare("<", task, self.tasks(domain, group))
        is_padded = symbolic.mod(domain[-1], group) != 0
        return symbolic.all_of(in_padded, symbolic.compare("<", last, domain[-1])) if is_padded else in_padded


def thread_query(builder: Builder, call: Call) -> object:
    """`T.get_thread_binding` and its kin."""
    section, axis = builder.context.section, call.bind(("dim",), {"dim": 0})["dim"]
    if not section or not section.threads or axis not in (0, 1, 2):
        return Unknown()
    ids: Sequence[Var] = section.thread_ids
    values = (*section.threads, 1, 1) if "extent" in call.name else (*map(Expr.of, ids), 0, 0)
    return values[:3] if call.name.endswith("s") else values[axis]


def block_query(builder: Builder, call: Call) -> object:
    kernel = builder.kernel
    if not kernel.block_id:
        return Unknown()
    return kernel.grid[0] if "extent" in call.name else Expr.of(kernel.block_id)


FRAMES: dict[str, type[frames.Frame]] = {
    "MixedKernel": MixedKernelFrame,
    "Persistent": PersistentFrame,
    **dict.fromkeys(("Cube", "Vector", "SimtVF", "SimdVF"), SectionFrame),
    **dict.fromkeys(("Stage", "Task", "PerCoreTask", "attr"), HintFrame),
}
