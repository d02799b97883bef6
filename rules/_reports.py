"""Words the part of a report that depends on a kernel's specialisation."""

from __future__ import annotations

from tl_lint.base.findings import Fix, Report, Severity
from tl_lint.base.source import Place
from tl_lint.ir.kernel import Kernel
from tl_lint.readers.tilelang.spelling import describe_arguments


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
    return Report(place, text, fix, related, weight, severity)
