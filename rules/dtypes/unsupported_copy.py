from collections.abc import Iterator

from tl_lint.analysis.operands import copies, has_no_path
from tl_lint.base.wording import listed
from tl_lint.targets.fork.cube import COPY_TARGETS
from tl_lint.targets.hardware import Memory
from tl_lint.targets.toolchain import FORK_AND_950

from .._kernels import Kernel, in_kernel, kernels
from .._rule import Report, Rule, Severity
from ._reports import described

_ROUTES = {
    (Memory.GM, Memory.GM): "Copy through a UB buffer.",
    (Memory.GM, Memory.L0A): "Copy through an L1 buffer.",
    (Memory.GM, Memory.L0B): "Copy through an L1 buffer.",
    (Memory.UB, Memory.L0A): "Copy through an L1 buffer.",
    (Memory.UB, Memory.L0B): "Copy through an L1 buffer.",
    (Memory.L0C, Memory.L1): "Copy through a GM workspace.",
}
_INTO_L0C = "Only a matrix product writes L0C; for element-wise work, use `T.alloc_ub`."


def check(kernel: Kernel) -> Iterator[Report]:
    for copy in copies(kernel):
        op, source, target = copy
        origin, destination = source.memory, target.memory
        if origin and destination and has_no_path(copy):
            reachable = [memory.label for memory in COPY_TARGETS[origin]]
            general = f"{origin.label} can be copied only to {listed(reachable)}." if reachable else ""
            advice = _INTO_L0C if destination is Memory.L0C else _ROUTES.get((origin, destination), general)
            advice = advice.replace("alloc_ub", "alloc_shared") if kernel.toolchain.is_950 else advice
            advice = advice or f"Only a product reads {origin.label}; copy from where its data came from."
            yield Report(op.site, f"There is no copy from {described(source)} to {described(target)}. {advice}")


RULE = Rule(
    code="TL311",
    name="unsupported-copy",
    severity=Severity.ERROR,
    summary="`T.copy` joins two memories that have no path between them",
    reason="""
        Data moves from GM to UB or L1, from UB to GM, UB or L1, from L1 to L0A or L0B, and from L0C to GM or UB.
        In a vector function of the 950 dialect a copy is a loop over elements, which needs no such path.
    """,
    evidence="""
        `AscendCopy::Lower` in `src/op/ascend.cc`, tilelang-ascend 0.1.4. Other pairs stop the compiler with
        "Unsupported scope", or, when one side is in UB, are emitted as a copy within UB.
    """,
    bad=in_kernel("""
        T.copy(X, Y)
    """),
    good=in_kernel("""
        x_ub = T.alloc_ub((64, 128), "float32")
        T.copy(X, x_ub)
        T.copy(x_ub, Y)
    """),
    subjects=kernels,
    holds_for=FORK_AND_950,
    check=check,
)
