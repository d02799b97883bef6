"""Which Python files of a project may import a module, going by their text alone."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

MAX_FILE_BYTES = 2_000_000
MAX_PROJECT_FILES = 5_000

_IMPORT = re.compile(rb"import[ \t]*(?:\([^()]{0,4000}\)|(?:[^\r\n]{0,400}\\\r?\n){0,100}[^\r\n]{0,4000})")
_LOADER = re.compile(rb"importlib|importorskip")
_QUOTED = re.compile(rb"""["'][\w./]+["']""")
_WORD = re.compile(r"\w+")


class Importers(NamedTuple):
    paths: tuple[Path, ...]  # other files that have the module's name in an import, or as their own
    is_whole: bool  # false if only a part of the project was searched


def module_name(path: Path) -> str:
    return path.parent.name if path.name == "__init__.py" else path.stem


class Project:
    """`admits` is asked only about the files that a search finds."""

    def __init__(
        self, files: Iterable[Path], unsaved: Mapping[Path, str], admits: Callable[[Path], bool] = lambda _: True
    ) -> None:
        self._admits = admits
        self._by_word: dict[str, list[Path]] = defaultdict(list)  # a file's own name, and the words of its imports
        for path in files:
            text = unsaved.get(path) if unsaved else None
            words = _saved_words(path) if text is None else _words(text.encode(errors="replace"))
            for word in words | {module_name(path)}:
                self._by_word[word].append(path)

    def mentioning(self, module: Path) -> tuple[Path, ...]:
        found = self._by_word.get(module_name(module), ())
        return tuple(sorted(path for path in found if path != module and self._admits(path)))


def _saved_words(path: Path) -> frozenset[str]:
    with suppress(OSError):
        if (status := path.stat()).st_size <= MAX_FILE_BYTES:
            return _read_words(path, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    return frozenset()


@lru_cache(maxsize=MAX_PROJECT_FILES)
def _read_words(path: Path, *stamp: int) -> frozenset[str]:
    """Kept for the server, which searches again after each edit."""
    return _words(path.read_bytes())


def _words(data: bytes) -> frozenset[str]:
    parts = [
        data[max(0, found.start() - 200) : found.start()].rpartition(b"\n")[2] + found[0]
        for found in _IMPORT.finditer(data)
    ]
    if _LOADER.search(b" ".join(parts)):
        parts += _QUOTED.findall(data)
    return frozenset(_WORD.findall(b" ".join(parts).decode(errors="replace")))
