import re
from collections.abc import Iterator

from tl_lint.python.scope import MISSING
from tl_lint.python.values import SCALARS
from tl_lint.readers.xllm.kernel_class import KernelClass, Variant, kernel_classes

from .._rule import Report, Rule, Severity
from ._trees import KERNEL, pair


def check(kernel: KernelClass) -> Iterator[Report]:
    seen: dict[str, Variant] = {}
    for variant in kernel.variants:
        key = variant.key
        if key is MISSING and variant.is_complete:
            yield Report(variant.place, "This specialisation has no `variant_key`. Give it a unique one.")
        elif type(key) in SCALARS and not (isinstance(key, str) and re.fullmatch(r"\w+", key, re.ASCII)):
            yield Report(
                variant.place,
                f"The variant key {key!r} cannot be part of a C symbol. Use letters, digits and underscores.",
            )
        elif (
            kernel.variants_coexist and isinstance(key, str) and (first := seen.setdefault(key, variant)) is not variant
        ):
            differing = [f"`{name}`" for name, value in variant.fields.items() if first.fields.get(name) != value]
            remedy = f"Put {', '.join(differing)} into the key" if differing else "Remove one"
            related = () if first.place == variant.place else ((first.place, "first used here"),)
            yield Report(variant.place, f"Two specialisations have the variant key `{key}`. {remedy}.", related=related)


BAD, GOOD = pair(
    KERNEL,
    '"variant_key": f"w{w}", "width": w, "dtype": "float16"} for w in (64, 128)',
    '"variant_key": "fp16", "width": w, "dtype": "float16"} for w in (64, 128)',
)

RULE = Rule(
    code="TL905",
    name="invalid-variant-key",
    severity=Severity.ERROR,
    summary="A `variant_key` is missing, malformed or repeated",
    reason="""
    The key names the variant's folder and its C symbol, so it is unique and has letters, digits and underscores
    alone. In a comprehension, it must include every loop variable.
    """,
    bad=BAD,
    good=GOOD,
    subjects=kernel_classes,
    check=check,
    evidence="""
    `KernelSpec.validate` in `common/spec.py` and `kernel_registry.py` raise `ValueError` (xLLM 87e8d6ed).
    """,
)
