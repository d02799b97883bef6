from collections.abc import Iterator

from tl_lint.readers.cpp.generated import lowerings
from tl_lint.readers.cpp.generated.model import Lowering
from tl_lint.targets.toolchain import FORK_AND_950

from .._kernels import report_on
from .._rule import Example, Report, Rule, Severity


def check(lowering: Lowering) -> Iterator[Report]:
    if lowering.obstacle:
        name = lowering.kernel.name
        message = f"`{name}` was not lowered{{arguments}}, so its generated source is unchecked: {lowering.obstacle}."
        yield report_on(lowering.kernel, lowering.place, message)


_FACTORY = """
    import tilelang
    import tilelang.language as T


    @tilelang.jit(out_idx=[0])
    def zeros(width):
        @T.prim_func
        def main(Y: T.Tensor((width,), "float32")):
            with T.Kernel(1, is_npu=True) as (cid, vid), T.Scope("V"):
                y = T.alloc_ub((width,), "float32")
                T.tile.fill(y, 0.0)
                T.barrier_all()
                T.copy(y, Y)

        return main


    {}
"""
_BAD, _GOOD = "kernel = zeros(int(input()))", "kernel = zeros(1024)"

RULE = Rule(
    code="TL808",
    name="kernel-not-lowered",
    severity=Severity.WARNING,
    summary="A kernel could not be handed to the compiler (`--lower` only)",
    reason="""
        To lower a kernel, tl-lint imports what its factory needs and calls it with the arguments that it has seen. A
        kernel is reported, rather than passed for clean, when no call gives those arguments, the factory is not a
        top-level function, the file fails on import, or the time limit runs out. A call with literal sizes, in the
        file or in its `test_*.py`, is usually all that is missing.
    """,
    bad=Example(_FACTORY.format(_BAD), excerpt=_BAD),
    good=Example(_FACTORY.format(_GOOD), excerpt=_GOOD),
    subjects=lowerings,
    check=check,
    holds_for=FORK_AND_950,
)
