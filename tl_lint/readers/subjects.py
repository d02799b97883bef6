"""What the rules on Python files are about."""

from __future__ import annotations

from tl_lint.base.workspace import Document
from tl_lint.ir.kernel import Kernel
from tl_lint.readers.program import Program, program_of
from tl_lint.targets.toolchain import Dialect


def programs(document: Document) -> list[Program]:
    """The file's model, unless it cannot concern an Ascend kernel."""
    program = program_of(document)
    return [program] if program else []


def ascend_kernels(document: Document) -> list[Kernel]:
    """Kernels of all three Ascend dialects."""
    program = program_of(document)
    return program.kernels if program else []


def kernels(document: Document) -> list[Kernel]:
    """Kernels for tilelang-ascend: the subjects of every rule that rests on that compiler."""
    return [kernel for kernel in ascend_kernels(document) if kernel.toolchain.dialect is Dialect.FORK]


every_kernel = ascend_kernels
