"""Checks many files, each under its own configuration, with the cache, the process pool and the baseline."""

from __future__ import annotations

import gc
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path

from tl_lint.base.findings import Finding
from tl_lint.base.intake import RefusedSource, open_source
from tl_lint.base.source import SourceFile
from tl_lint.base.workspace import Document, Workspace
from tl_lint.engine.baseline import Baseline, Baselines
from tl_lint.engine.cache import Cache
from tl_lint.engine.check import Outcome, check_document
from tl_lint.engine.config import Configurations, Overrides
from tl_lint.engine.dependencies import Dependencies
from tl_lint.engine.moves import Moves
from tl_lint.engine.pool import Examiner, examine_in_parallel
from tl_lint.engine.projects import Projects
from tl_lint.engine.selection import Selection

Progress = Callable[[int, int], None]  # files done, files in all

_LONG_RUN = 200  # files. Their models are cycles, which pile up; a shorter run leaves them to the exit
_FULL_COLLECTION = 150  # files. What outlived a young collection is freed by nothing else


class Run:
    """One view of the files. After they change, make another with `over`."""

    def __init__(
        self,
        configurations: Configurations,
        baselines: Baselines | None = None,
        overlay: Mapping[Path, str] | None = None,
        open_workspace: Callable[[Mapping[Path, str]], Workspace] = Workspace,
    ) -> None:
        self.configurations = configurations
        self.baselines = baselines
        self.workspace = open_workspace(overlay or {})
        self.workspace.importers = Projects(configurations, self.workspace.overlay).importers
        self._open_workspace = open_workspace

    def over(self, overlay: Mapping[Path, str]) -> Run:
        """A run that sees these texts in place of the files on disk."""
        return Run(self.configurations, self.baselines, {**self.workspace.overlay, **overlay}, self._open_workspace)

    def source(self, path: Path) -> SourceFile:
        """A checked file's text, for showing it. Empty if the file has gone since."""
        try:
            return open_source(path, self.workspace)
        except OSError:
            return SourceFile(path, "")

    def document(self, source: SourceFile) -> Document:
        return Document(source, self.configurations.for_file(source.path).settings, self.workspace)

    def check(self, document: Document) -> Outcome:
        outcomes = {document.path: self._examine(document, parse=True)}
        return self._without_baseline(outcomes, lambda _: document.source)[document.path]

    def every_finding(self, source: SourceFile) -> tuple[Finding, ...]:
        """Of all rules, whatever is selected. The file need not have been named, so it is never lowered."""
        document = Run(self.configurations, overlay=self.workspace.overlay).document(source)
        return check_document(document, Selection.default().refined(["ALL"])).findings

    def follow_moves(self, baseline: Baseline, paths: Collection[Path], *, everywhere: bool = False) -> None:
        Moves(self.configurations, self.source, self.every_finding).follow(baseline, paths, everywhere=everywhere)

    def check_files(
        self, files: Mapping[Path, bool], *, cache: Cache | None = None, jobs: int = 1, progress: Progress | None = None
    ) -> dict[Path, Outcome]:
        """`files` says of each whether to parse it even if it cannot concern Ascend."""
        outcomes: dict[Path, Outcome] = {}
        for path in files:
            if cache and (hit := cache.get(path)):
                outcomes[path] = hit
        for path, outcome in self._examine_all({path: files[path] for path in files if path not in outcomes}, jobs):
            outcomes[path] = outcome
            if cache:
                cache.put(path, outcome)
            if progress:
                progress(len(outcomes), len(files))
        if cache:
            cache.save()

        # A helper that does not parse hides from the kernels beside it what they import from it.
        kernel_folders = {
            path.parent for path, outcome in outcomes.items() if outcome.relevant and path.suffix == ".py"
        }
        for path, parsed in files.items():
            if not parsed and not outcomes[path].relevant and path.parent in kernel_folders:
                outcomes[path] = self.examine_file(path, parse=True)
        return self._without_baseline({path: outcomes[path] for path in files}, self.source)

    def examine_file(self, path: Path, *, parse: bool) -> Outcome:
        """Checks one file afresh, without the baseline."""
        try:
            source = open_source(path, self.workspace)
        except OSError as error:
            return Outcome(faults=(f"cannot read the file: {error.strerror}",))
        return self._examine(self.document(source), parse=parse)

    def examine_in_turn(self, files: Iterable[tuple[Path, bool]]) -> Iterator[tuple[Path, Outcome]]:
        for done, (path, parse) in enumerate(files):
            yield path, self.examine_file(path, parse=parse)
            if done > _LONG_RUN:
                gc.collect(0 if done % _FULL_COLLECTION else 2)

    def _examine(self, document: Document, *, parse: bool) -> Outcome:
        selection = self.configurations.selection_for(document.path)
        outcome = check_document(document, selection, parse=parse)
        if (parse or outcome.relevant) and not isinstance(document.source, RefusedSource):
            return outcome._replace(dependencies=Dependencies.of(document))
        return outcome

    def _examine_all(self, files: Mapping[Path, bool], jobs: int) -> Iterator[tuple[Path, Outcome]]:
        left = dict(files)
        for path, outcome in examine_in_parallel(partial(_examiner, self.configurations.overrides), files, jobs):
            del left[path]
            yield path, outcome
        yield from self.examine_in_turn(left.items())

    def _without_baseline(
        self, outcomes: dict[Path, Outcome], source_of: Callable[[Path], SourceFile]
    ) -> dict[Path, Outcome]:
        members: dict[Baseline, list[Path]] = defaultdict(list)
        for path, outcome in outcomes.items():
            if self.baselines and outcome.findings and (baseline := self.baselines.for_folder(path.parent)):
                members[baseline].append(path)
        for baseline, paths in members.items():
            self.follow_moves(baseline, paths)
            for path in paths:
                findings = outcomes[path].findings
                new = baseline.new_findings(findings, source_of(path))
                outcomes[path] = outcomes[path]._replace(findings=new, baselined=len(findings) - len(new))
        return outcomes


def _examiner(overrides: Overrides) -> Examiner:
    return Run(Configurations(overrides)).examine_in_turn
