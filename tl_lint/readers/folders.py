"""Reads the files below a folder, so that the document records each."""

from collections.abc import Collection, Iterator
from pathlib import Path

from tl_lint.base.source import SourceFile
from tl_lint.base.workspace import Document


def files_under(
    document: Document, folder: Path, suffixes: tuple[str, ...], depth: int, skipped: Collection[str] = ()
) -> Iterator[SourceFile]:
    for name in document.entries(folder):
        if name.endswith(suffixes) and (source := document.neighbour(folder / name)):
            yield source
        elif depth and "." not in name and not name.startswith("_") and name not in skipped:
            yield from files_under(document, folder / name, suffixes, depth - 1, skipped)
