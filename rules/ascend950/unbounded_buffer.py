from collections.abc import Iterator
from math import inf

from tl_lint.analysis.liveness import buffer_uses
from tl_lint.analysis.regions import is_run_time_extent
from tl_lint.analysis.usage import memory_usage
from tl_lint.ir.symbolic import bounds, product, substitute
from tl_lint.targets.dtypes import byte_size
from tl_lint.targets.toolchain import ASCEND_950

from .._kernels import TracedKernel, is_compiled, kernels
from .._rule import Report, Rule, Severity
from ._examples import in_kernel


def check(kernel: TracedKernel) -> Iterator[Report]:
    for buffer in kernel.on_chip:
        extent = next(filter(is_run_time_extent, buffer.shape or ()), None)
        users = kernel.analysis(buffer_uses).get(buffer, ()) if extent else ()
        elements = product(buffer.shape or ())
        if not buffer.memory or bounds(elements)[1] < inf or not any(is_compiled(kernel, op.context) for op in users):
            continue
        room = kernel.analysis(memory_usage)[buffer.memory].capacity
        counts = [count for sizes in kernel.launch_sizes if isinstance(count := substitute(elements, sizes), int)]
        needed = byte_size(buffer.dtype, max(counts)) if counts and buffer.dtype else 0
        outcome = f"and a launch makes it {needed:,} of" if needed > room else "so nothing checks that it fits in"
        yield Report(
            buffer.site,
            f"`{buffer.name}` has the extent `{extent}`, which is known only at run time, {outcome} the {room:,} bytes "
            f"of {buffer.memory.label}. Allocate a fixed tile and loop over the data, or take the size from `T.const`.",
            weight=needed > room,
            severity=Severity.ERROR if needed > room else None,
        )


_WHOLE = """
    x_ub = T.alloc_shared((rows, 128), "float32")
    T.copy(X, x_ub)
    T.copy(x_ub, Y)
"""
_TILED = """
    x_ub = T.alloc_shared((64, 128), "float32")
    for tile in T.serial(T.ceildiv(rows, 64)):
        T.copy(X[tile * 64, 0], x_ub)
        T.copy(x_ub, Y[tile * 64, 0])
"""
_TENSORS = 'X: T.Tensor((rows, 128), "float32"), Y: T.Tensor((rows, 128), "float32")'

RULE = Rule(
    code="TL407",
    name="unbounded-buffer",
    severity=Severity.WARNING,
    summary="An on-chip buffer grows with a size that is known only at run time",
    reason="""
        TileLang 0.1.16 accepts a `T.dynamic` size in an allocation, and then cannot check the capacity. The kernel
        works until a large input overruns the memory. It is an error where a launch in view does so.
    """,
    evidence="TileLang 0.1.16 lowers such a kernel without a message, and generates no test of the size.",
    bad=in_kernel(_WHOLE, parameters=_TENSORS),
    good=in_kernel(_TILED, parameters=_TENSORS),
    subjects=kernels,
    holds_for=ASCEND_950,
    needs_launch=True,
    check=check,
)
