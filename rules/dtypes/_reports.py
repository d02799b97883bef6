"""What the dtype rules' reports share."""

from tl_lint.ir.buffers import Buffer
from tl_lint.targets.dtypes import canonical
from tl_lint.targets.hardware import Memory

from .._kernels import Kernel, describe_arguments
from .._rule import Report


def with_dtype_arguments(kernel: Kernel, report: Report, *dtypes: str | None) -> Report:
    """Names the factory arguments that hold these dtypes, and points at the call. Sizes would only be noise."""
    known = kernel.arguments
    names = [name for name, value in known.items() if (dtype := canonical(value)) and dtype in dtypes]
    if not names:
        return report
    call = kernel.call_site
    related = ((call, f"{kernel.name} is specialised here"),) if call else ()
    message = f"{report.message} Found{describe_arguments(kernel, *names)}."
    return report._replace(message=message, related=(*report.related, *related))


def described(buffer: Buffer) -> str:
    """Such as "`acc` (L0C)", with the reason when the compiler chose the memory."""
    allocator = buffer.storage.allocation and buffer.storage.allocation.name
    label = buffer.memory.label if buffer.memory else "unknown memory"
    is_inferred = allocator in ("alloc_shared", "alloc_fragment") and buffer.memory is not Memory.REGISTER
    return (
        f"`{buffer.name}` ({label}, where this `T.{allocator}` lands)" if is_inferred else f"`{buffer.name}` ({label})"
    )


ASSUMED_PLATFORM = " A3 is assumed; set `platform` if this kernel is for A5."
