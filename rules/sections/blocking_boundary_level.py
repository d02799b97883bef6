from collections.abc import Iterator

from tl_lint.readers.operator_folders.script import LEVELS, Script, operator_tests
from tl_lint.readers.operator_folders.verdict import failing_statements
from tl_lint.targets.toolchain import ASCEND

from .._rule import Report, Rule, Severity
from ._operator import changed


def check(script: Script) -> Iterator[Report]:
    for function in script.level_functions(LEVELS[2:]):
        for statement in failing_statements(script, function):
            message = f"`{function.name}` can fail the run. Print `[BOUNDARY_WARN]` and go on."
            yield Report(script.at(statement), message)


_STUB = 'print("[BOUNDARY] no cases yet")'
BAD = changed("test_relu.py", _STUB, 'assert run_case(16, "float16"), "[BOUNDARY_WARN]"')
GOOD = changed("test_relu.py", _STUB, 'print("[BOUNDARY_PASS]" if run_case(16, "float16") else "[BOUNDARY_WARN]")')

RULE = Rule(
    code="TL720",
    name="blocking-boundary-level",
    severity=Severity.ADVICE,
    summary="An L2 or Boundary case can fail the run",
    reason="""
    L0 and L1 alone decide the exit status. L2 and Boundary report `[BOUNDARY_WARN]` and go on. This is advice
    because many tests assert in every level, so that pytest can run them too.
    """,
    bad=BAD,
    good=GOOD,
    subjects=operator_tests,
    holds_for=ASCEND,
    check=check,
)
