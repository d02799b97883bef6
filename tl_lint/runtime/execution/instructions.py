"""Operations on on-chip tiles. Each is planned once for each position of its operands."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from math import prod
from typing import Any

import numpy as np

from tl_lint.ir.buffers import Form, Region
from tl_lint.ir.kernel import Op
from tl_lint.ir.scalars import TREES, type_of
from tl_lint.ir.symbolic import Expr
from tl_lint.runtime.execution.chip import Slot
from tl_lint.runtime.execution.flow import Flow
from tl_lint.runtime.execution.processor import Processor
from tl_lint.runtime.execution.results import Unsupported
from tl_lint.runtime.operations import MODELS, mainline
from tl_lint.runtime.operations.dtypes import convert, numpy_dtype
from tl_lint.runtime.steps import Array, Elementwise, Invocation, Model, NotModelled, Step
from tl_lint.targets import pipes as facts
from tl_lint.targets.hardware import Memory
from tl_lint.targets.operations import OpKind

Position = tuple[int, tuple[int, ...], tuple[int, ...]]  # of a region: which copy of the buffer, starts and extents
MOST_PLANS = 4096  # of one statement
_SCALAR_PARAMETERS = frozenset(
    {
        "src1",
        "scalarValue",
        "scalar_value",
        "value",
        "min_scalar",
        "max_scalar",
        "firstValue",
        "first_value",
        "diff_value",
    }
)


def is_scalar_operand(op: Op, name: str, is_950: bool) -> bool:
    value = op.arguments[name]
    if isinstance(value, Region):
        if is_950:
            return value.form is Form.ELEMENT and name in op.spec.signature.access
        # Where only a scalar will do, a buffer stands for its first element.
        return name in _SCALAR_PARAMETERS and (value.form is Form.ELEMENT or name != "src1")
    return name in op.spec.signature.access and isinstance(value, (int, float, Expr, *TREES))


def positional(op: Op, is_950: bool) -> list[str]:
    """The arguments that the generated code passes, and that a plan depends on."""
    varying = (name for name, value in op.arguments.items() if _varies(value))
    return [name for name in varying if not is_scalar_operand(op, name, is_950)]


def model_of(op: Op, is_950: bool) -> Model:
    models = mainline.MODELS if is_950 else MODELS
    if op.name not in models:
        raise NotModelled(f"`T.{op.name}` is not modelled")
    return models[op.name]


def _varies(value: object) -> bool:
    return any(map(_varies, value)) if isinstance(value, tuple) else isinstance(value, (Expr, *TREES))


class Operand:
    """A `Tile`."""

    def __init__(self, core: Processor, op: Op, region: Region, position: Position) -> None:
        if region.buffer not in core.chip.slots:
            raise NotModelled(f"`{region.buffer.name}` is not an on-chip buffer")
        self.core, self.site, self.slot = core, op.site, core.chip.slots[region.buffer]
        self.copy, self.starts, self.shape = position
        self.dtype, self.buffer_shape, self.size = region.dtype or "", self.slot.shape, prod(self.shape)
        self.offset = self.slot.offset(self.starts)

    def flat(self, count: int | None = None, dtype: str | None = None) -> Array:
        return self.strided((self.size if count is None else count,), (1,), dtype)

    def strided(self, shape: Sequence[int], strides: Sequence[int], dtype: str | None = None) -> Array:
        address = self.slot.start(self.copy) + self.offset * self.slot.dtype.itemsize
        return self.core.view(self.site, self.slot, address, shape, strides, numpy_dtype(dtype or self.dtype))

    def rest(self, dtype: str | None = None) -> Array:
        left = (prod(self.buffer_shape) - self.offset) * self.slot.dtype.itemsize
        return self.flat(left // numpy_dtype(dtype or self.dtype).itemsize, dtype)


class Instruction:
    def __init__(self, core: Processor, op: Op) -> None:
        self.core, self.op, self.names = core, op, positional(op, core.shared.is_950)
        self.plans: dict[tuple[Any, ...], list[Callable[[], object]]] = {}
        self.arguments = {**op.spec.signature.defaults, **op.arguments}
        self.registers = {}
        for name, value in op.arguments.items():
            if is_scalar_operand(op, name, core.shared.is_950):
                dtype = numpy_dtype("int64" if isinstance(value, int) else type_of(value))
                if isinstance(value, (int, float)):
                    self.arguments[name] = np.array(value).astype(dtype)
                else:
                    self.registers[name] = core.chip.register(dtype)
                    self.arguments[name] = self.registers[name].values

    def set(self, name: str, value: Any) -> None:
        register = self.registers[name]
        register.values[...] = value
        register.mark((self.core.take(self.op.site, value) or None) if self.core.seen else None)

    def run(self, *key: Any) -> None:
        if self.core.seen:
            self.core.steer(self.op.site, "address or count")
        try:
            plan = self.plans.get(key)
            for action in self._plan(key) if plan is None else plan:
                action()
        except NotModelled as error:
            raise Unsupported(self.op.site, f"`T.{self.op.name}` is not modelled here: {error}") from None

    def _plan(self, key: tuple[Any, ...]) -> list[Callable[[], object]]:
        core, op = self.core, self.op
        arguments = self.arguments.copy()
        for name, value in zip(self.names, key, strict=True):
            region = op.region(name)
            arguments[name] = Operand(core, op, region, value) if region else value
        slots: list[Slot] = [each.slot for each in arguments.values() if isinstance(each, Operand)]
        if op.kind is OpKind.COPY:
            steps = _copy(arguments["src"], arguments["dst"], arguments["transpose"])
        else:
            chip, model = core.chip, model_of(op, core.shared.is_950)
            steps = model(
                Invocation(arguments, core.shared.back_end, chip.scratch, chip.unwritten, lambda: core.hf32_mode)
            )
        flows = [Flow(core, op, step, slots) for step in steps if step.out.size]
        if len(self.plans) >= MOST_PLANS:
            self.plans.clear()
        self.plans[key] = plan = [*self._ordering(flows), *(flow.__call__ for flow in flows)]
        return plan

    def _ordering(self, flows: list[Flow]) -> list[Callable[[], object]]:
        pipes, op = self.core.pipes, self.op
        if not self.core.shared.checks_pipes:
            return []
        reads = writes = 0
        for flow in flows:
            reads, writes = reads | flow.reads, writes | flow.out.bits

        def touching(pipe: str, read: int, written: int) -> Callable[[], object]:
            access = pipes.access(op.site, pipe, read, written)
            assert access
            return partial(pipes.touch, access)

        if self.core.shared.is_950 and op.kind is OpKind.GEMM:  # from L1, it loads L0A and L0B itself
            source = "mte1" if op.arguments["A"].buffer.storage.memory is Memory.L1 else "m"
            return [
                touching(source, reads & ~writes, 0),
                partial(pipes.sync, [(source, "m")]),
                touching("m", 0, writes),
            ]
        if op.name != "gemm_v0":
            return [touching(op.pipe or "v", reads, writes)]
        return [
            partial(pipes.sync, facts.GEMM_SYNC_BEFORE_LOAD),
            touching("mte1", reads & ~writes, 0),
            partial(pipes.sync, facts.GEMM_SYNC_BEFORE_PRODUCT),
            touching("m", 0, writes),
            partial(pipes.sync, facts.GEMM_SYNC_AFTER),
        ]


def _copy(source: Operand, target: Operand, transposes: bool) -> Sequence[Step]:
    """Source: `copy_ub_to_ub` and `copy_l1_to_l0a` in `src/tl_templates/ascend/common.h`."""
    path = source.slot.buffer.memory, target.slot.buffer.memory
    pitch, target_pitch = source.buffer_shape[-1], target.buffer_shape[-1]
    if path == (Memory.UB, Memory.UB):
        if source.shape[-1] == pitch and target.shape[-1] == target_pitch:
            out, values = target.flat(), source.flat(target.size)
        else:
            shape = (1, *source.shape)[-2:]
            out, values = target.strided(shape, (target_pitch, 1)), source.strided(shape, (pitch, 1))
    elif path in ((Memory.L1, Memory.L0A), (Memory.L1, Memory.L0B)):
        # The size is that of the L0 buffer, whatever the slices say.
        room = [size - start for size, start in zip(source.buffer_shape[-2:], source.starts[-2:], strict=True)]
        wanted = target.buffer_shape[-2:][:: -1 if transposes else 1]
        values = source.strided(
            [min(size, left) if left > 0 else size for size, left in zip(wanted, room, strict=True)], (pitch, 1)
        )
        values = values.T if transposes else values
        out = target.strided(values.shape, (target_pitch, 1))
    else:
        raise NotModelled("the compiler has no path between these memories")
    return [Elementwise(partial(convert, out, values), out, (values,))]
