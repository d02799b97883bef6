"""What the rules on coverage share. Most kernels plainly cover everything, and do without the search for a cause."""

from collections.abc import Iterator

from tl_lint.analysis.coverage import Topic
from tl_lint.analysis.coverage.screening import may_have_fault

from .._kernels import TracedKernel
from .._rule import Report

__all__ = ["Topic", "reports_on"]


def reports_on(kernel: TracedKernel, topic: Topic) -> Iterator[Report]:
    if not kernel.analysis(may_have_fault):
        return
    from tl_lint.analysis.coverage.faults import coverage_faults

    from ._coverage_words import report_of

    yield from (report_of(kernel, fault) for fault in kernel.analysis(coverage_faults) if fault.topic is topic)
