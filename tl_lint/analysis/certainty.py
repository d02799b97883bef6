"""Which operations are certain to be compiled with the values that the model gives them."""

from __future__ import annotations

from tl_lint.kernel.model import Context, Kernel
from tl_lint.symbolic import Kind


def is_compiled(kernel: Kernel, context: Context) -> bool:
    """False under a condition on an unknown argument, which may never hold together with the known ones."""
    if not context.guards or not kernel.specialisation.known_arguments:
        return True
    return not any(all(var.kind is Kind.ARGUMENT for var in guard.variables) for guard in context.guards)
