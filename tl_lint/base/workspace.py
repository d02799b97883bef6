"""File access for the models. Whatever a check looks at is recorded, so caches and editors know when it is stale."""

from __future__ import annotations

import os
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterable, Mapping
from pathlib import Path
from typing import Any, TypeVar

from tl_lint.base.project import MAX_FILE_BYTES as MAX_FILE_BYTES
from tl_lint.base.project import Importers, Project
from tl_lint.base.provenance import Regenerated
from tl_lint.base.settings import Settings
from tl_lint.base.source import PYTHON_SUFFIXES, SourceFile

Model = TypeVar("Model")

_FILES_KEPT = 48


def real_path(path: Path) -> Path:
    """With every link followed. The checked code can spell a path that no system call takes."""
    return path if "\0" in str(path) else Path(os.path.realpath(path))


def lies_in(path: Path, places: Iterable[Path]) -> bool:
    """Whether a path, with every link followed, is one of the places or is under one."""
    real = real_path(path)
    return any(real.is_relative_to(real_path(place)) for place in places)


class Workspace:
    """The files of one run: the disk, under the unsaved text of `overlay`. Paths are absolute."""

    def __init__(self, overlay: Mapping[Path, str] | None = None) -> None:
        self.overlay = dict(overlay or {})
        self._by_real_path = {real_path(path): text for path, text in self.overlay.items()}
        self._recent: OrderedDict[Path, SourceFile] = OrderedDict()
        self.evaluated_callers: dict[Hashable, object] = {}  # the latest few, which the readers share between files
        self.importers: Callable[[Path], Importers] = self._unsaved_importers  # the engine knows of projects on disk

    def _unsaved_importers(self, module: Path) -> Importers:
        files = (str(path) for path in self.overlay if path.suffix == ".py")
        return Importers(Project(files, self.overlay).mentioning(module), is_whole=True)

    def unsaved(self, path: Path) -> str | None:
        """Under whichever name a link gives the file."""
        return self.overlay.get(path, self._by_real_path.get(real_path(path))) if self.overlay else None

    def read(self, path: Path) -> SourceFile:
        """Raises OSError, or what `SourceFile.from_bytes` raises."""
        source = self._recent.pop(path, None)
        if source is None:
            text = self.unsaved(path)
            source = SourceFile.from_bytes(path, path.read_bytes()) if text is None else SourceFile(path, text)
        self._recent[path] = source
        if len(self._recent) > _FILES_KEPT:
            self._recent.popitem(last=False)
        return source

    def usable(self, path: Path) -> SourceFile | None:
        """None for a file that is missing, too large or cannot be decoded."""
        try:
            return self.read(path) if self.is_file(path) and not self.is_oversized(path) else None
        except (OSError, SyntaxError, ValueError, LookupError):
            return None

    def is_file(self, path: Path) -> bool:
        return os.path.isfile(path) or self.unsaved(path) is not None

    def is_oversized(self, path: Path) -> bool:
        text = self.unsaved(path)
        return (path.stat().st_size if text is None else len(text)) > MAX_FILE_BYTES

    def entries(self, folder: Path) -> list[str]:
        real = real_path(folder)
        unsaved = {path.relative_to(real).parts[0] for path in self._by_real_path if real in path.parents}
        try:
            return sorted(unsaved.union(os.listdir(folder)))
        except OSError:
            return sorted(unsaved)


class Document:
    """One file under check, with the models built for it and the other paths that they looked at."""

    def __init__(self, source: SourceFile, settings: Settings | None = None, workspace: Workspace | None = None):
        self.source, self.path = source, source.path
        self.is_python = source.path.suffix in PYTHON_SUFFIXES
        self.settings = settings or Settings()
        self.workspace = workspace or Workspace()
        self.files_read: set[Path] = set()
        self.files_unusable: set[Path] = set()  # neighbours that are there, and could not be decoded or parsed
        self.files_probed: dict[Path, bool] = {}
        self.folders_listed: set[Path] = set()
        self.modules_searched: set[Path] = set()
        self.regenerate: Callable[[Document, str], Regenerated] | None = None  # how the engine lends rules the fixers
        self._models: dict[object, Any] = {}
        self._neighbours: dict[Path, SourceFile | None] = {source.path: source}

    def model(self, build: Callable[[Document], Model]) -> Model:
        """What `build` makes of this document, built once."""
        models: dict[object, Model] = self._models
        if build not in models:
            models[build] = build(self)
        return models[build]

    def assume(self, build: Callable[[Document], object], model: object) -> None:
        """Supplies a model in place of the one that `build` would make."""
        self._models[build] = model

    def has_model(self, build: object) -> bool:
        return build in self._models

    def depend_on(self, other: Document) -> None:
        """Counts whatever was looked at for `other` as looked at for this file too."""
        self._neighbours = other._neighbours | self._neighbours
        self.files_read |= {other.path, *other.files_read} - {self.path}
        self.files_unusable |= other.files_unusable
        self.files_probed |= other.files_probed
        self.folders_listed |= other.folders_listed
        self.modules_searched |= other.modules_searched

    def is_file(self, path: Path) -> bool:
        found = self.files_probed.get(path)
        if found is None:
            found = self.files_probed[path] = self.workspace.is_file(path)
        return found

    def entries(self, folder: Path) -> list[str]:
        self.folders_listed.add(folder)
        return self.workspace.entries(folder)

    def importers(self, module: Path) -> Importers:
        self.modules_searched.add(module)
        return self.workspace.importers(module)

    def neighbour(self, path: Path) -> SourceFile | None:
        """Another file, or None if it is missing or unusable: its faults are reported when it is checked itself."""
        if path not in self._neighbours and self.is_file(path):
            self.files_read.add(path)
            self._neighbours[path] = self.workspace.usable(path)
            if not self._neighbours[path]:
                self.files_unusable.add(path)
        return self._neighbours.get(path)

    def python_neighbour(self, path: Path) -> SourceFile | None:
        """A neighbour that parses."""
        source = self.neighbour(path)
        try:
            return source if source and source.tree else None
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            self.files_unusable.add(path)
            return None
