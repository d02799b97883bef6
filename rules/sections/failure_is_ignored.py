from collections.abc import Iterator

from tl_lint.readers.operator_folders.outline import callee
from tl_lint.readers.operator_folders.script import Script, checking_scripts
from tl_lint.readers.operator_folders.verdict import dropped_verdicts
from tl_lint.targets.toolchain import ASCEND

from .._rule import Report, Rule, Severity
from ._operator import pair


def check(script: Script) -> Iterator[Report]:
    dropped = dropped_verdicts(script)
    for call in dropped:
        yield Report(
            script.at(call), f"The verdict of `{callee(call)}` is dropped. Exit with status 1 when it is false."
        )
    is_decided_elsewhere = script.finds_tests_by_name or script.calls_neighbour(*script.run)
    if (
        script.guard
        and not (dropped or is_decided_elsewhere)
        and script.compares(*script.run)
        and not script.can_fail(*script.run)
    ):
        yield Report(
            script.entry_place, "The script exits with status 0 even if a case fails. Call `sys.exit(1)` then."
        )


BAD, GOOD = pair("test_relu.py", "ok &= test_relu_l1()", "test_relu_l1()")

RULE = Rule(
    code="TL719",
    name="failure-is-ignored",
    severity=Severity.WARNING,
    summary="A failed case does not change the exit status",
    reason="""
    A failed L0 or L1 case must end the script with status 1, and without its success line. A level that returns its
    verdict has to have it read, and some `assert`, `raise` or `sys.exit` has to act on it.
    """,
    bad=BAD,
    good=GOOD,
    subjects=checking_scripts,
    holds_for=ASCEND,
    check=check,
)
