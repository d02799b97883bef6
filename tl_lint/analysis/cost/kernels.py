"""The workload of a Python kernel: what the compiler will make of its element accesses and copies."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from itertools import takewhile

from tl_lint.analysis.cores import cores_running
from tl_lint.analysis.cost.loads import cores_needing_loads
from tl_lint.analysis.cost.parallel import parallel_verdicts
from tl_lint.analysis.sizes import halved_buffers
from tl_lint.ir.buffers import Buffer, Form, Region
from tl_lint.ir.kernel import Kernel, Loop, Op
from tl_lint.ir.scalars import Calculation
from tl_lint.ir.symbolic import (
    Expr,
    Index,
    Kind,
    Var,
    all_of,
    ceildiv,
    floordiv,
    maximum,
    minimum,
    negate,
    product,
    variable,
    variables_of,
)
from tl_lint.ir.symbolic.addresses import varying_divisions
from tl_lint.ir.workload import (
    BOTH_CORES,
    Context,
    Divisions,
    Grid,
    Repeat,
    ScalarAccess,
    Transfer,
    Workload,
    cut_short,
    until,
)
from tl_lint.targets.dtypes import BITS, byte_size, is_integer
from tl_lint.targets.hardware import CROSSINGS, VECTOR_CORES_PER_BLOCK, Core, Memory
from tl_lint.targets.operations import OpKind
from tl_lint.targets.toolchain import DEFAULT_PLATFORM

_MAX_EXPRESSION_NODES = 500


def workload_of(kernel: Kernel) -> Workload:
    """For `kernel.analysis`."""
    return _Collector(kernel).collect()


def _bytes(dtype: str | None, elements: Index | None) -> Index | None:
    if dtype is None or elements is None:
        return None
    return elements * (BITS[dtype] // 8) if BITS[dtype] >= 8 else ceildiv(elements * BITS[dtype], 8)


def _size(buffer: Buffer) -> Index | None:
    return None if buffer.shape is None else _bytes(buffer.dtype, product(buffer.shape))


class _Collector:
    def __init__(self, kernel: Kernel) -> None:
        self.kernel = kernel
        one_to_one = kernel.threads == 1 and kernel.toolchain.target != "pto"  # the `pto` generator ignores the ratio
        if kernel.toolchain.is_950:  # a kernel with no work for the Cube has one Vector core in a block
            one_to_one = not kernel.vector_id and all(op.core is not Core.CUBE for op in kernel.ops)
        blocks = product(kernel.grid) if kernel.grid else variable("?", Kind.DATA)
        grid = Grid(blocks, kernel.block_id, kernel.vector_id, 1 if one_to_one else VECTOR_CORES_PER_BLOCK)
        sizes = {tensor.name: _size(tensor) for tensor in kernel.tensors}
        self.workload = Workload(grid, kernel.toolchain.platform or DEFAULT_PLATFORM, [], [], [], sizes)
        self.complete = kernel.complete
        self.halved = kernel.analysis(halved_buffers)
        self.repeats: dict[Loop, list[Repeat]] = {}
        self.after_break: dict[Loop, list[Index]] = {}
        self.addresses: dict[Repeat, tuple[Context, list[Index]]] = {}

    def collect(self) -> Workload:
        verdicts = {} if self.kernel.toolchain.is_950 else self.kernel.analysis(parallel_verdicts)
        for op in self.kernel.ops:
            if op.context.vector_function:  # its threads reach GM side by side, which is not counted
                self.complete &= all(each.buffer.memory is not Memory.GM for each in op.reads + op.writes)
                continue
            if op.spec.is_transfer:
                self._copy(op)
            elif op.name.startswith("shmem"):
                self.complete = False
            elif op.name == "loop_break" and op.context.loops:
                self._break(op)
            if (op.reads or op.writes) and (elements := op.element_accesses):
                verdict = verdicts.get(op.context.loops[-1]) if op.context.loops else None
                if verdict is None or verdict.vectorised is False:
                    self._elements(op, elements)
                elif any(region.buffer.memory is Memory.GM for region in elements):
                    self._vectorised_store(op)
                    self.complete &= bool(verdict.vectorised)
        for loop, (context, addresses) in self.addresses.items():
            if number := varying_divisions(addresses, loop.var):
                self.workload.divisions.append(Divisions(context, number))
        return self.workload._replace(complete=self.complete)

    def _break(self, op: Op) -> None:
        loop = op.context.loops[-1]
        repeat, cores = self._repeats(loop)[-1], cores_running(self.kernel, op) or BOTH_CORES
        survives = until(repeat, all_of(*op.context.guards[len(loop.context.guards) :]))
        survives = variable("?", Kind.DATA) if survives is None else survives
        self.after_break.setdefault(loop, []).append(survives)
        cut_short(self.workload.scalar_accesses, repeat, survives, cores)
        cut_short(self.workload.transfers, repeat, survives, cores)

    def _context(self, op: Op, loops: tuple[Loop, ...] | None = None, cores: frozenset[Core] | None = None) -> Context:
        """With `loops`, the context of what the compiler puts in place of the loops inside them."""
        cores = cores or cores_running(self.kernel, op)
        if cores is None:
            self.complete = False
            cores = frozenset({op.core or Core.VECTOR})
        if loops is None or loops == op.context.loops:
            loops, guards = op.context.loops, op.context.guards
        else:
            guards = op.context.loops[len(loops)].context.guards
        repeats = [repeat for loop in loops for repeat in self._repeats(loop)]
        unbroken = [condition for loop in loops for condition in self.after_break.get(loop, ())]
        return Context((*repeats, *guards, *unbroken), cores)

    def _repeats(self, loop: Loop) -> list[Repeat]:
        if loop not in self.repeats:
            shared = self.kernel.analysis(_shared_counters)
            self.repeats[loop] = [
                Repeat(var, start, start + (maximum(floordiv(extent, 2), 1) if var in shared else extent), loop.site)
                for var, start, extent in zip(loop.variables, loop.starts, loop.extents, strict=True)
            ]
        return self.repeats[loop]

    def _elements(self, op: Op, elements: list[Region]) -> None:
        in_gm = [region for region in elements if region.buffer.memory is Memory.GM]
        addresses = [start for region in elements for start in region.starts if _has_division(start)]
        if not in_gm and not addresses:
            return
        context = self._context(op)
        if op.kind is OpKind.LOAD and in_gm:
            context = context._replace(cores=context.cores & self.kernel.analysis(cores_needing_loads)[op])
        if addresses and context.loop:
            self.addresses.setdefault(context.loop, (context, []))[1].extend(addresses)
        target = op.target if op.kind is OpKind.STORE else None
        is_stored = target is not None and target.buffer.memory is not Memory.VAR
        operands = {id(region): where for region, where in _operands(op.arguments.get("value"), context)}
        for region in in_gm:
            dtype, is_store = region.buffer.dtype, region is target
            is_data = is_store or (is_stored and id(region) in operands)
            self.workload.scalar_accesses.append(
                ScalarAccess(
                    place=region.site if region.site.source is op.site.source else op.site,
                    context=operands.get(id(region), context),
                    tensor=region.buffer.storage.name,
                    item_bytes=byte_size(dtype) if dtype else None,
                    is_store=is_store,
                    is_index=not is_data and (dtype is None or is_integer(dtype)),
                )
            )

    def _vectorised_store(self, op: Op) -> None:
        """A GM target, or a GM element that is copied as it is, becomes a transfer of the loop's whole extent."""
        *outer, loop = op.context.loops
        context = self._context(op, tuple(outer))
        for region in op.element_accesses:
            if region.buffer.memory is Memory.GM:
                size = _bytes(region.buffer.dtype, loop.trips)
                self._add_uniform(op, context, region.buffer.storage.name, region in op.writes, size)

    def _copy(self, op: Op) -> None:
        source, target = op.source, op.target
        if source is None or target is None or not (source.buffer.memory and target.buffer.memory):
            self.complete = False
        elif (source.buffer.memory, target.buffer.memory) in CROSSINGS and not self.kernel.toolchain.is_950:
            self._copy_through_workspace(op, source, target)
        elif Memory.GM in (source.buffer.memory, target.buffer.memory):
            is_store = target.buffer.memory is Memory.GM
            in_gm, on_chip = (target, source) if is_store else (source, target)
            share = 2 if self._is_split(on_chip) else 1
            measure = partial(_bytes_moved, in_gm, share, has_planes=self.kernel.toolchain.is_950)
            tile, moved = measure(), partial(measure, at_edges=True)
            transfer = Transfer(op.site, self._context(op), in_gm.buffer.storage.name, is_store, tile, moved)
            self.workload.transfers.append(transfer)

    def _add_uniform(self, op: Op, context: Context, tensor: str, is_store: bool, size: Index | None) -> None:
        self.workload.transfers.append(Transfer(op.site, context, tensor, is_store, size, lambda: size))

    def _copy_through_workspace(self, op: Op, source: Region, target: Region) -> None:
        """A target that a loop fills part by part is loaded whole, after that loop."""
        name, dtype = f"workspace of {target.buffer.name}", target.buffer.dtype
        whole = _size(target.buffer)
        self.workload.tensor_bytes[name] = whole and whole * self.workload.grid.blocks
        filling = frozenset[Var]().union(*map(variables_of, target.starts))
        outer = tuple(takewhile(lambda loop: filling.isdisjoint(loop.variables), op.context.loops))
        loaded = target if outer == op.context.loops else target.buffer.whole(target.site)
        for region, loops in ((source, op.context.loops), (loaded, outer)):
            size = _bytes(dtype, region.size)
            size = size and floordiv(size, 2) if self._is_split(region) else size
            core = Core.VECTOR if region.buffer.memory is Memory.UB else Core.CUBE
            context = self._context(op, loops, frozenset({core}))
            self._add_uniform(op, context, name, region is source, size)

    def _is_split(self, region: Region) -> bool:
        """With `threads=2`, each Vector core takes half of a UB buffer's first dimension."""
        shape, extents = region.buffer.shape, region.extents
        return region.buffer.storage in self.halved and bool(shape and extents and 1 != shape[0] == extents[0])


