from collections.abc import Iterator

from tl_lint.python.scope import MISSING
from tl_lint.readers.xllm.kernel_class import BASE, KernelFile, kernel_files
from tl_lint.readers.xllm.layout import tree_of
from tl_lint.readers.xllm.registration import wrapper_name

from .._rule import Report, Rule, Severity
from ._trees import KERNEL, pair

_MEMBERS = ("DISPATCH_SCHEMA", "SPECIALIZATIONS", "generate_source")


def check(file: KernelFile) -> Iterator[Report]:
    for extra in file.registered[1:]:
        first = file.registered[0].node.name
        yield Report(
            extra.place,
            f"`{first}` is registered already, and a file holds one kernel. Move this class to its own file.",
        )
    for kernel in file.registered:
        if kernel.has_base is False:
            yield Report(kernel.place, f"`{kernel.node.name}` is registered, so it must derive from `{BASE}`.")
    if not file.registered and file.is_read and not file.may_hide_kernel:
        yield from _check_unregistered(file)


def _check_unregistered(file: KernelFile) -> Iterator[Report]:
    outline, stem = file.outline, file.source.path.stem
    complete = [each for each in file.classes if all(each.member(name) is not MISSING for name in _MEMBERS)]
    tree = file.document.model(tree_of)
    has_wrapper = tree is not None and file.document.is_file(tree.wrappers / wrapper_name(stem))
    if candidates := complete or [each for each in file.classes if each.has_base and has_wrapper]:
        yield Report(
            candidates[-1].place, f"The build skips `{candidates[-1].node.name}`. Decorate it with `@register_kernel`."
        )
    elif has_wrapper or all(map(outline.defines, _MEMBERS)):
        members = ", ".join(f"`{name}`" for name in _MEMBERS)
        yield Report(
            outline.top, f"The build skips this file. Add a `@register_kernel` class whose members are {members}."
        )


BAD, GOOD = pair(KERNEL, "@register_kernel\nclass ScaleKernel(TilelangKernel):", "class ScaleKernel(TilelangKernel):")

RULE = Rule(
    code="TL900",
    name="kernel-class-registration",
    severity=Severity.ERROR,
    summary="An xLLM kernel file does not register exactly one `TilelangKernel` class",
    reason="""
    xLLM's build imports each file of `compiler/tilelang/targets/ascend/aot` and compiles its one
    `@register_kernel` class. A file with none is skipped without a word. That is right for a utility module, so it
    is reported only for a file that has a kernel's parts or a wrapper.
    """,
    bad=BAD,
    good=GOOD,
    subjects=kernel_files,
    check=check,
    evidence="""
    `kernel_registry.py` raises `TypeError` for two classes or a wrong base, and returns no family for a file with
    none; CMake then finds no manifest (xLLM 87e8d6ed).
    """,
)
