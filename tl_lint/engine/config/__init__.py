"""Finds the configuration nearest to each file, and lays the command line's options over it."""

import os
import re
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from tl_lint.base.compiler_version import parse_version
from tl_lint.base.errors import UsageError
from tl_lint.base.settings import Settings
from tl_lint.engine.config.patterns import Patterns
from tl_lint.engine.selection import Selection, known_codes_of

CONFIGURATION_NAMES = ("tl-lint.toml", "pyproject.toml")

_TABLE_NAME = r"(?i)tl[-_]?lint"  # the command and the Python package are spelled differently
_MISSPELLED_FILES = ("tl_lint.toml", ".tl-lint.toml")


class Overrides(NamedTuple):
    """Options that win over every configuration file."""

    select: Sequence[str] | None = None
    extend_select: Sequence[str] = ()
    ignore: Sequence[str] = ()
    exclude: Sequence[str] = ()
    settings: Mapping[str, Any] | None = None  # fields of Settings
    file: Path | None = None  # the configuration for all files, in place of the nearest
    isolated: bool = False  # read no configuration file


class Configuration(NamedTuple):
    selection: Selection
    settings: Settings
    excludes: tuple[Patterns, ...]
    per_file_ignores: tuple[tuple[Patterns, list[str]], ...]
    respect_gitignore: bool
    baseline: Path | None
    root: Path  # the folder of its file


class Configurations:
    """The configuration of every folder, each file read once. Paths are absolute. Methods raise UsageError."""

    def __init__(self, overrides: Overrides | None = None) -> None:
        self.overrides = overrides or Overrides()
        self.slips: list[str] = []  # in the files read so far; they stop no run
        self._by_folder: dict[Path, Configuration] = {}
        self._given_excludes = _given_excludes(self.overrides.exclude)
        self._base = self._build(Path(), {})
        if file := self.overrides.file:
            chosen = self._load(file)
            if chosen is None:
                raise UsageError(f"{file} has no [tool.tl-lint] table")
            self._base = chosen

    def for_file(self, path: Path) -> Configuration:
        return self.for_folder(path.parent)

    def selection_for(self, path: Path) -> Selection:
        own = self.for_file(path)
        ignored = [word for patterns, words in own.per_file_ignores if patterns.verdict(path) for word in words]
        return own.selection.refined(ignore=ignored) if ignored else own.selection

    def for_folder(self, folder: Path) -> Configuration:
        if self.overrides.file or self.overrides.isolated:
            return self._base
        if folder not in self._by_folder:
            for slip in filter(os.path.isfile, (folder / name for name in _MISSPELLED_FILES)):
                self.slips.append(f"{slip} is passed over; name it tl-lint.toml")
            files = (os.path.join(folder, name) for name in CONFIGURATION_NAMES)
            own = next(filter(None, (self._load(Path(file)) for file in files if os.path.isfile(file))), None)
            self._by_folder[folder] = own or (self._base if folder.parent == folder else self.for_folder(folder.parent))
        return self._by_folder[folder]

    def _load(self, file: Path) -> Configuration | None:
        try:
            table = _read_table(file, self.slips)
            if table is None:
                return None
            from tl_lint.engine.config.schema import validated

            values = validated(table)
            if values.get("select") == [] and not (values.get("extend_select") or self.overrides.select):
                self.slips.append(f"{file}: `select` is empty, so no rule checks the files under it")
            return self._build(file.parent, values)
        except OSError as error:
            raise UsageError(f"cannot read {file}: {error.strerror}") from error
        except (UsageError, ValueError, RecursionError) as error:
            raise UsageError(f"{file}: {error}") from error

    def _build(self, root: Path, table: dict[str, Any]) -> Configuration:
        given = self.overrides
        selection = Selection.default().refined(
            table.get("select"), table.get("extend_select", ()), table.get("ignore", ())
        )
        per_file_ignores = table.get("per_file_ignores", {})
        for selectors in per_file_ignores.values():
            for selector in selectors:
                known_codes_of(selector)
        if "\0" in table.get("baseline", ""):
            raise UsageError("`baseline` holds a null character")
        settings = {name: table[name] for name in Settings._fields if name in table}
        if "tilelang_path" in settings:
            settings["tilelang_path"] = folder = absolute(root / os.path.expanduser(settings["tilelang_path"]))
            if not folder.is_dir():
                raise UsageError(f"`tilelang-path` names {folder}, which is not a folder")
        if (written := settings.get("tilelang_version")) is not None:
            settings["tilelang_version"] = parse_version(written)
            if not settings["tilelang_version"]:
                raise UsageError(f'`tilelang-version` should be like "0.1.4" or "0.1.4.post1312", not {written!r}')
        excludes = [*table.get("exclude", ()), *table.get("extend_exclude", ())]
        return Configuration(
            selection=selection.refined(given.select, given.extend_select, given.ignore),
            settings=Settings(**{**settings, **(given.settings or {})}),
            excludes=((Patterns(root, excludes),) if excludes else ()) + self._given_excludes,
            per_file_ignores=tuple((Patterns(root, [line]), words) for line, words in per_file_ignores.items()),
            respect_gitignore=table.get("respect_gitignore", True),
            baseline=absolute(root / table["baseline"]) if "baseline" in table else None,
            root=root,
        )


def absolute(path: str | os.PathLike[str]) -> Path:
    """The form of a path that the engine uses: absolute, with no `..`, and with symlinks left as they are."""
    return Path(os.path.abspath(path))


def comma_separated(text: str) -> list[str]:
    return [word.strip() for word in text.split(",") if word.strip()]


def _given_excludes(lines: Sequence[str]) -> tuple[Patterns, ...]:
    """Nothing else here needs the working folder, which a server may outlive."""
    try:
        return (Patterns(Path.cwd(), lines),) if lines else ()
    except ValueError as error:
        raise UsageError(f"--exclude: {error}") from error


def _read_table(file: Path, slips: list[str]) -> object:
    data = file.read_bytes()
    is_shared = file.name == "pyproject.toml"
    if is_shared and not re.search(_TABLE_NAME.encode(), data):
        return None
    if sys.version_info >= (3, 11):
        import tomllib
    else:
        import tomli as tomllib

    document = tomllib.loads(data.decode("utf-8-sig"))
    tools = document.get("tool")
    tables = {name: tools[name] for name in tools if re.fullmatch(_TABLE_NAME, name)} if isinstance(tools, dict) else {}
    first, *others = sorted(tables, key=lambda name: name != "tl-lint") or [""]
    slips += (f"{file}: [tool.{name}] is passed over, because there is also [tool.{first}]" for name in others)
    slips += (
        f"{file}: [{name}] is passed over; write [tool.tl-lint]"
        for name in document
        if is_shared and re.fullmatch(_TABLE_NAME, name)
    )
    return tables.get(first, None if is_shared else document)
