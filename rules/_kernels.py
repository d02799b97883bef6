"""What rules on kernels are written with: their subjects, and reports that name the specialisation."""

from collections.abc import Callable, Iterable, Iterator

from tl_lint.analysis.certainty import is_compiled
from tl_lint.base.findings import Fix, Report, Severity
from tl_lint.base.source import Place
from tl_lint.ir.kernel import Kernel, Op
from tl_lint.readers.subjects import Variants, kernel_variants, kernels
from tl_lint.readers.tilelang.spelling import describe_arguments
from tl_lint.readers.tilelang.traced import TracedKernel
from tl_lint.readers.xllm.variants import shipping_call

from ._examples import in_kernel

__all__ = [
    "Kernel",
    "Op",
    "TracedKernel",
    "Variants",
    "describe_arguments",
    "in_kernel",
    "is_compiled",
    "kernel_variants",
    "kernels",
    "report_on",
    "unless_tuned_away",
]


def unless_tuned_away(check: Callable[[TracedKernel], Iterable[Report]]) -> Callable[[Variants], Iterator[Report]]:
    """An autotuner discards the candidates that fail, so their faults count only if every candidate has one."""

    def check_variants(variants: Variants) -> Iterator[Report]:
        tuned = []
        for kernel in variants:
            if kernel.specialisation.tuned:
                tuned.append(list(check(kernel)))
            else:
                yield from check(kernel)
        if tuned and all(tuned):
            yield from tuned[0]

    return check_variants


def report_on(
    kernel: Kernel,
    place: Place,
    message: str,
    *,
    fix: Fix | None = None,
    related: tuple[tuple[Place, str], ...] = (),
    weight: int = 0,
    severity: Severity | None = None,
) -> Report:
    """A report that depends on this specialisation. `{arguments}` in the message becomes " with M=1024 (...)"."""
    call = kernel.call_site
    described = describe_arguments(kernel)
    if call and described:
        related = (*related, (call, f"{kernel.name} is specialised here"))
    before, marker, after = message.partition("{arguments}")
    text = f"{before}{described}{after}" if marker or not described else f"{message} Found{described}."
    # The commit that ships a new variant of an xLLM kernel holds only the file of its class.
    cause = shipping_call(kernel.specialisation.factory) if described and isinstance(kernel, TracedKernel) else None
    return Report(place, text, fix, related, weight, severity, cause)
