from collections.abc import Iterator

from tl_lint.readers.host.model import Host, hosts, is_outside_operator_test
from tl_lint.readers.host.roles import Purpose
from tl_lint.readers.torch.records import Effect
from tl_lint.targets.toolchain import ASCEND

from .._rule import Report, Rule, Safety, Severity
from ._examples import in_test
from ._moves import around_transfer
from ._reports import conversion, report, what


def check(host: Host) -> Iterator[Report]:
    for purpose, step in host.test_steps:
        operation = step.operation
        if operation.effect is Effect.CAST and not host.is_inside_reference(purpose, operation):
            remedy = "Cast before `.npu()`" if purpose is Purpose.PREPARATION else "Cast on the CPU, after `.cpu()`"
            yield report(
                step,
                f"{what(step)} casts {conversion(operation)} on the NPU. {remedy}.",
                around_transfer(host, operation) if step.is_direct else None,
            )


RULE = Rule(
    code="TL121",
    name="cast-on-npu",
    severity=Severity.WARNING,
    summary="A test converts a dtype on the NPU",
    reason="""
    A test makes one copy to the device and one copy back. A cast between the two runs aclnnCast, which has nothing to
    do with the kernel under test. The fix swaps the cast with the neighbouring `.npu()` or `.cpu()`. It is unsafe for a
    cast from a float to an integer, where the devices may treat values out of range differently.

    This is a warning in the `test_{op}.py` beside an operator's `{op}.py`, and advice elsewhere.
    """,
    bad=in_test(
        """
        x = torch.randn(64, 256).npu().half()
        y = negate(64, 256, "float16")(x)
        torch.testing.assert_close(y.cpu(), -x.cpu())
        """
    ),
    good=in_test(
        """
        x = torch.randn(64, 256).half().npu()
        y = negate(64, 256, "float16")(x)
        torch.testing.assert_close(y.cpu(), -x.cpu())
        """
    ),
    subjects=hosts,
    holds_for=ASCEND,
    check=check,
    is_advice_in=is_outside_operator_test,
    fix=Safety.SAFE,
)
