from collections.abc import Iterator

from tl_lint.readers.xllm.kernel_class import KernelClass, kernel_classes

from .._rule import Report, Rule, Severity
from ._trees import KERNEL, pair


def check(kernel: KernelClass) -> Iterator[Report]:
    seen = set()
    for field in kernel.schema or ():
        if not field.is_well_formed:
            yield Report(field.place, "The schema takes `DispatchField(name, kind)` entries alone. Write this as one.")
        if isinstance(field.kind, str) and field.kind not in ("int32", "dtype"):
            yield Report(field.place, f'The kind {field.kind!r} does not exist. Use "int32" or "dtype".')
        if isinstance(field.name, str):
            if not (field.name.isascii() and field.name.isidentifier()):
                yield Report(field.place, f"{field.name!r} is not a C identifier. Use letters, digits and underscores.")
            elif field.name in seen:
                yield Report(field.place, f"The schema has `{field.name}` twice. Remove one.")
            seen.add(field.name)


BAD, GOOD = pair(KERNEL, 'DispatchField("width", "int32")', 'DispatchField("width", "int64")')

RULE = Rule(
    code="TL903",
    name="invalid-dispatch-field",
    severity=Severity.ERROR,
    summary="A `DISPATCH_SCHEMA` entry is not a valid `DispatchField`",
    reason="""
    Each field becomes a member of a generated C++ struct. Its name is a unique C identifier, and its kind is
    `"int32"` or `"dtype"`.
    """,
    bad=BAD,
    good=GOOD,
    subjects=kernel_classes,
    check=check,
    evidence="""
    `DispatchField.validate` and `TilelangKernel.dispatch_schema` in `common/spec.py` raise (xLLM 87e8d6ed).
    """,
)
