from collections.abc import Iterator

from tl_lint.targets.hardware import Memory
from tl_lint.targets.operations import OpKind
from tl_lint.targets.toolchain import FORK_AND_950

from .._kernels import Kernel, is_compiled, kernels
from .._rule import Report, Rule, Severity
from ._examples import gemm_example
from ._reports import described

_ALLOCATORS = {Memory.L1: "`T.alloc_L1` or `T.alloc_shared`", Memory.L0C: "`T.alloc_L0C` or `T.alloc_fragment`"}


def check(kernel: Kernel) -> Iterator[Report]:
    for op in kernel.ops_of(OpKind.GEMM):
        in_l0 = any(each.buffer.memory in (Memory.L0A, Memory.L0B) for each in op.reads)
        for parameter, choices in op.spec.memories.items():
            region, needed = op.region(parameter), choices[-1 if in_l0 else 0]
            if region and region.buffer.memory not in (needed, None) and is_compiled(kernel, op.context):
                allocator = _ALLOCATORS.get(needed, f"`T.alloc_{needed.label}`")
                allocator = f"`T.alloc_{needed.value}`" if kernel.toolchain.is_950 else allocator
                step = "Copy it into a buffer from" if region.buffer.memory is Memory.GM else "Allocate it with"
                message = f"`T.{op.name}` needs {parameter} in {needed.label}, but gets {described(region.buffer)}. "
                yield Report(op.site_of(parameter), f"{message}{step} {allocator}.", group=(region.buffer.site, needed))


RULE = Rule(
    code="TL307",
    name="gemm-operand-memory",
    severity=Severity.ERROR,
    summary="An operand of a matrix product is in the wrong memory",
    reason="""
        `T.gemm_v0` reads A and B from L1 and moves them to L0 itself. `T.mma` reads them from L0A and L0B. Both write
        to L0C. A `T.alloc_fragment` input lands in L0A or L0B, and a `T.alloc_shared` accumulator in L1. The
        950's `T.gemm` takes both inputs from L1, or from L0A and L0B.
    """,
    evidence="""
        The tile types of `gemm_v0` and `mma` in `src/tl_templates/pto/common.h`. On tilelang-ascend 0.1.4 an L0A input
        to `T.gemm_v0` lowers and then fails the C++ build; a UB input stops the compiler with an internal error.
    """,
    bad=gemm_example(a='T.alloc_ub((64, 64), "float16")'),
    good=gemm_example(),
    subjects=kernels,
    holds_for=FORK_AND_950,
    check=check,
)
