"""Parts of tensors that a kernel never reads or never writes, and does not seem to leave out on purpose."""

from collections.abc import Sequence
from typing import NamedTuple

from tl_lint.ir.buffers import Buffer
from tl_lint.ir.kernel import Loop
from tl_lint.ir.symbolic import Kind, Var
from tl_lint.targets.hardware import Core
from tl_lint.targets.operations import OpKind

from .cells import Holes, holes_in
from .intent import is_a_slice, is_an_edge, is_count_asked_for, is_guarded, is_meant, is_spent, is_telling
from .repairs import (
    MissingTerm,
    Repair,
    TooFewValues,
    WrongCounter,
    misplaced,
    missing_term,
    short_counters,
    still_index,
    too_few_values,
)
from .tensors import Coverage, Traffic
from .tilings import Pattern, Tiling
from .windows import is_left_by_windows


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
        if isinstance(self.repair, WrongCounter):
            return self.repair.used.counter
        return self.repair.counter if isinstance(self.repair, TooFewValues) else None


def gaps(coverage: Coverage) -> list[Gap]:
    """At most one for each tensor."""
    found = []
    for tensor, traffic in coverage.tensors.items():
        reads, writes = traffic
        if all(each.pattern.fills(each.shape) for each in (*reads, *writes)):
            continue
        if reads and writes:
            gap = _gap_between(coverage, tensor, traffic)
        elif (tilings := reads or writes) and (holes := holes_in(tilings)):
            gap = _gap(coverage, tensor, bool(writes), tilings, holes)
        else:
            gap = _gap_in_a_pass(coverage, tensor, bool(writes), tilings)
        found += [gap] if gap else []
    return found


def _gap(coverage: Coverage, tensor: Buffer, is_written: bool, tilings: Sequence[Tiling], holes: Holes) -> Gap | None:
    is_returned = is_written and tensor.position in (coverage.kernel.outputs or ())
    repair: Repair | None = _likely_term(coverage, tilings, holes)
    if isinstance(repair, MissingTerm) and (not is_written or repair.stride == 1 or is_guarded(tilings)):
        repair = repair if is_telling(coverage, repair, holes) else None
    if not repair and len(tilings) == 1 and not is_a_slice(coverage, holes):
        repair = still_index(coverage, tilings[0], holes)
    if not repair and (is_returned or not is_an_edge(holes)):
        repair = misplaced(coverage, tilings, holes, is_written)
    if not repair:
        repair = too_few_values(coverage, tilings, holes)
        if is_meant(coverage, tensor, tilings, holes, repair, is_returned):
            return _gap_in_a_slice(coverage, tensor, is_written, tilings)
    if not is_written and is_left_by_windows(coverage, tilings, holes, repair):
        return None
    is_padded = holes.lengths == holes.runs and is_a_slice(coverage, holes)
    may_be_meant = is_padded or is_an_edge(holes) or not all(each.is_exact for each in tilings)
    return Gap(tensor, is_written, holes, repair.tiling if repair else tilings[0], repair, may_be_meant=may_be_meant)


def _likely_term(
    coverage: Coverage, tilings: Sequence[Tiling], holes: Holes, wanted: Sequence[Tiling] = ()
) -> MissingTerm | None:
    """A doubtful one gives way to a loop that could be longer."""
    term = missing_term(coverage, tilings, holes, wanted)
    if not term:
        return None
    overlaps = term.stride < holes.runs[term.axis]
    is_unused = term.digit.counter.kind is Kind.VECTOR_ID and term.digit not in coverage.strides
    is_masked = term.digit.counter in term.tiling.masked
    is_doubtful = overlaps or is_unused or is_masked or _may_be_chance(coverage, term, holes)
    shorts = short_counters(coverage, tilings, holes, wanted) if is_doubtful else ()
    return term if all(is_spent(coverage, each) for each in shorts) else None


def _passes(tilings: Sequence[Tiling]) -> tuple[list[list[Tiling]], list[Tiling]]:
    """One for each kind of core, or for each of the loops that follow one another; and what lies around them."""
    by_core = [[each for each in tilings if each.op.core is core] for core in Core]
    if all(by_core):
        return by_core, []
    nests = [each.op.context.loops for each in tilings]
    depth = 0
    while all(len(nest) > depth and nest[depth] is nests[0][depth] for nest in nests):
        depth += 1
    by_loop: dict[Loop | None, list[Tiling]] = {}
    for tiling, nest in zip(tilings, nests, strict=True):
        by_loop.setdefault(nest[depth] if len(nest) > depth else None, []).append(tiling)
    around = by_loop.pop(None, [])
    return list(by_loop.values()), around


