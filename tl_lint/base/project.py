"""Which Python files of a project may import a module, going by their text alone."""

import os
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
_QUOTED = rb"""["'][\w./]+["']"""
_WORD = re.compile(r"\w+")


class Importers(NamedTuple):
    paths: tuple[Path, ...]  # other files that have the module's name in an import, or as their own
    is_whole: bool  # false if only a part of the project was searched


def module_name(path: str | Path) -> str:
    folder, name = os.path.split(path)
    return os.path.basename(folder) if name == "__init__.py" else os.path.splitext(name)[0]


class Project:
    """`admits` is asked only about the files that a search finds, and only those are made into a `Path`."""

    def __init__(
        self, files: Iterable[str], unsaved: Mapping[Path, str], admits: Callable[[Path], bool] = lambda _: True
    ) -> None:
        self._admits = admits
        self._by_word: dict[str, list[str]] = defaultdict(list)  # a file's own name, and the words of its imports
        texts = {str(path): text for path, text in unsaved.items()}
        for file in files:
            words = _words(texts[file].encode(errors="replace")) if file in texts else _saved_words(file)
            for word in words | {module_name(file)}:
                self._by_word[word].append(file)

    def mentioning(self, module: Path) -> tuple[Path, ...]:
        found = map(Path, self._by_word.get(module_name(module), ()))
        return tuple(sorted(path for path in found if path != module and self._admits(path)))


def _saved_words(file: str) -> frozenset[str]:
    with suppress(OSError):
        if (status := os.stat(file)).st_size <= MAX_FILE_BYTES:
            return _read_words(file, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    return frozenset()


@lru_cache(maxsize=MAX_PROJECT_FILES)
def _read_words(file: str, *stamp: int) -> frozenset[str]:
    """Kept for the server, which searches again after each edit."""
    with open(file, "rb", buffering=0) as stream:
        return _words(stream.read())


def _words(data: bytes) -> frozenset[str]:
    parts = [
        data[max(0, found.start() - 200) : found.start()].rpartition(b"\n")[2] + found[0]
        for found in _IMPORT.finditer(data)
    ]
    if _LOADER.search(b" ".join(parts)):
        parts += re.findall(_QUOTED, data)
    return frozenset(_WORD.findall(b" ".join(parts).decode(errors="replace")))
