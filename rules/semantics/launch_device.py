from collections.abc import Iterator

from tl_lint.readers.host.arguments import Launches, launches
from tl_lint.readers.torch.devices import CPU, IMPLICIT_CPU
from tl_lint.targets.toolchain import ASCEND

from .._rule import Report, Rule, Severity
from ..host._examples import beside_kernel
from ._launches import reports, what


def check(subject: Launches) -> Iterator[Report]:
    for argument in subject.arguments:
        device = argument.tensor.device if argument.tensor else None
        is_on_cpu = device is CPU or (device is IMPLICIT_CPU and not subject.may_have_default_device)
        if is_on_cpu and not subject.takes_host_memory(argument):
            yield from reports(
                subject,
                argument,
                f"{what(argument)} is on the CPU, where the kernel cannot reach it. Move it with `.npu()`.",
            )


RULE = Rule(
    code="TL553",
    name="launch-device",
    severity=Severity.ERROR,
    summary="A launch argument is on the CPU",
    reason="""
    A kernel can only address NPU memory. The launcher tests the first tensor's device alone: for any other it hands the
    kernel a host address.

    A tensor that names no device counts as a CPU tensor only if neither the files in view nor a `conftest.py` above
    them set a default device.
    """,
    bad=beside_kernel(
        """
        x = torch.randn(64, 256)
        y = negate(64, 256)(x)
        """
    ),
    good=beside_kernel(
        """
        x = torch.randn(64, 256).npu()
        y = negate(64, 256)(x)
        """
    ),
    subjects=launches,
    holds_for=ASCEND,
    check=check,
    evidence="""
    `forward` in `tilelang/jit/adapter/cython/cython_wrapper.pyx` (tilelang-ascend 0.1.4) raises `ValueError: Buffer
    device mismatch` when the first tensor is not on the NPU, and passes `data_ptr()` of every other as it is.
    """,
)
