from collections.abc import Iterator

from tl_lint.readers.operator_folders.layout import Role
from tl_lint.readers.operator_folders.script import PRECISION_HELPERS, Script, scripts
from tl_lint.targets.toolchain import ASCEND

from .._rule import Report, Rule, Severity
from ._operator import pair


def check(script: Script) -> Iterator[Report]:
    if script.role is Role.OPERATOR and not script.defines(script.name):
        yield Report(script.top, f"Nothing here is named `{script.name}`. Give the entry point the file's name.")
    if script.role is Role.TEST:
        expected = [f"golden_{script.name}"] if script.references else []
        expected += PRECISION_HELPERS if script.compares(script.module) else ()
        missing = [f"`{name}`" for name in expected if not script.defines(name) and not script.calls_to(name)]
        if missing:
            yield Report(script.top, f"The test has no {', '.join(missing)}. Give those parts the standard names.")


BAD, GOOD = pair("relu.py", "def relu(rows, dtype):", "def build_kernel(rows, dtype):")

RULE = Rule(
    code="TL704",
    name="unconventional-name",
    severity=Severity.ADVICE,
    summary="The entry point, reference or precision helpers have other names than the guide's",
    reason="""
    With the guide's names, a reader finds the same things in every operator: `{op}` in `{op}.py`, and
    `golden_{op}`, `get_precision` and `check_precision` in `test_{op}.py`.
    """,
    bad=BAD,
    good=GOOD,
    subjects=scripts,
    holds_for=ASCEND,
    check=check,
)
