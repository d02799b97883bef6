"""Decides which project a file belongs to, and lists the project's Python files."""

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from tl_lint.base.errors import UsageError
from tl_lint.base.project import MAX_PROJECT_FILES, Importers, Project
from tl_lint.engine.config import CONFIGURATION_NAMES, Configurations
from tl_lint.engine.config.patterns import Patterns
from tl_lint.engine.discovery import SKIPPED_FOLDERS, Discovery, is_matched

MAX_PROJECT_ENTRIES = 50_000  # files and folders of any kind

_MARKERS = (*CONFIGURATION_NAMES, "setup.py", "setup.cfg")
_CALLER_FOLDERS = ("tests", "test", "examples")


class Projects:
    """Each is listed and indexed once, when a file of it first asks."""

    def __init__(self, configurations: Configurations, unsaved: Mapping[Path, str]) -> None:
        self._overrides = configurations.overrides
        self._unsaved = unsaved
        self._listings: dict[Path, _Listing] = {}
        self._by_folder: dict[Path, tuple[Project, bool]] = {}

    @cached_property
    def _configurations(self) -> Configurations:
        """Its own, so that the slips of configurations which no checked file is under are not shown."""
        return Configurations(self._overrides)

    def importers(self, module: Path) -> Importers:
        if module.parent not in self._by_folder:
            self._by_folder[module.parent] = self._project_of(module.parent)
        project, is_whole = self._by_folder[module.parent]
        return Importers(project.mentioning(module), is_whole)

    def _project_of(self, folder: Path) -> tuple[Project, bool]:
        """A root that is too large, or that leaves the folder out, gives way to the next on the way to the folder."""
        steps = [folder, *folder.parents]
        is_whole = True
        for root in reversed(steps[: steps.index(root_of(folder)) + 1]):
            if root not in self._listings:
                self._listings[root] = _Listing(root, self._configurations, self._unsaved)
            listing = self._listings[root]
            is_whole &= listing.is_whole
            if listing.is_whole and listing.passed_over.isdisjoint(steps):
                break
        return listing.project(), is_whole


def root_of(folder: Path) -> Path:
    """The enclosing repository, or else configuration. With neither, what the layout and the working folder suggest."""
    own = [folder, *folder.parents]
    del own[next(at for at, each in enumerate(own) if _is_shared(each)) :]
    for names in ((".git",), _MARKERS):
        if found := next((each for each in own if any(os.path.exists(each / name) for name in names)), None):
            return found
    top = next((at for at, each in enumerate(own) if not os.path.exists(each / "__init__.py")), 0)
    near = [each for each in own[top : top + 2] if any(os.path.isdir(each / name) for name in _CALLER_FOLDERS)]
    with suppress(OSError):
        near += {Path.cwd()}.intersection(own)
    return max([*own[top : top + 1], *near], key=own.index, default=folder)


def _is_shared(folder: Path) -> bool:
    """A folder that holds unrelated things: the root, one for temporary files, the home folder and those above it."""
    temporary = ("/tmp", "/var/tmp", "/private/tmp", *map(os.environ.get, ("TMPDIR", "TEMP")))
    is_temporary = any(folder == Path(each) for each in temporary if each)
    return is_temporary or folder == folder.parent or Path(os.path.expanduser("~")).is_relative_to(folder)


class _Listing:
    """Other repositories, environments, links and excluded folders are passed over."""

    def __init__(self, root: Path, configurations: Configurations, unsaved: Mapping[Path, str]) -> None:
        self.is_whole = True
        self.passed_over: set[Path] = set()
        self._root, self._configurations, self._unsaved = root, configurations, unsaved
        self._discovery = Discovery(configurations)
        self._gitignores: dict[Path, tuple[Patterns, ...]] = {}  # those that speak of each folder's entries
        self._files = list(self._walk())
        self._project: Project | None = None

    def project(self) -> Project:
        if self._project is None:
            new = [path for path in self._unsaved if path.suffix == ".py" and self._is_listed(path.parent)]
            self._project = Project(dict.fromkeys([*self._files, *new]), self._unsaved, self._admits)
        return self._project

    def _is_listed(self, folder: Path) -> bool:
        return folder in self._gitignores or (folder.is_relative_to(self._root) and not os.path.exists(folder))

    def _admits(self, path: Path, is_folder: bool = False) -> bool:
        try:
            configuration = self._configurations.for_file(path)
        except UsageError:  # it is reported when a file under it is checked
            return False
        excludes = (each for each in configuration.excludes if not each.verdict(self._root, is_folder=True))
        gitignores = self._gitignores.get(path.parent, ()) if configuration.respect_gitignore else ()
        is_excluded = any(patterns.verdict(path, is_folder=is_folder) for patterns in excludes)
        return not is_excluded and not is_matched(gitignores, path, is_folder)

    def _walk(self) -> Iterator[Path]:
        entries_left, files_left = MAX_PROJECT_ENTRIES, MAX_PROJECT_FILES
        goes_down = not _is_shared(self._root)
        pending = [(self._root, self._discovery.patterns_above(self._root))]
        for folder, gitignores in pending:
            try:
                entries = {entry.name: entry for entry in os.scandir(folder)}
            except OSError:
                continue
            if folder != self._root and (".git" in entries or "pyvenv.cfg" in entries):
                self.passed_over.add(folder)
                continue
            if ".git" in entries or ".gitignore" in entries:
                gitignores = (*self._discovery.patterns_in(folder), *(() if ".git" in entries else gitignores))
            self._gitignores[folder] = gitignores
            files = [name for name in entries if name.endswith(".py") and entries[name].is_file(follow_symlinks=False)]
            entries_left, files_left = entries_left - len(entries), files_left - len(files)
            if entries_left < 0 or files_left < 0:
                self.is_whole = False
                return
            yield from map(folder.joinpath, files)
            for name in sorted(name for name in entries if goes_down and entries[name].is_dir(follow_symlinks=False)):
                if name not in SKIPPED_FOLDERS and self._admits(folder / name, is_folder=True):
                    pending.append((folder / name, gitignores))
                else:
                    self.passed_over.add(folder / name)
