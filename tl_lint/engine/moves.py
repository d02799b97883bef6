"""Follows a baseline's entries to the file's new name. It needs no history, which a shallow clone does not have."""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable
from math import inf
from pathlib import Path

from tl_lint.base.findings import Finding
from tl_lint.base.source import SourceFile
from tl_lint.engine.baseline import Baseline, evened, line_text
from tl_lint.engine.config import Configurations
from tl_lint.engine.discovery import Discovery

Entries = Counter[tuple[str, str]]  # of one file, by code and text


class Moves:
    """The entries of a file that is gone pass to one file that has none: the one most like it. So a copy is new."""

    def __init__(
        self,
        configurations: Configurations,
        source_of: Callable[[Path], SourceFile],
        findings_in: Callable[[SourceFile], Iterable[Finding]],
    ) -> None:
        self._configurations, self._source_of, self._findings_in = configurations, source_of, findings_in

    def follow(self, baseline: Baseline, paths: Collection[Path], *, everywhere: bool) -> None:
        """Without `everywhere`, looks further than `paths` only when one of them may be a moved file."""
        entries: dict[str, Entries] = defaultdict(Counter)
        for key, count in baseline.counts.items():
            entries[key.path][key.code, key.text] = count
        if not everywhere and all(baseline.name_of(path) in entries for path in paths):
            return
        gone = {name: own for name, own in entries.items() if not os.path.exists(baseline.path_of(name))}

        def claims(candidates: Iterable[Path]) -> list[tuple[str, SourceFile]]:
            sources = (self._source_of(path) for path in candidates if baseline.name_of(path) not in entries)
            return [(name, source) for source in sources for name in _resembled(source, gone)]

        if not gone:
            return
        suspects = set(paths) if everywhere else {source.path for _, source in claims(paths)}
        roots = {_project_of(path, baseline) for path in suspects}
        rivals = Discovery(self._configurations).add(sorted(filter(os.path.isdir, roots))).files
        ranked = [
            (likeness, name, baseline.name_of(source.path))
            for name, source in claims({*suspects, *rivals})
            if (likeness := self._likeness(source, name, gone[name]))[0]
        ]
        for _, old, new in sorted(ranked, reverse=True):
            if new not in entries and old in gone:
                entries[new] = gone.pop(old)
                baseline.rename(old, new)

    def _likeness(self, source: SourceFile, name: str, own: Entries) -> tuple[int, bool, float]:
        """Shared findings decide, then the name, then age: moving a file keeps its time, and copying does not."""
        found = Counter((finding.code, line_text(finding, source)) for finding in self._findings_in(source))
        written = os.path.getmtime(source.path) if os.path.exists(source.path) else inf
        return (found & own).total(), source.path.name == name.rpartition("/")[2], -written


def _resembled(source: SourceFile, gone: dict[str, Entries]) -> list[str]:
    """The files that are gone of whose accepted lines this one has at least half."""
    lines = set(map(evened, source.lines))
    return [name for name, own in gone.items() if 2 * sum(text in lines for _, text in own) >= len(own)]


def _project_of(path: Path, baseline: Baseline) -> Path:
    tops = (folder for folder in path.parents if folder == baseline.file.parent or os.path.exists(folder / ".git"))
    return next(tops, path.parent)
