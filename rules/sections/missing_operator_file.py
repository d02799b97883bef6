from collections.abc import Iterator

from tl_lint.readers.operator_folders.layout import DESIGN_NAME, Role
from tl_lint.readers.operator_folders.script import Script, operator_files
from tl_lint.targets.toolchain import ASCEND

from .._rule import Example, Report, Rule, Severity
from ._operator import DESIGN, OPERATOR, TEST


def check(script: Script) -> Iterator[Report]:
    if not script.document.settings.require_sections:
        return
    if script.layout.test is None:
        message = (
            f"`{Role.TEST.file_name(script.name)}` is missing. Add it beside this file, with a reference and L0 cases."
        )
        yield Report(script.top, message)
    elif not any(entry.lower() == DESIGN_NAME for entry in script.document.entries(script.source.path.parent)):
        message = f"`{script.name}` has no `{DESIGN_NAME}`. Add one with its formula, tiling, test plan and precision."
        yield Report(script.top, message, severity=Severity.ADVICE)


_REQUEST = {"tl-lint.toml": "require-sections = true\n"}
BAD = Example(OPERATOR, "relu.py", _REQUEST, "# relu/ holds relu.py alone")
GOOD = Example(
    OPERATOR,
    "relu.py",
    {**_REQUEST, "test_relu.py": TEST, "design.md": DESIGN},
    "# relu/ holds relu.py, test_relu.py and design.md",
)

RULE = Rule(
    code="TL700",
    name="missing-operator-file",
    severity=Severity.WARNING,
    summary="With `require-sections`, an operator has no test file or no design document",
    reason="""
    An operator's folder holds `{op}.py`, `test_{op}.py` and `design.md`. A kernel with no test beside it is outside
    that layout, so a missing file is reported only with `require-sections`. The missing test is a warning, and the
    missing design document is advice.
    """,
    bad=BAD,
    good=GOOD,
    subjects=operator_files,
    holds_for=ASCEND,
    check=check,
)
