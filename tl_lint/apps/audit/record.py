"""One form for the audit of a Python specialisation and of a generated kernel."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

from tl_lint.analysis.cost.growth import slow_scalar_loops
from tl_lint.analysis.cost.hotspots import ScalarLoop, dma_flood, slow_loops
from tl_lint.analysis.cost.kernels import workload_of
from tl_lint.analysis.cost.summary import Cost, summarise, tail_share
from tl_lint.analysis.sizes import buffer_sizes
from tl_lint.analysis.usage import Usage, may_overflow, memory_usage
from tl_lint.apps.audit.layout import Layout, generated_layouts, python_layouts
from tl_lint.base.settings import Settings
from tl_lint.base.source import Site
from tl_lint.base.workspace import Document
from tl_lint.ir.symbolic import Index
from tl_lint.ir.workload import Workload
from tl_lint.python.values import Unknown
from tl_lint.readers.cpp.generated import generated_kernels
from tl_lint.readers.cpp.generated.model import GeneratedKernel
from tl_lint.readers.subjects import kernels
from tl_lint.readers.tilelang.traced import TracedKernel
from tl_lint.targets.hardware import Memory, memories_of, physical_capacity
from tl_lint.targets.toolchain import FORK_AND_950


class TensorRow(NamedTuple):
    name: str
    shape: tuple[Index, ...] | None
    dtype: str | None


class BufferRow(NamedTuple):
    name: str
    memory: Memory | None
    shape: tuple[Index, ...] | None
    dtype: str | None
    size: int | None  # bytes on one core, pipeline copies included
    offset: int | None = None


class Fill(NamedTuple):
    """How full one memory is."""

    needed: int
    capacity: int
    is_complete: bool  # otherwise more may be needed
    fits: bool | None  # a little more than `capacity` can: the compiler sets aside less than the hardware has


class Audit(NamedTuple):
    path: Path
    line: int
    name: str
    dialect: str
    target: str | None
    platform: str | None
    arguments: dict[str, Any]
    called_at: Site | None
    tensors: list[TensorRow]
    on_chip: list[BufferRow]
    usage: dict[Memory, Fill]  # empty for a dialect whose compiler is not modelled
    cost: Cost | None
    faults: list[str]  # the reasons that the cost fails the gate
    missing: list[str]  # the factory's parameters that have no value
    layouts: Callable[[], dict[Memory, Layout]]  # these two are worked out on request
    tail_share: Callable[[], float | None]

    @property
    def fits(self) -> bool | None:
        verdicts = {fill.fits for fill in self.usage.values()}
        return False if False in verdicts else True if verdicts == {True} else None

    def without_figures(self) -> Audit:
        return self._replace(
            tensors=[], on_chip=[], usage={}, cost=None, faults=[], layouts=dict, tail_share=lambda: None
        )


def audits_of(document: Document) -> list[Audit]:
    if document.is_python:
        return [audit_of(kernel) for kernel in kernels(document)]
    return [_of_generated(kernel) for kernel in document.model(generated_kernels)]


def audit_of(kernel: TracedKernel) -> Audit:
    is_modelled = FORK_AND_950.include(kernel.toolchain)
    sizes = {buffer: size.data_bytes for buffer, size in kernel.analysis(buffer_sizes).items()}
    usage = kernel.analysis(memory_fills)
    workload = kernel.analysis(workload_of) if is_modelled else None
    return Audit(
        path=kernel.site.source.path,
        line=kernel.site.line,
        name=kernel.name,
        dialect=kernel.toolchain.dialect.value,
        target=kernel.toolchain.target if is_modelled else None,
        platform=kernel.toolchain.platform if is_modelled else None,
        arguments=kernel.arguments,
        called_at=kernel.call_site,
        tensors=[TensorRow(tensor.name, tensor.shape, tensor.dtype) for tensor in kernel.tensors],
        on_chip=[BufferRow(each.name, each.memory, each.shape, each.dtype, sizes.get(each)) for each in kernel.on_chip],
        usage=usage,
        cost=summarise(workload) if workload else None,
        faults=_faults(kernel.analysis(slow_scalar_loops), workload, kernel.settings) if workload else [],
        missing=[name for name, value in kernel.specialisation.arguments.items() if isinstance(value, Unknown)],
        layouts=partial(python_layouts, kernel) if usage else dict,
        tail_share=cache(lambda: workload and tail_share(workload)),
    )


def memory_fills(kernel: TracedKernel) -> dict[Memory, Fill]:
    """Empty for a dialect whose memory is not modelled."""
    usage = kernel.analysis(memory_usage) if FORK_AND_950.include(kernel.toolchain) else {}
    return {memory: _fill(kernel, each) for memory, each in usage.items()}


def _fill(kernel: TracedKernel, usage: Usage) -> Fill:
    is_certain = (
        usage.is_complete
        and (usage.planned is not None or not may_overflow(kernel))  # the peak is enough only if space is reused
        and (kernel.toolchain.platform is not None or usage.needed <= usage.capacity)
    )
    return Fill(usage.needed, usage.capacity, usage.is_complete, usage.needed <= usage.limit and (is_certain or None))


def _generated_fill(kernel: GeneratedKernel, memory: Memory) -> Fill:
    end = max([each.end or 0 for each in kernel.buffers if each.memory is memory], default=0)
    is_complete = kernel.is_laid_out(memory)
    most = kernel.capacity(memory) if kernel.toolchain.is_950 else physical_capacity(memory, kernel.platform)
    return Fill(end, kernel.capacity(memory), is_complete, end <= most and (is_complete or None))


def _of_generated(kernel: GeneratedKernel) -> Audit:
    workload, (judged, settings, _) = kernel.workload, kernel.judged
    return Audit(
        path=kernel.place.source.path,
        line=kernel.place.span.line,
        name=kernel.name,
        dialect="generated",
        target=kernel.target,
        platform=kernel.platform,
        arguments={},
        called_at=None,
        tensors=[TensorRow(tensor.name, None, tensor.dtype) for tensor in kernel.tensors],
        on_chip=[
            BufferRow(each.name, each.memory, each.extents, each.dtype, each.size, each.offset)
            for each in kernel.buffers
        ],
        usage={memory: _generated_fill(kernel, memory) for memory in memories_of(kernel.platform)},
        cost=summarise(workload),
        faults=[] if kernel.damage else _faults(slow_loops(judged, settings), judged, settings),
        missing=[],
        layouts=partial(generated_layouts, kernel),
        tail_share=partial(tail_share, workload),
    )


def _faults(loops: list[ScalarLoop], workload: Workload, settings: Settings) -> list[str]:
    faults = [f"element-wise GM access at line {loop.accesses[0].place.span.line}" for loop in loops]
    if flood := dma_flood(workload, settings):
        faults.append(f"{flood.number} short DMA transfers, the most at line {flood.worst.place.span.line}")
    return list(dict.fromkeys(faults))
