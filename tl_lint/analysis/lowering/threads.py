"""`threads=2`: each Vector core takes half of the rows. Source: `src/transform/ascend_vid_reduction.cc`."""

from __future__ import annotations

from tl_lint.analysis.lowering.trees import inside, ops_in, rewritten, with_arguments, with_body
from tl_lint.analysis.regions import flat_offset
from tl_lint.analysis.sizes import core_shape, half, halved_buffers, is_ub_element
from tl_lint.ir.buffers import Form, Region
from tl_lint.ir.kernel import Kernel, Loop, Op, Statement
from tl_lint.ir.scalars import variable_of
from tl_lint.ir.symbolic import Expr, Index, Kind, Var, bounds, floordiv, product
from tl_lint.targets.hardware import VECTOR_CORES_PER_BLOCK, Memory
from tl_lint.targets.operations import OpKind


def halved(kernel: Kernel) -> Kernel:
    if kernel.threads != VECTOR_CORES_PER_BLOCK:
        return kernel
    halving = _Halving(kernel)
    result = with_body(kernel, rewritten(kernel.body, halving.change))
    result.vector_id = halving.vector_id
    return result


class _Halving:
    def __init__(self, kernel: Kernel) -> None:
        self.kernel, self.buffers = kernel, kernel.analysis(halved_buffers)
        self.vector_id = Var("vid", Kind.VECTOR_ID, (0, VECTOR_CORES_PER_BLOCK - 1))
        self.trips: dict[Var | None, Index] = {}  # of the loops that were halved

    def change(self, statement: Statement) -> list[Statement] | None:
        if isinstance(statement, Loop):
            return [self._loop(statement)]
        if not isinstance(statement, Op):
            return None
        if statement.kind is OpKind.COPY and statement.source and statement.target:
            source, target = self._copy(statement.source, statement.target)
            return [with_arguments(statement, src=source, dst=target)]
        if statement.kind in (OpKind.TILE, OpKind.REDUCE) and not statement.spec.is_transfer:
            return [self._operation(statement)]
        return None

    def _is_halved(self, region: Region) -> bool:
        return region.buffer.storage in self.buffers

    def _loop(self, loop: Loop) -> Statement:
        row_indexes = {
            self._row_index(op, region)
            for op in ops_in(loop.body)
            for region in op.reads + op.writes
            if self._is_halved(region) and region.starts
        }
        trips = dict(zip(loop.variables, loop.extents, strict=True))
        self.trips.update({var: half(extent) for var, extent in trips.items() if var in row_indexes})
        result = inside(loop, self.change)
        assert isinstance(result, Loop)
        result.extents = tuple(self.trips.get(var, extent) for var, extent in trips.items())
        result.trips = product(result.extents)
        return result

    @staticmethod
    def _row_index(op: Op, region: Region) -> Var | None:
        if op.spec.is_transfer or region.form is Form.ELEMENT:
            return variable_of(region.starts[0])
        offset, size = flat_offset(region), region.size
        return variable_of(floordiv(offset, size)) if offset is not None and isinstance(size, int) and size else None

    def _operation(self, op: Op) -> Op:
        """Sizes follow the buffers. A count that is written out stays as it is."""
        changed: dict[str, object] = {
            name: _half_along(value, 0)
            for name, value in op.arguments.items()
            if isinstance(value, Region) and self._is_halved(value) and _has_every_row(value)
        }
        if "buffer" in changed and (shape := op.arguments.get("real_shape")):
            changed["real_shape"] = (half(shape[0]), *shape[1:])
        return with_arguments(op, **changed)

    def _copy(self, source: Region, target: Region) -> tuple[Region, Region]:
        if source.buffer.memory is target.buffer.memory:
            both = self._is_halved(source) and self._is_halved(target)
            return (_half_along(source, 0), _half_along(target, 0)) if both else (source, target)
        if source.buffer.memory is Memory.UB:
            return self._across(source, target)
        return self._across(target, source)[::-1] if target.buffer.memory is Memory.UB else (source, target)

    def _across(self, tile: Region, other: Region) -> tuple[Region, Region]:
        if any(map(is_ub_element, other.starts)):
            return tile, other
        if other.buffer.memory is not Memory.GM:
            return _half_along(tile, 0) if self._is_halved(tile) else tile, other
        if not self._is_halved(tile):
            for axis, (start, size) in enumerate(zip(other.starts, other.buffer.shape or (), strict=False)):
                trips = self.trips.get(variable_of(start))
                if trips is not None and bounds(size - trips * VECTOR_CORES_PER_BLOCK)[0] >= 0:
                    other = moved(other, axis, Expr.of(self.vector_id) * trips)
            return tile, other
        shape = core_shape(self.kernel, tile.buffer)
        axis = max(len(other.starts) - len(shape), 0)
        return _half_along(tile, 0), moved(_half_along(other, axis), axis, Expr.of(self.vector_id) * shape[0])


def _has_every_row(region: Region) -> bool:
    return region.form is not Form.ELEMENT and (region.extents or (0,))[:1] == (region.buffer.shape or ())[:1]


def _half_along(region: Region, axis: int) -> Region:
    extents = tuple(half(each) if at == axis else each for at, each in enumerate(region.extents or ()))
    return Region(region.buffer, region.starts, extents, region.form, region.site, region.steps)


def moved(region: Region, axis: int, distance: Index) -> Region:
    starts = tuple(each + distance if at == axis else each for at, each in enumerate(region.starts))
    return Region(region.buffer, starts, region.extents, region.form, region.site, region.steps)
