import re
from collections.abc import Iterator

from tl_lint.readers.xllm.layout import type_prefix
from tl_lint.readers.xllm.wrapper import Wrapper, wrappers

from .._rule import Report, Rule, Severity
from ._trees import WRAPPER, pair


def check(wrapper: Wrapper) -> Iterator[Report]:
    name, prefix = wrapper.kernel_name, type_prefix(wrapper.kernel_name)
    for declared in wrapper.types:
        if declared.signature:
            if re.search("Kernel|Launch", declared.name) or re.search(r"aclrtStream|uint8_t\s*\*", declared.signature):
                message = f"`{declared.name}` spells out the kernel's signature. "
                message += f"Delete it, and use the generated `{prefix}KernelFn`."
                yield Report(declared.site, message)
        elif re.search("Speciali[sz]ation$", declared.name) or (
            declared.name.endswith("Spec") and _repeats_schema(wrapper, declared.members)
        ):
            message = f"`{declared.name}` repeats the schema. Use the generated `make_{name}_specialization`."
            yield Report(declared.site, message)


def _repeats_schema(wrapper: Wrapper, members: frozenset[str]) -> bool:
    kernel = wrapper.build.kernel_named(wrapper.kernel_name)
    names = {field.name for field in (kernel and kernel.schema) or () if isinstance(field.name, str)}
    return len(members & names) * 2 > len(names)


BAD, GOOD = pair(
    WRAPPER, "#include XLLM_TL_SCALE_REGISTRY_INC", "using ScaleKernelFn = void (*)(uint8_t*, uint8_t*, aclrtStream);"
)

RULE = Rule(
    code="TL923",
    name="hand-written-dispatch-type",
    severity=Severity.WARNING,
    summary="An xLLM wrapper declares its own specialisation struct or kernel function type",
    reason="""
    The build generates `<Kernel>Specialization` from the schema and `<Kernel>KernelFn` from the compiled kernel, in
    `registry.inc`. A hand-written copy does not follow them when they change, and a launch through a stale function
    type passes the wrong arguments without a diagnostic.
    """,
    bad=BAD,
    good=GOOD,
    subjects=wrappers,
    check=check,
)
