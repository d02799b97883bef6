from collections.abc import Iterator

from tl_lint.readers.host.model import Host, hosts
from tl_lint.readers.host.places import sizes_text
from tl_lint.readers.torch.records import Effect
from tl_lint.targets.toolchain import ASCEND

from .._rule import Report, Rule, Severity
from ._cures import CROP, TRANSPOSE, TRANSPOSE_TILE
from ._examples import beside_kernel
from ._reports import described, is_presentable, reading_remedy, report, what


def check(host: Host) -> Iterator[Report]:
    for step in host.wrapper_steps(Effect.RESHAPE):
        operation = step.operation
        target = operation.result.shape
        shape = f"shape {sizes_text(target)}" if is_presentable(target) and target else "the new shape"
        remedy = "Let the kernel write the final shape" if operation.launch else reading_remedy(operation.inputs[0])
        yield report(
            step,
            f"{what(step)} copies on the NPU, since {described(operation.inputs[0])} cannot be viewed with {shape}. "
            f"{remedy}.",
        )


RULE = Rule(
    code="TL105",
    name="copying-reshape",
    severity=Severity.WARNING,
    summary="A wrapper's `reshape` or `flatten` copies an NPU tensor",
    reason="""
    `reshape` returns a view when the strides allow one, and otherwise copies without a word. The usual causes are a
    transpose before the launch, and cropping a padded output after it. The rule works out the strides as PyTorch does,
    so a reshape that is a view of a strided tensor is not reported.

    A wrapper's arguments are taken to be contiguous, and a size that no call fixes to be above one.
    """,
    bad=beside_kernel(
        """
        def negate_op(x):
            batch, heads, width = x.shape
            flat = x.transpose(0, 1).reshape(batch * heads, width)
            return negate(batch * heads, width)(flat)
        """
    ),
    good=beside_kernel(
        """
        def negate_op(x):
            batch, heads, width = x.shape
            flat = x.reshape(batch * heads, width)
            return negate(batch * heads, width)(flat).view(x.shape).transpose(0, 1)
        """
    ),
    subjects=hosts,
    holds_for=ASCEND,
    check=check,
    cures=(TRANSPOSE, TRANSPOSE_TILE, CROP),
)
