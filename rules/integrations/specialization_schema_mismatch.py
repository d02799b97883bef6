from collections.abc import Iterator

from tl_lint.python.values import SCALARS
from tl_lint.readers.xllm.kernel_class import KernelClass, kernel_classes

from .._rule import Report, Rule, Severity
from ._trees import KERNEL, pair


def check(kernel: KernelClass) -> Iterator[Report]:
    kinds = {field.name: field.kind for field in kernel.schema or () if isinstance(field.name, str)}
    for variant in kernel.variants:
        if variant.is_complete and (missing := [f"`{name}`" for name in kinds if name not in variant.fields]):
            yield Report(
                variant.place,
                f"{variant.label} lacks {', '.join(missing)} of `DISPATCH_SCHEMA`. Give it a value for each field.",
            )
        for name, value in variant.fields.items():
            wanted = int if kinds.get(name) == "int32" else str if kinds.get(name) == "dtype" else None
            if wanted and type(value) in SCALARS and type(value) is not wanted:
                message = (
                    f"`{name}` is {value!r}, but its kind is {kinds[name]!r}. Make it a plain `{wanted.__name__}`."
                )
                yield Report(variant.place_of(name), message)


BAD, GOOD = pair(
    KERNEL, '{"variant_key": f"w{w}", "width": w, "dtype": "float16"}', '{"variant_key": f"w{w}", "width": w}'
)

RULE = Rule(
    code="TL904",
    name="specialization-schema-mismatch",
    severity=Severity.ERROR,
    summary="A specialisation lacks a schema field, or gives it the wrong type",
    reason="""
    Every specialisation has every field of `DISPATCH_SCHEMA`: an `int` for `"int32"` (not a `bool`), and a string
    for `"dtype"`. It may have more. Comprehensions and helper functions are evaluated.
    """,
    bad=BAD,
    good=GOOD,
    subjects=kernel_classes,
    check=check,
    evidence="""
    `kernel_registry.py` raises `ValueError` for a missing field, and `_render_dispatch_value_literal` in
    `kernels/utils.py` raises `TypeError` for a wrong type (xLLM 87e8d6ed).
    """,
)
