from collections.abc import Iterator

from tl_lint.readers.tilelang.spelling import in_own_file
from tl_lint.targets.toolchain import ASCEND_950

from .._kernels import TracedKernel, is_compiled, kernels
from .._rule import Report, Rule, Severity
from ._examples import on_tile


def check(kernel: TracedKernel) -> Iterator[Report]:
    for loop in kernel.loops:
        if loop.kind == "Parallel" and not loop.context.vector_function and is_compiled(kernel, loop.context):
            yield Report(
                in_own_file(kernel, loop.site, loop.context.macro_calls),
                "`T.Parallel` needs a vector function around it. Put the loop inside `with T.SimtVF():`.",
            )
    reported = set()
    for op in kernel.ops:
        around = op.context.vector_function
        place = (around, op.context.loops[:1])
        is_misplaced = op.name.startswith(("simd.", "vmi.")) and not (around and around.name == "SimdVF")
        if is_misplaced and place not in reported and is_compiled(kernel, op.context):
            reported.add(place)
            advice = "Use `T.SimdVF()` in place of `T.SimtVF`." if around else "Put it inside `with T.SimdVF():`."
            yield Report(op.site, f"`T.{op.name}` works only in a SIMD vector function. {advice}")


_LOOP = """
    for i, j in T.Parallel(64, 128):
        x_ub[i, j] = x_ub[i, j] + 1
"""
_IN_FUNCTION = """
    with T.SimtVF(threads=256):
        for i, j in T.Parallel(64, 128):
            x_ub[i, j] = x_ub[i, j] + 1
"""

RULE = Rule(
    code="TL560",
    name="outside-vector-function",
    severity=Severity.ERROR,
    summary="`T.Parallel` or a SIMD instruction is outside the vector function that it needs",
    reason="""
        Outside `T.SimtVF` and `T.SimdVF`, a kernel of the 950 dialect is scalar code and whole-tile operations.
        `T.Parallel` needs either of the two. `T.simd.*` and `T.vmi.*` need `T.SimdVF`.
    """,
    evidence="TileLang 0.1.16 stops in `tilelang/ascend/analysis/vf_checker.py`, or in its code generator.",
    bad=on_tile(_LOOP),
    good=on_tile(_IN_FUNCTION),
    subjects=kernels,
    holds_for=ASCEND_950,
    check=check,
)
