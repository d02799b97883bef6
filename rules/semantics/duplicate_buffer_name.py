from collections.abc import Iterator

from tl_lint.analysis.certainty import is_run_time
from tl_lint.ir.buffers import Buffer
from tl_lint.ir.kernel import Context

from .._kernels import Kernel, in_kernel, kernels
from .._rule import Report, Rule, Severity


def check(kernel: Kernel) -> Iterator[Report]:
    buffers = [each for each in kernel.on_chip if each.name]
    if len({each.name for each in buffers}) == len(buffers):
        return
    used = {region.buffer.storage for op in kernel.ops if _is_certain(op.context) for region in (*op.reads, *op.writes)}
    first: dict[str, Buffer] = {}
    for buffer in buffers:
        if buffer not in used or first.setdefault(buffer.name, buffer) is buffer:
            continue
        other, calls = first[buffer.name], kernel.context_of(buffer).macro_calls
        if other.site == buffer.site and calls:
            message = f"This macro call allocates `{buffer.name}` a second time, which the compiler refuses. "
            yield Report(calls[-1], f"{message}Allocate it once in the kernel, and pass it to the macro.")
        else:
            message = f"The buffer of line {other.site.line} is named `{buffer.name}` too, which the compiler refuses. "
            related = ((other.site, "the first one"),)
            yield Report(buffer.site, f"{message}Rename one, or allocate it once before both.", related=related)


def _is_certain(context: Context) -> bool:
    """An arm under an unknown argument may be left out, together with its buffers."""
    return all(map(is_run_time, context.guards))


_EXAMPLE = """
    tile = T.alloc_ub((32, 128), "float32")
    T.copy(X[0, 0], tile)
    T.copy(tile, Y[0, 0])
    {0} = T.alloc_ub((32, 128), "float32")
    T.copy(X[32, 0], {0})
    T.copy({0}, Y[32, 0])
"""

RULE = Rule(
    code="TL509",
    name="duplicate-buffer-name",
    severity=Severity.ERROR,
    summary="Two on-chip buffers of one kernel have the same name",
    reason="""
        The memory planner tells buffers apart by name, whether planning is on or off. That holds across scopes,
        run-time branches and macros, so a macro that allocates can be called only once.
    """,
    evidence='Confirmed on tilelang-ascend 0.1.4: lowering stops with "Duplicate buffer name found".',
    bad=in_kernel(_EXAMPLE.format("tile")),
    good=in_kernel(_EXAMPLE.format("lower")),
    subjects=kernels,
    check=check,
)
