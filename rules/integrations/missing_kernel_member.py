from collections.abc import Iterator

from tl_lint.python.scope import MISSING
from tl_lint.readers.xllm.kernel_class import KernelClass, kernel_classes

from .._rule import Report, Rule, Severity
from ._trees import KERNEL, pair


def check(kernel: KernelClass) -> Iterator[Report]:
    missing = []
    for name, method in (("DISPATCH_SCHEMA", "dispatch_schema"), ("SPECIALIZATIONS", "specs")):
        value = kernel.member(name)
        if kernel.member(method) is not MISSING or kernel.has_unread_base:
            continue
        if value is MISSING:
            missing.append(name)
        elif isinstance(value, list | tuple) and not value and not getattr(value, "vague", False):
            yield Report(kernel.place_of(name), f"`{name}` is empty, and the build needs an entry. Add one.")
    missing += [] if "generate_source" in kernel.definition.members else ["generate_source"]
    if missing:
        names = ", ".join(f"`{name}`" for name in missing)
        yield Report(kernel.place, f"`{kernel.node.name}` lacks {names}. Define each in the body of this class.")
    function = kernel.generator
    if function and function.owner is kernel.definition:
        if function.binding == "method":
            yield Report(function.site.header, "The build calls `generate_source` on the class. Add `@staticmethod`.")
        elif not kernel.generator_returns:
            yield Report(function.site.header, "`generate_source` returns nothing. Return the lowered `kernel_source`.")


BAD, GOOD = pair(
    KERNEL, "    @staticmethod\n    def generate_source(width, dtype):", "    def generate_source(width, dtype):"
)

RULE = Rule(
    code="TL901",
    name="missing-kernel-member",
    severity=Severity.ERROR,
    summary="An xLLM kernel class lacks its schema, specialisations or `generate_source`",
    reason="""
    `DISPATCH_SCHEMA` and `SPECIALIZATIONS` are non-empty members of the class, unless it overrides
    `dispatch_schema()` or `specs()`. `generate_source` is a static or class method of that very class, and returns
    the kernel's source.
    """,
    bad=BAD,
    good=GOOD,
    subjects=kernel_classes,
    check=check,
    evidence="""
    `_load_registered_kernel_family` in `kernel_registry.py` raises `TypeError` (xLLM 87e8d6ed).
    """,
)
