from collections.abc import Iterator

from tl_lint.readers.operator_folders.script import Script, scripts
from tl_lint.readers.operator_folders.verdict import SUCCESS, check_after, printed
from tl_lint.targets.toolchain import ASCEND

from .._rule import Report, Rule, Safety, Severity
from ._edits import Editor
from ._operator import pair
from ._scaffold import fix_of


def check(script: Script) -> Iterator[Report]:
    lines = [(call, literal, check_after(script, call)) for call, literal in printed(script, SUCCESS)]
    final = [literal for _, literal, later in lines if later is None]
    for call, literal, later in lines:
        if later:
            fix = fix_of("Print `Test pass!`", [Editor(script).reword(literal, SUCCESS, "Test pass!")])
            message = (
                f"CI passes the script once this is printed, but line {later.lineno} can still fail. "
                "Print `Test pass!` here, and the success line after the last check."
            )
            related = ((script.at(later), "runs afterwards"),)
            yield Report(script.at(call), message, fix if final and literal not in final else None, related)


BAD, GOOD = pair(
    "example_relu.py",
    '        print("Test pass!")\n    print("Kernel Output Match!")',
    '        print("Test passed!")\n    print("Kernel Output Match!")',
)

RULE = Rule(
    code="TL733",
    name="early-success-line",
    severity=Severity.WARNING,
    summary="The success line is printed before the last check",
    reason="""
    tilelang-ascend's `examples/bench_test.sh` passes a script whose output holds `Test Passed!` or `Kernel Output
    Match`, whatever its exit status. Printed after the first case, the line hides a failure in every later one.
    Print `Test pass!` for a case, and the success line once, at the end.

    The fix rewords the line, if the script has a final one too.
    """,
    bad=BAD,
    good=GOOD,
    subjects=scripts,
    holds_for=ASCEND,
    check=check,
    fix=Safety.SAFE,
)
