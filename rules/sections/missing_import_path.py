import ast
from collections.abc import Iterator

from tl_lint.readers.operator_folders.script import Script, operator_tests
from tl_lint.targets.toolchain import ASCEND

from .._rule import Report, Rule, Safety, Severity
from ._operator import pair
from ._scaffold import add_import_path


def check(script: Script) -> Iterator[Report]:
    if script.refers_to("sys.path"):
        return
    for statement in script.imports_of(script.name)[:1]:
        if isinstance(statement, ast.Import) or (statement.module == script.name and not statement.level):
            message = f"`{script.name}` is found only when this folder is on `sys.path`. Add it before the import."
            yield Report(script.at(statement), message, add_import_path(script, statement))


BAD, GOOD = pair(
    "test_relu.py",
    "sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)))\nfrom relu import relu",
    "from relu import relu",
)

RULE = Rule(
    code="TL711",
    name="missing-import-path",
    severity=Severity.ADVICE,
    summary="The test does not add its folder to `sys.path`",
    reason="""
    Run as a script, a test finds the operator beside it. Run through `runpy`, or by pytest with
    `--import-mode=importlib`, it does so only if it adds its own folder to `sys.path`.
    """,
    bad=BAD,
    good=GOOD,
    subjects=operator_tests,
    holds_for=ASCEND,
    check=check,
    fix=Safety.SAFE,
)
