from collections.abc import Iterator

from tl_lint.readers.operator_folders.outline import callee
from tl_lint.readers.operator_folders.script import Script, checking_scripts
from tl_lint.targets.toolchain import ASCEND

from .._rule import Report, Rule, Safety, Severity
from ._operator import pair
from ._scaffold import call_in_entry, fix_of


def check(script: Script) -> Iterator[Report]:
    if script.random_draws and not script.is_seeded:
        draw = script.random_draws[0]
        is_torch = not any(
            script.qualified(call.func).startswith(("numpy.", "random.")) for call in script.random_draws
        )
        fix = (
            fix_of("Seed torch", call_in_entry(script, "torch", "manual_seed(0)"), Safety.UNSAFE) if is_torch else None
        )
        remedy = "Call `torch.manual_seed(0)`" if is_torch else "Seed its generator"
        yield Report(
            script.at(draw), f"`{callee(draw)}` gives other inputs on every run. {remedy} before the first case.", fix
        )


BAD, GOOD = pair(
    "test_relu.py", "    tilelang.disable_cache()\n    torch.manual_seed(0)", "    tilelang.disable_cache()"
)

RULE = Rule(
    code="TL721",
    name="missing-seed",
    severity=Severity.WARNING,
    summary="Random inputs have no fixed seed",
    reason="""
    Without a seed, a precision failure cannot be reproduced. Seeding torch, NumPy or a generator anywhere in the
    file counts. The fix is unsafe because it changes the inputs.
    """,
    bad=BAD,
    good=GOOD,
    subjects=checking_scripts,
    holds_for=ASCEND,
    check=check,
    fix=Safety.UNSAFE,
)
