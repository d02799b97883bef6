from collections.abc import Iterator

from tl_lint.readers.operator_folders.script import Script, merged_examples
from tl_lint.readers.torch.comparisons import CLOSENESS_ASSERTIONS
from tl_lint.targets.toolchain import ASCEND

from .._rule import Report, Rule, Severity
from ._operator import pair


def check(script: Script) -> Iterator[Report]:
    for call in script.calls_to(*CLOSENESS_ASSERTIONS):
        is_carried_over = script.function_of(call) not in (None, script.entry)
        message = (
            f"`{script.called(call)}` is not the two-gate check. Assert the matched ratio and the largest error inline."
        )
        yield Report(script.at(call), message, severity=Severity.ADVICE if is_carried_over else None)


BAD, GOOD = pair(
    "example_relu.py",
    "assert (error <= 2**-16 + 2**-10 * ref.abs()).float().mean() >= 0.99 and error.max() <= 0.01",
    "torch.testing.assert_close(y, ref, rtol=1e-2, atol=1e-2)",
)

RULE = Rule(
    code="TL742",
    name="assert-close-in-example",
    severity=Severity.WARNING,
    summary="A merged example uses `assert_close` in place of the two-gate check",
    reason="""
    The example must pass and fail as its test does: enough elements within `atol + rtol * |golden|`, and the
    largest error under a limit, with the test's own numbers. Inside a checker function carried over from the test,
    `assert_close` is advice.
    """,
    bad=BAD,
    good=GOOD,
    subjects=merged_examples,
    holds_for=ASCEND,
    check=check,
)
