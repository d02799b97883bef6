from collections.abc import Iterator
from math import prod

from tl_lint.analysis.cost.counting import executions_on_one_core
from tl_lint.readers.cpp.generated import generated_kernels
from tl_lint.readers.cpp.generated.model import GeneratedKernel, TileWork

from .._fallbacks import MIN_SCALAR_ELEMENTS, accumulating_reduce_fallback, index_fill_fallback, transpose_fallback
from .._rule import Report, Rule, Severity
from ._examples import in_source
from ._placing import placed


def check(kernel: GeneratedKernel) -> Iterator[Report]:
    for work in kernel.tile_work:
        if message := _fallback(kernel, work):
            yield placed(
                kernel, Report(work.place, f"{message}."), work.buffer, work.operation or "store", work.context
            )


def _fallback(kernel: GeneratedKernel, work: TileWork) -> str | None:
    elements = prod(work.extents)
    if work.operation == "transpose":
        return work.dtype and transpose_fallback(kernel.target, kernel.platform, work.dtype, *work.extents)
    if work.operation == "createvecindex":
        return index_fill_fallback(elements, executions_on_one_core(work.context))
    if work.operation:
        return accumulating_reduce_fallback(work.operation, elements)
    if elements < MIN_SCALAR_ELEMENTS:
        return None
    return (
        f"`{work.buffer}` is computed by a scalar loop over {elements:,} elements, where a vector instruction "
        "would do. Use `T.tile.*` operations, or a `T.Parallel` loop that the compiler can vectorise"
    )


RULE = Rule(
    code="TL805",
    name="generated-scalar-fallback",
    severity=Severity.WARNING,
    summary="Generated code works on a tile element by element",
    reason="""
        The compiler falls back to the scalar unit without a message. This rule finds the loops that result: 32 or
        more iterations of arithmetic on consecutive UB elements, which is what a `T.Parallel` loop becomes when it
        cannot be vectorised. Loops that rearrange, gather or scan have no vector form, and are left alone.

        It also knows the scalar loops inside the helper templates of tilelang-ascend 0.1.4, which do not show in the
        source: `transpose` (on `ascendc`, all but 16x16 tiles of a 16-bit dtype; on `pto` for A2 and A3, unaligned
        tiles), reductions with `clear=False` on `ascendc`, and `createvecindex` in a loop on `pto`.
    """,
    bad=in_source("""
        auto x = ascend_ub.GetWithOffset<float>(4096, 0);
        for (int32_t i = 0; i < 4096; ++i) {
          x.SetValue(i, (1.000000e+00f - x.GetValue(i)));
        }
    """),
    good=in_source("""
        auto x = ascend_ub.GetWithOffset<float>(4096, 0);
        AscendC::Muls(x[0], x[0], -1.000000e+00f, 4096);
        AscendC::Adds(x[0], x[0], 1.000000e+00f, 4096);
    """),
    subjects=generated_kernels,
    check=check,
)
