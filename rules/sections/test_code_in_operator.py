from collections.abc import Iterator

from tl_lint.readers.operator_folders.layout import Role
from tl_lint.readers.operator_folders.script import Script, operator_files
from tl_lint.readers.torch.comparisons import COMPARERS
from tl_lint.targets.toolchain import ASCEND

from .._rule import Report, Rule, Severity
from ._operator import changed


def check(script: Script) -> Iterator[Report]:
    test_file = Role.TEST.file_name(script.name)
    product = script.reach(*(function for name, function in script.functions.items() if name == script.name))
    for name, function in script.functions.items():
        if function.decorator_list or function in product or function not in script.module.body:
            continue
        if name.startswith("test_"):
            yield Report(script.at(function), f"`{name}` is a test. Move it to `{test_file}`.")
        elif name in script.references:
            yield Report(script.at(function), f"`{name}` is a reference implementation. Move it to `{test_file}`.")
    for call in script.calls_to(*COMPARERS, "parse_args"):
        if script.runs_on_import(call):
            message = f"`{script.called(call)}` runs whenever the operator is imported. Move it to `{test_file}`."
            yield Report(script.at(call), message)


_REFERENCE_CODE = "\n\ndef golden_relu(x):\n    return x.clamp(min=0)\n"
BAD = changed("relu.py", new=_REFERENCE_CODE, shown=f"# relu.py{_REFERENCE_CODE}")
GOOD = changed("relu.py", shown=f"# test_relu.py{_REFERENCE_CODE}")

RULE = Rule(
    code="TL702",
    name="test-code-in-operator",
    severity=Severity.WARNING,
    summary="The operator file holds a reference or a test",
    reason="""
    `{op}.py` holds kernels and their wrappers alone. The reference and the checks belong in `test_{op}.py`, so that
    importing the operator runs nothing and a change to the kernel cannot change what it is compared with.
    """,
    bad=BAD,
    good=GOOD,
    subjects=operator_files,
    holds_for=ASCEND,
    check=check,
)
