from collections.abc import Iterator

from tl_lint.analysis.conditionals import stored_conditionals
from tl_lint.targets.fork.revisions import STORES_PRINT_VALUE_FIRST

from .._examples import AUTOMATIC
from .._kernels import Kernel, in_kernel, kernels
from .._rule import Example, Report, Rule, Severity, until


def check(kernel: Kernel) -> Iterator[Report]:
    mended_in = STORES_PRINT_VALUE_FIRST if kernel.toolchain.target != "pto" else None
    if mended_in and kernel.toolchain.is_at_least(mended_in):
        return
    for op in stored_conditionals(kernel):
        report = Report(
            op.site,
            f"The compiler prints `T.if_then_else` as statements in the middle of this assignment to "
            f"`{op.writes[0].buffer.name}`, so the C++ does not build. Use `T.Select`, or assign under an `if`.",
        )
        yield until(mended_in, kernel.toolchain, report)


def _example(function: str) -> Example:
    body = f"""
        x_ub = T.alloc_ub((128,), "float32")
        row = T.alloc_var("int32", init=0)
        with T.Scope("V"):
            row = T.{function}(vid > 0, 63, 0)
            T.copy(X[row, 0], x_ub)
            T.copy(x_ub, Y[vid, 0])
    """
    return in_kernel(body, options=f"out_idx=[-1], pass_configs={AUTOMATIC.partition(',')[0]}}}")


RULE = Rule(
    code="TL514",
    name="conditional-in-store",
    severity=Severity.ERROR,
    summary="`T.if_then_else` is stored in an element or a `T.alloc_var`",
    reason="""
        The code generators write the start of the assignment before they work out its value, and `T.if_then_else` needs
        statements of its own. `T.Select` is an expression, but works out both of its arms.

        `ascendc` is mended in 0.1.4.post1364; where the version is not known, the finding is a warning there.
    """,
    evidence="Both back ends of tilelang-ascend 0.1.4 generate `row = int32_t condval; if (...`, which GCC refuses.",
    bad=_example("if_then_else"),
    good=_example("Select"),
    subjects=kernels,
    check=check,
)
