from collections.abc import Iterator

from tl_lint.base.source import Location, Span
from tl_lint.readers.xllm.layout import REGISTER
from tl_lint.readers.xllm.registration import Build, builds, wrapper_name

from .._rule import Edit, Fix, Report, Rule, Safety, Severity
from ._trees import CMAKE, KERNEL, WRAPPER, XLLM, example


def check(build: Build) -> Iterator[Report]:
    missing = {
        kernel.name: kernel for kernel in build.kernels if kernel.name and build.is_registered(kernel.name) is False
    }
    if not missing or build.cmake is None:
        return
    plain = [entry.command for entry in build.entries if not entry.command.is_in_block]
    anchor = plain[-1].place if plain else Location(build.cmake, build.cmake.line_span(1))
    calls = " and ".join(f"`{REGISTER}(NAME {name} WRAPPER_SRCS {wrapper_name(name)})`" for name in missing)
    for name, kernel in missing.items():
        message = f"`{name}` is never linked. Add {calls} to `{build.tree.name_of(build.cmake.path)}`."
        yield Report(kernel.place, message, related=((anchor, "the other entries"),))
    fix = None
    if plain and all(map(build.has_wrapper, missing)):
        line = plain[-1].end_line
        column = len(build.cmake.lines[line - 1]) + 1
        text = "".join(f"\n\n{REGISTER}(\n  NAME {name}\n  WRAPPER_SRCS {wrapper_name(name)}\n)" for name in missing)
        fix = Fix("Register the kernel", Safety.SAFE, (Edit(Span(line, column, line, column), text),))
    related = tuple((kernel.place, "the kernel") for kernel in missing.values())
    yield Report(anchor, f"No entry links {', '.join(f'`{name}`' for name in missing)}. Add {calls}.", fix, related)


_ENTRY = "tilelang_register_runtime_kernel(NAME {0} WRAPPER_SRCS {0}_wrapper.cpp)\n"
_TWO_KERNELS = {
    **XLLM,
    KERNEL.replace("scale", "twice"): XLLM[KERNEL].replace("scale", "twice"),
    WRAPPER.replace("scale", "twice"): "",
}
_BOTH_ENTRIES = _ENTRY.format("scale") + _ENTRY.format("twice")
BAD = example(_TWO_KERNELS, CMAKE, "# aot/ has scale.py and twice.py\n" + _ENTRY.format("scale"))
GOOD = example({**_TWO_KERNELS, CMAKE: _BOTH_ENTRIES}, CMAKE, _BOTH_ENTRIES)

RULE = Rule(
    code="TL910",
    name="kernel-not-in-cmake",
    severity=Severity.WARNING,
    summary="An xLLM kernel has no `tilelang_register_runtime_kernel` entry",
    reason="""
    Without an entry, the kernel is compiled but neither it nor its wrapper is linked. The finding appears in
    `CMakeLists.txt`, where the fix adds the entry if the wrapper exists. It also appears at the kernel's class,
    because a commit that forgets the entry does not touch the CMake file.
    """,
    bad=BAD,
    good=GOOD,
    subjects=builds,
    check=check,
    fix=Safety.SAFE,
)
