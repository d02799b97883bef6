from collections.abc import Iterator

from tl_lint.readers.xllm.kernel_class import KernelClass, Variant, kernel_classes

from .._rule import Report, Rule, Severity
from ._trees import KERNEL, pair


def check(kernel: KernelClass) -> Iterator[Report]:
    names = [field.name for field in kernel.schema or ()]
    seen: dict[tuple[object, ...], Variant] = {}
    for variant in kernel.variants if kernel.variants_coexist else ():
        values = tuple(variant.fields.get(name) if isinstance(name, str) else None for name in names)
        if values and all(isinstance(value, int | str) for value in values):
            first = seen.setdefault(values, variant)
            if first is not variant and first.key != variant.key:
                fields = ", ".join(f"{name}={value!r}" for name, value in zip(names, values, strict=True))
                message = (
                    f"{variant.label} is never chosen, as an earlier variant has {fields} too. "
                    "Add what tells them apart to the schema."
                )
                yield Report(variant.place, message)


BAD, GOOD = pair(KERNEL, '{"variant_key": f"w{w}", "width": w,', '{"variant_key": f"w{w}", "width": 64,')

RULE = Rule(
    code="TL906",
    name="unreachable-specialization",
    severity=Severity.WARNING,
    summary="Two specialisations have the same dispatch values",
    reason="""
    At run time, `find_<kernel>_kernel_entry` returns the first variant whose schema fields match. A later one with
    the same values is compiled and never launched.
    """,
    bad=BAD,
    good=GOOD,
    subjects=kernel_classes,
    check=check,
)
