from collections.abc import Iterator

from tl_lint.analysis.coverage.tails import dropped_tails
from tl_lint.targets.toolchain import FORK_AND_950

from .._kernels import TracedKernel, in_kernel, kernel_variants, report_on, unless_tuned_away
from .._rule import Example, Report, Rule, Severity


def check(kernel: TracedKernel) -> Iterator[Report]:
    blocks = kernel.grid[0] if kernel.grid else None
    has_data = all(0 not in (tensor.shape or ()) for tensor in kernel.tensors)
    if kernel.launch and isinstance(blocks, int) and blocks < 1 and has_data and not kernel.analysis(dropped_tails):
        message = f"This launches {blocks} blocks{{arguments}}, so nothing is written. Launch one for each tile."
        yield report_on(kernel, kernel.launch.site, message)


def _example(blocks: str) -> Example:
    body = """
        x_ub = T.alloc_ub((32, 128), "float32")
        T.copy(X[cid * 64 + vid * 32, 0], x_ub)
        T.copy(x_ub, Y[cid * 64 + vid * 32, 0])
    """
    return in_kernel(body, launch=blocks)._replace(excerpt=f"with T.Kernel({blocks}, is_npu=True) as (cid, vid):")


RULE = Rule(
    code="TL576",
    name="empty-grid",
    severity=Severity.WARNING,
    summary="A kernel is launched with no blocks, although its tensors hold data",
    reason="""
        The grid's size works out at 0, through a wrong name or operator, so the kernel does nothing. Where a
        tensor is simply smaller than one tile, `dropped-tail` reports it instead.
    """,
    bad=_example("64 % (2 * 32)"),
    good=_example("64 // (2 * 32)"),
    subjects=kernel_variants,
    holds_for=FORK_AND_950,
    needs_launch=True,
    check=unless_tuned_away(check),
)
