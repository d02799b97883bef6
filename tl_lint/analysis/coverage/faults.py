"""The gaps and conflicts of a kernel, with one fault for each cause."""

from collections.abc import Mapping
from typing import NamedTuple

from tl_lint.analysis.counters import uneven_waves
from tl_lint.analysis.coverage import Topic
from tl_lint.analysis.coverage.conflicts import Conflict, conflicts
from tl_lint.analysis.coverage.gaps import Gap, gaps
from tl_lint.analysis.coverage.registers import skips_lanes
from tl_lint.analysis.coverage.repairs import MissingTerm
from tl_lint.analysis.coverage.slices import uneven_slices
from tl_lint.analysis.coverage.sweeps import short_sweeps
from tl_lint.analysis.coverage.tails import dropped_tails
from tl_lint.analysis.coverage.tensors import coverages
from tl_lint.analysis.initialisation import early_reads
from tl_lint.analysis.ranges import overruns
from tl_lint.ir.buffers import Buffer
from tl_lint.ir.symbolic import Index, Kind, Var
from tl_lint.readers.tilelang.rebinding import lost_updates
from tl_lint.readers.tilelang.traced import TracedKernel
from tl_lint.targets.hardware import Memory


class Fault(NamedTuple):
    topic: Topic
    found: Gap | Conflict
    sizes: Mapping[Var, Index]


def coverage_faults(kernel: TracedKernel) -> list[Fault]:
    found: list[tuple[Gap | Conflict, Mapping[Var, Index]]] = []
    for coverage in kernel.analysis(coverages):
        in_tensors = gaps(coverage)
        found += [(each, coverage.sizes) for each in in_tensors if each.is_written]
        found += [(each, coverage.sizes) for each in conflicts(coverage)]
        found += [(each, coverage.sizes) for each in in_tensors if not each.is_written]
        found += [(each, coverage.sizes) for each in short_sweeps(coverage)]
    if not found or _has_known_cause(kernel):
        return []
    # Loads and stores share their counters, so one slip shows in several of them.
    by_counter: dict[Var | None, Fault] = {}
    for each, sizes in found:
        if not by_counter or (each.counter and None not in by_counter):
            by_counter.setdefault(each.counter, Fault(_topic(each), each, sizes))
    return list(by_counter.values())


def is_swept_short(kernel: TracedKernel, buffer: Buffer) -> bool:
    """Whether a loop is to blame for leaving a part of it unwritten."""
    found = [fault.found for fault in kernel.analysis(coverage_faults)]
    return any(isinstance(each, Gap) and each.is_written and each.tensor is buffer.storage for each in found)


def _has_known_cause(kernel: TracedKernel) -> bool:
    """Other rules say why the tiles are not where the author meant."""
    overrun = () if kernel.specialisation.tuned else kernel.analysis(overruns)  # it counts only in every candidate
    leaves_a_tensor = any(each.region.buffer.memory is Memory.GM for each in overrun)
    is_ill_formed = bool(kernel.analysis(uneven_slices)) or bool(kernel.discarded) or any(lost_updates(kernel))
    is_ill_formed = is_ill_formed or skips_lanes(kernel) or bool(kernel.analysis(uneven_waves))
    return leaves_a_tensor or is_ill_formed or any(kernel.analysis(dropped_tails)) or any(kernel.analysis(early_reads))


def _topic(found: Gap | Conflict) -> Topic:
    is_loop = bool(found.counter and found.counter.kind is Kind.LOOP)
    if isinstance(found, Conflict):
        return Topic.SAME_TILE if is_loop else Topic.CONFLICT
    if found.tensor.memory is not Memory.GM:
        return Topic.ON_CHIP
    if is_loop and isinstance(found.repair, MissingTerm) and found.counter not in found.tiling.movers:
        return Topic.SAME_TILE
    return Topic.UNWRITTEN if found.is_written else Topic.UNREAD
