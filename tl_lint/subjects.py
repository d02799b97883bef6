"""What the rules on Python files are about."""

from __future__ import annotations

from tl_lint.kernel.model import Dialect, Kernel
from tl_lint.program import Program, program_of
from tl_lint.workspace import Document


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
    return [kernel for kernel in ascend_kernels(document) if kernel.dialect is Dialect.FORK]
