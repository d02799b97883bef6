"""Baselines: findings that a project has accepted, known by path, code and source text so that lines may move."""

from __future__ import annotations

import json
import os
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from tl_lint.base.errors import UsageError
from tl_lint.base.findings import Finding
from tl_lint.base.source import SourceFile
from tl_lint.base.workspace import lies_in, real_path
from tl_lint.engine.config import Configurations, absolute
from tl_lint.engine.writing import write_atomically

DEFAULT_NAME = "tl-lint-baseline.json"
FORMAT_VERSION = 1


class Key(NamedTuple):
    path: str  # from the baseline's folder, with forward slashes
    code: str
    text: str


def line_text(finding: Finding, source: SourceFile) -> str:
    """The finding's first line, with its white space evened out."""
    return evened("".join(source.lines[finding.span.line - 1 : finding.span.line]))


def evened(line: str) -> str:
    return " ".join(line.split())


class Baseline:
    def __init__(self, file: Path, counts: Counter[Key] | None = None) -> None:
        self.file = file
        self.counts: Counter[Key] = counts or Counter()

    @classmethod
    def load(cls, file: Path) -> Baseline:
        from tl_lint.engine.baseline_schema import entries_of

        try:
            entries = entries_of(file.read_bytes().decode("utf-8-sig"), FORMAT_VERSION)
        except OSError as error:
            hint = "; `tl-lint baseline write` creates one" if isinstance(error, FileNotFoundError) else ""
            raise UsageError(f"cannot read the baseline {file}: {error.strerror}{hint}") from error
        except (ValueError, RecursionError) as error:
            raise UsageError(f"{file} is not a usable baseline: {error}") from error
        baseline = cls(file)
        for entry in entries:
            baseline.counts[Key(entry.path, entry.code, entry.text)] += entry.count
        return baseline

    def save(self) -> None:
        entries = [{**key._asdict(), "count": count} for key, count in sorted(self.counts.items()) if count > 0]
        text = json.dumps({"version": FORMAT_VERSION, "findings": entries}, indent=2, ensure_ascii=False)
        write_atomically(self.file, f"{text}\n".encode(errors="backslashreplace"))

    def name_of(self, path: Path) -> str:
        return os.path.relpath(os.path.realpath(path), os.path.realpath(self.file.parent)).replace(os.sep, "/")

    def keys_of(self, findings: Iterable[Finding], source: SourceFile) -> list[Key]:
        name = self.name_of(source.path)
        return [Key(name, finding.code, line_text(finding, source)) for finding in findings]

    def path_of(self, name: str) -> Path:
        return absolute(real_path(self.file.parent) / name)

    def rename(self, old: str, new: str) -> None:
        self.counts = Counter({key._replace(path=new) if key.path == old else key: n for key, n in self.counts.items()})

    def new_findings(self, findings: tuple[Finding, ...], source: SourceFile) -> tuple[Finding, ...]:
        """Of findings that look alike, those past the accepted number are new."""
        seen: Counter[Key] = Counter()
        new = []
        for finding, key in zip(findings, self.keys_of(findings, source), strict=True):
            seen[key] += 1
            if seen[key] > self.counts[key]:
                new.append(finding)
        return tuple(new)


class Baselines:
    """The baseline of each file: the chosen one, or the configured one, or the nearest of the default name."""

    def __init__(self, configurations: Configurations, chosen: Path | None = None) -> None:
        self._configurations = configurations
        self._chosen = chosen
        self._loaded: dict[Path, Baseline] = {}

    def file_for(self, folder: Path) -> Path | None:
        if file := self._chosen or self._configurations.for_folder(folder).baseline:
            return file
        if self._configurations.overrides.isolated:
            return None
        return next(filter(os.path.isfile, (above / DEFAULT_NAME for above in (folder, *folder.parents))), None)

    def guard_write(self, file: Path, folder: Path, named: Sequence[Path]) -> None:
        """Raises UsageError if the checked project, and not the user, would send a write elsewhere."""
        configuration = self._configurations.for_folder(folder)
        is_configured = file == configuration.baseline
        if self._chosen or (is_configured and os.path.isfile(file)):
            return
        if not lies_in(file, [configuration.root if is_configured else file.parent, *named]):
            cause = f"the configuration in {configuration.root} names" if is_configured else f"{file} is a link to"
            raise UsageError(f"{cause} {real_path(file)}, outside the project. Give it as --baseline to write there")

    def for_folder(self, folder: Path) -> Baseline | None:
        file = self.file_for(folder)
        if file and file not in self._loaded:
            self._loaded[file] = Baseline.load(file)
        return self._loaded[file] if file else None
