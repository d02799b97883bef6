from collections.abc import Iterator

from tl_lint.base.wording import counted
from tl_lint.readers.xllm.kernel_class import KernelClass
from tl_lint.readers.xllm.layout import field_type
from tl_lint.readers.xllm.wrapper import SpecializationCall, Wrapper, wrappers

from .._rule import Report, Rule, Severity
from ._trees import WRAPPER, pair


def check(wrapper: Wrapper) -> Iterator[Report]:
    for call in wrapper.specialization_calls:
        if kernel := wrapper.build.kernel_named(call.kernel):
            yield from _check_arguments(wrapper, call, kernel)
        elif call.kernel != "runtime" and wrapper.build.lacks_kernel(call.kernel):
            yield Report(
                call.site,
                f"No kernel is named `{call.kernel}`, so this function is not generated. Use the kernel's name.",
            )


def _check_arguments(wrapper: Wrapper, call: SpecializationCall, kernel: KernelClass) -> Iterator[Report]:
    names = [field.name for field in kernel.schema or () if isinstance(field.name, str)]
    if not names or len(names) != len(kernel.schema or ()):
        return
    types = [field_type(call.kernel, name) for name in names]
    related = ((kernel.place_of("DISPATCH_SCHEMA"), "the schema"),)
    if len(call.arguments) != len(names):
        fields = counted(len(names), "field")
        message = f"The schema has {fields}, but this passes {len(call.arguments)}. Pass {', '.join(types)}."
        yield Report(call.site, message, related=related)
        return
    for argument, name, wanted in zip(call.arguments, names, types, strict=True):
        if argument.type_name not in (None, wanted) and argument.type_name not in wrapper.aliases:
            message = f"The schema has `{name}` here, not `{argument.type_name}`. Pass `{wanted}{{...}}`."
            yield Report(argument.site, message, related=related)
        elif argument.literal is not None and (values := kernel.values_of(name)) and argument.literal not in values:
            shipped = ", ".join(map(str, sorted(values)))
            message = (
                f"No variant has {name}={argument.literal}, only {shipped}. Add a specialisation, or pass one of those."
            )
            yield Report(argument.site, message, related=((kernel.place_of("SPECIALIZATIONS"), "the variants"),))


BAD, GOOD = pair(
    WRAPPER,
    "make_scale_specialization(ScaleWidth{width}, ScaleDType{dtype})",
    "make_scale_specialization(ScaleDType{dtype}, ScaleWidth{width})",
)

RULE = Rule(
    code="TL924",
    name="specialization-call-mismatch",
    severity=Severity.ERROR,
    summary="A `make_<kernel>_specialization` call disagrees with the schema",
    reason="""
    The generated function takes one argument for each field of `DISPATCH_SCHEMA`, in order, each in a type of its
    own: `head_dim` of `rope` is `RopeHeadDim`. A literal that no specialisation has is reported too, since no
    variant can then be found.
    """,
    bad=BAD,
    good=GOOD,
    subjects=wrappers,
    check=check,
    evidence="""
    `render_family_registry_inc` in `kernels/utils.py` declares the function so, and another call does not compile.
    With a value that no variant has, `find_kernel_entry` returns null (xLLM 87e8d6ed).
    """,
)
