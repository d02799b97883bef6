from collections.abc import Iterator

from tl_lint.readers.xllm.registration import Build, builds, wrapper_name

from .._rule import Report, Rule, Severity
from ._trees import KERNEL, WRAPPER, XLLM, example


def check(build: Build) -> Iterator[Report]:
    for kernel in build.kernels if build.cmake else ():
        if kernel.name and not build.has_wrapper(kernel.name):
            path = build.tree.name_of(build.path_of(wrapper_name(kernel.name)))
            yield Report(kernel.place, f"Nothing can launch `{kernel.name}`. Add `{path}`.")


BAD = example({path: text for path, text in XLLM.items() if path != WRAPPER}, KERNEL, "# there is no scale_wrapper.cpp")
GOOD = example(XLLM, KERNEL, "# core/kernels/npu/tilelang/scale_wrapper.cpp launches this kernel")

RULE = Rule(
    code="TL911",
    name="missing-wrapper",
    severity=Severity.WARNING,
    summary="An xLLM kernel has no C++ wrapper",
    reason="""
    The runtime reaches a kernel only through its wrapper, which checks the tensors, finds the variant and launches
    it. That is `<kernel>_wrapper.cpp`, or whatever the kernel's CMake entry lists.
    """,
    bad=BAD,
    good=GOOD,
    subjects=builds,
    check=check,
)
