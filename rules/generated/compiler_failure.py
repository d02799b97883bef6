from collections.abc import Iterator

from tl_lint.readers.cpp.generated import lowerings
from tl_lint.readers.cpp.generated.model import Lowering
from tl_lint.targets.toolchain import DEFAULT_TARGET, FORK_AND_950

from .._examples import in_kernel
from .._kernels import report_on
from .._rule import Report, Rule, Severity


def check(lowering: Lowering) -> Iterator[Report]:
    if failure := lowering.failure:
        ending = f"crashed ({failure.signal}) on" if failure.signal else "exited on"
        target = lowering.kernel.toolchain.target or DEFAULT_TARGET
        reason = f": {failure.last_words}" if failure.last_words else ""
        message = (
            f"The compiler {ending if failure.ended_process else 'rejects'} this kernel for "
            f"`{target}`{{arguments}}{reason}."
        )
        yield report_on(lowering.kernel, lowering.place, message)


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
    holds_for=FORK_AND_950,
)
