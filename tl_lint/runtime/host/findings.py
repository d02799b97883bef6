"""What a run has found: the static rules on real arguments, and the executor's faults, under `check`'s settings."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from tl_lint.base.findings import Finding, Related, Severity
from tl_lint.base.source import SourceFile
from tl_lint.base.suppression import suppressions
from tl_lint.base.workspace import Document, Workspace
from tl_lint.engine.apply import apply_rule
from tl_lint.engine.baseline import Baselines
from tl_lint.engine.config import Configurations
from tl_lint.engine.suppression import Suppressions
from tl_lint.python.machine import Machine
from tl_lint.readers.host.arguments import launches
from tl_lint.readers.host.model import hosts
from tl_lint.readers.program import ObservedProgram
from tl_lint.readers.subjects import kernel_variants, kernels
from tl_lint.readers.tilelang.specialisation import Specialisation
from tl_lint.readers.tilelang.traced import TracedKernel
from tl_lint.rules import Rule, all_rules
from tl_lint.runtime.execution.results import Fault


def _is_on_kernels(rule: Rule[Any]) -> bool:
    """Cost and the layout of files are left to `check`: they change no result."""
    return rule.subjects in (kernels, kernel_variants) and rule.code.startswith(("TL3", "TL4", "TL5", "TL6"))


def _is_on_host_code(rule: Rule[Any]) -> bool:
    """Wrappers and launches. What tests and references do on the NPU is left to `check`."""
    return rule.subjects is launches or (rule.subjects is hosts and rule.code.startswith("TL10"))


def _comments(document: Document) -> Suppressions:
    return Suppressions(document.model(suppressions))


def _repeats(finding: Finding, others: Sequence[Finding]) -> bool:
    """Whether it stands at a call into another file, which has the same finding at the place itself."""
    return any(
        (other.code, other.path) == (finding.code, note.path)
        and note.span.line <= other.span.line <= note.span.end_line
        for note in finding.related
        if note.path != finding.path
        for other in others
    )


class Ledger:
    def __init__(self, configurations: Configurations, workspace: Workspace) -> None:
        self._configurations, self._workspace = configurations, workspace
        self._baselines = Baselines(configurations)
        self._found: dict[tuple[Path, int, str], Finding] = {}  # one for each rule and line
        self.sources: dict[Path, SourceFile] = {}

    @property
    def findings(self) -> list[Finding]:
        """An error also takes the place of its rule's warning at the cause that it names."""
        found = self._found
        errors = [each for each in found.values() if each.severity is Severity.ERROR]
        causes = {(note.path, note.span.line, each.code) for each in errors for note in each.related}
        return [found[key] for key in sorted(found) if key not in causes or found[key].severity is Severity.ERROR]

    def document(self, source: SourceFile) -> Document:
        self.sources[source.path] = source
        return Document(source, self._configurations.for_file(source.path).settings, self._workspace)

    def add(self, findings: Iterable[Finding]) -> None:
        """An error that the executor met takes the place of a rule's warning."""
        for finding in findings:
            key = finding.path, finding.span.line, finding.code
            earlier = self._found.get(key)
            if earlier is None or (finding.severity is Severity.ERROR and earlier.severity is not Severity.ERROR):
                self._found[key] = finding

    def of_kernel(self, machine: Machine, kernel: TracedKernel) -> list[Finding]:
        compiled_at = kernel.options.site or kernel.site
        others = [] if compiled_at.source is kernel.source else [self.document(compiled_at.source)]
        return self._apply(machine, [kernel.document, *others], {kernel.specialisation: kernel}, _is_on_kernels)

    def of_host(
        self, machine: Machine, sources: Iterable[SourceFile], traced: dict[Specialisation, TracedKernel]
    ) -> list[Finding]:
        return self._apply(machine, map(self.document, sources), traced, _is_on_host_code)

    def _apply(
        self,
        machine: Machine,
        documents: Iterable[Document],
        traced: dict[Specialisation, TracedKernel],
        applies: Callable[[Rule[Any]], bool],
    ) -> list[Finding]:
        found: list[Finding] = []
        for document in documents:
            source, selection = document.source, self._configurations.selection_for(document.path)
            ObservedProgram(document, machine, traced)
            rules, comments = filter(selection.runs, filter(applies, all_rules())), _comments(document)
            found += self._shown(source, [each for rule in rules for each in apply_rule(rule, document, comments)])
        return [each for each in found if not _repeats(each, found)]

    def of_faults(self, faults: Iterable[Fault]) -> list[Finding]:
        found: list[Finding] = []
        for fault in faults:
            name = next(rule.name for rule in all_rules() if rule.code == fault.code)
            where = f" First in {fault.place}." if fault.place else ""
            related = tuple(Related(site.source.path, site.span, note) for site, note in fault.related)
            site, message = fault.site, f"{fault.message}{where} {fault.help}".strip()
            finding = Finding(fault.code, name, Severity.ERROR, site.source.path, site.span, message, None, related)
            found += self._shown(site.source, _comments(self.document(site.source)).unsuppressed([finding]))
        return found

    def _shown(self, source: SourceFile, findings: list[Finding]) -> tuple[Finding, ...]:
        kept = tuple(filter(self._configurations.selection_for(source.path).shows, findings))
        baseline = self._baselines.for_folder(source.path.parent) if kept else None
        return baseline.new_findings(kept, source) if baseline else kept
