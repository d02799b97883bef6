"""What the model knows for certain, when some of a factory's arguments are unknown."""

from tl_lint.ir.buffers import Region
from tl_lint.ir.kernel import Context, Kernel
from tl_lint.ir.scalars import sources_of
from tl_lint.ir.symbolic import Kind, Var

_UNDECIDED = (Kind.ARGUMENT, Kind.DATA)


def is_compiled(kernel: Kernel, context: Context) -> bool:
    """False under a condition on an unknown argument, which may never hold together with the known ones."""
    if not context.guards or not kernel.arguments:
        return True
    return not any(all(var.kind is Kind.ARGUMENT for var in guard.variables) for guard in context.guards)


def is_run_time(value: object) -> bool:
    """Whether the kernel certainly computes it, so that the parser holds a TIR expression and no Python value."""
    sources = sources_of([value])
    return any(isinstance(each, Region) or (isinstance(each, Var) and each.kind not in _UNDECIDED) for each in sources)
