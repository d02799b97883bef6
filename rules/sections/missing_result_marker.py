from collections.abc import Iterator

from tl_lint.readers.operator_folders.script import LEVELS, Script, operator_tests
from tl_lint.targets.toolchain import ASCEND

from .._rule import Report, Rule, Severity
from ._operator import pair


def check(script: Script) -> Iterator[Report]:
    for levels, prefix, other in ((LEVELS[:2], "PRECISION", "FAIL"), (LEVELS[2:], "BOUNDARY", "WARN")):
        written = [script.levels[level][0] for level in levels if not script.is_stub(level)]
        if written and not script.mentions(prefix) and not script.calls_neighbour(*written):
            message = (
                f"`{written[0].name}` prints no marker. Print `[{prefix}_PASS]` or `[{prefix}_{other}]` for each case."
            )
            yield Report(script.at(written[0]), message)


BAD, GOOD = pair(
    "test_relu.py",
    'print("[PRECISION_PASS]" if passed else "[PRECISION_FAIL]", rows, dtype)',
    'print("ok" if passed else "wrong", rows, dtype)',
)

RULE = Rule(
    code="TL717",
    name="missing-result-marker",
    severity=Severity.WARNING,
    summary="Cases do not print the standard markers",
    reason="""
    Tools read a test's output by its markers. Each L0 and L1 case prints `[PRECISION_PASS]` or `[PRECISION_FAIL]`.
    Each L2 and Boundary case prints `[BOUNDARY_PASS]` or `[BOUNDARY_WARN]`. A marker may be assembled by an
    f-string.
    """,
    bad=BAD,
    good=GOOD,
    subjects=operator_tests,
    holds_for=ASCEND,
    check=check,
)
