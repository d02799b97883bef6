from collections.abc import Iterator
from typing import TYPE_CHECKING

from tl_lint.base.findings import Report, Severity
from tl_lint.readers.cpp.generated import lowerings

from .._examples import in_kernel
from .._reports import report_on
from .._rule import Rule

if TYPE_CHECKING:
    from tl_lint.readers.cpp.generated.model import Lowering


def check(lowering: "Lowering") -> Iterator[Report]:
    if lowering.failure:
        yield report_on(lowering.kernel, lowering.place, f"The compiler {lowering.failure}.")


_BODY = """
    x = T.alloc_ub((128,), "float32")
    T.copy(X[0, 0], x)
    {}
    T.copy(x, Y[0, 0])
"""

RULE = Rule(
    code="TL807",
    name="compiler-failure",
    severity=Severity.ERROR,
    summary="The compiler rejects a kernel or crashes on it (`--lower` only)",
    reason="""
        `tl-lint check --lower` hands each specialisation to tilelang in a process of its own. An error or a crash
        there is reported with the compiler's last words, at the line that it names or else at the kernel, and the
        other kernels are still checked.
    """,
    evidence="The failure is that of the installed compiler, on the kernel itself.",
    bad=in_kernel(_BODY.format("for i in T.Parallel(128):\n        x[i] = T.exp(x[i] - 1.0)")),
    good=in_kernel(_BODY.format("T.tile.add(x, x, -1.0)\n    T.tile.exp(x, x)")),
    subjects=lowerings,
    check=check,
)
