import re
from collections.abc import Iterator

from tl_lint.readers.xllm.kernel_class import KernelClass, kernel_classes

from .._rule import Report, Rule, Severity
from ._trees import KERNEL, pair


def check(kernel: KernelClass) -> Iterator[Report]:
    function, outline = kernel.generator, kernel.file.outline
    if function is None or kernel.name is None:
        return
    expected = f"build_{kernel.name}_kernel"
    names = kernel.names_reached
    if any(name.lstrip("_") == expected and outline.defines(name) for name in names):
        return
    if builders := kernel.builders:
        yield Report(builders[0], f"xLLM names this builder `{expected}`. Rename it.", severity=Severity.ADVICE)
    elif not any(re.search("build|kernel", outline.imports.get(name, "").rpartition(".")[2]) for name in names):
        yield Report(
            function.site.header, f"`generate_source` calls no builder. Make the `@T.prim_func` in `{expected}`."
        )


BAD, GOOD = pair(KERNEL, "def build_scale_kernel(width, dtype):", "def unused(width, dtype):")

RULE = Rule(
    code="TL902",
    name="missing-kernel-builder",
    severity=Severity.WARNING,
    summary="An xLLM kernel has no builder function",
    reason="""
    The kernel is made by a function of its own, `build_<kernel>_kernel`, which `generate_source` lowers and a jit
    shim can call too. The precision that was checked in Python is then that of the kernel that ships. A builder
    with another name is advice.
    """,
    bad=BAD,
    good=GOOD,
    subjects=kernel_classes,
    check=check,
)
