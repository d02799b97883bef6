from collections.abc import Iterator

from tl_lint.analysis.initialisation import early_output_reads
from tl_lint.targets.toolchain import FORK_AND_950

from .._examples import AUTOMATIC
from .._kernels import TracedKernel, in_kernel, kernels
from .._rule import Report, Rule, Severity


def check(kernel: TracedKernel) -> Iterator[Report]:
    for read in kernel.analysis(early_output_reads):
        tensor = read.region.buffer.storage
        option = "out_idx" if tensor.position in (kernel.outputs or ()) else "workspace_idx"
        action = "adds to" if read.op.is_atomic else "reads"
        listing = kernel.options.site_of(option)
        cause = f"`{option}` makes the launcher allocate it uninitialised. Take it out of `{option}`"
        if kernel.specialisation.prim_func.outputs is not None:
            cause = "`T.empty` leaves it uninitialised. Make it a parameter"
        yield Report(
            read.op.site,
            f"This {action} `{tensor.name}` before anything has written it, and {cause} and pass a zeroed tensor, or "
            "write it first.",
            related=((listing, f"{tensor.name} is listed here"),) if listing else (),
        )


RULE = Rule(
    code="TL541",
    name="uninitialised-output",
    severity=Severity.ERROR,
    summary="A kernel accumulates into a tensor that the launcher leaves uninitialised",
    reason="""
        The launcher allocates the tensors that `out_idx` and `workspace_idx` name, and does not clear them. A kernel
        that adds to one, with `T.tile.atomic_add` or by reading it first, adds to leftover data. Passing a zeroed
        tensor as an extra argument does not help: the launcher ignores it.
    """,
    evidence="""
        `tilelang/jit/adapter/cython/cython_wrapper.pyx` of tilelang-ascend 0.1.4 allocates those tensors with
        `torch.empty`.
    """,
    bad=in_kernel(
        """
        row_ub = T.alloc_ub((128,), "float32")
        T.copy(X[vid, 0], row_ub)
        T.tile.atomic_add(Y[0, 0], row_ub)
        """,
    ),
    good=in_kernel(
        """
        # With no out_idx, the caller passes Y = torch.zeros(...).
        row_ub = T.alloc_ub((128,), "float32")
        T.copy(X[vid, 0], row_ub)
        T.tile.atomic_add(Y[0, 0], row_ub)
        """,
        options=f"pass_configs={AUTOMATIC}",
    ),
    subjects=kernels,
    holds_for=FORK_AND_950,
    needs_launch=True,
    check=check,
)
