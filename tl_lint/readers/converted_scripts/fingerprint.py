"""What two traced kernels share when they are the same kernel."""

from tl_lint.base.workspace import Document
from tl_lint.ir.buffers import Buffer, Region
from tl_lint.ir.scalars import Calculation
from tl_lint.ir.symbolic import Expr
from tl_lint.python.imports import Importer
from tl_lint.python.objects import Function, Module
from tl_lint.python.values import SCALARS
from tl_lint.readers import entries
from tl_lint.readers.evaluation import new_machine
from tl_lint.readers.tilelang.build import build_kernel
from tl_lint.readers.tilelang.options import Options
from tl_lint.readers.tilelang.specialisation import PrimFunc, Specialisation
from tl_lint.readers.tilelang.traced import TracedKernel
from tl_lint.targets.hardware import Memory


def defined_by(document: Document, name: str) -> TracedKernel | None:
    """The kernel that a function with no parameters returns, once the file is imported."""
    machine = new_machine(document)
    module = Module(document.source, document.path.stem)
    Importer.of(machine).run(module)
    function = module.scope.names.get(name)
    made = entries.enter(machine, function, function, [], {}) if isinstance(function, Function) else None
    if not isinstance(made, PrimFunc):
        return None
    return build_kernel(machine, Specialisation(made, Options(None, {}, None), made.activation))


def fingerprint(kernel: TracedKernel) -> object:
    """Its buffers, its loops and its calls, with every number in them. The dtype of an accumulator is left out."""
    return (
        [_buffer(each) for each in (*kernel.tensors, *kernel.allocations)],
        [_numbers((loop.starts, loop.extents)) for loop in kernel.loops],
        [(op.name, _numbers(list(op.arguments.values()))) for op in kernel.ops],
        _numbers(kernel.grid),
    )


def _buffer(buffer: Buffer) -> object:
    return buffer.name, _numbers(buffer.shape), buffer.memory is Memory.L0C or buffer.dtype


def _numbers(value: object, depth: int = 6) -> object:
    """Symbols are made afresh by each trace, so only the coefficients of an expression count."""
    if type(value) in SCALARS or isinstance(value, float):
        return repr(value)
    if isinstance(value, Expr):
        return sorted(value.terms.values())
    if isinstance(value, Region):
        value = (value.buffer.name, value.starts, value.extents)
    elif isinstance(value, Calculation):
        value = (value.op, *value.operands)
    return [_numbers(each, depth - 1) for each in value] if isinstance(value, (tuple, list)) and depth else "?"
