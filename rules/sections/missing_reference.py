from collections.abc import Iterator

from tl_lint.readers.operator_folders.outline import callee
from tl_lint.readers.operator_folders.script import Script, checking_scripts
from tl_lint.readers.torch.references import names_a_reference
from tl_lint.targets.toolchain import ASCEND

from .._rule import Report, Rule, Severity
from ._operator import pair


def check(script: Script) -> Iterator[Report]:
    if not script.references and "*" not in script.imports:
        uses = [call for call in script.calls if names_a_reference(callee(call))]
        message = f"There is no reference function. Add `golden_{script.name}`, which computes the result on the CPU."
        yield Report(script.at(uses[0]) if uses else script.top, message)


BAD, GOOD = pair("test_relu.py", "def golden_relu(x):\n    return torch.relu(x)", "# golden_relu is missing")

RULE = Rule(
    code="TL712",
    name="missing-reference",
    severity=Severity.WARNING,
    summary="A test or merged example has no reference function",
    reason="""
    The expected result comes from a function of its own, `golden_{op}`, so that every level and the merged example
    share one definition. Any function counts if it launches nothing and a kernel's result is compared with what it
    returns. Where that cannot be seen, its name or that of the variable that takes its result must say golden,
    reference or expected.
    """,
    bad=BAD,
    good=GOOD,
    subjects=checking_scripts,
    holds_for=ASCEND,
    check=check,
)
