import re
from collections.abc import Iterator

from tl_lint.readers.operator_folders.script import Script, operator_tests
from tl_lint.targets.toolchain import ASCEND

from .._rule import Report, Rule, Severity
from ._operator import pair


def check(script: Script) -> Iterator[Report]:
    is_tagged = any(re.match(r"D-[A-Z]+-", text) for _, text in script.strings)
    if not script.is_stub("l1") and not is_tagged:
        message = "No case has a coverage tag. Tag the cases (`D-SHAPE-ALIGNED`, ...) or fill in `COVERAGE_MANIFEST`."
        yield Report(script.at(script.levels["l1"][0]), message)


BAD, GOOD = pair("test_relu.py", 'COVERAGE_MANIFEST = {"D-SHAPE-ALIGNED": 2}', "COVERAGE_MANIFEST = {}")

RULE = Rule(
    code="TL724",
    name="missing-coverage-tags",
    severity=Severity.ADVICE,
    summary="An expanded test does not say what its cases cover",
    reason="""
    Once L1 has cases, upstream's coverage check reads tags such as `D-SHAPE-TAIL-1` and `D-DTYPE-bf16` from the
    cases or from a `COVERAGE_MANIFEST` dict.
    """,
    bad=BAD,
    good=GOOD,
    subjects=operator_tests,
    holds_for=ASCEND,
    check=check,
)
