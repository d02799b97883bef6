from collections.abc import Iterator

from tl_lint.readers.xllm.registration import Build, cmake_files

from .._rule import Report, Rule, Severity
from ._trees import CMAKE, pair


def check(build: Build) -> Iterator[Report]:
    for entry in build.entries:
        if entry.name and build.lacks_kernel(entry.name):
            spare = [f"`{each.name}`" for each in build.kernels if each.name and not build.is_registered(each.name)]
            file = f"{build.tree.kernel_folders[0].name}/{entry.name}.py"
            remedy = f"Use {' or '.join(spare)}" if spare else f"Add `{file}`, or remove the entry"
            yield Report(entry.names[0].place, f"No `@register_kernel` class is named `{entry.name}`. {remedy}.")


BAD, GOOD = pair(CMAKE, "tilelang_register_runtime_kernel(NAME scale ", "tilelang_register_runtime_kernel(NAME scaled ")

RULE = Rule(
    code="TL913",
    name="cmake-entry-without-kernel",
    severity=Severity.ERROR,
    summary="A CMake entry names no kernel",
    reason="""
    An entry's `NAME` is the kernel's `KERNEL_NAME`, or else the name of its Python file.
    """,
    bad=BAD,
    good=GOOD,
    subjects=cmake_files,
    check=check,
    evidence="""
    `tilelang_import_kernel_manifest` stops with `Missing TileLang manifest` (xLLM 87e8d6ed).
    """,
)
