from __future__ import annotations

import re
from collections.abc import Iterator

from tl_lint.findings import Severity
from tl_lint.rule import Report, Rule
from tl_lint.sections.outline import constant
from tl_lint.sections.script import (
    Script,
    merged_examples,
)

from ._operator import pair


def check(script: Script) -> Iterator[Report]:
    levels = [function for functions in script.levels.values() for function in functions]
    helpers = [script.functions[name] for name in ("check_precision", "get_precision") if name in script.functions]
    for function in levels:
        yield Report(
            script.at(function), f"`{function.name}` belongs to the layered test. Run its case from `test_configs`."
        )
    for function in helpers:
        yield Report(script.at(function), f"`{function.name}` belongs to the layered test. Write the check inline.")
    for name, value in script.variables.items():
        if re.fullmatch(r"COVERAGE_\w+|(?:L[012]|BOUNDARY)_CASES", name):
            yield Report(script.at(script.statement_of(value)), f"`{name}` belongs to the layered test. Remove it.")
    for call in script.calls_to("add_argument"):
        if "--level" in map(constant, call.args):
            yield Report(script.at(call), "`--level` belongs to the layered test. Always run both cases.")


_CASES = '    test_configs = [(64, "L0"), (4096, "L1")]'
BAD, GOOD = pair("example_relu.py", _CASES, '    L1_CASES = [(4096, "L1")]\n    test_configs = [(64, "L0"), *L1_CASES]')

RULE = Rule(
    code="TL741",
    name="test-framework-in-example",
    severity=Severity.WARNING,
    summary="A merged example keeps parts of the layered test",
    reason="""
    A merged example runs two cases in one loop. The levels, `--level`, the case and coverage tables and the
    precision helpers stay in `test_{op}.py`.
    """,
    bad=BAD,
    good=GOOD,
    subjects=merged_examples,
    check=check,
)
