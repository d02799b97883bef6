"""Decides which project a file belongs to, and lists the project's Python files."""

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache, cached_property
from itertools import takewhile
from pathlib import Path

from tl_lint.base.errors import UsageError
from tl_lint.base.project import MAX_PROJECT_FILES, Importers, Project
from tl_lint.engine.config import CONFIGURATION_NAMES, Configurations
from tl_lint.engine.config.patterns import Patterns
from tl_lint.engine.discovery import SKIPPED_FOLDERS, Discovery, is_matched

MAX_PROJECT_ENTRIES = 50_000  # files and folders of any kind

_UNFILTERED_ENTRIES = 4_000  # more are likely to be build output or data, which is quicker to exclude than to list
_MARKERS = (*CONFIGURATION_NAMES, "setup.py", "setup.cfg")
_CALLER_FOLDERS = ("tests", "test", "examples")


class Projects:
    """Each is listed and indexed once, when a file of it first asks."""

    def __init__(self, configurations: Configurations, unsaved: Mapping[Path, str]) -> None:
        self._overrides = configurations.overrides
        self._listing = cache(lambda root: _Listing(root, self._configurations, unsaved))
        self._unfiltered = cache(lambda root: _Listing(root, None, unsaved))
        self._root_of = cache(root_of)
        self._project_of = cache(self._find_project)
        self.importers = cache(self._find_importers)

    @cached_property
    def _configurations(self) -> Configurations:
        """Its own, so that the slips of configurations which no checked file is under are not shown."""
        return Configurations(self._overrides)

    def _find_importers(self, module: Path) -> Importers:
        # Most kernel files are named nowhere, and then it does not matter what is excluded, which is slow to find out.
        everything = self._unfiltered(self._root_of(module.parent))
        if everything.covers(module.parent) and not everything.project.mentioning(module):
            return Importers((), is_whole=True)
        project, is_whole = self._project_of(module.parent)
        return Importers(project.mentioning(module), is_whole)

    def _find_project(self, folder: Path) -> tuple[Project, bool]:
        """A root that is too large, or that leaves the folder out, gives way to the next on the way to the folder."""
        steps = [folder, *folder.parents]
        is_whole = True
        for root in reversed(steps[: steps.index(self._root_of(folder)) + 1]):
            listing = self._listing(root)
            is_whole &= listing.is_whole
            if listing.covers(folder):
                break
        return listing.project, is_whole


def root_of(folder: Path) -> Path:
    """The enclosing repository, or else configuration. With neither, what the layout and the working folder suggest."""
    shared = _shared_folders(folder.anchor)
    own = list(takewhile(lambda each: each not in shared, [folder, *folder.parents]))
    for names in ((".git",), _MARKERS):
        if found := next((each for each in own if any(os.path.exists(each / name) for name in names)), None):
            return found
    top = next((at for at, each in enumerate(own) if not os.path.exists(each / "__init__.py")), 0)
    near = [each for each in own[top : top + 2] if any(os.path.isdir(each / name) for name in _CALLER_FOLDERS)]
    with suppress(OSError):
        near += {Path.cwd()}.intersection(own)
    return max([*own[top : top + 1], *near], key=own.index, default=folder)


def _shared_folders(anchor: str) -> set[Path]:
    """Those that hold unrelated things: the root, those for temporary files, the home folder and those above it."""
    temporary = ("/tmp", "/var/tmp", "/private/tmp", *map(os.environ.get, ("TMPDIR", "TEMP")))
    home = Path(os.path.expanduser("~"))
    return {Path(anchor), *map(Path, filter(None, temporary)), home, *home.parents}


class _Listing:
    """Other repositories, environments and links are passed over, and so is what `configurations` exclude."""

    def __init__(self, root: Path, configurations: Configurations | None, unsaved: Mapping[Path, str]) -> None:
        self.is_whole = True
        self._passed_over: set[Path] = set()
        self._root, self._configurations, self._unsaved = root, configurations, unsaved
        self._gitignores: dict[Path, tuple[Patterns, ...]] = {}  # those that speak of each folder's entries
        self._files = list(self._walk())

    def covers(self, folder: Path) -> bool:
        return self.is_whole and self._passed_over.isdisjoint([folder, *folder.parents])

    @cached_property
    def project(self) -> Project:
        new = [str(path) for path in self._unsaved if path.suffix == ".py" and self._is_listed(path.parent)]
        return Project(dict.fromkeys([*self._files, *new]), self._unsaved, self._admits)

    def _is_listed(self, folder: Path) -> bool:
        return folder in self._gitignores or (folder.is_relative_to(self._root) and not os.path.exists(folder))

    def _admits(self, path: Path, is_folder: bool = False) -> bool:
        if self._configurations is None:
            return True
        try:
            configuration = self._configurations.for_file(path)
        except UsageError:  # it is reported when a file under it is checked
            return False
        excludes = (each for each in configuration.excludes if not each.verdict(self._root, is_folder=True))
        gitignores = self._gitignores.get(path.parent, ()) if configuration.respect_gitignore else ()
        is_excluded = any(patterns.verdict(path, is_folder=is_folder) for patterns in excludes)
        return not is_excluded and not is_matched(gitignores, path, is_folder)

    def _walk(self) -> Iterator[str]:
        discovery = Discovery(self._configurations) if self._configurations else None
        entries_left = MAX_PROJECT_ENTRIES if discovery else _UNFILTERED_ENTRIES
        files_left = MAX_PROJECT_FILES
        goes_down = self._root not in _shared_folders(self._root.anchor)
        pending = [(self._root, discovery.patterns_above(self._root) if discovery else ())]
        for folder, gitignores in pending:
            try:
                entries = {entry.name: entry for entry in os.scandir(folder)}
            except OSError:
                continue
            if folder != self._root and (".git" in entries or "pyvenv.cfg" in entries):
                self._passed_over.add(folder)
                continue
            if discovery and (".git" in entries or ".gitignore" in entries):
                gitignores = (*discovery.patterns_in(folder), *(() if ".git" in entries else gitignores))
            self._gitignores[folder] = gitignores
            files = [name for name in entries if name.endswith(".py") and entries[name].is_file(follow_symlinks=False)]
            entries_left, files_left = entries_left - len(entries), files_left - len(files)
            if entries_left < 0 or files_left < 0:
                self.is_whole = False
                return
            yield from (entries[name].path for name in files)
            for name in sorted(name for name in entries if goes_down and entries[name].is_dir(follow_symlinks=False)):
                below = folder / name
                if name not in SKIPPED_FOLDERS and self._admits(below, is_folder=True):
                    pending.append((below, gitignores))
                else:
                    self._passed_over.add(below)
