from collections.abc import Iterator

from tl_lint.readers.tile_api.npu_tests import CheckoutTest, checkout_tests

from .._rule import Report, Rule, Severity
from ._trees import TILE_TEST, pair


def check(file: CheckoutTest) -> Iterator[Report]:
    if tests := file.unguarded:
        subject = f"{len(tests)} tests, from `{tests[0].name}` on, fail" if tests[1:] else f"`{tests[0].name}` fails"
        guard = '@pytest.mark.skipif(not (hasattr(torch, "npu") and torch.npu.is_available()), reason=...)'
        yield Report(file.outline.at(tests[0]), f"{subject} without an NPU. Add `{guard}`.")


_SKIP = '@pytest.mark.skipif(not hasattr(torch, "npu") or not torch.npu.is_available(), reason="needs an NPU")\n'
BAD, GOOD = pair(TILE_TEST, _SKIP + "def test_accumulate():", "def test_accumulate():")

RULE = Rule(
    code="TL954",
    name="npu-test-without-skip",
    severity=Severity.ADVICE,
    summary="A test that needs an NPU does not skip without one",
    reason="""
    On a machine with no NPU such a test fails, and hides the failures that matter. A `skipif` on the test, its
    class or `pytestmark` counts, and so does a skip in a fixture or a `conftest.py`. A file gets one finding.
    """,
    bad=BAD,
    good=GOOD,
    subjects=checkout_tests,
    check=check,
)
