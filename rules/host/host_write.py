from collections.abc import Iterator

from tl_lint.readers.host.model import Host, hosts
from tl_lint.readers.torch.records import Effect
from tl_lint.targets.toolchain import ASCEND

from .._rule import Report, Rule, Severity
from ._examples import beside_kernel
from ._reports import report, what


def check(host: Host) -> Iterator[Report]:
    for step in host.wrapper_steps(Effect.WRITE):
        operation = step.operation
        if host.restages(operation) or (operation.name in ("zero_", "fill_") and host.is_own_buffer(operation)):
            continue
        how = " through `out=`" if operation.name == "out=" else ""
        yield report(step, f"{what(step)} writes to an NPU tensor{how} outside the kernel. Do it in the kernel.")


RULE = Rule(
    code="TL106",
    name="host-write",
    severity=Severity.WARNING,
    summary="A wrapper changes the elements of an NPU tensor",
    reason="""
    Slice assignment, in-place methods such as `add_`, augmented assignment and `out=` all run an aclnn operator outside
    the kernel, and on an argument they change the caller's data. Filling a buffer that the wrapper has just allocated
    with `zero_` or `fill_` is allowed, as `torch.zeros` is: accumulating kernels need it.
    """,
    bad=beside_kernel(
        """
        def negate_op(x):
            y = negate(*x.shape)(x)
            y[:, 0] = 0
            return y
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
