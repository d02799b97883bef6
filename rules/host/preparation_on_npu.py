from collections.abc import Iterator

from tl_lint.readers.host.model import Host, hosts, is_outside_operator_test
from tl_lint.readers.host.roles import Purpose
from tl_lint.readers.torch.records import Effect, Operation
from tl_lint.targets.toolchain import ASCEND

from .._rule import Report, Rule, Safety, Severity
from ._examples import in_test
from ._moves import around_transfer
from ._reports import outermost, report, what

_MOVES = (Effect.CONTIGUOUS, Effect.COPY, Effect.RESHAPE, Effect.REARRANGE)


def _is_reported(host: Host, purpose: Purpose, operation: Operation) -> bool:
    if operation.effect in _MOVES:
        return operation.copies is not False and not host.is_inside_reference(purpose, operation)
    is_change = operation.effect is Effect.COMPUTE or (operation.effect is Effect.WRITE and operation.name != "zero_")
    return is_change and purpose is Purpose.PREPARATION


def check(host: Host) -> Iterator[Report]:
    steps = {step: purpose for purpose, step in host.test_steps if _is_reported(host, purpose, step.operation)}
    for step in outermost(list(steps)):
        is_input = steps[step] is Purpose.PREPARATION
        when = "before `.npu()`" if is_input else "after `.cpu()`"
        action = "prepares an input" if is_input else "rearranges test data"
        yield report(
            step,
            f"{what(step)} {action} on the NPU. Do it on the CPU, {when}.",
            around_transfer(host, step.operation) if step.is_direct else None,
        )


RULE = Rule(
    code="TL122",
    name="preparation-on-npu",
    severity=Severity.WARNING,
    summary="A test rearranges or computes its data on the NPU",
    reason="""
    Copies, padding, scaling and planting special values all run aclnn operators when the tensor is on the NPU. Finish
    the inputs on the CPU and copy them over once; bring a result back before rearranging it. Views, and buffers made
    with `empty` or `zeros`, are fine. The fix moves a neighbouring `.npu()` or `.cpu()` across the operation.

    This is a warning in the `test_{op}.py` beside an operator's `{op}.py`, and advice elsewhere.
    """,
    bad=in_test(
        """
        x = torch.randn(256, 64).npu().t().contiguous()
        y = negate(64, 256)(x)
        torch.testing.assert_close(y.cpu(), -x.cpu())
        """
    ),
    good=in_test(
        """
        x = torch.randn(256, 64).t().contiguous().npu()
        y = negate(64, 256)(x)
        torch.testing.assert_close(y.cpu(), -x.cpu())
        """
    ),
    subjects=hosts,
    holds_for=ASCEND,
    check=check,
    is_advice_in=is_outside_operator_test,
    fix=Safety.SAFE,
)
