from collections.abc import Iterator

from tl_lint.readers.cpp.generated import generated_kernels
from tl_lint.readers.cpp.generated.model import GeneratedKernel
from tl_lint.targets.toolchain import FORK_AND_950

from .._rule import Report, Rule, Severity
from ._examples import in_source
from ._placing import placed


def check(kernel: GeneratedKernel) -> Iterator[Report]:
    if kernel.damage:
        remedy = "Check that it builds" if kernel.origin else "Save the whole of `get_kernel_source()`, unedited"
        message = f"The generated source {kernel.damage.detail}. Its cost was not checked. {remedy}."
        yield placed(kernel, Report(kernel.damage.place, message), None, "allocation")


RULE = Rule(
    code="TL806",
    name="generated-source-unreadable",
    severity=Severity.WARNING,
    summary="Generated source is cut short or is not valid C++",
    reason="""
        Counts need the whole kernel and its launch. A file that has lost either, as happens when it is copied from a
        log, is reported so that it does not pass for clean. The other rules still see the buffers that could be read.
    """,
    bad=in_source("for (int32_t i = 0; i < 4096; ++i ..."),
    good=in_source("for (int32_t i = 0; i < 4096; ++i) {}"),
    subjects=generated_kernels,
    check=check,
    holds_for=FORK_AND_950,
)
