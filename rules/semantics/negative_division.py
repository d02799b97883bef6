from collections.abc import Iterator

from tl_lint.analysis.truncation import truncations
from tl_lint.analysis.witness import describe_witness

from .._kernels import Kernel, in_kernel, kernels, report_on
from .._rule import Example, Report, Rule, Severity


def check(kernel: Kernel) -> Iterator[Report]:
    for op, region, (dividend, divisor, is_remainder), value, witness in truncations(kernel):
        if is_remainder:
            sign, python, generated = "%", value % divisor, value % divisor - divisor
            remedy = f"Add `{divisor - 1} * x` where you subtract `x`: the compiler drops an added {divisor}."
        else:
            sign, python, generated = "//", value // divisor, value // divisor + 1
            remedy = "Guard the access, or rearrange the index so that nothing negative is divided."
        yield report_on(
            kernel,
            region.site if region.site.source is op.site.source else op.site,
            f"This index of `{region.buffer.name}` compiles to `({dividend}) {sign} {divisor}` in C, which gives "
            f"{generated}{describe_witness(witness, dividend)}, where Python gives {python}. {remedy}",
            severity=None if is_remainder else Severity.WARNING,
        )


def _example(row: str) -> Example:
    body = f"""
        x_ub = T.alloc_ub((128,), "float32")
        for row in T.serial(32):
            T.copy(X[{row}, :], x_ub)
            T.copy(x_ub, Y[vid * 32 + row, :])
    """
    return in_kernel(body)


RULE = Rule(
    code="TL516",
    name="negative-division",
    severity=Severity.ERROR,
    summary="An index takes `%` or `//` of a negative number",
    reason="""
        The code generators print Python's `%` and `//` as C's, which round towards zero. The remainder of a negative
        number is then negative, so an index that should wrap round points before its buffer. A quotient is one too
        large, which is a warning. Subtracting only a constant before `%` is safe: the compiler makes it positive.
    """,
    evidence="""
        tilelang-ascend 0.1.4 generates `(i - cid) % 8` and `(i - 1) / 2` for both back ends (`FloorModNode` and
        `FloorDivNode` in `src/target/codegen_ascend.cc`).
    """,
    bad=_example("vid * 32 + (row - vid) % 32"),
    good=_example("vid * 32 + (row + 31 * vid) % 32"),
    subjects=kernels,
    check=check,
)
