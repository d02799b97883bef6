"""The files open in an editor and their latest results. Knows nothing of the protocol."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from tl_lint.apps.server.mending import mended
from tl_lint.apps.server.reading import Reading
from tl_lint.base.errors import UsageError
from tl_lint.base.intake import RefusedSource, obstacles
from tl_lint.base.source import SourceFile
from tl_lint.base.workspace import Document, Workspace
from tl_lint.engine.baseline import DEFAULT_NAME, Baselines
from tl_lint.engine.check import Outcome
from tl_lint.engine.config import CONFIGURATION_NAMES, Configurations, Overrides
from tl_lint.engine.dependencies import Dependencies, Observer
from tl_lint.engine.discovery import Discovery
from tl_lint.engine.run import Run

if TYPE_CHECKING:
    from tl_lint.fixers import Generated

Stamps = dict[str, tuple[int, int] | None]


class Conversion(NamedTuple):
    result: Generated | str  # or the reason for refusing
    dependencies: Dependencies


class Checked(NamedTuple):
    text: str  # as the editor holds it
    document: Document
    outcome: Outcome
    conversions: dict[str, Conversion]  # by kind of action, worked out on request


class Session:
    def __init__(self, overrides: Overrides) -> None:
        self.texts: dict[Path, str] = {}
        self.checked: dict[Path, Checked] = {}
        self._edited_lines: dict[Path, int] = {}
        self._unchecked: dict[Path, Document] = {}  # read for the typing aids, ahead of a check or mended
        self._overrides = overrides
        self._configured: Run | None = None
        self._configuration_stamps: Stamps = {}
        self._dependency_stamps: Stamps = {}

    def run(self) -> Run:
        """A run over the editor's texts. Raises UsageError."""
        if self._configured is None:
            configurations = Configurations(self._overrides)
            self._configured = Run(configurations, Baselines(configurations))
        return self._configured.over(self.texts)

    def edit(self, path: Path, text: str) -> None:
        old, new = (SourceFile(path, each).lines for each in (self.texts.get(path, ""), text))
        differing = (at for at, (was, now) in enumerate(zip(old, new, strict=False), 1) if was != now)
        self._edited_lines[path] = next(differing, len(new))
        self.texts[path] = text
        self.checked.pop(path, None)  # the client waits for this version, even if the text is the same
        self._unchecked = {each: document for each, document in self._unchecked.items() if each == path}

    def reading(self, path: Path) -> Reading | None:
        """Of a Python file's present text. It runs no rule, so typing does not wait for a check."""
        try:
            run = self.run()
            checked = self.checked.get(path)
            document = checked.document if checked else run.document(run.source(path))
        except UsageError:
            return None
        source = document.source
        if not document.is_python or isinstance(source, RefusedSource):
            return None
        if any(not obstacle.is_limit for obstacle in document.model(obstacles)):
            document = run.document(mended(source, self._edited_lines.get(path)) or source)
        elif checked:
            return Reading(source, document)
        earlier = self._unchecked.get(path)  # each keystroke on a broken line is mended to the same text
        if not earlier or earlier.source.text != document.source.text:
            earlier = self._unchecked[path] = document
        return Reading(source, earlier)

    def has_disk_changed(self) -> bool:
        """A cheap test, for editors that do not watch files."""
        return any(_stamps(stamps) != stamps for stamps in (self._configuration_stamps, self._dependency_stamps))

    def refresh(self) -> list[Path]:
        """Checks again each open file whose text, neighbours or configuration changed, and returns those."""
        if _stamps(self._configuration_stamps) != self._configuration_stamps:
            self._configured, self._configuration_stamps, self.checked = None, {}, {}
        if self.has_disk_changed() or not self._configured or self._unchecked.keys() - self.texts.keys():
            self._unchecked = {}
        self._dependency_stamps = _stamps(self._dependency_stamps)
        self.checked = {path: checked for path, checked in self.checked.items() if path in self.texts}
        observer = Observer(self._configured.over(self.texts).workspace if self._configured else Workspace(self.texts))
        stale = [path for path in self.texts if not self._is_current(path, observer)]
        for path in stale:
            self.checked[path] = self._check(path)
        seen = (checked.outcome.dependencies for checked in self.checked.values())
        names = {name for found in seen if found for name in (*found.texts, *found.probes, *found.listings)}
        self._dependency_stamps = {name: self._dependency_stamps.get(name) for name in names}
        return stale

    def _is_current(self, path: Path, observer: Observer) -> bool:
        checked = self.checked.get(path)
        if checked is None or checked.text != self.texts[path]:
            return False
        return checked.outcome.dependencies is None or observer.is_current(checked.outcome.dependencies)

    def _check(self, path: Path) -> Checked:
        text = self.texts[path]
        self._watch(folder / name for folder in path.parents for name in (*CONFIGURATION_NAMES, DEFAULT_NAME))
        self._watch([self._overrides.file])
        try:
            run = self.run()
            self._watch([run.configurations.for_file(path).baseline])
            document = run.document(run.source(path))
            is_excluded = Discovery(run.configurations).is_excluded(path)
            return Checked(text, document, Outcome(relevant=False) if is_excluded else run.check(document), {})
        except UsageError as error:
            return Checked(text, Document(SourceFile(path, text)), Outcome(faults=(str(error),), relevant=False), {})

    def _watch(self, files: Iterable[Path | None]) -> None:
        names = {str(file) for file in files if file}
        self._configuration_stamps |= _stamps(names - self._configuration_stamps.keys())


def _stamps(names: Iterable[str]) -> Stamps:
    stamps: Stamps = {}
    for name in names:
        try:
            status = os.stat(name)
            stamps[name] = status.st_mtime_ns, status.st_size
        except (OSError, ValueError):
            stamps[name] = None
    return stamps
