"""Which GM scalar loops of a Python kernel are slow, at the sizes in view or at larger ones."""

from tl_lint.analysis.cost.hotspots import ScalarLoop, scalar_loops
from tl_lint.analysis.cost.kernels import workload_of
from tl_lint.analysis.cost.screening import may_have_scalar_loop
from tl_lint.base.source import Span
from tl_lint.ir.workload import Workload
from tl_lint.readers.subjects import kernels
from tl_lint.readers.tilelang.traced import TracedKernel


def slow_scalar_loops(kernel: TracedKernel) -> list[ScalarLoop]:
    """For `kernel.analysis`. A test's small sizes do not hide a loop that walks a whole tensor."""
    if not kernel.analysis(may_have_scalar_loop):
        return []
    workload = kernel.analysis(workload_of)
    slow = []
    for loop in scalar_loops(workload):
        span = loop.accesses[0].place.span
        if loop.grows:
            is_slow = not kernel.specialisation.generic or span not in kernel.analysis(_accesses_with_real_sizes)
        else:
            is_slow = loop.passes(kernel.settings.gm_scalar_threshold) or (
                loop.is_many and _covers_a_tensor(loop, workload) and span in kernel.analysis(_growing_accesses)
            )
        if is_slow:
            slow.append(loop)
    return slow


def _covers_a_tensor(loop: ScalarLoop, workload: Workload) -> bool:
    """Whether it touches half a tensor's elements or more, unlike a loop down one column."""
    sizes = [(workload.tensor_bytes.get(access.tensor), access.item_bytes) for access in loop.accesses]
    elements = [size // item for size, item in sizes if isinstance(size, int) and item]
    return bool(elements) and 2 * loop.weight >= max(elements)


def _growing_accesses(kernel: TracedKernel) -> set[Span]:
    generic = kernel.trace_unspecialised()
    loops = scalar_loops(generic.analysis(workload_of)) if generic else ()
    return {access.place.span for loop in loops if loop.grows for access in loop.accesses}


def _accesses_with_real_sizes(kernel: TracedKernel) -> set[Span]:
    """The unspecialised kernel is there for the code that no call reaches. The calls decide about the rest."""
    siblings = [each for each in kernels(kernel.document) if each.site == kernel.site]
    workloads = [each.analysis(workload_of) for each in siblings if not each.specialisation.generic]
    return {access.place.span for workload in workloads for access in workload.scalar_accesses}
