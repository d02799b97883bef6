from collections.abc import Iterator

from tl_lint.readers.xllm.torch_calls import Effect
from tl_lint.readers.xllm.wrapper import Wrapper, wrappers

from .._rule import Report, Rule, Severity
from ._trees import WRAPPER, pair


def check(wrapper: Wrapper) -> Iterator[Report]:
    for operation in wrapper.operations:
        if operation.effect is Effect.CAST:
            message = (
                f"`{operation.name}` copies a device tensor unless it has that dtype already. "
                "`CHECK` the dtype, or cast in the kernel."
            )
            yield Report(wrapper.file.at(operation.node), message)


BAD, GOOD = pair(WRAPPER, "  auto rows = x.view({2, -1});", "  auto rows = x.to(torch::kHalf).view({2, -1});")

RULE = Rule(
    code="TL921",
    name="wrapper-dtype-cast",
    severity=Severity.WARNING,
    summary="An xLLM wrapper casts a device tensor",
    reason="""
    A cast allocates a tensor and launches a kernel, unless the dtype is the same already. Require the dtype of the
    caller, or cast in the kernel. Uploading a CPU table with `.to(options)` is not a cast.
    """,
    bad=BAD,
    good=GOOD,
    subjects=wrappers,
    check=check,
)
