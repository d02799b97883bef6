from collections.abc import Iterator

from tl_lint.readers.host.arguments import Launches, launches
from tl_lint.targets.toolchain import ASCEND

from .._rule import Report, Rule, Severity
from ..host._examples import beside_kernel
from ..host._reports import described
from ._launches import reports, what


def check(subject: Launches) -> Iterator[Report]:
    called = {launch.site.node for launch in subject.all if not launch.activation.generic}
    for argument in subject.arguments:
        tensor, launch = argument.tensor, argument.launch
        if tensor is None or not tensor.is_scattered or argument.parameter.strides is not None:
            continue
        is_certain = tensor.is_contiguous is False
        if is_certain or (launch.activation.generic and launch.site.node not in called):
            message = (
                f"{what(argument)} is {described(tensor)}, and the launcher refuses one that is not contiguous. "
                "Pass the tensor that it is a view of, and let the kernel index it."
            )
            severity = None if is_certain else Severity.WARNING
            yield from reports(subject, argument, message, severity)


RULE = Rule(
    code="TL554",
    name="launch-layout",
    severity=Severity.ERROR,
    summary="A launch argument is not contiguous",
    reason="""
    A transposed, cropped or expanded view shares its memory with the original, and the launcher refuses it. Pass the
    original tensor, and let the kernel index it; in a test, make the tensor contiguous on the CPU.

    Where no call fixes the sizes, the view is contiguous only in special cases, and the finding is a warning. A
    `T.StridedTensor` takes any view.
    """,
    bad=beside_kernel(
        """
        x = torch.randn(256, 64).npu()
        y = negate(64, 256)(x.t())
        """
    ),
    good=beside_kernel(
        """
        x = torch.randn(256, 64).t().contiguous().npu()
        y = negate(64, 256)(x)
        """
    ),
    subjects=launches,
    holds_for=ASCEND,
    check=check,
    evidence="""
    `forward` in `tilelang/jit/adapter/cython/cython_wrapper.pyx` (tilelang-ascend 0.1.4) raises `ValueError: Input
    tensor at index 0 must be contiguous`.
    """,
)
