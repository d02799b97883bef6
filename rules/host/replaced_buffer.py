from collections.abc import Iterator

from tl_lint.readers.host.model import Host, hosts
from tl_lint.readers.torch.records import Effect
from tl_lint.targets.toolchain import ASCEND

from .._rule import Report, Rule, Severity
from ._cures import CROP, PAD
from ._examples import beside_kernel
from ._reports import report, what


def check(host: Host) -> Iterator[Report]:
    for step in host.wrapper_steps(Effect.WRITE):
        operation = step.operation
        if not host.restages(operation):
            continue
        is_input = operation in host.roles.feeding_launches
        remedy = "read the original tensor" if is_input else "write the final tensor"
        yield report(
            step,
            f"{what(step)} copies into a new NPU buffer that stands in for {'an input' if is_input else 'the output'}. "
            f"Let the kernel {remedy}, and handle any tail with `T.copy` and `pad_value`.",
        )


RULE = Rule(
    code="TL108",
    name="replaced-buffer",
    severity=Severity.WARNING,
    summary="A wrapper fills a new NPU buffer to stand in for an input or output",
    reason="""
    Allocating a buffer and assigning a tensor into it is padding, joining or copying under another name, with the same
    aclnn operators and the same extra pass over GM. Let the kernel read the original tensor and write the final one,
    and handle a tail with `T.copy` and `pad_value`.
    """,
    bad=beside_kernel(
        """
        def negate_op(x):
            rows, columns = x.shape
            padded = x.new_zeros(rows + rows % 2, columns)
            padded[:rows] = x
            return negate(*padded.shape)(padded)[:rows]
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
    cures=(CROP, PAD),
)
