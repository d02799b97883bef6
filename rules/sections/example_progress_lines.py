from collections.abc import Iterator

from tl_lint.readers.operator_folders.script import Script, merged_examples
from tl_lint.targets.toolchain import ASCEND

from .._rule import Report, Rule, Severity
from ._operator import pair


def check(script: Script) -> Iterator[Report]:
    missing = [f"`{line}`" for line in ("Testing", "Init successful!", "Test pass!") if not script.mentions(line)]
    if script.entry and missing:
        yield Report(
            script.entry_place, f"A log cannot show where a run stopped. Print {', '.join(missing)} for each case."
        )


BAD, GOOD = pair("example_relu.py", 'print("Init successful!")', 'print("built")')

RULE = Rule(
    code="TL744",
    name="example-progress-lines",
    severity=Severity.ADVICE,
    summary="A merged example does not print the usual progress lines",
    reason="""
    For each case, upstream's examples print `Testing {op} ...`, then `Init successful!` once the kernel is built,
    then `Test pass!`. A log then shows where a run stopped.
    """,
    bad=BAD,
    good=GOOD,
    subjects=merged_examples,
    holds_for=ASCEND,
    check=check,
)
