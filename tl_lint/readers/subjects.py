"""What the rules on Python files are about."""

from collections import defaultdict

from tl_lint.base.workspace import Document
from tl_lint.readers.program import Program, program_of
from tl_lint.readers.tilelang.traced import TracedKernel
from tl_lint.targets.toolchain import FORK, Toolchain


def programs(document: Document) -> list[Program]:
    """The file's model, unless it cannot concern an Ascend kernel."""
    program = program_of(document)
    return [program] if program else []


def kernels(document: Document) -> list[TracedKernel]:
    """One for each specialisation, in any Ascend dialect. A rule's `holds_for` picks among them."""
    program = program_of(document)
    return program.kernels if program else []


def fork_kernels(document: Document) -> list[TracedKernel]:
    return [kernel for kernel in kernels(document) if FORK.include(kernel.toolchain)]


class Variants(list[TracedKernel]):
    """The specialisations of one prim_func for one toolchain."""

    @property
    def toolchain(self) -> Toolchain:
        return self[0].toolchain


def kernel_variants(document: Document) -> list[Variants]:
    grouped: dict[object, Variants] = defaultdict(Variants)
    for kernel in document.model(kernels):
        grouped[kernel.site.node, kernel.toolchain].append(kernel)
    return list(grouped.values())
