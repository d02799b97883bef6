"""The compiler's passes that change what a kernel does, in the order of `tilelang/engine/phase.py`.

They need a kernel with no unknowns. Each gives a new kernel, and leaves the one that was read as it is.
"""

from __future__ import annotations

from tl_lint.analysis.lowering import mainline
from tl_lint.analysis.lowering.crossings import through_workspaces
from tl_lint.analysis.lowering.split import Programs, programs
from tl_lint.analysis.lowering.stages import staged
from tl_lint.analysis.lowering.threads import halved
from tl_lint.ir.kernel import Kernel


def lowered(kernel: Kernel) -> tuple[Kernel, Programs]:
    """The kernel as one core sees its buffers, and the statements of each kind of core."""
    if kernel.toolchain.is_950:
        return kernel, mainline.programs(kernel)
    kernel = staged(through_workspaces(halved(kernel)))
    return kernel, programs(kernel)
