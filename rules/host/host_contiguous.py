from collections.abc import Iterator

from tl_lint.readers.host.model import Host, hosts
from tl_lint.readers.torch.records import Effect
from tl_lint.targets.toolchain import ASCEND

from .._rule import Report, Rule, Safety, Severity
from ._cures import CROP, TRANSPOSE, TRANSPOSE_OPERAND, TRANSPOSE_TILE
from ._examples import beside_kernel
from ._reports import described, reading_remedy, report, what
from ._savings import without_contiguous


def check(host: Host) -> Iterator[Report]:
    for step in host.wrapper_steps(Effect.CONTIGUOUS):
        operation = step.operation
        origin = operation.result.storage.origin
        if operation.copies:
            tensor = operation.inputs[0]
            remedy = "Write this layout from the kernel" if operation.launch else reading_remedy(tensor)
            yield report(step, f"{what(step)} copies {described(tensor)} on the NPU. {remedy}.", weight=2)
        elif operation.copies is None or origin is None or not host.roles.wrapper_of(origin.activation):
            yield report(
                step,
                f"{what(step)} copies on the NPU whenever the tensor is strided. "
                "Assert `is_contiguous()` instead, or pass the strides to the kernel.",
                weight=1,
            )
        else:
            message = f"{what(step)} is banned in wrappers, and this tensor is contiguous already. Remove it."
            yield report(step, message, without_contiguous(step))


RULE = Rule(
    code="TL101",
    name="host-contiguous",
    severity=Severity.WARNING,
    summary="A wrapper calls `contiguous` on an NPU tensor",
    reason="""
    `contiguous` rearranges a tensor with an aclnn copy: a whole extra pass over GM, outside the kernel, that fails
    where the aclnn operators are not installed. A wrapper may only make views. Let the kernel read or write the strided
    layout, with the strides as factory arguments, or make contiguous input the caller's duty and check it.

    The fix removes only a call that copies nothing, because a launch refuses a tensor that is not contiguous.
    """,
    bad=beside_kernel(
        """
        def negate_op(x):
            flat = x.contiguous().view(-1, x.shape[-1])
            return negate(*flat.shape)(flat).contiguous().view(x.shape)
        """
    ),
    good=beside_kernel(
        """
        def negate_op(x):
            assert x.is_contiguous()
            flat = x.view(-1, x.shape[-1])
            return negate(*flat.shape)(flat).view(x.shape)
        """
    ),
    subjects=hosts,
    holds_for=ASCEND,
    check=check,
    fix=Safety.SAFE,
    cures=(TRANSPOSE_OPERAND, TRANSPOSE_TILE, TRANSPOSE, CROP),
)
