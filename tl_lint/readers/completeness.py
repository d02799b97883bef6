"""Whether the models saw all of a file, so that a rule's silence means that there is no fault."""

from tl_lint.base.workspace import Document
from tl_lint.ir.symbolic import Kind, variables_of
from tl_lint.readers.cpp.generated import generated_kernels
from tl_lint.readers.program import program_of
from tl_lint.readers.tilelang.traced import TracedKernel


def is_fully_read(document: Document) -> bool:
    program = program_of(document)
    if program and (program.cutoffs or not all(map(_is_fully_known, program.kernels))):
        return False
    return not document.files_unusable and not any(each.damage for each in document.model(generated_kernels))


def _is_fully_known(kernel: TracedKernel) -> bool:
    buffers = (*kernel.tensors, *kernel.allocations)
    sizes = [var for buffer in buffers for extent in buffer.shape or () for var in variables_of(extent)]
    return (
        kernel.complete
        and not kernel.specialisation.generic
        and all(buffer.shape is not None and buffer.dtype for buffer in buffers)
        and not any(var.kind is Kind.ARGUMENT for var in sizes)
    )
