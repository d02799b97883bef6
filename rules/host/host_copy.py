from collections.abc import Iterator

from tl_lint.readers.host.model import Host, hosts
from tl_lint.readers.torch.records import Effect
from tl_lint.targets.toolchain import ASCEND

from .._rule import Report, Rule, Severity
from ._examples import beside_kernel
from ._reports import described, report, what


def check(host: Host) -> Iterator[Report]:
    for step in host.wrapper_steps(Effect.COPY):
        operation = step.operation
        if operation.name == "clone":
            remedy = "Return the tensor itself" if operation.launch else "Let the kernel write to a separate output"
        else:
            remedy = "Pass the destination to the kernel and let it write there"
        yield report(step, f"{what(step)} copies {described(operation.result)} on the NPU. {remedy}.")


RULE = Rule(
    code="TL102",
    name="host-copy",
    severity=Severity.WARNING,
    summary="A wrapper copies an NPU tensor with `clone` or `copy_`",
    reason="""
    Each of these is an aclnn copy outside the kernel. In place of cloning an input for a kernel that works in place,
    give the kernel a separate output. In place of copying a result into the caller's tensor, pass that tensor to the
    kernel.
    """,
    bad=beside_kernel(
        """
        def negate_op(x):
            return negate(*x.shape)(x.clone())
        """
    ),
    good=beside_kernel(
        """
        def negate_op(x):
            return negate(*x.shape)(x)
        """
    ),
    subjects=hosts,
    holds_for=ASCEND,
    check=check,
)
