"""The operands of a kernel's copies and vector operations."""

from collections import defaultdict
from typing import NamedTuple

from tl_lint.analysis.certainty import is_compiled
from tl_lint.ir.buffers import Buffer, Form, Region
from tl_lint.ir.kernel import Kernel, Op
from tl_lint.ir.scalars import Calculation, Variable
from tl_lint.ir.symbolic import Expr, Kind
from tl_lint.targets.fork.cube import COPY_TARGETS
from tl_lint.targets.hardware import CROSSINGS, Memory
from tl_lint.targets.operations import OpKind


class Copy(NamedTuple):
    op: Op
    source: Buffer
    target: Buffer

    @property
    def path(self) -> tuple[Memory | None, Memory | None]:
        return self.source.memory, self.target.memory


def has_no_path(copy: Copy) -> bool:
    """Whether no instruction moves data between its two memories. Both dialects have the same paths."""
    source, target = copy.path
    if source is None or source not in COPY_TARGETS or target not in COPY_TARGETS:
        return False
    return target not in COPY_TARGETS[source] and not copy.op.context.vector_function


def copies(kernel: Kernel) -> list[Copy]:
    """Those that are certainly compiled, and whose two sides are known."""
    return kernel.analysis(_copies)


def _copies(kernel: Kernel) -> list[Copy]:
    return [
        Copy(op, source.buffer, target.buffer)
        for op in kernel.ops_of(OpKind.COPY)
        if (source := op.source) and (target := op.target) and is_compiled(kernel, op.context)
    ]


def crossings(kernel: Kernel) -> list[Op]:
    """The copies from one core's memory to the other's."""
    return [copy.op for copy in copies(kernel) if copy.path in CROSSINGS]


def vector_operations(kernel: Kernel) -> dict[str, list[Op]]:
    """The `T.tile.*` calls and reductions that are certainly compiled, by their name without `tile.`."""
    return kernel.analysis(_vector_operations)


def _vector_operations(kernel: Kernel) -> dict[str, list[Op]]:
    by_name = defaultdict(list)
    for op in kernel.ops_of(OpKind.TILE, OpKind.REDUCE):
        if is_compiled(kernel, op.context):
            by_name[op.name.removeprefix("tile.")].append(op)
    return dict(by_name)


def named(kernel: Kernel, *names: str) -> list[Op]:
    by_name = vector_operations(kernel)
    return [op for name in names for op in by_name.get(name, ())]


def tile(op: Op, parameter: str) -> Region | None:
    """The operand, if it is a buffer or a slice rather than one element."""
    value = op.arguments.get(parameter)
    return value if isinstance(value, Region) and value.form is not Form.ELEMENT else None


def is_computed_scalar(value: object) -> bool:
    """A number or scalar expression. An unknown argument, a name bound to a slice or a lone element is not."""
    if isinstance(value, Expr):
        return not value.var or value.var.kind is not Kind.ARGUMENT
    return isinstance(value, (int, float, Calculation, Variable))
