from collections.abc import Iterator

from tl_lint.readers.operator_folders.script import Script, merged_examples
from tl_lint.targets.toolchain import ASCEND

from .._rule import Report, Rule, Severity
from ._operator import pair


def check(script: Script) -> Iterator[Report]:
    entries = script.document.entries(script.source.path.parent)
    siblings = {entry.removesuffix(".py") for entry in entries if entry.endswith(".py")}
    for statement in script.imports_of(*siblings):
        yield Report(script.at(statement), "This file is submitted without its neighbours. Copy in what it imports.")
    for call in script.calls:
        if script.qualified(call.func).startswith("sys.path."):
            yield Report(
                script.at(call), "A merged example imports nothing from its folder. Remove this `sys.path` change."
            )


BAD, GOOD = pair(
    "example_relu.py", "def golden_relu(x):\n    return torch.relu(x)", "from test_relu import golden_relu"
)

RULE = Rule(
    code="TL740",
    name="example-imports-sibling",
    severity=Severity.WARNING,
    summary="A merged example imports from its folder",
    reason="""
    A merged example is submitted alone, so it holds its own copy of the kernel and the reference. `tl-lint merge`
    writes one.
    """,
    bad=BAD,
    good=GOOD,
    subjects=merged_examples,
    holds_for=ASCEND,
    check=check,
)
