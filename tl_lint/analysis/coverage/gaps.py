"""Parts of tensors that a kernel never reads or never writes, and does not seem to leave out on purpose."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from tl_lint.ir.buffers import Buffer
from tl_lint.ir.kernel import Loop
from tl_lint.ir.symbolic import Kind, Var

from .cells import Holes, holes_in
from .repairs import MissingTerm, Repair, TooFewValues, misplaced, missing_term, too_few_values
from .tensors import Coverage, Traffic
from .tilings import Tiling

_EDGE_SHARE = 8  # a stencil or a shift leaves less than an eighth unread


class Gap(NamedTuple):
    tensor: Buffer
    is_written: bool  # whether it is the writes that leave it
    holes: Holes
    tiling: Tiling  # the access that is to blame, or the first
    repair: Repair | None
    is_in_one_pass: bool = False  # another loop takes all of it
    may_be_meant: bool = False  # the part that is covered is one piece, as large as another tensor

    @property
    def counter(self) -> Var | None:
        """The one that the repair is about."""
        if isinstance(self.repair, MissingTerm):
            return self.repair.digit.counter
        return self.repair.counter if isinstance(self.repair, TooFewValues) else None


def gaps(coverage: Coverage) -> list[Gap]:
    """At most one for each tensor."""
    found = []
    for tensor, traffic in coverage.tensors.items():
        reads, writes = traffic
        if reads and writes:
            gap = _gap_between(coverage, tensor, traffic)
        elif (tilings := reads or writes) and (holes := holes_in(tilings)):
            gap = _gap(coverage, tensor, bool(writes), tilings, holes)
        else:
            gap = _gap_in_a_pass(coverage, tensor, bool(writes), tilings) if len(tilings) > 1 else None
        found += [gap] if gap else []
    return found


def _gap(coverage: Coverage, tensor: Buffer, is_written: bool, tilings: Sequence[Tiling], holes: Holes) -> Gap | None:
    is_returned = is_written and tensor.position in (coverage.kernel.outputs or ())
    repair: Repair | None = missing_term(coverage, tilings, holes)
    if isinstance(repair, MissingTerm) and not is_written and not _is_telling(coverage, repair, holes):
        repair = None
    if not repair and (is_returned or holes.missed * _EDGE_SHARE >= holes.wanted):
        repair = misplaced(coverage, tilings, counts_repeats=is_written)
    if not repair:
        repair = too_few_values(coverage, tilings, holes)
        if _is_meant(coverage, tensor, tilings, holes, repair, is_returned):
            return None
    may_be_meant = holes.lengths == holes.runs and any(
        other is not tensor and other.shape == holes.lengths for other in coverage.kernel.tensors
    )
    return Gap(tensor, is_written, holes, repair.tiling if repair else tilings[0], repair, may_be_meant=may_be_meant)


def _is_telling(coverage: Coverage, term: MissingTerm, holes: Holes) -> bool:
    """A tensor of which half is used, beside a counter with two values, may be a coincidence."""
    digit, axis = term.digit, term.axis
    is_periodic = holes.lengths[axis] > holes.runs[axis]
    if term.stride in coverage.strides.get(digit, ()):
        return is_periodic or term.stride > 1 or digit.radix > 2 or axis < len(holes.runs) - 1
    if any(other.shape == holes.lengths for other in coverage.kernel.tensors):
        return False
    if is_periodic or (digit.counter.kind is Kind.LOOP and digit not in coverage.strides):
        return True
    return digit.radix > 2 and digit.radix * term.stride == term.tiling.shape[axis]


def _is_meant(
    coverage: Coverage,
    tensor: Buffer,
    tilings: Sequence[Tiling],
    holes: Holes,
    repair: TooFewValues | None,
    is_returned: bool,
) -> bool:
    if any(each.is_diagonal for each in tilings):
        return True
    shape = tilings[0].shape
    short = [axis for axis, length in enumerate(holes.lengths) if length < shape[axis]]
    if repair:
        is_explained = _is_spent(coverage, tensor, repair.counter) or any(
            is_asked_for(coverage, holes.lengths[axis], repair.tiling.extents[axis]) for axis in short
        )
    else:
        others = {size for each in coverage.kernel.tensors if each is not tensor for size in each.shape or ()}
        is_explained = any(holes.lengths[axis] in (1, *others) for axis in short)
    if is_returned:
        return is_explained and (holes.missed * 2 < holes.wanted or 1 in [holes.lengths[axis] for axis in short])
    is_tiled = bool(repair) or (bool(short) and all(_has_gaps_between_tiles(tilings, holes, axis) for axis in short))
    return is_explained or not is_tiled


def _has_gaps_between_tiles(tilings: Sequence[Tiling], holes: Holes, axis: int) -> bool:
    return holes.runs[axis] < holes.lengths[axis] and all(each.extents[axis] > 1 for each in tilings)


def _is_spent(coverage: Coverage, tensor: Buffer, counter: Var) -> bool:
    """Whether the counter takes the kernel through the whole of another tensor, so that its count is right."""
    for other, (reads, writes) in coverage.tensors.items():
        tilings = reads or writes
        is_moved = other is not tensor and not (reads and writes) and any(counter in each.movers for each in tilings)
        if is_moved and not holes_in(tilings):
            return True
    return False


def is_asked_for(coverage: Coverage, length: int, tile: int) -> bool:
    """Whether an argument of the factory says that only this much of the tensor counts."""
    kernel = coverage.kernel
    sizes = {size for each in (*kernel.tensors, *kernel.on_chip) for size in each.shape or ()}
    values = [each for each in kernel.arguments.values() if type(each) is int and each not in sizes]
    return any(length - tile < value <= length for value in values)


def _passes(tilings: Sequence[Tiling]) -> list[list[Tiling]]:
    """One for each of the loops that follow one another. What comes before or after them belongs to each."""
    nests = [each.op.context.loops for each in tilings]
    depth = 0
    while all(len(nest) > depth and nest[depth] is nests[0][depth] for nest in nests):
        depth += 1
    by_loop: dict[Loop | None, list[Tiling]] = {}
    for tiling, nest in zip(tilings, nests, strict=True):
        by_loop.setdefault(nest[depth] if len(nest) > depth else None, []).append(tiling)
    around = by_loop.pop(None, [])
    return [[*each, *around] for each in by_loop.values()]


def _gap_in_a_pass(coverage: Coverage, tensor: Buffer, is_written: bool, tilings: Sequence[Tiling]) -> Gap | None:
    passes = _passes(tilings)
    found = [(each, holes_in(each)) for each in passes] if len(passes) > 1 else []
    if all(holes for _, holes in found):
        return None
    for each, holes in found:
        if holes and (repair := _slight_repair(coverage, tensor, each, holes)):
            return Gap(tensor, is_written, holes, repair.tiling, repair, is_in_one_pass=True)
    return None


def _slight_repair(
    coverage: Coverage, tensor: Buffer, tilings: Sequence[Tiling], holes: Holes, wanted: Sequence[Tiling] = ()
) -> Repair | None:
    """One that is too exact to be chance."""
    if repair := missing_term(coverage, tilings, holes, wanted):
        return repair
    short = too_few_values(coverage, tilings, holes, wanted)
    if short and short.needed == range(short.tiling.ranges[short.counter].stop + 1):
        return None if _is_spent(coverage, tensor, short.counter) else short
    return None if wanted or holes.missed * _EDGE_SHARE < holes.wanted else misplaced(coverage, tilings[:1], False)


def _gap_between(coverage: Coverage, tensor: Buffer, traffic: Traffic) -> Gap | None:
    """A workspace may be larger than what is used of it, and a kernel may change just a part of a tensor in place."""
    for is_written, tilings, others in ((True, traffic.writes, traffic.reads), (False, traffic.reads, traffic.writes)):
        followed = [each for each in others if not each.unknown_axes and not each.hidden]
        holes = holes_in(tilings, followed) if followed else None
        if holes and (repair := _slight_repair(coverage, tensor, tilings, holes, followed)):
            return Gap(tensor, is_written, holes, repair.tiling, repair)
    kernel = coverage.kernel
    if tensor.position in (kernel.workspaces or ()) or not (holes := holes_in(traffic.writes)):
        return None
    if tensor.position in (kernel.outputs or ()):
        repair = _slight_repair(coverage, tensor, traffic.writes, holes)
    else:
        term = missing_term(coverage, traffic.writes, holes)
        repair = (
            term if term and term.digit.counter.kind is not Kind.LOOP and _is_telling(coverage, term, holes) else None
        )
    return Gap(tensor, True, holes, repair.tiling, repair) if repair else None
