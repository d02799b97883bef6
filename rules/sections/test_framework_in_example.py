from collections.abc import Iterator

from tl_lint.readers.operator_folders.script import PRECISION_HELPERS, TEST_TABLE, Script, merged_examples
from tl_lint.targets.toolchain import ASCEND

from .._rule import Report, Rule, Severity
from ._operator import pair


def check(script: Script) -> Iterator[Report]:
    helpers = [script.functions[name] for name in PRECISION_HELPERS if name in script.functions]
    for function in script.level_functions():
        yield Report(
            script.at(function), f"`{function.name}` belongs to the layered test. Run its case from `test_configs`."
        )
    for function in helpers:
        yield Report(script.at(function), f"`{function.name}` belongs to the layered test. Write the check inline.")
    for name, value in script.variables.items():
        if TEST_TABLE.fullmatch(name):
            yield Report(script.at(script.statement_of(value)), f"`{name}` belongs to the layered test. Remove it.")
    for call in script.level_options:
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
    holds_for=ASCEND,
    check=check,
)
