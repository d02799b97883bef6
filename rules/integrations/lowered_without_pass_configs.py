from collections.abc import Iterator

from tl_lint.readers.xllm.kernel_class import KernelClass, kernel_classes

from .._rule import Report, Rule, Severity
from ._trees import KERNEL, pair


def check(kernel: KernelClass) -> Iterator[Report]:
    for call in kernel.unconfigured_lowerings:
        message = (
            "This lowers with every Ascend pass off, although the kernel has pass configs. "
            "Call it inside `with tilelang.tvm.transform.PassContext(opt_level=3, config=...)`."
        )
        yield Report(call, message)


_LOWER = "\n            return tilelang.engine.lower(build_scale_kernel(width, dtype)).kernel_source"
BAD, GOOD = pair(
    KERNEL,
    "        with tilelang.tvm.transform.PassContext(opt_level=3, config=PASS_CONFIGS):" + _LOWER,
    "        with tilelang.tvm.transform.PassContext(opt_level=3):" + _LOWER,
)

RULE = Rule(
    code="TL908",
    name="lowered-without-pass-configs",
    severity=Severity.WARNING,
    summary="`generate_source` lowers the kernel without its pass configs",
    reason="""
    `tilelang.engine.lower` takes its options from the enclosing `PassContext`, and never sees those of a jit
    decorator. Automatic synchronisation, memory planning and Cube/Vector splitting are all off by default. So the
    kernel that ships would differ from the one that was tested. Nothing is reported if neither the class's file
    nor the kernel's names a pass config.
    """,
    bad=BAD,
    good=GOOD,
    subjects=kernel_classes,
    check=check,
)
