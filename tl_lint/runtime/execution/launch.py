"""The entry point. Blocks run one after another, unless they wait for each other; a block's cores take turns."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from functools import partial
from math import prod
from typing import Any

import numpy as np

from tl_lint.analysis.lowering import mainline
from tl_lint.analysis.lowering.passes import lowered
from tl_lint.analysis.lowering.stages import copies_of
from tl_lint.analysis.lowering.trees import NotFollowed, Rejected, ops_in
from tl_lint.analysis.regions import dense_steps
from tl_lint.analysis.sizes import core_shape
from tl_lint.ir.buffers import Buffer, ScalarParameter
from tl_lint.ir.kernel import Branch, Kernel, Loop, Op, unknowns, walk
from tl_lint.ir.scalars import Reason, sources_of
from tl_lint.ir.symbolic import Index, Kind, Var, substitute
from tl_lint.runtime.execution import faults
from tl_lint.runtime.execution.chip import HELD_ON_CHIP, Layout
from tl_lint.runtime.execution.control import Control, Grid, Waiting
from tl_lint.runtime.execution.marks import OVERFLOWED
from tl_lint.runtime.execution.meetings import Meetings
from tl_lint.runtime.execution.memory import GlobalMemory
from tl_lint.runtime.execution.outputs import output_faults
from tl_lint.runtime.execution.processor import Processor, Shared
from tl_lint.runtime.execution.program import Program, compiled
from tl_lint.runtime.execution.results import Options, Outcome, Unsupported, Watch
from tl_lint.runtime.execution.tensors import LastStores
from tl_lint.runtime.operations.dtypes import numpy_dtype
from tl_lint.runtime.steps import Array
from tl_lint.targets.dtypes import is_float
from tl_lint.targets.hardware import VECTOR_CORES_PER_BLOCK, Core
from tl_lint.targets.operations import OpKind
from tl_lint.targets.pass_configs import AUTO_SCHEDULE, AUTO_SYNC, AUTO_SYNC_VS

_REASONS = {
    Reason.OUTSIDE: "the value of `{}` is not known",
    Reason.CALL: "`{}` is not modelled",
    Reason.STATEMENT: "`{}` is not something that a kernel can hold",
    Reason.LIMIT: "the kernel is too large to read (at `{}`)",
}
_MOST_CHIP_BYTES = 1 << 28
_MOST_BLOCKS_AT_ONCE = 256


def execute(
    kernel: Kernel,
    arguments: Sequence[Array | int | float | None],
    sizes: Mapping[str, int] | None = None,
    unwritten: Collection[int] | None = None,
    options: Options | None = None,
) -> Outcome:
    """Runs one launch, in place. Raises `Unsupported`, or `MemoryError`.

    `arguments` has one entry for each parameter, outputs and workspaces included. An array is contiguous, and is
    taken as bytes: its own shape and dtype do not matter. None will do for a tensor that is not used.
    `sizes` gives the symbolic sizes by name. `unwritten` has the
    positions of the tensors that hold nothing yet: by default, those that the launcher allocates.
    """
    if unwritten is None:
        unwritten = [*(kernel.outputs or ()), *(kernel.workspaces or ())]
    return _Launch(kernel.analysis(_Prepared), arguments, sizes or {}, unwritten, options or Options()).run()


def _require_known(kernel: Kernel) -> None:
    for unknown in sorted(unknowns(kernel), key=lambda each: each.site.line):
        raise Unsupported(unknown.site, _REASONS[unknown.reason].format(unknown.name))
    if len(kernel.grid) != 1:
        site = kernel.launch.site if kernel.launch else kernel.site
        raise Unsupported(site, "it needs one `T.Kernel` of one dimension")


class _Prepared:
    """What all launches of a kernel share."""

    def __init__(self, kernel: Kernel) -> None:
        try:
            kernel = mainline.with_bare_addresses(kernel) if kernel.toolchain.is_950 else kernel
            _require_known(kernel)
            self.kernel, self.bodies = lowered(kernel)
        except NotFollowed as error:
            raise Unsupported(error.site, error.reason) from None
        except Rejected as error:
            raise Unsupported(error.site, f"the compiler rejects it: {error.reason}") from None
        used = (region.buffer for op in kernel.ops for region in (*op.reads, *op.writes))
        views = (each for each in (*kernel.views, *used) if each.storage.memory in HELD_ON_CHIP)
        self.buffers = list(dict.fromkeys([*kernel.on_chip, *(one for each in views for one in (each.storage, each))]))
        self.vector_cores = 1 if kernel.threads == 1 else VECTOR_CORES_PER_BLOCK
        if kernel.toolchain.is_950:
            self.vector_cores = mainline.vector_cores(kernel)
        self.given = [
            var for var in sources_of(self._indexes()) if isinstance(var, Var) and var.kind in (Kind.SIZE, Kind.SCALAR)
        ]
        self._programs: dict[tuple[int, ...], dict[Core, Program]] = {}

    def _indexes(self) -> list[object]:
        kernel = self.kernel
        buffers = (*kernel.tensors, *kernel.on_chip, *kernel.views)
        found: list[object] = [kernel.grid, *((each.shape, each.strides) for each in buffers)]
        for each in walk(kernel.body):
            if isinstance(each, Op):
                found += each.arguments.values()
            elif isinstance(each, (Branch, Loop)):
                found += [each.condition, *((each.starts, each.extents) if isinstance(each, Loop) else ())]
        return found

    def programs(self, watches: Sequence[Watch]) -> dict[Core, Program]:
        lines = tuple(watch.line for watch in watches)
        if lines not in self._programs:
            bodies = {kind: body for kind, body in self.bodies.items() if body}
            self._programs[lines] = {kind: compiled(self.kernel, bodies[kind], self.given, watches) for kind in bodies}
        return self._programs[lines]


class _Block:
    """The cores of one block. The next block takes them over, with all that they have planned."""

    def __init__(self, launch: _Launch) -> None:
        self.tensors = launch.memory.for_a_block()
        self.cores: list[tuple[Processor, Any, Control]] = []
        neighbours: dict[int | None, Processor] = {}
        view = partial(launch.memory.view, self.tensors)
        for kind, program in launch.programs.items():
            for _, vector_id in launch.grid.cores(kind, [0]):
                core = Processor(launch.shared, kind, vector_id, program.loop_names)
                neighbours[vector_id], core.neighbours = core, neighbours
                control = Control(core, launch.grid, view)
                names = {**program.constants, "core": core, "control": control, "given": launch.given}
                names |= {name: make(core, view) for name, make in program.makers.items()}
                exec(program.code, names)
                self.cores.append((core, names["run"], control))

    def start(self, block: int) -> list[Processor]:
        for tensor in self.tensors.values():
            tensor.forget()
        for core, run, _ in self.cores:
            core.start(block)
            core.running = run(block, core.vector_id or 0)
        return [core for core, _, _ in self.cores]

    def finish(self) -> None:
        for core, _, control in self.cores:
            control.barrier_all(None)
            while core.at_end:
                core.at_end.popitem()[1]()


class _Launch:
    def __init__(
        self,
        prepared: _Prepared,
        arguments: Sequence[Any],
        sizes: Mapping[str, int],
        unwritten: Collection[int],
        options: Options,
    ) -> None:
        self.kernel = kernel = prepared.kernel
        self.bodies, self.programs = prepared.bodies, prepared.programs(options.watches)
        scalars = {
            each.var: arguments[each.position] for each in kernel.parameters if isinstance(each, ScalarParameter)
        }
        self.given = [self._given(var, scalars.get(var, sizes.get(var.name))) for var in prepared.given]
        self.values = {var: value for var, value in zip(prepared.given, self.given, strict=True) if type(value) is int}
        self.memory = GlobalMemory(kernel, arguments, unwritten, options.rows, self._shape, self._steps)
        shapes = {buffer: self._shape(buffer) for buffer in prepared.buffers}
        addresses = {each: self._number(each.address, each) for each in shapes if each.address is not None}
        layout = Layout(shapes, addresses, copies_of(kernel))
        if layout.size > _MOST_CHIP_BYTES:
            raise MemoryError(f"its on-chip buffers take {layout.size:,} bytes")
        is_manual = not kernel.is_on(AUTO_SYNC) and not kernel.is_on(AUTO_SYNC_VS)
        is_reordered = any(loop.num_stages != 0 for loop in kernel.loops)
        checks_pipes = not kernel.is_on(AUTO_SCHEDULE) if kernel.toolchain.is_950 else is_manual and not is_reordered
        self.shared = Shared(layout, kernel.toolchain, checks_pipes)
        blocks = prod(self._number(each, None) for each in kernel.grid)
        self.grid = Grid(max(blocks, 0), prepared.vector_cores, options)
        self.current: Processor | None = None

    def _given(self, var: Var, value: Any) -> Any:
        if value is None:
            raise Unsupported(self.kernel.site, f"no argument gives the size `{var.name}`")
        return numpy_dtype(var.dtype).type(value) if is_float(var.dtype or "") else int(value)

    def _number(self, index: Index, buffer: Buffer | None) -> int:
        number = substitute(index, self.values)
        if not isinstance(number, int):
            raise Unsupported(buffer.site if buffer else self.kernel.site, f"`{index}` is not known at the launch")
        return number

    def _shape(self, buffer: Buffer) -> tuple[int, ...]:
        return tuple(max(self._number(each, buffer), 0) for each in core_shape(self.kernel, buffer))

    def _steps(self, buffer: Buffer) -> tuple[int, ...]:
        return tuple(self._number(each, buffer) for each in buffer.strides or ()) or dense_steps(self._shape(buffer))

    def run(self) -> Outcome:
        finished, shared, tensors = True, self.shared, self.memory.tensors
        try:
            with np.errstate(call=self._overflowed, over="call", invalid="call", divide="call", under="ignore"):
                self._run_blocks()
        except faults.Halt:
            finished = False
        self.memory.write_back()
        with np.errstate(all="ignore"):
            for fault in list(output_faults(self.kernel, list(tensors.values()), shared)) if finished else ():
                shared.report(fault)
        stores = {
            buffer: LastStores(tensor.writers, tensor.shape, shared.events)
            for buffer, tensor in tensors.items()
            if tensor.writers is not None
        }
        return Outcome(list(shared.faults.values()), stores, finished)

    def _overflowed(self, *_: object) -> None:
        if self.current:
            self.current.see(OVERFLOWED, None)

    def _run_blocks(self) -> None:
        grid, everyone = self.grid, range(self.grid.blocks)
        for kind, body in self.bodies.items():
            grid.at_barriers += grid.cores(kind, everyone) if any(op.name == "sync_all" for op in ops_in(body)) else []
        modes = [op.arguments["mode"] for op in self.kernel.ops_of(OpKind.SET_CROSS_FLAG)]
        at_once = grid.blocks if grid.at_barriers or any(mode not in (1, 2, 4) for mode in modes) else 1
        if at_once > _MOST_BLOCKS_AT_ONCE:
            raise Unsupported(
                self.kernel.site, f"{at_once:,} blocks wait for each other: no device runs so many at once"
            )
        blocks = [_Block(self) for _ in everyone[:at_once]]
        for first in everyone[:: max(at_once, 1)]:
            grid.done, grid.share, grid.meetings = first / grid.blocks, at_once / grid.blocks, Meetings()
            cores = [core for at, block in enumerate(blocks, first) for core in block.start(at)]
            grid.parts = dict.fromkeys(cores, 0.0)
            grid.advance()
            self._take_turns(cores)
            for block in blocks:
                block.finish()

    def _take_turns(self, cores: list[Processor]) -> None:
        """A core also gives way after it sets a flag, so a missing flag is found by the clocks and not by luck."""
        waits: dict[Processor, object] = {}
        while cores:
            before, waits = waits, {}
            for core in cores:
                self.current = core
                assert core.running
                if (state := next(core.running, core)) is not core:
                    waits[core] = state
                else:
                    self.grid.parts[core] = 1.0
            if all(state and before.get(core) is state for core, state in waits.items()) and len(waits) == len(cores):
                core, state = next(iter(waits.items()))
                assert isinstance(state, Waiting)
                self.shared.report(faults.endless_wait(core.place(state.site), state.what))
                raise faults.Halt
            cores = list(waits)
