"""What a rule is made of."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from textwrap import dedent, indent
from types import MappingProxyType
from typing import Any, Generic, NamedTuple, TypeVar

from tl_lint.base.compiler_version import Version, version_text
from tl_lint.base.findings import Edit, Fix, Report, Safety, Severity
from tl_lint.base.workspace import Document
from tl_lint.targets.toolchain import FORK, Toolchain, Toolchains

__all__ = ["BODY", "Cure", "Edit", "Example", "Fix", "Report", "Rule", "Safety", "Severity", "until"]

Subject = TypeVar("Subject")

BODY = "<body>"


class Example(NamedTuple):
    """A file for `explain`, the rule reference and the tests. Texts are dedented before use."""

    code: str
    path: str = "kernel.py"
    beside: Mapping[str, str] = MappingProxyType({})  # other files, by path from the same root
    excerpt: str | None = None  # the part worth reading, when the rest is scaffolding
    frame: str | None = None  # a file with a line that is `BODY`, at which `code` goes in

    @property
    def text(self) -> str:
        """Put together on demand: every check loads the examples, and none reads them."""
        if self.frame is None:
            return self.code
        before, _, after = self.frame.partition(BODY)
        head, newline, margin = before.rpartition("\n")
        return head + newline + indent(dedent(self.code).strip("\n"), margin) + after

    def with_text(self, text: str) -> "Example":
        return self._replace(code=text, frame=None)

    @property
    def files(self) -> dict[str, str]:
        return {path: dedent(text).lstrip("\n") for path, text in {self.path: self.text, **self.beside}.items()}

    @property
    def shown(self) -> str:
        return dedent(self.excerpt or self.text).strip("\n")


class Cure(NamedTuple):
    """One way to mend a finding, as two programs that give the same result."""

    title: str
    before: Example
    after: Example


class Rule(Generic[Subject]):
    """Each rule file assigns one of these to `RULE`. Prose is Markdown, and is dedented before use."""

    def __init__(  # not a dataclass: importing that module would add a twentieth to a short run
        self,
        *,
        code: str,
        name: str,
        severity: Severity,
        summary: str,  # one line, with no full stop
        reason: str,
        bad: Example,
        good: Example,
        subjects: Callable[[Document], Sequence[Subject]],  # asked once a document, and shared between rules
        check: Callable[[Subject], Iterable[Report]],
        holds_for: Toolchains = FORK,  # a subject with another toolchain is passed over
        garbles: bool = False,  # a defect of the compiler that gives wrong numbers, which `run` does not reproduce
        needs_launch: bool = False,  # the compiler accepts the fault, so a kernel that is only compiled does not mind
        cures: Sequence[Cure] = (),
        evidence: str = "",  # required of errors: what shows the failure, and on which compiler version
        fix: Safety | None = None,  # the safest fix that the rule offers
        is_advice_in: Callable[[Document], bool] | None = None,  # where all that it reports is only advice
    ) -> None:
        self.code, self.name, self.severity, self.fix = code, name, severity, fix
        self.summary, self.reason, self.evidence, self.bad, self.good = summary, reason, evidence, bad, good
        self.cures, self.garbles, self.needs_launch = cures, garbles, needs_launch
        self.subjects, self.check, self.holds_for, self.is_advice_in = subjects, check, holds_for, is_advice_in

    def reports(self, document: Document) -> Iterator[Report]:
        for subject in document.model(self.subjects):
            toolchain = getattr(subject, "toolchain", None)
            if toolchain is None or self.holds_for.include(toolchain):
                for report in self.check(subject):
                    if self._cannot_show_in(subject):
                        yield report._replace(severity=Severity.ADVICE)
                    else:
                        yield until(self.holds_for.mended_in, toolchain, report)

    def _cannot_show_in(self, subject: object) -> bool:
        """Tests of the compiler build kernels that are never run, or never even compiled."""
        kernels: Any = subject if isinstance(subject, list) else [subject]
        return all(
            getattr(each, "is_fixture", False) and (self.needs_launch or not each.options.how) for each in kernels
        )


def until(mended_in: Version | None, toolchain: Toolchain | None, report: Report) -> Report:
    """A report of a defect that a later compiler mends. It is an error only if the version is known to have it."""
    if not mended_in or not toolchain or toolchain.is_at_least(mended_in) is False:
        return report
    hint = f"That is mended in {version_text(mended_in)}: set `tilelang-version` to say which you use."
    severity = Severity.ADVICE if report.severity is Severity.ADVICE else Severity.WARNING
    return report._replace(message=f"{report.message} {hint}", severity=severity)
