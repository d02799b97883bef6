"""What the rules on Python files are about."""

from __future__ import annotations

from collections import Counter

from tl_lint.base.workspace import Document
from tl_lint.ir.kernel import Kernel
from tl_lint.readers.program import Program, program_of
from tl_lint.targets.toolchain import Dialect


def programs(document: Document) -> list[Program]:
    """The file's model, unless it cannot concern an Ascend kernel."""
    program = program_of(document)
    return [program] if program else []


def every_kernel(document: Document) -> list[Kernel]:
    """Every specialisation, for showing or lowering them. Rules take the sample in `ascend_kernels`."""
    program = program_of(document)
    return program.kernels if program else []


def ascend_kernels(document: Document) -> list[Kernel]:
    """Kernels of all three Ascend dialects."""
    program = program_of(document)
    return program.checked_kernels if program else []


def kernels(document: Document) -> list[Kernel]:
    """Kernels for tilelang-ascend: the subjects of every rule that rests on that compiler."""
    return [kernel for kernel in ascend_kernels(document) if kernel.toolchain.dialect is Dialect.FORK]


def kernel_outlines(document: Document) -> list[Kernel]:
    """One of each group of `kernels` that differ in numbers alone: enough for a rule that reads no size or count."""
    every = document.model(kernels)
    counts = Counter(map(_size, every))
    outlines: dict[object, Kernel] = {}
    for kernel in every:
        outlines.setdefault(_outline(kernel) if counts[_size(kernel)] > 1 else kernel, kernel)
    return list(outlines.values())


def _size(kernel: Kernel) -> object:
    return kernel.site.node, len(kernel.calls), len(kernel.ops)


def _outline(kernel: Kernel) -> object:
    specialisation = kernel.specialisation
    return (
        kernel.options.identity,
        specialisation.tuned,
        specialisation.generic,
        kernel.complete,
        _size(kernel),
        frozenset(kernel.arms_taken),
        *[call.name for call in kernel.calls],
        *[(buffer.dtype, buffer.memory) for buffer in kernel.tensors + kernel.allocations],
        *[value for call in kernel.calls for value in call.arguments.values() if type(value) is str],
    )
