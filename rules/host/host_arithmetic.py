from collections.abc import Iterator

from tl_lint.readers.host.model import Host, hosts
from tl_lint.readers.host.places import spelling
from tl_lint.readers.torch.records import Effect
from tl_lint.targets.toolchain import ASCEND

from .._rule import Report, Rule, Safety, Severity
from ._examples import beside_kernel
from ._reports import outermost, report, what
from ._savings import built_on_cpu, remedy_for


def check(host: Host) -> Iterator[Report]:
    steps = [step for step in host.wrapper_steps(Effect.COMPUTE) if host.reaches_kernel_or_caller(step.operation)]
    for step in outermost(steps):
        target = "a kernel's input" if step.operation in host.roles.feeding_launches else "the operator's result"
        fix = built_on_cpu(host, step)
        remedy = remedy_for(step.operation, "Move the arithmetic into the kernel")
        yield report(step, f"{what(step)} computes {target} on the NPU with PyTorch. {remedy}.", fix)
    for step in host.fallback_steps:
        yield report(
            step,
            f"`{spelling(step.site)}` falls back to PyTorch on the NPU, starting with {what(step)}. "
            "Cover these inputs with a kernel.",
        )


RULE = Rule(
    code="TL107",
    name="host-arithmetic",
    severity=Severity.WARNING,
    summary="A wrapper computes a kernel's input, or its own result, with PyTorch",
    reason="""
    An operator's arithmetic belongs in its kernel. Scaling or masking an input first, or adding a bias to the output
    afterwards, runs aclnn operators and makes further passes over GM.

    A computation is reported when its result is launched, returned or written to an argument. One that only validates
    the input or yields a Python number, such as `lengths.max().item()`, is not. A wrapper that returns a reference
    function's result for some inputs is reported once, at that call.

    The fix builds a constant on the CPU and uploads it. It is unsafe because the last bits may differ.
    """,
    bad=beside_kernel(
        """
        def negate_op(x, mask):
            x = x * mask
            return negate(*x.shape)(x), torch.arange(64, device=x.device) * 2
        """
    ),
    good=beside_kernel(
        """
        def negate_op(x, lengths):
            rows = lengths.max().item()
            return negate(rows, x.shape[1])(x[:rows]), (torch.arange(64) * 2).to(x.device)
        """
    ),
    subjects=hosts,
    holds_for=ASCEND,
    check=check,
    fix=Safety.UNSAFE,
)
