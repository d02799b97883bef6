from collections.abc import Iterator

from tl_lint.readers.xllm.registration import Build, cmake_files

from .._rule import Report, Rule, Severity
from ._trees import CMAKE, pair


def check(build: Build) -> Iterator[Report]:
    seen = set()
    for entry in build.entries:
        if entry.is_known and not (entry.names and entry.sources):
            keyword = "WRAPPER_SRCS <kernel>_wrapper.cpp" if entry.names else "NAME <kernel>"
            yield Report(entry.command.place, f"This entry is incomplete. Add `{keyword}`.")
        for source in entry.sources:
            if source.value and not build.document.is_file(build.path_of(source.value)):
                yield Report(source.place, f"`{source.value}` does not exist. Correct the name, or add the file.")
        if entry.name and not entry.command.is_in_block:
            if entry.name in seen:
                message = f"`{entry.name}` is registered twice. List all its sources in one entry."
                yield Report(entry.names[0].place, message, severity=Severity.WARNING)
            seen.add(entry.name)


BAD, GOOD = pair(
    CMAKE,
    "tilelang_register_runtime_kernel(NAME scale WRAPPER_SRCS scale_wrapper.cpp)",
    "tilelang_register_runtime_kernel(NAME scale WRAPPER_SRCS scale.cpp)",
)

RULE = Rule(
    code="TL912",
    name="invalid-cmake-entry",
    severity=Severity.ERROR,
    summary="A `tilelang_register_runtime_kernel` entry is incomplete, or lists a file that does not exist",
    reason="""
    An entry needs a `NAME` and at least one existing file under `WRAPPER_SRCS`. A second entry for one kernel is a
    warning. Paths that depend on more than a plain `set` are not checked.
    """,
    bad=BAD,
    good=GOOD,
    subjects=cmake_files,
    check=check,
    evidence="""
    The function stops with `FATAL_ERROR` without both arguments, and adds the sources to the library
    `tilelang_kernels`, which CMake cannot generate if one is missing (xLLM 87e8d6ed).
    """,
)
