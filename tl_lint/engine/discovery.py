"""Finds the files to check under the paths that the user named."""

from __future__ import annotations

import os
import stat
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from tl_lint.base.errors import UsageError
from tl_lint.base.intake import is_checked_kind
from tl_lint.base.workspace import lies_in
from tl_lint.engine.config import Configurations, absolute
from tl_lint.engine.config.patterns import Patterns

SKIPPED_FOLDERS = frozenset(
    {".eggs", ".git", ".hg", ".ipynb_checkpoints", ".mypy_cache", ".nox", ".pytest_cache", ".ruff_cache", ".svn"}
    | {".tox", ".venv", "__pycache__", "node_modules", "site-packages", "venv"}
)


class Discovery:
    """The result of `add`: files in a stable order, each once however many paths lead to it."""

    def __init__(self, configurations: Configurations, *, force_exclude: bool = False) -> None:
        self.files: dict[Path, bool] = {}  # true for a file that was named, or lies directly in a named folder
        self.unsupported: list[Path] = []  # named, but of no kind that is checked
        self.unreadable: dict[Path, str | None] = {}  # folders, with the cause
        self.linked_outside: list[Path] = []  # links in a named folder to files that are under no named path
        self._configurations = configurations
        self._force_exclude = force_exclude
        self._first_name: dict[str, Path] = {}
        self._gitignores: dict[Path, tuple[Patterns, ...]] = {}

    def add(self, names: Iterable[str | os.PathLike[str]]) -> Discovery:
        """Raises UsageError for a path that does not exist."""
        named: list[Path] = []
        links: dict[Path, bool] = {}
        for name in names:
            try:
                mode = os.stat(name).st_mode
            except OSError as error:
                raise UsageError(f"cannot read {os.fspath(name)}: {error.strerror}") from error
            path = absolute(name)
            named.append(path)
            if self._force_exclude and self.is_excluded(path, is_folder=stat.S_ISDIR(mode)):
                continue
            if stat.S_ISDIR(mode):
                links |= {link: link.parent == path for link in self._walk(path)}
            elif stat.S_ISREG(mode) and is_checked_kind(path.name):
                self._keep(path, os.path.realpath(path), named=True)
            else:
                self.unsupported.append(path)
        for link in filter(os.path.isfile, links):  # last, so that a file is known by its own name
            self._keep(link, os.path.realpath(link), named=links[link])
            if link in self.files and not lies_in(link, named):
                self.linked_outside.append(link)
        return self

    def is_excluded(self, path: Path, *, is_folder: bool = False) -> bool:
        """Whether the configuration excludes a path or a folder above it. Git's ignore files play no part."""
        for step in (path, *path.parents):
            excludes = self._configurations.for_file(step).excludes
            if any(patterns.verdict(step, is_folder=is_folder or step != path) for patterns in excludes):
                return True
        return False

    def _keep(self, path: Path, real_path: str, *, named: bool) -> None:
        path = self._first_name.setdefault(real_path, path)
        self.files[path] = named or self.files.get(path, False)

    def _walk(self, top: Path) -> list[Path]:
        """Returns the links that it passed. Those to folders are not followed, so a loop of them ends."""
        real_top = os.path.realpath(top)
        links: list[Path] = []
        pending = [(top, real_top, self.patterns_above(top))]
        while pending:
            folder, real_folder, inherited = pending.pop()
            try:
                entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
            except OSError as error:
                self.unreadable[folder] = error.strerror
                continue
            names = {entry.name for entry in entries}
            if "pyvenv.cfg" in names and folder != top:
                continue
            configuration = self._configurations.for_folder(folder)
            gitignores = () if ".git" in names else inherited
            if names & {".git", ".gitignore"}:
                gitignores = (*self.patterns_in(folder), *gitignores)
            filters: list[tuple[Patterns, ...]] = [
                (patterns,) for patterns in configuration.excludes if not patterns.verdict(top, is_folder=True)
            ]
            if configuration.respect_gitignore and gitignores:
                filters.append(gitignores)
            below = []
            for entry in entries:
                is_folder = entry.is_dir(follow_symlinks=False)
                if entry.name in SKIPPED_FOLDERS if is_folder else not is_checked_kind(entry.name):
                    continue
                path, real_path = folder / entry.name, os.path.join(real_folder, entry.name)
                if any(is_matched(nearest_first, path, is_folder) for nearest_first in filters):
                    continue
                if is_folder:
                    below.append((path, real_path, gitignores))
                elif entry.is_symlink():
                    links.append(path)
                elif entry.is_file():
                    self._keep(path, real_path, named=folder == top)
            pending += reversed(below)
        return links

    def patterns_above(self, top: Path) -> tuple[Patterns, ...]:
        """The ignore files between a folder and its repository's root, but for those that ignore the folder itself."""
        depth = next((at for at, folder in enumerate(top.parents, 1) if os.path.exists(folder / ".git")), 0)
        found = [patterns for folder in top.parents[:depth] for patterns in self.patterns_in(folder)]
        return tuple(patterns for patterns in found if not patterns.verdict(top, is_folder=True))

    def patterns_in(self, folder: Path) -> tuple[Patterns, ...]:
        if folder not in self._gitignores:
            lines: list[str] = []
            for file in (folder / ".git/info/exclude", folder / ".gitignore"):
                with suppress(OSError):
                    lines += file.read_text("utf-8-sig", "replace").splitlines() if file.is_file() else ()
            self._gitignores[folder] = (_patterns(folder, lines),) if lines else ()
        return self._gitignores[folder]


def _patterns(folder: Path, lines: list[str]) -> Patterns:
    """Git passes over a malformed line, so it is no error here either."""
    try:
        return Patterns(folder, lines)
    except ValueError:
        return Patterns(folder, filter(_is_well_formed, lines))


def _is_well_formed(line: str) -> bool:
    try:
        return bool(Patterns(Path(), [line]))
    except ValueError:
        return False


def is_matched(nearest_first: Iterable[Patterns], path: Path, is_folder: bool) -> bool:
    verdicts = (patterns.verdict(path, is_folder=is_folder) for patterns in nearest_first)
    return next((verdict for verdict in verdicts if verdict is not None), False)
