from collections.abc import Iterator

from tl_lint.readers.operator_folders.layout import Role
from tl_lint.readers.operator_folders.script import Script, checking_scripts
from tl_lint.readers.operator_folders.verdict import NEAR_SUCCESS, SUCCESS, check_after, printed
from tl_lint.targets.toolchain import ASCEND

from .._rule import Report, Rule, Safety, Severity
from ._edits import Editor
from ._operator import pair
from ._scaffold import fix_of


def check(script: Script) -> Iterator[Report]:
    if script.entry is None or any(SUCCESS.search(text) for _, text in script.strings):
        return
    wanted = "Test Passed!" if script.role is Role.TEST else "Kernel Output Match!"
    final = [(call, literal) for call, literal in printed(script, NEAR_SUCCESS) if not check_after(script, call)]
    if final:
        call, literal = final[-1]
        # "3 of 5 tests passed" is no verdict.
        is_whole_line = call.args == [literal] and NEAR_SUCCESS.fullmatch(str(literal.value).strip())
        fix = (
            fix_of(f"Print `{wanted}`", [Editor(script).reword(literal, NEAR_SUCCESS, wanted)])
            if is_whole_line
            else None
        )
        yield Report(script.at(call), f"CI does not take this line for success. Print `{wanted}`.", fix)
    else:
        yield Report(
            script.entry_place, f"No success line is printed. Print `{wanted}` after the last check has passed."
        )


BAD, GOOD = pair("test_relu.py", 'print("Test Passed!")', 'print("ALL TESTS PASSED")')

RULE = Rule(
    code="TL718",
    name="missing-success-line",
    severity=Severity.WARNING,
    summary="The script never prints a line that CI takes for success",
    reason="""
    tilelang-ascend's `examples/bench_test.sh` passes a script only if its output holds `Test Passed!` or `Kernel
    Output Match`, in any case. `ALL TESTS PASSED`, which the official test skeleton prints, is neither. The fix
    rewords such a line.
    """,
    bad=BAD,
    good=GOOD,
    subjects=checking_scripts,
    holds_for=ASCEND,
    check=check,
    fix=Safety.SAFE,
)