def _gap_in_a_pass(
    coverage: Coverage, tensor: Buffer, is_written: bool, tilings: Sequence[Tiling], outer: Sequence[Tiling] = ()
) -> Gap | None:
    """One pass leaves a hole that another does not. A whole one may have passes of its own."""
    passes, around = _passes(tilings) if len(tilings) > 1 else ([], [])
    around = [*around, *outer]
    if passes and around and not holes_in(around):
        return None if is_written else _gap_beside_a_whole_read(coverage, tensor, passes)
    found = [(each, holes_in([*each, *around])) for each in passes]
    if all(holes for _, holes in found):
        return None
    for each, holes in found:
        repair = holes and _slip(coverage, [*each, *around], holes)
        if holes and repair and not _may_be_chance(coverage, repair, holes):
            return Gap(tensor, is_written, holes, repair.tiling, repair, is_in_one_pass=True)
        if not holes and (inner := _gap_in_a_pass(coverage, tensor, is_written, each, around)):
            return inner
    return None


def _may_be_chance(coverage: Coverage, repair: Repair, holes: Holes) -> bool:
    if not isinstance(repair, MissingTerm):
        return False
    return repair.digit.counter.kind is not Kind.LOOP and not is_telling(coverage, repair, holes)


def _gap_beside_a_whole_read(coverage: Coverage, tensor: Buffer, passes: Sequence[Sequence[Tiling]]) -> Gap | None:
    """Such as a gather. A loop may then mean to take a part, so only its own counter can be to blame."""
    for each in passes:
        if (holes := holes_in(each)) and (repair := _slip(coverage, each, holes)):
            gap = Gap(tensor, False, holes, repair.tiling, repair, is_in_one_pass=True)
            if gap.counter and gap.counter.kind is Kind.LOOP:
                return gap
    return None


def _slip(coverage: Coverage, tilings: Sequence[Tiling], holes: Holes, wanted: Sequence[Tiling] = ()) -> Repair | None:
    """Where a hole alone proves nothing: a repair that is too exact to be chance."""
    if term := _likely_term(coverage, tilings, holes, wanted):
        return term
    shorts = list(short_counters(coverage, tilings, holes, wanted))
    for short in shorts:
        if not short.is_beyond_loop or is_count_asked_for(coverage, short, holes):
            return None
        if not is_spent(coverage, short):
            return short
    return None if shorts or is_an_edge(holes) else misplaced(coverage, tilings[:1], holes, is_written=False)


def _gap_between(coverage: Coverage, tensor: Buffer, traffic: Traffic) -> Gap | None:
    """A workspace may be larger than what is used of it, and a kernel may change just a part of a tensor in place."""
    kernel = coverage.kernel
    sides = [(True, traffic.writes, traffic.reads)]
    if not kernel.ops_of(OpKind.SYNC_ALL):  # after one, every block may well read the same part
        sides.append((False, traffic.reads, traffic.writes))
    for is_written, tilings, others in sides:
        exact = [each for each in others if each.is_exact]
        holes = holes_in(tilings, exact) if exact else None
        if holes and (repair := _slip(coverage, tilings, holes, exact)):
            return Gap(tensor, is_written, holes, repair.tiling, repair)
    if tensor.position in (kernel.workspaces or ()):
        return None
    if not (holes := holes_in(traffic.writes)):
        return _gap_in_a_pass(coverage, tensor, True, traffic.writes)
    if tensor.position in (kernel.outputs or ()) and (repair := _slip(coverage, traffic.writes, holes)):
        return Gap(tensor, True, holes, repair.tiling, repair, may_be_meant=True)
    lost = _lost_share(coverage, tensor, True, traffic.writes, holes)
    return lost or _gap_in_a_slice(coverage, tensor, True, traffic.writes)


def _gap_in_a_slice(coverage: Coverage, tensor: Buffer, is_written: bool, tilings: Sequence[Tiling]) -> Gap | None:
    """The kernel may mean its choice of columns, say, and still lose a block's or a core's share of the rows."""
    first = tilings[0]
    corner, extents = [0] * len(first.shape), list(first.shape)
    for axis in range(len(first.shape)):
        [(low, high, extent), *others] = {(*each.pattern.reach(axis), each.extents[axis]) for each in tilings}
        if not others and high - low == extent:
            corner[axis], extents[axis] = low, extent
    part = [first._replace(steps={}, pattern=Pattern(frozenset([tuple(corner)]), tuple(extents), ()))]
    holes = holes_in(tilings, part) if tuple(extents) != first.shape else None
    return _lost_share(coverage, tensor, is_written, tilings, holes, part) if holes else None


def _lost_share(
    coverage: Coverage,
    tensor: Buffer,
    is_written: bool,
    tilings: Sequence[Tiling],
    holes: Holes,
    wanted: Sequence[Tiling] = (),
) -> Gap | None:
    term = missing_term(coverage, tilings, holes, wanted)
    is_slip = term and term.digit.counter.kind is not Kind.LOOP and is_telling(coverage, term, holes)
    repair: Repair | None = term if is_slip else None
    # Blocks with different jobs may share a scratch tensor, and each use its own part of a slot.
    is_shared = len({tuple(each.op.context.guards) for each in tilings}) > 1
    may_be_scratch = is_shared and tensor.position not in (coverage.kernel.outputs or ())
    if not repair and is_written and not may_be_scratch and not is_an_edge(holes):
        repair = misplaced(coverage, tilings[:1], holes, is_written=False)
    return repair and Gap(tensor, is_written, holes, repair.tiling, repair, may_be_meant=True)
