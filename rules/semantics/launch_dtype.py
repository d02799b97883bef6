from collections.abc import Iterator

from tl_lint.readers.host.arguments import Launches, launches
from tl_lint.readers.torch.dtypes import BY_NAME
from tl_lint.targets.dtypes import BITS
from tl_lint.targets.toolchain import ASCEND

from .._rule import Report, Rule, Severity
from ..host._examples import beside_kernel
from ._launches import reports, target, what


def check(subject: Launches) -> Iterator[Report]:
    for argument in subject.arguments:
        declared, actual = argument.parameter.dtype, argument.tensor.dtype if argument.tensor else None
        is_byte = BITS.get(declared or "", 0) <= 8 and BITS.get(actual or "", 0) <= 8
        if (argument.value is None or is_byte) and subject.is_strict(argument.launch):
            continue  # that launcher takes None for a tensor that is not used, and bytes of one kind for another
        if argument.value is None or isinstance(argument.value, (str, list, tuple)):
            kind = "None" if argument.value is None else "not a tensor"
            yield from reports(
                subject,
                argument,
                f"{what(argument)} is {kind}, which the launcher refuses. Pass a tensor for {target(argument)}.",
            )
        elif declared in BY_NAME and actual and actual != declared:
            error = "an error" if subject.is_strict(argument.launch) else "ValueError"
            yield from reports(
                subject,
                argument,
                f"{what(argument)} is {actual}, but {target(argument)} is {declared}, so the launch raises {error}. "
                f"Build the kernel for {actual}, or make the tensor {declared}.",
            )


RULE = Rule(
    code="TL552",
    name="launch-dtype",
    severity=Severity.ERROR,
    summary="A launch argument does not have the dtype that the kernel declares",
    reason="""
    The launcher converts nothing. Build the kernel for the tensor's dtype, or make the tensor with the kernel's.
    `torch.randn` gives float32 and `torch.randint`, `torch.arange` and `torch.tensor([1])` give int64, unless told
    otherwise. `None` cannot stand for an optional tensor, except in the 950 dialect.
    """,
    bad=beside_kernel(
        """
        x = torch.randn(64, 256).npu()
        y = negate(64, 256, "float16")(x)
        """
    ),
    good=beside_kernel(
        """
        x = torch.randn(64, 256).half().npu()
        y = negate(64, 256, "float16")(x)
        """
    ),
    subjects=launches,
    holds_for=ASCEND,
    check=check,
    evidence="""
    `forward` in `tilelang/jit/adapter/cython/cython_wrapper.pyx` (tilelang-ascend 0.1.4) raises `ValueError: Buffer
    dtype mismatch`, or `Unsupported tensor type` for `None`.
    """,
)
