import ast
from collections.abc import Iterator

from tl_lint.readers.operator_folders.layout import Role
from tl_lint.readers.operator_folders.outline import callee
from tl_lint.readers.operator_folders.script import PRECISION_HELPERS, Script, checking_scripts
from tl_lint.targets.toolchain import ASCEND

from .._rule import Report, Rule, Severity
from ._operator import pair


def check(script: Script) -> Iterator[Report]:
    if "*" in script.imports:
        return
    helpers = (call for call in script.calls_to(*PRECISION_HELPERS) if isinstance(call.func, ast.Name))
    undefined = {callee(call): call for call in reversed([*helpers]) if not script.binds(callee(call))}
    for name, call in undefined.items():
        yield Report(script.at(call), f"`{name}` is called but missing. Define it in this file.")
    if not undefined and not script.compares(script.module):
        remedy = "Add `get_precision` and `check_precision`" if script.role is Role.TEST else "Add the two-gate check"
        yield Report(script.entry_place, f"No result is compared with the reference. {remedy}.")


BAD, GOOD = pair(
    "example_relu.py",
    "assert (error <= 2**-16 + 2**-10 * ref.abs()).float().mean() >= 0.99 and error.max() <= 0.01",
    "print(error.max())",
)

RULE = Rule(
    code="TL713",
    name="missing-precision-check",
    severity=Severity.WARNING,
    summary="A test or merged example never compares results, or lacks its precision helpers",
    reason="""
    A case passes on two gates: enough elements lie within `atol + rtol * |golden|`, and the largest error is under
    a limit. A test keeps them in `get_precision` and `check_precision`, and a merged example has them inline. Any
    other comparison satisfies this rule.
    """,
    bad=BAD,
    good=GOOD,
    subjects=checking_scripts,
    holds_for=ASCEND,
    check=check,
)
