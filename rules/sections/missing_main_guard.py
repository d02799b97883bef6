from collections.abc import Iterator

from tl_lint.readers.operator_folders.layout import Role
from tl_lint.readers.operator_folders.script import Script, checking_scripts
from tl_lint.targets.toolchain import ASCEND

from .._rule import Report, Rule, Safety, Severity
from ._operator import pair
from ._scaffold import add_entry_point


def check(script: Script) -> Iterator[Report]:
    if script.guard is None:
        remedy = "Call `main()`, with `--level`, under one" if script.role is Role.TEST else "Run the cases under one"
        message = f'There is no `if __name__ == "__main__":` guard. {remedy}.'
        yield Report(script.entry_place, message, add_entry_point(script))


BAD, GOOD = pair("test_relu.py", 'if __name__ == "__main__":\n    main()', "main()")

RULE = Rule(
    code="TL715",
    name="missing-main-guard",
    severity=Severity.WARNING,
    summary="A test or merged example has no `__main__` guard",
    reason="""
    Both files are run as scripts, and must run nothing when imported. Without the guard, either importing them runs
    the cases or running them does nothing and exits 0. The fix calls an existing `main()`, or writes one for a test
    that has its four levels.
    """,
    bad=BAD,
    good=GOOD,
    subjects=checking_scripts,
    holds_for=ASCEND,
    check=check,
    fix=Safety.SAFE,
)
