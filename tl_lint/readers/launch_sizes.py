"""The values that a file's launches give to a kernel's symbolic sizes."""

from tl_lint.ir.symbolic import Index, Var
from tl_lint.readers.program import program_of
from tl_lint.readers.tilelang.traced import TracedKernel


def launch_sizes(kernel: TracedKernel) -> list[dict[Var, Index]]:
    """Each different set, of the launches that are certainly made and meant to succeed."""
    program = program_of(kernel.document)
    found = {}
    for launch in program.tensors.launches if program else ():
        if launch.kernel is kernel.specialisation and not launch.expects_failure and not launch.is_doubtful:
            sizes: dict[Var, Index] = {size: value for size, value in launch.sizes.items() if type(value) is int}
            found[tuple(sizes.items())] = sizes
    return list(filter(None, found.values()))