def _shared_counters(kernel: Kernel) -> frozenset[Var]:
    """With `threads=2`, each Vector core runs half of a loop over the first dimension of a halved buffer."""
    halved = kernel.analysis(halved_buffers)
    regions = [region for op in kernel.ops for region in (*op.reads, *op.writes)] if halved else []
    firsts = [each.starts[0] for each in regions if each.buffer in halved and each.starts]
    return frozenset(first.var for first in firsts if isinstance(first, Expr) and first.var)


def _has_division(index: Index) -> bool:
    return isinstance(index, Expr) and any(atom.args for monomial in index.terms for atom in monomial)


def _operands(value: object, context: Context) -> Iterator[tuple[Region, Context]]:
    """The elements that an expression reads. An arm of `T.if_then_else` is read only when it is chosen."""
    pending = [(value, context)]
    for _ in range(_MAX_EXPRESSION_NODES):
        if not pending:
            return
        value, context = pending.pop()
        if isinstance(value, Region):
            yield value, context
        elif isinstance(value, Calculation) and value.op == "select":
            test, then, otherwise = value.operands
            condition = test if isinstance(test, Expr) else variable("?", Kind.DATA)
            pending += [(test, context), (then, context.inside(condition))]
            pending.append((otherwise, context.inside(negate(condition))))
        elif isinstance(value, Calculation):
            pending += [(operand, context) for operand in value.operands]


def _bytes_moved(region: Region, share: int, *, has_planes: bool, at_edges: bool = False) -> Index | None:
    """By one of `share` cores. Each dimension is clamped to the tensor, and the fork moves only two."""
    extents, shape = region.extents, region.buffer.shape
    if not extents:
        return None
    last = len(extents) - 1
    axes = [*[axis for axis in range(last) if extents[axis] != 1][0 if has_planes else -1 :], last]
    if not at_edges or region.form is Form.WHOLE:
        sides = [extents[axis] for axis in axes]
    elif shape is not None and len(shape) == len(extents):
        sides = [minimum(extents[axis], maximum(shape[axis] - region.starts[axis], 0)) for axis in axes]
    else:
        return None
    size = _bytes(region.buffer.dtype, product(sides))
    return floordiv(size, share) if size and share > 1 else size
