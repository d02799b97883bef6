from collections.abc import Iterator

from tl_lint.analysis.operands import copies, named
from tl_lint.targets.fork.vector import INDIRECT_CONVERSIONS
from tl_lint.targets.hardware import Memory
from tl_lint.targets.toolchain import BackEnd

from .._kernels import Kernel, in_kernel, kernels
from .._rule import Example, Report, Rule, Severity
from ._examples import tensors
from ._reports import ASSUMED_PLATFORM, with_dtype_arguments


def check(kernel: Kernel) -> Iterator[Report]:
    if BackEnd.PTO_A5 in kernel.toolchain.back_ends:
        return
    within_ub = [copy.op for copy in copies(kernel) if copy.source.memory is Memory.UB is copy.target.memory]
    for op in (*within_ub, *named(kernel, "cast")):
        source, target = op.source, op.target
        pair = (source.buffer.dtype or "", target.buffer.dtype or "") if source and target else ("", "")
        if through := INDIRECT_CONVERSIONS.get(pair):
            message = f"A2 and A3 cannot convert {pair[0]} to {pair[1]} in one step. Convert through {through}."
            is_assumed = kernel.toolchain.target == "pto" and kernel.toolchain.platform_is_assumed
            yield with_dtype_arguments(kernel, Report(op.site, message + ASSUMED_PLATFORM * is_assumed), *pair)


def _example(*steps: str) -> Example:
    dtypes = ("int8", *steps)
    lines = [f'x_{dtype} = T.alloc_ub((64, 128), "{dtype}")' for dtype in dtypes] + ["T.copy(X, x_int8)"]
    lines += [f'T.tile.cast(x_{new}, x_{old}, "CAST_NONE", 64 * 128)' for old, new in zip(dtypes, steps, strict=False)]
    return in_kernel("\n".join([*lines, "T.copy(x_float32, Y)"]), parameters=tensors("int8", "float32"))


RULE = Rule(
    code="TL312",
    name="unsupported-conversion",
    severity=Severity.WARNING,
    summary="A cast between two dtypes that A2 and A3 cannot convert directly",
    reason="""
        `T.tile.cast` and a copy within UB become one conversion instruction, and not every pair has one. int8 converts
        only with float16, and bfloat16 mostly with float32. The pairs are those of upstream's `T.copy` page.
    """,
    bad=_example("float32"),
    good=_example("float16", "float32"),
    subjects=kernels,
    check=check,
)
