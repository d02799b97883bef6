"""Loops that work through an on-chip buffer part by part, and leave some of it out."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from tl_lint.analysis.certainty import is_compiled
from tl_lint.analysis.liveness import buffer_uses
from tl_lint.analysis.regions import has_full_rank, indexed_regions
from tl_lint.ir.buffers import Buffer
from tl_lint.ir.kernel import Kernel
from tl_lint.ir.symbolic import Kind, Var

from .cells import Holes, holes_in
from .gaps import Gap
from .intent import is_count_asked_for
from .repairs import MissingTerm, TooFewValues, leaves_range, misplaced, missing_term, too_few_values, wrong_counter
from .screening import short_sweep_suspects, spans_buffer
from .tensors import Coverage
from .tilings import Tiling


def short_sweeps(coverage: Coverage) -> list[Gap]:
    """At most one for each counter."""
    found: dict[Var | None, Gap] = {}
    for buffer, is_written in coverage.kernel.analysis(short_sweep_suspects):
        traffic = coverage.traffic(buffer)
        if traffic:
            tilings, others = traffic[::-1] if is_written else traffic
            for gap in _gaps(coverage, buffer, is_written, tilings, others):
                found.setdefault(gap.counter, gap)
    return list(found.values())


def _gaps(
    coverage: Coverage, buffer: Buffer, is_written: bool, tilings: Sequence[Tiling], others: Sequence[Tiling]
) -> Iterator[Gap]:
    """Parts that another loop or statement takes on their own are not left out."""
    wanted = [each for each in others if each.is_exact_if_run]
    parts = [each for each in tilings if not spans_buffer([each.region])]
    holes = holes_in(parts, wanted) if parts and wanted else None
    if not holes or not all(is_compiled(coverage.kernel, each.op.context) for each in parts):
        return
    if is_written and len(parts) < len(tilings) and not any(each.op.reads for each in parts):
        return  # constants set into a buffer that is filled as a whole, as in a mask
    term = missing_term(coverage, parts, holes, wanted)
    if term and _is_meant_to_move(term, parts):
        yield Gap(buffer, is_written, holes, term.tiling, term)
    elif (short := too_few_values(coverage, parts, holes, wanted)) and _is_meant_to_go_on(coverage, short, holes):
        yield Gap(buffer, is_written, holes, short.tiling, short)
    elif _is_all_data(coverage.kernel, parts[0], holes, wanted) and (wrong := wrong_counter(coverage, parts, wanted)):
        yield Gap(buffer, is_written, holes, wrong.tiling, wrong)
    elif all(map(_has_a_short_step, parts)) and (overlapping := misplaced(coverage, parts, holes, is_written)):
        yield Gap(buffer, is_written, holes, overlapping.tiling, overlapping)


def _is_all_data(kernel: Kernel, tiling: Tiling, holes: Holes, others: Sequence[Tiling]) -> bool:
    """Whether only transfers use the rest of the buffer, and not as padding."""
    return all(each.op.spec.is_transfer for each in others) and not _is_padded(kernel, tiling, holes)


def _has_a_short_step(tiling: Tiling) -> bool:
    """Whether its tiles would just fill an axis if they did not overlap."""
    return any(
        0 < stride < extent and digit.radix * extent == size
        for digit, strides in tiling.steps.items()
        for stride, extent, size in zip(strides, tiling.extents, tiling.shape, strict=True)
    )


def _is_meant_to_move(term: MissingTerm, siblings: Sequence[Tiling]) -> bool:
    tiling, axis, digit, stride = term.tiling, term.axis, term.digit, term.stride
    is_exact = digit.radix * stride == tiling.shape[axis] or stride < tiling.pattern.reach(axis)[1]
    return is_exact or bool(tiling.steps) or any(digit in each.steps for each in siblings)


def _is_meant_to_go_on(coverage: Coverage, short: TooFewValues, holes: Holes) -> bool:
    """Not if the buffer is padded, or if more trips would take another access out of range."""
    kernel, counter = coverage.kernel, short.counter
    start = short.tiling.ranges[counter].start
    is_late = start == 1 == counter.low and not short.needed.start and not _recurs(kernel, short)
    if counter.kind is not Kind.LOOP or not (short.is_beyond_loop or is_late):
        return False
    if _is_padded(kernel, short.tiling, holes) or is_count_asked_for(coverage, short, holes):
        return False
    inside = [(op, region) for op, region in kernel.analysis(indexed_regions) if counter.origin in op.context.loops]
    tilings = [coverage.tiler.tiling(op, region) for op, region in inside if region.extents and has_full_rank(region)]
    return not any(leaves_range(coverage, each, short) for each in tilings if each)


def _is_padded(kernel: Kernel, tiling: Tiling, holes: Holes) -> bool:
    """Whether the part in use is what a tensor's last tile would fill."""
    sizes = [size for tensor in kernel.tensors for size in tensor.shape or () if type(size) is int]
    short_axes = [(length, room) for length, room in zip(holes.lengths, tiling.shape, strict=True) if length < room]
    return any(size % room == length for size in sizes for length, room in short_axes)


def _recurs(kernel: Kernel, short: TooFewValues) -> bool:
    """Whether the loop also uses other parts of the buffer, as a scan does that has nothing to do for the first."""
    region = short.tiling.region
    users = [
        op for op in kernel.analysis(buffer_uses)[region.buffer.storage] if short.counter.origin in op.context.loops
    ]
    places = {each.starts for op in users for each in (*op.reads, *op.writes) if each.buffer is region.buffer}
    return len(places) > 1
