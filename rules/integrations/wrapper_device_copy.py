from collections.abc import Iterator

from tl_lint.readers.xllm.torch_calls import Effect
from tl_lint.readers.xllm.wrapper import Wrapper, wrappers

from .._rule import Report, Rule, Severity
from ._trees import WRAPPER, pair

_MESSAGES = {
    Effect.CONTIGUOUS: "`{}` copies a device tensor unless it is dense. `CHECK` the layout, or pass strides.",
    Effect.IDLE_CONTIGUOUS: "`{}` is banned in a wrapper, and this tensor is contiguous already. Remove the call.",
    Effect.COPY: "`{}` copies device memory. Let the kernel read and write the caller's tensor.",
    Effect.ASSEMBLY: "`{}` copies device memory into a new tensor. Pass the original, and index it in the kernel.",
    Effect.RESHAPE: "`{}` of this strided view copies device memory. Give the kernel the strides.",
}


def check(wrapper: Wrapper) -> Iterator[Report]:
    for operation in wrapper.operations:
        if operation.effect in _MESSAGES:
            name = "view = tensor" if operation.name == "=" else operation.name
            yield Report(wrapper.file.at(operation.node), _MESSAGES[operation.effect].format(name))


BAD, GOOD = pair(
    WRAPPER,
    "  CHECK(x.is_contiguous());\n  auto rows = x.view({2, -1});",
    "  auto rows = x.contiguous().view({2, -1});",
)

RULE = Rule(
    code="TL920",
    name="wrapper-device-copy",
    severity=Severity.WARNING,
    summary="An xLLM wrapper copies device memory",
    reason="""
    A wrapper passes pointers to the tensors that it is given. `contiguous`, `clone`, `copy_`, assignment to a
    slice, `cat`, `pad` and their like, and a `reshape` across a gap, each launch another kernel on every call.
    Handle the layout in the kernel, or require it of the caller.

    Tensors that the caller passes are taken to be on the NPU, unless a `CHECK` or the name (`_cpu`, `_host`) says
    otherwise. Views, allocations, work on CPU tensors, uploads and downloads are not reported.
    """,
    bad=BAD,
    good=GOOD,
    subjects=wrappers,
    check=check,
)
