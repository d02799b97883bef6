from collections.abc import Iterator

from tl_lint.readers.operator_folders.layout import Role
from tl_lint.readers.operator_folders.script import Script, operator_files
from tl_lint.targets.toolchain import ASCEND

from .._rule import Report, Rule, Severity
from ._operator import changed


def check(script: Script) -> Iterator[Report]:
    if script.guard:
        message = f"The operator file runs as a script. Move this block to `{Role.TEST.file_name(script.name)}`."
        yield Report(script.at(script.guard), message)


BAD = changed("relu.py", new='\n\nif __name__ == "__main__":\n    relu(64, "float16")\n')
GOOD = changed("relu.py", shown="# relu.py ends with its kernel")

RULE = Rule(
    code="TL703",
    name="main-block-in-operator",
    severity=Severity.ADVICE,
    summary="The operator file has a `__main__` block",
    reason="""
    The guide wants no `__main__` block in `{op}.py`. This is advice because tilelang-ascend's CI runs each script
    of an example folder and looks for a success line, so many authors keep a smoke test there on purpose.
    """,
    bad=BAD,
    good=GOOD,
    subjects=operator_files,
    holds_for=ASCEND,
    check=check,
)
