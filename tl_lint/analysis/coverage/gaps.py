"""Parts of tensors that a kernel never reads or never writes, and does not seem to leave out on purpose."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from tl_lint.ir.buffers import Buffer
from tl_lint.ir.kernel import Loop
from tl_lint.ir.symbolic import Kind, Var
from tl_lint.targets.hardware import Core

from .cells import Holes, holes_in
from .repairs import MissingTerm, Repair, TooFewValues, leaves_range, misplaced, missing_term, too_few_values
from .tensors import Coverage, Traffic
from .tilings import Pattern, Tiling

_EDGE_SHARE = 8  # a stencil or a shift leaves less than an eighth unread
_TAIL_SHARE = 4


class Gap(NamedTuple):
    tensor: Buffer
    is_written: bool  # whether it is the writes that leave it
    holes: Holes
    tiling: Tiling  # the access that is to blame, or the first
    repair: Repair | None
    is_in_one_pass: bool = False  # another loop takes all of it
    may_be_meant: bool = False  # the hole could be padding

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
            gap = _gap_between(coverage, tensor, traffic) or _gap_in_a_pass(coverage, tensor, True, writes)
        elif (tilings := reads or writes) and (holes := holes_in(tilings)):
            gap = _gap(coverage, tensor, bool(writes), tilings, holes)
        else:
            gap = _gap_in_a_pass(coverage, tensor, bool(writes), tilings)
        found += [gap] if gap else []
    return found


def _gap(coverage: Coverage, tensor: Buffer, is_written: bool, tilings: Sequence[Tiling], holes: Holes) -> Gap | None:
    is_returned = is_written and tensor.position in (coverage.kernel.outputs or ())
    repair: Repair | None = missing_term(coverage, tilings, holes)
    if isinstance(repair, MissingTerm) and (not is_written or repair.stride == 1 or _is_guarded(tilings)):
        repair = repair if _is_telling(coverage, repair, holes) else None
    if not repair and (is_returned or not _is_an_edge(holes)):
        repair = misplaced(coverage, tilings, holes, is_written)
    if not repair:
        repair = too_few_values(coverage, tilings, holes)
        if _is_meant(coverage, tensor, tilings, holes, repair, is_returned):
            return _gap_in_a_slice(coverage, tensor, is_written, tilings)
    is_padded = holes.lengths == holes.runs and any(each.shape == holes.lengths for each in coverage.kernel.tensors)
    may_be_meant = is_padded or _is_an_edge(holes) or not all(each.is_exact for each in tilings)
    return Gap(tensor, is_written, holes, repair.tiling if repair else tilings[0], repair, may_be_meant=may_be_meant)


def _is_an_edge(holes: Holes) -> bool:
    return holes.missed * _EDGE_SHARE < holes.wanted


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
    if any(each.is_diagonal for each in tilings) or _is_masked(tilings, holes, repair):
        return True
    shape = tilings[0].shape
    short = [axis for axis, length in enumerate(holes.lengths) if length < shape[axis]]
    if repair:
        if is_count_asked_for(coverage, repair, holes):
            return True
        is_explained = _is_spent(coverage, repair)
    else:
        others = {size for each in coverage.kernel.tensors if each is not tensor for size in each.shape or ()}
        is_explained = any(holes.lengths[axis] in (1, *others) for axis in short)
    if is_returned:
        return is_explained and (holes.missed * 2 < holes.wanted or 1 in [holes.lengths[axis] for axis in short])
    is_tiled = bool(repair) or (bool(short) and all(_has_gaps_between_tiles(tilings, holes, axis) for axis in short))
    return is_explained or not is_tiled


def _is_masked(tilings: Sequence[Tiling], holes: Holes, repair: TooFewValues | None) -> bool:
    """Whether a condition, or a bound that varies, decides what is left out. One that cuts off a tail may be a slip."""
    if not repair and any(not each.hidden.isdisjoint(each.movers) for each in tilings):
        return True
    if repair and not repair.is_held_back:
        return False
    is_tail = holes.missed * _TAIL_SHARE <= holes.wanted and any(span.start for span in holes.first)
    return not is_tail and _is_guarded(tilings)


def _is_guarded(tilings: Sequence[Tiling]) -> bool:
    return any(guard.variables.intersection(each.movers) for each in tilings for guard in each.op.context.guards)


def _has_gaps_between_tiles(tilings: Sequence[Tiling], holes: Holes, axis: int) -> bool:
    return holes.runs[axis] < holes.lengths[axis] and all(each.extents[axis] > 1 for each in tilings)


def _is_spent(coverage: Coverage, short: TooFewValues) -> bool:
    """Whether more values would take the counter past the end of another tensor, which it covers."""
    for reads, writes in coverage.tensors.values():
        tilings = reads or writes
        moved = [each for each in tilings if short.counter in each.movers]
        is_other = moved and moved[0].region.buffer is not short.tiling.region.buffer and not (reads and writes)
        if is_other and not holes_in(tilings) and any(leaves_range(coverage, each, short) for each in moved):
            return True
    return False


def is_count_asked_for(coverage: Coverage, short: TooFewValues, holes: Holes) -> bool:
    """Whether an argument of the factory says that only this much of the buffer counts."""
    kernel = coverage.kernel
    sizes = {size for each in (*kernel.tensors, *kernel.on_chip) for size in each.shape or ()}
    sizes.update(*coverage.strides.values())
    values = [each for each in kernel.arguments.values() if type(each) is int and each not in sizes]
    for axis, length in enumerate(holes.lengths):
        steps = [strides[axis] for digit, strides in short.tiling.steps.items() if digit.counter is short.counter]
        last = max([short.tiling.extents[axis], *steps])
        if length < short.tiling.shape[axis] and any(length - last < value <= length for value in values):
            return True
    return False


def _passes(tilings: Sequence[Tiling]) -> list[list[Tiling]]:
    """One for each kind of core, or for each of the loops that follow one another, with what lies around them."""
    by_core = [[each for each in tilings if each.op.core is core] for core in Core]
    if all(by_core):
        return by_core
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
    passes = _passes(tilings) if len(tilings) > 1 else []
    found = [(each, holes_in(each)) for each in passes] if len(passes) > 1 else []
    if all(holes for _, holes in found):
        return None
    for each, holes in found:
        if holes and (repair := _slip(coverage, each, holes)):
            return Gap(tensor, is_written, holes, repair.tiling, repair, is_in_one_pass=True)
    return None


def _slip(coverage: Coverage, tilings: Sequence[Tiling], holes: Holes, wanted: Sequence[Tiling] = ()) -> Repair | None:
    """Where a hole alone proves nothing: a repair that is too exact to be chance."""
    if term := missing_term(coverage, tilings, holes, wanted):
        return term
    if short := too_few_values(coverage, tilings, holes, wanted):
        is_meant = not short.is_beyond_loop or is_count_asked_for(coverage, short, holes) or _is_spent(coverage, short)
        return None if is_meant else short
    return None if _is_an_edge(holes) else misplaced(coverage, tilings[:1], holes, is_written=False)


def _gap_between(coverage: Coverage, tensor: Buffer, traffic: Traffic) -> Gap | None:
    """A workspace may be larger than what is used of it, and a kernel may change just a part of a tensor in place."""
    for is_written, tilings, others in ((True, traffic.writes, traffic.reads), (False, traffic.reads, traffic.writes)):
        exact = [each for each in others if each.is_exact]
        holes = holes_in(tilings, exact) if exact else None
        if holes and (repair := _slip(coverage, tilings, holes, exact)):
            return Gap(tensor, is_written, holes, repair.tiling, repair)
    kernel = coverage.kernel
    if tensor.position in (kernel.workspaces or ()) or not (holes := holes_in(traffic.writes)):
        return None
    if tensor.position in (kernel.outputs or ()) and (repair := _slip(coverage, traffic.writes, holes)):
        return Gap(tensor, True, holes, repair.tiling, repair, may_be_meant=True)
    return _gap_in_a_slice(coverage, tensor, True, traffic.writes)


def _gap_in_a_slice(coverage: Coverage, tensor: Buffer, is_written: bool, tilings: Sequence[Tiling]) -> Gap | None:
    """The kernel may mean its choice of columns, say, and still lose a block's or a core's share of the rows."""
    first = tilings[0]
    spans = [{(*each.pattern.reach(axis), each.extents[axis]) for each in tilings} for axis in range(len(first.shape))]
    for is_sliced in (False, True):
        corner, extents = [0] * len(spans), list(first.shape)
        for axis, [(low, high, extent), *others] in enumerate(spans if is_sliced else ()):
            if not others and high - low == extent:
                corner[axis], extents[axis] = low, extent
        part = [first._replace(steps={}, pattern=Pattern(frozenset([tuple(corner)]), tuple(extents), ()))]
        holes = holes_in(tilings, part)
        term = holes and missing_term(coverage, tilings, holes, part)
        if holes and term and term.digit.counter.kind is not Kind.LOOP and _is_telling(coverage, term, holes):
            return Gap(tensor, is_written, holes, term.tiling, term, may_be_meant=True)
        if holes and is_written and not _is_an_edge(holes) and (repair := misplaced(coverage, [first], holes, False)):
            return Gap(tensor, is_written, holes, first, repair, may_be_meant=True)
    return None
