from collections.abc import Iterator

from tl_lint.readers.host.model import Host, hosts, is_outside_operator_test
from tl_lint.readers.torch.records import Effect
from tl_lint.targets.toolchain import ASCEND

from .._rule import Report, Rule, Safety, Severity
from ._examples import in_test
from ._moves import drawn_on_cpu
from ._reports import report, what


def check(host: Host) -> Iterator[Report]:
    for _, step in host.test_steps:
        if step.operation.effect is Effect.RANDOM:
            yield report(
                step,
                f"{what(step)} draws random numbers on the NPU. Draw them on the CPU, then call `.npu()` once.",
                drawn_on_cpu(step.operation) if step.is_direct else None,
            )


RULE = Rule(
    code="TL120",
    name="random-on-npu",
    severity=Severity.WARNING,
    summary="A test draws random numbers on the NPU",
    reason="""
    Random numbers on the NPU come from aclnn operators. Where those are missing, the test fails with an error such as
    `aclnnInplaceRandom` before the kernel has run. Draw the data on the CPU and copy it over once.
    `torch.set_default_device("npu")` counts as naming the device. The fix is unsafe because the numbers change.

    This is a warning in the `test_{op}.py` beside an operator's `{op}.py`, and advice elsewhere.
    """,
    bad=in_test(
        """
        x = torch.randn(64, 256, device="npu")
        y = negate(64, 256)(x)
        torch.testing.assert_close(y.cpu(), -x.cpu())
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
    fix=Safety.UNSAFE,
)
