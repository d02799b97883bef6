"""Slices whose two ends move by different steps, so that they outgrow the other side of a copy or fall short of it."""

from collections.abc import Iterator
from typing import NamedTuple

from tl_lint.analysis.regions import has_full_rank
from tl_lint.analysis.witness import Witness, find_witness
from tl_lint.ir.buffers import Form, Region
from tl_lint.ir.kernel import Kernel, Op
from tl_lint.ir.symbolic import Expr, Index, all_of, compare, variables_of


class UnevenSlice(NamedTuple):
    op: Op
    region: Region
    axis: int
    other: Region
    witness: Witness


def uneven_slices(kernel: Kernel) -> list[UnevenSlice]:
    """At most one for each copy."""
    found = []
    for op in kernel.moves:
        found += [first] if (first := next(_uneven(kernel, op), None)) else []
    return found


def _uneven(kernel: Kernel, op: Op) -> Iterator[UnevenSlice]:
    for region, other in ((op.source, op.target), (op.target, op.source)):
        if region and other and region.form is Form.SLICE and Expr in map(type, region.extents or ()):
            for axis, condition in _faults(region, other.size):
                if (witness := find_witness(kernel, op, condition)) is not None:
                    yield UnevenSlice(op, region, axis, other, witness)


def _faults(region: Region, room: Index | None) -> Iterator[tuple[int, Index]]:
    """A tail's length takes a minimum or a choice, and a prefix may start out empty."""
    if not isinstance(room, int) or not has_full_rank(region):
        return
    places = zip(region.starts, region.extents or (), region.buffer.shape or (), strict=True)
    for axis, (start, extent, size) in enumerate(places):
        atoms = [atom for monomial in extent.terms for atom in monomial] if isinstance(extent, Expr) else []
        if atoms and all(atom.op in ("var", "floordiv", "mod") for atom in atoms):
            yield axis, all_of(compare(">", region.size or 0, room), compare("<=", start + extent, size))
            if isinstance(start, Expr):
                yield axis, all_of(compare("<", extent, 1), compare("<", start, size))
            if isinstance(start, Expr) and start.variables == variables_of(start + extent):
                yield axis, all_of(compare("<", region.size or 0, room), compare("<", start + extent, size))
