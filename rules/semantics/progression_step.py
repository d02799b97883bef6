from collections.abc import Iterator

from tl_lint.analysis.operands import named
from tl_lint.targets.toolchain import FORK_ON_PTO

from .._examples import AUTOMATIC
from .._kernels import Kernel, in_kernel, kernels
from .._rule import Example, Report, Rule, Severity


def check(kernel: Kernel) -> Iterator[Report]:
    for op in named(kernel, "arith_progression"):
        step = op.arguments.get("diff_value")
        if not isinstance(step, (int, float)):
            continue
        used = -1 if isinstance(step, int) and step < 0 else 1
        if step != used:
            yield Report(
                op.site_of("diff_value"),
                f"On `pto`, `T.tile.arith_progression` counts in steps of {used}, not {step}. Count from 0 in steps "
                "of 1, then scale with `T.tile.mul` and shift with `T.tile.add`.",
            )


def _example(lines: str) -> Example:
    body = f'ramp = T.alloc_ub((128,), "float32")\n{lines}\nT.copy(ramp, Y[vid, :])'
    options = f'out_idx=[-1], target="pto", pass_configs={AUTOMATIC}'
    return in_kernel(body, parameters='Y: T.Tensor((2, 128), "float32")', options=options)


RULE = Rule(
    code="TL517",
    name="progression-step-ignored",
    severity=Severity.ERROR,
    summary="On `pto`, `arith_progression` is given a step other than 1",
    reason="`pto` uses an instruction that counts by one. It counts down only if the step is a negative integer.",
    evidence="""
        For a step of 2.0, tilelang-ascend 0.1.4 generates `TCI` with the first value alone (`ArithProgressionCodegen`
        in `src/target/codegen_ascend_pto.cc`). Upstream's issue 1691 reports the wrong values.
    """,
    bad=_example("T.tile.arith_progression(ramp, 0.0, 2.0, 128)"),
    good=_example("T.tile.arith_progression(ramp, 0.0, 1.0, 128)\nT.tile.mul(ramp, ramp, 2.0)"),
    subjects=kernels,
    holds_for=FORK_ON_PTO,
    check=check,
)
