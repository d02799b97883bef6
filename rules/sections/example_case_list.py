import ast
from collections.abc import Iterator

from tl_lint.readers.operator_folders.script import Script, merged_examples
from tl_lint.targets.toolchain import ASCEND

from .._rule import Report, Rule, Severity
from ._operator import pair


def check(script: Script) -> Iterator[Report]:
    if script.entry is None:
        return
    if not script.loops_over_cases:
        yield Report(
            script.entry_place, "No loop runs the cases. List an L0 and an L1 case in `test_configs`, and loop over it."
        )
        return
    lists = script.case_lists
    if not lists:
        yield Report(
            script.entry_place,
            "There is no `test_configs`. Give the list of cases that name.",
            severity=Severity.ADVICE,
        )
    for statement, cases in lists:
        if isinstance(cases, ast.List | ast.Tuple) and len(cases.elts) > 2:
            message = f"`test_configs` has {len(cases.elts)} cases. Keep one L0 case and one L1 case."
            yield Report(script.at(statement), message, severity=Severity.ADVICE)


BAD, GOOD = pair(
    "example_relu.py",
    '    test_configs = [(64, "L0"), (4096, "L1")]\n    for rows, level in test_configs:',
    '    rows, level = 64, "L0"\n    if rows:',
)

RULE = Rule(
    code="TL743",
    name="example-case-list",
    severity=Severity.WARNING,
    summary="A merged example does not loop over `test_configs`",
    reason="""
    A merged example runs its cases from one list, `test_configs`, in one loop. A missing loop is a warning. Another
    name for the list, or more than two cases (one for L0 and one for L1), is advice.
    """,
    bad=BAD,
    good=GOOD,
    subjects=merged_examples,
    holds_for=ASCEND,
    check=check,
)
