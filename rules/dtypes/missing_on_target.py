from collections.abc import Iterator

from tl_lint.targets.toolchain import BackEnd

from .._examples import AUTOMATIC
from .._kernels import Kernel, in_kernel, is_compiled, kernels
from .._rule import Example, Report, Rule, Severity


def check(kernel: Kernel) -> Iterator[Report]:
    candidates = kernel.toolchain.back_ends
    if candidates == (BackEnd.ASCENDC,):
        advice = 'exists only on `pto`. Pass `target="pto"`, or broadcast and then multiply.'
    elif kernel.toolchain.platform == "A5":
        advice = "does not exist on `pto`, the only back end for A5. Build it from other operations."
    else:
        advice = 'does not exist on `pto`. Pass `target="ascendc"`, or use other operations.'
    for op in kernel.ops:
        if set(op.spec.back_ends).isdisjoint(candidates) and is_compiled(kernel, op.context):
            yield Report(op.site, f"`T.{op.name}` {advice}")


def _example(target: str) -> Example:
    body = f"""
        # compiled with target="{target}"
        x_ub = T.alloc_ub((64, 128), "float32")
        y_ub = T.alloc_ub((64, 128), "float32")
        T.copy(X, x_ub)
        T.tile.sin(y_ub, x_ub)
        T.copy(y_ub, Y)
    """
    return in_kernel(body, options=f'out_idx=[-1], target="{target}", pass_configs={AUTOMATIC}')


RULE = Rule(
    code="TL322",
    name="missing-on-target",
    severity=Severity.ERROR,
    summary="The kernel's back end has no code for an operation",
    reason="""
        `pto`, and therefore A5, lacks `sin`, `cos`, the whole and block reductions, `T.shmem_*` and most `_experiment`
        operations. `ascendc` lacks `row_expand_mul`.
    """,
    evidence="Code generation in tilelang-ascend 0.1.4 stops at the call (`src/target/codegen_ascend*.cc`).",
    bad=_example("pto"),
    good=_example("ascendc"),
    subjects=kernels,
    check=check,
)
