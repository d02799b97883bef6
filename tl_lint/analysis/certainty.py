"""What the model knows for certain, when some of a factory's arguments are unknown."""

from __future__ import annotations

from tl_lint.ir.buffers import regions_in
from tl_lint.ir.kernel import Context, Kernel
from tl_lint.ir.symbolic import Expr, Kind


def is_compiled(kernel: Kernel, context: Context) -> bool:
    """False under a condition on an unknown argument, which may never hold together with the known ones."""
    for guard in context.guards:
        for var in guard.variables:
            if var.kind is not Kind.ARGUMENT:
                break
        else:
            return not kernel.specialisation.known_arguments
    return True


def is_run_time(value: object) -> bool:
    """Whether the kernel certainly computes it, so that the parser holds a TIR expression and no Python value."""
    if not isinstance(value, Expr):
        return next(regions_in(value), None) is not None
    return any(
        var.kind is not Kind.ARGUMENT and (var.kind is not Kind.DATA or is_run_time(var.origin))
        for var in value.variables
    )
