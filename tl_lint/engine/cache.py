"""Keeps results between runs, a file for each source folder. Whatever goes wrong here is a miss, never an error."""

import json
import os
import sys
import time
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from tl_lint.base.findings import Edit, Finding, Fix, Related, Safety, Severity
from tl_lint.base.settings import Settings
from tl_lint.base.source import Span, digest
from tl_lint.base.version import VERSION
from tl_lint.base.workspace import Workspace, real_path
from tl_lint.engine.check import Coverage, Outcome
from tl_lint.engine.config import Configurations
from tl_lint.engine.dependencies import Dependencies, Observer
from tl_lint.engine.selection import Selection

_SUFFIX = ".tl-lint-cache"
_KEPT_SECONDS = 30 * 24 * 3600


def default_folder() -> Path:
    if chosen := os.environ.get("TL_LINT_CACHE_DIR"):
        return Path(chosen)
    return Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "tl-lint")


def package_folders() -> list[str]:
    """One when installed from a wheel, and three in a checkout."""
    packages = filter(None, map(find_spec, ("tl_lint", "tl_lint.rules", "tl_lint.fixers")))
    top, *others = (folder for package in packages for folder in package.submodule_search_locations or ())
    return [top, *(folder for folder in others if os.path.dirname(folder) != top)]


@cache
def _program_stamp() -> str:
    """Changes with the version, and with any edit to an editable install."""
    stamps = [VERSION, sys.version]
    pending = package_folders()
    while pending:
        for entry in os.scandir(pending.pop()):
            if not entry.is_dir():
                stamps.append(f"{entry.path} {entry.stat().st_size} {entry.stat().st_mtime_ns}")
            elif entry.name != "__pycache__":
                pending.append(entry.path)
    return digest("\n".join(sorted(stamps)))


@cache
def _options_stamp(selection: Selection, settings: Settings) -> str:
    return digest(repr((sorted(selection.enforced), sorted(selection.advised), settings, _program_stamp())))


class Cache:
    def __init__(self, folder: Path, workspace: Workspace, configurations: Configurations) -> None:
        self._configurations = configurations
        self._folder = folder
        self._observer = Observer(workspace)
        self._shards: dict[Path, dict[str, Any]] = {}
        self._changed: set[Path] = set()

    def get(self, path: Path) -> Outcome | None:
        entry = self._shard(path.parent).get(path.name)
        if entry is None:
            return None
        with suppress(ValueError, TypeError, AttributeError, OSError):
            options, seen, findings, coverage = entry
            dependencies = Dependencies(*seen)
            if options == self._stamp(path) and self._observer.is_current(dependencies):
                return Outcome(
                    tuple(_revived(*fields) for fields in findings),
                    dependencies=dependencies,
                    coverage=Coverage(*coverage),
                )
        return None

    def put(self, path: Path, outcome: Outcome) -> None:
        if outcome.relevant and outcome.dependencies and not outcome.faults:
            with suppress(OSError):
                entry = [self._stamp(path), outcome.dependencies, outcome.findings, outcome.coverage]
                self._shard(path.parent)[path.name] = entry
                self._changed.add(path.parent)

    def save(self) -> None:
        if not self._changed:
            return
        with suppress(OSError):
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            temporary = self._folder / f"{os.urandom(8).hex()}{_SUFFIX}"
            for folder in self._changed:
                body = json.dumps(self._shards[folder], default=str, separators=(",", ":"))
                temporary.write_text(f"{digest(body)}\n{body}", "ascii")
                temporary.replace(self._file_of(folder))
        self._changed.clear()
        self._sweep()

    def _stamp(self, path: Path) -> str:
        options = _options_stamp(self._configurations.selection_for(path), self._configurations.for_file(path).settings)
        return f"{options} {real_path(path)}" if os.path.islink(path) else options  # its imports lie by its target

    def _sweep(self) -> None:
        """Once a day, removes what has not been written for a month."""
        marker = self._folder / f"swept{_SUFFIX}"
        with suppress(OSError):
            if marker.exists() and marker.stat().st_mtime > time.time() - 24 * 3600:
                return
            marker.touch()
            for file in self._folder.glob(f"*{_SUFFIX}"):
                if file.stat().st_mtime < time.time() - _KEPT_SECONDS:
                    file.unlink()

    def _file_of(self, folder: Path) -> Path:
        return self._folder / f"{digest(f'{sys.prefix} {folder}')}{_SUFFIX}"

    def _shard(self, folder: Path) -> dict[str, Any]:
        if folder not in self._shards:
            self._shards[folder] = {}
            with suppress(OSError, ValueError, TypeError):
                checksum, _, body = self._file_of(folder).read_text("ascii").partition("\n")
                if checksum == digest(body):
                    self._shards[folder] = dict(json.loads(body))
        return self._shards[folder]


def _revived(
    code: str, name: str, severity: str, path: str, span: list[int], message: str, fix: Any, related: Any
) -> Finding:
    if fix:
        title, safety, edits = fix
        fix = Fix(title, Safety(safety), tuple(Edit(Span(*where), text) for where, text in edits))
    notes = tuple(Related(Path(file), Span(*where), text) for file, where, text in related)
    return Finding(code, name, Severity(severity), Path(path), Span(*span), message, fix, notes)
