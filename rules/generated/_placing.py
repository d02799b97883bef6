"""Moves a report on lowered source to the Python kernel that the user asked about."""

from tl_lint.ir.workload import Context
from tl_lint.readers.cpp.generated.model import GeneratedKernel

from .._kernels import report_on
from .._rule import Report


def placed(
    kernel: GeneratedKernel, report: Report, buffer: str | None, role: str, context: Context | None = None
) -> Report:
    """The last three arguments are those of `PythonOrigin.place`."""
    if not (origin := kernel.origin):
        return report
    place = origin.place(buffer, role, context or Context())
    message = f"{report.message} Found in the `{kernel.target}` source generated{{arguments}}."
    return report_on(origin.kernel, place, message, weight=report.weight, severity=report.severity)
