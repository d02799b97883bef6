from collections.abc import Iterator

from tl_lint.readers.host.model import Host, hosts, is_outside_operator_test
from tl_lint.readers.host.places import spelling
from tl_lint.targets.toolchain import ASCEND

from .._rule import Report, Rule, Severity
from ._examples import in_test
from ._reports import outermost, report, what


def check(host: Host) -> Iterator[Report]:
    for step in outermost(host.reference_steps):
        first = "" if step.is_direct else f", starting with {what(step)}"
        yield report(
            step,
            f"`{spelling(step.site)}` computes the expected value on the NPU{first}. Give it CPU tensors.",
        )


RULE = Rule(
    code="TL123",
    name="reference-on-npu",
    severity=Severity.WARNING,
    summary="A test computes its expected values on the NPU",
    reason="""
    A reference on the NPU needs aclnn operators, and it shares the device's rounding with the kernel that it is meant
    to judge. Compute it from the CPU copies of the inputs. A reference function is reported once, at its call.

    This is a warning in the `test_{op}.py` beside an operator's `{op}.py`, and advice elsewhere.
    """,
    bad=in_test(
        """
        x = torch.randn(64, 256).npu()
        y = negate(64, 256)(x)
        torch.testing.assert_close(y, -x)
        """
    ),
    good=in_test(
        """
        x = torch.randn(64, 256)
        y = negate(64, 256)(x.npu())
        torch.testing.assert_close(y.cpu(), -x)
        """
    ),
    subjects=hosts,
    holds_for=ASCEND,
    check=check,
    is_advice_in=is_outside_operator_test,
)
