from collections.abc import Iterator

from tl_lint.targets.hardware import Core
from tl_lint.targets.operations import OpKind
from tl_lint.targets.pass_configs import AUTO_SYNC
from tl_lint.targets.toolchain import FORK_AND_950

from .._kernels import Kernel, kernels
from .._rule import Report, Rule, Severity
from ._support import configured

_BODY = """
    tile = T.alloc_ub((32, 128), "float32")
    with T.Scope("{name}"):
        T.copy(X[vid * 32, 0], tile)
        T.copy(tile, Y[vid * 32, 0])
"""
_CONFIGS = f'{{"{AUTO_SYNC}": True}}'
_SCOPE_NAMES = {Core.CUBE: "C", Core.VECTOR: "V"}


def check(kernel: Kernel) -> Iterator[Report]:
    reported = set()
    for op in kernel.ops if kernel.sections else ():
        section = op.context.section
        if (
            not section
            or section.name not in ("C", "V", "Cube", "Vector")
            or op.core is None
            or op.core is section.core
        ):
            continue
        # An element that is only read may feed an unused name, which the compiler removes.
        if op.kind is not OpKind.LOAD and section not in reported:
            reported.add(section)
            what = "This element store" if op.kind is OpKind.STORE else f"This `T.{op.name}`"
            here, there = f'T.Scope("{section.name}")', f'T.Scope("{_SCOPE_NAMES[op.core]}")'
            if kernel.toolchain.is_950:
                here, there = f"T.{section.name}()", f"T.{op.core.value}()"
            yield Report(
                op.site,
                f"{what} needs the {op.core.value} core but is inside `{here}`. Move it into a `{there}`.",
                related=((section.call.site, "the scope"),),
            )


RULE = Rule(
    code="TL602",
    name="wrong-core",
    severity=Severity.ERROR,
    summary="An operation is inside the scope of a core that cannot do it",
    reason="""
        The Cube core owns `gemm_v0`, `mma` and the copies that touch L1 or L0. The Vector cores own `T.tile.*`,
        reductions, and UB copies and elements. The first misplaced operation of each scope is reported. The 950
        dialect's scopes are `T.Cube()` and `T.Vector()`.
    """,
    evidence="""
        0.1.4 lowers a misplaced operation without a word, into the other core's section of the generated source. With
        `TL_ASCEND_AUTO_CV_COMBINE` on, it ends up under both cores' guards, and no core runs it.
    """,
    bad=configured(_BODY.format(name="C"), _CONFIGS)._replace(excerpt=_BODY.format(name="C")),
    good=configured(_BODY.format(name="V"), _CONFIGS)._replace(excerpt=_BODY.format(name="V")),
    subjects=kernels,
    holds_for=FORK_AND_950,
    check=check,
)
