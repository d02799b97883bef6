from collections.abc import Iterator

from tl_lint.readers.xllm.kernel_class import KernelClass, kernel_classes

from .._rule import Report, Rule, Severity
from ._trees import KERNEL, pair


def check(kernel: KernelClass) -> Iterator[Report]:
    function, parameters = kernel.generator, kernel.generator_parameters
    if function is None or parameters is None:
        return
    required, keywords = parameters
    schema = {field.name for field in kernel.schema or () if isinstance(field.name, str)}
    for variant in kernel.variants:
        refused = [f"`{name}`" for name in variant.fields if keywords is not None and name not in keywords]
        # A missing schema field is the specialisation's fault, and has its own rule.
        unfilled = [f"`{name}`" for name in required if name not in (*variant.fields, *schema)]
        if refused:
            message = f"{variant.label} passes {', '.join(refused)} to `generate_source`. Add a parameter for each."
        elif unfilled and variant.is_complete:
            message = (
                f"{variant.label} gives no {', '.join(unfilled)} to `generate_source`. Add the field, or a default."
            )
        else:
            continue
        yield Report(function.site.header, message, related=((variant.place, "the specialisation"),))


BAD, GOOD = pair(KERNEL, "def generate_source(width, dtype):", 'def generate_source(width):\n        dtype = "float16"')

RULE = Rule(
    code="TL907",
    name="generate-source-parameters",
    severity=Severity.ERROR,
    summary="`generate_source` does not take a specialisation's fields",
    reason="""
    The build calls `generate_source(**fields)` with every field of a specialisation, whether it is in the schema or
    not.
    """,
    bad=BAD,
    good=GOOD,
    subjects=kernel_classes,
    check=check,
    evidence="""
    `_run_variant_worker` in `kernel_family_builder.py` makes that call, which raises `TypeError` (xLLM 87e8d6ed).
    """,
)
