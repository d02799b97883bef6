"""The tilelang-ascend that a file is written for: the one at `tilelang-path`, or the checkout around the file."""

import re
from functools import lru_cache
from pathlib import Path

from tl_lint.base.compiler_version import Version, parse_version
from tl_lint.base.workspace import Document
from tl_lint.targets.fork.revisions import LANDMARKS


def configured_language(document: Document) -> Path | None:
    """`tilelang-path` is a checkout, a site-packages folder, the `tilelang` package, or a virtual environment."""
    root = document.settings.tilelang_path
    if root is None:
        return None
    found = _first_language(document, [root / "tilelang" / "language", root / "language"])
    pythons = () if found else document.entries(root / "lib")
    return found or _first_language(
        document, [root / "lib" / each / "site-packages/tilelang/language" for each in pythons]
    )


def surrounding_language(document: Document) -> Path | None:
    return next((marker.parent for marker in _markers_above(document.path.parent) if document.is_file(marker)), None)


@lru_cache(maxsize=64)
def _markers_above(folder: Path) -> tuple[Path, ...]:
    above = () if folder == folder.parent else _markers_above(folder.parent)
    return (folder / "tilelang/language/ascend.py", *above)


def _first_language(document: Document, folders: list[Path]) -> Path | None:
    return next((folder for folder in folders if document.is_file(folder / "ascend.py")), None)


def compiler_version(document: Document) -> tuple[Version | None, Version | None]:
    """With the first change that a checkout is known to lack.

    Upstream leaves `VERSION` as it is between releases, so the changes that matter are looked for in its sources.
    """
    if document.settings.tilelang_version:
        return document.settings.tilelang_version, None
    language = configured_language(document) or surrounding_language(document)
    if language is None:
        return None, None

    def text(name: str) -> str:
        found = map(document.neighbour, _places(language, name))
        return next((each.text for each in found if each), "")

    present = [version for version, (name, pattern) in LANDMARKS.items() if _holds(text(name), pattern)]
    version = max(filter(None, [parse_version(text("VERSION")), *present]), default=None)
    later = [each for each in LANDMARKS if version and each > version]
    return version, version and min(later, default=(*version[:2], version[2] + 1))


@lru_cache(maxsize=8)  # every file of a checkout asks the same
def _holds(text: str, pattern: str) -> bool:
    return bool(re.search(pattern, text))


@lru_cache(maxsize=16)
def _places(language: Path, name: str) -> list[Path]:
    """In the package, or beside it."""
    return [root / name for root in language.parents[:2]]
