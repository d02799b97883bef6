from collections.abc import Iterator

from tl_lint.readers.operator_folders.script import Script, operator_tests
from tl_lint.targets.toolchain import ASCEND

from .._rule import Report, Rule, Severity
from ._operator import pair


def check(script: Script) -> Iterator[Report]:
    if script.layout.operator is None:
        yield Report(
            script.top, f"There is no `{script.name}.py` beside this test. Keep the kernel there and import it."
        )
        return
    loads = script.calls_to("import_module", "spec_from_file_location", "run_path", "__import__", "importorskip")
    is_named = script.mentions(f"{script.name}.py") or any(script.name in name for name in script.imports.values())
    if not (script.imports_of(script.name, f"example_{script.name}") or loads or is_named):
        yield Report(script.top, f"`{script.name}.py` is never imported. Add `from {script.name} import ...`.")


BAD, GOOD = pair("test_relu.py", "from relu import relu", "# no import of relu.py")

RULE = Rule(
    code="TL710",
    name="operator-not-imported",
    severity=Severity.WARNING,
    summary="The test does not import its operator",
    reason="""
    A test that keeps its own copy of the kernel goes on passing when `{op}.py` breaks. Loading the file by name, as
    `importlib` does, counts as importing it.
    """,
    bad=BAD,
    good=GOOD,
    subjects=operator_tests,
    holds_for=ASCEND,
    check=check,
)
